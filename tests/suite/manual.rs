//! The manual's commands, scenarios and links work. Its Rust runs as doctests.

use std::collections::BTreeSet;
use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use simobject::scenario::{Catalog, Scenario};

use crate::floors::{files_under, root};

fn pages() -> Vec<(PathBuf, String)> {
    let at_root = ["README.md", "CONTRIBUTING.md"].map(|name| root().join(name));
    let paths = files_under(&root().join("docs")).into_iter().chain(at_root);
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.map(|path| (path.clone(), read_to_string(path).unwrap())).collect()
}

fn blocks(language: &str) -> Vec<String> {
    let of_page = |(_, text): (_, String)| {
        let fenced = text.split("```").skip(1).step_by(2);
        fenced
            .filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned()))
            .collect::<Vec<_>>()
    };
    let blocks: Vec<String> = pages().into_iter().flat_map(of_page).collect();
    assert!(!blocks.is_empty());
    blocks
}

/// Asserts that a file has this text, or writes it with `INSTA_UPDATE=always`.
fn assert_generated(path: &Path, text: &str) {
    let is_current = read_to_string(path).unwrap() == text;
    if !is_current && std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        return std::fs::write(path, text).unwrap();
    }
    assert!(is_current, "run this test with INSTA_UPDATE=always to renew {}", path.display());
}

/// Whether a file of this name is a page of the module `guide`, and thus a doctest.
fn is_in_guide(name: &str) -> bool {
    let guide = read_to_string(root().join("src/guide/mod.rs")).unwrap();
    guide.contains(&format!("/docs/{name}\")"))
}

/// The targets of a page's links, in either of the forms `[text](target)` and `[text][target]`.
fn targets(page: &str) -> BTreeSet<&str> {
    // Code stands between backticks, and an odd number of them opens it and closes it.
    let prose = page.split('`').step_by(2);
    let after_texts = prose.flat_map(|prose| prose.split(']').skip(1));
    after_texts.filter_map(|rest| rest.strip_prefix(['(', '['])?.split(')').next()).collect()
}

/// The anchors of a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let lines = page.split("```").step_by(2).flat_map(str::lines);
    let headings = lines.filter_map(|line| line.strip_prefix('#')?.split_once(' '));
    let is_kept = |c: &char| c.is_alphanumeric() || matches!(c, '-' | '_');
    let anchor =
        |text: &str| text.to_lowercase().replace(' ', "-").chars().filter(is_kept).collect();
    headings.map(|(_, text)| anchor(text)).collect()
}

#[test]
fn every_page_with_rust_is_a_doctest_and_every_link_leads_somewhere() {
    for (path, text) in pages() {
        let name = path.file_name().unwrap().to_str().unwrap();
        let is_run = name == "README.md" || is_in_guide(name);
        assert!(is_run || !text.contains("```rust"), "{name} is not run");
        for target in targets(&text) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor =
                || anchors(&read_to_string(&file).unwrap()).iter().any(|a| a == anchor);
            assert!(
                file.exists() && (anchor.is_empty() || has_anchor()),
                "{name} links to {target}"
            );
        }
    }
}

/// A page ends with the definitions of its links, and `links.md` defines each again for rustdoc.
#[test]
fn the_links_of_the_guide_are_defined_for_files_and_for_rustdoc() {
    const MARK: &str = "\n<!-- The tests generate these definitions. -->\n\n";
    let mut for_rustdoc = BTreeSet::new();
    for (path, text) in pages() {
        if !is_in_guide(path.file_name().unwrap().to_str().unwrap()) {
            continue;
        }
        let body = text.split(MARK).next().unwrap();
        let (mut page, mut definitions) = (body.to_owned(), String::new());
        for target in targets(body).into_iter().filter(|target| !target.starts_with('#')) {
            page = page.replace(&format!("]({target})"), &format!("][{target}]"));
            definitions += &format!("[{target}]: {target}\n");
            let file = target.split('#').next().unwrap();
            let module = match is_in_guide(file) {
                true => format!("::{}", file.trim_end_matches(".md").replace('-', "_")),
                false => "#files-in-the-repository".to_owned(),
            };
            let anchor = if is_in_guide(file) { &target[file.len()..] } else { "" };
            for_rustdoc.insert(format!("[{target}]: crate::guide{module}{anchor}\n"));
        }
        if !definitions.is_empty() {
            assert_generated(&path, &(page + MARK + &definitions));
        }
    }
    assert_generated(&root().join("src/guide/links.md"), &String::from_iter(for_rustdoc));
}

