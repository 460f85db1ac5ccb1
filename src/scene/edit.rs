//! Changes to one shape.

use std::f64::consts::PI;
use std::fmt;

use nalgebra::{Quaternion, UnitQuaternion, Vector3};

use super::{Colour, Shape, ShapeId, ShapeKind};
use crate::error::{Error, ErrorKind};

/// Sums, squares and products of numbers below this stay finite.
const LARGEST: f64 = 1e30;

fn is_usable(numbers: &[f64]) -> bool {
    numbers.iter().all(|number| number.abs() < LARGEST)
}

/// A shape that is open for change. Calls chain, and what is not set stays as it was.
///
/// A point is an array or one of nalgebra's vectors or points.
#[derive(Debug)]
pub struct ShapeMut<'a> {
    id: ShapeId,
    /// Missing for a foreign handle.
    shape: Option<&'a mut Shape>,
    error: &'a mut Option<Error>,
    /// Points wait here until all have proved good.
    incoming: &'a mut Vec<[f64; 3]>,
}

impl<'a> ShapeMut<'a> {
    pub(super) fn new(
        id: ShapeId,
        shape: Option<&'a mut Shape>,
        error: &'a mut Option<Error>,
        incoming: &'a mut Vec<[f64; 3]>,
    ) -> Self {
        Self { id, shape, error, incoming }
    }

    /// The handle with which [`Scene::edit`](super::Scene::edit) finds it again.
    pub fn id(&self) -> ShapeId {
        self.id
    }

    /// Moves its origin, which is a solid's centre.
    pub fn position(&mut self, position: impl Into<[f64; 3]>) -> &mut Self {
        let position = position.into();
        self.set_finite("position", &position, |shape| shape.position = position.into())
    }

    /// Turns it: the rotation is from its own axes to the world's.
    pub fn orientation(&mut self, orientation: UnitQuaternion<f64>) -> &mut Self {
        let unit = UnitQuaternion::new_normalize(orientation.into_inner());
        self.set_finite("orientation", unit.coords.as_slice(), |shape| shape.orientation = unit)
    }

    /// Moves and turns it.
    pub fn pose(
        &mut self,
        position: impl Into<[f64; 3]>,
        orientation: UnitQuaternion<f64>,
    ) -> &mut Self {
        self.position(position).orientation(orientation)
    }

    /// Lays a solid's z axis from one point to another, and makes it just that long.
    pub fn between(&mut self, from: impl Into<[f64; 3]>, to: impl Into<[f64; 3]>) -> &mut Self {
        if matches!(self.kind(), Some(ShapeKind::Line | ShapeKind::Mesh)) {
            return self.refuse(ErrorKind::Unsupported, "has no two ends", "use `points`");
        }
        let ends = [from.into(), to.into()];
        self.set_finite("pair of ends", ends.as_flattened(), |shape| {
            let [from, to] = ends.map(Vector3::from);
            let span = to - from;
            shape.position = 0.5 * (from + to);
            (shape.dimensions.z, shape.scale.z) = (span.norm(), 1.0);
            if let Some(direction) = span.try_normalize(0.0) {
                shape.orientation = z_onto(direction);
            }
        })
    }

    /// Makes it `factor` times as large as it was created.
    pub fn scale(&mut self, factor: f64) -> &mut Self {
        self.stretch([factor; 3])
    }

    /// As [`scale`](Self::scale), with a factor for each of its own axes.
    pub fn stretch(&mut self, factors: impl Into<[f64; 3]>) -> &mut Self {
        let factors = factors.into();
        self.set_size("scale", factors, |shape| shape.scale = factors.into())
    }

    /// Replaces a line's points, with any number, or a mesh's vertices, with as many as it has.
    pub fn points(&mut self, points: impl IntoIterator<Item = impl Into<[f64; 3]>>) -> &mut Self {
        let expected = match self.shape.as_deref() {
            Some(shape) if shape.kind == ShapeKind::Mesh => Some(shape.points.len()),
            Some(shape) if shape.kind == ShapeKind::Line => None,
            _ => return self.refuse(ErrorKind::Unsupported, "has no points", "use `position`"),
        };
        self.replace_points(points, expected)
    }

    /// Sets its colour and opacity. It starts [silver](Colour::SILVER).
    pub fn colour(&mut self, colour: Colour) -> &mut Self {
        self.set(|shape| shape.colour = colour)
    }

