//! Vector operations, each in one pass over memory.

/// `scale · Σ weight · vectors[index]` over `terms` of (index, weight).
#[derive(Clone, Copy)]
pub(crate) struct Sum<'a> {
    pub scale: f64,
    pub terms: &'a [(usize, f64)],
    pub vectors: &'a [Vec<f64>],
}

impl Sum<'_> {
    /// `out = self`
    pub fn write(self, out: &mut [f64]) {
        self.apply(None, out);
    }

    /// `out = base + self`, where the terms are summed first so that the base rounds only once.
    pub fn add_to(self, base: &[f64], out: &mut [f64]) {
        self.apply(Some(base), out);
    }

    fn apply(self, base: Option<&[f64]>, out: &mut [f64]) {
        macro_rules! fused {
            ($($count:literal)*) => {
                match self.terms.len() {
                    $($count => self.fused::<$count>(base, out),)*
                    _ => self.general(base, out),
                }
            };
        }
        fused!(1 2 3 4 5 6 7 8 9 10 11 12)
    }

    fn fused<const N: usize>(self, base: Option<&[f64]>, out: &mut [f64]) {
        let len = out.len();
        let weights: [f64; N] = std::array::from_fn(|term| self.scale * self.terms[term].1);
        let mut vectors: [&[f64]; N] = [&[]; N];
        for (vector, term) in vectors.iter_mut().zip(self.terms) {
            *vector = &self.vectors[term.0];
        }
        for vector in &vectors {
            assert!(vector.len() >= len);
        }
        let sum = |index: usize| {
            let mut sum = weights[0] * vectors[0][index];
            for term in 1..N {
                sum += weights[term] * vectors[term][index];
            }
            sum
        };
        match base {
            Some(base) => {
                let base = &base[..len];
                (0..len).for_each(|index| out[index] = base[index] + sum(index));
            }
            None => (0..len).for_each(|index| out[index] = sum(index)),
        }
    }

    fn general(self, base: Option<&[f64]>, out: &mut [f64]) {
        for (index, out) in out.iter_mut().enumerate() {
            let terms = self.terms.iter();
            let sum: f64 = terms.map(|&(j, w)| self.scale * w * self.vectors[j][index]).sum();
            *out = base.map_or(sum, |base| base[index] + sum);
        }
    }
}

/// Whether no value is NaN or infinite.
#[inline]
pub(crate) fn all_finite(values: &[f64]) -> bool {
    // 0·x is ±0 for a finite x and NaN otherwise. Or-ing the bits vectorises; a branch would not.
    let mark = |value: f64| (value * 0.0).to_bits();
    let (chunks, rest) = values.as_chunks::<16>();
    let mut lanes = [0; 16];
    for chunk in chunks {
        lanes.iter_mut().zip(chunk).for_each(|(lane, &value)| *lane |= mark(value));
    }
    let marks = lanes.into_iter().chain(rest.iter().map(|&value| mark(value)));
    marks.fold(0, |bits, mark| bits | mark) << 1 == 0
}

/// Whether two vectors are the same, bit for bit.
pub(crate) fn same_bits(a: &[f64], b: &[f64]) -> bool {
    a.iter().map(|a| a.to_bits()).eq(b.iter().map(|b| b.to_bits()))
}
