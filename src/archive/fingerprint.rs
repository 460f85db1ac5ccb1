//! A hash of all that serde can see of a value, to tell whether a copy is exact.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::ser::{self, Serialize, Serializer};

/// The decoder follows no deeper nesting, and the limit keeps the encoder within its stack.
const MAX_DEPTH: usize = 256;

#[derive(Debug, thiserror::Error)]
pub(crate) enum FingerprintError {
    #[error("it is nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    /// The value's own `Serialize` failed, with this text.
    #[error("{0}")]
    Custom(String),
}

impl ser::Error for FingerprintError {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::Custom(message.to_string())
    }
}

type Hashed<T = u64> = Result<T, FingerprintError>;

/// Hashes a value. The order within a collection does not count, because a hash set has none.
pub(super) fn fingerprint<T: Serialize + ?Sized>(value: &T) -> Hashed {
    value.serialize(Depth::default())
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The serializer, which is only how deep it is.
#[derive(Clone, Copy, Default)]
struct Depth {
    containers: usize,
    /// The options and newtypes since the last container. The format gives these no level.
    wrappers: usize,
}

impl Depth {
    fn wrap<T: Serialize + ?Sized>(self, tag: &str, value: &T) -> Hashed {
        if self.wrappers >= MAX_DEPTH {
            return Err(FingerprintError::TooDeep);
        }
        Ok(hash((tag, value.serialize(Self { wrappers: self.wrappers + 1, ..self })?)))
    }

    fn open(self, tag: impl Hash) -> Hashed<Container> {
        if self.containers >= MAX_DEPTH {
            return Err(FingerprintError::TooDeep);
        }
        let depth = Self { containers: self.containers + 1, wrappers: 0 };
        Ok(Container { depth, sum: hash(tag), key: 0 })
    }
}

struct Container {
    depth: Depth,
    sum: u64,
    /// The hash of a map's last key, or the position in a tuple.
    key: u64,
}

impl Container {
    fn add<T: Serialize + ?Sized>(&mut self, key: impl Hash, value: &T) -> Hashed<()> {
        self.sum = self.sum.wrapping_add(hash((key, value.serialize(self.depth)?)));
        Ok(())
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(self, value: $type) -> Hashed {
            Ok(hash((stringify!($type), value)))
        }
    )*};
}

impl Serializer for Depth {
    type Ok = u64;
    type Error = FingerprintError;
    type SerializeSeq = Container;
    type SerializeTuple = Container;
    type SerializeTupleStruct = Container;
    type SerializeTupleVariant = Container;
    type SerializeMap = Container;
    type SerializeStruct = Container;
    type SerializeStructVariant = Container;

    scalars!(serialize_bool: bool, serialize_char: char, serialize_str: &str, serialize_bytes: &[u8]);
    scalars!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64);
    scalars!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64);
    scalars!(serialize_i128: i128, serialize_u128: u128, serialize_unit_struct: &'static str);

    fn serialize_f32(self, value: f32) -> Hashed {
        Ok(hash(("f32", value.to_bits())))
    }

    fn serialize_f64(self, value: f64) -> Hashed {
        Ok(hash(("f64", value.to_bits())))
    }

    fn serialize_unit(self) -> Hashed {
        Ok(hash("()"))
    }

    fn serialize_none(self) -> Hashed {
        Ok(hash("None"))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Hashed {
        self.wrap("Some", value)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &str, value: &T) -> Hashed {
        self.wrap(name, value)
    }

    fn serialize_unit_variant(self, name: &str, index: u32, _: &str) -> Hashed {
        Ok(hash((name, index)))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &str,
        index: u32,
        _: &str,
        value: &T,
    ) -> Hashed {
        let mut variant = self.open((name, index))?;
        variant.add((), value)?;
        Ok(variant.sum)
    }

    fn serialize_seq(self, _: Option<usize>) -> Hashed<Container> {
        self.open("sequence")
    }

    fn serialize_tuple(self, _: usize) -> Hashed<Container> {
        self.open("tuple")
    }

    fn serialize_tuple_struct(self, name: &str, _: usize) -> Hashed<Container> {
        self.open(name)
    }

    fn serialize_tuple_variant(
        self,
        name: &str,
        index: u32,
        _: &str,
        _: usize,
    ) -> Hashed<Container> {
        self.open((name, index))
    }

    fn serialize_map(self, _: Option<usize>) -> Hashed<Container> {
        self.open("map")
    }

    fn serialize_struct(self, name: &str, _: usize) -> Hashed<Container> {
        self.open(name)
    }

    fn serialize_struct_variant(
        self,
        name: &str,
        index: u32,
        _: &str,
        _: usize,
    ) -> Hashed<Container> {
        self.open((name, index))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// Implements one of serde's traits for containers, from the methods that add to one.
macro_rules! container {
    ($($trait:ident),+ => $methods:tt) => { $(container!(@one $trait $methods);)+ };
    (@one $trait:ident { $($methods:tt)* }) => {
        impl ser::$trait for Container {
            type Ok = u64;
            type Error = FingerprintError;

            $($methods)*

            fn end(self) -> Hashed {
                Ok(self.sum)
            }
        }
    };
}

container!(SerializeSeq, SerializeTuple => {
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Hashed<()> {
        self.add((), value)
    }
});

container!(SerializeTupleStruct, SerializeTupleVariant => {
    fn serialize_field<T: Serialize + ?Sized>(&mut self, value: &T) -> Hashed<()> {
        self.key += 1;
        self.add(self.key, value)
    }
});

container!(SerializeStruct, SerializeStructVariant => {
    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Hashed<()> {
        self.add(name, value)
    }
});

container!(SerializeMap => {
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Hashed<()> {
        self.key = key.serialize(self.depth)?;
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Hashed<()> {
        self.add(self.key, value)
    }
});
