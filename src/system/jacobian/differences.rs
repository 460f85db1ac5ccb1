//! Differences objects alone, in private scratch, several of a batch at a time.
//!
//! Central differences are taken with a step that suits values of about 1 or more. Where the
//! second difference shows that step to be too long, they are taken again with one that suits the
//! value itself. So a zero input next to a large force is not lost in rounding, and a concentration
//! of 1e-13 is not stepped over.

use std::ops::Range;

use crate::base::difference::{
    Estimate, forward, forward_of_order_two, power_of_two_below, step_for,
};
use crate::linalg::all_finite;
use crate::object::store::Call;
use crate::object::{Faults, Target};
use crate::system::{Batch, CompiledModel, Equations};

/// Columns that one pair of evaluations differences together.
#[derive(Clone, Debug)]
pub(super) struct Colour {
    pub target: Target,
    pub out_len: usize,
    pub columns: Vec<u32>,
    /// Each entry is a scalar of the target, and an index into `columns`.
    pub entries: Vec<(u32, u32)>,
}

/// Some members of a batch, at one point.
#[derive(Clone)]
pub(super) struct Subjects<'a> {
    pub model: &'a Equations<'a>,
    pub batch: usize,
    pub members: Range<usize>,
    /// The workspace's values.
    pub values: &'a [f64],
    pub time: f64,
    pub typical: f64,
}

impl Subjects<'_> {
    fn batch(&self) -> &Batch {
        &self.model.batches[self.batch]
    }
}

/// Each buffer has an equal share for each subject.
#[derive(Clone, Default)]
pub(super) struct Differencer {
    /// An object's states and then its inputs: as they are, and as they are being evaluated.
    base: Vec<f64>,
    trial: Vec<f64>,
    rows: Vec<u32>,
    /// What the target writes below, at and above the point.
    results: [Vec<f64>; 3],
    steps: Vec<f64>,
    tangent: Vec<f64>,
    spill: Vec<f64>,
    faults: Faults,
    pub estimates: Vec<Estimate>,
    sharper: Vec<f64>,
    /// A long step is kept where a short one agrees with it to this part. Rows that cancel each
    /// other then keep the same step, and so the same rounding.
    pub agreement: f64,
}

impl Differencer {
    /// `sizes` has, for each batch, how many members are handled together and how many columns each has.
    pub fn new(model: &CompiledModel, sizes: &[(usize, usize)]) -> Self {
        let most = |share: &dyn Fn(&Batch, usize) -> usize| {
            let batches = model.batches.iter().zip(sizes);
            batches
                .map(|(batch, &(chunk, columns))| chunk * share(batch, columns))
                .max()
                .unwrap_or(0)
        };
        let scalars = most(&|batch, columns| batch.interface.state_len() + columns);
        let results =
            most(&|batch, _| batch.interface.targets().map(|(_, width)| width).max().unwrap_or(0));
        let buffer = |capacity| Vec::with_capacity(capacity);
        Self {
            base: buffer(scalars),
            trial: buffer(scalars),
            rows: Vec::with_capacity(most(&|batch, _| batch.row_len())),
            results: [results; 3].map(buffer),
            steps: buffer(scalars),
            tangent: buffer(scalars),
            spill: buffer(results),
            faults: Faults::default(),
            estimates: Vec::with_capacity(results),
            sharper: buffer(results),
            agreement: 0.0,
        }
    }

    /// Copies the subjects' states and inputs.
    pub fn load(&mut self, subjects: &Subjects) {
        let (batch, values) = (subjects.batch(), subjects.values);
        self.base.clear();
        self.rows.clear();
        for member in subjects.members.clone() {
            self.rows.extend([member as u32, self.base.len() as u32]);
            self.base.extend_from_slice(
                &values[batch.first_state(member)..][..batch.interface.state_len()],
            );
            for (&offset, input) in batch.row(member)[2..].iter().zip(&batch.interface.inputs) {
                self.rows.push(self.base.len() as u32);
                self.base.extend_from_slice(&values[offset as usize..][..input.width]);
            }
        }
        self.trial.clone_from(&self.base);
    }

