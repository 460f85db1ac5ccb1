//! Models that try the viewer's rules, for `tests/browser`.

use std::path::{Path, PathBuf};

use simobject::output::View;
use simobject::prelude::*;
use simobject::scene::{Colour, Corner, Format, HudLine, ShapeId, Style};

use crate::support::warnings_of;

const HOSTILE: &str = "</script><b>bold</b>";

/// A red ball that crosses the view in 10 s, under a HUD that tries each of its rules.
struct Crowded(Output<f64>);

#[derive(Default)]
struct Parts {
    ball: ShapeId,
    value: HudLine,
    alarm: HudLine,
    fixed: Vec<HudLine>,
}

impl SimObject for Crowded {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        let north = creator.output("North")?;
        creator.set_unit(north, "<b>m").map(|()| Self(north))
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        out.set(self.0, at.time());
    }

    fn render_init(&self, _: &Point, canvas: &mut Canvas) -> Result<()> {
        let (parts, scene) = canvas.parts::<Parts>();
        parts.ball = scene.add_sphere(1.0).colour(Colour::RED).id();
        let hud = scene.hud();
        hud.set_background(Colour::rgb(0, 0, 60).with_opacity(0.6));
        parts.fixed = vec![
            hud.text_line(Corner::TopLeft, HOSTILE).with_style(Style::Highlight),
            hud.text_line(Corner::TopLeft, "first").with_priority(1).with_style(Style::Warning),
            hud.text_line(Corner::TopLeft, &"long ".repeat(60)).with_style(Style::Error),
        ];
        let rows = (0..40).map(|row| hud.text_line(Corner::BottomLeft, &format!("row {row}")));
        parts.fixed.extend(rows);
        parts.value = hud.value_line(Corner::TopRight, "North:", Format::Fixed(3), "m");
        parts.alarm = hud.text_line(Corner::BottomRight, "");
        Ok(())
    }

    fn render_update(&self, at: &Point, canvas: &mut Canvas) {
        let ((parts, scene), time) = (canvas.parts::<Parts>(), at.time());
        scene.edit(parts.ball).position([time, 0.0, -1.0]);
        parts.value.set_value(time);
        parts.alarm.set_text(["", "a rather wide alarm", "ok"][(time as usize / 3).min(2)]);
    }
}

/// Signals that are hard to scale, and no shape.
struct Awkward(Output<[f64; 3]>, [Output<f64>; 3]);

impl SimObject for Awkward {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        let vector = creator.output("Vector")?;
        Ok(Self(
            vector,
            [creator.output("Gap")?, creator.output("Constant")?, creator.output("Tiny")?],
        ))
    }

    fn outputs(&self, at: &Point, out: &mut Outputs) {
        let time = at.time();
        out.set(self.0, [time.sin(), time.cos(), (-0.3 * time).exp()]);
        out.set(self.1[0], (2.0 * time).sin().sqrt());
        out.set(self.1[1], 9.81);
        out.set(self.1[2], 1e-9 * time * time);
    }
}

/// Climbs until it fails, soon after a frame.
struct Doomed(State<f64>);

impl SimObject for Doomed {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        creator.state("Level", 0.0).map(Self)
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        dx.set(self.0, 1.0);
        if at.time() > 2.75 {
            dx.fail(HOSTILE);
        }
    }
}

fn engine_of<T: SimObject<Params = ()>>(object: &str) -> Result<Engine> {
    let mut model = Model::new();
    model.add::<T>(object, ())?;
    Engine::builder(model).step(0.25).build()
}

/// Writes a page of 10 s with frames at these times.
fn write<T: SimObject<Params = ()>>(page: &Path, object: &str, times: OutputTimes) -> Result<()> {
    let mut engine = engine_of::<T>(object)?;
    let view = engine.observe(times, View::create(page)?.title(object))?;
    engine.advance_to(10.0)?;
    engine.remove_observer(view)?.finish()
}

#[test]
fn a_corner_that_no_window_has_room_for_is_one_warning() {
    let page = tempfile::NamedTempFile::new().unwrap();
    let warnings =
        warnings_of(|| write::<Crowded>(page.path(), "ball", OutputTimes::every(1.0)).unwrap());
    assert_eq!(warnings.len(), 1, "{warnings:?}");
    assert!(warnings[0].contains("bottom left corner has room for 15 of its 40"), "{warnings:?}");
}

#[test]
#[ignore = "writes pages that `tests/browser` opens"]
fn write_browser_pages() -> Result<()> {
    let folder = PathBuf::from(std::env::var_os("PAGES").expect("set PAGES to a folder"));
    let (page, every) = (|name: &str| folder.join(name), OutputTimes::every);
    // An object's name starts with a letter.
    write::<Crowded>(&page("hud.html"), &format!("a{HOSTILE}"), every(1.0 / 30.0))?;
    write::<Crowded>(&page("sparse.html"), "ball", every(10.0))?;
    write::<Awkward>(&page("plots.html"), "awkward", every(1.0 / 30.0))?;
    write::<Awkward>(&page("empty.html"), "awkward", OutputTimes::default())?;
    write::<Doomed>(&page("doomed.html"), "tank", every(1.0)).unwrap_err();
    Ok(())
}

#[cfg(feature = "cli")]
#[test]
#[ignore = "serves a page that `tests/browser` opens, until that stops it"]
fn serve_browser_page() -> Result<()> {
    let warnings = env_logger::builder().filter_level(log::LevelFilter::Warn).try_init();
    warnings.expect("run this test alone");
    let (mut engine, live) = (engine_of::<Crowded>("ball")?, simobject::output::Live::bind(0)?);
    let url = live.url().to_owned();
    engine.observe(OutputTimes::every(0.1), live)?;
    engine.observe(OutputTimes::every(0.1), simobject::engine::Pacer::new(1.0)?)?;
    eprintln!("{url}");
    assert_eq!(engine.advance_to(60.0)?, Outcome::Stopped);
    Ok(())
}
