//! What a scenario may declare before its first element.

use simobject::prelude::*;
use simobject::scenario::Scenario;

use crate::support::*;

#[test]
fn a_dtd_may_list_attributes_but_give_them_no_default() {
    let parse =
        |dtd: &str| Scenario::parse("in.xml", format!("<!DOCTYPE Contents {dtd}><Contents/>"));
    for dtd in [
        "[<!ATTLIST Lib Mass CDATA \"2\">]",
        "[<!ATTLIST Lib Name ID #REQUIRED Mass CDATA #FIXED '2'>]",
        "SYSTEM 'a.dtd' [<!-- it's --><!ELEMENT Lib EMPTY>\n<!ATTLIST\tLib Hold (0|1) '1'>]",
    ] {
        assert_error(parse(dtd), ErrorKind::Limit, &["default", "in.xml:1:1"]);
    }
    for dtd in [
        "SYSTEM \"a.dtd\"",
        "[<!ATTLIST Lib Mass CDATA #IMPLIED><!NOTATION n SYSTEM 'x'>]",
        "[<!-- <!ATTLIST Lib Mass CDATA '2'> -->]",
    ] {
        assert!(parse(dtd).is_ok(), "{dtd}");
    }
}

#[test]
fn only_a_file_that_declares_no_encoding_is_told_to_declare_one() {
    let declaring = |label: &str| {
        let head = format!("<?xml version='1.0' encoding='{label}'?>");
        Scenario::parse("in.xml", [head.as_bytes(), b"<!-- \x86 --><Contents/>"].concat())
    };
    let utf32: Vec<u8> = "\u{feff}<a/>".chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
    for (result, cause) in [
        (declaring("IBM850"), "`IBM850`, is not supported"),
        (declaring("UTF-8"), "not valid UTF-8"),
        (declaring("UTF-16"), "not valid UTF-8"),
        (Scenario::parse("in.xml", utf32), "`UTF-32`, is not supported"),
    ] {
        let error = assert_error(result, ErrorKind::Syntax, &[cause]);
        assert_eq!(error.help(), Some("save it as UTF-8"));
    }
    assert!(declaring("windows-1252").is_ok());
    assert_error(Scenario::parse("in.xml", b"<!-- \x86 -->"), ErrorKind::Syntax, &["declare"]);
}
