//! Calls the render hooks.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;

use super::{Model, Plan, Workspace};
use crate::error::{Result, positive_setting};
use crate::object::{Canvas, Faults, Frame, Look, Parts, Point, Reader};
use crate::scene::{Colour, Scene};

/// For the objects that have been given one.
pub(super) type Looks = HashMap<usize, Look>;

/// A scene, and what each object keeps of it.
#[derive(Default)]
pub(crate) struct Drawing {
    pub scene: Scene,
    /// One for each object whose `render_init` has been called.
    parts: Vec<Parts>,
    has_warned: bool,
}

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

impl Plan {
    /// Draws the frame at the point that `workspace` holds.
    pub fn draw(&self, time: f64, workspace: &Workspace, drawing: &mut Drawing) -> Result<()> {
        drawing.scene.set_time(time);
        // Reading the time here must not change how the model is differentiated.
        let (faults, reads_time) = (Faults::default(), AtomicBool::new(true));
        for object in 0..self.directory.objects.len() {
            let ((batch, member), is_new) = (self.locate(object), drawing.parts.len() == object);
            let frame = Frame { reads_time: &reads_time, ..batch.frame(&faults, &self.nans) };
            let at = Point {
                time,
                reader: Reader::new(&workspace.values, batch.row(member), &frame),
                stores: &self.stores,
            };
            drawing.parts.extend(is_new.then_some(None));
            let mut canvas = self.canvas(object, drawing);
            let result =
                if is_new { batch.store.render_init(member, &at, &mut canvas) } else { Ok(()) };
            let result = result.map(|()| batch.store.render_update(member, &at, &mut canvas));
            self.conclude(object, result, &faults).map_err(|error| error.at_time(time))?;
            // A shape that cannot be drawn is no reason to lose a run.
            if let Some(error) = drawing.scene.take_error()
                && !std::mem::replace(&mut drawing.has_warned, true)
            {
                log::warn!("{}", self.directory.blame(object, error).at_time(time));
            }
        }
        Ok(())
    }

    pub fn release(&self, mut drawing: Drawing) {
        for object in 0..drawing.parts.len() {
            let (batch, member) = self.locate(object);
            batch.store.render_release(member, &mut self.canvas(object, &mut drawing));
        }
    }

    fn canvas<'a>(&'a self, object: usize, drawing: &'a mut Drawing) -> Canvas<'a> {
        Canvas {
            name: &self.directory.objects[object].name,
            look: self.looks.get(&object).copied().unwrap_or_default(),
            parts: &mut drawing.parts[object],
            scene: &mut drawing.scene,
        }
    }
}
