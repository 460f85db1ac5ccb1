//! The parameters of a lumped cable.

use std::f64::consts::PI;

use serde::Deserialize;

use super::segment::Material;
use crate::library::{Vec3, check, gravity, setters};
use crate::{Error, Result};

const STEEL_DENSITY: f64 = 7850.0;

fn cylinder_drag() -> f64 {
    1.2
}

fn skin_friction() -> f64 {
    0.01
}

/// The parameters of a [`LumpedCable`](super::LumpedCable).
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct LumpedCableParams {
    /// The relaxed length at the start, in m.
    pub length: f64,
    /// The number of segments: at least 2. There is one node fewer.
    pub segments: usize,
    /// In kg/m.
    pub mass_per_length: f64,
    /// EA, in N.
    pub axial_stiffness: f64,
    /// The tension per strain rate, in N·s.
    #[serde(default)]
    pub damping: f64,
    /// The acceleration of gravity.
    #[serde(default = "gravity")]
    pub gravity: Vec3,
    /// For drag and buoyancy, in m. The default is that of solid steel with this mass per length.
    pub diameter: Option<f64>,
    /// The coefficient of drag across the cable, on its diameter: 1.2 by default.
    #[serde(default = "cylinder_drag")]
    pub normal_drag: f64,
    /// The coefficient of drag along it, on its circumference: 0.01 by default.
    #[serde(default = "skin_friction")]
    pub tangential_drag: f64,
}

impl LumpedCableParams {
    /// A cable without damping, under the default gravity.
    pub fn new(length: f64, segments: usize, mass_per_length: f64, axial_stiffness: f64) -> Self {
        Self {
            length,
            segments,
            mass_per_length,
            axial_stiffness,
            damping: 0.0,
            gravity: gravity(),
            diameter: None,
            normal_drag: cylinder_drag(),
            tangential_drag: skin_friction(),
        }
    }

    setters!(damping: f64, gravity: Vec3, diameter: f64 => Some(diameter), normal_drag: f64, tangential_drag: f64);

    pub(super) fn material(&self) -> Result<Material> {
        if self.segments < 2 {
            return Err(Error::parameter("Segments", "must be at least 2")
                .with_help("one segment is a Cable/LinearSpring"));
        }
        let mass_per_length = check::positive("MassPerLength", self.mass_per_length)?;
        let diameter =
            self.diameter.unwrap_or((4.0 * mass_per_length / (PI * STEEL_DENSITY)).sqrt());
        let diameter = check::not_negative("Diameter", diameter)?;
        let (normal, tangential) = (
            check::not_negative("NormalDrag", self.normal_drag)?,
            check::not_negative("TangentialDrag", self.tangential_drag)?,
        );
        Ok(Material {
            axial_stiffness: check::positive("AxialStiffness", self.axial_stiffness)?,
            damping: check::not_negative("Damping", self.damping)?,
            gravity: check::finite_vector("Gravity", self.gravity)?,
            area: 0.25 * PI * diameter * diameter,
            drag_widths: [0.5 * normal * diameter, 0.5 * tangential * PI * diameter],
            wetting_depth: check::positive("Length", self.length)? / self.segments as f64,
            mass_per_length,
        })
    }
}
