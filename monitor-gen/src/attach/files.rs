//! The attached design as files: one for each module or package that the top uses, in source order.

use indexmap::IndexMap;
use itertools::Itertools;
use rtlmon_frontend::ast::{Extent, Item, ItemKind, Unit};
use rtlmon_frontend::lexer::{Kind, lead_pieces};
use rtlmon_support::Result;
use rtlmon_support::output::MARKER;
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{CLONE_BRACKET, Layout};
use super::render::Edits;
use crate::GeneratedFile;
use crate::library::needed_by;
use crate::verilog::{closed, comment, identifier};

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
        let names = ModuleNames::new(self, self.originals_in_use(top_edits)?);

        let mut files = FileSet::default();
        let mut next = 0;
        for item in &syntax.items {
            // Between items there are only the ends of files.
            (next..item.at.start)
                .for_each(|token| files.carry(&syntax.tokens[token as usize].lead));
            next = item.at.end;

            let place = syntax.place(item.at);
            let is_verilog = place
                .file
                .path
                .extension()
                .is_some_and(|ending| ending == "v");
            let ending = if is_verilog { "v" } else { "sv" };
            let lead = &syntax.tokens[item.at.start as usize].lead;
            let versions = self.versions(item, &names, top_edits);
            if versions.is_empty() {
                files.carry(lead);
            }
            for (name, text) in versions {
                let origin = format!("from {}", comment(&place.brief()));
                files.add(&name, ending, &origin, &text);
                directives(lead).for_each(|directive| files.note(directive));
            }
        }
        (next as usize..syntax.visibility.len())
            .for_each(|token| files.carry(&syntax.tokens[token].lead));

        for (name, text) in self.generated_modules(top_edits, more) {
            files.carried.extend(files.timescale.clone());
            files.add(&name, "v", "", &text);
        }
        Ok(files.files.into_values().collect())
    }

    /// The name and the text of each copy that the output has of an item of a file.
    fn versions(
        &self,
        item: &Item,
        names: &ModuleNames,
        top_edits: &Edits,
    ) -> Vec<(String, String)> {
        let untouched = Edits::default();
        let unit = match &item.kind {
            ItemKind::Unit(unit) => unit,
            ItemKind::Bind(_) | ItemKind::Template(_) | ItemKind::Unreadable { .. } => {
                return Vec::new();
            }
            _ if self.is_file_item_used(item, &names.originals) => {
                return vec![(String::new(), self.renderer().render(item.at, &untouched).0)];
            }
            _ => return Vec::new(),
        };

        let mut copies = Vec::new();
        if unit.at == self.design.top().at {
            copies.push((&*unit.name, top_edits));
        } else if names.originals.contains(&*unit.name) {
            copies.push((&*unit.name, &untouched));
        }
        for &clone in names.clones_of.get(&unit.at).into_iter().flatten() {
            copies.push((&names.of_clones[clone], &self.clones[clone].1));
        }

        let print = |(name, edits): (&str, &Edits)| {
            (
                name.to_owned(),
                names.fill_in(&self.print(unit, name, edits)),
            )
        };
        copies.into_iter().map(print).collect()
    }

    fn print(&self, unit: &Unit, name: &str, edits: &Edits) -> String {
        let mut edits = edits.clone();
        if name != unit.name {
            // An end label would still have the old name.
            let ending = Extent {
                start: unit.end,
                end: unit.at.end,
            };
            edits.replace(Extent::token(unit.name_at), name);
            edits.replace(ending, "endmodule");
        }
        self.renderer().render(unit.at, &edits).0
    }

    /// The monitors, `more`, and the library modules that any of them or the top instantiates.
    fn generated_modules(
        &self,
        top_edits: &Edits,
        more: &[(String, String)],
    ) -> Vec<(String, String)> {
        let mut modules = self
            .monitors
            .modules
            .iter()
            .enumerate()
            .filter(|(module, _)| !self.monitors.dropped.contains(module))
            .map(|(_, (text, name))| (name.clone(), format!("module {name}{text}")))
            .chain(more.iter().cloned())
            .collect_vec();

        let texts = modules
            .iter()
            .map(|(_, text)| text)
            .chain(top_edits.texts());
        for (name, text) in needed_by(texts.map(String::as_str)) {
            modules.push((name.to_owned(), text.to_owned()));
        }
        modules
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
    fn originals_in_use(&self, top_edits: &Edits) -> Result<FxHashSet<&'a str>> {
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
            let mut names = self.names_in(at, edits, &units)?;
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

    /// The names in the source text that some edits leave, but for a module's own in its header.
    fn names_in(
        &self,
        at: Extent,
        edits: &Edits,
        units: &FxHashMap<&str, &Unit>,
    ) -> Result<Vec<&'a str>> {
        let syntax = self.design.syntax;
        let own_name = syntax
            .tokens_at(at)
            .iter()
            .find(|token| token.kind == Kind::Name)
            .filter(|name| units.get(&*name.text).is_some_and(|unit| unit.at == at));

        let kept = self
            .renderer()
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

        Ok(names)
    }
}

/// What each copy of a module is called.
struct ModuleNames<'a> {
    /// The names that the output uses as they were written.
    originals: FxHashSet<&'a str>,
    /// By the place of a module, the positions of its clones.
    clones_of: FxHashMap<Extent, Vec<usize>>,
    of_clones: Vec<String>,
}

impl<'a> ModuleNames<'a> {
    /// A module's first clone keeps its name, unless the original is needed too.
    fn new(layout: &Layout, originals: FxHashSet<&'a str>) -> Self {
        let mut clones_of: FxHashMap<Extent, Vec<usize>> = FxHashMap::default();
        for (index, (unit, _)) in layout.clones.iter().enumerate() {
            clones_of.entry(*unit).or_default().push(index);
        }

        let mut of_clones = vec![String::new(); layout.clones.len()];
        for unit in layout.design.syntax.units() {
            for (number, &clone) in clones_of.get(&unit.at).into_iter().flatten().enumerate() {
                of_clones[clone] = if number == 0 && !originals.contains(&*unit.name) {
                    unit.name.to_string()
                } else {
                    format!("{}_rtlmon{}", identifier(&unit.name), number + 1)
                };
            }
        }
        Self {
            originals,
            clones_of,
            of_clones,
        }
    }

    /// Puts each clone's name in the place of its marker.
    fn fill_in(&self, text: &str) -> String {
        let mut filled = String::new();
        for (position, part) in text.split(CLONE_BRACKET).enumerate() {
            let clone = part.parse::<usize>().ok().filter(|_| position % 2 == 1);
            match clone.and_then(|clone| self.of_clones.get(clone)) {
                Some(name) => filled += &closed(name),
                None => filled += part,
            }
        }
        filled
    }
}

/// The files so far. A directive holds until the next, so those of skipped text are carried to the
/// next file.
#[derive(Default)]
struct FileSet {
    files: IndexMap<String, GeneratedFile>,
    carried: Vec<String>,
    timescale: Option<String>,
}

impl FileSet {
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
