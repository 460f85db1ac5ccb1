//! Floating bodies and Morison members.

use std::f64::consts::{PI, TAU};

use simobject::analysis::{Linearization, Mode};
use simobject::engine::Probe;
use simobject::library::*;
use simobject::nalgebra::{Matrix3, Matrix6, Quaternion, UnitQuaternion, Vector6};
use simobject::prelude::*;

use super::*;
use crate::support::*;

const LOADED: &str = "water.Frame='body.Frame' body.Force='water.Force' body.Moment='water.Moment'";

fn modes(engine: &mut Engine) -> Result<Vec<Mode>> {
    Linearization::new(engine, &[], &[])?.modes()
}

#[test]
fn each_mode_of_a_floating_body_has_its_mass_damping_and_stiffness() -> Result<()> {
    let mut engine = build(
        "Env/Sea sea
         Body/Rigid body Mass='2050' Inertia='100,200,300'
         Hydro/FloatingBody water Volume='2' RestPos='5,6,1' RestHeadingRad='1' AddedMass='50,950,1950,20,50,100' Damping='10,20,30,4,5,6' Stiffness='2100,12000,36000,1920,6250,14400'",
        LOADED,
        "body.Pos='4,6,0' body.Quater='1,0.1,0.1,0.4'",
        "Start='steady'",
    )?;
    assert_close(
        engine.read("body.Frame")?,
        &[5.0, 6.0, 1.0, 0.5_f64.cos(), 0.0, 0.0, 0.5_f64.sin(), 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        1e-8,
        "at rest",
    );
    let decays =
        [10.0 / 2100.0, 20.0 / 3000.0, 30.0 / 4000.0, 4.0 / 120.0, 5.0 / 250.0, 6.0 / 400.0];
    let modes = modes(&mut engine)?;
    assert_eq!(modes.len(), 6);
    for ((mode, rate), decay) in modes.iter().zip(1..).zip(decays) {
        assert_close(
            &[TAU * mode.frequency_hz(), -2.0 * mode.real],
            &[f64::from(rate), decay],
            1e-7,
            rate,
        );
    }
    Ok(())
}

/// Without damping, the body's and the water's kinetic energy and the stiffness's potential add up to a constant.
#[test]
fn full_matrices_about_any_point_keep_the_energy_in_large_motions() -> Result<()> {
    let root = |shift: f64| {
        Matrix6::from_fn(|row, column| ((3 * row + column * column) as f64 + shift).sin())
    };
    let (added, stiffness) = (
        root(0.0) * root(0.0).transpose(),
        root(1.0) * root(1.0).transpose() + 20.0 * Matrix6::identity(),
    );
    let (point, inertia) = (Vec3::new(0.4, -0.2, 0.7), Vec3::new(2.0, 3.0, 4.0));
    let mut model = Model::new();
    model.add::<Rigid>("body", RigidParams::new(5.0, inertia.into()).gravity(Vec3::zeros()))?;
    model.add::<FloatingBody>(
        "water",
        FloatingBodyParams::new().added_mass(added).stiffness(stiffness).point(point),
    )?;
    for (from, to) in [
        ("body.Frame", "water.Frame"),
        ("water.Force", "body.Force"),
        ("water.Moment", "body.Moment"),
    ] {
        model.connect(from, to)?;
    }
    model.set_initial("body.AngVel", &[1.0, -0.7, 1.2])?;
    let mut engine = Engine::builder(model).tolerances(1e-10, 1e-10).build()?;
    let energy = |frame: &[f64]| {
        let Motion { pos, quater, vel, ang_vel, .. } = Motion::new(frame.try_into().unwrap());
        let (own, shift) = (quater.inverse() * vel + ang_vel.cross(&point), pos + quater * point);
        let (roll, pitch, yaw) = quater.euler_angles();
        let speeds = Vector6::new(own.x, own.y, own.z, ang_vel.x, ang_vel.y, ang_vel.z);
        let offsets = Vector6::new(shift.x, shift.y, shift.z, roll, pitch, yaw);
        5.0 * vel.norm_squared()
            + ang_vel.dot(&inertia.component_mul(&ang_vel))
            + speeds.dot(&(added * speeds))
            + offsets.dot(&(stiffness * offsets))
    };
    let rows = record(&mut engine, "body.Frame", 0.25, 5.0)?;
    rows.iter()
        .for_each(|(time, frame)| assert_within(energy(frame), energy(&rows[0].1), 1e-7, time));
    Ok(())
}

#[test]
fn a_mass_that_is_uneven_or_negative_is_refused() {
    let refused = |mass: Matrix6<f64>, part: &str| {
        let added =
            Model::new().add::<FloatingBody>("water", FloatingBodyParams::new().added_mass(mass));
        assert_error(added, ErrorKind::InvalidParameter, &["`AddedMass`", part]);
    };
    let mut mass = Matrix6::identity();
    mass[(4, 0)] = 2.0;
    refused(mass, "(5, 1) and (1, 5)");
    mass[(0, 4)] = 2.0;
    refused(mass, "negative");
}

/// The force and the moment about the origin of one member that is fixed in the world.
fn load_on(sea: SeaParams, member: MorisonMemberParams, time: f64) -> Result<[Vec3; 2]> {
    let mut model = Model::new();
    model.add::<Sea>("sea", sea)?;
    model.add::<MorisonMember>("pile", member)?;
    let mut probe = Probe::new(model)?;
    probe.set_time(time)?;
    Ok(["pile.Force", "pile.Moment"].map(|name| Vec3::from_column_slice(probe.read(name).unwrap())))
}

/// The closed forms integrate Airy's motion from the bed to the mean surface, so the wave is small.
#[test]
fn a_pile_has_morisons_inertia_force_and_drag() -> Result<()> {
    let (depth, number, amplitude, diameter) = (30.0, 0.08_f64, 1e-3, 2.0);
    let frequency = (G * number * (number * depth).tanh()).sqrt();
    let sea = SeaParams::new().depth(depth).wave(2.0 * amplitude, TAU / frequency, 0.0, 0.0);
    let pile =
        MorisonMemberParams::new(Vec3::new(0.0, 0.0, depth), Vec3::new(0.0, 0.0, -7.0), diameter)
            .normal_drag(0.9)
            .normal_added_mass(0.8);
    let inertia = 1.8 * DENSITY * PI * amplitude * frequency * frequency / number;
    assert_within(
        load_on(sea.clone(), pile.clone(), 0.75 * TAU / frequency)?[0].x,
        inertia,
        1e-6,
        "inertia",
    );
    let twice = 2.0 * number * depth;
    let drag =
        0.25 * DENSITY * 0.9 * diameter * G * amplitude * amplitude * (1.0 + twice / twice.sinh());
    assert_within(load_on(sea.clone(), pile.clone(), 0.0)?[0].x, drag, 1e-3, "drag");

    // Under a crest, the wave's pressure on the foot of a shorter pile is all that lifts it.
    let spar =
        MorisonMemberParams::new(Vec3::new(0.0, 0.0, 12.0), Vec3::new(0.0, 0.0, -7.0), diameter);
    let lift =
        DENSITY * G * PI * amplitude * (number * (depth - 12.0)).cosh() / (number * depth).cosh();
    assert_within(-load_on(sea, spar.hydrostatic(false), 0.0)?[0].z, lift, 1e-3, "heave");
    Ok(())
}

#[test]
fn a_member_has_the_buoyancy_of_its_wet_volume_at_any_angle() -> Result<()> {
    let still = |a: Vec3, b: Vec3, diameter_b| {
        load_on(SeaParams::new(), MorisonMemberParams::new(a, b, 2.0).diameter_b(diameter_b), 0.0)
            .map(|load| load.map(|part| part / (DENSITY * G)))
    };
    // A cylinder that leans by φ and crosses the surface at the origin has the volume of its wet axis. Its
    // centre of buoyancy is r² tan φ / 4l across, and r² tan² φ / 8l up, from the middle of that.
    for lean in [0.0_f64, 0.01, 0.5, 1.2] {
        let axis = Vec3::new(lean.sin(), 0.0, lean.cos());
        let [force, moment] = still(10.0 * axis, -5.0 * axis, 2.0)?;
        let lever = (5.0 - lean.tan().powi(2) / 80.0) * lean.sin() - lean.tan() / 40.0 * lean.cos();
        assert_close(force.as_slice(), &[0.0, 0.0, -10.0 * PI], 1e-3, lean);
        assert_close(moment.as_slice(), &[0.0, 10.0 * PI * lever, 0.0], 2e-3, lean);
    }
    let segment = 2.0 * PI / 3.0 + 0.75_f64.sqrt() / 2.0;
    assert_within(
        -still(Vec3::new(0.0, 0.0, 0.5), Vec3::new(0.0, 7.0, 0.5), 2.0)?[0].z,
        7.0 * segment,
        1e-6,
        "level",
    );
    assert_within(
        -still(Vec3::new(0.0, 0.0, -3.0), Vec3::new(0.0, 0.0, 3.0), 0.0)?[0].z,
        0.25 * PI,
        1e-6,
        "a cone",
    );
    assert_eq!(still(Vec3::new(0.0, 0.0, -1.5), Vec3::new(4.0, 0.0, -3.0), 2.0)?[0], Vec3::zeros());
    Ok(())
}

#[test]
fn a_members_added_mass_is_that_of_strip_theory() -> Result<()> {
    let (mass, added) = (DENSITY * PI * 6.0, 0.7 * DENSITY * PI * 6.0);
    let objects = format!(
        "Env/Sea sea\nBody/Rigid body Mass='{mass}' Inertia='4e4,5e4,6e4'
         Hydro/Morison water PointA='-3,0,0' PointB='3,0,0' Diameter='2' NormalAddedMass='0.7'"
    );
    let wires = format!("{LOADED}/><Connection body.Force='1e3,2e3,3e3' body.Moment='4e3,5e3,6e3'");
    let mut probe =
        build(&objects, &wires, "body.Pos='0,0,20' body.Quater='1,0.2,-0.3,0.4'", "")?.probe();
    let turn = UnitQuaternion::new_normalize(Quaternion::new(1.0, 0.2, -0.3, 0.4));
    let over = |own: [f64; 3], load: Vec3| {
        Matrix3::from_diagonal(&Vec3::from(own).map(f64::recip)) * (turn.inverse() * load)
    };
    let linear = turn * over([mass, mass + added, mass + added], Vec3::new(1e3, 2e3, 3e3));
    assert_close(probe.derivative("body.Vel")?, linear.as_slice(), 1e-12, "linear");
    let angular = over([4e4, 5e4 + 3.0 * added, 6e4 + 3.0 * added], Vec3::new(4e3, 5e3, 6e3));
    assert_close(probe.derivative("body.AngVel")?, angular.as_slice(), 1e-12, "angular");
    Ok(())
}

/// The frequencies are those of Jonkman, NREL/TP-500-47535. The lines' own modes lie among them, but
/// have hardly any damping in still water.
#[test]
fn the_oc3_spar_has_its_published_natural_periods() -> Result<()> {
    let mut engine =
        engine_of("examples/scenarios/oc3_spar", &[("segments", "12")], |builder| builder)?;
    assert_close(engine.read("spar.Pos")?, &[0.0, 0.0, 78.015], 0.05, "it floats at its draught");
    let modes = modes(&mut engine)?;
    let own: Vec<f64> = modes
        .iter()
        .filter(|mode| !mode.largest.ends_with(".Length"))
        .filter(|mode| {
            mode.frequency_hz() < 0.05 || (mode.frequency_hz() < 0.2 && mode.damping_ratio() > 0.02)
        })
        .map(Mode::frequency_hz)
        .collect();
    assert_eq!(own.len(), 6, "{:?}", &modes[..15]);
    for (found, published) in own.into_iter().zip([0.0080, 0.0080, 0.0324, 0.0342, 0.0343, 0.1210])
    {
        assert_within(found, published, 0.05, "a frequency");
    }
    Ok(())
}
