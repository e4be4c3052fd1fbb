//! The attached design as files: one for each module or package that the top uses, in source order.

use indexmap::IndexMap;
use itertools::Itertools;
use rtlmon_frontend::ast::{Extent, Item, ItemKind, Unit};
use rtlmon_frontend::lexer::{Kind, lead_pieces};
use rtlmon_support::Result;
use rtlmon_support::output::MARKER;
use rustc_hash::{FxHashMap, FxHashSet};

use super::GeneratedFile;
use super::layout::{CLONE_BRACKET, Layout};
use super::render::{Edits, Renderer};
use crate::verilog::{comment, identifier};

fn directives(lead: &str) -> impl Iterator<Item = &str> {
    lead_pieces(lead).filter(|piece| piece.starts_with('`'))
}

impl<'a> Layout<'_, 'a> {
    /// `more` holds the names and texts of other generated modules.
    pub(super) fn files(
        &self,
        top_edits: &Edits,
        more: &[(String, String)],
    ) -> Result<Vec<GeneratedFile>> {
        let syntax = self.design.syntax;
        let top = self.design.top();
        let renderer = Renderer {
            syntax,
            visibility: &self.exposure.visibility,
            common: &self.common,
        };
        let originals = self.originals_in_use(&renderer, top_edits)?;
        let mut clones: FxHashMap<Extent, Vec<usize>> = FxHashMap::default();
        self.clones
            .iter()
            .enumerate()
            .for_each(|(index, (unit, _))| clones.entry(*unit).or_default().push(index));

        let mut names = vec![String::new(); self.clones.len()];
        for unit in syntax.units() {
            for (number, &clone) in clones.get(&unit.at).into_iter().flatten().enumerate() {
                let keeps_name = number == 0 && !originals.contains(&*unit.name);
                names[clone] = if keeps_name {
                    format!("{} ", unit.name)
                } else {
                    format!("{}_rtlmon{} ", identifier(&unit.name), number + 1)
                };
            }
        }

        let print = |unit: &Unit, edits: &Edits, name: &str| {
            let mut edits = edits.clone();
            if name != unit.name {
                edits.replace(Extent::token(unit.name_at), name);
                edits.replace(
                    Extent {
                        start: unit.end,
                        end: unit.at.end,
                    },
                    "endmodule",
                );
            }

            let text = renderer.render(unit.at, &edits).0;
            let name_of = |index: &str| {
                index
                    .parse()
                    .ok()
                    .and_then(|index: usize| names.get(index))
                    .map(|name| {
                        if name.starts_with('\\') {
                            name
                        } else {
                            name.trim_end()
                        }
                    })
            };
            text.split(CLONE_BRACKET)
                .enumerate()
                .map(|(position, part)| name_of(part).filter(|_| position % 2 == 1).unwrap_or(part))
                .collect::<String>()
        };

        let mut book = Book::default();
        let mut next = 0;
        for item in &syntax.items {
            // Between items there are only the ends of files.
            (next..item.at.start).for_each(|token| book.carry(&syntax.tokens[token as usize].lead));
            next = item.at.end;
            let place = syntax.place(item.at);
            let ending = if place
                .file
                .path
                .extension()
                .is_some_and(|ending| ending == "v")
            {
                "v"
            } else {
                "sv"
            };

            let lead = &syntax.tokens[item.at.start as usize].lead;
            let mut versions = Vec::new();
            match &item.kind {
                ItemKind::Unit(unit) => {
                    let plain = if unit.at == top.at {
                        Some(top_edits)
                    } else {
                        None
                    };
                    let untouched = Edits::default();
                    if let Some(edits) =
                        plain.or(originals.contains(&*unit.name).then_some(&untouched))
                    {
                        versions.push((unit.name.to_string(), print(unit, edits, &unit.name)));
                    }
                    for &clone in clones.get(&unit.at).into_iter().flatten() {
                        let name = names[clone].trim_end();
                        versions.push((name.to_owned(), print(unit, &self.clones[clone].1, name)));
                    }
                }
                ItemKind::Bind(_) | ItemKind::Template(_) | ItemKind::Unreadable { .. } => {}
                _ if self.is_file_item_used(item, &originals) => {
                    versions.push((String::new(), renderer.render(item.at, &Edits::default()).0))
                }
                _ => {}
            }

            if versions.is_empty() {
                book.carry(lead);
            }
            for (name, text) in versions {
                book.add(
                    &name,
                    ending,
                    &format!("from {}", comment(&place.brief())),
                    &text,
                );
                directives(lead).for_each(|directive| book.note(directive));
            }
        }

        (next as usize..syntax.visibility.len())
            .for_each(|token| book.carry(&syntax.tokens[token].lead));

        let mut generated = self
            .monitors
            .modules
            .iter()
            .enumerate()
            .filter(|(module, _)| !self.monitors.dropped.contains(module))
            .map(|(_, (text, name))| (name.clone(), format!("module {name}{text}")))
            .chain(more.iter().cloned())
            .collect_vec();

        let library = crate::library::needed_by(
            generated
                .iter()
                .map(|module| &module.1)
                .chain(top_edits.texts())
                .map(String::as_str),
        );
        generated.extend(
            library
                .into_iter()
                .map(|(name, text)| (name.to_owned(), text.to_owned())),
        );

        for (name, text) in generated {
            book.carried.extend(book.timescale.clone());
            book.add(&name, "v", "", &text);
        }
        Ok(book.files.into_values().collect())
    }

    /// Declarations at the level of files are kept. Of what is stepped over, only what the design
    /// names is.
    fn is_file_item_used(&self, item: &Item, used: &FxHashSet<&str>) -> bool {
        let tokens = self.design.syntax.tokens_at(item.at);
        let name = tokens.iter().find(|token| token.kind == Kind::Name);
        !matches!(item.kind, ItemKind::SteppedOver)
            || tokens[0].is("import")
            || name.is_some_and(|name| used.contains(&*name.text))
    }

    /// Every name that the output mentions as the user wrote it. A module among them is needed
    /// without added ports.
    fn originals_in_use(
        &self,
        renderer: &Renderer,
        top_edits: &Edits,
    ) -> Result<FxHashSet<&'a str>> {
        let syntax = self.design.syntax;
        let units: FxHashMap<&str, &Unit> =
            syntax.units().map(|unit| (&*unit.name, unit)).collect();
        let mut used = FxHashSet::default();
        let untouched = Edits::default();
        let mut pending = self
            .clones
            .iter()
            .map(|(at, edits)| (*at, edits))
            .chain([(self.design.top().at, top_edits)])
            .collect_vec();

        let is_declaration = |item: &&Item| {
            matches!(
                item.kind,
                ItemKind::Declaration(_) | ItemKind::Import(_) | ItemKind::Function(_)
            )
        };
        pending.extend(
            syntax
                .items
                .iter()
                .filter(is_declaration)
                .map(|item| (item.at, &untouched)),
        );

        while let Some((at, edits)) = pending.pop() {
            let own_name = syntax
                .tokens_at(at)
                .iter()
                .find(|token| token.kind == Kind::Name)
                .filter(|name| units.get(&*name.text).is_some_and(|unit| unit.at == at));

            let kept = renderer
                .render(at, edits)
                .1
                .into_iter()
                .map(|token| &syntax.tokens[token as usize]);
            let variants = syntax
                .variants
                .iter()
                .filter(|variant| at.range().contains(&(variant.before as usize)));

            let mut names = Vec::new();
            for token in kept
                .chain(variants.flat_map(|variant| &variant.tokens))
                .filter(|token| token.kind == Kind::Name)
            {
                if ["rtlmon_", "u_rtlmon"]
                    .iter()
                    .any(|prefix| token.text.starts_with(prefix))
                    && !edits.is_empty()
                {
                    return Err(syntax
                        .place_of(token)
                        .error("names that begin with `rtlmon_` or `u_rtlmon` are reserved")
                        .help("if this is rtlmon's own output, give the original sources"));
                }
                names.extend(
                    Some(&*token.text).filter(|&name| own_name.is_none_or(|own| !own.is(name))),
                );
            }

            let words = edits
                .texts()
                .flat_map(|text| text.split(|c| !rtlmon_frontend::lexer::is_name_char(c)));
            names.extend(
                words
                    .filter_map(|word| units.get_key_value(word))
                    .map(|(name, _)| *name),
            );
            for name in names {
                if used.insert(name) {
                    pending.extend(units.get(name).map(|unit| (unit.at, &untouched)));
                }
            }
        }

        Ok(used)
    }
}

