//! Calls the render hooks.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;

use super::{Model, Plan, Workspace};
use crate::error::{Result, positive_setting};
use crate::object::store::Store;
use crate::object::{Canvas, Faults, Frame, Look, Parts, Point, Reader};
use crate::scene::{Colour, Scene, Shape};

/// For the objects that have been given one.
pub(super) type Looks = HashMap<usize, Look>;

/// A scene, and what each object keeps of it.
#[derive(Default)]
pub(crate) struct Drawing {
    pub scene: Scene,
    /// One for each object whose `render_init` has been called.
    parts: Vec<Parts>,
    /// The objects to update. Those with a backdrop come last, to fit it to the others' shapes.
    layers: [Vec<usize>; 2],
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
        for object in drawing.parts.len()..self.directory.objects.len() {
            let first_shape = drawing.scene.shapes().len();
            drawing.parts.push(None);
            self.call(object, (time, workspace), drawing, Store::render_init)?;
            let is_backdrop = drawing.scene.shapes()[first_shape..].iter().any(Shape::is_backdrop);
            drawing.layers[usize::from(is_backdrop)].push(object);
        }
        for layer in 0..drawing.layers.len() {
            for position in 0..drawing.layers[layer].len() {
                let object = drawing.layers[layer][position];
                self.call(object, (time, workspace), drawing, |store, member, at, canvas| {
                    store.render_update(member, at, canvas);
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    fn call(
        &self,
        object: usize,
        (time, workspace): (f64, &Workspace),
        drawing: &mut Drawing,
        hook: impl FnOnce(&(dyn Store + 'static), usize, &Point, &mut Canvas) -> Result<()>,
    ) -> Result<()> {
        // Reading the time here must not change how the model is differentiated.
        let (faults, reads_time) = (Faults::default(), AtomicBool::new(true));
        let (batch, member) = self.locate(object);
        let frame = Frame { reads_time: &reads_time, ..batch.frame(&faults, &self.nans) };
        let reader = Reader::new(&workspace.values, batch.row(member), &frame);
        let at = Point { time, reader, stores: &self.stores };
        let result = hook(&*batch.store, member, &at, &mut self.canvas(object, drawing));
        self.conclude(object, result, &faults).map_err(|error| error.at_time(time))?;
        // A shape that cannot be drawn is no reason to lose a run.
        if let Some(error) = drawing.scene.take_error()
            && !std::mem::replace(&mut drawing.has_warned, true)
        {
            log::warn!("{}", self.directory.blame(object, error).at_time(time));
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
        let (batch, member) = self.locate(object);
        Canvas {
            interface: &batch.interface,
            masses: &batch.masses[member * batch.interface.mass_len()..],
            name: &self.directory.objects[object].name,
            look: self.looks.get(&object).copied().unwrap_or_default(),
            parts: &mut drawing.parts[object],
            scene: &mut drawing.scene,
        }
    }
}
