//! Saved values.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};

/// Any serde value, held as bytes that give back the same bits, NaN and infinities included.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Archive(Vec<u8>);

impl Archive {
    /// Saves a value.
    pub fn new<T: Serialize + ?Sized>(value: &T) -> Result<Self> {
        let mut bytes = Vec::new();
        ciborium::into_writer(value, &mut bytes).map_err(|error| {
            Error::new(ErrorKind::InvalidValue, format!("cannot save a value: {error}"))
        })?;
        Ok(Self(bytes))
    }

    /// Gives the value back, or an error if it was saved from another type.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        ciborium::from_reader(self.0.as_slice()).map_err(|error| {
            let expected = std::any::type_name::<T>();
            Error::new(ErrorKind::Syntax, format!("the saved value is not a `{expected}`: {error}"))
        })
    }
}
