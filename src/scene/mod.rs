//! What a run looks like: shapes and a HUD, as plain data that any renderer can draw.
//!
//! The axes are north, east and down, so up is −z.
//!
//! ```
//! use simobject::scene::{Colour, Corner, Format, Scene};
//!
//! // Once: create shapes and lines, and keep their handles.
//! let mut scene = Scene::new();
//! let bob = scene.add_sphere(0.2).colour(Colour::RED).id();
//! let rod = scene.add_cylinder(0.02, 1.0).id();
//! let speed = scene.hud().value_line(Corner::TopRight, "Speed:", Format::Fixed(2), "m/s");
//!
//! // For each frame: move them.
//! scene.edit(bob).position([0.6, 0.0, 0.8]);
//! scene.edit(rod).between([0.0; 3], [0.6, 0.0, 0.8]);
//! speed.set_value(1.5);
//!
//! // In a renderer: read them.
//! assert_eq!(scene.shapes()[0].position().z, 0.8);
//! assert_eq!(scene.hud().rows()[1].text, "Speed: 1.50 m/s");
//! ```

mod board;
mod colour;
mod edit;
mod hud;
mod hud_line;
mod shape;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicU32, Ordering};

use nalgebra::Vector3;

pub use board::{Corner, Format, HudRow, Style};
pub use colour::Colour;
pub use edit::ShapeMut;
pub use hud::Hud;
pub use hud_line::HudLine;
pub use shape::{Shape, ShapeId, ShapeKind};

use crate::error::{Error, ErrorKind};

/// Shapes and a HUD.
///
/// A mistake in drawing never stops a run. The call that made it changes nothing, and
/// [`take_error`](Self::take_error) tells of the first.
#[derive(Debug)]
pub struct Scene {
    id: u32,
    shapes: Vec<Shape>,
    hud: Hud,
    error: Option<Error>,
    incoming_points: Vec<[f64; 3]>,
}

impl Default for Scene {
    fn default() -> Self {
        Self::new()
    }
}

impl Scene {
    /// A scene without shapes, whose HUD shows only the time.
    pub fn new() -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self { id, shapes: Vec::new(), hud: Hud::new(), error: None, incoming_points: Vec::new() }
    }

    /// Adds a sphere.
    pub fn add_sphere(&mut self, radius: f64) -> ShapeMut<'_> {
        self.add(ShapeKind::Sphere, [2.0 * radius; 3])
    }

    /// Adds a box with edges of these lengths along its own axes.
    pub fn add_box(&mut self, edges: impl Into<[f64; 3]>) -> ShapeMut<'_> {
        self.add(ShapeKind::Box, edges.into())
    }

    /// Adds a cylinder along its own z axis. [`ShapeMut::between`] places it by its ends.
    pub fn add_cylinder(&mut self, radius: f64, length: f64) -> ShapeMut<'_> {
        self.add(ShapeKind::Cylinder, [2.0 * radius, 2.0 * radius, length])
    }

    /// Adds an arrow whose shaft has this radius. It has no length until [`ShapeMut::between`].
    pub fn add_arrow(&mut self, radius: f64) -> ShapeMut<'_> {
        self.add(ShapeKind::Arrow, [2.0 * radius, 2.0 * radius, 0.0])
    }

    /// Adds a thin line, without points until [`ShapeMut::points`].
    pub fn add_line(&mut self) -> ShapeMut<'_> {
        self.add(ShapeKind::Line, [1.0; 3])
    }

    /// Adds a mesh. Each triangle names three vertices, in either order: both sides are drawn.
    pub fn add_mesh(
        &mut self,
        vertices: impl IntoIterator<Item = impl Into<[f64; 3]>>,
        triangles: impl IntoIterator<Item = [u32; 3]>,
    ) -> ShapeMut<'_> {
        let mut mesh = self.add(ShapeKind::Mesh, [1.0; 3]);
        mesh.fill_mesh(vertices, triangles.into_iter().collect());
        mesh
    }

    /// Opens a shape for change.
    pub fn edit(&mut self, id: ShapeId) -> ShapeMut<'_> {
        let shape = self.shapes.get_mut(id.index as usize).filter(|_| id.scene == self.id);
        if shape.is_none() {
            self.error.get_or_insert_with(|| {
                Error::new(ErrorKind::ForeignHandle, "this shape is not in this scene")
                    .with_help("create the shapes anew for each scene, and keep their ids")
            });
        }
        ShapeMut::new(id, shape, &mut self.error, &mut self.incoming_points)
    }

    /// Every shape, hidden ones too, in the order they were added. A shape keeps its place.
    pub fn shapes(&self) -> &[Shape] {
        &self.shapes
    }

    /// One shape, if it is in this scene.
    pub fn shape(&self, id: ShapeId) -> Option<&Shape> {
        self.shapes.get(id.index as usize).filter(|_| id.scene == self.id)
    }

    /// The lowest and highest corners of a box around the visible shapes, backdrops apart.
    pub fn bounds(&self) -> Option<(Vector3<f64>, Vector3<f64>)> {
        let framed = self.shapes.iter().filter(|shape| shape.is_visible() && !shape.is_backdrop());
        framed.filter_map(Shape::bounds).reduce(shape::union)
    }

    /// The text on the view.
    pub fn hud(&self) -> &Hud {
        &self.hud
    }

    /// Sets the simulation time, which the HUD shows first.
    pub fn set_time(&mut self, time: f64) {
        self.hud.time = time;
    }

    /// The first mistake in drawing since this was last called.
    pub fn take_error(&mut self) -> Option<Error> {
        self.error.take()
    }

    fn add(&mut self, kind: ShapeKind, dimensions: [f64; 3]) -> ShapeMut<'_> {
        let id = ShapeId { scene: self.id, index: self.shapes.len() as u32 };
        self.shapes.push(Shape::new(kind));
        let mut shape = self.edit(id);
        shape.dimensions(dimensions);
        shape
    }
}
