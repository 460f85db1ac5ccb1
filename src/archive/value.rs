//! Any serde value as bytes.

use serde::de::{DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::error::StoredError;
use super::fingerprint::fingerprint;
use crate::error::Result;

/// Any serde value, held as bytes that give back the same bits, NaN and infinities included.
///
/// The format is CBOR. It reads `Some(None)` and `Some(())` back as `None`, and no more than 256
/// levels of nesting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Archive(pub(super) Vec<u8>);

impl Archive {
    /// Saves a value.
    pub fn new<T: Serialize + ?Sized>(value: &T) -> Result<Self> {
        let mut bytes = Vec::new();
        ciborium::into_writer(value, &mut bytes).map_err(StoredError::Encode)?;
        Ok(Self(bytes))
    }

    /// Saves a value, and refuses one that [`read`](Self::read) would not give back exactly. It
    /// reads the value back to find out, so it is for types that users define.
    pub(crate) fn exact<T: Serialize + DeserializeOwned>(value: &T) -> Result<Self> {
        let original = fingerprint(value).map_err(StoredError::Unsavable)?;
        let archive = Self::new(value)?;
        let copy: T =
            ciborium::from_reader(archive.0.as_slice()).map_err(StoredError::Unreadable)?;
        if fingerprint(&copy).ok() != Some(original) {
            return Err(StoredError::Inexact.into());
        }
        Ok(archive)
    }

    pub(crate) fn checksum(&self) -> u32 {
        crc32fast::hash(&self.0)
    }

    /// Gives the value back, or an error if it was saved from another type.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        let expected = std::any::type_name::<T>();
        ciborium::from_reader(self.0.as_slice())
            .map_err(|source| StoredError::WrongType { expected, source }.into())
    }
}

// A derived implementation would write each byte as a number.
impl Serialize for Archive {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Archive {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_byte_buf(Bytes).map(Self)
    }
}

struct Bytes;

impl<'de> Visitor<'de> for Bytes {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("bytes")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
        Ok(bytes.to_vec())
    }

    fn visit_seq<A: serde::de::SeqAccess<'de>>(self, mut bytes: A) -> Result<Vec<u8>, A::Error> {
        std::iter::from_fn(|| bytes.next_element().transpose()).collect()
    }
}
