//! A fixed ratio between two joints' coordinates.

use crate::library::check;
use crate::library::parameters::{parameters, setters};
use crate::prelude::*;

parameters! {
    /// The parameters of a [`GearJoint`].
    #[serde(rename_all = "PascalCase")]
    pub struct GearJointParams {
        /// How far A moves for each unit of B.
        pub ratio: f64,
        /// A's value where B is 0.
        pub offset: f64 = 0.0,
    }
}

impl GearJointParams {
    /// A gear in which A is `ratio` times B.
    pub fn new(ratio: f64) -> Self {
        Self::with_defaults(ratio)
    }

    setters!(offset: f64);
}

/// `Joint/Gear`: keeps A at `Ratio` times B plus `Offset`, without loss or play.
///
/// Each input is wired to a joint's `Angle` or `Position`, so it also makes a rack or a screw.
#[derive(Clone, Debug, PartialEq)]
pub struct GearJoint {
    /// `A`
    pub a: Input<f64>,
    /// `B`
    pub b: Input<f64>,
    /// `Reaction`: the torque or force on A's coordinate. That on B's is −`Ratio` times as much.
    pub reaction: Output<f64>,
    mesh: Constraint<f64>,
    ratio: f64,
    offset: f64,
}

impl SimObject for GearJoint {
    type Params = GearJointParams;

    fn construct(params: GearJointParams, creator: &mut Creator) -> Result<Self> {
        let (a, b, mesh) = (
            creator.input("A")?,
            creator.input("B")?,
            creator.constraint("Mesh", Level::Position)?,
        );
        Ok(Self {
            reaction: creator.group().reads(mesh).output("Reaction")?,
            ratio: check::finite("Ratio", params.ratio)?,
            offset: check::finite("Offset", params.offset)?,
            a,
            b,
            mesh,
        })
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        if out.wants(self.mesh) {
            out.set(self.mesh, at.get(self.a) - self.ratio * at.get(self.b) - self.offset);
        } else {
            out.set(self.reaction, at.get(self.mesh));
        }
    }

    #[inline]
    fn jacobian(&self, _: &Point, jac: &mut Jacobian) {
        jac.add_diagonal(self.mesh, self.a, 1.0);
        jac.add_diagonal(self.mesh, self.b, -self.ratio);
    }

    /// The residual is linear, so there is nothing to write.
    #[inline]
    fn curvature(&self, _: &Point, _: &mut Curvature) {}
}
