//! Scenes moved by formula, for the tests here and in `tests/browser`.

use nalgebra::{UnitQuaternion, Vector3};

use super::page::Heading;
use super::recorder::Recorder;
use crate::scene::{Colour, Corner, Format, Scene, Style};

const HOSTILE: &str = "</script><b>bold</b>";

type Motion = Box<dyn FnMut(f64, &mut Scene) -> Vec<f64>>;

pub(super) struct Fixture {
    pub heading: Heading,
    pub scene: Scene,
    motion: Motion,
}

impl Fixture {
    fn new(
        title: &str,
        signals: &[(&str, usize)],
        scene: Scene,
        motion: impl FnMut(f64, &mut Scene) -> Vec<f64> + 'static,
    ) -> Self {
        let signals = signals.iter().map(|&(name, width)| (name.into(), width)).collect();
        Self { heading: Heading { title: title.into(), signals }, scene, motion: Box::new(motion) }
    }

    /// Moves the scene, and gives the signals.
    pub fn advance_to(&mut self, time: f64) -> Vec<f64> {
        self.scene.set_time(time);
        let signals = (self.motion)(time, &mut self.scene);
        assert!(self.scene.take_error().is_none());
        signals
    }
}

pub(super) fn record(mut fixture: Fixture, seconds: u32) -> (Recorder, Heading) {
    let mut recorder = Recorder::new();
    for time in (0..=30 * seconds).map(|frame| f64::from(frame) / 30.0) {
        let signals = fixture.advance_to(time);
        recorder.record(time, Some(&fixture.scene), &signals);
    }
    (recorder, fixture.heading)
}

/// A net of 20 by 50 knots, towed through a swell far from the origin.
pub(super) fn net() -> Fixture {
    let mut scene = Scene::new();
    let knots: Vec<_> =
        (0..1000).map(|_| scene.add_sphere(0.08).colour(Colour::ORANGE).id()).collect();
    let along = (0..1000).filter(|knot| knot % 50 != 49).map(|knot| (knot, knot + 1));
    let pairs = along.chain((0..950).map(|knot| (knot, knot + 50)));
    let twines: Vec<_> = pairs.map(|ends| (scene.add_cylinder(0.01, 1.0).id(), ends)).collect();
    Fixture::new("Net", &[("net.Corner", 1)], scene, move |time, scene| {
        let place = |knot: usize| {
            let (x, z) = ((knot % 50) as f64, (knot / 50) as f64);
            let phase = 0.25 * x + 0.15 * z - 1.5 * time;
            [7e6 + x + 2.0 * time + 0.5 * phase.cos(), 2.0 * phase.sin(), z + 0.5 * phase.sin()]
        };
        for (knot, &id) in knots.iter().enumerate() {
            scene.edit(id).position(place(knot));
        }
        for &(id, (from, to)) in &twines {
            scene.edit(id).between(place(from), place(to));
        }
        vec![place(0)[1]]
    })
}

