//! The render hooks, what the stock objects draw, and the page.

#[path = "../../examples/towing/main.rs"]
#[allow(dead_code)]
mod towing;

use std::sync::{Arc, Mutex};

use simobject::engine::Observer;
use simobject::library::{Rigid, RigidParams};
use simobject::nalgebra::{Matrix3, Rotation3, Vector3};
use simobject::output::View;
use simobject::prelude::*;
use simobject::scenario::{Catalog, Scenario};
use simobject::scene::{Colour, Corner, Format, HudLine, Shape, ShapeId, ShapeKind};

use crate::support::{assert_close, assert_error, fingerprint, warnings_of};

type Calls = Arc<Mutex<Vec<String>>>;

/// A ball at x = t that notes its render hooks, has no place from t = 5 and fails from t = 10.
struct Spy {
    x: State<f64>,
    calls: Calls,
}

impl Spy {
    fn note(&self, call: impl Into<String>) {
        self.calls.lock().unwrap().push(call.into());
    }
}

impl SimObject for Spy {
    type Params = Calls;

    fn construct(calls: Calls, creator: &mut Creator) -> Result<Self> {
        Ok(Self { x: creator.state("X", 0.0)?, calls })
    }

    fn ode(&self, at: &Point, dx: &mut Derivatives) {
        if at.time() > 10.0 { dx.fail("worn out") } else { dx.set(self.x, 1.0) }
    }

    fn render_init(&self, _: &Point, canvas: &mut Canvas) -> Result<()> {
        self.note("init");
        let ((ball, line), scene) = canvas.parts::<(ShapeId, HudLine)>();
        *ball = scene.add_sphere(1.0).id();
        *line = scene.hud().value_line(Corner::TopRight, "X:", Format::Fixed(2), "m");
        Ok(())
    }

    fn render_update(&self, at: &Point, canvas: &mut Canvas) {
        self.note(format!("update {}", at.time()));
        let ((ball, line), scene) = canvas.parts::<(ShapeId, HudLine)>();
        let x = if at.time() > 5.0 { f64::NAN } else { at.get(self.x) };
        scene.edit(*ball).position([x, 0.0, 0.0]);
        line.set_value(x);
    }

    fn render_release(&self, _: &mut Canvas) {
        self.note("release");
    }
}

fn spied() -> (Engine, Calls) {
    let (mut model, calls) = (Model::new(), Calls::default());
    model.add::<Spy>("spy", calls.clone()).unwrap();
    (Engine::builder(model).step(1.0).build().unwrap(), calls)
}

struct Watcher;

impl Observer for Watcher {
    fn draws(&self) -> bool {
        true
    }

    fn observe(&mut self, sample: &Sample) -> Result<Flow> {
        assert!(sample.scene().is_some());
        Ok(Flow::Continue)
    }
}

#[test]
fn no_render_hook_runs_unless_something_draws() {
    let (mut engine, calls) = spied();
    engine.observe(OutputTimes::every(0.5), Recording::new()).unwrap();
    engine.advance_to(2.0).unwrap();
    drop(engine);
    assert!(calls.lock().unwrap().is_empty());
}

#[test]
fn two_observers_share_one_init_one_update_a_frame_and_one_release() {
    let (mut engine, calls) = spied();
    engine.observe(OutputTimes::every(0.5), Watcher).unwrap();
    engine.observe(OutputTimes::every(1.0), Watcher).unwrap();
    engine.advance_to(1.0).unwrap();
    engine.release_scene();
    drop(engine);
    assert_eq!(*calls.lock().unwrap(), ["init", "update 0", "update 0.5", "update 1", "release"]);
}

#[test]
fn a_bad_shape_warns_once_and_a_failed_run_is_released() {
    let (mut engine, calls) = spied();
    engine.observe(OutputTimes::every(3.0), Watcher).unwrap();
    let warnings = warnings_of(|| {
        assert!(engine.advance_to(20.0).unwrap_err().to_string().contains("worn out"));
    });
    assert!(warnings.len() == 1 && warnings[0].contains("`spy`"), "{warnings:?}");
    drop(engine);
    assert_eq!(calls.lock().unwrap()[4..], ["update 9", "release"]);
}

