//! The command line shows the line that an error points at.

use crate::cli::Folder;

fn scenario(objects: &str) -> String {
    format!(
        "<Contents>\n<OBJECTS>\n{objects}\n</OBJECTS>\n<INTEGRATION><Engine TOutput='0,1'/></INTEGRATION>\n</Contents>\n"
    )
}

fn report(bytes: impl AsRef<[u8]>) -> String {
    let folder = Folder::with("");
    std::fs::write(folder.path("in.xml"), bytes).unwrap();
    let (status, _, message) = folder.run("check in.xml");
    assert_eq!(status, 2, "{message}");
    message
}

/// Gives the characters above the carets. Each must be one column wide.
pub fn underlined(report: &str) -> String {
    let lines: Vec<&str> = report.lines().collect();
    let carets = lines.iter().position(|line| line.ends_with('^')).expect(report);
    let pairs = lines[carets - 1].chars().zip(lines[carets].chars());
    pairs.filter(|(_, mark)| *mark == '^').map(|(character, _)| character).collect()
}

#[test]
fn a_report_has_the_message_the_place_the_line_and_the_help() {
    let expected = "\
error: `m` (Body/Mass): `Mas` is not one of its parameters
 --> in.xml:3:37
  |
3 | <Lib SimObject='Body/Mass' Name='m' Mas='1'/>
  |                                     ^^^
  |
  = help: did you mean `Mass`? its parameters are: Mass
";
    assert_eq!(report(scenario("<Lib SimObject='Body/Mass' Name='m' Mas='1'/>")), expected);
}

#[test]
fn the_caret_is_right_however_the_file_was_saved() {
    let text =
        scenario("\t<!-- Ærø \u{1b}[2J\u{85} -->\t<Lib SimObject='Body/Mass' Name='m' Mas='1'/>");
    let marked = format!("\u{feff}{text}");
    let declared = format!("<?xml version='1.0' encoding='latin1'?>{text}");
    let files: [Vec<u8>; 7] = [
        text.clone().into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        declared.chars().map(|character| character as u8).collect(),
    ];
    for file in files {
        let report = report(file);
        assert_eq!(underlined(&report), "Mas", "{report}");
        assert!(report.contains("in.xml:3:57") && report.contains("Ærø"), "{report}");
        assert!(!report.contains(|c: char| c.is_control() && c != '\n'), "{report:?}");
    }
}

#[test]
fn a_very_long_line_is_cut_around_the_error() {
    let padding = format!("<!--{}-->", "é".repeat(1_000_000));
    let report =
        report(scenario(&format!("{padding}<Lib SimObject='Body/Mas' Name='m'/>{padding}")));
    assert_eq!(underlined(&report), "Body/Mas");
    assert!(report.contains("in.xml:3:1000024") && report.len() < 2000, "{report}");
}

#[test]
fn an_empty_file_and_an_invalid_byte_are_shown_too() {
    assert!(report("").contains("in.xml:1:1"));
    assert_eq!(underlined(&report(b"<Contents>\n<!-- \xc3\xa6 \xe5 -->")), "\u{fffd}");
}

#[test]
fn an_error_in_a_table_shows_the_line_of_the_table() {
    let folder = Folder::with(&scenario("<Lib SimObject='Src/Table' Name='t' File='t.csv'/>"));
    std::fs::write(folder.path("t.csv"), b"Time;Wind\r\n0;1\r\nsp\xe4ter;2\r\n").unwrap();
    let (_, _, report) = folder.run("run in.xml");
    assert_eq!(underlined(&report), "später");
    assert!(report.contains("t.csv:3:1"), "{report}");
}
