//! Scenario files that are refused, and where the message points.

use proptest::prelude::*;
use simobject::prelude::*;
use simobject::scenario::{Catalog, Scenario};

use crate::scenario::{BLOCKS, edited};
use crate::support::*;

fn load(text: impl AsRef<[u8]>) -> Result<()> {
    Scenario::parse("test.xml", text)?.prepare(&Catalog::stock()).map(drop)
}

#[test]
fn an_error_says_where_what_and_what_next() {
    let error = load(edited("filter.In=", "  filter.Speed=")).unwrap_err();
    let expected = "`filter.Speed` is not an input of `filter` (Math/LowPass)\n  --> test.xml:26:3\n   = help: its inputs are: In";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn each_fault_is_located_and_named() {
    use ErrorKind::*;
    // (old text, new text, what stands at the location, the kind, a part of the message)
    #[rustfmt::skip]
    let cases = [
        ("Body/Mass", "Body/Mas", "Body/Mas", UnknownName, "did you mean `Body/Mass`"),
        ("\"fhsim_base\"", "\"marine\"", "marine", UnknownName, "no library `marine`"),
        ("Mass=\"4\"", "Mas=\"4\"", "Mas=", UnknownName, "did you mean `Mass`"),
        ("Mass=\"4\"", "", "Lib", InvalidParameter, "`cart` (Body/Mass): `Mass` must be given"),
        ("Mass=\"4\"", "Mass=\"0\"", "Mass", InvalidParameter, "`Mass` must be positive"),
        ("Mass=\"4\"", "Mass=\"4,5\"", "Mass", Syntax, "decimal comma"),
        ("Mass=\"4\"", "Mass=\"4 kg\"", "Mass", Syntax, "`4 kg` is not a number"),
        ("Mass=\"4\"", "Mass=\"NaN\"", "Mass", Syntax, "not a number"),
        ("Mass=\"4\"", "Mass=\"1e999\"", "Mass", Syntax, "64 bits"),
        ("FHz=\"0.5\"", "FHz=\"0,5\"", "FHz", InvalidParameter, "decimal comma"),
        ("A=\"-0.5\"", "A=\"-0,5\"", "A=", InvalidParameter, "decimal comma"),
        ("PortWidth=\"1\"", "PortWidth=\"-1\"", "PortWidth", Syntax, "from 0 up"),
        ("PortWidth=\"1\"", "PortWidth=\"1e12\"", "Lib", Limit, "100000000 scalars"),
        ("NumInput=\"2\"", "NumInput=\"1e9\"", "Lib", Limit, "states and ports"),
        ("InPortWidth2", "InPortWidth3", "InPortWidth3", InvalidParameter, "numbered 1 to 2"),
        ("Name=\"clock\"", "Name=\"cart\"", "cart", DuplicateName, "`cart` is already taken"),
        ("Name=\"clock\"", "Name=\"my clock\"", "my clock", InvalidName, "' '"),
        ("Name=\"clock\"", "", "Lib", Syntax, "needs `Name`"),
        ("\"$k\"", "\"$c\"", "$c", UnknownName, "no variable `c`"),
        ("Value=\"10\"", "Value=\"$k\"", "$k", Syntax, "uses itself"),
        ("\"wave.Out\"", "\"wave.Ot\"", "wave.Ot", UnknownName, "did you mean `Out`"),
        ("\"wave.Out\"", "\"cart.Pos\"", "cart.Pos", WidthMismatch, "`filter.In` has a width of 1"),
        ("\"wave.Out\"", "\"filter.Out\"", "Lib", InitialConditions, "`filter.Out` (waits for `filter.In`)"),
        ("plant.In=\"1\"", "", "Lib", UnwiredInput, "`plant.In`"),
        ("plant.In=\"1\"", "plant.In=\"1,5\"", "1,5", WidthMismatch, "decimal comma"),
        ("cart.Force=\"6,0,0\"", "plant.In=\"2\"", "plant.In", AlreadyWired, "summed"),
        ("slope.In=\"clock.SimTime\"", "slope.In=\"slope.Out\"", "slope.In", AlgebraicLoop, "slope.Out → slope.In"),
        ("\"0,4,0\"", "\"0,,0\"", "0,,0", Syntax, "a number is missing"),
        ("plant.State=", "plant.Out=", "plant.Out", UnknownName, "`Out` is an output"),
        ("HMax=", "HMaxx=", "HMaxx", UnknownName, "did you mean `HMax`"),
        ("stepsize =\"0\"", "stepsize=\"1e-300\"", "1e-300\"", InvalidSetting, "too short to change"),
        ("HMin=\"0.00000001\"", "HMin=\"1\"", "1\"", InvalidSetting, "above the largest step"),
        ("IntegratorMethod=\"2\"", "IntegratorMethod=\"rk5\"", "rk5", UnknownName, "the methods are"),
        ("RelTol=\"1e-8\"", "RelTol=\"-1\"", "-1", InvalidSetting, "`RelTol`"),
        ("RelTol=\"1e-8\"", "RelTol=\"1e8\"", "1e8", InvalidSetting, "`RelTol`"),
        ("\"wave.Out\"", "\"wave.Out + wave.Out\"", "wave.Out +", UnknownName, "each output by itself"),
        ("0:0.5:1", "0:0:1", "0, 0:0:1", Syntax, "positive step"),
        ("0:0.5:1", "0:1e-14:1", "0, 0:1e", Limit, "1e10 times"),
        ("1, 2 \"", "1, -2\"", "0, 0:", Syntax, "before its start"),
        ("objects:all", "object.crat:all", "object.crat", UnknownName, "did you mean `cart`"),
        ("INITIALIZATION>", "INITIALISATION>", "INITIALISATION", UnknownName, "did you mean `INITIALIZATION`"),
        ("</OBJECTS>", "", "OBJECTS", Syntax, "`<OBJECTS>` is not closed before `</Contents>`"),
        ("</OBJECTS>", "</OBJECT>", "</OBJECT>", Syntax, "expected `</OBJECTS>`"),
        ("</Contents>", "", "Contents", Syntax, "never closed"),
        ("Mass=\"4\"", "Mass=4", "4", Syntax, "quotes"),
        ("Mass=\"4\"", "Mass=\"4\" Mass=\"5\"", "Mass=\"5", Syntax, "twice"),
        ("<OBJECTS>", "<OBJECTS> stray", "stray", Syntax, "outside any tag"),
        ("<Contents>", "<!DOCTYPE a [<!ENTITY b \"c\">]><Contents>", "<!DOCTYPE", Limit, "entities"),
    ];
    for (old, new, marked, kind, part) in cases {
        let text = edited(old, new);
        let error = assert_error(load(&text), kind, &[part]);
        let place = error.location().unwrap_or_else(|| panic!("no location: {error}"));
        let rest: String =
            text.lines().nth(place.line - 1).unwrap().chars().skip(place.column - 1).collect();
        assert!(rest.starts_with(marked), "{error}\npoints at `{rest}`");
    }
}

#[test]
fn files_past_a_limit_or_of_another_sort_are_refused() {
    assert_error(load("<a>".repeat(100_000)), ErrorKind::Limit, &["limit of 64"]);
    assert_error(load(""), ErrorKind::Syntax, &["no element"]);
    assert_error(load("<Contents/>"), ErrorKind::Syntax, &["no `<Engine>`"]);
    assert_error(
        load(b"<Contents>\n<!-- \xe5 -->"),
        ErrorKind::Syntax,
        &["not valid UTF-8", "test.xml:2:6"],
    );
    assert_error(Scenario::load("no/such.xml"), ErrorKind::Io, &["no/such.xml"]);

    let doubling =
        (0..60).map(|level| format!("<Variable Name='v{level}' Value='$v{0}$v{0}'/>", level + 1));
    let last = format!(
        "<Variable Name='v60' Value='{}'/><Variable Name='k' Value='$v0'/>",
        "1".repeat(4000)
    );
    let bomb =
        edited("<Variable Name=\"k\" Value=\"10\"/>", &(doubling.collect::<String>() + &last));
    assert_error(load(bomb), ErrorKind::Limit, &["variables expand"]);

    let large = tempfile::NamedTempFile::new().unwrap();
    large.as_file().set_len((256 << 20) + 1).unwrap();
    assert_error(Scenario::load(large.path()), ErrorKind::Limit, &["256 MiB"]);
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_damaged_file_loads_or_gives_a_located_error(
        damage in prop::collection::vec((0..BLOCKS.len(), prop::sample::select(b"<>/\"'=$&;:,. 0e-\xff\0".to_vec())), 1..4),
    ) {
        let mut bytes = BLOCKS.as_bytes().to_vec();
        damage.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        if let Err(error) = load(bytes) {
            prop_assert!(error.location().is_some(), "{error}");
        }
    }
}
