//! The manual's commands, scenarios and links work. Its Rust runs as doctests.

use simobject::scenario::{Catalog, Scenario};

use crate::floors::{files_under, root};

fn pages() -> Vec<(std::path::PathBuf, String)> {
    let paths = files_under(&root().join("docs")).into_iter().chain([root().join("README.md")]);
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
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

#[test]
fn every_page_with_rust_is_a_doctest_and_every_link_leads_somewhere() {
    let library = std::fs::read_to_string(root().join("src/lib.rs")).unwrap();
    for (path, text) in pages() {
        let name = path.file_name().unwrap().to_str().unwrap();
        assert!(!text.contains("```rust") || library.contains(name), "{name} is not run");
        for target in text.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap()) {
            assert!(path.parent().unwrap().join(target).exists(), "{name} links to {target}");
        }
    }
}

#[test]
fn every_scenario_runs() {
    for text in blocks("xml") {
        let mut run =
            Scenario::parse("manual.xml", text).unwrap().prepare(&Catalog::stock()).unwrap();
        run.engine.advance_to(run.end_time).unwrap();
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
            about.trim(),
            rest.replace("\n\n", "\n")
        );
    }
    let path = root().join("docs/stock-objects.md");
    if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page,
        "run this test with INSTA_UPDATE=always"
    );
}
