//! Lets a stock stepper be serialised as its settings alone.

use serde::{Deserialize, Serialize};

use super::NewtonSettings;

/// Those of a method that has no others.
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
