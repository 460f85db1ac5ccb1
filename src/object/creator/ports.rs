//! Declaring inputs, outputs and groups of outputs.

use super::Creator;
use crate::error::{Error, ErrorKind, Result};
use crate::linalg::all_finite;
use crate::object::fault::foreign;
use crate::object::handle::sealed::{InputKey, OutputKey};
use crate::object::interface::{GroupEntry, InputEntry, InputKind, OutputEntry, OutputSource};
use crate::object::{Common, FixedValue, Input, Output, Readable, Site, Value};

impl<'a> Creator<'a> {
    /// Declares an input, which takes one wire or a constant.
    ///
    /// ```
    /// use simobject::engine::Probe;
    /// use simobject::prelude::*;
    ///
    /// /// Gives the current through a resistor, whose resistance the host can tune.
    /// struct Resistor { voltage: Input<f64>, resistance: Input<f64>, current: Output<f64> }
    ///
    /// impl SimObject for Resistor {
    ///     type Params = f64;
    ///
    ///     fn construct(ohms: f64, creator: &mut Creator) -> Result<Self> {
    ///         let resistance = creator.input("Resistance")?;
    ///         creator.set_default(resistance, ohms)?;
    ///         Ok(Self { voltage: creator.input("Voltage")?, resistance, current: creator.output("Current")? })
    ///     }
    ///
    ///     fn outputs(&self, at: &Point, out: &mut Outputs) {
    ///         out.set(self.current, at.get(self.voltage) / at.get(self.resistance));
    ///     }
    /// }
    ///
    /// let mut probe = Probe::of::<Resistor>("load", 4.0)?;
    /// probe.set_input("load.Voltage", &[12.0])?;
    /// assert_eq!(probe.read("load.Current")?, [3.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn input<T: FixedValue>(&mut self, name: &str) -> Result<Input<T>> {
        self.add_input(name, T::LEN, InputKind::Single)
    }

    /// Declares an input whose width is chosen at run time.
    pub fn input_slice(&mut self, name: &str, width: usize) -> Result<Input<[f64]>> {
        self.add_input(name, width, InputKind::Single)
    }

    /// Declares an input that adds up any number of wires. With none it is zero.
    pub fn summed_input<T: FixedValue>(&mut self, name: &str) -> Result<Input<T>> {
        self.add_input(name, T::LEN, InputKind::Summed)
    }

    /// Declares a summed input whose width is chosen at run time.
    pub fn summed_input_slice(&mut self, name: &str, width: usize) -> Result<Input<[f64]>> {
        self.add_input(name, width, InputKind::Summed)
    }

    /// Gives an input a value for when nothing is wired to it. The host can then change it
    /// between advances, which makes it a tunable parameter.
    pub fn set_default<T: Value + ?Sized>(
        &mut self,
        input: Input<T>,
        value: T::Ref<'_>,
    ) -> Result<()> {
        self.check_owner(input.owner)?;
        let made = &mut self.made;
        let entry = made.interface.inputs.get_mut(input.key.index as usize).ok_or_else(foreign)?;
        let mut scalars = vec![0.0; entry.width];
        let (kind, problem) = match T::store(value, &mut scalars) {
            Err(given) => {
                (ErrorKind::WidthMismatch, format!("has {given} scalars, not {}", entry.width))
            }
            Ok(()) if !all_finite(&scalars) => {
                (ErrorKind::InvalidValue, "is not finite".to_owned())
            }
            Ok(()) => {
                entry.default = Some(made.defaults.len());
                made.defaults.append(&mut scalars);
                return Ok(());
            }
        };
        let message = format!("the default of `{}` {problem}", entry.name);
        Err(Error::new(kind, message).with_item(&entry.name))
    }

    /// Declares an output that depends on all of the object's states and inputs.
    pub fn output<T: FixedValue>(&mut self, name: &str) -> Result<Output<T>> {
        self.default_group().output(name)
    }

    /// Declares such an output with a width chosen at run time.
    pub fn output_slice(&mut self, name: &str, width: usize) -> Result<Output<[f64]>> {
        self.default_group().output_slice(name, width)
    }

    /// Declares a result that `outputs` computes along with those outputs, for `ode` to read.
    ///
    /// ```
    /// use simobject::engine::Probe;
    /// use simobject::prelude::*;
    ///
    /// /// A tank whose outflow is computed once, for both its output and its derivative.
    /// struct Tank { level: State<f64>, flow: Common<f64>, outflow: Output<f64> }
    ///
    /// impl SimObject for Tank {
    ///     type Params = ();
    ///
    ///     fn construct((): (), creator: &mut Creator) -> Result<Self> {
    ///         let level = creator.state("Level", 9.0)?;
    ///         Ok(Self { level, flow: creator.common("Flow")?, outflow: creator.output("Outflow")? })
    ///     }
    ///
    ///     fn outputs(&self, at: &Point, out: &mut Outputs) {
    ///         let flow = at.get(self.level).sqrt();
    ///         out.set(self.flow, flow);
    ///         out.set(self.outflow, flow);
    ///     }
    ///
    ///     fn ode(&self, at: &Point, dx: &mut Derivatives) {
    ///         dx.set(self.level, -at.get(self.flow));
    ///     }
    /// }
    ///
    /// assert_eq!(Probe::of::<Tank>("tank", ())?.derivative("tank.Level")?, [-3.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn common<T: FixedValue>(&mut self, name: &str) -> Result<Common<T>> {
        self.default_group().common(name)
    }

    /// Declares such a result with a width chosen at run time.
    pub fn common_slice(&mut self, name: &str, width: usize) -> Result<Common<[f64]>> {
        self.default_group().common_slice(name, width)
    }

    /// Starts a group of outputs that depends only on the time and on what it is told to read.
    ///
    /// A feedback path through an object is no algebraic loop if the output's group does not read
    /// the input.
    ///
    /// ```
    /// # use simobject::prelude::*;
    /// # struct Part;
    /// # impl SimObject for Part {
    /// # type Params = ();
    /// # fn construct((): (), creator: &mut Creator) -> Result<Self> {
    /// let angle = creator.state("Angle", 0.0)?;
    /// let torque: Input<f64> = creator.input("Torque")?;
    /// let height: Output<f64> = creator.group().reads(angle).output("Height")?;
    /// # Ok(Self) } }
    /// # assert!(Model::new().add::<Part>("part", ()).is_ok());
    /// ```
    #[doc(alias = "direct feedthrough")]
    pub fn group(&mut self) -> Group<'_, 'a> {
        let index = self.made.interface.groups.len();
        self.made.interface.groups.push(GroupEntry::default());
        Group { creator: self, index, has_foreign_handle: false }
    }

    /// Keeps an output or a state out of CSV files, recordings and plots, unless they name it. A type
    /// can thus gain one without changing the columns of existing runs. An input is kept out of the
    /// note on summed inputs that have no wire.
    pub fn set_unlisted(&mut self, handle: impl crate::object::SignalHandle) -> Result<()> {
        self.check_owner(handle.owner())?;
        self.made.interface.unlisted.push(handle.entry());
        Ok(())
    }

    pub(super) fn default_group(&mut self) -> Group<'_, 'a> {
        Group { creator: self, index: 0, has_foreign_handle: false }
    }

    pub(super) fn add_input<T: Value + ?Sized>(
        &mut self,
        name: &str,
        width: usize,
        kind: InputKind,
    ) -> Result<Input<T>> {
        self.admit(name, width)?;
        let inputs = &mut self.made.interface.inputs;
        let key = InputKey { index: inputs.len() as u32 };
        inputs.push(InputEntry {
            name: name.to_owned(),
            width,
            kind,
            default: None,
            is_delayed: false,
        });
        Ok(Input { key, width: T::width(width, width), owner: self.owner() })
    }

    /// Lets the engine leave an output's whole group out wherever nothing reads it, as in the
    /// stages inside a step. Call it for a costly group that is mostly just recorded. `ode` must then
    /// not count on `outputs` to have refused a point.
    pub fn set_on_demand<T: Value + ?Sized>(&mut self, output: Output<T>) -> Result<()> {
        self.check_owner(output.owner)?;
        if let Some(group) = self.made.interface.groups.get_mut(output.key.group as usize) {
            group.is_on_demand = true;
        }
        Ok(())
    }
}

