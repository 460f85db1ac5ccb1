//! Declaring a joint's coordinates, and how it poses a body.

use super::{Creator, Group};
use crate::error::{Error, ErrorKind, Result};
use crate::object::fault::foreign;
use crate::object::interface::{CoordinateEntry, OutputSource};
use crate::object::{Brake, Coordinate, Input, Level, MassMatrix, Output, StateHandle, Value};

impl Creator<'_> {
    /// Declares a coordinate of a joint, with the names of its position and its rate.
    ///
    /// Both are states and outputs, so other objects can read them or constrain them, as a gear
    /// does. A force that `ode` writes on the rate reaches the bodies with no wire back to them. Both
    /// follow the bodies, unless the host or a handler writes them: the bodies then follow, and a new
    /// rate is an impact.
    ///
    /// ```
    /// use simobject::library::{Mass, MassParams};
    /// use simobject::nalgebra::Vector3;
    /// use simobject::object::Coordinate;
    /// use simobject::prelude::*;
    ///
    /// /// A ram between the origin and a point, which pushes with 6 N.
    /// struct Ram { tip: Input<Vector3<f64>>, length: Coordinate }
    ///
    /// impl SimObject for Ram {
    ///     type Params = ();
    ///
    ///     fn construct((): (), creator: &mut Creator) -> Result<Self> {
    ///         Ok(Self { tip: creator.input("Tip")?, length: creator.coordinate("Length", "Speed")? })
    ///     }
    ///
    ///     fn outputs(&self, at: &Point, out: &mut Outputs) {
    ///         let excess = at.get(self.tip).norm() - at.get(self.length.position);
    ///         out.set(self.length.constraint, excess);
    ///     }
    ///
    ///     fn ode(&self, _: &Point, dx: &mut Derivatives) {
    ///         dx.set_force(self.length.velocity, 6.0);
    ///     }
    /// }
    ///
    /// let mut model = Model::new();
    /// model.add::<Mass>("load", MassParams::new(3.0))?;
    /// model.add::<Ram>("ram", ())?;
    /// model.connect("load.Pos", "ram.Tip")?;
    /// model.set_initial("load.Pos", &[3.0, 4.0, 0.0])?;
    /// let mut engine = Engine::builder(model).build()?;
    /// engine.advance_to(1.0)?;
    /// assert!((engine.read("ram.Length")?[0] - 6.0).abs() < 1e-6);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("generalised force", "generalized force"))]
    pub fn coordinate(&mut self, position: &str, rate: &str) -> Result<Coordinate> {
        self.default_group().coordinate(position, rate)
    }

    /// Declares a brake on a coordinate, which the `event` hook switches on and off. Its states are
    /// named after it, as `Brake` gives `BrakeAt` and `BrakeIsOn`.
    ///
    /// Unlike another constraint, it passes on no impulse: it lets go when an impact elsewhere, or
    /// the host, would move the coordinate.
    pub fn brake(&mut self, name: &str, coordinate: Coordinate) -> Result<Brake> {
        self.default_group().brake(name, coordinate)
    }

    /// Lets a joint give the body at the input `to` its initial pose, from that of the body at `from`.
    ///
    /// That happens if some coordinate of the mechanism has an initial value from the model, or is
    /// [prescribed](Self::set_prescribed). The joint's `initial_condition_setup` then fills in the
    /// [`pose`](crate::object::InitialConditions::pose) that it is offered. That hook must also set
    /// the joint's coordinates when they are unset.
    #[doc(alias = "forward kinematics")]
    pub fn set_posing<T: Value + ?Sized>(&mut self, from: Input<T>, to: Input<T>) -> Result<()> {
        [from.owner, to.owner].into_iter().try_for_each(|owner| self.check_owner(owner))?;
        let inputs = [from, to].map(|input| input.key.index as usize);
        if inputs.iter().any(|&input| input >= self.made.interface.inputs.len()) {
            return Err(foreign());
        }
        self.made.interface.poses = Some(inputs);
        Ok(())
    }

    /// Says that the user has asked for the initial value of a coordinate's position or rate, as by a
    /// parameter. The mechanism is then [posed](Self::set_posing), and keeps that value while its
    /// loops are closed.
    pub fn set_prescribed(&mut self, state: impl StateHandle) -> Result<()> {
        let index = self.state_index(state)?;
        let interface = &mut self.made.interface;
        if !interface
            .coordinates
            .iter()
            .any(|own| [own.position, own.position + 1].contains(&index))
        {
            let message = format!(
                "`{}` cannot be prescribed, as it is no coordinate's",
                interface.states[index].name
            );
            return Err(Error::new(ErrorKind::InvalidDeclaration, message));
        }
        interface.prescribed.push(index);
        Ok(())
    }

    /// Says that an output only copies the states of these names, one after another, so that a joint
    /// which reads it can [pose](Self::set_posing) the object.
    ///
    /// The engine knows the derivatives of a group that has only such outputs. The `jacobian` hook
    /// must leave those out, and `curvature` is not called for the group.
    pub fn set_copied_states<T: Value + ?Sized>(
        &mut self,
        output: Output<T>,
        states: &[&str],
    ) -> Result<()> {
        self.check_owner(output.owner)?;
        let (interface, index) = (&mut self.made.interface, output.key.index as usize);
        let place = |name: &&str| interface.states.iter().position(|state| state.name == *name);
        let is_computed = interface
            .outputs
            .get(index)
            .is_some_and(|output| matches!(output.source, OutputSource::Group { .. }));
        let fits = |states: &Vec<usize>| {
            states.iter().map(|&at| interface.states[at].scalars.len()).sum::<usize>()
                == output.width()
        };
        match states.iter().map(place).collect::<Option<Vec<_>>>().filter(fits) {
            Some(states) if is_computed => {
                interface.copies.push((index, states));
                Ok(())
            }
            _ => {
                let message = format!(
                    "{states:?} are not states that together are as wide as the output which copies them"
                );
                Err(Error::new(ErrorKind::InvalidDeclaration, message))
            }
        }
    }
}

