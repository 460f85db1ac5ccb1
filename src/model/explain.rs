//! Puts names to the indices that a failure carries.

use super::plan::Batch;
use super::schedule::Work;
use super::{Plan, PortRef};
use crate::error::{Error, ErrorKind};
use crate::object::UNDECLARED;
use crate::object::interface::Space;
use crate::stepper::{Cause, Setback};

/// One scalar of a state or a port.
pub(crate) struct Scalar {
    pub port: PortRef,
    /// `object.Name[index]`
    pub path: String,
}

impl Plan {
    /// The state whose derivative has this index.
    pub fn rate_scalar(&self, rate: usize) -> Scalar {
        let (batch, member, within) = self.rate_owner(rate);
        let states = &batch.interface.states;
        let index = states.partition_point(|state| state.rates.end <= within);
        let port = PortRef { object: batch.objects[member], space: Space::State, index };
        let rates = &states[index].rates;
        Scalar { port, path: self.directory.scalar_path(port, within - rates.start, rates.len()) }
    }

    /// The state or output at this offset in the workspace. Sums and constants have no name.
    pub fn signal_scalar(&self, offset: usize) -> Option<Scalar> {
        let (port, scalar) = if offset < self.constants.start {
            let batch =
                &self.batches[self.batches.partition_point(|batch| batch.states.end <= offset)];
            let (states, len) = (&batch.interface.states, batch.interface.state_len());
            let (member, within) =
                ((offset - batch.states.start) / len, (offset - batch.states.start) % len);
            let index = states.partition_point(|state| state.scalars.end <= within);
            let port = PortRef { object: batch.objects[member], space: Space::State, index };
            (port, within - states[index].scalars.start)
        } else if offset >= self.constants.end {
            let run = self.schedule.run_at(offset).part_at(offset);
            let Work::Outputs { batch, group } = run.work else { return None };
            let (batch, member) =
                (&self.batches[batch as usize], self.schedule.table[run.rows.start]);
            let (index, scalar) =
                batch.interface.output_at(group as usize, offset - run.out.start)?;
            (
                PortRef { object: batch.objects[member as usize], space: Space::Output, index },
                scalar,
            )
        } else {
            return None;
        };
        Some(Scalar {
            port,
            path: self.directory.scalar_path(port, scalar, self.directory.width(port)),
        })
    }

    /// The error for a setback that ends the run, without its time.
    pub fn explain(&self, setback: Setback) -> Error {
        let about =
            |scalar: Scalar, kind, message| self.directory.port_error(scalar.port, kind, message);
        match setback.cause {
            Cause::Fatal(error) | Cause::Unmet(error) => error,
            Cause::Singular { rate } | Cause::NoConvergence { rate, .. }
                if rate >= self.rate_len() =>
            {
                let residual = self.coupling.owner_of_row(rate - self.rate_len()).residual;
                let message = format!(
                    "the constraint `{}` cannot be solved for",
                    self.directory.path(residual)
                );
                let help = "the mechanism may be locked or at a dead point, or a body in it may have no mass";
                self.directory.port_error(residual, ErrorKind::Singular, message).with_help(help)
            }
            Cause::Rejected { object, reason } => {
                let message =
                    format!("{} rejects the point: {reason}", self.directory.describe(object));
                Error::new(ErrorKind::Rejected, message)
                    .with_object(&self.directory.objects[object].name)
            }
            Cause::RateNotFinite { rate, value, signal } => {
                let scalar = self.rate_scalar(rate);
                let message = format!("the derivative of `{}` is {value}", scalar.path);
                let error = about(scalar, ErrorKind::NotFinite, message);
                match signal.and_then(|signal| self.signal_scalar(signal)) {
                    Some(source) => error
                        .with_help(format!("it comes from `{}`, which is not finite", source.path)),
                    None => error,
                }
            }
            Cause::StateNotFinite { state } => match self.signal_scalar(state) {
                Some(scalar) => {
                    let message = format!("the state `{}` overflows", scalar.path);
                    about(scalar, ErrorKind::NotFinite, message)
                }
                None => Error::new(ErrorKind::NotFinite, "a state overflows"),
            },
            Cause::JacobianNotFinite { object } => {
                let error = Error::new(ErrorKind::NotFinite, "its Jacobian is not finite");
                self.directory.blame(
                    object,
                    error.with_help("it cannot be evaluated on either side of this point"),
                )
            }
            Cause::NoConvergence { report, rate } => {
                let scalar = self.rate_scalar(rate);
                let message = format!("{report}; it is largest in `{}`", scalar.path);
                about(scalar, ErrorKind::NoConvergence, message)
                    .with_help("shorten the step, allow more iterations, or turn step control on")
            }
            Cause::Singular { rate } => {
                let scalar = self.rate_scalar(rate);
                let message = format!("the matrix is singular in the column of `{}`", scalar.path);
                let error = about(scalar, ErrorKind::Singular, message);
                if self.is_coupled() {
                    error.with_help("its mass may be zero in a direction that no constraint holds")
                } else {
                    error
                }
            }
        }
    }

    /// Follows values that are not finite upstream from a derivative, to where they first appear.
    pub(super) fn source_of_nan(&self, rate: usize, values: &[f64]) -> Option<usize> {
        let first_bad = |start: u32, width: usize| {
            let scalars = values.get(start as usize..).filter(|_| start != UNDECLARED)?;
            Some(start as usize + scalars[..width].iter().position(|value| !value.is_finite())?)
        };
        let bad_input = |batch: &Batch, row: &[u32]| {
            row[2..]
                .iter()
                .zip(&batch.interface.inputs)
                .find_map(|(&at, input)| first_bad(at, input.width))
        };
        let (batch, member, _) = self.rate_owner(rate);
        let mut source = bad_input(batch, batch.row(member))?;
        while source >= self.constants.end {
            let run = self.schedule.run_at(source).part_at(source);
            let row = &self.schedule.table[run.rows];
            let upstream = match run.work {
                Work::Solve => None,
                Work::Sum => row.iter().find_map(|&term| first_bad(term, run.out_len)),
                Work::Outputs { batch, .. } => bad_input(&self.batches[batch as usize], row),
            };
            let Some(upstream) = upstream else { break };
            source = upstream;
        }
        Some(source)
    }

    /// Whether a derivative depends on the solve for accelerations, without being one of them.
    pub(super) fn rate_is_late(&self, rate: usize) -> bool {
        let (batch, member, _) = self.rate_owner(rate);
        batch.is_late
            && batch.row(member)[2..]
                .iter()
                .any(|&input| input as usize >= self.schedule.solved.start)
    }

    /// The batch and member that a derivative belongs to, and its index among that object's.
    fn rate_owner(&self, rate: usize) -> (&Batch, usize, usize) {
        let batch = &self.batches[self.batches.partition_point(|batch| batch.rates.end <= rate)];
        let (within, len) = (rate - batch.rates.start, batch.interface.rate_len());
        (batch, within / len, within % len)
    }
}
