//! The state registry by itself.

use proptest::prelude::*;
use simobject::prelude::*;
use simobject::registry::*;

use crate::support::*;

const BUFFERS: [Buffer; 3] = [Buffer::State, Buffer::Derivative, Buffer::Diffusion];

fn vector(rows: usize) -> Declaration {
    Declaration::new(Dimensions::vector(rows))
}

fn quaternion() -> Declaration {
    vector(4).with_derivative(Dimensions::vector(3)).with_policy(Policy::new(UnitQuaternionPolicy))
}

/// A declaration, and how many scalars it has in each buffer.
fn declarations() -> impl Strategy<Value = (Declaration, [usize; 3])> {
    (0..4_usize, 1..4_usize, 0..3_usize).prop_map(|(rows, columns, noise)| match rows {
        0 => (quaternion().with_noise_count(noise), [4, 3, 3 * noise]),
        _ => (
            Declaration::new(Dimensions::matrix(rows, columns)).with_noise_count(noise),
            [1, 1, noise].map(|n| n * rows * columns),
        ),
    })
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn records_tile_the_buffers_and_segments_end_where_records_do(records in prop::collection::vec(declarations(), 0..7)) {
        let mut registry = StateRegistry::new();
        for (index, (declaration, _)) in records.iter().enumerate() {
            let slot = registry.declare(&format!("s{index}"), declaration.clone()).unwrap();
            registry.values_mut(slot, Buffer::State).unwrap().fill(index as f64);
        }
        registry.finalize();
        let addresses = BUFFERS.map(|buffer| registry.buffer(buffer).as_ptr());
        for (which, buffer) in BUFFERS.into_iter().enumerate() {
            let mut ends = vec![0];
            records.iter().for_each(|(_, counts)| ends.push(ends[ends.len() - 1] + counts[which]));
            prop_assert_eq!(registry.buffer(buffer).len(), ends[records.len()]);
            for (first, layout) in registry.layouts().iter().enumerate() {
                prop_assert_eq!(layout.range(buffer), ends[first]..ends[first + 1]);
                for count in 0..ends[records.len()] + 2 {
                    let segment = registry.segment(buffer, first, count).map(Segment::range).ok();
                    let end = ends[first] + count;
                    prop_assert_eq!(segment, ends.contains(&end).then_some(ends[first]..end));
                }
            }
            prop_assert!(registry.segment(buffer, records.len(), 0).is_err());
        }
        for (index, (declaration, counts)) in records.iter().enumerate() {
            let slot = registry.declare(&format!("s{index}"), declaration.clone()).unwrap();
            prop_assert_eq!(slot.index(), index);
            prop_assert_eq!(registry.values(slot, Buffer::State).unwrap(), vec![index as f64; counts[0]]);
            let layout = registry.layout(slot).unwrap();
            let tangents: Vec<usize> = (0..5).filter_map(|source| layout.noise_range(source)).flatten().collect();
            prop_assert_eq!(tangents, layout.range(Buffer::Diffusion).collect::<Vec<_>>());
        }
        registry.finalize();
        prop_assert_eq!(BUFFERS.map(|buffer| registry.buffer(buffer).as_ptr()), addresses);
    }

    #[test]
    fn local_inverts_retract(turn in prop::array::uniform5(-2.0..2.0_f64), tangent in prop::array::uniform5(-2.0..2.0_f64)) {
        let mut registry = StateRegistry::new();
        for (name, declaration) in [("a", vector(1)), ("q", quaternion()), ("b", vector(1))] {
            registry.declare(name, declaration).unwrap();
        }
        registry.retract(&turn).unwrap();
        let base = registry.buffer(Buffer::State).to_vec();
        registry.retract(&tangent).unwrap();
        let moved = registry.buffer(Buffer::State).to_vec();
        registry.buffer_mut(Buffer::State).copy_from_slice(&base);
        assert_close(&registry.local(&moved).unwrap(), &tangent, 1e-14, "the tangent");
    }
}

#[test]
fn bad_declarations_are_refused_and_say_why() {
    let mut registry = StateRegistry::new();
    let slot = registry.declare("x", vector(3)).unwrap();
    assert_error(registry.declare("", vector(1)), ErrorKind::InvalidName, &["empty"]);
    assert_error(registry.segment(Buffer::State, 0, 3), ErrorKind::InvalidValue, &["finalized"]);
    let mut refused = |name, declaration, part| {
        assert_error(
            registry.declare(name, declaration),
            ErrorKind::InvalidDeclaration,
            &[name, part],
        )
    };
    refused("y", vector(0), "0×1");
    refused("y", Declaration::new(Dimensions::matrix(usize::MAX, 2)), "overflows");
    refused("y", vector(usize::MAX / 4), "overflows");
    refused("y", vector(4).with_noise_count(usize::MAX / 2), "overflows");
    refused("y", vector(4).with_derivative(Dimensions::vector(3)), "without an update policy");
    refused("y", quaternion().with_noise_tangent(Dimensions::vector(4)), "unit quaternion");
    refused("x", vector(2), "state dimensions 3×1, not 2×1");
    refused("x", vector(3).with_noise_count(1), "noise count");
    refused("x", vector(3).with_error_control(ErrorControl::WholeState), "error control");
    refused("x", vector(3).with_policy(Policy::new(UnitQuaternionPolicy)), "update policy");
    registry.finalize();
    assert_error(registry.declare("y", vector(1)), ErrorKind::InvalidDeclaration, &["finalized"]);

    let (other, segment) = (StateRegistry::new(), registry.segment(Buffer::State, 0, 3).unwrap());
    assert_error(other.view(segment), ErrorKind::ForeignHandle, &["another registry"]);
    assert_error(
        other.values(slot, Buffer::State),
        ErrorKind::ForeignHandle,
        &["another registry"],
    );
    registry.view_mut(segment).unwrap()[1] = 5.0;
    assert_eq!(registry.values(slot, Buffer::State).unwrap(), [0.0, 5.0, 0.0]);
}

