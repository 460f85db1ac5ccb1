use std::time::{Duration, Instant};

use super::*;

const TRIANGLE: [[f64; 3]; 3] = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

fn texts(rows: Vec<HudRow>) -> Vec<String> {
    rows.into_iter().map(|row| row.text).collect()
}

#[test]
fn a_rod_reaches_both_its_ends_in_any_direction() {
    let mut scene = Scene::new();
    let rod = scene.add_cylinder(0.1, 1.0).scale(3.0).id();
    for to in [[1.0, 2.0, 3.0], [0.0, 0.0, -2.0], [1e-9, 0.0, -2.0], [0.0, 0.0, 2.0], [0.0; 3]] {
        scene.edit(rod).between([0.0; 3], to);
        let shape = scene.shape(rod).unwrap();
        let tip = shape.position() + shape.orientation() * Vector3::z() * (0.5 * shape.size().z);
        assert!((tip - Vector3::from(to)).norm() < 1e-14, "{to:?}");
    }
}

#[test]
fn mistakes_change_nothing_and_are_reported() {
    let mut scene = Scene::new();
    let ball = scene.add_sphere(1.0).id();
    let mesh = scene.add_mesh(TRIANGLE, [[0, 1, 2]]).id();
    let foreign = Scene::new().add_sphere(1.0).id();
    let before = scene.shapes().to_vec();
    let mut refused = |id, kind, mistake: fn(&mut ShapeMut) -> ShapeId| {
        mistake(&mut scene.edit(id));
        assert_eq!(scene.take_error().map(|error| error.kind()), Some(kind));
        assert_eq!(scene.shapes(), before);
    };
    refused(foreign, ErrorKind::ForeignHandle, |shape| shape.scale(2.0).id());
    refused(ShapeId::default(), ErrorKind::ForeignHandle, |shape| shape.points(TRIANGLE).id());
    refused(ball, ErrorKind::NotFinite, |shape| shape.position([f64::NAN; 3]).id());
    refused(ball, ErrorKind::InvalidValue, |shape| shape.scale(-1.0).id());
    refused(ball, ErrorKind::Unsupported, |shape| shape.points(TRIANGLE).id());
    refused(mesh, ErrorKind::Unsupported, |shape| shape.between([0.0; 3], [1.0; 3]).id());
    refused(mesh, ErrorKind::WidthMismatch, |shape| shape.points(std::iter::repeat([0.0; 3])).id());
    refused(mesh, ErrorKind::NotFinite, |shape| shape.points([[f64::INFINITY; 3]; 3]).id());

    scene.add_mesh(TRIANGLE, [[0, 1, 3]]);
    assert!(scene.take_error().unwrap().message().ends_with("names vertex 3"));
    assert!(scene.shapes()[2].triangles().is_empty());
}

#[test]
fn bounds_leave_out_backdrops_and_hidden_shapes() {
    let mut scene = Scene::new();
    scene.add_sphere(50.0).backdrop(true);
    scene.add_sphere(50.0).visible(false);
    assert_eq!(scene.bounds(), None);
    scene.add_box([2.0, 4.0, 6.0]);
    scene.add_line().points(TRIANGLE).position([5.0, 0.0, 0.0]);
    assert_eq!(scene.bounds(), Some(([-1.0, -2.0, -3.0].into(), [6.0, 2.0, 3.0].into())));
}

#[test]
fn a_warm_frame_allocates_nothing() {
    let mut scene = Scene::new();
    let (rod, mesh) = (scene.add_arrow(0.1).id(), scene.add_mesh(TRIANGLE, [[0, 1, 2]]).id());
    let line = scene.hud().value_line(Corner::TopLeft, "Load:", Format::Fixed(1), "N");
    let counts = allocation_counter::measure(|| {
        scene.edit(rod).between([0.0; 3], [1.0; 3]).colour(Colour::RED);
        scene.edit(mesh).points(TRIANGLE);
        line.set_value(2.0);
        line.set_text("Pull:");
    });
    assert_eq!(counts.count_total, 0);
}

#[test]
fn colours_are_found_in_material_names() {
    for name in ["red", "RED", "Simple/Red", "Blue/ShinyRed_2", " #e03e36"] {
        assert_eq!(Colour::named(name).unwrap(), Colour::RED, "{name}");
    }
    assert_eq!(Colour::named("TransparentGray").unwrap(), Colour::GREY.with_opacity(0.5));
    assert_eq!(Colour::named("DarkBlue").unwrap(), Colour::rgb(31, 72, 135));
    for name in ["", "Textured", "#12345", "#+12345", "#ééé"] {
        assert_eq!(Colour::named(name).unwrap_err().kind(), ErrorKind::UnknownName, "{name}");
    }
    assert!(Colour::named("Simple/Gren").unwrap_err().help().unwrap().contains("mean `green`"));
}

#[test]
fn rows_follow_the_time_by_corner_priority_and_age() {
    let mut scene = Scene::new();
    scene.set_time(1.5);
    let add = |corner, text| scene.hud().text_line(corner, text);
    let _lines = [
        add(Corner::BottomLeft, "bottom"),
        add(Corner::TopLeft, "older"),
        add(Corner::TopLeft, ""),
        add(Corner::TopLeft, "newer"),
        add(Corner::TopLeft, "urgent").with_priority(i32::MIN),
    ];
    assert_eq!(texts(scene.hud().rows()), ["Time: 1.50 s", "urgent", "older", "newer", "bottom"]);
}

#[test]
fn a_value_changes_ten_times_a_second_and_ends_on_the_last() {
    let scene = Scene::new();
    let line = scene.hud().value_line(Corner::TopRight, "v", Format::Fixed(1), "m");
    let start = Instant::now();
    let after = |ms| texts(scene.hud().rows_at(start + Duration::from_millis(ms))).remove(1);
    assert_eq!(after(0), "v – m");
    line.set_value(-0.01);
    assert_eq!(after(0), "v 0.0 m");
    line.set_value(2.0);
    assert_eq!(after(99), "v 0.0 m");
    assert_eq!(texts(scene.hud().latest_rows())[1], "v 2.0 m");
    assert_eq!(after(100), "v 2.0 m");
}

#[test]
fn a_line_lasts_as_long_as_both_its_handle_and_its_scene() {
    let scene = Scene::new();
    let [dropped, removed, kept] =
        ["a", "b", "c"].map(|text| scene.hud().text_line(Corner::TopLeft, text));
    drop(dropped);
    removed.remove();
    std::thread::scope(|threads| drop(threads.spawn(|| kept.set_text("d"))));
    assert_eq!(texts(scene.hud().rows())[1..], ["d"]);
    assert!(kept.is_active() && !removed.is_active());
    drop(scene);
    kept.set_text("e");
    assert!(!kept.is_active() && !HudLine::default().is_active());
}
