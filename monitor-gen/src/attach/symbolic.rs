//! Gives 0 to the symbolic values that nothing chooses, since no simulator or chip takes Yosys's.

use rtlmon_frontend::ast::{self, Extent, ItemKind};
use rtlmon_frontend::{Design, SymbolSite};
use rustc_hash::FxHashSet;

use super::render::Edits;

const WORDS: [&str; 4] = ["anyconst", "anyseq", "allconst", "allseq"];

/// Gives those of the elaborated modules, each with its place.
pub(super) fn tie_to_zero(design: &Design, edits: &mut Edits) -> Vec<String> {
    let syntax = design.syntax;
    let mut tied = Vec::new();
    let elaborated: FxHashSet<Extent> = design
        .scopes()
        .map(|scope| design.instance_of(scope).1.at)
        .collect();
    let chosen: FxHashSet<u32> = design
        .symbols
        .iter()
        .map(|symbol| design.drivers()[symbol.net].at.start)
        .collect();

    for symbol in &design.symbols {
        if let SymbolSite::Variable {
            initializer: Some(initializer),
            ..
        } = symbol.site
        {
            edits.replace(initializer, "");
        }
    }

    for unit in syntax.units() {
        let mut found = Vec::new();
        let is_chosen = |at: Extent| chosen.contains(&at.start);
        for item in ast::all_items(&unit.items) {
            let ItemKind::Declaration(declaration) = &item.kind else {
                continue;
            };

            if declaration.direction.is_none() && syntax.has_attribute(declaration, &WORDS) {
                for name in declaration
                    .names
                    .iter()
                    .filter(|name| name.value.is_none() && name.dimensions.is_empty())
                {
                    let at = Extent::token(name.at.start);
                    if !is_chosen(at) {
                        edits.replace(at, format!("{} = 0", syntax.text(at)));
                        found.push(at);
                    }
                }
            }
        }

        for (index, token) in (unit.at.start..).zip(syntax.tokens_at(unit.at)) {
            if token
                .text
                .strip_prefix('$')
                .is_some_and(|word| WORDS.contains(&word))
            {
                let has_width = matches!(&syntax.tokens[index as usize..], [_, open, _, close, ..] if open.is("(") && close.is(")"));
                edits.replace(
                    Extent {
                        start: index,
                        end: index + if has_width { 4 } else { 1 },
                    },
                    "0",
                );
                let is_an_initializer = edits.replacement(index - 1, u32::MAX).is_some();
                found.extend(
                    Some(Extent::token(index)).filter(|&at| !is_chosen(at) && !is_an_initializer),
                );
            }
        }

        let shown = found.into_iter().filter(|_| elaborated.contains(&unit.at));
        tied.extend(shown.map(|at| format!("`{}` at {}", syntax.text(at), syntax.place(at))));
    }

    tied
}
