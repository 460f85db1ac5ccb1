//! Linearisation of mechanisms in minimal coordinates, and their modes.

use std::f64::consts::{PI, TAU};

use simobject::analysis::{Linearization, Mode, find_steady_state};
use simobject::nalgebra::{DMatrix, DVector};
use simobject::prelude::*;
use simobject::scenario::{Catalog, Scenario};

use crate::hht::links;
use crate::inline::Inline;
use crate::support::*;

/// A cart of 0.5 kg along x, and an upright pole of 0.2 kg and 0.006 kg·m², 0.3 m to its centre.
const CART_POLE: Inline = Inline {
    objects: "Body/Rigid wagon Mass='0.5' Inertia='1,1,1' Accelerations='true'
              Body/Rigid pole Mass='0.2' Inertia='0.006,0.006,0.001' Accelerations='true'
              Joint/Prismatic rail AxisA='1,0,0'
              Joint/Revolute hinge PointB='0,0,0.3' AxisA='0,1,0'",
    wires: "rail.FrameB='wagon.Frame' hinge.FrameA='wagon.Frame' hinge.FrameB='pole.Frame'",
    initial: "pole.Pos='0,0,-0.3'",
    engine: "",
};

fn modes_of(engine: &mut Engine) -> Result<Vec<Mode>> {
    Linearization::new(engine, &[], &[])?.modes()
}

#[test]
fn a_cart_pole_has_the_textbook_matrices() -> Result<()> {
    let mut engine = CART_POLE.build()?;
    let outputs = ["pole.Pos[0]", "wagon.Acc[0]", "hinge.Reaction[0]"];
    let mut linear = Linearization::new(&mut engine, &["rail.Force"], &outputs)?;
    let names = ["rail.Position", "rail.Rate", "hinge.Angle", "hinge.Rate"];
    let coordinates = linear.coordinates();
    assert_eq!(coordinates.len(), 4, "{coordinates:?}");
    let order = names.map(|name| coordinates.iter().position(|own| own == name).expect(name));
    assert_eq!(linear.state_range("hinge.Angle")?, order[2]..order[2] + 1);
    assert!(linear.state_range("pole.Pos")?.is_empty());

    // (M + m) x″ − m l θ″ = F and (I + m l²) θ″ − m l x″ = m g l θ.
    let (total, moment, inertia) = (0.7, 0.06, 0.024);
    let determinant = total * inertia - moment * moment;
    let [by_x, by_angle] = [moment, total].map(|weight| weight * moment * 9.81 / determinant);
    let a = DMatrix::from_row_slice(
        4,
        4,
        &[0.0, 1.0, 0.0, 0.0, 0.0, 0.0, by_x, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, by_angle, 0.0],
    );
    let b = [0.0, inertia / determinant, 0.0, moment / determinant];
    let c = DMatrix::from_row_slice(
        3,
        4,
        &[1.0, 0.0, -0.3, 0.0, 0.0, 0.0, by_x, 0.0, 0.0, 0.0, -0.5 * by_x, 0.0],
    );
    let system = linear.state_space()?;
    assert_close(
        system.a.select_rows(&order).select_columns(&order).as_slice(),
        a.as_slice(),
        1e-8,
        "A",
    );
    assert_close(system.b.select_rows(&order).as_slice(), &b, 1e-12, "B");
    assert_close(system.c.select_columns(&order).as_slice(), c.as_slice(), 1e-8, "C");
    assert_close(system.d.as_slice(), &[0.0, b[1], 1.0 - 0.5 * b[1]], 1e-12, "D");

    let roots: Vec<f64> = linear.modes()?.iter().flat_map(|mode| [mode.real, mode.imag]).collect();
    assert_close(&roots[..4], &[0.0; 4], 1e-12, "the cart's");
    assert_close(
        &[roots[4].abs(), roots[4] + roots[6]],
        &[by_angle.sqrt(), 0.0],
        1e-8,
        "the pole's",
    );
    Ok(())
}

