//! No file under `src/` depends on itself through others.
//!
//! A file depends on the files that define what it imports or names by a path. A `pub use` that the
//! file itself makes no use of only passes a name on.

use std::collections::{BTreeMap, BTreeSet};

use syn::visit::Visit;

use crate::floors::{files_under, root};

/// A module's or an item's path from the crate's root.
type Path = Vec<String>;

/// The names in one file, outside its unit tests.
#[derive(Default)]
struct Names {
    /// Each imported name and its path, as written.
    imports: BTreeMap<String, Path>,
    globs: Vec<Path>,
    defined: BTreeSet<String>,
    used: Vec<Path>,
    /// The visit is in a module that is written out in this file, where `super` is the file itself.
    is_inline: bool,
}

impl Names {
    fn of(text: &str) -> Self {
        let mut names = Self::default();
        names.visit_file(&syn::parse_file(text).unwrap());
        names
    }

    fn import(&mut self, mut path: Path, tree: &syn::UseTree, is_private: bool) {
        let (name, alias) = match tree {
            syn::UseTree::Path(part) => {
                path.push(part.ident.to_string());
                return self.import(path, &part.tree, is_private);
            }
            syn::UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.import(path.clone(), tree, is_private));
            }
            syn::UseTree::Glob(_) => return self.globs.push(path),
            syn::UseTree::Name(name) => (&name.ident, &name.ident),
            syn::UseTree::Rename(rename) => (&rename.ident, &rename.rename),
        };
        if name != "self" {
            path.push(name.to_string());
        }
        if is_private {
            self.used.push(path.clone());
        }
        let alias = if alias == "self" { path[path.len() - 1].clone() } else { alias.to_string() };
        // A macro is exported by a `use` of its own name.
        if path.len() > 1 {
            self.imports.insert(alias, path);
        }
    }
}

impl Visit<'_> for Names {
    fn visit_item(&mut self, item: &syn::Item) {
        let name = match item {
            syn::Item::Mod(module) if module.ident == "tests" => return,
            syn::Item::Mod(module) => {
                self.is_inline = true;
                syn::visit::visit_item_mod(self, module);
                self.is_inline = false;
                return;
            }
            syn::Item::Use(syn::ItemUse { tree: syn::UseTree::Path(path), .. })
                if self.is_inline && path.ident == "super" =>
            {
                return;
            }
            syn::Item::Use(import) => {
                let is_private = matches!(import.vis, syn::Visibility::Inherited);
                return self.import(Vec::new(), &import.tree, is_private);
            }
            syn::Item::Struct(item) => Some(&item.ident),
            syn::Item::Enum(item) => Some(&item.ident),
            syn::Item::Trait(item) => Some(&item.ident),
            syn::Item::Fn(item) => Some(&item.sig.ident),
            _ => None,
        };
        self.defined.extend(name.map(ToString::to_string));
        syn::visit::visit_item(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let segments = path.segments.iter().map(|segment| segment.ident.to_string());
        let is_own = self.is_inline && path.segments[0].ident == "super";
        self.used.push(segments.skip(usize::from(is_own)).collect());
        syn::visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

struct Crate(BTreeMap<Path, Names>);

impl Crate {
    /// The file in which a path that is written in `module` ends.
    fn home(&self, module: &[String], path: &[String]) -> Path {
        let Some((first, rest)) = path.split_first() else { return module.to_vec() };
        let child = [module, std::slice::from_ref(first)].concat();
        let names = &self.0[module];
        match first.as_str() {
            "crate" => self.home(&[], rest),
            "self" => self.home(module, rest),
            "super" => self.home(&module[..module.len().saturating_sub(1)], rest),
            _ if self.0.contains_key(&child)
                && (!rest.is_empty() || !names.imports.contains_key(first)) =>
            {
                self.home(&child, rest)
            }
            _ => match names.imports.get(first) {
                Some(import) if import[0] != *first => self.home(module, &[import, rest].concat()),
                Some(import) if self.0.contains_key(&child) => self.home(&child, &import[1..]),
                _ => {
                    let homes = names.globs.iter().filter(|glob| glob[0] != *first);
                    let mut homes = homes.map(|glob| self.home(module, glob));
                    let through = |home: &Path| home != module && self.offers(home, first);
                    homes.find(through).map_or(module.to_vec(), |home| self.home(&home, path))
                }
            },
        }
    }

    fn offers(&self, module: &Path, name: &str) -> bool {
        !module.is_empty()
            && (self.0[module].defined.contains(name) || self.0[module].imports.contains_key(name))
    }

    /// The files of each circle, as `a → b → a`.
    fn circles(&self) -> Vec<String> {
        let edges: BTreeMap<&Path, BTreeSet<Path>> = self
            .0
            .iter()
            .map(|(module, names)| {
                let homes = names.used.iter().map(|path| self.home(module, path));
                (module, homes.filter(|home| home != module).collect())
            })
            .collect();
        let mut circles = Vec::new();
        let mut finished = BTreeSet::new();
        for module in self.0.keys() {
            explore(&edges, &mut vec![module.clone()], &mut finished, &mut circles);
        }
        circles
    }
}

fn explore(
    edges: &BTreeMap<&Path, BTreeSet<Path>>,
    trail: &mut Vec<Path>,
    finished: &mut BTreeSet<Path>,
    circles: &mut Vec<String>,
) {
    let module = trail[trail.len() - 1].clone();
    if let Some(start) = trail[..trail.len() - 1].iter().position(|earlier| *earlier == module) {
        let names: Vec<String> = trail[start..].iter().map(|path| path.join("/")).collect();
        return circles.push(names.join(" → "));
    }
    if !finished.contains(&module) {
        for next in &edges[&module] {
            trail.push(next.clone());
            explore(edges, trail, finished, circles);
            trail.pop();
        }
        finished.insert(module);
    }
}

#[test]
fn a_circle_is_seen_through_a_reexport_and_a_reexport_alone_is_none() {
    let circles = |last: &str| {
        let files = [
            ("", ""),
            ("m", "pub use a::A; pub use b::B;"),
            ("m/a", "use super::B;"),
            ("m/b", last),
        ];
        let module = |name: &str| name.split_terminator('/').map(str::to_owned).collect();
        Crate(files.map(|(name, text)| (module(name), Names::of(text))).into()).circles()
    };
    assert_eq!(circles("struct B(crate::m::A);"), ["m/a → m/b → m/a"]);
    assert!(circles("struct B;").is_empty());
}

#[test]
fn no_file_depends_on_itself() {
    let source = root().join("src");
    let mut files = BTreeMap::new();
    for path in
        files_under(&source).iter().filter(|path| path.extension().is_some_and(|end| end == "rs"))
    {
        let stem = path.strip_prefix(&source).unwrap().with_extension("");
        let parts = stem.iter().map(|part| part.to_str().unwrap().to_owned());
        let module: Path = parts.filter(|part| part != "mod" && part != "lib").collect();
        if module.last().is_none_or(|name| name != "tests" && name != "main") {
            files.insert(module, Names::of(&std::fs::read_to_string(path).unwrap()));
        }
    }
    let circles = Crate(files).circles();
    assert!(circles.is_empty(), "{}", circles.join("\n"));
}
