//! Scenario files, which describe a model and its run in XML.
//!
//! A [`Scenario`] is a file that has been read, and a [`Catalog`] has the types that it may name.
//! [`Scenario::prepare`] makes a [`Run`] of the two, with an engine at the start. The
//! [guide](crate::guide::scenarios) describes the format.
//!
//! ```
//! use simobject::scenario::{Catalog, Scenario};
//!
//! let scenario = Scenario::parse("fall.xml", r#"
//!     <Contents>
//!       <OBJECTS><Lib SimObject="Body/3DBody" Name="stone" Mass="2"/></OBJECTS>
//!       <INTEGRATION><Engine TOutput="0, 2"/></INTEGRATION>
//!     </Contents>"#)?;
//! let mut run = scenario.prepare(&Catalog::stock())?;
//! run.engine.advance_to(run.end_time)?;
//! assert!((run.engine.read("stone.Pos")?[2] - 19.62).abs() < 1e-9);
//! # Ok::<(), simobject::Error>(())
//! ```

mod build;
mod catalog;
mod columns;
mod definition;
mod describe;
mod document;
mod error;
mod include;
mod initial;
#[cfg(feature = "cli")]
mod inputs;
mod parametric;
mod params;
mod prepare;
mod probe;
mod resolver;
mod settings;
mod start;
mod stock;
mod substitute;
mod times;
mod value;
mod xml;

pub use catalog::{Catalog, Entry};
pub use definition::Scenario;
#[cfg(feature = "cli")]
pub(crate) use inputs::Certainty;
pub use prepare::Run;
pub use start::Start;
