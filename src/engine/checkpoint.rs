//! A run's whole state, in memory or in a file.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::archive::Archive;
use crate::archive::file::{self, Format};
use crate::base::time_tolerance;
use crate::error::Result;
use crate::stepper::{NoiseProgress, Stats};
use crate::system::{Layout, Portable};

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
#[doc(alias("snapshot", "restart file"))]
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
    /// These two say which method, settings and build `history` is good for.
    pub method: String,
    pub setup: Archive,
    /// A `History`, which only the build that wrote it need understand.
    pub history: Archive,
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
        let (time, rounding) = (self.0.time, time_tolerance(self.0.time));
        if self.0.is_sampled { time + rounding } else { (time - rounding).next_down() }
    }

    /// Writes a file, which at every moment holds either its old contents or the whole checkpoint.
    ///
    /// # Errors
    ///
    /// [`Io`](crate::ErrorKind::Io) if the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::replace(path.as_ref(), |file| Ok(file.write_all(&self.to_bytes()?)?))
    }

    /// Reads a file.
    ///
    /// # Errors
    ///
    /// [`Io`](crate::ErrorKind::Io) if the file cannot be read, and [`Stored`](crate::ErrorKind::Stored) if it is truncated, corrupt or from a newer
    /// version.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::checked(FORMAT.load(path.as_ref())?)
    }

    /// What [`save`](Self::save) writes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        FORMAT.seal(&self.0)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave, with the checks of [`load`](Self::load).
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
