//! Lets a stock stepper be serialised as its settings alone.

use serde::{Deserialize, Serialize};

use super::{NewtonSettings, Stepper};
use crate::error::{Error, Result};

/// The settings of a method that has no others.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct OnlyNewton {
    pub newton: NewtonSettings,
}

/// Implements both traits through a type of settings. The way back checks them.
macro_rules! serde_by_settings {
    ($stepper:ty, $settings:ty, $to:expr, $from:expr $(,)?) => {
        /// Writes the settings, and nothing of a run.
        impl serde::Serialize for $stepper {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let to: fn(&Self) -> $settings = $to;
                serde::Serialize::serialize(&to(self), serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $stepper {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let from: fn($settings) -> $crate::error::Result<Self> = $from;
                from(serde::Deserialize::deserialize(deserializer)?)
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(super) use serde_by_settings;

/// The one of a family of methods that has this name.
pub(super) fn pick<S: Stepper, const N: usize>(family: [S; N], name: &str) -> Result<S> {
    let unknown = || {
        Error::unknown(
            format!("there is no such method as `{name}` here"),
            name,
            "these are",
            family.iter().map(S::name),
        )
    };
    let place = family.iter().position(|method| method.name() == name).ok_or_else(unknown)?;
    Ok(Vec::from(family).swap_remove(place))
}