#[test]
fn a_host_reads_shapes_and_the_hud_now_and_inside_the_last_step() {
    let (mut engine, _) = spied();
    engine.advance_to(2.0).unwrap();
    assert_close(
        engine.scene().unwrap().shapes()[0].position().as_slice(),
        &[2., 0., 0.],
        1e-12,
        "now",
    );
    let scene = engine.scene_at(1.25).unwrap();
    assert_close(scene.shapes()[0].position().as_slice(), &[1.25, 0.0, 0.0], 1e-12, "inside");
    let rows: Vec<_> = scene.hud().latest_rows().into_iter().map(|row| row.text).collect();
    assert_eq!(rows, ["Time: 1.25 s", "X: 1.25 m"]);
    assert!(engine.scene_at(3.0).is_err());
    engine.release_scene();
    assert_eq!(engine.scene().unwrap().shapes().len(), 1);
}

#[test]
fn drawing_changes_no_bit_of_a_result() {
    for (method, step) in [("auto", 0.0), ("dop853", 0.0), ("bdf", 0.0), ("hht", 0.01)] {
        let run = |draws: bool| {
            let builder = Engine::builder(towing::model().unwrap()).method(method).step(step);
            let mut engine = builder.tolerances(1e-4, 1e-4).build().unwrap();
            if draws {
                engine.observe(OutputTimes::every(0.013), Watcher).unwrap();
            }
            for time in [0.15, 0.3] {
                engine.advance_to(time).unwrap();
                assert!(!draws || engine.scene().is_ok());
            }
            (fingerprint(&engine), engine.stats().steps)
        };
        assert_eq!(run(true), run(false), "{method}");
    }
}

#[test]
fn the_winch_holds_the_ordered_depth_and_the_sea_travels_with_the_tow() {
    let builder = Engine::builder(towing::model().unwrap()).tolerances(1e-4, 1e-4);
    let mut engine = builder.build().unwrap();
    for (time, depth) in [(0.0, 15.0), (39.0, 15.0), (90.0, 25.0)] {
        engine.advance_to(time).unwrap();
        assert_close(engine.read("winch.Depth").unwrap(), &[depth], 3.0, time);
        let scene = engine.scene().unwrap();
        let ((low, high), sea) = (scene.bounds().unwrap(), &scene.shapes()[0]);
        assert!(sea.is_backdrop() && sea.position().xy() == (0.5 * (low + high)).xy());
        assert!(sea.points().iter().any(|point| point[2] > 0.8));
    }
}

#[test]
fn a_rigid_body_is_the_box_of_its_inertia() {
    let (edges, mass) = (Vector3::new(3.0, 2.0, 1.0), 6.0);
    let moments = edges.map(|edge: f64| mass * (edges.norm_squared() - edge * edge) / 12.0);
    let turn = Rotation3::from_euler_angles(0.3, -0.5, 1.0).into_inner();
    let inertia = turn * Matrix3::from_diagonal(&moments) * turn.transpose();
    let params = RigidParams::new(mass, [1.0; 3]).inertia(inertia).gravity(Vector3::zeros());
    let mut model = Model::new();
    model.add::<Rigid>("light", RigidParams::new(1.0, [1.0; 3])).unwrap();
    model.add::<Rigid>("brick", params).unwrap();
    let mut engine = Engine::builder(model).build().unwrap();
    let brick = &engine.scene().unwrap().shapes()[1];
    let spread = |axes: Matrix3<f64>, size| axes * Matrix3::from_diagonal(&size) * axes.transpose();
    let drawn = spread(brick.orientation().to_rotation_matrix().into_inner(), brick.size());
    assert_close(drawn.as_slice(), spread(turn, edges).as_slice(), 1e-9, "the box");
}

/// The shapes of a scenario, and what loading and drawing it warns of.
fn shapes_of(catalog: &Catalog, objects: &str, wires: &str) -> (Vec<Shape>, Vec<String>) {
    let text = format!(
        "<Contents><OBJECTS>{objects}</OBJECTS>\
         <INTERCONNECTIONS><Connection {wires}/></INTERCONNECTIONS>\
         <INTEGRATION><Engine TOutput='0, 1'/></INTEGRATION></Contents>"
    );
    let mut shapes = Vec::new();
    let warnings = warnings_of(|| {
        let mut run = Scenario::parse("in.xml", text).unwrap().prepare(catalog).unwrap();
        shapes = run.engine.scene().unwrap().shapes().to_vec();
    });
    (shapes, warnings)
}