    /// Shows or hides it.
    pub fn visible(&mut self, visible: bool) -> &mut Self {
        self.set(|shape| shape.visible = visible)
    }

    /// Marks it as surroundings, which the camera does not frame. The viewer shades such a mesh
    /// smoothly, and if it is translucent draws it as water that fades out at its edge.
    pub fn backdrop(&mut self, backdrop: bool) -> &mut Self {
        self.set(|shape| shape.backdrop = backdrop)
    }

    pub(super) fn dimensions(&mut self, dimensions: [f64; 3]) {
        self.set_size("size", dimensions, |shape| shape.dimensions = dimensions.into());
    }

    pub(super) fn fill_mesh(
        &mut self,
        vertices: impl IntoIterator<Item = impl Into<[f64; 3]>>,
        triangles: Vec<[u32; 3]>,
    ) {
        self.replace_points(vertices, None);
        let count = self.shape.as_ref().map_or(0, |shape| shape.points.len());
        match triangles.as_flattened().iter().find(|&&index| index as usize >= count) {
            Some(index) => self.refuse(
                ErrorKind::InvalidValue,
                format_args!("has {count} vertices, but a triangle names vertex {index}"),
                "vertices are counted from 0",
            ),
            None => self.set(|shape| shape.triangles = triangles),
        };
    }

    fn replace_points(
        &mut self,
        points: impl IntoIterator<Item = impl Into<[f64; 3]>>,
        expected: Option<usize>,
    ) -> &mut Self {
        self.incoming.clear();
        let most = expected.map_or(usize::MAX, |count| count + 1);
        self.incoming.extend(points.into_iter().take(most).map(Into::into));
        if let Some(count) = expected.filter(|&count| count != self.incoming.len()) {
            let amount = if self.incoming.len() > count { "more" } else { "fewer" };
            let problem = format_args!("has {count} vertices, but was given {amount}");
            return self.refuse(ErrorKind::WidthMismatch, problem, "give a point for each vertex");
        }
        if !is_usable(self.incoming.as_flattened()) {
            return self.refuse_not_finite("point");
        }
        if let Some(shape) = &mut self.shape {
            shape.points.clone_from(self.incoming);
        }
        self
    }

    fn kind(&self) -> Option<ShapeKind> {
        self.shape.as_ref().map(|shape| shape.kind)
    }

    fn set(&mut self, change: impl FnOnce(&mut Shape)) -> &mut Self {
        if let Some(shape) = &mut self.shape {
            change(shape);
        }
        self
    }

    fn set_finite(
        &mut self,
        what: &str,
        numbers: &[f64],
        change: impl FnOnce(&mut Shape),
    ) -> &mut Self {
        if is_usable(numbers) { self.set(change) } else { self.refuse_not_finite(what) }
    }

    fn set_size(
        &mut self,
        what: &str,
        size: [f64; 3],
        change: impl FnOnce(&mut Shape),
    ) -> &mut Self {
        if size.iter().any(|&length| length < 0.0) {
            let problem = format_args!("was given a negative {what}");
            return self.refuse(ErrorKind::InvalidValue, problem, "give zero or more");
        }
        self.set_finite(what, &size, change)
    }

    fn refuse_not_finite(&mut self, what: &str) -> &mut Self {
        let problem = format_args!("cannot be drawn: its {what} is NaN or beyond {LARGEST:e}");
        self.refuse(ErrorKind::NotFinite, problem, "hide a shape while it has no place")
    }

    #[cold]
    fn refuse(&mut self, kind: ErrorKind, problem: impl fmt::Display, help: &str) -> &mut Self {
        if let (Some(shape), None) = (self.kind(), &self.error) {
            let message = format!("shape {} ({shape:?}) {problem}", self.id.index);
            *self.error = Some(Error::new(kind, message).with_help(help));
        }
        self
    }
}

/// The shortest rotation of the z axis onto a unit vector.
fn z_onto(direction: Vector3<f64>) -> UnitQuaternion<f64> {
    let (x, y, z) = (direction.x, direction.y, direction.z);
    // 1 + z cancels for a direction that is nearly straight up.
    let one_plus_z = if z < 0.0 { (x * x + y * y) / (1.0 - z) } else { 1.0 + z };
    UnitQuaternion::try_new(Quaternion::new(one_plus_z, -y, x, 0.0), 1e-100)
        .unwrap_or_else(|| UnitQuaternion::from_axis_angle(&Vector3::x_axis(), PI))
}
