//! Many runs of one model, with varied values and noise.

mod execute;
mod results;
mod shard;
mod stored;
mod study;
mod tally;
mod values;

pub use results::{Ending, RunResult, Summary};
pub use shard::Shard;
pub use stored::StoredEnsemble;
pub use study::{Case, Ensemble};
pub use values::Values;
