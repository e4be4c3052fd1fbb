//! Reads a crate's source, and finds which module imports from which.
//!
//! An import counts against the module that defines the name, however many re-exports it passes
//! through. A re-export is no import, unless the module also uses the name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use syn::visit::{self, Visit};

/// A path from the crate's root.
type ModulePath = Vec<String>;

#[derive(Default)]
struct Module {
    /// The path that each `use` gives a name to.
    aliases: BTreeMap<String, Vec<String>>,
    /// The paths in its code and in its private `use` items.
    paths: BTreeSet<Vec<String>>,
    children: Vec<String>,
}

impl Module {
    fn add_use(&mut self, prefix: &[String], tree: &syn::UseTree, is_private: bool) {
        let joined = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        let (alias, path) = match tree {
            syn::UseTree::Path(path) => {
                return self.add_use(&joined(&path.ident), &path.tree, is_private);
            }
            syn::UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.add_use(prefix, tree, is_private));
            }
            syn::UseTree::Name(name) => (name.ident.to_string(), joined(&name.ident)),
            syn::UseTree::Rename(rename) => (rename.rename.to_string(), joined(&rename.ident)),
            syn::UseTree::Glob(_) => ("*".to_owned(), prefix.to_vec()),
        };

        if is_private {
            self.paths.insert(path.clone());
        }
        self.aliases.insert(alias, path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(
            &[],
            &item.tree,
            matches!(item.vis, syn::Visibility::Inherited),
        );
    }

    /// The only modules with a body are unit tests, which may import what they like.
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        let is_elsewhere = item
            .attrs
            .iter()
            .any(|attribute| attribute.path().is_ident("path"));
        if item.content.is_none() && !is_elsewhere {
            self.children.push(item.ident.to_string());
        }
    }

    /// `pub(super)` is written as a path.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.insert(
            path.segments
                .iter()
                .map(|segment| segment.ident.to_string())
                .collect(),
        );
        visit::visit_path(self, path);
    }
}

pub struct Crate(BTreeMap<ModulePath, Module>);

impl Crate {
    pub fn read(root: &Path) -> Self {
        let mut modules = BTreeMap::new();
        let mut pending = vec![(ModulePath::new(), root.to_owned())];
        while let Some((path, file)) = pending.pop() {
            let mut module = Module::default();
            module.visit_file(&syn::parse_file(&std::fs::read_to_string(file).unwrap()).unwrap());

            let directory = root.with_file_name(path.join("/"));
            for child in &module.children {
                let plain = directory.join(format!("{child}.rs"));
                let file = if plain.exists() {
                    plain
                } else {
                    directory.join(child).join("mod.rs")
                };
                pending.push(([&path[..], std::slice::from_ref(child)].concat(), file));
            }
            modules.insert(path, module);
        }
        Self(modules)
    }

    /// The module that defines what `path` names in the module `from`. A name of another crate's
    /// stays with `from`.
    fn definer(&self, from: &[String], path: &[String]) -> ModulePath {
        let Some((first, rest)) = path.split_first() else {
            return from.to_vec();
        };
        let module = &self.0[from];
        let is_child = module.children.contains(first)
            && !(rest.is_empty() && module.aliases.contains_key(first));
        match (first.as_str(), module.aliases.get(first)) {
            ("crate", _) => self.definer(&[], rest),
            ("self", _) => self.definer(from, rest),
            ("super", _) => self.definer(&from[..from.len() - 1], rest),
            _ if is_child => self.definer(&[from, std::slice::from_ref(first)].concat(), rest),
            (_, Some(target))
                if target[0] != *first || module.children.contains(first) && target.len() > 1 =>
            {
                self.definer(from, &[target, rest].concat())
            }
            _ => from.to_vec(),
        }
    }

    /// Each import, as the module that imports and the module that defines.
    pub fn imports(&self) -> BTreeSet<(ModulePath, ModulePath)> {
        let mut imports = BTreeSet::new();
        for (from, module) in &self.0 {
            // A single word is a variable, unless a `use` brought it in.
            let paths = module
                .paths
                .iter()
                .filter(|path| path.len() > 1 || module.aliases.contains_key(&path[0]));
            imports.extend(
                paths
                    .map(|path| (from.clone(), self.definer(from, path)))
                    .filter(|(from, to)| from != to),
            );
        }
        imports
    }

    /// The imports that lie on a cycle, between files or between neighbours with all that is below
    /// them.
    pub fn cyclic_imports(&self) -> BTreeSet<String> {
        let imports = self.imports();
        let between_files = imports.iter().map(|(from, to)| (&from[..], &to[..]));
        let between_neighbours = imports.iter().filter_map(|(from, to)| {
            let fork = from.iter().zip(to).position(|(a, b)| a != b)?;
            Some((&from[..=fork], &to[..=fork]))
        });

        let mut cyclic = BTreeSet::new();
        for graph in [
            DiGraphMap::<_, ()>::from_edges(between_files),
            DiGraphMap::from_edges(between_neighbours),
        ] {
            for group in tarjan_scc(&graph) {
                let inside = graph
                    .all_edges()
                    .filter(|(from, to, _)| group.contains(from) && group.contains(to));
                cyclic
                    .extend(inside.map(|(from, to, _)| format!("{} -> {}", name(from), name(to))));
            }
        }
        cyclic
    }
}

fn name(module: &[String]) -> String {
    if module.is_empty() {
        "crate".to_owned()
    } else {
        module.join("::")
    }
}
