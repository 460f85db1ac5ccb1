//! The eigenvalues and eigenvectors of a real matrix.
//!
//! The matrix is permuted to block triangular form, and each diagonal block is balanced and brought
//! to Schur form. Parts that only feed each other thus get their eigenvalues exactly, even equal
//! ones. See Golub and Van Loan, Matrix Computations, sections 7.5 and 7.6.

use nalgebra::{Complex, ComplexField, DMatrix};

use super::schur::schur;
use crate::base::Lists;
use crate::base::graph::components;

type Complex64 = Complex<f64>;

/// A = P D Q T Qᴴ D⁻¹ Pᵀ, for a permutation P, a diagonal D, a unitary Q and a triangular T.
pub(crate) struct Eigen {
    order: Vec<usize>,
    scales: Vec<f64>,
    unitary: DMatrix<Complex64>,
    triangle: DMatrix<Complex64>,
}

impl Eigen {
    /// There is nothing if the QR iteration does not converge.
    pub fn new(matrix: &DMatrix<f64>) -> Option<Self> {
        let size = matrix.nrows();
        let places = (0..size).flat_map(|column| (0..size).map(move |row| (row, column)));
        let readers = Lists::sets(
            size,
            places.filter(|&place| matrix[place] != 0.0).map(|(row, column)| (column, row as u32)),
        );
        let blocks = components(&readers);
        let order: Vec<usize> = blocks.items().iter().map(|&index| index as usize).collect();
        let mut triangle = matrix.select_rows(&order).select_columns(&order);
        let (mut orthogonal, mut scales) = (DMatrix::identity(size, size), vec![1.0; size]);
        for block in
            (0..blocks.len()).map(|block| blocks.range(block)).filter(|block| block.len() > 1)
        {
            let (first, len) = (block.start, block.len());
            balance(&mut triangle, block, &mut scales);
            let (q, t) = schur(triangle.view((first, first), (len, len)).into_owned())?;
            let rows = q.transpose() * triangle.rows(first, len);
            triangle.rows_mut(first, len).copy_from(&rows);
            let columns = triangle.columns(first, len) * &q;
            triangle.columns_mut(first, len).copy_from(&columns);
            triangle.view_mut((first, first), (len, len)).copy_from(&t);
            orthogonal.view_mut((first, first), (len, len)).copy_from(&q);
        }
        let mut made = Self {
            order,
            scales,
            unitary: orthogonal.map(Complex::from),
            triangle: triangle.map(Complex::from),
        };
        let mut first = 0;
        while first + 1 < size {
            let is_pair = triangle[(first + 1, first)] != 0.0;
            if is_pair {
                made.split_pair(
                    first,
                    [0, 1].map(|row| [0, 1].map(|column| triangle[(first + row, first + column)])),
                );
            }
            first += 1 + usize::from(is_pair);
        }
        Some(made)
    }

    /// A real one has an imaginary part of exactly zero.
    pub fn value(&self, index: usize) -> Complex64 {
        self.triangle[(index, index)]
    }

    /// The eigenvector of one value, by back substitution, at no particular scale.
    pub fn vector(&self, index: usize) -> Vec<Complex64> {
        let value = self.value(index);
        let least = f64::EPSILON * value.modulus().max(1e-100);
        let mut own = vec![Complex64::default(); index + 1];
        own[index] = Complex::from(1.0);
        for column in (0..=index).rev() {
            if column < index {
                let gap = value - self.value(column);
                own[column] =
                    if gap.modulus() < least { own[column] / least } else { own[column] / gap };
            }
            // Equal eigenvalues make it grow by up to 1e116 in each row.
            let size = own[column].modulus();
            if size > 1e20 {
                own.iter_mut().for_each(|scalar| *scalar /= size);
            }
            let weight = own[column];
            own[..column]
                .iter_mut()
                .zip(&self.triangle.column(column))
                .for_each(|(own, entry)| *own += weight * entry);
        }
        let mut sum = vec![Complex64::default(); self.order.len()];
        for (column, weight) in self.unitary.column_iter().zip(own) {
            sum.iter_mut().zip(&column).for_each(|(sum, entry)| *sum += weight * entry);
        }
        let mut vector = sum.clone();
        for ((&place, scale), scalar) in self.order.iter().zip(&self.scales).zip(sum) {
            vector[place] = scalar * scale;
        }
        vector
    }

    /// Makes a diagonal block of two rows triangular, by a rotation onto its first eigenvector.
    fn split_pair(&mut self, first: usize, [[a, b], [c, d]]: [[f64; 2]; 2]) {
        let (mean, half) = (0.5 * (a + d), 0.5 * (a - d));
        let square = half * half + b * c;
        let root = if square < 0.0 {
            Complex::new(0.0, (-square).sqrt())
        } else {
            Complex::from(square.sqrt().copysign(half))
        };
        let length = (root + half).modulus().hypot(c);
        let (cosine, sine, second) = ((root + half) / length, c / length, first + 1);
        for column in first..self.order.len() {
            let (upper, lower) = (self.triangle[(first, column)], self.triangle[(second, column)]);
            self.triangle[(first, column)] = cosine.conj() * upper + lower * sine;
            self.triangle[(second, column)] = cosine * lower - upper * sine;
        }
        for matrix in [&mut self.triangle, &mut self.unitary] {
            for row in 0..matrix.nrows() {
                let (left, right) = (matrix[(row, first)], matrix[(row, second)]);
                matrix[(row, first)] = left * cosine + right * sine;
                matrix[(row, second)] = right * cosine.conj() - left * sine;
            }
        }
        self.triangle[(first, first)] = root + mean;
        self.triangle[(second, second)] = -root + mean;
    }
}

/// Scales by powers of two until each row of a block is about as large as its column.
fn balance(matrix: &mut DMatrix<f64>, block: std::ops::Range<usize>, scales: &mut [f64]) {
    for _ in 0..100 {
        let mut is_balanced = true;
        for own in block.clone() {
            let others = block.clone().filter(|&other| other != own);
            let row: f64 = others.clone().map(|other| matrix[(own, other)].abs()).sum();
            let column: f64 = others.map(|other| matrix[(other, own)].abs()).sum();
            let factor = (0.5 * (row / column).log2()).round().clamp(-200.0, 200.0).exp2();
            if column * factor + row / factor < 0.95 * (column + row) {
                matrix.column_mut(own).scale_mut(factor);
                matrix.row_mut(own).unscale_mut(factor);
                scales[own] *= factor;
                is_balanced = false;
            }
        }
        if is_balanced {
            return;
        }
    }
}