/// Declares outputs that one call of the `outputs` hook computes, and what they depend on.
pub struct Group<'c, 'a> {
    pub(super) creator: &'c mut Creator<'a>,
    pub(super) index: usize,
    has_foreign_handle: bool,
}

impl Group<'_, '_> {
    /// Lets the group read a state, an input, a common of another group, a constraint's
    /// multiplier or an acceleration.
    #[must_use]
    pub fn reads(mut self, handle: impl Readable) -> Self {
        let is_own = self.creator.check_owner(handle.owner()).is_ok();
        let interface = &mut self.creator.made.interface;
        let group = &mut interface.groups[self.index];
        let (list, index, count) = match handle.site() {
            Site::State(key) => (&mut group.states, key.index as usize, interface.states.len()),
            Site::Input(key) => (&mut group.inputs, key.index as usize, interface.inputs.len()),
        };
        if is_own && index < count {
            list.push(index);
        } else {
            self.has_foreign_handle = true;
        }
        self
    }

    /// Declares an output of the group.
    pub fn output<T: FixedValue>(&mut self, name: &str) -> Result<Output<T>> {
        self.add_output(name, T::LEN, true)
    }

    /// Declares an output whose width is chosen at run time.
    pub fn output_slice(&mut self, name: &str, width: usize) -> Result<Output<[f64]>> {
        self.add_output(name, width, true)
    }

    /// Declares a result of the group that only this object reads.
    pub fn common<T: FixedValue>(&mut self, name: &str) -> Result<Common<T>> {
        self.add_common(name, T::LEN)
    }

    /// Declares such a result with a width chosen at run time.
    pub fn common_slice(&mut self, name: &str, width: usize) -> Result<Common<[f64]>> {
        self.add_common(name, width)
    }

    /// A common is a hidden output wired to a hidden input, so nothing else treats it specially.
    fn add_common<T: Value + ?Sized>(&mut self, name: &str, width: usize) -> Result<Common<T>> {
        let Output::<T> { key, width: handle_width, owner } =
            self.add_output(name, width, false)?;
        let input =
            self.creator.add_input::<T>(name, width, InputKind::Common(key.index as usize))?;
        Ok(Common { key: (key, input.key), width: handle_width, owner })
    }

    pub(super) fn add_output<T: Value + ?Sized>(
        &mut self,
        name: &str,
        width: usize,
        is_port: bool,
    ) -> Result<Output<T>> {
        if self.has_foreign_handle {
            return Err(foreign());
        }
        self.creator.admit(name, width)?;
        let interface = &mut self.creator.made.interface;
        let (group, offset) = (self.index, interface.groups[self.index].width);
        let index = interface.outputs.len() as u32;
        interface.groups[group].width += width;
        let source = OutputSource::Group { group, offset };
        interface.outputs.push(OutputEntry { name: name.to_owned(), width, source, is_port });
        let key = OutputKey { index, group: group as u32, offset: offset as u32 };
        Ok(Output { key, width: T::width(width, width), owner: self.creator.owner() })
    }
}
