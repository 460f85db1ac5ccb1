//! Solves (shift · M − J) x = M r, with the rows that only say x' = v eliminated.
//!
//! Such a row gives xₚ = (rₚ + xᵥ) / shift. Putting that into the others halves a mechanical system:
//! what is factored is shift · M − J_v − J_p / shift.
//!
//! A matrix may have more unknowns than the vectors that it solves for. Those are its border: M has
//! no columns for them, and their part of the solution is dropped.

mod multiple;
mod product;
mod saved;

pub(crate) use multiple::ColumnScratch;
use product::Product;
pub(crate) use saved::SavedMatrix;

use super::scalar::Scalar;
use super::{Complex, Group, Lu, vectorized};
use crate::base::Lists;

#[derive(Clone, Debug)]
struct Factors<T: Scalar> {
    shift: T,
    /// 1 / shift, or zero if nothing is eliminated.
    per_shift: T,
    lu: Lu<T>,
    values: Vec<T>,
    reduced: Vec<T>,
}

#[derive(Clone, Debug)]
struct Matrices {
    /// The unknown of each reduced row.
    kept: Vec<u32>,
    /// (eliminated unknown, the reduced row of its velocity)
    eliminated: Vec<(u32, u32)>,
    columns: Lists<u32>,
    /// For each entry of `columns`: of M, of J, and of J in the column of the position.
    parts: Vec<[f64; 3]>,
    /// For J and for M: (an entry, where it goes in the flattened `parts`).
    places: [Vec<(u32, u32)>; 2],
    mass: Product,
    coupling: Product,
}

#[derive(Clone, Debug)]
pub(crate) struct IterationMatrix {
    matrices: Matrices,
    real: Factors<f64>,
    complex: Vec<Factors<Complex>>,
}

impl IterationMatrix {
    /// `jacobian` and `mass` are the (row, column) of their entries; repeats add up. `velocity_of`
    /// has, for each unknown whose row is to be eliminated, the unknown that is its derivative.
    pub fn new(jacobian: &[(u32, u32)], mass: &[(u32, u32)], velocity_of: &[Option<u32>]) -> Self {
        Self::with_groups(jacobian, mass, velocity_of, &[])
    }

    /// With `groups` for all unknowns that are not eliminated, it is factored as a mechanism's
    /// saddle-point matrix.
    pub fn with_groups(
        jacobian: &[(u32, u32)],
        mass: &[(u32, u32)],
        velocity_of: &[Option<u32>],
        groups: &[Group],
    ) -> Self {
        let kept: Vec<u32> = (0..velocity_of.len() as u32)
            .filter(|&unknown| velocity_of[unknown as usize].is_none())
            .collect();
        let mut reduced = vec![0; velocity_of.len()];
        kept.iter().enumerate().for_each(|(row, &unknown)| reduced[unknown as usize] = row as u32);
        let column_of =
            |unknown: u32| reduced[velocity_of[unknown as usize].unwrap_or(unknown) as usize];

        let is_kept = |(row, _): &&(u32, u32)| velocity_of[*row as usize].is_none();
        let entries = jacobian.iter().chain(mass).filter(is_kept);
        let columns = Lists::sets(
            kept.len(),
            entries.map(|&(row, column)| (column_of(column) as usize, reduced[row as usize])),
        );

        let scatter = |entries: &[(u32, u32)], part: &dyn Fn(u32) -> usize| {
            let (mut places, mut product) = (Vec::with_capacity(entries.len()), Vec::new());
            for (&(row, column), entry) in entries.iter().zip(0..).filter(|(at, _)| is_kept(at)) {
                let (row, target) = (reduced[row as usize], column_of(column) as usize);
                let place = 3 * columns.position(target, row) + part(column);
                places.push((entry, place as u32));
                if part(column) != 1 {
                    product.push((row, column, entry));
                }
            }
            (places, Product::new(kept.len(), &product))
        };
        let jacobian_part = |column: u32| 1 + usize::from(velocity_of[column as usize].is_some());
        let (jacobian_places, coupling) = scatter(jacobian, &jacobian_part);
        let (mass_places, mass_product) = scatter(mass, &|_| 0);
        let positions = velocity_of.iter().enumerate().filter(|(_, velocity)| velocity.is_some());
        let matrices = Matrices {
            places: [jacobian_places, mass_places],
            eliminated: positions
                .map(|(unknown, _)| (unknown as u32, column_of(unknown as u32)))
                .collect(),
            parts: vec![[0.0; 3]; columns.items().len()],
            mass: mass_product,
            coupling,
            columns,
            kept,
        };
        let groups: Vec<Group> = groups.iter().map(|group| group.renumbered(&reduced)).collect();
        let lu = match groups[..] {
            [] if 4 * matrices.eliminated.len() >= 3 * matrices.kept.len() => {
                Lu::mechanical(&matrices.columns)
            }
            [] => Lu::new(&matrices.columns),
            _ => Lu::saddle(&matrices.columns, &groups),
        };
        let real = Factors::new(lu, &matrices);
        Self { matrices, real, complex: Vec::new() }
    }

