//! From compressed columns to a full matrix.

use crate::base::Lists;
use crate::linalg::scalar::Scalar;

/// Writes a matrix out in full, by columns.
#[inline]
pub(super) fn expand<T: Scalar>(columns: &Lists<u32>, values: &[T], entries: &mut [T]) {
    if values.len() == entries.len() {
        return entries.copy_from_slice(values);
    }
    entries.fill(T::default());
    for (index, column) in entries.chunks_exact_mut(columns.len()).enumerate() {
        for (&row, &value) in columns[index].iter().zip(&values[columns.range(index)]) {
            column[row as usize] = value;
        }
    }
}
