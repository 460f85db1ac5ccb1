//! A synthetic mass-action network of 60 species, whose rate constants span ten decades.

use super::Equations;

const SPECIES: usize = 60;
const REACTIONS: usize = 3 * (SPECIES - 1);

/// Clusters of 1 to 60 units join and split, starting from single units. Each larger cluster
/// forms in three reversible reactions, which conserve the units and obey detailed balance.
pub struct Clusters {
    reactions: Vec<Reaction>,
}

struct Reaction {
    parts: [usize; 2],
    whole: usize,
    joining: f64,
    splitting: f64,
}

/// The fractional part of `index` √`prime`, which fills 0 to 1 evenly and needs no generator.
fn spread(index: usize, prime: f64) -> f64 {
    (index as f64 * prime.sqrt()).fract()
}

impl Clusters {
    pub const END_TIME: f64 = 1.0;
}

impl Default for Clusters {
    fn default() -> Self {
        let balanced = |size: usize| 10f64.powf(-1.0 - 3.0 * spread(size, 5.0));
        let reactions = (1..=REACTIONS).map(|number| {
            let size = 2 + (number - 1) / 3;
            let part = 1 + (spread(number, 2.0) * (size / 2) as f64) as usize;
            let joining = 10f64.powf(10.0 * spread(number, 3.0) - 2.0);
            let splitting = joining * balanced(part) * balanced(size - part) / balanced(size);
            Reaction { parts: [part - 1, size - part - 1], whole: size - 1, joining, splitting }
        });
        Self { reactions: reactions.collect() }
    }
}

impl Equations for Clusters {
    fn start(&self) -> Vec<f64> {
        (0..SPECIES).map(|species| f64::from(species == 0)).collect()
    }

    #[inline]
    fn rate(&self, _: f64, y: &[f64], dy: &mut [f64]) {
        dy.fill(0.0);
        for &Reaction { parts: [a, b], whole, joining, splitting } in &self.reactions {
            let net = joining * y[a] * y[b] - splitting * y[whole];
            dy[a] -= net;
            dy[b] -= net;
            dy[whole] += net;
        }
    }

    /// Only the reference uses it.
    fn jacobian(&self, y: &[f64], mut add: impl FnMut(usize, usize, f64)) {
        for &Reaction { parts: [a, b], whole, joining, splitting } in &self.reactions {
            for (column, slope) in [(a, joining * y[b]), (b, joining * y[a]), (whole, -splitting)] {
                add(a, column, -slope);
                add(b, column, -slope);
                add(whole, column, slope);
            }
        }
    }
}
