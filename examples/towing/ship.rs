//! What the vessel looks like: a survey ship of 28 m, with an A-frame over its stern.

use simobject::nalgebra::UnitQuaternion;
use simobject::scene::{Colour, Scene, ShapeId};

use super::Vec3;
use super::vessel::SHEAVE;

const HALF_LENGTH: f64 = 14.0;
const STATIONS: u32 = 29;
const GLASS: Colour = Colour::rgb(24, 44, 66);

/// Shapes that move as one, each with its place in the vessel's axes.
#[derive(Default)]
pub struct Ship(Vec<(ShapeId, Vec3, UnitQuaternion<f64>)>);

/// The starboard half of the hull's section at `x`: from the keel up to the rail, down to the deck
/// and in to its middle.
fn section(x: f64) -> [Vec3; 7] {
    let (fore, aft) = ((x / HALF_LENGTH).max(0.0), (-x / HALF_LENGTH).max(0.0));
    let beam = 4.0 * (1.0 - fore.powf(2.8)) * (1.0 - 0.1 * aft * aft);
    let (deck, keel) = (-2.0 - 2.0 * fore * fore, 2.2 - 1.4 * aft.powi(3));
    let flare = 1.0 - 0.4 * fore;
    let outline = [
        (0.0, keel),
        (0.75 * flare, keel - 0.3),
        (0.97 * flare, 0.0),
        (1.0, deck),
        (1.0, deck - 0.7),
        (0.95, deck),
        (0.0, deck),
    ];
    // The stem leans forwards.
    outline.map(|(out, z)| Vec3::new(x - 0.6 * fore * fore * (z - deck), out * beam, z))
}

/// The plating between two lines of the sections, up one side, across the stern and down the other.
fn add_strake(scene: &mut Scene, line: usize, colour: Colour) -> ShapeId {
    let station = |index| HALF_LENGTH * (2.0 * f64::from(index) / f64::from(STATIONS - 1) - 1.0);
    let sides = (0..STATIONS)
        .rev()
        .map(|index| (index, 1.0))
        .chain((0..STATIONS).map(|index| (index, -1.0)));
    let vertices = sides.flat_map(|(index, side)| {
        let section = section(station(index));
        [section[line], section[line + 1]].map(|point| [point.x, side * point.y, point.z])
    });
    let quads = (0..2 * STATIONS - 1).map(|quad| 2 * quad);
    let triangles = quads.flat_map(|a| [[a, a + 1, a + 2], [a + 1, a + 3, a + 2]]);
    scene.add_mesh(vertices, triangles).colour(colour).id()
}

impl Ship {
    pub fn build(scene: &mut Scene) -> Self {
        let (bottom, deck) = (Colour::rgb(96, 36, 36), Colour::rgb(92, 128, 112));
        let paints = [bottom, bottom, Colour::RED, Colour::WHITE, Colour::WHITE, deck];
        let mut ids: Vec<ShapeId> =
            (0..).zip(paints).map(|(line, colour)| add_strake(scene, line, colour)).collect();

        for (centre, edges, colour) in [
            ([3.0, 0.0, -3.5], [9.0, 5.4, 3.0], Colour::WHITE),
            ([3.4, 0.0, -4.1], [7.0, 5.46, 0.45], GLASS),
            ([4.4, 0.0, -6.1], [4.8, 4.6, 2.2], Colour::WHITE),
            ([4.7, 0.0, -6.4], [4.3, 4.7, 0.8], GLASS),
            ([4.5, 0.0, -7.3], [5.5, 5.2, 0.2], Colour::WHITE),
            ([0.0, 0.0, -6.2], [1.8, 1.6, 2.4], Colour::RED),
            ([0.0, 0.0, -7.6], [1.85, 1.65, 0.4], Colour::BLACK),
            ([4.6, 0.0, -9.0], [0.3, 2.2, 0.2], Colour::WHITE),
        ] {
            ids.push(scene.add_box(edges).position(centre).colour(colour).id());
        }

        let [x, _, z] = <[f64; 3]>::from(SHEAVE);
        let mut rods = vec![
            ([3.8, 0.0, -7.3], [3.5, 0.0, -11.5], 0.12, Colour::WHITE),
            ([3.6, -1.4, -10.2], [3.6, 1.4, -10.2], 0.07, Colour::WHITE),
            ([11.5, 0.0, -3.3], [11.5, 0.0, -6.5], 0.09, Colour::WHITE),
            ([x, -2.2, z - 0.7], [x, 2.2, z - 0.7], 0.3, Colour::ORANGE),
            ([x, -0.15, z], [x, 0.15, z], 0.45, Colour::SILVER),
            ([-5.5, -1.1, -3.1], [-5.5, 1.1, -3.1], 0.7, Colour::SILVER),
            ([-5.5, 0.0, -3.8], [x, 0.0, z - 0.4], 0.04, Colour::SILVER),
        ];
        for side in [-1.0, 1.0] {
            rods.extend([
                ([-12.0, 2.9 * side, -2.0], [x, 2.0 * side, z - 0.7], 0.26, Colour::ORANGE),
                ([-9.5, 2.9 * side, -2.0], [-13.7, 2.45 * side, -4.8], 0.12, Colour::SILVER),
                ([-5.5, 1.1 * side, -3.1], [-5.5, 1.3 * side, -3.1], 1.1, Colour::BLUE),
            ]);
        }
        for (from, to, radius, colour) in rods {
            ids.push(scene.add_cylinder(radius, 0.0).between(from, to).colour(colour).id());
        }

        let placed = |id| scene.shape(id).map(|shape| (id, shape.position(), shape.orientation()));
        Self(ids.into_iter().filter_map(placed).collect())
    }

    pub fn place(&self, scene: &mut Scene, pos: Vec3, attitude: UnitQuaternion<f64>) {
        for &(id, offset, turn) in &self.0 {
            scene.edit(id).pose(pos + attitude * offset, attitude * turn);
        }
    }
}
