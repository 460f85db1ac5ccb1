//! An error of a scenario or of stored data gives what caused it.

use std::error::Error as _;
use std::io;
use std::num::ParseFloatError;

use simobject::Archive;
use simobject::prelude::*;
use simobject::scenario::{Catalog, Scenario};

use crate::scenario::edited;

fn refusal(old: &str, new: &str) -> Error {
    let scenario = Scenario::parse("test.xml", edited(old, new));
    scenario.and_then(|scenario| scenario.prepare(&Catalog::stock())).unwrap_err()
}

fn has_cause<T: std::error::Error + 'static>(error: &Error) -> bool {
    error.source().is_some_and(|cause| cause.is::<T>())
}

#[test]
fn malformed_xml_gives_the_error_of_the_parser() {
    use quick_xml::escape::EscapeError;
    use quick_xml::events::attributes::AttrError;
    assert!(has_cause::<quick_xml::Error>(&refusal("</OBJECTS>", "</OBJECT>")));
    assert!(has_cause::<quick_xml::Error>(&refusal("</OBJECTS>", "")));
    assert!(has_cause::<AttrError>(&refusal("Mass=\"4\"", "Mass=4")));
    assert!(has_cause::<EscapeError>(&refusal("Mass=\"4\"", "Mass=\"&four;\"")));
}

#[test]
fn a_bad_number_gives_the_error_of_parsing_wherever_it_stands() {
    for (old, new) in [("Mass=\"4\"", "Mass=\"four\""), ("0,4,0", "0,x,0"), ("0:0.5:1", "0:x:1")] {
        assert!(has_cause::<ParseFloatError>(&refusal(old, new)), "{new}");
    }
    let table = simobject::DataTable::parse("t.csv", "t,a\n0,1\n1,calm\n");
    assert!(has_cause::<ParseFloatError>(&table.unwrap_err()));
}

#[test]
fn a_mistake_that_only_the_scenario_makes_has_no_cause() {
    assert!(refusal("Body/Mass", "Body/Mas").source().is_none());
}

#[test]
fn a_missing_file_gives_the_error_of_the_system() {
    for error in [Scenario::load("no/such").unwrap_err(), Checkpoint::load("no/such").unwrap_err()]
    {
        let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
        assert_eq!(cause.map(io::Error::kind), Some(io::ErrorKind::NotFound));
    }
}

#[test]
fn stored_data_of_another_type_gives_the_error_of_the_decoder() {
    type DecodeError = ciborium::de::Error<io::Error>;
    let error = Archive::new("text").unwrap().read::<f64>().unwrap_err();
    assert!(has_cause::<DecodeError>(&error));

    // The checksum is right, but the body is the number 7.
    let mut bytes =
        [&b"simobject:check\n"[..], &1_u32.to_le_bytes(), &1_u64.to_le_bytes(), &[7]].concat();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    let error = Checkpoint::from_bytes(&bytes).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Stored);
    assert!(has_cause::<DecodeError>(&error));
}
