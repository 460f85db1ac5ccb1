//! The scene, for a host that has its own renderer.

use super::Engine;
use super::read::look_inside;
use crate::error::Result;
use crate::scene::Scene;

impl Engine {
    /// The shapes and the HUD at the present time. The first call makes the objects create them.
    pub fn scene(&mut self) -> Result<&Scene> {
        self.scene_at(self.time())
    }

    /// The scene at any time inside the [`last_step`](Self::last_step), from dense output.
    pub fn scene_at(&mut self, time: f64) -> Result<&Scene> {
        self.check_in_last_step(time)?;
        let drawing = self.observers.drawing.get_or_insert_default();
        look_inside(&mut self.simulation, time, |model, signals| {
            model.draw(time, signals, drawing)
        })?;
        Ok(&drawing.scene)
    }

    /// Takes the scene down, as dropping the engine does. The next frame starts a new one.
    pub fn release_scene(&mut self) {
        if let Some(drawing) = self.observers.drawing.take() {
            self.simulation.trajectory.equations().release(*drawing);
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // A second panic, from a hook, would abort before the observers have written their rows.
        if !std::thread::panicking() {
            self.release_scene();
        }
    }
}
