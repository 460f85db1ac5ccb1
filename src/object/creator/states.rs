//! Declaring states and pairs.

use super::Creator;
use crate::error::{Error, ErrorKind, Number, Result};
use crate::linalg::all_finite;
use crate::object::fault::foreign;
use crate::object::handle::sealed::StateKey;
use crate::object::interface::{Bounds, OutputEntry, OutputSource, PairEntry, StateEntry};
use crate::object::{
    Discrete, FixedValue, MassMatrix, Position, State, StateHandle, Value, Velocity,
};
use crate::registry::{Declaration, Dimensions, ErrorControl, Policy};

impl Creator<'_> {
    /// Declares a state and its initial value, which the model may override.
    ///
    /// ```
    /// use simobject::nalgebra::{UnitQuaternion, Vector3};
    /// use simobject::prelude::*;
    ///
    /// /// A turntable, whose attitude has an angular velocity as its derivative.
    /// struct Turntable { attitude: State<UnitQuaternion<f64>> }
    ///
    /// impl SimObject for Turntable {
    ///     type Params = ();
    ///
    ///     fn construct((): (), creator: &mut Creator) -> Result<Self> {
    ///         Ok(Self { attitude: creator.state("Attitude", UnitQuaternion::identity())? })
    ///     }
    ///
    ///     fn ode(&self, _: &Point, dx: &mut Derivatives) {
    ///         dx.set(self.attitude, Vector3::new(0.0, 0.0, 2.0));
    ///     }
    /// }
    ///
    /// let mut model = Model::new();
    /// model.add::<Turntable>("table", ())?;
    /// let mut engine = Engine::builder(model).build()?;
    /// engine.advance_to(1.0)?;
    /// // The first scalar is the cosine of half the angle.
    /// assert!((engine.read("table.Attitude")?[0] - f64::cos(1.0)).abs() < 1e-9);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn state<T: FixedValue>(&mut self, name: &str, initial: T) -> Result<State<T>> {
        let mut scalars = vec![0.0; T::LEN];
        // A fixed size always fits.
        let _ = T::store(initial, &mut scalars);
        self.add_state(name, &scalars, T::declaration())
    }

    /// Declares a state whose width is chosen at run time.
    pub fn state_slice(&mut self, name: &str, initial: &[f64]) -> Result<State<[f64]>> {
        self.add_state(name, initial, Declaration::new(Dimensions::vector(initial.len())))
    }

    /// Declares such a state that starts at zero. A width past the model's limit is refused before
    /// anything is allocated.
    pub fn zero_state(&mut self, name: &str, width: usize) -> Result<State<[f64]>> {
        self.check_room(name, width)?;
        self.state_slice(name, &vec![0.0; width])
    }

    /// Declares a state that moves by an update policy, with a derivative of `rate_width` scalars.
    pub fn state_with_policy(
        &mut self,
        name: &str,
        initial: &[f64],
        rate_width: usize,
        policy: Policy,
    ) -> Result<State<[f64]>> {
        let declaration = Declaration::new(Dimensions::vector(initial.len()));
        let declaration = declaration.with_derivative(Dimensions::vector(rate_width));
        self.add_state(name, initial, declaration.with_policy(policy))
    }

    /// Declares a state that holds its value between events. Unlike memory, it is a signal: the
    /// model can give it an initial value, and the host can read and write it.
    pub fn discrete<T: FixedValue<Rate = T>>(
        &mut self,
        name: &str,
        initial: T,
    ) -> Result<Discrete<T>> {
        let mut scalars = vec![0.0; T::LEN];
        // A fixed size always fits.
        let _ = T::store(initial, &mut scalars);
        let State::<T> { key, width, owner } =
            self.add_state(name, &scalars, T::declaration().discrete())?;
        Ok(Discrete { key, width, owner })
    }

    /// Declares a discrete state whose width is chosen at run time.
    pub fn discrete_slice(&mut self, name: &str, initial: &[f64]) -> Result<Discrete<[f64]>> {
        let declaration = Declaration::new(Dimensions::vector(initial.len())).discrete();
        let State::<[f64]> { key, width, owner } = self.add_state(name, initial, declaration)?;
        Ok(Discrete { key, width, owner })
    }

    /// Declares such a discrete state that starts at zero. A width past the model's limit is
    /// refused before anything is allocated.
    pub fn zero_discrete(&mut self, name: &str, width: usize) -> Result<Discrete<[f64]>> {
        self.check_room(name, width)?;
        self.discrete_slice(name, &vec![0.0; width])
    }

    /// Makes two states a position and its velocity, with a constant mass.
    ///
    /// The engine then supplies the position's derivative, and `ode` writes the force. Keep the
    /// handles given back, and not those passed in.
    ///
    /// ```
    /// # use simobject::prelude::*;
    /// # struct Part;
    /// # impl SimObject for Part {
    /// # type Params = ();
    /// # fn construct((): (), creator: &mut Creator) -> Result<Self> {
    /// let (pos, vel) = (creator.state("Pos", 1.0)?, creator.state("Vel", 0.0)?);
    /// let (pos, vel) = creator.pair(pos, vel, 2.5)?;
    /// # Ok(Self) } }
    /// # assert!(Model::new().add::<Part>("part", ()).is_ok());
    /// ```
    #[doc(alias = "second-order state")]
    pub fn pair<T: Value + ?Sized>(
        &mut self,
        position: State<T>,
        velocity: State<T::Rate>,
        mass: impl Into<MassMatrix>,
    ) -> Result<(Position<T>, Velocity<T::Rate>)> {
        let indices = [self.state_index(position)?, self.state_index(velocity)?];
        let interface = &self.made.interface;
        let [x, v] = indices.map(|index| &interface.states[index]);
        let is_paired =
            |pair: &PairEntry| indices.contains(&pair.position) || indices.contains(&pair.velocity);
        let problem = if indices[0] == indices[1] || interface.pairs.iter().any(is_paired) {
            Some("a state can have one place in one pair")
        } else if x.bounds.or(v.bounds).is_some() {
            Some("a state with bounds cannot be in a pair")
        } else if v.declaration.policy().is_some() {
            Some("a velocity cannot have an update policy")
        } else if x.rates.len() != v.scalars.len() {
            Some("the velocity must be as wide as the position's derivative")
        } else {
            None
        };
        if let Some(problem) = problem {
            let message = format!("`{}` and `{}` cannot be a pair: {problem}", x.name, v.name);
            return Err(Error::new(ErrorKind::InvalidDeclaration, message));
        }
        let mass: MassMatrix = mass.into();
        let inverse = mass.inverse(v.scalars.len()).map_err(|error| {
            let message = format!("the mass of `{}` {}", v.name, error.message());
            Error::new(error.kind(), message).with_item(&v.name)
        })?;
        let first = self.made.masses.len();
        self.made.interface.has_massless_pair |= mass.is_none;
        self.made.interface.pairs.push(PairEntry {
            position: indices[0],
            velocity: indices[1],
            form: mass.form,
            mass: first..first + inverse.len(),
        });
        self.made.masses.extend(mass.values);
        self.made.inverse_masses.extend(inverse);
        Ok((
            Position { key: position.key, width: position.width, owner: position.owner },
            Velocity { key: velocity.key, width: velocity.width, owner: velocity.owner },
        ))
    }

    /// Makes a state an output port of the same name, at no cost in a step.
    pub fn expose(&mut self, state: impl StateHandle) -> Result<()> {
        let index = self.state_index(state)?;
        let interface = &mut self.made.interface;
        interface.outputs.push(OutputEntry {
            name: interface.states[index].name.clone(),
            width: state.lens().0,
            source: OutputSource::State(index),
            is_port: true,
        });
        Ok(())
    }

    /// Forgets a state's initial value. Unless the model gives one, the object's
    /// `initial_condition_setup` must find it.
    ///
    /// ```
    /// use simobject::prelude::*;
    ///
    /// /// A thermometer that starts at the temperature around it.
    /// struct Thermometer { around: Input<f64>, reading: State<f64> }
    ///
    /// impl SimObject for Thermometer {
    ///     type Params = ();
    ///
    ///     fn construct((): (), creator: &mut Creator) -> Result<Self> {
    ///         let reading = creator.state("Reading", 0.0)?;
    ///         creator.leave_unset(reading)?;
    ///         Ok(Self { around: creator.input("Around")?, reading })
    ///     }
    ///
    ///     fn initial_condition_setup(&self, initial: &mut InitialConditions) -> Result<()> {
    ///         match initial.get(self.around) {
    ///             Some(around) => initial.set(self.reading, around),
    ///             None => Ok(()), // The hook is called again when the input is ready.
    ///         }
    ///     }
    ///
    ///     fn ode(&self, at: &Point, dx: &mut Derivatives) {
    ///         dx.set(self.reading, at.get(self.around) - at.get(self.reading));
    ///     }
    /// }
    ///
    /// let mut model = Model::new();
    /// model.add::<Thermometer>("probe", ())?;
    /// model.set_input("probe.Around", &[18.0])?;
    /// assert_eq!(Engine::builder(model).build()?.read("probe.Reading")?, [18.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn leave_unset(&mut self, state: impl StateHandle) -> Result<()> {
        let index = self.state_index(state)?;
        self.made.initial[self.made.interface.states[index].scalars.clone()].fill(f64::NAN);
        Ok(())
    }

    /// Keeps each scalar of a state from `min` to `max`, either of which may be infinite.
    ///
    /// Steps, output rows and steady states then stay within the bounds. A state that has reached
    /// one rests there for as long as its derivative points outwards. An initial value or a write
    /// outside them is an error.
    ///
    /// ```
    /// # use simobject::prelude::*;
    /// # struct Part;
    /// # impl SimObject for Part {
    /// # type Params = ();
    /// # fn construct((): (), creator: &mut Creator) -> Result<Self> {
    /// let substrate = creator.state("Substrate", 1.0)?;
    /// creator.set_bounds(substrate, 0.0, f64::INFINITY)?;
    /// # Ok(Self) } }
    /// # assert!(Model::new().add::<Part>("part", ()).is_ok());
    /// ```
    pub fn set_bounds<T: Value + ?Sized>(
        &mut self,
        state: State<T>,
        min: f64,
        max: f64,
    ) -> Result<()> {
        let index = self.state_index(state)?;
        let interface = &mut self.made.interface;
        let is_paired =
            interface.pairs.iter().any(|pair| [pair.position, pair.velocity].contains(&index));
        let entry = &mut interface.states[index];
        let problem = if is_paired || entry.declaration.policy().is_some() {
            "it is in a pair or has an update policy".to_owned()
        } else if min < max {
            entry.bounds = Some(Bounds::new(min, max));
            return Ok(());
        } else {
            format!("{} is not below {}", Number(min), Number(max))
        };
        let message = format!("`{}` cannot have these bounds: {problem}", entry.name);
        Err(Error::new(ErrorKind::InvalidDeclaration, message).with_item(&entry.name))
    }

    /// Chooses how a state's error is measured.
    pub fn set_error_control(&mut self, state: impl StateHandle, mode: ErrorControl) -> Result<()> {
        let index = self.state_index(state)?;
        let declaration = &mut self.made.interface.states[index].declaration;
        *declaration = declaration.clone().with_error_control(mode);
        Ok(())
    }

    pub(super) fn state_index(&self, state: impl StateHandle) -> Result<usize> {
        self.check_owner(state.owner())?;
        let index = state.state_key().index as usize;
        if index < self.made.interface.states.len() { Ok(index) } else { Err(foreign()) }
    }

    fn add_state<T: Value + ?Sized>(
        &mut self,
        name: &str,
        initial: &[f64],
        declaration: Declaration,
    ) -> Result<State<T>> {
        let (len, rate_len) = (initial.len(), declaration.derivative().scalars());
        self.admit(name, len.max(rate_len))?;
        let about_state = |error: Error| error.within(format!("state `{name}`")).with_item(name);
        declaration.check().map_err(about_state)?;
        if !all_finite(initial) {
            let error = Error::new(ErrorKind::InvalidValue, "its initial value is not finite");
            return Err(about_state(error));
        }
        let interface = &mut self.made.interface;
        let (offset, rate_offset) = (interface.state_len(), interface.rate_len());
        let mut initial = initial.to_vec();
        if let Some(policy) = declaration.policy() {
            policy.normalize(&mut initial).map_err(about_state)?;
        }
        self.made.initial.append(&mut initial);
        let key = StateKey {
            index: interface.states.len() as u32,
            offset: offset as u32,
            rate_offset: rate_offset as u32,
        };
        interface.states.push(StateEntry {
            name: name.to_owned(),
            declaration,
            scalars: offset..offset + len,
            rates: rate_offset..rate_offset + rate_len,
            bounds: None,
        });
        Ok(State { key, width: T::width(len, rate_len), owner: self.owner() })
    }
}