#[test]
fn every_scenario_runs_to_the_values_that_it_gives() {
    // The tests of `simobject-fmi` run the one that needs its type.
    for text in blocks("xml").iter().filter(|text| !text.contains("Fmi/Unit")) {
        let mut run =
            Scenario::parse("manual.xml", text).unwrap().prepare(&Catalog::stock()).unwrap();
        assert_eq!(
            run.engine.advance_to(run.end_time).unwrap(),
            simobject::engine::Outcome::Reached
        );
        for claim in text.split("<!-- At the end, ").skip(1) {
            let (signal, rest) = claim.split_once(" is ").unwrap();
            let (value, _) = rest.split_once(". ").unwrap();
            let digits = value.split_once('.').unwrap().1.len() as i32;
            let found = run.engine.read(signal).unwrap()[0];
            let error = (found - value.parse::<f64>().unwrap()).abs();
            assert!(error <= 10_f64.powi(-digits), "{signal} is {found}, and not {value}");
        }
    }
}

/// A step's doctest includes the earlier steps from `docs/tutorial/`, and the example has them all.
#[test]
fn the_copies_of_the_tutorial_agree_with_its_page() {
    let page = read_to_string(root().join("docs/tutorial.md")).unwrap();
    let example = root().join("examples/tutorial.rs");
    for path in files_under(&root().join("docs/tutorial")).into_iter().chain([example]) {
        let text = read_to_string(&path).unwrap().replace("#[test]\n", "");
        let items = text.split("\nfn main").next().unwrap();
        let is_own = |part: &&str| {
            ["// ", "//!", "use ", "include!"].iter().any(|own| part.starts_with(own))
        };
        for part in items.split("\n\n").filter(|part| !is_own(part)) {
            assert!(page.contains(part.trim()), "{} differs in:\n{part}", path.display());
        }
    }
}

#[test]
fn the_index_lists_every_example() {
    let index = read_to_string(root().join("docs/examples.md")).unwrap();
    for folder in ["examples", "examples/scenarios"] {
        for entry in std::fs::read_dir(root().join(folder)).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            let is_example = folder == "examples" || name.ends_with(".xml");
            assert!(!is_example || index.contains(&format!("../{folder}/{name}")), "{name}");
        }
    }
}

#[cfg(all(feature = "cli", unix))]
#[test]
fn every_command_of_the_program_runs() {
    for block in blocks("sh") {
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink(root().join("examples"), folder.path().join("examples"))
            .unwrap();
        let block =
            block.replace("\\\n", "").replace("cargo run --release --features cli --", "simobject");
        // A live page waits for its viewer. `.ci/browser` drives one.
        for arguments in block
            .lines()
            .filter_map(|line| line.strip_prefix("simobject "))
            .filter(|line| !line.contains("--live"))
        {
            // The spar's whole runs take too long for a test.
            let shortcut = match arguments.split_once(" examples/scenarios/oc3_spar.xml") {
                Some(("run", _)) => " --end-time 0.5 --frame-rate 2",
                Some(("sweep", _)) => " --dry-run",
                _ => "",
            };
            let arguments = format!("{arguments}{shortcut}");
            let mut shell = std::process::Command::new("sh");
            shell.args(["-c", &format!("\"$0\" {arguments}"), env!("CARGO_BIN_EXE_simobject")]);
            let output = shell.current_dir(&folder).output().unwrap();
            assert!(
                output.status.success(),
                "{arguments}: {}",
                String::from_utf8_lossy(&output.stderr)
            );
        }
    }
}

#[test]
fn the_page_of_stock_objects_is_the_catalog() {
    let catalog = Catalog::stock();
    let mut page = "# Stock objects\n\nThis page is what `simobject describe` prints. Axes are north, east, down, and units are SI. In Rust\n\
        the same objects are in `simobject::library`. Port widths are those of each example.\n"
        .to_owned();
    for (name, _) in catalog.list() {
        let description = catalog.describe(name).unwrap();
        let (about, rest) = description.split_once('\n').unwrap().1.split_once("\n\n").unwrap();
        page += &format!(
            "\n## {name}\n\n{}\n\n```text\n{}```\n",
            // Rustdoc would take an index in brackets for a link.
            about.trim().replace('[', "\\["),
            rest.replace("\n\n", "\n")
        );
    }
    assert_generated(&root().join("docs/stock-objects.md"), &page);
}
