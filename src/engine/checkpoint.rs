//! A run's whole state, in memory or in a file.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Engine;
use super::events::Course;
use super::sizer::Sizer;
use crate::archive::Archive;
use crate::archive::file::{self, Format};
use crate::error::Result;
use crate::linalg::{SavedMatrix, slack};
use crate::model::{Inventory, Layout, Matrices, Portable};
use crate::stepper::{NoiseProgress, Stats, StiffnessWatch, StochasticDynamics};

const FORMAT: Format = Format { mark: b"simobject:check\n", version: 1, noun: "checkpoint" };

/// Everything that a run needs to go on: a snapshot to roll back to, or a file to resume from.
///
/// The time, states, constant inputs, memory, timers, noise and switched constraints are keyed by name, and
/// open in every later release. With the same build, model and settings, the stepper's history
/// comes back too, and the run goes on to the same bits as if it had never stopped.
///
/// ```
/// use simobject::library::{Body3d, Body3dParams};
/// use simobject::prelude::*;
///
/// let mut model = Model::new();
/// model.add::<Body3d>("stone", Body3dParams::new(1.0))?;
/// let mut engine = Engine::builder(model).build()?;
/// engine.advance_to(1.0)?;
/// let checkpoint = engine.checkpoint()?;
/// engine.advance_to(2.0)?;
/// engine.restore(&checkpoint)?;
/// assert!((engine.read("stone.Vel")?[2] - 9.81).abs() < 1e-12);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Checkpoint(pub(super) Contents);

/// The body of the file. A field may be added, with a default, but none may change.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Contents {
    pub time: f64,
    pub stats: Stats,
    pub stop: Option<String>,
    pub is_sampled: bool,
    pub has_pending_events: bool,
    pub layout: Arc<Layout>,
    pub values: Portable,
    #[serde(default)]
    pub noise: Option<NoiseProgress>,
    /// What `history` is good for.
    pub method: String,
    pub setup: Archive,
    /// A `History`, which only the build that wrote it need understand.
    pub history: Archive,
}

#[derive(Serialize, Deserialize)]
pub(super) struct History {
    pub stepper: Archive,
    pub needs_restart: bool,
    pub follows_jump: bool,
    pub sizer: Sizer,
    pub last_size: f64,
    pub last_step_stats: Stats,
    pub watch: StiffnessWatch,
    pub model_changed: bool,
    pub checks_ends: bool,
    pub needs_assembly: bool,
    pub events: Course,
    pub matrices: Matrices,
    /// Those of the observers' and the guards' workspaces.
    pub probes: [Option<SavedMatrix>; 2],
    /// They show whether the parameters are still the same.
    pub rates: Option<Vec<f64>>,
}

impl Checkpoint {
    /// The simulation time.
    pub fn time(&self) -> f64 {
        self.0.time
    }

    /// The name of the method that its run used.
    pub fn method(&self) -> &str {
        &self.0.method
    }

    /// The seed of its noise, if it has any.
    pub fn seed(&self) -> Option<u64> {
        self.0.noise.as_ref().map(|progress| progress.seed)
    }

    /// The latest output time that the observers have had.
    pub(crate) fn sampled_through(&self) -> f64 {
        let (time, rounding) = (self.0.time, slack(self.0.time, self.0.time));
        if self.0.is_sampled { time + rounding } else { (time - rounding).next_down() }
    }

    /// Writes a file, which at every moment holds either its old contents or the whole checkpoint.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::replace(path.as_ref(), |file| Ok(file.write_all(&self.to_bytes()?)?))
    }

    /// Reads a file. One that is truncated, corrupt or from a newer version is refused.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::checked(FORMAT.load(path.as_ref())?)
    }

    /// What [`save`](Self::save) writes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        FORMAT.seal(&self.0)
    }

    /// As [`load`](Self::load), from memory.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self> {
        Self::checked(FORMAT.unseal(&mut bytes)?)
    }

    fn checked(contents: Contents) -> Result<Self> {
        let is_sound = contents.time.is_finite() && contents.layout.fits(&contents.values);
        if is_sound {
            Ok(Self(contents))
        } else {
            Err(FORMAT.damaged("is corrupt: its values do not fit their names"))
        }
    }
}

