//! An embeddable simulation framework.
//!
//! Write objects with [`SimObject`], wire their ports in a [`Model`] or in a [`scenario`] file,
//! and let an [`Engine`] advance them.
//!
//! **New here? Start with the [tutorial](guide::tutorial).** The [`guide`] has a page on each topic,
//! and the [`library`] has ready-made objects. These two make a mass on a spring:
//!
//! ```
//! use simobject::library::{LinearSpring, LinearSpringParams, Mass, MassParams};
//! use simobject::prelude::*;
//!
//! let mut model = Model::new();
//! model.add::<Mass>("bob", MassParams::new(2.0))?;
//! model.add::<LinearSpring>("spring", LinearSpringParams::new(8.0, 1.0))?;
//! model.set_input("spring.PosA", &[0.0, 0.0, 0.0])?;
//! model.connect("bob.Pos", "spring.PosB")?;
//! model.connect("spring.ForceB", "bob.Force")?;
//! model.set_initial("bob.Pos", &[1.5, 0.0, 0.0])?;
//!
//! let mut engine = Engine::builder(model).tolerances(1e-10, 1e-12).build()?;
//! engine.advance_to(1.0)?;
//! assert!((engine.read("bob.Pos")?[0] - (1.0 + 0.5 * 2.0_f64.cos())).abs() < 1e-8);
//! # Ok::<(), Error>(())
//! ```
//!
//! No feature is on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `fit` | Least-squares fits to measurements |
//! | `parallel` | Threads, for ensembles and for one large model |
//! | `plot` | SVG plots |
//! | `cli` | All three, the live viewer, and the command line as a binary and as a function for your own |

pub mod analysis;
mod archive;
mod base;
#[cfg(feature = "cli")]
pub mod cli;
mod compile;
pub mod engine;
mod error;
#[cfg(any(doc, doctest))]
pub mod guide;
pub mod library;
mod linalg;
pub mod model;
pub mod object;
pub mod output;
mod random;
pub mod registry;
pub mod scenario;
pub mod scene;
pub mod stepper;
mod system;
mod text;

pub use archive::Archive;
#[doc(no_inline)]
pub use engine::Engine;
pub use error::{Error, ErrorKind, Location, Result};
#[doc(no_inline)]
pub use model::Model;
pub use nalgebra;
#[doc(no_inline)]
pub use object::SimObject;
pub use text::{DataTable, DecimalMark, Separator, TableOptions};

/// What writing objects and running models usually needs.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        engine::{Budget, Checkpoint, Engine, Flow, Outcome, OutputTimes, Sample},
        error::{Error, ErrorKind, Result},
        model::Model,
        object::{
            Algebraic, Boundary, Canvas, Common, Condition, Constraint, Creator, Crossing,
            Curvature, Derivatives, Diffusion, Discrete, FinalSetup, Guard, Guards, Handler,
            InitialConditions, Input, Jacobian, Level, Memory, Noise, Output, Outputs, Pattern,
            Point, Position, Resource, Setup, SimObject, State, Timer, Velocity,
        },
        output::{Csv, Recording},
        registry::NoiseKind,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
