//! The detector on functions of time, with no model.

use super::EventDetector;
use crate::object::Crossing;
use crate::system::TriggerScalar;

/// A detector of one guard, which may be timed.
fn detector_of(crossing: Crossing, is_timed: bool) -> EventDetector {
    let upstream = u64::from(is_timed);
    EventDetector::new(vec![TriggerScalar { crossing: Some(crossing), switch: None, upstream }])
}

/// The first crossing from `start` to `end`, and how many evaluations it took.
fn first(
    detector: &mut EventDetector,
    start: f64,
    end: f64,
    guard: impl Fn(f64) -> f64,
) -> (Option<f64>, u32) {
    detector.present_values()[0] = guard(start);
    detector.pass_jump();
    detector.end_values()[0] = guard(end);
    let mut evaluations = 0;
    let mut guards = |time: f64, values: &mut [f64]| {
        evaluations += 1;
        values[0] = guard(time);
        Ok(())
    };
    let crossing = detector.locate(start..end, 1, &mut guards).unwrap();
    (crossing, evaluations)
}

#[test]
fn the_first_crossing_in_its_direction_is_found_to_rounding() {
    use std::f64::consts::FRAC_PI_2;
    for (direction, expected, side) in
        [(Crossing::Falling, FRAC_PI_2, -1), (Crossing::Rising, 3.0 * FRAC_PI_2, 1)]
    {
        let mut detector = detector_of(direction, false);
        let time = first(&mut detector, 0.0, 12.5, f64::cos).0.unwrap();
        assert!((time - expected).abs() < 1e-14, "{time}");
        assert_eq!(detector.fired(), [side]);
    }
}

#[test]
fn a_dip_between_two_ends_on_one_side_is_found() {
    let mut detector = detector_of(Crossing::Falling, false);
    let time = first(&mut detector, 0.0, 1.0, |t| (t - 0.6).powi(2) - 1e-4).0.unwrap();
    assert!((time - 0.59).abs() < 1e-13, "{time}");
    assert!(detector.may_have_leapt(&[]));
}

#[test]
fn a_quiet_guard_soon_costs_no_evaluation() {
    let mut detector = detector_of(Crossing::Either, false);
    first(&mut detector, 0.0, 1.0, |t| 5.0 + t);
    assert_eq!(first(&mut detector, 1.0, 2.0, |t| 5.0 + t), (None, 0));
}

#[test]
fn a_timed_guard_is_followed_through_a_thousand_swings() {
    let mut detector = detector_of(Crossing::Rising, true);
    let guard = |t: f64| (std::f64::consts::TAU * t).sin() + 1e-3 * t - 2.0;
    let (crossing, evaluations) = first(&mut detector, 0.0, 1100.0, guard);
    assert!(crossing.is_some_and(|time| (1000.24..1000.25).contains(&time)), "{crossing:?}");
    assert!(evaluations < 30_000, "{evaluations}");
}

#[test]
fn a_timed_guard_that_is_noise_is_given_up() {
    let mut detector = detector_of(Crossing::Rising, true);
    let (crossing, evaluations) = first(&mut detector, 1.0, 2.0, |t| (1e15 * t).sin() - 2.0);
    assert!(crossing.is_none() && evaluations < 3000, "{evaluations}");
}
