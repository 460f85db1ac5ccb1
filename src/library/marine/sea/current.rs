//! A steady current that varies with the depth.

use crate::library::axes::Vec3;
use crate::library::check;
use crate::{Error, Result};

/// A uniform part, and a part that is linear between depths and constant beyond them.
#[derive(Clone)]
pub(super) struct Current {
    uniform: Vec3,
    profile: Vec<(f64, Vec3)>,
}

impl Current {
    pub fn new(uniform: Vec3, rows: &[Vec<f64>]) -> Result<Self> {
        const NAME: &str = "CurrentProfile";
        let mut profile: Vec<(f64, Vec3)> = Vec::new();
        for (number, row) in (1..).zip(rows) {
            let &[depth, north, east] = &row[..] else {
                return Err(Error::parameter(
                    NAME,
                    format!("has {} values in row {number}, not 3", row.len()),
                )
                .with_help("write each row as depth,north,east, and put ; between rows"));
            };
            let depth = check::not_negative(NAME, depth)
                .map_err(|error| error.with_help("depths count downwards from the surface"))?;
            if profile.last().is_some_and(|&(above, _)| depth <= above) {
                return Err(Error::parameter(
                    NAME,
                    format!("must go deeper from row to row, but row {number} does not"),
                ));
            }
            profile.push((depth, check::finite_vector(NAME, Vec3::new(north, east, 0.0))?));
        }
        Ok(Self { uniform: check::finite_vector("Current", uniform)?, profile })
    }

    /// The velocity, unless it varies with the depth.
    pub fn uniform(&self) -> Option<Vec3> {
        self.profile.is_empty().then_some(self.uniform)
    }

    /// Gives the velocity, and its derivative by the depth.
    #[inline]
    pub fn at(&self, depth: f64) -> (Vec3, Vec3) {
        let (above, below) =
            self.profile.split_at(self.profile.partition_point(|row| row.0 <= depth));
        match (above.last(), below.first()) {
            (Some(&(top, upper)), Some(&(bottom, lower))) => {
                let shear = (lower - upper) / (bottom - top);
                (self.uniform + upper + (depth - top) * shear, shear)
            }
            (Some((_, nearest)), None) | (None, Some((_, nearest))) => {
                (self.uniform + nearest, Vec3::zeros())
            }
            (None, None) => (self.uniform, Vec3::zeros()),
        }
    }
}
