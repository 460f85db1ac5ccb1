//! One shape, as a renderer reads it.

use nalgebra::{UnitQuaternion, Vector3};

use super::Colour;

/// What a [`Shape`] is. The solids are centred on its position and fill its [size](Shape::size).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ShapeKind {
    /// A sphere, or an ellipsoid once stretched.
    Sphere,
    /// A box.
    Box,
    /// A cylinder along its z axis.
    Cylinder,
    /// An arrow that points along its z axis. The size is its shaft's: the head is wider.
    Arrow,
    /// A thin line through its points.
    Line,
    /// Triangles between its points.
    Mesh,
}

/// A shape as it is now. A point `p` of its own lies at `position + orientation * (size ∘ p)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub(super) kind: ShapeKind,
    pub(super) position: Vector3<f64>,
    pub(super) orientation: UnitQuaternion<f64>,
    pub(super) dimensions: Vector3<f64>,
    pub(super) scale: Vector3<f64>,
    pub(super) colour: Colour,
    pub(super) visible: bool,
    pub(super) backdrop: bool,
    pub(super) points: Vec<[f64; 3]>,
    pub(super) triangles: Vec<[u32; 3]>,
}

type Bounds = (Vector3<f64>, Vector3<f64>);

pub(super) fn union(a: Bounds, b: Bounds) -> Bounds {
    (a.0.inf(&b.0), a.1.sup(&b.1))
}

impl Shape {
    pub(super) fn new(kind: ShapeKind) -> Self {
        Self {
            kind,
            position: Vector3::zeros(),
            orientation: UnitQuaternion::identity(),
            dimensions: Vector3::zeros(),
            scale: Vector3::repeat(1.0),
            colour: Colour::SILVER,
            visible: true,
            backdrop: false,
            points: Vec::new(),
            triangles: Vec::new(),
        }
    }

    /// What it is.
    pub fn kind(&self) -> ShapeKind {
        self.kind
    }

    /// Where its origin is.
    pub fn position(&self) -> Vector3<f64> {
        self.position
    }

    /// The rotation from its own axes to the world's.
    pub fn orientation(&self) -> UnitQuaternion<f64> {
        self.orientation
    }

    /// A solid's full extent along its own axes; the factors on a line's or a mesh's points.
    pub fn size(&self) -> Vector3<f64> {
        self.dimensions.component_mul(&self.scale)
    }

    /// Its colour and opacity.
    pub fn colour(&self) -> Colour {
        self.colour
    }

    /// Whether it is to be drawn.
    pub fn is_visible(&self) -> bool {
        self.visible
    }

    /// Whether it is surroundings, which a camera need not keep in view.
    pub fn is_backdrop(&self) -> bool {
        self.backdrop
    }

    /// A line's points or a mesh's vertices, in its own axes.
    pub fn points(&self) -> &[[f64; 3]] {
        &self.points
    }

    /// A mesh's triangles, as indices of its points.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    pub(super) fn bounds(&self) -> Option<Bounds> {
        let (size, rotation) = (self.size(), self.orientation.to_rotation_matrix());
        let reach = match self.kind {
            ShapeKind::Line | ShapeKind::Mesh => {
                let place =
                    |point: Vector3<f64>| self.position + rotation * size.component_mul(&point);
                let points = self.points.iter().map(|&point| place(point.into()));
                return points.map(|point| (point, point)).reduce(union);
            }
            ShapeKind::Sphere => Vector3::repeat(0.5 * size.max()),
            _ => 0.5 * rotation.matrix().abs() * size,
        };
        Some((self.position - reach, self.position + reach))
    }
}

/// A shape in a [`Scene`](super::Scene). The default belongs to no scene: it fills a field until there is one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ShapeId {
    pub(super) scene: u32,
    pub(super) index: u32,
}
