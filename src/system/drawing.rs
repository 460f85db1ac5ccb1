//! Calls the render hooks.

use std::sync::atomic::AtomicBool;

use super::Equations;
use crate::error::Result;
use crate::object::store::AnyObject;
use crate::object::{Canvas, Faults, Frame, Parts, Point, Reader};
use crate::scene::{Scene, Shape};

/// A scene, and what each object keeps of it.
#[derive(Default)]
pub(crate) struct Drawing {
    pub scene: Scene,
    /// There is an entry for each object whose `render_init` has been called.
    parts: Vec<Parts>,
    /// The objects to update. Those with a backdrop come last, to fit it to the others' shapes.
    layers: [Vec<usize>; 2],
    has_warned: bool,
}

impl Equations<'_> {
    /// Draws the frame at the point that has these `signals`.
    pub fn draw(&self, time: f64, signals: &[f64], drawing: &mut Drawing) -> Result<()> {
        drawing.scene.set_time(time);
        for object in drawing.parts.len()..self.directory.objects.len() {
            let first_shape = drawing.scene.shapes().len();
            drawing.parts.push(None);
            self.call(object, (time, signals), drawing, AnyObject::render_init)?;
            let is_backdrop = drawing.scene.shapes()[first_shape..].iter().any(Shape::is_backdrop);
            drawing.layers[usize::from(is_backdrop)].push(object);
        }
        for layer in 0..drawing.layers.len() {
            for position in 0..drawing.layers[layer].len() {
                let object = drawing.layers[layer][position];
                self.call(object, (time, signals), drawing, |object, at, canvas| {
                    object.render_update(at, canvas);
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    fn call(
        &self,
        object: usize,
        (time, signals): (f64, &[f64]),
        drawing: &mut Drawing,
        hook: impl FnOnce(&(dyn AnyObject + 'static), &Point, &mut Canvas) -> Result<()>,
    ) -> Result<()> {
        // Reading the time here must not change how the model is differentiated.
        let (faults, reads_time) = (Faults::default(), AtomicBool::new(true));
        let (batch, member) = self.locate(object);
        let frame = Frame { reads_time: &reads_time, ..self.frame(batch, &faults) };
        let reader = Reader::new(signals, batch.row(member), &frame);
        let at = Point { time, reader, stores: &self.held.stores };
        let result = hook(self.object(object), &at, &mut self.canvas(object, drawing));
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
            self.object(object).render_release(&mut self.canvas(object, &mut drawing));
        }
    }

    fn canvas<'a>(&'a self, object: usize, drawing: &'a mut Drawing) -> Canvas<'a> {
        let (batch, member) = self.locate(object);
        Canvas {
            interface: &batch.interface,
            masses: &self.parameters(batch).masses[member * batch.interface.mass_len()..],
            name: &self.directory.objects[object].name,
            look: self.looks.get(&object).copied().unwrap_or_default(),
            parts: &mut drawing.parts[object],
            scene: &mut drawing.scene,
        }
    }
}
