//! Solves (shift · M − J) x = M r, with the rows that only say x' = v eliminated.
//!
//! Such a row gives xₚ = (rₚ + xᵥ) / shift. Putting that into the others halves a mechanical system:
//! what is factored is shift · M − J_v − J_p / shift.

mod saved;

pub(crate) use saved::SavedMatrix;

use super::scalar::Scalar;
use super::{Complex, Lists, Lu};

/// Rows of a sparse matrix that multiply the whole right-hand side.
#[derive(Clone, Debug, Default)]
struct Product {
    /// (reduced row, column, value)
    entries: Vec<(u32, u32, f64)>,
}

#[derive(Clone, Debug)]
struct Factors<T> {
    shift: T,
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
    /// Where in the flattened `parts` each entry of J and of M goes.
    jacobian_places: Vec<Option<u32>>,
    mass_places: Vec<Option<u32>>,
    mass: Product,
    coupling: Product,
}

#[derive(Clone, Debug)]
pub(crate) struct Shifted {
    matrices: Matrices,
    real: Factors<f64>,
    complex: Option<Factors<Complex>>,
}

impl Shifted {
    /// `jacobian` and `mass` are the (row, column) of their entries; repeats add up. `velocity_of`
    /// has, for each unknown whose row is to be eliminated, the unknown that is its derivative.
    pub fn new(jacobian: &[(u32, u32)], mass: &[(u32, u32)], velocity_of: &[Option<u32>]) -> Self {
        let kept: Vec<u32> = (0..velocity_of.len() as u32)
            .filter(|&unknown| velocity_of[unknown as usize].is_none())
            .collect();
        let mut reduced = vec![0; velocity_of.len()];
        kept.iter().enumerate().for_each(|(row, &unknown)| reduced[unknown as usize] = row as u32);
        let column_of =
            |unknown: u32| reduced[velocity_of[unknown as usize].unwrap_or(unknown) as usize];

        let is_kept = |(row, _): &&(u32, u32)| velocity_of[*row as usize].is_none();
        let entries = jacobian.iter().chain(mass).filter(is_kept);
        let unsorted = Lists::grouped(
            kept.len(),
            entries.map(|&(row, column)| (column_of(column) as usize, reduced[row as usize])),
        );
        let (mut columns, mut rows) = (Lists::default(), Vec::new());
        for column in 0..kept.len() {
            rows.extend_from_slice(&unsorted[column]);
            rows.sort_unstable();
            rows.dedup();
            columns.push(rows.drain(..));
        }

        let places =
            |entries: &[(u32, u32)], part: &dyn Fn(u32) -> usize, product: &mut Product| {
                let place = |entry @ &(row, column): &(u32, u32)| {
                    let (row, target, part) =
                        (reduced[row as usize], column_of(column) as usize, part(column));
                    let within =
                        columns[target].binary_search(&row).ok().filter(|_| is_kept(&entry))?;
                    if part != 1 {
                        product.entries.push((row, column, 0.0));
                    }
                    Some((3 * (columns.range(target).start + within) + part) as u32)
                };
                entries.iter().map(place).collect()
            };
        let (mut mass_product, mut coupling) = (Product::default(), Product::default());
        let jacobian_part = |column: u32| 1 + usize::from(velocity_of[column as usize].is_some());
        let positions = velocity_of.iter().enumerate().filter(|(_, velocity)| velocity.is_some());
        let matrices = Matrices {
            jacobian_places: places(jacobian, &jacobian_part, &mut coupling),
            mass_places: places(mass, &|_| 0, &mut mass_product),
            eliminated: positions
                .map(|(unknown, _)| (unknown as u32, column_of(unknown as u32)))
                .collect(),
            parts: vec![[0.0; 3]; columns.items().len()],
            mass: mass_product,
            coupling,
            columns,
            kept,
        };
        let real = Factors::new(Lu::new(&matrices.columns), &matrices);
        let mut shifted = Self { matrices, real, complex: None };
        // Sparse factors allocate when they first pivot anyway.
        if matches!(shifted.real.lu, Lu::Dense(_)) {
            shifted.complex_factors();
        }
        shifted
    }

