//! Declaring the units of ports and states.

use std::borrow::Cow;

use super::Creator;
use crate::error::{Error, ErrorKind, Result};
use crate::object::SignalHandle;
use crate::object::fault::foreign;
use crate::object::interface::{Space, Units};

impl Creator<'_> {
    /// Gives an input, an output or a state a unit, which plots and descriptions show.
    ///
    /// A unit is a label: nothing is converted, and wires are not checked against it. An exposed
    /// state's output has the state's unit. Empty text stands for no unit.
    ///
    /// ```
    /// # use simobject::prelude::*;
    /// # struct Part;
    /// # impl SimObject for Part {
    /// # type Params = ();
    /// # fn construct((): (), creator: &mut Creator) -> Result<Self> {
    /// let torque: Input<f64> = creator.input("Torque")?;
    /// creator.set_unit(torque, "N·m")?;
    /// # Ok(Self) } }
    /// # assert!(Model::new().add::<Part>("part", ()).is_ok());
    /// ```
    pub fn set_unit(
        &mut self,
        handle: impl SignalHandle,
        unit: impl Into<Cow<'static, str>>,
    ) -> Result<()> {
        self.check_owner(handle.owner())?;
        self.add_units(handle.entry(), Units::Common(unit.into()))
    }

    /// Gives each scalar of a port or a state a unit of its own. See [`set_unit`](Self::set_unit).
    ///
    /// ```
    /// # use simobject::prelude::*;
    /// # struct Part;
    /// # impl SimObject for Part {
    /// # type Params = ();
    /// # fn construct((): (), creator: &mut Creator) -> Result<Self> {
    /// let pose: Output<[f64; 3]> = creator.output("Pose")?;
    /// creator.set_units(pose, ["m", "m", "rad"])?;
    /// # Ok(Self) } }
    /// # assert!(Model::new().add::<Part>("part", ()).is_ok());
    /// ```
    pub fn set_units(
        &mut self,
        handle: impl SignalHandle,
        units: impl IntoIterator<Item = impl Into<Cow<'static, str>>>,
    ) -> Result<()> {
        self.check_owner(handle.owner())?;
        // One more than fits shows a list that is too long, even an endless one.
        let units = units.into_iter().take(handle.lens().0 + 1).map(Into::into).collect();
        self.add_units(handle.entry(), Units::PerScalar(units))
    }

    fn add_units(&mut self, entry: (Space, usize), units: Units) -> Result<()> {
        let interface = &mut self.made.interface;
        if entry.1 >= interface.count(entry.0) {
            return Err(foreign());
        }
        let (name, width) = interface.entry(entry.0, entry.1);
        if matches!(&units, Units::PerScalar(list) if list.len() != width) {
            let message = format!("`{name}` needs {width} units, one for each of its scalars");
            return Err(Error::new(ErrorKind::WidthMismatch, message).with_item(name));
        }
        if let Some(unit) = units.texts().iter().find(|unit| unit.contains(char::is_control)) {
            let message = format!("the unit of `{name}` holds a control character: {unit:?}");
            return Err(Error::new(ErrorKind::InvalidDeclaration, message).with_item(name));
        }
        interface.units.insert(entry, units);
        Ok(())
    }
}