    /// Evaluates a target at the point itself, which must come before its differences.
    pub fn centre(&mut self, subjects: &Subjects, target: Target, out_len: usize) {
        self.evaluate(subjects, (target, out_len), subjects.time, 1);
    }

    /// Fills `estimates` with the colour's entries, subject by subject.
    pub fn difference(&mut self, subjects: &Subjects, colour: &Colour) {
        self.estimates.clear();
        self.straddle(subjects, colour, |size| step_for(size.max(1.0)));
        for subject in 0..subjects.members.len() {
            for &entry in &colour.entries {
                self.estimates.push(self.estimate(colour, subject, entry));
            }
        }
        if self.estimates.iter().all(|estimate| estimate.is_trusted()) {
            return;
        }
        let fine =
            |size: f64| step_for(size.max(subjects.typical)).min(step_for(size.max(1.0)) / 64.0);
        self.straddle(subjects, colour, fine);
        for index in 0..self.estimates.len() {
            let (subject, entry) =
                (index / colour.entries.len(), colour.entries[index % colour.entries.len()]);
            let mut fine = self.estimate(colour, subject, entry);
            fine.noise += self.agreement * fine.value.abs();
            self.estimates[index] = self.estimates[index].refined(fine);
        }
    }

    /// The slope of each of the target's scalars from a one-sided difference, subject by subject.
    ///
    /// It is only for a colour of one plain state, and gives nothing where a slope is not finite.
    /// The tolerances say what change of a state is small, so what rounding hides here is too
    /// little to slow Newton's method. Nothing says that of an input.
    pub fn forward(&mut self, subjects: &Subjects, colour: &Colour) -> Option<&[f64]> {
        let (interface, &[column]) = (&subjects.batch().interface, &colour.columns[..]) else {
            return None;
        };
        let scalar =
            interface.scalar_of_column(column as usize).filter(|&at| at < interface.state_len())?;
        let share = self.base.len() / subjects.members.len();
        self.steps.clear();
        for at in (scalar..self.base.len()).step_by(share) {
            let step = step_for(self.base[at].abs().max(subjects.typical)) / 32.0;
            self.trial[at] = self.base[at] + step;
            self.steps.push(step);
        }
        self.evaluate(subjects, (colour.target, colour.out_len), subjects.time, 2);
        (scalar..self.base.len()).step_by(share).for_each(|at| self.trial[at] = self.base[at]);
        let [_, centre, slopes] = &mut self.results;
        let sides =
            slopes.chunks_exact_mut(colour.out_len).zip(centre.chunks_exact(colour.out_len));
        for ((slopes, centre), step) in sides.zip(&self.steps) {
            let per_step = step.recip();
            slopes
                .iter_mut()
                .zip(centre)
                .for_each(|(slope, centre)| *slope = (*slope - centre) * per_step);
        }
        all_finite(slopes).then_some(slopes)
    }

    /// Adds the error of truncation to what each estimate allows. The two sides of an odd function
    /// agree, so they hide that error, which for |u| u at 0 is the whole of the estimate.
    ///
    /// An estimate from the fine step has a 64th of that error at most. Any estimate also has the
    /// rounding of terms that cancel in its result, which may be as large as the largest result. One
    /// from the fine step allows what longer steps give, as far as that rounding explains it.
    pub fn allow_for_truncation(&mut self, subjects: &Subjects, colour: &Colour) {
        let entry_of = |index: usize| {
            (index / colour.entries.len(), colour.entries[index % colour.entries.len()])
        };
        let largest = self.results[1].iter().fold(0.0, |size: f64, value| size.max(value.abs()));
        let shortest = self.steps.iter().copied().fold(f64::INFINITY, f64::min);
        let rounding = 64.0 * f64::EPSILON * largest / shortest;
        self.straddle(subjects, colour, |size| step_for(size.max(1.0)));
        let long_rounding = 2.0 * f64::EPSILON * largest / self.steps[0];
        self.sharper.clear();
        for (subject, entry) in (0..self.estimates.len()).map(entry_of) {
            self.sharper.push(self.estimate(colour, subject, entry).value);
        }
        // Rounding can make a shorter step agree by chance, so a longer one is tried too.
        for (multiple, weight) in [(0.25, 2.0), (4.0, 0.5)] {
            self.straddle(subjects, colour, |size| multiple * step_for(size.max(1.0)));
            for index in 0..self.estimates.len() {
                let (subject, entry) = entry_of(index);
                let (long, own) = (self.sharper[index], self.estimates[index].value);
                let change = weight * (self.estimate(colour, subject, entry).value - long).abs();
                if change.is_finite() {
                    self.estimates[index].bend += match own == long {
                        true => change + long_rounding,
                        false => (2.0 * (own - long).abs() + change).min(rounding) + change / 32.0,
                    };
                }
            }
        }
    }