    /// Takes the entries of J and M, in the order of their patterns.
    pub fn update(&mut self, jacobian: &[f64], mass: &[f64]) {
        let Matrices { parts, places, mass: mass_product, coupling, .. } = &mut self.matrices;
        let parts = parts.as_flattened_mut();
        parts.fill(0.0);
        for (places, values) in places.iter().zip([jacobian, mass]) {
            for &(entry, place) in places {
                parts[place as usize] += values[entry as usize];
            }
        }
        coupling.update(jacobian);
        mass_product.update(mass);
    }

    /// Gives the unknown that has no pivot, if the matrix is singular.
    pub fn factor(&mut self, shift: f64) -> Result<(), usize> {
        self.real.factor(&self.matrices, shift)
    }

    /// Factors `mass_weight` · M − J_v − `position_weight` · J_p, for [`Self::solve_forces`].
    pub fn factor_weighted(&mut self, mass_weight: f64, position_weight: f64) -> Result<(), usize> {
        self.real.factor_weighted(&self.matrices, mass_weight, position_weight)
    }

    /// Solves with the factored matrix itself. The eliminated scalars are left as they are.
    pub fn solve_forces(&mut self, vector: &mut [f64]) {
        let (kept, Factors { lu, reduced, .. }) = (&self.matrices.kept, &mut self.real);
        for (value, &unknown) in reduced.iter_mut().zip(kept) {
            *value = vector.get(unknown as usize).copied().unwrap_or(0.0);
        }
        lu.solve(reduced);
        for (&value, &unknown) in reduced.iter().zip(kept) {
            if let Some(scalar) = vector.get_mut(unknown as usize) {
                *scalar = value;
            }
        }
    }

    pub fn factor_complex(&mut self, slot: usize, shift: Complex) -> Result<(), usize> {
        let (matrices, factors) = self.complex_factors(slot);
        factors.factor(matrices, shift)
    }

    /// Replaces r by x.
    pub fn solve(&mut self, vector: &mut [f64]) {
        if self.matrices.is_plain() {
            return self.real.lu.solve(vector);
        }
        self.real.solve(
            &self.matrices,
            (vector.len(), vector),
            |vector, index| vector[index],
            |vector, index, value| vector[index] = value,
        );
    }

    pub fn solve_complex(&mut self, slot: usize, real: &mut [f64], imaginary: &mut [f64]) {
        let (matrices, factors) = self.complex_factors(slot);
        if matrices.is_plain() {
            for ((value, &re), &im) in factors.reduced.iter_mut().zip(&*real).zip(&*imaginary) {
                *value = Complex::new(re, im);
            }
            factors.lu.solve(&mut factors.reduced);
            for ((value, re), im) in factors.reduced.iter().zip(real).zip(imaginary) {
                (*re, *im) = (value.re, value.im);
            }
            return;
        }
        factors.solve(
            matrices,
            (real.len(), &mut (real, imaginary)),
            |(real, imaginary), index| Complex::new(real[index], imaginary[index]),
            |(real, imaginary), index, value| {
                (real[index], imaginary[index]) = (value.re, value.im)
            },
        );
    }

    /// Whether factoring takes as long as ten solves or more.
    pub fn is_costly(&self) -> bool {
        self.matrices.kept.len() > 50
            && matches!(self.real.lu, Lu::Dense(_) | Lu::Sparse(_, Some(_)))
    }