/// A vessel that tows a body through waves, with every kind of shape.
pub(super) fn tow() -> Fixture {
    const SIDE: u32 = 56;
    let mut scene = Scene::new();
    let cells = (0..SIDE * (SIDE - 1)).filter(|cell| cell % SIDE != SIDE - 1);
    let triangles = cells.flat_map(|a| [[a, a + 1, a + SIDE], [a + 1, a + SIDE + 1, a + SIDE]]);
    let water = Colour::rgb(36, 120, 170).with_opacity(0.5);
    let flat = (0..SIDE * SIDE).map(|_| [0.0; 3]);
    let sea = scene.add_mesh(flat, triangles).colour(water).backdrop(true).id();
    let outline = [[13.0, 0.0, -3.0], [4.0, 3.5, -2.2], [-10.0, 3.2, -2.0], [-10.0, -3.2, -2.0]];
    let rest = [[4.0, -3.5, -2.2], [8.0, 0.0, 2.0], [-9.0, 0.0, 2.0]];
    let deck = [[0, 1, 4], [1, 2, 3], [1, 3, 4], [2, 3, 6]];
    let sides = [[0, 1, 5], [1, 2, 6], [1, 6, 5], [0, 4, 5], [4, 3, 6], [4, 6, 5]];
    let (vertices, faces) = (outline.into_iter().chain(rest), deck.into_iter().chain(sides));
    let hull = scene.add_mesh(vertices, faces).colour(Colour::RED).id();
    let house = scene.add_box([5.0, 4.0, 3.5]).colour(Colour::WHITE).id();
    let body = scene.add_sphere(1.0).stretch([2.5, 1.0, 1.0]).colour(Colour::YELLOW).id();
    let drag = scene.add_arrow(0.2).colour(Colour::GREEN).id();
    let cable = scene.add_line().id();
    let line = scene.hud().value_line(Corner::TopRight, "Tension:", Format::Fixed(1), "kN");
    let signals = [("cable.Tension", 1), ("body.Vel", 3), ("body.Depth", 1)];
    Fixture::new("Towing", &signals, scene, move |time, scene| {
        let wave = |x: f64, y: f64| {
            0.9 * (0.16 * x + 0.05 * y + 1.2 * time).sin()
                + 0.4 * (0.2 * x - 0.22 * y + 1.7 * time).sin()
        };
        let north = 8.0 * time;
        let vertex = |index: u32| {
            let [x, y] = [index % SIDE, index / SIDE].map(|it| 3.5 * (f64::from(it) - 27.5));
            [x, y, wave(north - 25.0 + x, y)]
        };
        scene.edit(sea).position([north - 25.0, 0.0, 0.0]).points((0..SIDE * SIDE).map(vertex));
        let vessel = Vector3::new(north, 0.0, 0.6 * wave(north, 0.0));
        let pitch = UnitQuaternion::from_euler_angles(0.0, 0.06 * (2.5 * time).sin(), 0.0);
        scene.edit(hull).pose(vessel, pitch);
        scene.edit(house).pose(vessel + pitch * Vector3::new(1.5, 0.0, -3.8), pitch);
        let stern = vessel + pitch * Vector3::new(-10.0, 0.0, -2.0);
        let towed = Vector3::new(north - 55.0, 0.0, 22.0 + 3.0 * (0.3 * time).sin());
        let sagging = |s: f64| stern.lerp(&towed, s) + Vector3::z() * 14.0 * s * (1.0 - s);
        scene.edit(cable).points((0..=20).map(|node| sagging(f64::from(node) / 20.0)));
        scene.edit(body).position(towed);
        scene.edit(drag).between(towed, towed - Vector3::x() * 9.0);
        let tension = 42.0 + 6.0 * wave(north, 0.0);
        line.set_value(tension);
        vec![tension, 2.0 + 0.2 * time.sin(), 0.0, 0.9 * (0.3 * time).cos(), towed.z]
    })
}

/// A red ball that crosses the view in 10 s, under a HUD that tries each of its rules.
fn hud() -> Fixture {
    let mut scene = Scene::new();
    let ball = scene.add_sphere(1.0).colour(Colour::RED).id();
    let hud = scene.hud();
    hud.set_background(Colour::rgb(0, 0, 60).with_opacity(0.6));
    let mut lines = vec![
        hud.text_line(Corner::TopLeft, HOSTILE).with_style(Style::Highlight),
        hud.text_line(Corner::TopLeft, "first").with_priority(1).with_style(Style::Warning),
        hud.text_line(Corner::TopLeft, &"long ".repeat(60)).with_style(Style::Error),
    ];
    lines.extend((0..40).map(|row| hud.text_line(Corner::BottomLeft, &format!("row {row}"))));
    let value = hud.value_line(Corner::TopRight, "North:", Format::Fixed(3), "m");
    let alarm = hud.text_line(Corner::BottomRight, "");
    Fixture::new(HOSTILE, &[(HOSTILE, 1)], scene, move |time, scene| {
        let _kept = &lines;
        scene.edit(ball).position([time, 0.0, -1.0]);
        value.set_value(time);
        alarm.set_text(["", "a rather wide alarm", "ok"][(time as usize / 3).min(2)]);
        vec![time]
    })
}

fn plots_only() -> Fixture {
    let signals = [("mass.Pos", 3), ("gap", 1), ("constant", 1), ("never", 1), ("tiny", 1)];
    Fixture::new("Plots", &signals, Scene::new(), |t, _| {
        let gap = (2.0 * t).sin().sqrt();
        vec![t.sin(), t.cos(), (-0.3 * t).exp(), gap, 9.81, f64::NAN, 1e-9 * t * t]
    })
}

#[test]
#[ignore = "writes the pages that `tests/browser` opens"]
fn write_recorded_pages() {
    let folder =
        std::path::PathBuf::from(std::env::var_os("PAGES").expect("set PAGES to a folder"));
    let fixtures =
        [("tow", tow(), 60), ("net", net(), 60), ("hud", hud(), 10), ("plots", plots_only(), 10)];
    for (name, fixture, seconds) in fixtures {
        let (recorder, heading) = record(fixture, seconds);
        std::fs::write(folder.join(format!("{name}.html")), recorder.page(&heading)).unwrap();
    }
    let empty = Recorder::new().page(&plots_only().heading);
    std::fs::write(folder.join("empty.html"), empty).unwrap();
}