#[test]
fn a_cart_pole_that_is_nearly_upright_is_trimmed_upright() -> Result<()> {
    let tilted = format!(
        "pole.Pos='{},0,{}' pole.Quater='{},0,{},0'",
        -0.3 * 0.1_f64.sin(),
        -0.3 * 0.1_f64.cos(),
        0.05_f64.cos(),
        0.05_f64.sin()
    );
    let engine = Inline { initial: &tilted, engine: "Start='steady'", ..CART_POLE }.build()?;
    // Its centre of mass stays where it was.
    assert_close(
        engine.read("pole.Pos")?,
        &[-0.06 * 0.1_f64.sin() / 0.7, 0.0, -0.3],
        1e-4,
        "the pole",
    );
    assert_close(engine.read("pole.Quater")?, &[1.0, 0.0, 0.0, 0.0], 1e-10, "its attitude");
    Ok(())
}

/// Far from equilibrium, the linearised rates must still be those of nearby states on the constraints.
#[test]
fn a_moving_mechanism_has_a_consistent_adjoint_and_keeps_its_run() -> Result<()> {
    let [mut engine, mut twin] = [(); 2].map(|()| Engine::builder(links(3)).build().unwrap());
    for engine in [&mut engine, &mut twin] {
        engine.set_input("link2.Force", &[0.0, 3.0, 0.0])?;
        engine.advance_to(0.5)?;
    }
    let mut linear =
        Linearization::new(&mut engine, &["link1.Moment"], &["joint1.Reaction", "link2.Vel"])?;
    assert_eq!(linear.dimension(), 18);
    let system = linear.state_space()?;
    let [w, z] = [18, 6].map(|len| DVector::from_fn(len, |row, _| (row as f64 + 1.0).sin()));
    let (states, inputs) = linear.adjoint(w.as_slice(), z.as_slice())?;
    assert_close(&states, (system.a.tr_mul(&w) + system.c.tr_mul(&z)).as_slice(), 1e-9, "states");
    assert_close(&inputs, (system.b.tr_mul(&w) + system.d.tr_mul(&z)).as_slice(), 1e-9, "inputs");
    assert!(
        linear
            .jacobian_entries()?
            .iter()
            .all(|&(row, column, value)| system.a[(row, column)] == value)
    );
    engine.advance_to(1.0)?;
    twin.advance_to(1.0)?;
    assert_eq!(fingerprint(&engine), fingerprint(&twin));
    Ok(())
}

#[test]
fn a_swinging_pendulum_has_the_slope_of_its_own_equation() -> Result<()> {
    // In x alone, x″ = −x (g z + x′² / z²), where z = √(1 − x²).
    let (x, speed) = (0.28, 1.5);
    let rate =
        |x: f64, speed: f64| -x * (9.81 * (1.0 - x * x).sqrt() + speed * speed / (1.0 - x * x));
    let scenario = Inline {
        objects: "Body/3DBody bob Mass='3'\nJoint/Distance rod Length='1'",
        wires: "rod.PosA='0,0,0' rod.PosB='bob.Pos'",
        initial: &format!("bob.Pos='{x},0,0.96' bob.Vel='{speed},0,{}'", -speed * x / 0.96),
        engine: "",
    };
    let mut engine = scenario.build()?;
    let mut linear = Linearization::new(&mut engine, &[], &[])?;
    assert_eq!(linear.coordinates(), ["bob.Pos[0]", "bob.Pos[1]", "bob.Vel[0]", "bob.Vel[1]"]);
    let a = linear.state_space()?.a;
    let slopes = [
        rate(x + 1e-6, speed) - rate(x - 1e-6, speed),
        rate(x, speed + 1e-6) - rate(x, speed - 1e-6),
    ];
    assert_close(&[a[(2, 0)], a[(2, 2)]], &slopes.map(|change| change / 2e-6), 1e-7, "the slopes");

    let driven = Linearization::new(&mut engine, &["rod.PosA"], &[]);
    assert_error(driven, ErrorKind::Unsupported, &["`rod.PosA`", "`rod.Rod`", "force"]);
    Ok(())
}

#[test]
fn redundant_joints_leave_one_mode() -> Result<()> {
    let path =
        format!("{}/tests/fixtures/mechanisms/parallelogram.xml", env!("CARGO_MANIFEST_DIR"));
    let mut engine = Scenario::load(path)?.prepare(&Catalog::stock())?.engine;
    engine.advance_to(0.9)?;
    find_steady_state(&mut engine)?;
    let [mode] = &modes_of(&mut engine)?[..] else { panic!("not one mode") };
    assert_close(&[mode.real, mode.imag], &[0.0, (19.62_f64 / 1.7).sqrt()], 1e-7, "the swing");
    Ok(())
}

