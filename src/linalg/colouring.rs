//! Groups columns that share no row, so that one difference serves a whole group.

use super::Lists;

/// A colour for each column, by the greedy rule. `columns` list their rows.
pub(crate) fn colour_columns(columns: &Lists<u32>, row_count: usize) -> Vec<usize> {
    // For each row, a bit for each colour that it already has.
    let mut used: Vec<Vec<u64>> = vec![Vec::new(); row_count];
    let colour = |column: usize| {
        let rows = &columns[column];
        let taken = |word: usize| {
            rows.iter().fold(0, |bits, &row| bits | used[row as usize].get(word).unwrap_or(&0))
        };
        let (word, bits) = (0..)
            .map(|word| (word, taken(word)))
            .find(|(_, bits)| *bits != u64::MAX)
            .unwrap_or_default();
        for &row in rows {
            let words = &mut used[row as usize];
            words.resize(words.len().max(word + 1), 0);
            words[word] |= 1 << bits.trailing_ones();
        }
        64 * word + bits.trailing_ones() as usize
    };
    (0..columns.len()).map(colour).collect()
}
