//! Declaring constraints, masses that vary, and accelerations.

use super::{Creator, Group};
use crate::error::{Error, ErrorKind, Result};
use crate::object::interface::{ConstraintEntry, InputKind, MassBlockEntry};
use crate::object::{
    Column, Constraint, FixedValue, Input, Level, Output, Readable, Value, Velocity,
};

impl Creator<'_> {
    /// Declares a constraint: `outputs` writes its residual, and the engine keeps that at zero.
    ///
    /// The residual may be computed from inputs, which makes the object a joint between the bodies
    /// that they come from. The engine applies the force Cqᵀλ, where Cq is the residual's derivative
    /// by the positions (or velocities). A [`Group`] that `reads` the constraint gets λ.
    ///
    /// ```
    /// use simobject::library::{Body3d, Body3dParams};
    /// use simobject::nalgebra::Vector3;
    /// use simobject::prelude::*;
    ///
    /// /// A wire that slopes down to the north at 45°, for a bead to slide on.
    /// struct Wire { pos: Input<Vector3<f64>>, track: Constraint<[f64; 2]> }
    ///
    /// impl SimObject for Wire {
    ///     type Params = ();
    ///
    ///     fn construct((): (), creator: &mut Creator) -> Result<Self> {
    ///         Ok(Self { pos: creator.input("Pos")?, track: creator.constraint("Track", Level::Position)? })
    ///     }
    ///
    ///     fn outputs(&self, at: &Point, out: &mut Outputs) {
    ///         let pos = at.get(self.pos);
    ///         out.set(self.track, [pos.z - pos.x, pos.y]);
    ///     }
    /// }
    ///
    /// let mut model = Model::new();
    /// model.add::<Body3d>("bead", Body3dParams::new(1.0))?;
    /// model.add::<Wire>("wire", ())?;
    /// model.connect("bead.Pos", "wire.Pos")?;
    /// let mut engine = Engine::builder(model).build()?;
    /// engine.advance_to(2.0)?;
    /// // It sinks at g sin² 45°.
    /// assert!((engine.read("bead.Pos")?[2] - 9.81).abs() < 1e-6);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("Lagrange multiplier", "holonomic"))]
    pub fn constraint<T: FixedValue>(&mut self, name: &str, level: Level) -> Result<Constraint<T>> {
        self.default_group().constraint(name, level)
    }

    /// Declares a constraint whose width is chosen at run time.
    pub fn constraint_slice(
        &mut self,
        name: &str,
        width: usize,
        level: Level,
    ) -> Result<Constraint<[f64]>> {
        self.default_group().constraint_slice(name, width, level)
    }

    /// Declares a block of the mass matrix that `outputs` writes, column by column, so it can vary.
    ///
    /// `rows` and `columns` are each one of the object's velocities, or an input that is wired
    /// straight to a velocity. The block adds to the pairs' own masses. If the two differ, the
    /// engine also adds its transpose.
    ///
    /// ```
    /// use simobject::engine::Probe;
    /// use simobject::prelude::*;
    ///
    /// /// A cart of 2 kg that is pulled with 12 N, and carries as much cargo as its input says.
    /// struct Cart { vel: Velocity<f64>, cargo: Input<f64>, mass: Output<[f64]> }
    ///
    /// impl SimObject for Cart {
    ///     type Params = ();
    ///
    ///     fn construct((): (), creator: &mut Creator) -> Result<Self> {
    ///         let (pos, vel) = (creator.state("Pos", 0.0)?, creator.state("Vel", 0.0)?);
    ///         let (_, vel) = creator.pair(pos, vel, 2.0)?;
    ///         Ok(Self { vel, cargo: creator.input("Cargo")?, mass: creator.mass_block("Mass", vel, vel)? })
    ///     }
    ///
    ///     fn outputs(&self, at: &Point, out: &mut Outputs) {
    ///         out.set(self.mass, &[at.get(self.cargo)]);
    ///     }
    ///
    ///     fn ode(&self, _: &Point, dx: &mut Derivatives) {
    ///         dx.set_force(self.vel, 12.0);
    ///     }
    /// }
    ///
    /// let mut probe = Probe::of::<Cart>("cart", ())?;
    /// probe.set_input("cart.Cargo", &[4.0])?;
    /// assert!((probe.derivative("cart.Vel")?[0] - 2.0).abs() < 1e-12);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "mass matrix")]
    pub fn mass_block(
        &mut self,
        name: &str,
        rows: impl Readable,
        columns: impl Readable,
    ) -> Result<Output<[f64]>> {
        self.default_group().mass_block(name, rows, columns)
    }

    /// Gives a pair's acceleration, for a [`Group`] to read. It is known only after all forces, so
    /// no force can depend on it without a state between.
    pub fn acceleration<T: Value + ?Sized>(&mut self, velocity: Velocity<T>) -> Result<Input<T>> {
        let state = self.state_index(velocity)?;
        let name = format!("{}'", self.made.interface.states[state].name);
        self.add_input(&name, velocity.width(), InputKind::Acceleration(state))
    }
}

impl Group<'_, '_> {
    /// Declares a constraint of the group. See [`Creator::constraint`].
    pub fn constraint<T: FixedValue>(&mut self, name: &str, level: Level) -> Result<Constraint<T>> {
        self.add_constraint(name, T::LEN, level)
    }

    /// Declares a constraint whose width is chosen at run time.
    pub fn constraint_slice(
        &mut self,
        name: &str,
        width: usize,
        level: Level,
    ) -> Result<Constraint<[f64]>> {
        self.add_constraint(name, width, level)
    }

    /// Declares a mass block of the group. See [`Creator::mass_block`].
    pub fn mass_block(
        &mut self,
        name: &str,
        rows: impl Readable,
        columns: impl Readable,
    ) -> Result<Output<[f64]>> {
        [rows.owner(), columns.owner()]
            .into_iter()
            .try_for_each(|owner| self.creator.check_owner(owner))?;
        let sides = [rows.site(), columns.site()].map(Column::from);
        let is_plain = |side: &Column| match side {
            Column::State(state) => {
                self.creator.made.interface.pairs.iter().all(|pair| pair.velocity != *state)
            }
            _ => false,
        };
        if sides.iter().any(is_plain) {
            let message =
                format!("the mass block `{name}` is on a state that is not a pair's velocity");
            return Err(Error::new(ErrorKind::InvalidDeclaration, message));
        }
        let output =
            self.add_output(name, rows.lens().0.saturating_mul(columns.lens().0), false)?;
        self.creator
            .made
            .interface
            .mass_blocks
            .push(MassBlockEntry { output: output.key.index as usize, sides });
        Ok(output)
    }

    /// A constraint is a hidden output, and its multiplier a hidden input.
    fn add_constraint<T: Value + ?Sized>(
        &mut self,
        name: &str,
        width: usize,
        level: Level,
    ) -> Result<Constraint<T>> {
        let Output::<T> { key, width: handle_width, owner } =
            self.add_output(name, width, false)?;
        let constraints = &mut self.creator.made.interface.constraints;
        constraints.push(ConstraintEntry { output: key.index as usize, level });
        let kind = InputKind::Multiplier(constraints.len() - 1);
        let multiplier = self.creator.add_input::<T>(name, width, kind)?;
        Ok(Constraint { key: (key, multiplier.key), width: handle_width, owner })
    }
}
