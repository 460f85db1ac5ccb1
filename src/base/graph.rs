//! Algorithms on directed graphs, which are given as a list of edges for each vertex.

use super::Lists;

/// The vertices that `starts` lead to along `edges`, themselves included.
pub(crate) fn reachable(edges: &Lists<u32>, starts: impl IntoIterator<Item = usize>) -> Vec<bool> {
    let mut is_reached = vec![false; edges.len()];
    let mut stack = Vec::from_iter(starts);
    while let Some(vertex) = stack.pop() {
        if !std::mem::replace(&mut is_reached[vertex], true) {
            stack.extend(edges[vertex].iter().map(|&next| next as usize));
        }
    }
    is_reached
}

/// The length of the longest path to each vertex, by Kahn's topological sort. `readers` is the
/// transpose of `sources`. If there is a cycle, it tells instead which vertices lie on or after one.
pub(crate) fn levels(sources: &Lists<u32>, readers: &Lists<u32>) -> Result<Vec<u32>, Vec<bool>> {
    let count = sources.len();
    let mut waiting: Vec<usize> = (0..count).map(|vertex| sources[vertex].len()).collect();
    let mut ready: Vec<usize> = (0..count).filter(|&vertex| waiting[vertex] == 0).collect();
    let mut levels = vec![0; count];
    while let Some(vertex) = ready.pop() {
        for &reader in &readers[vertex] {
            let reader = reader as usize;
            levels[reader] = levels[reader].max(levels[vertex] + 1);
            waiting[reader] -= 1;
            if waiting[reader] == 0 {
                ready.push(reader);
            }
        }
    }
    if waiting.iter().all(|&count| count == 0) {
        Ok(levels)
    } else {
        Err(waiting.iter().map(|&count| count > 0).collect())
    }
}

/// The strongly connected components, each after those that it reads (Kosaraju's two passes).
pub(crate) fn components(sources: &Lists<u32>) -> Lists<u32> {
    let readers = sources.transposed(sources.len());
    let (mut is_seen, mut finished) = (vec![false; sources.len()], Vec::new());
    (0..sources.len() as u32)
        .for_each(|start| explore(&readers, start, &mut is_seen, &mut finished));
    let (mut components, mut members) = (Lists::default(), Vec::new());
    is_seen.fill(false);
    for &start in finished.iter().rev() {
        explore(sources, start, &mut is_seen, &mut members);
        if !members.is_empty() {
            components.push(members.drain(..));
        }
    }
    components
}

/// Appends the unseen vertices that `start` leads to, each after those that it leads to.
fn explore(edges: &Lists<u32>, start: u32, is_seen: &mut [bool], finished: &mut Vec<u32>) {
    let mut visit = |vertex: u32| {
        (!std::mem::replace(&mut is_seen[vertex as usize], true))
            .then(|| (vertex, edges[vertex as usize].iter()))
    };
    let mut stack = Vec::from_iter(visit(start));
    while let Some((vertex, rest)) = stack.last_mut() {
        match rest.next() {
            Some(&next) => stack.extend(visit(next)),
            None => {
                finished.push(*vertex);
                stack.pop();
            }
        }
    }
}

/// Gives columns that share no row one colour, so that one finite difference serves them all
/// (Curtis, Powell and Reid, 1974). `columns` list their rows, and are coloured greedily.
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
