//! A stable sort that is compiled once, for lists whose sorting takes no time to speak of.
//!
//! The standard one is several kilobytes of code for each comparison that it is called with.

use std::cmp::Ordering;

pub(crate) fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let order = sorted_indices(items.len(), &|a, b| compare(&items[a], &items[b]));
    permute(&order, &mut |a, b| items.swap(a, b));
}

pub(crate) fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    sort_by(items, |a, b| key(a).cmp(&key(b)));
}

fn sorted_indices(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by(|&a, &b| compare(a, b));
    order
}

/// Puts the item that was at `order[i]` at `i`.
pub(crate) fn permute(order: &[usize], swap: &mut dyn FnMut(usize, usize)) {
    let mut is_placed = vec![false; order.len()];
    for first in 0..order.len() {
        // Each cycle of the permutation is followed once.
        let mut at = first;
        while !std::mem::replace(&mut is_placed[at], true) && order[at] != first {
            swap(at, order[at]);
            at = order[at];
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_agrees_with_the_standard_sort_also_on_ties() {
        for count in 0..40 {
            let mut items: Vec<_> = (0..count).map(|at| (at * at % 7, at)).collect();
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            super::sort_by_key(&mut items, |item| item.0);
            assert_eq!(items, expected);
        }
    }
}