#[test]
fn every_stock_shape_honours_scale_and_material() {
    let ends = "it.PosA='0,0,0' it.PosB='3,0,0'";
    for (object, wires) in [
        ("'Body/Mass' Mass='2'", ""),
        ("'Body/3DBody' Mass='2'", ""),
        ("'Body/Buoy' Mass='2' Radius='1'", ""),
        ("'Body/Rigid' Mass='2' Inertia='1,1,1'", ""),
        ("'Body/Point' Point='1,0,0'", "it.Frame='body.Frame'"),
        ("'Cable/LinearSpring' Stiffness='1' RelaxedLength='0'", ends),
        ("'Cable/Lumped' Length='4' Segments='3' MassPerLength='1' AxialStiffness='1e4'", ends),
        ("'Joint/Distance' Length='3'", "it.PosA='3,0,0' it.PosB='body.Pos'"),
        ("'Joint/Spherical'", "it.FrameB='body.Frame'"),
        ("'Joint/Revolute'", "it.FrameB='body.Frame'"),
        ("'Joint/Prismatic'", "it.FrameB='body.Frame'"),
        ("'Contact/Ground' Stiffness='1'", "it.Pos='body.Pos'"),
    ] {
        let [plain, hinted] = ["", "Material='Simple/Green' Scale='3'"].map(|hints| {
            let objects = format!(
                "<Lib Name='sea' SimObject='Env/Sea'/>\
                 <Lib Name='body' SimObject='Body/Rigid' Mass='1' Inertia='1,1,1'/>\
                 <Lib Name='it' SimObject={object} {hints}/>"
            );
            let (mut shapes, warnings) = shapes_of(&Catalog::stock(), &objects, wires);
            assert!(shapes.len() > 2 && warnings.is_empty(), "{object}: {warnings:?}");
            shapes.split_off(2)
        });
        for (plain, hinted) in plain.iter().zip(&hinted) {
            assert_eq!(hinted.colour(), Colour::GREEN, "{object}");
            assert_close(&[hinted.size().x / plain.size().x], &[3.0], 1e-12, object);
        }
    }
}

#[test]
fn a_hint_that_cannot_be_used_is_one_warning() {
    let objects = "<Lib Name='a' SimObject='Body/Mass' Mass='1' Material='Hull/Rust' Scale='-1'/>\
                   <Lib Name='b' SimObject='Body/Mass' Mass='1' Material='Hull/Rust' Scale='1,2,4'/>";
    let (shapes, warnings) = shapes_of(&Catalog::stock(), objects, "");
    assert_close(&[shapes[1].size().x / shapes[0].size().x], &[2.0], 1e-12, "a vector");
    assert_eq!((shapes[0].kind(), warnings.len()), (ShapeKind::Sphere, 2), "{warnings:?}");
    assert!(warnings[0].contains("`a.Material`") && warnings[0].contains("in.xml:1:"));
    assert!(warnings[1].contains("`a.Scale`"));
    assert_error(Model::new().set_scale("a", 1.0), ErrorKind::UnknownName, &["`a`"]);
}

#[test]
fn an_object_keeps_its_own_parameter_called_scale() {
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Ruler {
        scale: f64,
    }

    impl SimObject for Ruler {
        type Params = Self;

        fn construct(ruler: Self, _: &mut Creator) -> Result<Self> {
            Ok(ruler)
        }

        fn render_init(&self, _: &Point, canvas: &mut Canvas) -> Result<()> {
            let edges = [self.scale, canvas.scale(), 1.0];
            canvas.scene().add_box(edges);
            Ok(())
        }
    }

    let mut catalog = Catalog::new();
    catalog.register::<Ruler>("Ruler").unwrap();
    let (shapes, _) = shapes_of(&catalog, "<Lib Name='a' SimObject='Ruler' scale='5'/>", "");
    assert_eq!(shapes[0].size(), Vector3::new(5.0, 1.0, 1.0));
}

#[test]
fn a_page_that_would_pass_its_limit_is_thinned_with_one_warning() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("wide.html");
    let model = crate::support::ode(&[0.0; 5000], |_, _, rate| rate.fill(1.0));
    let mut engine = Engine::builder(model).step(1.0).build().unwrap();
    let view = View::create(&path).unwrap().columns(["ode.Y"]);
    engine.observe(OutputTimes::every(0.001), view).unwrap();
    let warnings = warnings_of(|| _ = engine.advance_to(1.5).unwrap());
    drop(engine);
    assert!(warnings.len() == 1 && warnings[0].contains("thinned"), "{warnings:?}");
    assert!((14_000_000..30_000_000).contains(&path.metadata().unwrap().len()));
}
