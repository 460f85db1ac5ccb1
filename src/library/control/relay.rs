//! A switch with hysteresis.

use crate::library::check;
use crate::library::parameters::{parameters, setters};
use crate::prelude::*;

parameters! {
    /// The parameters of a [`Relay`].
    #[serde(rename_all = "PascalCase")]
    pub struct RelayParams {
        /// The relay switches off when the input falls to this.
        pub low: f64,
        /// The relay switches on when the input rises to this.
        pub high: f64,
        /// The output while it is off.
        pub off_value: f64 = 0.0,
        /// The output while it is on.
        pub on_value: f64 = 1.0,
    }
}

impl RelayParams {
    /// A relay from 0 to 1 with these thresholds.
    pub fn new(low: f64, high: f64) -> Self {
        Self::with_defaults(low, high)
    }

    setters!(off_value: f64, on_value: f64);
}

/// `Control/Relay`: switches on at `High` and off at `Low`. Between them it starts off.
#[derive(Clone, Debug, PartialEq)]
pub struct Relay {
    /// `In`
    pub input: Input<f64>,
    /// `Out`
    pub output: Output<f64>,
    /// `IsOn`: 1 or 0.
    pub is_on: Discrete<f64>,
    rises: Guard<f64>,
    falls: Guard<f64>,
    /// This condition corrects the relay at the start, where no guard has crossed.
    is_wrong: Condition,
    params: RelayParams,
}

impl SimObject for Relay {
    type Params = RelayParams;

    fn construct(params: RelayParams, creator: &mut Creator) -> Result<Self> {
        if check::finite("Low", params.low)? > check::finite("High", params.high)? {
            return Err(Error::parameter("Low", "must be at most `High`"));
        }
        check::finite("OffValue", params.off_value)?;
        check::finite("OnValue", params.on_value)?;
        let is_on = creator.discrete("IsOn", 0.0)?;
        creator.expose(is_on)?;
        Ok(Self {
            input: creator.input("In")?,
            output: creator.group().reads(is_on).output("Out")?,
            is_on,
            rises: creator.guard("High", Crossing::Rising)?,
            falls: creator.guard("Low", Crossing::Falling)?,
            is_wrong: creator.condition("Beyond")?,
            params,
        })
    }

    #[inline]
    fn outputs(&self, at: &Point, out: &mut Outputs) {
        out.set(
            self.output,
            if at.get(self.is_on) != 0.0 { self.params.on_value } else { self.params.off_value },
        );
    }

    fn guards(&self, at: &Point, guards: &mut Guards) {
        let (input, is_on, RelayParams { low, high, .. }) =
            (at.get(self.input), at.get(self.is_on) != 0.0, &self.params);
        // Without hysteresis, a guard that was only now written would not know its side.
        if !is_on || low == high {
            guards.set(self.rises, input - *high);
        }
        if is_on || low == high {
            guards.set(self.falls, input - *low);
        }
        let is_beyond = if is_on { input <= *low } else { input >= *high };
        guards.check(self.is_wrong, is_beyond && (low < high || input != *low));
    }

    fn event(&self, at: &mut Handler) -> Result<()> {
        let is_on = at.fired(self.rises) || (!at.fired(self.falls) && at.get(self.is_on) == 0.0);
        at.set(self.is_on, f64::from(is_on));
        Ok(())
    }
}
