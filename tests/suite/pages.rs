//! Models that try the viewer's rules, for `tests/browser`.

use std::path::PathBuf;

use simobject::output::View;
use simobject::prelude::*;
use simobject::scene::{Colour, Corner, Format, HudLine, ShapeId, Style};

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
        creator.output("North").map(Self)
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

/// Writes a page of 10 s with frames at these times.
fn write<T: SimObject<Params = ()>>(page: &str, object: &str, times: OutputTimes) -> Result<()> {
    let folder = PathBuf::from(std::env::var_os("PAGES").expect("set PAGES to a folder"));
    let mut model = Model::new();
    model.add::<T>(object, ())?;
    let mut engine = Engine::builder(model).build()?;
    let view = engine.observe(times, View::create(folder.join(page))?.title(object))?;
    engine.advance_to(10.0)?;
    engine.remove_observer(view)?.finish()
}

#[test]
#[ignore = "writes pages that `tests/browser` opens"]
fn write_browser_pages() -> Result<()> {
    // An object's name starts with a letter.
    write::<Crowded>("hud.html", &format!("a{HOSTILE}"), OutputTimes::every(1.0 / 30.0))?;
    write::<Crowded>("sparse.html", "ball", OutputTimes::every(10.0))?;
    write::<Awkward>("plots.html", "awkward", OutputTimes::every(1.0 / 30.0))?;
    write::<Awkward>("empty.html", "awkward", OutputTimes::default())
}
