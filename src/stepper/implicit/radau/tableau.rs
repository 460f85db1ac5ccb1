//! The figures of Radau IIA. They follow from the nodes, which are the zeros of the (s − 1)th
//! derivative of xˢ⁻¹ (x − 1)ˢ, and were computed to 60 digits.

use crate::linalg::vectorized;

/// A method of `S` stages, in the basis that makes the inverse of its matrix block-diagonal.
pub(super) struct Tableau<const S: usize> {
    pub nodes: [f64; S],
    /// The largest |x ∏ (x − node)| from 0 to 1, to two digits, which the error of dense output goes with.
    pub largest_node_product: f64,
    /// That inverse's real eigenvalue, and one of each complex pair.
    pub real: f64,
    pub complex: &'static [(f64, f64)],
    /// From the basis of its eigenvectors to the stages, and back.
    to_stages: [[f64; S]; S],
    to_modes: [[f64; S]; S],
}

pub(super) const ORDER_5: Tableau<3> = Tableau {
    nodes: [0.1550510257216822, 0.6449489742783178, 1.0],
    largest_node_product: 1.8e-2,
    real: 3.637834252744496,
    complex: &[(2.6810828736277523, -3.0504301992474105)],
    to_stages: [
        [0.09443876248897524, -0.1412552950209542, 0.030029194105147424],
        [0.2502131229653333, 0.20412935229379994, -0.3829421127572619],
        [1.0, 1.0, 0.0],
    ],
    to_modes: [
        [4.178718591551905, 0.32768282076106237, 0.5233764454994495],
        [-4.178718591551905, -0.32768282076106237, 0.47662355450055044],
        [0.5028726349457868, -2.571926949855605, 0.5960392048282249],
    ],
};

pub(super) const ORDER_9: Tableau<5> = Tableau {
    nodes: [0.05710419611451768, 0.2768430136381238, 0.5835904323689168, 0.8602401356562195, 1.0],
    largest_node_product: 1.1e-3,
    real: 6.2867047517292765,
    complex: &[(5.70095329867179, -3.2102656003085497), (3.655694325463572, -6.543736899360077)],
    to_stages: [
        [
            0.013576867344947943,
            -0.011478515255229515,
            0.01401985889287541,
            -0.010242047817908826,
            -0.04767387729029572,
        ],
        [
            0.0016179004017190875,
            -0.007668830749180163,
            -0.024708578426518527,
            0.05017286451737106,
            0.09433181918161143,
        ],
        [
            0.07915785334744721,
            0.01939846399882895,
            -0.08180035370375117,
            -0.23053953404341795,
            -0.1027030453801259,
        ],
        [
            0.41225608268046143,
            0.40760117128019907,
            -0.19968242788680252,
            0.37789390224886127,
            -0.46674413033249434,
        ],
        [1.0, 1.0, 0.0, 1.0, 0.0],
    ],
    to_modes: [
        [
            27.697693775684087,
            12.783337911304406,
            3.20848938671343,
            -0.9514904122489162,
            0.7415504960259897,
        ],
        [
            -33.041880213519,
            -17.376953479063566,
            -0.17212906325400557,
            -0.09916977798254265,
            0.5312281158383066,
        ],
        [
            8.611443979875292,
            -9.699991409528808,
            -1.9147286396968743,
            -2.41869200608494,
            1.0474634879353375,
        ],
        [
            5.344186437834912,
            4.593615567759161,
            -3.0363603234594243,
            1.050660190231459,
            -0.27277861186429625,
        ],
        [
            -3.748059807439805,
            3.984965736343885,
            1.0444156416080188,
            -1.1840985681379486,
            0.44991777015678036,
        ],
    ],
};

/// `W` scalars of each of `S` vectors.
type Strip<const S: usize, const W: usize> = [[f64; W]; S];

impl<const S: usize> Tableau<S> {
    /// The weight of each stage in the collocation polynomial at `fraction`, over `fraction`.
    #[inline(always)]
    pub fn slopes(&self, fraction: f64) -> [(usize, f64); S] {
        let mut slopes = [(0, 0.0); S];
        for (stage, slope) in slopes.iter_mut().enumerate() {
            let (mut here, mut at_node) = (1.0, self.nodes[stage]);
            for other in (0..S).filter(|&other| other != stage) {
                here *= fraction - self.nodes[other];
                at_node *= self.nodes[stage] - self.nodes[other];
            }
            *slope = (stage, here * at_node.recip());
        }
        slopes
    }