    /// Whether J is like that of diffusion, whose fast modes decay without swinging. Two unknowns
    /// swing, at about the root of the product of their entries, if those have opposite signs.
    pub fn is_diffusive(&self) -> bool {
        let Matrices { columns, parts, .. } = &self.matrices;
        let entry = |column: usize, row: u32| {
            let within = columns[column].binary_search(&row);
            within.map_or(0.0, |within| parts[columns.range(column).start + within][1])
        };
        let (mut decay, mut squared_swing) = (0.0_f64, 0.0_f64);
        for column in 0..columns.len() {
            decay = decay.max(-entry(column, column as u32));
            for (&row, part) in columns[column].iter().zip(&parts[columns.range(column)]) {
                if row as usize > column && part[1] != 0.0 {
                    let product = part[1] * entry(row as usize, column as u32);
                    squared_swing = squared_swing.max(-product);
                }
            }
        }
        self.matrices.is_plain() && squared_swing.sqrt() < 0.01 * decay
    }

    pub fn forget_pivots(&mut self) {
        self.real.lu.forget_pivots();
        self.complex.iter_mut().for_each(|factors| factors.lu.forget_pivots());
    }

    #[inline]
    fn complex_factors(&mut self, slot: usize) -> (&Matrices, &mut Factors<Complex>) {
        if slot >= self.complex.len() {
            self.make_slots(slot + 1);
        }
        (&self.matrices, &mut self.complex[slot])
    }

    /// Makes scratch for at least this many complex factors.
    #[cold]
    pub fn make_slots(&mut self, count: usize) {
        let Self { matrices, real, complex } = self;
        complex.resize_with(count.max(complex.len()), || {
            Factors::new(real.lu.twin(&matrices.columns), matrices)
        });
    }
}

impl Matrices {
    /// Whether nothing is eliminated and M is the identity.
    fn is_plain(&self) -> bool {
        self.eliminated.is_empty() && self.mass.is_identity
    }
}

impl<T: Scalar> Factors<T> {
    fn new(lu: Lu<T>, matrices: &Matrices) -> Self {
        let zeros = |count| vec![T::default(); count];
        Self {
            shift: T::default(),
            per_shift: T::default(),
            lu,
            values: zeros(matrices.parts.len()),
            reduced: zeros(matrices.kept.len()),
        }
    }

    /// With nothing eliminated, the shift may be zero.
    fn set_shift(&mut self, matrices: &Matrices, shift: T) {
        self.shift = shift;
        if !matrices.eliminated.is_empty() {
            self.per_shift = shift.inverse();
        }
    }

    fn factor(&mut self, matrices: &Matrices, shift: T) -> Result<(), usize> {
        self.set_shift(matrices, shift);
        self.factor_weighted(matrices, shift, self.per_shift)
    }

    fn factor_weighted(
        &mut self,
        matrices: &Matrices,
        shift: T,
        per_shift: T,
    ) -> Result<(), usize> {
        vectorized!(_ => for (value, part) in self.values.iter_mut().zip(&matrices.parts) {
            let [mass, direct, coupled] = *part;
            *value = shift * mass - T::from(direct) - per_shift * coupled;
        });
        self.lu
            .factor(&matrices.columns, &self.values)
            .map_err(|column| matrices.kept[column] as usize)
    }

    #[inline(never)]
    fn solve<V: ?Sized>(
        &mut self,
        matrices: &Matrices,
        (len, vector): (usize, &mut V),
        get: impl Fn(&V, usize) -> T,
        set: impl Fn(&mut V, usize, T),
    ) {
        let (per_shift, reduced) = (self.per_shift, &mut self.reduced[..]);
        let right = |index| get(vector, index);
        matrices.mass.multiply(right, reduced, |value, product| *value = product);
        if !matrices.eliminated.is_empty() {
            matrices.coupling.multiply(right, reduced, |value, sum| *value += sum * per_shift);
        }
        self.lu.solve(reduced);
        for &(position, velocity) in &matrices.eliminated {
            set(
                vector,
                position as usize,
                (get(vector, position as usize) + reduced[velocity as usize]) * per_shift,
            );
        }
        matrices
            .kept
            .iter()
            .zip(&reduced[..len - matrices.eliminated.len()])
            .for_each(|(&unknown, &value)| set(vector, unknown as usize, value));
    }
}
