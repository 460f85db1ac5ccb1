//! Restoring a checkpoint into a model that has gained or lost objects.

use simobject::engine::{RestoreReport, Unmatched};
use simobject::prelude::*;

use crate::inline::{Inline, rows};
use crate::support::*;

const TIGHT: Inline = Inline {
    objects: "",
    wires: "",
    initial: "",
    engine: "RelTol='1e-10' AbsTol='1e-10' Seed='4'",
};

/// Runs `before` to `time`, and restores its checkpoint into `after`.
fn changed(before: Inline, time: f64, after: Inline) -> Result<(Engine, Engine, RestoreReport)> {
    let (mut before, mut after) = (before.build()?, after.build()?);
    before.advance_to(time)?;
    let saved = Checkpoint::from_bytes(&before.checkpoint()?.to_bytes()?)?;
    let report = after.restore_matching(&saved)?;
    Ok((before, after, report))
}

fn names(parts: &[Unmatched]) -> Vec<&str> {
    parts.iter().map(|part| &*part.name).collect()
}

#[test]
fn states_memory_timers_and_draws_that_match_go_on_and_the_rest_is_reported() -> Result<()> {
    let kept = "Noise/Gaussian noise Period='0.1' StandardDeviation='1'
                Signal/TickDelay queue Period='0.1' Ticks='4'
                Signal/Delay late Delay='0.25'
                Math/Integrator area";
    let wires = "queue.In='noise.Out' late.In='queue.Out' area.In='late.Out'";
    let before = Inline { objects: &format!("{kept}\nBody/Mass lost Mass='1'"), wires, ..TIGHT };
    let after = Inline {
        objects: &format!("Math/Integrator added\nSignal/SampleHold hold Period='0.3'\n{kept}"),
        wires: &format!("{wires} added.In='1' hold.In='added.Out'"),
        initial: "added.Out='5'",
        ..TIGHT
    };
    let (mut old, mut new, report) = changed(before, 1.03, after)?;
    assert_eq!(
        (names(&report.dropped), names(&report.fresh)),
        (vec!["lost"], vec!["added", "hold"])
    );
    assert_error(new.restore(&old.checkpoint()?), ErrorKind::Stored, &["restore_matching"]);
    for time in [1.03, 1.3, 2.0] {
        old.advance_to(time)?;
        new.advance_to(time)?;
        assert_eq!(new.read("queue.Out")?, old.read("queue.Out")?);
        assert_close(new.read("area.Out")?, old.read("area.Out")?, 1e-9, time);
    }
    assert_close(new.read("hold.Out")?, &[5.0 + 1.8 - 1.03], 1e-12, "the new objects");
    Ok(())
}

#[test]
fn another_width_or_wire_is_reported_and_the_same_model_resumes_to_the_same_bits() -> Result<()> {
    let objects = "Math/Integrator a\nMath/Integrator b\nMath/Integrator c";
    let before = Inline { objects, wires: "a.In='1' b.In='a.Out' c.In='b.Out'", ..TIGHT };
    let (mut old, mut same, report) = changed(before, 2.0, before)?;
    old.advance_to(3.0)?;
    same.advance_to(3.0)?;
    assert!(report.is_empty() && fingerprint(&old) == fingerprint(&same));

    let objects = &objects.replace("tor c", "tor c PortWidth='2'");
    let after = Inline { objects, wires: "a.In='b.Out' b.In='3' c.In='1,1'", ..TIGHT };
    let (_, new, report) = changed(before, 2.0, after)?;
    assert_eq!(names(&report.dropped), ["c", "a.Out → b.In"]);
    assert_eq!(names(&report.fresh), ["c", "b.Out → a.In"]);
    assert_close(
        &[new.read("b.Out")?, new.read("c.Out")?].concat(),
        &[2.0, 0.0, 0.0],
        1e-12,
        "b, c",
    );

    let mut stranger = Inline { objects: "Src/Clock clock", ..TIGHT }.build()?;
    let refused = stranger.restore_matching(&old.checkpoint()?);
    assert_error(refused, ErrorKind::Stored, &["none of its objects"]);
    assert_eq!(stranger.time(), 0.0);
    Ok(())
}