impl std::fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Checkpoint")
            .field("time", &self.0.time)
            .field("method", &self.0.method)
            .finish_non_exhaustive()
    }
}

impl Engine {
    /// Saves the run as it stands, without changing it. To stop a run without changing it either,
    /// give its advance a [`Budget`](super::Budget).
    pub fn checkpoint(&self) -> Result<Checkpoint> {
        let end = &self.integration.end;
        let history = History {
            stepper: self.stepper.save()?,
            needs_restart: self.needs_restart,
            follows_jump: self.effects.follows_jump,
            sizer: self.sizer,
            last_size: self.integration.size,
            last_step_stats: self.last_step_stats,
            watch: self.integration.watch,
            model_changed: self.integration.model_changed,
            checks_ends: self.checks_ends,
            needs_assembly: self.needs_assembly,
            events: self.events.course.clone(),
            matrices: self.system.save_matrices(),
            probes: [&self.probe, &self.events.probe]
                .map(|probe| probe.as_ref()?.workspace.save_matrix()),
            rates: end.rates_are_known.then(|| end.rates.clone()),
        };
        Ok(Checkpoint(Contents {
            time: self.time(),
            stats: self.stats(),
            stop: self.events.stop.clone(),
            is_sampled: self.sampled_at == Some(self.time()),
            has_pending_events: self.events.is_pending,
            layout: self.inventory().layout.clone(),
            values: self.portable()?,
            noise: self.has_noise().then(|| self.system.sources().wiener.progress().clone()),
            method: self.method().to_owned(),
            setup: self.setup()?,
            history: Archive::new(&history)?,
        }))
    }

    /// What must be the same for two engines to be of one study.
    pub(crate) fn identity(&self) -> Result<u32> {
        Ok(Archive::new(&(&self.inventory().layout, self.setup()?, self.noise_sources()))?
            .checksum())
    }

    pub(super) fn inventory(&self) -> &Inventory {
        self.inventory.get_or_init(|| Inventory::new(&self.system.plan))
    }

    /// The build and the settings.
    pub(super) fn setup(&self) -> Result<Archive> {
        let tolerances = self.registry.tolerances();
        let tolerances = [tolerances.relative(), tolerances.absolute()];
        Archive::new(&(
            env!("CARGO_PKG_VERSION"),
            self.method(),
            self.stepper.settings(),
            self.sizer.limits,
            tolerances,
        ))
    }

    fn portable(&self) -> Result<Portable> {
        let (inventory, plan) = (self.inventory(), &self.system.plan);
        let states = inventory.states.iter().flat_map(|&port| {
            &self.integration.end.states[plan.offset(port)..][..plan.directory.width(port)]
        });
        let inputs = |values: &[f64]| {
            inventory
                .inputs
                .iter()
                .flat_map(|&(port, offset)| &values[offset..][..plan.directory.width(port)])
                .copied()
                .collect()
        };
        let memories =
            inventory.cells.iter().zip(&inventory.layout.memories).map(|(&cell, (name, _))| {
                plan.stores.cells[cell]
                    .save()
                    .map_err(|error| error.within(format!("the memory `{name}`")))
            });
        Ok(Portable {
            states: states.copied().collect(),
            inputs: inputs(&self.system.workspace.values),
            first_inputs: inputs(&self.original.values),
            memories: memories.collect::<Result<_>>()?,
            timers: inventory
                .timers
                .iter()
                .map(|&timer| &plan.stores.timers[timer])
                .map(|timer| (timer.alarm, timer.is_due))
                .collect(),
            constraints: inventory
                .constraints
                .iter()
                .map(|&index| plan.coupling.constraints[index].is_active)
                .collect(),
        })
    }
}
