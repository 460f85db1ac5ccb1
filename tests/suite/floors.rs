//! A folder under `src/` imports only from lower floors, as `docs/architecture.md` lists them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn files_under(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

fn floors() -> BTreeMap<String, u32> {
    let page = std::fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let rows = page.lines().filter_map(|line| {
        let mut cells = line.split('|').skip(1);
        Some((cells.next()?.trim().parse::<u32>().ok()?, cells.next()?))
    });
    rows.flat_map(|(floor, names)| {
        names
            .split('`')
            .skip(1)
            .step_by(2)
            .map(move |name| (name.trim_end_matches(".rs").to_owned(), floor))
    })
    .collect()
}

/// The first word of each path that leads through the crate's root, from a module at this depth.
fn imports(text: &str, depth: usize) -> Vec<String> {
    let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = code
        .split("#[cfg(test)]mod tests {")
        .next()
        .unwrap()
        .replace(&"super::".repeat(depth), "crate::");
    let word = |rest: &str| {
        rest.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect()
    };
    let starts = |rest: &str| match rest.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').map(word).collect(),
        None => vec![word(rest)],
    };
    code.split("crate::").skip(1).flat_map(starts).collect()
}

#[test]
fn the_reader_of_imports_sees_each_form() {
    let text = "use crate::a::B;\n// crate::no\nuse crate::{c::D, e};\nfn f() { super::super::g::h(super::i) }";
    assert_eq!(imports(text, 2), ["a", "c", "e", "g"]);
}

#[test]
fn every_folder_imports_only_from_lower_floors() {
    let (floors, source) = (floors(), root().join("src"));
    for path in files_under(&source)
        .iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
    {
        let module = path.strip_prefix(&source).unwrap().with_extension("");
        let parts: Vec<&str> = module
            .iter()
            .map(|part| part.to_str().unwrap())
            .filter(|part| *part != "mod")
            .collect();
        if matches!(parts[..], ["lib" | "main"]) {
            continue;
        }
        let floor = floors.get(parts[0]).unwrap_or_else(|| panic!("`{}` has no floor", parts[0]));
        for name in imports(&std::fs::read_to_string(path).unwrap(), parts.len())
            .iter()
            .filter(|name| *name != parts[0])
        {
            let home = match name.as_str() {
                "Engine" => "engine",
                "Model" => "model",
                // The stock objects alone use it, as a user's do.
                "prelude" if parts[0] != "library" => "output",
                other => other,
            };
            assert!(
                floors.get(home).is_none_or(|other| other < floor),
                "{} imports `{name}`",
                path.display()
            );
            let is_private =
                ["archive", "base", "error", "system", "linalg", "random", "text"].contains(&home);
            assert!(
                parts[0] != "library" || !is_private,
                "{} imports the private `{name}`",
                path.display()
            );
        }
    }
}