    /// Replaces the estimates by Richardson's extrapolation from two long steps, which has less
    /// rounding, wherever that agrees with them.
    pub fn sharpen(&mut self, subjects: &Subjects, colour: &Colour) {
        self.sharper.clear();
        self.sharper.resize(self.estimates.len(), 0.0);
        for (multiple, weight) in [(256.0, 4.0 / 3.0), (512.0, -1.0 / 3.0)] {
            self.straddle(subjects, colour, |_| multiple * step_for(1.0));
            for index in 0..self.sharper.len() {
                let (subject, entry) =
                    (index / colour.entries.len(), colour.entries[index % colour.entries.len()]);
                self.sharper[index] += weight * self.estimate(colour, subject, entry).value;
            }
        }
        for (estimate, &sharper) in self.estimates.iter_mut().zip(&self.sharper) {
            if (sharper - estimate.value).abs() <= 1e-8 * estimate.value.abs().max(1.0) {
                estimate.value = sharper;
            }
        }
        self.lengthen(subjects, colour);
    }

    /// A term that is linear in a large value, such as a gear's in a shaft's angle, loses digits to
    /// rounding in any short step. A long step has them all, and is used wherever it agrees.
    fn lengthen(&mut self, subjects: &Subjects, colour: &Colour) {
        /// Below this size the short steps lose less than Richardson's extrapolation does.
        const LARGE: f64 = 64.0;
        let share = self.base.len() / subjects.members.len();
        let largest = |of: &[f64]| of.iter().fold(0.0, |size: f64, value| size.max(value.abs()));
        if largest(&self.base) < LARGE {
            return;
        }
        self.straddle(subjects, colour, |size| power_of_two_below(size.max(LARGE) / LARGE));
        for index in 0..self.estimates.len() {
            let (subject, entry) =
                (index / colour.entries.len(), colour.entries[index % colour.entries.len()]);
            let (long, short) =
                (self.estimate(colour, subject, entry), self.estimates[index].value);
            let rounding = 8.0 * f64::EPSILON * largest(&self.base[subject * share..][..share]);
            if (long.value - short).abs()
                <= rounding * short.abs().max(1.0) / (256.0 * step_for(1.0))
                && long.bend <= 8.0 * rounding * short.abs().max(1.0)
            {
                self.estimates[index].value = long.value;
            }
        }
    }

    /// The first subject in which one of `rows` has changed, by more than rounding, in the last
    /// difference.
    pub fn changed(&self, colour: &Colour, rows: &[u32]) -> Option<usize> {
        let [minus, centre, plus] = &self.results;
        (0..centre.len() / colour.out_len).find(|subject| {
            rows.iter()
                .map(|&row| subject * colour.out_len + row as usize)
                .any(|at| (plus[at] - minus[at]).abs() > 1e-13 + 1e-11 * centre[at].abs())
        })
    }

    /// Fills `estimates` with each scalar's partial in time, from two later times within `room`.
    pub fn difference_in_time(
        &mut self,
        subjects: &Subjects,
        (target, out_len): (Target, usize),
        room: f64,
    ) {
        let time = subjects.time;
        let step =
            (time + (room / 8192.0).max(8.0 * f64::EPSILON * time.abs()).min(0.25 * room)) - time;
        self.evaluate(subjects, (target, out_len), time + step, 0);
        self.evaluate(subjects, (target, out_len), time + 2.0 * step, 2);
        let [near, centre, far] = &self.results;
        self.estimates.clear();
        self.estimates.extend(centre.iter().zip(near).zip(far).map(|((&centre, &near), &far)| {
            // After an edge at this very time, the slope beyond it is the one that the step meets.
            let is_edge = (near - centre).abs() > 100.0 * (far - near).abs();
            let value = if is_edge {
                forward(near, far, step)
            } else {
                forward_of_order_two([centre, near, far], step)
            };
            let middle = Estimate::new([centre, near, far], step);
            // With no room to look ahead, or a wall there, nothing is known.
            Estimate {
                value: if value.is_finite() { value } else { 0.0 },
                noise: 4.0 * middle.noise,
                bend: 4.0 * middle.bend,
            }
        }));
    }