const DISC: &str = "Body/Rigid disc Mass='1' Inertia='1,1,1' Gravity='0,0,0'";

#[test]
fn a_joint_keeps_its_turns() -> Result<()> {
    let objects = &format!("{DISC}\nJoint/Revolute hinge InitialRate='5'");
    let before = Inline { objects, wires: "hinge.FrameB='disc.Frame'", ..TIGHT };
    let after = Inline { objects: &format!("{objects}\nBody/Mass stone Mass='1'"), ..before };
    let (_, mut new, _) = changed(before, 4.0, after)?;
    assert_close(new.read("hinge.Angle")?, &[20.0], 1e-7, "at once");
    new.advance_to(5.0)?;
    assert_close(new.read("hinge.Angle")?, &[25.0], 1e-7, "later");
    Ok(())
}

#[test]
fn a_new_joint_takes_up_the_motion_of_its_body_and_a_lost_one_lets_go() -> Result<()> {
    for method in ["auto", "hht"] {
        let engine = &format!("IntegratorMethod='{method}' RelTol='1e-8' AbsTol='1e-8'");
        let free = Inline { objects: DISC, engine, ..TIGHT };
        let objects = &format!("{DISC}\nJoint/Prismatic rail Friction='1'");
        let held = Inline { objects, wires: "rail.FrameB='disc.Frame'", ..free };
        let (_, mut new, _) = changed(Inline { initial: "disc.Vel='0,0,2'", ..free }, 1.0, held)?;
        assert_close(new.read("rail.Position")?, &[2.0], 1e-9, method);
        let saved = new.advance_to(2.0).and_then(|_| new.checkpoint())?;
        for (time, found) in rows(&mut new, ("disc.Pos", 2), 4.0)? {
            assert_close(&[found], &[4.0 - (3.0 - time).max(0.0).powi(2) / 2.0], 1e-6, method);
        }

        let mut released = free.build()?;
        assert_eq!(names(&released.restore_matching(&saved)?.dropped), ["rail"]);
        released.advance_to(4.0)?;
        assert_close(released.read("disc.Pos")?, &[0.0, 0.0, 5.5], 1e-6, method);
    }
    Ok(())
}

#[cfg(feature = "cli")]
#[test]
fn the_command_line_resumes_a_changed_model_only_when_asked() -> Result<()> {
    let before = Inline { objects: "Math/Integrator a", wires: "a.In='1'", ..TIGHT };
    let folder = crate::cli::Folder::with(&before.text());
    assert_eq!(folder.run("run in.xml --end-time 0.5 --checkpoint saved -o old.csv").0, 0);
    let objects = "Math/Integrator a\nMath/Integrator b";
    std::fs::write(
        folder.path("in.xml"),
        Inline { objects, wires: "a.In='1' b.In='1'", ..TIGHT }.text(),
    )?;
    let (status, _, message) = folder.run("run in.xml --resume saved");
    assert!(status == 2 && message.contains("--allow-changes"), "{message}");

    let resume = "run in.xml --resume saved --allow-changes";
    let old = folder.read("old.csv");
    assert_eq!((folder.run(&format!("{resume} -o old.csv")).0, folder.read("old.csv")), (2, old));
    let (status, _, message) = folder.run(&format!("{resume} -o new.csv"));
    assert!(status == 0 && message.contains("new in the model: the object `b`"), "{message}");
    let last = |name| crate::scenario::column(&folder.read("new.csv"), name).pop().unwrap();
    assert_close(&[last("a.Out"), last("b.Out")], &[1.0, 0.5], 1e-12, "the last row");
    Ok(())
}