#[test]
fn the_error_norm_follows_the_mode_and_the_tolerances() {
    let mut registry = StateRegistry::new();
    let whole =
        registry.declare("a.Pos", vector(2).with_error_control(ErrorControl::WholeState)).unwrap();
    let each = registry.declare("b.Pos", vector(2)).unwrap();
    let other = registry.declare("b.Vel", vector(1)).unwrap();
    registry.buffer_mut(Buffer::State).copy_from_slice(&[3.0, 4.0, 1.0, 9.0, 0.0]);
    let tolerances = [(1.0, 5.0), (1.0, 1.0), (0.0, 2.0)]
        .map(|(rtol, atol)| Tolerances::new(rtol, atol).unwrap());
    registry.set_state_tolerances("a.Pos", tolerances[0]).unwrap();
    registry.set_state_tolerances("Pos", tolerances[1]).unwrap();
    registry.set_tolerances(tolerances[2]);
    assert_eq!(
        [whole, each, other].map(|slot| registry.state_tolerances(slot).unwrap()),
        tolerances
    );

    // The four entries are 50/10, 2/2, 10/10 and 6/2.
    let error = [30.0, 40.0, 2.0, 10.0, 6.0];
    assert_close(&[registry.error_norm(&error).unwrap()], &[3.0], 1e-15, "root mean square");
    registry.set_norm(Norm::Maximum);
    assert_close(&[registry.error_norm(&error).unwrap()], &[5.0], 1e-15, "maximum");
    assert!(registry.error_norm(&[0.0, 0.0, f64::NAN, 0.0, 9.0]).unwrap().is_nan());
}

#[test]
fn noise_sources_are_numbered_by_name() {
    let sources = |order: [&str; 3]| {
        let mut registry = StateRegistry::new();
        for name in order {
            registry.declare(name, vector(1).with_noise_count(2)).unwrap();
        }
        let [a, b, c] = ["a", "b", "c"].map(|name| registry.slot(name).unwrap());
        registry.share_noise(&[(c, 0), (a, 1)]).unwrap();
        registry.share_noise(&[(a, 1), (c, 0)]).unwrap();
        let mut refused = |members: &[NoiseEndpoint], part| {
            assert_error(registry.share_noise(members), ErrorKind::InvalidDeclaration, &[part])
        };
        refused(&[(a, 2), (b, 0)], "no source 2");
        refused(&[(a, 1), (b, 0)], "another group");
        refused(&[(b, 0), (b, 1)], "two sources of `b`");
        assert!(registry.noise_groups().map(|group| group.is_sorted()).eq([true]));
        registry
            .noise_sources()
            .into_iter()
            .map(|source| (source.name, source.members.len()))
            .collect::<Vec<_>>()
    };
    let expected = [("a[0]", 1), ("a[1]", 2), ("b[0]", 1), ("b[1]", 1), ("c[1]", 1)]
        .map(|(name, count)| (name.to_owned(), count));
    assert_eq!(sources(["a", "b", "c"]), expected);
    assert_eq!(sources(["c", "a", "b"]), expected);
}

/// A positive number that moves by multiplication.
#[derive(Debug, PartialEq)]
struct Logarithmic;

impl UpdatePolicy for Logarithmic {
    fn check(&self, _: Dimensions, _: Dimensions, _: Dimensions) -> Result<()> {
        Ok(())
    }

    fn retract(&self, base: &[f64], tangent: &[f64], state: &mut [f64]) {
        state[0] = base[0] * tangent[0].exp();
    }

    fn local(&self, base: &[f64], state: &[f64], tangent: &mut [f64]) {
        tangent[0] = (state[0] / base[0]).ln();
    }

    fn tangent_rate(&self, _: &[f64], _: &[f64], _: &mut [f64]) {}
}

struct Dwindling(State<[f64]>);

impl SimObject for Dwindling {
    type Params = ();

    fn construct((): (), creator: &mut Creator) -> Result<Self> {
        creator.state_with_policy("Amount", &[1.0], 1, Policy::new(Logarithmic)).map(Self)
    }

    fn ode(&self, _: &Point, dx: &mut Derivatives) {
        dx.set(self.0, &[-5.0]);
    }
}

#[test]
fn a_policy_of_the_users_own_moves_its_state() {
    for method in methods() {
        let mut model = Model::new();
        model.add::<Dwindling>("stock", ()).unwrap();
        let mut engine = method.on(model).step(1.0).build().unwrap();
        engine.advance_to(2.0).unwrap();
        assert_close(&[engine.read("stock.Amount").unwrap()[0].ln()], &[-10.0], 1e-9, method);
    }
}
