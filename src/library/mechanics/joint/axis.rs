//! The one coordinate of a hinge, a slider or a motor, and the forces along it.

use super::axis_params::AxisParams;
use super::shape::Shape;
use super::stops::Stops;
use crate::object::{Brake, Coordinate};
use crate::prelude::*;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Axis {
    pub coordinate: Coordinate,
    /// A motor has none.
    pub load: Option<Input<f64>>,
    pub stops: Option<Stops>,
    pub params: AxisParams,
}

impl Axis {
    pub fn new(
        creator: &mut Creator,
        shape: Shape,
        params: AxisParams,
        (coordinate, brake): (Coordinate, Option<Brake>),
    ) -> Result<Self> {
        let Coordinate { position, velocity, .. } = coordinate;
        let [unit, rate_unit, load_name, load_unit] = match shape {
            Shape::Prismatic => ["m", "m/s", "Force", "N"],
            _ => ["rad", "rad/s", "Torque", "N·m"],
        };
        creator.set_unit(position, unit)?;
        creator.set_unit(velocity, rate_unit)?;
        creator.set_unlisted(position)?;
        creator.set_unlisted(velocity)?;
        if params.initial[0].1.is_some() {
            creator.set_prescribed(position)?;
        }
        if params.initial[1].1.is_some() {
            creator.set_prescribed(velocity)?;
        }
        let is_free = matches!(shape, Shape::Revolute | Shape::Prismatic);
        let load = is_free.then(|| creator.summed_input(load_name)).transpose()?;
        if let Some(load) = load {
            creator.set_unit(load, load_unit)?;
            creator.set_unlisted(load)?;
        }
        let stops =
            brake.map(|brake| Stops::new(creator, coordinate, brake, &params)).transpose()?;
        Ok(Self { coordinate, load, stops, params })
    }

    #[inline]
    pub fn ode(&self, at: &Point, dx: &mut Derivatives) {
        let (Coordinate { position, velocity, .. }, AxisParams { stiffness, damping, rest, .. }) =
            (self.coordinate, self.params);
        let load = self.load.map_or(0.0, |load| at.get(load));
        let friction = self.stops.as_ref().map_or(0.0, |stops| stops.sliding_friction(at));
        dx.set_force(
            velocity,
            load + friction - stiffness * (at.get(position) - rest) - damping * at.get(velocity),
        );
    }

    /// Gives the blocks of the force, and those of the residuals by the coordinate.
    #[inline]
    pub fn jacobian(&self, jac: &mut Jacobian) {
        let Coordinate { position, velocity, constraint: tie, .. } = self.coordinate;
        jac.add_diagonal(tie, position, -1.0);
        jac.add_diagonal(velocity, position, -self.params.stiffness);
        jac.add_diagonal(velocity, velocity, -self.params.damping);
        if let Some(load) = self.load {
            jac.add_diagonal(velocity, load, 1.0);
        }
        if let Some(stops) = &self.stops {
            jac.add_diagonal(stops.brake.constraint, position, 1.0);
        }
    }

    /// Warns of an initial value that has given way to a body's own.
    pub fn check_start(&self, setup: &mut FinalSetup) {
        let found = [setup.get(self.coordinate.position), setup.get(self.coordinate.velocity)];
        for ((name, asked), found) in self.params.initial.into_iter().zip(found) {
            if asked.is_some_and(|asked| (asked - found).abs() > 1e-6 * asked.abs().max(1.0)) {
                setup.warn(format!("it starts at {found:.6}, and not at its `{name}`, because the model or another joint has given B its initial state"));
            }
        }
    }
}