#[test]
fn a_string_of_masses_has_the_frequencies_of_its_closed_form() -> Result<()> {
    let count = 30;
    let (mut objects, mut wires, mut initial) = (String::new(), String::new(), String::new());
    for index in 0..=count {
        objects += &format!("Cable/LinearSpring s{index} Stiffness='100' RelaxedLength='0.75'\n");
        if index < count {
            let (mass, next) = (format!("m{index}"), format!("s{}", index + 1));
            objects += &format!("Body/Mass {mass} Mass='1'\n");
            wires += &format!(
                "s{index}.PosB='{mass}.Pos' {next}.PosA='{mass}.Pos' {mass}.Force='s{index}.ForceB'/><Connection {mass}.Force='{next}.ForceA' "
            );
            initial += &format!("{mass}.Pos='{},0,0' ", index + 1);
        }
    }
    wires += &format!("s0.PosA='0,0,0' s{count}.PosB='{},0,0'", count + 1);
    let modes = modes_of(
        &mut Inline { objects: &objects, wires: &wires, initial: &initial, engine: "" }.build()?,
    )?;
    let waves = (1..=count).map(|wave| (0.5 * PI * f64::from(wave) / f64::from(count + 1)).sin());
    let mut exact: Vec<f64> =
        waves.flat_map(|sine| [20.0, 10.0, 10.0].map(|top| top * sine / TAU)).collect();
    exact.sort_by(f64::total_cmp);
    assert_close(
        &modes.iter().map(Mode::frequency_hz).collect::<Vec<_>>(),
        &exact,
        1e-10,
        "frequencies",
    );
    assert!(modes.iter().all(|mode| mode.damping_ratio().abs() < 1e-10));
    assert!(["m14.Pos[0]", "m15.Pos[0]"].contains(&&*modes[modes.len() - 1].largest));
    Ok(())
}

#[test]
fn equal_filters_in_series_keep_their_real_poles_and_discrete_states_have_none() -> Result<()> {
    let scenario = Inline {
        objects: "Math/LowPass a ConvergenceRatio='3'
                  Math/LowPass b ConvergenceRatio='3'
                  Math/LowPass c ConvergenceRatio='3'
                  Math/LinearSystem d A='0,1;-25,-3' B='0;1' C='1,0'
                  Signal/SampleHold held Period='1'",
        wires: "a.In='1' b.In='a.Out' c.In='b.Out' d.In='c.Out' held.In='d.Out'",
        ..Inline::default()
    };
    let modes = modes_of(&mut scenario.build()?)?;
    let found: Vec<f64> =
        modes.iter().flat_map(|mode| [mode.frequency_hz() * TAU, mode.damping_ratio()]).collect();
    assert_close(&found, &[3.0, 1.0, 3.0, 1.0, 3.0, 1.0, 5.0, 0.3], 1e-13, "the poles");
    assert_eq!(modes[3].largest, "d.State[1]");
    Ok(())
}

#[test]
fn an_opened_loop_gives_the_loop_gain() -> Result<()> {
    let scenario = Inline {
        objects: "Math/LowPass plant ConvergenceRatio='2'\nMath/Gain control Gain='-5'",
        wires: "control.In='plant.Out' plant.In='control.Out'",
        initial: "plant.Out='1'",
        engine: "",
    };
    let mut engine = scenario.build()?;
    let open =
        Linearization::open_loop(&mut engine, &["plant.In"], &["plant.In"])?.state_space()?;
    assert_eq!([open.a[0], open.b[0], open.c[0], open.d[0]], [-2.0, 2.0, -5.0, 0.0]);
    assert_eq!(Linearization::new(&mut engine, &[], &[])?.state_space()?.a[0], -12.0);
    Ok(())
}

#[test]
fn memory_that_no_evaluation_reads_is_not_warned_of() -> Result<()> {
    let scenario = Inline {
        objects: "Body/3DBody b Mass='4'\nContact/Ground floor Stiffness='400'",
        wires: "floor.Pos='b.Pos' b.Force='floor.Force'",
        initial: "b.Pos='0,0,-5'",
        engine: "Start='steady'",
    };
    let mut modes = Vec::new();
    assert_eq!(warnings_of(|| modes = modes_of(&mut scenario.build().unwrap()).unwrap()), [""; 0]);
    let last = modes.last().unwrap();
    assert_close(&[last.imag], &[10.0], 1e-12, "the bounce");
    assert_eq!(last.largest, "b.Pos[2]");
    Ok(())
}