/// The files so far. A directive holds until the next, so those of skipped text are carried to the
/// next file.
#[derive(Default)]
struct Book {
    files: IndexMap<String, GeneratedFile>,
    carried: Vec<String>,
    timescale: Option<String>,
}

impl Book {
    fn note(&mut self, directive: &str) {
        if directive.starts_with("`timescale") {
            self.timescale = Some(directive.to_owned());
        }
    }

    fn carry(&mut self, lead: &str) {
        for directive in directives(lead) {
            self.note(directive);
            self.carried.push(directive.to_owned());
        }
    }

    /// Text without a name joins the file before it, if that has no name either.
    fn add(&mut self, name: &str, ending: &str, origin: &str, text: &str) {
        let carried: String = self
            .carried
            .drain(..)
            .dedup()
            .map(|directive| directive + "\n")
            .collect();

        let base = if name.is_empty() {
            "rtlmon_declarations".to_owned()
        } else {
            identifier(name)
        };
        if let Some((_, last)) = self
            .files
            .last_mut()
            .filter(|(_, last)| name.is_empty() && last.name.starts_with(&base))
        {
            last.text += &format!("{carried}{}\n", text.trim_matches('\n'));
            return;
        }

        let numbered = (1..).map(|number| {
            if number == 1 {
                format!("{base}.{ending}")
            } else {
                format!("{base}_{number}.{ending}")
            }
        });

        // Some file systems ignore case.
        let name = numbered
            .into_iter()
            .find(|name| !self.files.contains_key(&name.to_lowercase()))
            .expect("numbers do not end");

        let header = [MARKER, origin]
            .into_iter()
            .filter(|part| !part.is_empty())
            .join(" ");
        let text = format!(
            "// {header}. Do not edit.\n{carried}{}\n",
            text.trim_matches('\n')
        );
        self.files
            .insert(name.to_lowercase(), GeneratedFile { name, text });
    }
}
