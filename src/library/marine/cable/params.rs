//! The parameters of a lumped cable.

use std::f64::consts::PI;

use super::segment::Material;
use crate::library::axes::{GRAVITY, Vec3};
use crate::library::check;
use crate::library::parameters::{parameters, setters};
use crate::{Error, Result};

const STEEL_DENSITY: f64 = 7850.0;

parameters! {
    /// The parameters of a [`LumpedCable`](super::LumpedCable).
    #[serde(rename_all = "PascalCase")]
    pub struct LumpedCableParams {
        /// The relaxed length at the start, in m.
        pub length: f64,
        /// The number of segments, which is at least 2. There is one node fewer.
        pub segments: usize,
        /// The mass per length, in kg/m.
        pub mass_per_length: f64,
        /// The axial stiffness EA, in N.
        pub axial_stiffness: f64,
        /// The tension per strain rate, in N·s.
        pub damping: f64 = 0.0,
        /// The acceleration of gravity (north, east, down), in m/s².
        pub gravity: Vec3 = GRAVITY,
        /// The diameter for drag and buoyancy, in m. Without it, the cable is solid steel.
        pub diameter: Option<f64> = None,
        /// The coefficient of drag across the cable, on its diameter.
        pub normal_drag: f64 = 1.2,
        /// The coefficient of drag along the cable, on its circumference.
        pub tangential_drag: f64 = 0.01,
        /// The added mass across the cable, over the displaced mass. Without it, it is 0. The waves'
        /// inertia force acts if either added mass is given, even as 0.
        pub normal_added_mass: Option<f64> = None,
        /// The added mass along the cable, over the displaced mass. Without it, it is 0.
        pub tangential_added_mass: Option<f64> = None,
        /// The tension at which a segment breaks, in N. It adds the output `Broken`.
        pub breaking_load: Option<f64> = None,
    }
}

impl LumpedCableParams {
    /// A cable without damping, under the default gravity.
    pub fn new(length: f64, segments: usize, mass_per_length: f64, axial_stiffness: f64) -> Self {
        Self::with_defaults(length, segments, mass_per_length, axial_stiffness)
    }

    setters! {
        damping: f64,
        gravity: Vec3,
        diameter: f64 => Some(diameter),
        normal_drag: f64,
        tangential_drag: f64,
        normal_added_mass: f64 => Some(normal_added_mass),
        tangential_added_mass: f64 => Some(tangential_added_mass),
        breaking_load: f64 => Some(breaking_load),
    }

    /// Whether it gives something that only matters in water.
    pub(super) fn expects_sea(&self) -> bool {
        let plain =
            Self::new(self.length, self.segments, self.mass_per_length, self.axial_stiffness);
        let is_given = |own: f64, default: f64| own != default && own != 0.0;
        is_given(self.normal_drag, plain.normal_drag)
            || is_given(self.tangential_drag, plain.tangential_drag)
            || [self.normal_added_mass, self.tangential_added_mass]
                .iter()
                .flatten()
                .any(|&own| own > 0.0)
            || (self.diameter.is_some_and(|diameter| diameter > 0.0) && self.normal_drag > 0.0)
    }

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
        let added_masses = [
            check::not_negative("NormalAddedMass", self.normal_added_mass.unwrap_or(0.0))?,
            check::not_negative("TangentialAddedMass", self.tangential_added_mass.unwrap_or(0.0))?,
        ];
        check::positive("Length", self.length)?;
        Ok(Material {
            added_masses: self
                .normal_added_mass
                .or(self.tangential_added_mass)
                .map(|_| added_masses),
            diameter,
            axial_stiffness: check::positive("AxialStiffness", self.axial_stiffness)?,
            damping: check::not_negative("Damping", self.damping)?,
            gravity: check::finite_vector("Gravity", self.gravity)?,
            area: 0.25 * PI * diameter * diameter,
            drag_widths: [0.5 * normal * diameter, 0.5 * tangential * PI * diameter],
            mass_per_length,
        })
    }
}