    #[inline]
    fn estimate(&self, colour: &Colour, subject: usize, (row, column): (u32, u32)) -> Estimate {
        let at = subject * colour.out_len + row as usize;
        Estimate::new(
            self.results.each_ref().map(|results| results[at]),
            self.steps[subject * colour.columns.len() + column as usize],
        )
    }

    /// Evaluates on both sides of the point, with the steps that `step` gives for a value's size.
    fn straddle(&mut self, subjects: &Subjects, colour: &Colour, step: impl Fn(f64) -> f64) {
        let interface = &subjects.model.batches[subjects.batch].interface;
        let share = self.base.len() / subjects.members.len();
        self.steps.clear();
        for base in self.base.chunks_exact(share.max(1)) {
            let size = |&column: &u32| {
                interface.scalar_of_column(column as usize).map_or(1.0, |scalar| base[scalar].abs())
            };
            self.steps.extend(colour.columns.iter().map(size).map(&step));
        }
        for (side, sign) in [(0, -1.0), (2, 1.0)] {
            self.displace(subjects, colour, sign);
            self.evaluate(subjects, (colour.target, colour.out_len), subjects.time, side);
        }
        self.displace(subjects, colour, 0.0);
    }

    fn displace(&mut self, subjects: &Subjects, colour: &Colour, sign: f64) {
        let interface = &subjects.batch().interface;
        let share = self.base.len() / subjects.members.len();
        let subjects = self.base.chunks_exact(share).zip(self.trial.chunks_exact_mut(share));
        for ((base, trial), steps) in subjects.zip(self.steps.chunks_exact(colour.columns.len())) {
            self.tangent.clear();
            for (&column, step) in colour.columns.iter().zip(steps) {
                match interface.scalar_of_column(column as usize) {
                    Some(scalar) => trial[scalar] = base[scalar] + sign * step,
                    None => {
                        self.tangent.resize(interface.rate_len(), 0.0);
                        self.tangent[column as usize] = sign * step;
                    }
                }
            }
            for state in interface.states.iter().filter(|_| !self.tangent.is_empty()) {
                if let Some(policy) = state.declaration.policy() {
                    let scalars = state.scalars.clone();
                    policy.retract(
                        &base[scalars.clone()],
                        &self.tangent[state.rates.clone()],
                        &mut trial[scalars],
                    );
                }
            }
        }
    }

    /// An object that rejects or fails such a point gives NaN.
    fn evaluate(
        &mut self,
        subjects: &Subjects,
        (target, out_len): (Target, usize),
        time: f64,
        side: usize,
    ) {
        let (model, batch, row_len) =
            (subjects.model, subjects.batch(), subjects.batch().row_len());
        let Self { trial: values, rows, results, spill, faults, .. } = self;
        let frame = &model.frame(batch, faults);
        let objects = &model.parameters(batch).objects;
        let mut call = |rows: &[u32], out: &mut [f64]| {
            let call = Call {
                time,
                values,
                rows,
                row_len,
                out,
                out_len,
                spill,
                frame,
                stores: &model.held.stores,
            };
            match target {
                Target::Ode => objects.ode(call),
                Target::Group(group) => objects.outputs(group, call),
            }
            faults.take().is_none()
        };
        let out = &mut results[side];
        out.resize(subjects.members.len() * out_len, 0.0);
        if !call(rows, out) {
            for (row, out) in rows.chunks_exact(row_len).zip(out.chunks_exact_mut(out_len)) {
                if !call(row, out) {
                    out.fill(f64::NAN);
                }
            }
        }
    }
}
