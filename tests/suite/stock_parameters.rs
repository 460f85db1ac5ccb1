//! What the catalog says of a stock parameter is what the object does.

use serde::Deserialize;
use serde::de::value::{Error, MapDeserializer};
use simobject::library::*;
use simobject::scenario::Catalog;

fn read<'de, P: Deserialize<'de>>(given: &[(&'static str, f64)]) -> Result<P, Error> {
    P::deserialize(MapDeserializer::new(given.iter().copied()))
}

#[test]
fn serde_and_the_constructors_have_the_same_defaults() {
    assert_eq!(read(&[("Mass", 2.0), ("Radius", 3.0)]), Ok(BuoyParams::new(2.0, 3.0)));
    assert_eq!(read(&[("Stiffness", 2.0)]), Ok(GroundParams::new(2.0)));
    assert_eq!(read(&[("Kp", 2.0)]), Ok(PidParams::new(2.0, 0.0, 0.0)));
    assert_eq!(read(&[]), Ok(JointParams::default()));
    let missing = read::<BuoyParams>(&[("Mass", 2.0)]).unwrap_err();
    assert_eq!(missing.to_string(), "missing field `Radius`");
}

#[test]
fn parameters_that_are_all_optional_have_a_default() {
    fn check<P: for<'de> Deserialize<'de> + Default + PartialEq + std::fmt::Debug>() {
        assert_eq!(read(&[]), Ok(P::default()));
    }
    check::<ConnectorParams>();
    check::<FloatingBodyParams>();
    check::<JointParams>();
    check::<PidParams>();
    check::<SaturationParams>();
    check::<SeaParams>();
    check::<SineParams>();
    check::<StepParams>();
    check::<SumParams>();
    check::<TableParams>();
    check::<WidthParams>();
}

#[test]
fn every_parameter_has_a_sentence_and_shows_its_default_as_a_scenario_writes_it() {
    let catalog = Catalog::stock();
    for (name, _) in catalog.list() {
        let text = catalog.describe(name).unwrap();
        let rows = text.lines().skip_while(|line| *line != "Parameters").skip(1);
        for row in rows.take_while(|line| !line.is_empty()) {
            assert!(row.ends_with('.'), "{name}: {row}");
            assert!(!(row.contains(" required ") && row.contains("Default")), "{name}: {row}");
        }
    }
    for (name, parameter, default) in [
        ("Body/Buoy", "DragCoefficient", "0.5"),
        ("Body/Rigid", "Gravity", "0,0,9.81"),
        ("Control/Pid", "Min", "-Inf"),
        ("Env/Sea", "Density", "1025"),
        ("Math/Sum", "Weights", "1,1"),
        ("Signal/Delay", "Tolerance", "1e-8"),
    ] {
        let text = catalog.describe(name).unwrap();
        let row = text.lines().find(|line| line.starts_with(&format!("  {parameter} "))).unwrap();
        assert!(row.ends_with(&format!("Default: {default}.")), "{row}");
    }
}
