//! What the render hooks draw on.

use std::any::Any;

use super::handle::sealed::Readable as _;
use super::interface::Interface;
use super::{Site, Value, Velocity};
use crate::scene::{Colour, Scene};

/// How a model asks an object to look.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Look {
    pub colour: Option<Colour>,
    pub scale: Option<f64>,
}

/// What one object keeps between frames.
pub(crate) type Parts = Option<Box<dyn Any + Send>>;

/// The scene, as one object draws on it.
pub struct Canvas<'a> {
    pub(crate) name: &'a str,
    pub(crate) look: Look,
    pub(crate) interface: &'a Interface,
    pub(crate) masses: &'a [f64],
    pub(crate) parts: &'a mut Parts,
    pub(crate) scene: &'a mut Scene,
}

impl<'a> Canvas<'a> {
    /// The object's name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The colour that the model asks for, which is `Material` in a scenario, or else `default`.
    pub fn colour_or(&self, default: Colour) -> Colour {
        self.look.colour.unwrap_or(default)
    }

    /// The factor on the size of the object's shapes, which is `Scale` in a scenario. By default 1.
    pub fn scale(&self) -> f64 {
        self.look.scale.unwrap_or(1.0)
    }

    /// The mass that was declared with a velocity, or a matrix's first entry, to size a shape by.
    pub fn mass<T: Value + ?Sized>(&self, velocity: Velocity<T>) -> f64 {
        let mut pairs = self.interface.pairs.iter();
        let pair = match velocity.site() {
            Site::State(key) => pairs.find(|pair| pair.velocity == key.index as usize),
            Site::Input(_) => None,
        };
        pair.map_or(f64::NAN, |pair| self.masses[pair.mass.start])
    }

    /// The object's shape ids, HUD lines and whatever else it keeps between frames, and the scene.
    ///
    /// They start as `T::default()`, and go with the scene. An object has one such value, so each
    /// of its hooks must ask for the same type.
    pub fn parts<T: Default + Send + 'static>(&mut self) -> (&mut T, &mut Scene) {
        self.parts.take_if(|parts| !parts.is::<T>());
        let parts = self.parts.get_or_insert_with(|| Box::new(T::default()));
        (parts.downcast_mut().expect("any other type has just been dropped"), self.scene)
    }

    /// The scene.
    pub fn scene(&mut self) -> &mut Scene {
        self.scene
    }
}
