//! How a model asks its objects to look.

use super::Model;
use crate::error::{Result, positive_setting};
use crate::object::Look;
use crate::scene::Colour;

impl Model {
    /// Asks an object to draw itself in this colour.
    pub fn set_colour(&mut self, object: &str, colour: Colour) -> Result<()> {
        self.look(object).map(|look| look.colour = Some(colour))
    }

    /// Asks an object to draw itself this many times as large.
    pub fn set_scale(&mut self, object: &str, scale: f64) -> Result<()> {
        let scale = positive_setting("Scale", scale)?;
        self.look(object).map(|look| look.scale = Some(scale))
    }

    fn look(&mut self, object: &str) -> Result<&mut Look> {
        let object = self.directory.find_object(&format!("{}{object}", self.prefix))?;
        Ok(self.looks.entry(object).or_default())
    }
}
