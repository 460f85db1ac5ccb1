//! The parameters of a joint between rigid bodies.

use crate::library::axes::Vec3;
use crate::library::parameters::{parameters, setters};

parameters! {
    /// The parameters of a joint between rigid bodies.
    #[serde(rename_all = "PascalCase")]
    pub struct JointParams {
        /// The joint's point in A's axes, from A's centre of mass.
        pub point_a: Vec3 = Vec3::zeros(),
        /// The joint's point in B's axes, from B's centre of mass.
        pub point_b: Vec3 = Vec3::zeros(),
        /// The joint's axis in A's axes.
        pub axis_a: Vec3 = Vec3::z(),
        /// The joint's axis in B's axes. Without it, `AxisA` serves for both.
        pub axis_b: Option<Vec3> = None,
        /// B's turn about the axis at a joint angle of 0. With equal axes and no twist, the bodies'
        /// axes are then parallel.
        pub twist_rad: f64 = 0.0,
    }
}

impl Default for JointParams {
    fn default() -> Self {
        Self::with_defaults()
    }
}

impl JointParams {
    /// A joint at these points, each in its own body's axes.
    pub fn new(point_a: Vec3, point_b: Vec3) -> Self {
        Self { point_a, point_b, ..Self::default() }
    }

    setters!(axis_a: Vec3, axis_b: Vec3 => Some(axis_b), twist_rad: f64);
}
