//! The builder of a model: its objects, their names and the wires between them.
//!
//! Start with [`Model::new`], [`add`](Model::add) objects, and [`connect`](Model::connect) their ports.
//! Ports are named `object.Port`, and a wrong name or width is an error at once. [`Model::port`] gives
//! typed ports instead, whose wires the compiler checks. [`Model::assembly`] reuses a part of a model.
//!
//! ```
//! use simobject::library::{Gain, GainParams};
//! use simobject::prelude::*;
//!
//! let mut model = Model::new();
//! model.add::<Gain>("double", GainParams::new(2.0))?;
//! model.add::<Gain>("triple", GainParams::new(3.0))?;
//! model.set_input("double.In", &[7.0])?;
//! model.connect("double.Out", "triple.In")?;
//! assert_eq!(Engine::builder(model).build()?.read("triple.Out")?, [42.0]);
//! # Ok::<(), Error>(())
//! ```

mod assembly;
mod builder;
mod looks;
mod typed;
mod wiring;

pub use builder::{AlgebraicLoops, Model, ObjectRef};
pub use typed::{InputPort, OutputPort, PortHandle};

pub use crate::system::JacobianPolicy;
pub use crate::system::jacobian::{JacobianMismatch, JacobianReport};
