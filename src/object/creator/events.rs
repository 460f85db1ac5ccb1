//! Declaring guards, conditions and timers.

use super::Creator;
use crate::base::Progression;
use crate::base::sort;
use crate::error::{Error, ErrorKind, Number, Result};
use crate::object::fault::foreign;
use crate::object::handle::sealed::TriggerKey;
use crate::object::interface::{TimerEntry, TriggerEntry};
use crate::object::{
    Condition, Crossing, Guard, Input, Switch, Timer, TimerState, Timetable, Value,
};

impl Creator<'_> {
    /// Declares a zero crossing, whose value the `guards` hook writes.
    ///
    /// It fires where it reaches zero in this direction, or when a jump takes it across. Starting
    /// at zero is no crossing.
    ///
    /// ```
    /// use simobject::prelude::*;
    ///
    /// /// A battery that stops the run when it is flat.
    /// struct Battery { charge: State<f64>, flat: Guard<f64> }
    ///
    /// impl SimObject for Battery {
    ///     type Params = ();
    ///
    ///     fn construct((): (), creator: &mut Creator) -> Result<Self> {
    ///         let flat = creator.guard("Flat", Crossing::Falling)?;
    ///         Ok(Self { charge: creator.state("Charge", 6.0)?, flat })
    ///     }
    ///
    ///     fn ode(&self, _: &Point, dx: &mut Derivatives) {
    ///         dx.set(self.charge, -2.0);
    ///     }
    ///
    ///     fn guards(&self, at: &Point, guards: &mut Guards) {
    ///         guards.set(self.flat, at.get(self.charge));
    ///     }
    ///
    ///     fn event(&self, at: &mut Handler) -> Result<()> {
    ///         at.stop("it is flat");
    ///         Ok(())
    ///     }
    /// }
    ///
    /// let mut model = Model::new();
    /// model.add::<Battery>("battery", ())?;
    /// let mut engine = Engine::builder(model).build()?;
    /// assert_eq!(engine.advance_to(10.0)?, Outcome::Stopped);
    /// assert!((engine.time() - 3.0).abs() < 1e-9);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("zero crossing", "state event", "root finding"))]
    pub fn guard(&mut self, name: &str, crossing: Crossing) -> Result<Guard<f64>> {
        let offset = self.add_trigger(name, 1, Some(crossing))?;
        Ok(Guard { key: TriggerKey { offset }, width: (), owner: self.owner() })
    }

    /// Declares several zero crossings under one name.
    pub fn guard_slice(
        &mut self,
        name: &str,
        width: usize,
        crossing: Crossing,
    ) -> Result<Guard<[f64]>> {
        let offset = self.add_trigger(name, width, Some(crossing))?;
        Ok(Guard {
            key: TriggerKey { offset },
            width: <[f64]>::width(width, width),
            owner: self.owner(),
        })
    }

    /// Makes a guard a [`Switch`], whose side the object can choose a branch by.
    ///
    /// Its crossings are located in both directions. Only those in the guard's own direction are
    /// events, which observers and the `event` hook are told of.
    ///
    /// [`Switch`] has an example.
    pub fn switch<T: Value + ?Sized>(&mut self, guard: Guard<T>) -> Result<Switch> {
        self.check_owner(guard.owner)?;
        let next = self.made.interface.switch_len();
        let mut triggers = self.made.interface.triggers.iter_mut();
        let trigger = triggers.find(|trigger| trigger.scalars.start == guard.key.offset as usize);
        let first =
            self.site.first_switch + *trigger.ok_or_else(foreign)?.switch.get_or_insert(next);
        Ok(Switch { first: first as u32, width: guard.width() as u32, owner: self.owner() })
    }

    /// States the shortest time over which the object's outputs, derivatives or guards change by
    /// themselves, such as the width of a smooth pulse. No adaptive step is then longer.
    ///
    /// Step control sees the model only where a step evaluates it, so a source that is quiet and
    /// then moves without an edge or a guard needs this.
    pub fn set_time_scale(&mut self, time_scale: f64) -> Result<()> {
        if time_scale.is_nan() || time_scale <= 0.0 {
            let message = format!("its time scale must be positive, not {}", Number(time_scale));
            return Err(Error::new(ErrorKind::InvalidParameter, message));
        }
        self.made.time_scale = Some(time_scale);
        Ok(())
    }

    /// Declares a condition, which the `guards` hook checks. It fires at the start and after each
    /// step or jump at which it holds.
    pub fn condition(&mut self, name: &str) -> Result<Condition> {
        Ok(Condition { offset: self.add_trigger(name, 1, None)?, owner: self.owner() })
    }

    /// Declares a timer that fires at `offset + k · period`, for k from 0. An offset of less than a
    /// period is only a phase, so that a run which starts before time 0 has ticks too.
    ///
    /// ```
    /// use simobject::library::{Integrator, WidthParams};
    /// use simobject::prelude::*;
    ///
    /// /// A proportional controller that samples ten times a second, and holds its output.
    /// struct Controller { measured: Input<f64>, command: Discrete<f64> }
    ///
    /// impl SimObject for Controller {
    ///     type Params = ();
    ///
    ///     fn construct((): (), creator: &mut Creator) -> Result<Self> {
    ///         creator.periodic_timer("Tick", 0.1, 0.0)?;
    ///         let command = creator.discrete("Command", 0.0)?;
    ///         creator.expose(command)?;
    ///         Ok(Self { measured: creator.input("Measured")?, command })
    ///     }
    ///
    ///     fn event(&self, at: &mut Handler) -> Result<()> {
    ///         at.set(self.command, 5.0 * (1.0 - at.get(self.measured)));
    ///         Ok(())
    ///     }
    /// }
    ///
    /// let mut model = Model::new();
    /// model.add::<Controller>("controller", ())?;
    /// model.add::<Integrator>("plant", WidthParams::default())?;
    /// model.connect("plant.Out", "controller.Measured")?;
    /// model.connect("controller.Command", "plant.In")?;
    /// let mut engine = Engine::builder(model).build()?;
    /// engine.advance_to(0.3)?;
    /// // Each period halves the error.
    /// assert!((engine.read("plant.Out")?[0] - 0.875).abs() < 1e-12);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("sample time", "time event"))]
    pub fn periodic_timer(&mut self, name: &str, period: f64, offset: f64) -> Result<Timer> {
        if !(period > 0.0 && period.is_finite() && offset.is_finite()) {
            let [period, offset] = [period, offset].map(Number);
            let message = format!(
                "the timer `{name}` needs a positive period and a finite offset, not {period} and {offset}"
            );
            return Err(Error::new(ErrorKind::InvalidParameter, message).with_item(name));
        }
        self.add_timer(name, Timetable::Every(Progression::new(offset, period)))
    }

    /// Declares a timer that fires at these times, in any order. There may be none, for one that
    /// hooks [`schedule`](crate::object::Boundary::schedule).
    ///
    /// A source with edges declares them with this, and needs no `event` hook.
    ///
    /// ```
    /// use simobject::prelude::*;
    ///
    /// /// A bucket under a tap that is open from t = 1 to t = 3.
    /// struct Bucket { volume: State<f64>, edges: Timer }
    ///
    /// impl SimObject for Bucket {
    ///     type Params = ();
    ///
    ///     fn construct((): (), creator: &mut Creator) -> Result<Self> {
    ///         Ok(Self { volume: creator.state("Volume", 0.0)?, edges: creator.timer("Edges", &[1.0, 3.0])? })
    ///     }
    ///
    ///     fn ode(&self, at: &Point, dx: &mut Derivatives) {
    ///         dx.set(self.volume, if at.passed(self.edges) == 1 { 0.5 } else { 0.0 });
    ///     }
    /// }
    ///
    /// let mut model = Model::new();
    /// model.add::<Bucket>("bucket", ())?;
    /// let mut engine = Engine::builder(model).build()?;
    /// engine.advance_to(100.0)?;
    /// assert!((engine.read("bucket.Volume")?[0] - 1.0).abs() < 1e-12);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn timer(&mut self, name: &str, times: &[f64]) -> Result<Timer> {
        if times.iter().any(|time| time.is_nan()) {
            let message = format!("a time of the timer `{name}` is NaN");
            return Err(Error::new(ErrorKind::InvalidParameter, message).with_item(name));
        }
        let mut times = times.to_vec();
        sort::sort_by(&mut times, f64::total_cmp);
        self.add_timer(name, Timetable::At(times.into()))
    }

    /// Makes the `event` hook read an input's value from before any handler ran at that time. A
    /// cycle of objects with periodic timers needs one such input.
    pub fn set_delayed<T: Value + ?Sized>(&mut self, input: Input<T>) -> Result<()> {
        self.check_owner(input.owner)?;
        self.made
            .interface
            .inputs
            .get_mut(input.key.index as usize)
            .ok_or_else(foreign)?
            .is_delayed = true;
        Ok(())
    }

    fn add_trigger(&mut self, name: &str, width: usize, crossing: Option<Crossing>) -> Result<u32> {
        self.admit(name, width)?;
        let offset = self.made.interface.trigger_len();
        self.made.interface.triggers.push(TriggerEntry {
            name: name.into(),
            crossing,
            switch: None,
            scalars: offset..offset + width,
        });
        Ok(offset as u32)
    }

    fn add_timer(&mut self, name: &str, timetable: Timetable) -> Result<Timer> {
        self.admit(name, 1)?;
        let is_periodic = matches!(timetable, Timetable::Every(_));
        let index = (self.site.first_timer + self.made.timers.len()) as u32;
        self.made.interface.timers.push(TimerEntry { name: name.into(), is_periodic });
        self.made.timers.push(TimerState::new(timetable));
        Ok(Timer { index, owner: self.owner() })
    }
}
