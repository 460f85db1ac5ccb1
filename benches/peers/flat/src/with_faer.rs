//! Solves (shift · I − J) x = r with faer's sparse LU, doing the work that simobject does: the rows
//! that say x' = v are eliminated, and the analysis and all buffers are kept between factorisations.

use anyhow::{Result, anyhow};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::lu::{LuRef, NumericLu, SymbolicLu, factorize_symbolic_lu};
use faer::sparse::{SparseColMat, Triplet};
use faer::{Conj, MatMut, Par};

pub struct ShiftedLu {
    shift: f64,
    /// The unknown of each reduced row.
    kept: Vec<usize>,
    /// (position, the reduced row of its velocity)
    eliminated: Vec<(usize, usize)>,
    /// (reduced row, position, entry of J / shift)
    coupling: Vec<(u32, u32, f64)>,
    matrix: SparseColMat<usize, f64>,
    symbolic: SymbolicLu<usize>,
    numeric: NumericLu<usize, f64>,
    scratch: MemBuffer,
    reduced: Vec<f64>,
}

impl ShiftedLu {
    /// `velocity_of` has, for each unknown that is a position, the unknown that is its rate.
    pub fn analyse(
        jacobian: &[(usize, usize, f64)],
        velocity_of: &[Option<usize>],
        shift: f64,
    ) -> Result<Self> {
        let unknowns = 0..velocity_of.len();
        let kept: Vec<usize> = unknowns.clone().filter(|&at| velocity_of[at].is_none()).collect();
        let mut row_of = vec![0; velocity_of.len()];
        kept.iter().enumerate().for_each(|(row, &unknown)| row_of[unknown] = row);
        let mut terms: Vec<_> = (0..kept.len()).map(|row| Triplet::new(row, row, shift)).collect();
        let mut coupling = Vec::new();
        for &(row, column, value) in jacobian.iter().filter(|(row, ..)| velocity_of[*row].is_none())
        {
            terms.push(match velocity_of[column] {
                Some(velocity) => {
                    coupling.push((row_of[row] as u32, column as u32, value / shift));
                    Triplet::new(row_of[row], row_of[velocity], -value / shift)
                }
                None => Triplet::new(row_of[row], row_of[column], -value),
            });
        }
        let matrix = SparseColMat::try_new_from_triplets(kept.len(), kept.len(), &terms)
            .map_err(|error| anyhow!("faer refuses the matrix: {error:?}"))?;
        let symbolic = factorize_symbolic_lu(matrix.symbolic(), Default::default())
            .map_err(|error| anyhow!("faer's analysis failed: {error:?}"))?;
        let for_factors =
            symbolic.factorize_numeric_lu_scratch::<f64>(Par::Seq, Default::default());
        let for_solves = symbolic.solve_in_place_scratch::<f64>(1, Par::Seq);
        Ok(Self {
            eliminated: unknowns.filter_map(|at| Some((at, row_of[velocity_of[at]?]))).collect(),
            scratch: MemBuffer::new(for_factors.or(for_solves)),
            numeric: NumericLu::new(),
            reduced: vec![0.0; kept.len()],
            shift,
            kept,
            coupling,
            matrix,
            symbolic,
        })
    }

    /// The number of unknowns that are factored.
    pub fn size(&self) -> usize {
        self.kept.len()
    }

    pub fn factor(&mut self) -> Result<()> {
        let (matrix, stack) = (self.matrix.as_ref(), MemStack::new(&mut self.scratch));
        self.symbolic
            .factorize_numeric_lu(&mut self.numeric, matrix, Par::Seq, stack, Default::default())
            .map(drop)
            .map_err(|error| anyhow!("faer's factorisation failed: {error:?}"))
    }

    /// Replaces r by x, after a `factor`.
    pub fn solve(&mut self, vector: &mut [f64]) {
        let Self { kept, reduced, .. } = self;
        reduced.iter_mut().zip(&*kept).for_each(|(value, &unknown)| *value = vector[unknown]);
        for &(row, position, weight) in &self.coupling {
            reduced[row as usize] += weight * vector[position as usize];
        }
        LuRef::new_unchecked(&self.symbolic, &self.numeric).solve_in_place_with_conj(
            Conj::No,
            MatMut::from_column_major_slice_mut(reduced, kept.len(), 1),
            Par::Seq,
            MemStack::new(&mut self.scratch),
        );
        for &(position, velocity) in &self.eliminated {
            vector[position] = (vector[position] + reduced[velocity]) / self.shift;
        }
        kept.iter().zip(&*reduced).for_each(|(&unknown, &value)| vector[unknown] = value);
    }
}