    /// Takes the entries of J and M, in the order of their patterns.
    pub fn update(&mut self, jacobian: &[f64], mass: &[f64]) {
        let Matrices { parts, jacobian_places, mass_places, mass: mass_product, coupling, .. } =
            &mut self.matrices;
        let parts = parts.as_flattened_mut();
        parts.fill(0.0);
        for (places, values, product) in
            [(jacobian_places, jacobian, coupling), (mass_places, mass, mass_product)]
        {
            let mut entries = product.entries.iter_mut();
            for (place, &value) in places.iter().zip(values) {
                let Some(place) = *place else { continue };
                parts[place as usize] += value;
                if place % 3 != 1 {
                    entries.next().into_iter().for_each(|entry| entry.2 = value);
                }
            }
        }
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
        reduced
            .iter_mut()
            .zip(kept)
            .for_each(|(value, &unknown)| *value = vector[unknown as usize]);
        lu.solve(reduced);
        reduced.iter().zip(kept).for_each(|(&value, &unknown)| vector[unknown as usize] = value);
    }

    pub fn factor_complex(&mut self, shift: Complex) -> Result<(), usize> {
        let (matrices, factors) = self.complex_factors();
        factors.factor(matrices, shift)
    }

    /// Replaces r by x.
    pub fn solve(&mut self, vector: &mut [f64]) {
        self.real.solve(
            &self.matrices,
            vector,
            |vector, index| vector[index],
            |vector, index, value| vector[index] = value,
        );
    }

    pub fn solve_complex(&mut self, real: &mut [f64], imaginary: &mut [f64]) {
        let (matrices, factors) = self.complex_factors();
        factors.solve(
            matrices,
            &mut (real, imaginary),
            |(real, imaginary), index| Complex::new(real[index], imaginary[index]),
            |(real, imaginary), index, value| {
                (real[index], imaginary[index]) = (value.re, value.im)
            },
        );
    }

    pub fn forget_pivots(&mut self) {
        self.real.lu.forget_pivots();
        self.complex.iter_mut().for_each(|factors| factors.lu.forget_pivots());
    }

    fn complex_factors(&mut self) -> (&Matrices, &mut Factors<Complex>) {
        let Self { matrices, real, complex } = self;
        (
            matrices,
            complex.get_or_insert_with(|| Factors::new(real.lu.twin(&matrices.columns), matrices)),
        )
    }
}

impl<T: Scalar> Factors<T> {
    fn new(lu: Lu<T>, matrices: &Matrices) -> Self {
        let zeros = |count| vec![T::default(); count];
        Self {
            shift: T::default(),
            lu,
            values: zeros(matrices.parts.len()),
            reduced: zeros(matrices.kept.len()),
        }
    }

    /// 1 / shift. With nothing eliminated, the shift may be zero.
    fn per_shift(&self, matrices: &Matrices) -> T {
        if matrices.eliminated.is_empty() { T::default() } else { self.shift.inverse() }
    }

    fn factor(&mut self, matrices: &Matrices, shift: T) -> Result<(), usize> {
        self.shift = shift;
        self.factor_weighted(matrices, shift, self.per_shift(matrices))
    }

    fn factor_weighted(
        &mut self,
        matrices: &Matrices,
        shift: T,
        per_shift: T,
    ) -> Result<(), usize> {
        for (value, &[mass, direct, coupled]) in self.values.iter_mut().zip(&matrices.parts) {
            *value = shift * mass - T::from(direct) - per_shift * coupled;
        }
        self.lu
            .factor(&matrices.columns, &self.values)
            .map_err(|column| matrices.kept[column] as usize)
    }

    #[inline]
    fn solve<V: ?Sized>(
        &mut self,
        matrices: &Matrices,
        vector: &mut V,
        get: impl Fn(&V, usize) -> T,
        set: impl Fn(&mut V, usize, T),
    ) {
        let (per_shift, reduced) = (self.per_shift(matrices), &mut self.reduced);
        reduced.fill(T::default());
        for &(row, column, value) in &matrices.coupling.entries {
            reduced[row as usize] += get(vector, column as usize) * value;
        }
        reduced.iter_mut().for_each(|value| *value = *value * per_shift);
        for &(row, column, value) in &matrices.mass.entries {
            reduced[row as usize] += get(vector, column as usize) * value;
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
            .zip(&*reduced)
            .for_each(|(&unknown, &value)| set(vector, unknown as usize, value));
    }
}
