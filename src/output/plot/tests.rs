use super::figure::{Panel, Plot};
use crate::engine::{Engine, OutputTimes};
use crate::error::{ErrorKind, Result};
use crate::library::Clock;
use crate::model::Model;
use crate::output::Recording;

fn svg_of(values: &[f64]) -> String {
    let times: Vec<f64> = (0..values.len()).map(|index| index as f64).collect();
    Plot::new().panel(Panel::new("p").line("", &times, values).unwrap()).to_svg().unwrap()
}

/// The heights of the points of each line in the first colour.
fn lines(svg: &str) -> Vec<Vec<i32>> {
    let tags = svg.lines().filter(|tag| tag.starts_with("<polyline") && tag.contains("#1C71D8"));
    let heights = |tag: &str| {
        let points = tag.split("points=\"").nth(1).unwrap().split(' ');
        points.filter_map(|point| point.split_once(',')?.1.parse().ok()).collect()
    };
    tags.map(heights).collect()
}

#[test]
fn a_million_samples_make_a_small_file_that_keeps_both_spikes() {
    let mut values = vec![0.0; 1_000_000];
    (values[123_456], values[123_457]) = (1.0, -1.0);
    let svg = svg_of(&values);
    assert!(svg.len() < 30_000);
    let (many, few) = (&lines(&svg)[0], &lines(&svg_of(&[1.0, -1.0]))[0]);
    assert_eq!((many.iter().min(), many.iter().max()), (few.first(), few.last()));
}

#[test]
fn what_is_not_finite_leaves_a_gap() {
    let svg = svg_of(&[1.0, 2.0, f64::NAN, 3.0, f64::INFINITY, 1.0, 2.0]);
    assert_eq!((lines(&svg).len(), svg.matches("<circle").count()), (2, 1));
}

#[test]
fn awkward_series_stay_inside_their_panel() {
    let pairs = [
        [0.0; 2],
        [7.0; 2],
        [f64::MIN, f64::MAX],
        [f64::MAX; 2],
        [0.0, 5e-324],
        [1.0, 1.0 + 1e-11],
    ];
    for values in pairs {
        let svg = svg_of(&values);
        assert!(lines(&svg)[0].iter().all(|y| (288..=1552).contains(y)), "{values:?}");
        assert!(svg.len() < 9000 && !svg.contains("NaN") && !svg.contains("inf"), "{values:?}");
    }
    assert!(lines(&svg_of(&[])).is_empty() && lines(&svg_of(&[f64::NAN])).is_empty());
    assert!(Plot::new().to_svg().unwrap().starts_with("<svg width=\"900\""));
}

#[test]
fn names_are_text() {
    let name = "</text><b>&\0";
    let panel = Panel::new(name).band(name, &[0.0, 1.0], &[0.0; 2], &[1.0; 2], &[2.0; 2]).unwrap();
    let svg = Plot::new().title(name).panel(panel).to_svg().unwrap();
    assert_eq!(svg.matches("&lt;/text&gt;&lt;b&gt;&amp;\n").count(), 3);
    assert_eq!(svg.matches("<polygon").count(), 1);
}

#[test]
fn bad_series_are_refused() {
    let kind = |times: &[f64]| Panel::new("p").line("", times, &[0.0; 2]).unwrap_err().kind();
    assert_eq!(kind(&[0.0]), ErrorKind::WidthMismatch);
    assert_eq!(kind(&[1.0, 0.0]), ErrorKind::InvalidValue);
    assert_eq!(kind(&[0.0, f64::NAN]), ErrorKind::InvalidValue);
}

#[test]
fn a_recording_gives_a_panel_for_each_signal() -> Result<()> {
    let mut model = Model::new();
    for index in 0..40 {
        model.add::<Clock>(&format!("clock{index}"), ())?;
    }
    let mut engine = Engine::builder(model).build()?;
    let recording = engine.observe(OutputTimes::every(0.1), Recording::new())?;
    engine.advance_to(1.0)?;
    let svg = Plot::from_recording(engine.observer(recording)?)?.to_svg()?;
    assert!(svg.contains("clock39.SimTime"));
    assert_eq!(lines(&svg).iter().filter(|line| line.len() == 11).count(), 40);
    Ok(())
}