    /// The weight of each stage in the polynomial's derivative at `fraction`, which is no node.
    pub fn derivatives(&self, fraction: f64) -> [(usize, f64); S] {
        let sum: f64 = self.nodes.iter().map(|node| (fraction - node).recip()).sum();
        self.slopes(fraction).map(|(stage, slope)| {
            (stage, slope * (1.0 + fraction * (sum - (fraction - self.nodes[stage]).recip())))
        })
    }

    /// Turns the stages' rates into the right sides of the modes' equations.
    #[inline(always)]
    pub fn residuals(&self, per_size: f64, stages: &[Vec<f64>], rates: &mut [Vec<f64>]) {
        #[inline(always)]
        fn strip<const S: usize, const W: usize>(
            (tableau, per_size): (&Tableau<S>, f64),
            stages: Strip<S, W>,
            rates: Strip<S, W>,
        ) -> Strip<S, W> {
            let (mut sides, modes) =
                (transform(&tableau.to_modes, rates), transform(&tableau.to_modes, stages));
            add_scaled(&mut sides[0], -tableau.real * per_size, modes[0]);
            for pair in 0..S / 2 {
                let ((re, im), first) = (tableau.complex[pair], 1 + 2 * pair);
                add_scaled(&mut sides[first], -re * per_size, modes[first]);
                add_scaled(&mut sides[first], im * per_size, modes[first + 1]);
                add_scaled(&mut sides[first + 1], -im * per_size, modes[first]);
                add_scaled(&mut sides[first + 1], -re * per_size, modes[first + 1]);
            }
            sides
        }
        in_strips!(strip((self, per_size), stages, rates));
    }

    /// Adds the modes' updates to the stages.
    #[inline(always)]
    pub fn update(&self, modes: &[Vec<f64>], stages: &mut [Vec<f64>]) {
        #[inline(always)]
        fn strip<const S: usize, const W: usize>(
            tableau: &Tableau<S>,
            modes: Strip<S, W>,
            mut stages: Strip<S, W>,
        ) -> Strip<S, W> {
            let updates = transform(&tableau.to_stages, modes);
            (0..S).for_each(|stage| add_scaled(&mut stages[stage], 1.0, updates[stage]));
            stages
        }
        in_strips!(strip(self, modes, stages));
    }
}

/// Replaces each strip of `target` by what `kernel` makes of it and of the same strip of `source`.
macro_rules! in_strips {
    ($kernel:ident($context:expr, $source:ident, $target:ident)) => {
        let (source, target, len) = (&$source[..S], &mut $target[..S], $source[0].len());
        if len >= 4 {
            vectorized!(_ => for at in (0..len - 3).step_by(4) {
                store(target, at, $kernel::<S, 4>($context, load(source, at), load(target, at)));
            });
        }
        if len % 4 >= 2 {
            let at = len / 4 * 4;
            store(target, at, $kernel::<S, 2>($context, load(source, at), load(target, at)));
        }
        if len % 2 == 1 {
            let at = len - 1;
            store(target, at, $kernel::<S, 1>($context, load(source, at), load(target, at)));
        }
    };
}
use in_strips;

#[inline(always)]
fn load<const S: usize, const W: usize>(vectors: &[Vec<f64>], at: usize) -> Strip<S, W> {
    let mut strip = [[0.0; W]; S];
    for (scalars, vector) in strip.iter_mut().zip(vectors) {
        scalars.copy_from_slice(&vector[at..at + W]);
    }
    strip
}

#[inline(always)]
fn store<const S: usize, const W: usize>(vectors: &mut [Vec<f64>], at: usize, strip: Strip<S, W>) {
    for (scalars, vector) in strip.iter().zip(vectors) {
        vector[at..at + W].copy_from_slice(scalars);
    }
}

#[inline(always)]
fn add_scaled<const W: usize>(sum: &mut [f64; W], weight: f64, term: [f64; W]) {
    for lane in 0..W {
        sum[lane] += weight * term[lane];
    }
}

#[inline(always)]
fn transform<const S: usize, const W: usize>(
    matrix: &[[f64; S]; S],
    strip: Strip<S, W>,
) -> Strip<S, W> {
    // Adding to −0 changes nothing, so it compiles to nothing.
    let mut product = [[-0.0; W]; S];
    for (sum, row) in product.iter_mut().zip(matrix) {
        for (&weight, &term) in row.iter().zip(&strip) {
            add_scaled(sum, weight, term);
        }
    }
    product
}
