//! The shapes that stock objects share, and their default sizes.

mod surroundings;

use std::f64::consts::PI;

use nalgebra::{Matrix3, Rotation3, UnitQuaternion};
pub(super) use surroundings::{Floor, Waves};

use crate::library::axes::Vec3;
use crate::object::Canvas;
use crate::scene::{Colour, ShapeId};

/// A point mass is drawn as a ball of this density, in kg/m³.
const BALL_DENSITY: f64 = 2000.0;
/// No edge of a body's box is less than this part of the longest.
const FLATTEST: f64 = 0.03;

pub(super) fn radius_of_mass(mass: f64) -> f64 {
    (0.75 * mass / (PI * BALL_DENSITY)).cbrt()
}

/// A long rod is more slender than a short one: 8 mm for 1 m, and 8 cm for 100 m.
pub(super) fn rod_radius(length: f64) -> f64 {
    0.008 * if length > 0.0 { length.sqrt() } else { 1.0 }
}

pub(super) fn add_ball(canvas: &mut Canvas, radius: f64, colour: Colour) {
    let (radius, colour) = (canvas.scale() * radius, canvas.colour_or(colour));
    let (ball, scene) = canvas.parts::<ShapeId>();
    *ball = scene.add_sphere(radius).colour(colour).id();
}

pub(super) fn move_ball(canvas: &mut Canvas, centre: Vec3) {
    let (ball, scene) = canvas.parts::<ShapeId>();
    scene.edit(*ball).position(centre);
}

/// Adds a rod. `length` only chooses its thickness.
pub(super) fn add_rod(canvas: &mut Canvas, length: f64, colour: Colour) {
    let (radius, colour) = (canvas.scale() * rod_radius(length), canvas.colour_or(colour));
    let (rod, scene) = canvas.parts::<ShapeId>();
    *rod = scene.add_cylinder(radius, 0.0).colour(colour).id();
}

pub(super) fn move_rod(canvas: &mut Canvas, from: Vec3, to: Vec3) {
    let (rod, scene) = canvas.parts::<ShapeId>();
    scene.edit(*rod).between(from, to);
}

/// The uniform box that has a body's mass and inertia.
#[derive(Default)]
pub(super) struct Block {
    shape: ShapeId,
    /// The rotation from the principal axes to the body's.
    turn: UnitQuaternion<f64>,
}

impl Block {
    pub fn add(canvas: &mut Canvas, mass: f64, inertia: &Matrix3<f64>) {
        let principal = inertia.symmetric_eigen();
        let (moments, mut axes) = (principal.eigenvalues, principal.eigenvectors);
        axes.set_column(2, &axes.column(0).cross(&axes.column(1)));
        // A rod's or a plate's moments leave an edge of zero, and made-up ones a negative square.
        let edges = moments.map(|own| (6.0 * (moments.sum() - 2.0 * own) / mass).max(0.0).sqrt());
        let edges = canvas.scale() * edges.map(|edge| edge.max(FLATTEST * edges.max()));
        let colour = canvas.colour_or(Colour::BLUE);
        let (block, scene) = canvas.parts::<Self>();
        block.shape = scene.add_box(edges).colour(colour).id();
        block.turn = Rotation3::from_matrix_unchecked(axes).into();
    }

    pub fn place(canvas: &mut Canvas, centre: Vec3, attitude: UnitQuaternion<f64>) {
        let (block, scene) = canvas.parts::<Self>();
        scene.edit(block.shape).pose(centre, attitude * block.turn);
    }
}
