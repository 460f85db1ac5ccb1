//! Many short lists in one allocation.

/// Lists stored one after another, as the rows of a sparse matrix are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Lists<T> {
    /// Where each list starts, and where the last one ends.
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }
}

impl<T: Copy + Default> Lists<T> {
    /// `count` lists from pairs of (list, item). Items keep their order.
    pub fn grouped(count: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut starts = vec![0; count + 2];
        pairs.clone().for_each(|(list, _)| starts[list + 2] += 1);
        (2..starts.len()).for_each(|list| starts[list] += starts[list - 1]);
        let mut items = vec![T::default(); starts[count + 1]];
        for (list, item) in pairs {
            items[starts[list + 1]] = item;
            starts[list + 1] += 1;
        }
        starts.pop();
        Self { starts, items }
    }
}

impl<T> Lists<T> {
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.starts.push(self.items.len());
    }

    pub fn clear(&mut self) {
        self.starts.truncate(1);
        self.items.clear();
    }

    pub fn shrink_to_fit(&mut self) {
        self.starts.shrink_to_fit();
        self.items.shrink_to_fit();
    }

    /// The items of all lists.
    #[inline]
    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
    }

    /// Where a list lies among all items.
    #[inline]
    pub fn range(&self, list: usize) -> std::ops::Range<usize> {
        self.starts[list]..self.starts[list + 1]
    }
}

impl Lists<u32> {
    /// As [`grouped`](Self::grouped), but each list is sorted and without repeats.
    pub fn sets(count: usize, pairs: impl Iterator<Item = (usize, u32)> + Clone) -> Self {
        let mut sets = Self::grouped(count, pairs);
        let mut len = 0;
        for list in 0..count {
            let range = sets.range(list);
            sets.items[range.clone()].sort_unstable();
            sets.starts[list] = len;
            for at in range {
                if len == sets.starts[list] || sets.items[len - 1] != sets.items[at] {
                    sets.items[len] = sets.items[at];
                    len += 1;
                }
            }
        }
        sets.starts[count] = len;
        sets.items.truncate(len);
        sets.items.shrink_to_fit();
        sets
    }

    /// Where an item of a sorted list lies among all items.
    pub fn position(&self, list: usize, item: u32) -> usize {
        self.starts[list] + self[list].partition_point(|&other| other < item)
    }

    /// (list, item) for each item.
    pub fn places(&self) -> Vec<(u32, u32)> {
        let mut places = Vec::with_capacity(self.items.len());
        for list in 0..self.len() {
            places.extend(self[list].iter().map(|&item| (list as u32, item)));
        }
        places
    }

    /// For each of `count` values, the lists that hold it.
    pub fn transposed(&self, count: usize) -> Self {
        let pairs = (0..self.len())
            .flat_map(|list| self[list].iter().map(move |&item| (item as usize, list as u32)));
        Self::grouped(count, pairs)
    }
}

impl<T> std::ops::Index<usize> for Lists<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: usize) -> &[T] {
        &self.items[self.range(list)]
    }
}