impl Group<'_, '_> {
    /// Declares a coordinate whose constraint this group computes. See [`Creator::coordinate`].
    pub fn coordinate(&mut self, position: &str, rate: &str) -> Result<Coordinate> {
        let name = format!("{position}Tie");
        let creator = &mut *self.creator;
        let states = (creator.state(position, 0.0)?, creator.state(rate, 0.0)?);
        let (position, velocity) = creator.pair(states.0, states.1, MassMatrix::none())?;
        creator.expose(position)?;
        creator.expose(velocity)?;
        let tie = self.constraint(&name, Level::Position)?;
        let interface = &mut self.creator.made.interface;
        let entry = CoordinateEntry {
            position: position.key.index as usize,
            tie: interface.constraints.len() - 1,
            brake: None,
        };
        interface.groups[self.index].states.push(entry.position);
        interface.coordinates.push(entry);
        Ok(Coordinate { position, velocity, constraint: tie })
    }

    /// Declares a brake whose residual this group computes. See [`Creator::brake`].
    pub fn brake(&mut self, name: &str, coordinate: Coordinate) -> Result<Brake> {
        let own = self.creator.state_index(coordinate.position)?;
        let position = self.creator.discrete(&format!("{name}At"), 0.0)?;
        let is_on = self.creator.discrete(&format!("{name}IsOn"), 0.0)?;
        let constraint = self.constraint(name, Level::Position)?;
        let interface = &mut self.creator.made.interface;
        let entry = interface
            .coordinates
            .iter_mut()
            .find(|entry| entry.position == own)
            .ok_or_else(foreign)?;
        if entry
            .brake
            .replace((interface.constraints.len() - 1, is_on.key.index as usize))
            .is_some()
        {
            return Err(Error::new(
                ErrorKind::InvalidDeclaration,
                format!("`{name}` is a second brake on one coordinate"),
            ));
        }
        interface.groups[self.index].states.extend([own, position.key.index as usize]);
        Ok(Brake { constraint, position, is_on })
    }
}
