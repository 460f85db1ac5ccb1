//! Problems and reference solutions from F. Mazzia and C. Magherini, Test Set for Initial Value
//! Problem Solvers, release 2.4, Report 4/2008, Department of Mathematics, University of Bari.

use super::Equations;

/// Robertson's reaction kinetics (section II.10).
pub struct Rober;

impl Rober {
    pub const END_TIME: f64 = 1e11;
    pub const REFERENCE: [f64; 3] =
        [0.2083340149701255e-7, 0.8333360770334713e-13, 0.999999979166505];
}

impl Equations for Rober {
    fn start(&self) -> Vec<f64> {
        vec![1.0, 0.0, 0.0]
    }

    #[inline]
    fn rate(&self, _: f64, y: &[f64], dy: &mut [f64]) {
        let (slow, fast) = (0.04 * y[0] - 1e4 * y[1] * y[2], 3e7 * y[1] * y[1]);
        dy.copy_from_slice(&[-slow, slow - fast, fast]);
    }

    #[inline]
    fn jacobian(&self, y: &[f64], mut add: impl FnMut(usize, usize, f64)) {
        add(0, 0, -0.04);
        add(0, 1, 1e4 * y[2]);
        add(0, 2, 1e4 * y[1]);
        add(1, 0, 0.04);
        add(1, 1, -1e4 * y[2] - 6e7 * y[1]);
        add(1, 2, -1e4 * y[1]);
        add(2, 1, 6e7 * y[1]);
    }
}

/// The light response of a plant's phytochrome (section II.1).
pub struct Hires;

impl Hires {
    pub const END_TIME: f64 = 321.8122;
    #[rustfmt::skip]
    pub const REFERENCE: [f64; 8] = [
        0.7371312573325668e-3, 0.1442485726316185e-3, 0.5888729740967575e-4, 0.1175651343283149e-2,
        0.2386356198831331e-2, 0.6238968252742796e-2, 0.2849998395185769e-2, 0.2850001604814231e-2,
    ];
}

impl Equations for Hires {
    fn start(&self) -> Vec<f64> {
        vec![1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0057]
    }

    #[inline]
    fn rate(&self, _: f64, y: &[f64], dy: &mut [f64]) {
        let binding = 280.0 * y[5] * y[7];
        dy.copy_from_slice(&[
            -1.71 * y[0] + 0.43 * y[1] + 8.32 * y[2] + 0.0007,
            1.71 * y[0] - 8.75 * y[1],
            -10.03 * y[2] + 0.43 * y[3] + 0.035 * y[4],
            8.32 * y[1] + 1.71 * y[2] - 1.12 * y[3],
            -1.745 * y[4] + 0.43 * y[5] + 0.43 * y[6],
            0.69 * y[3] + 1.71 * y[4] - 0.43 * y[5] + 0.69 * y[6] - binding,
            binding - 1.81 * y[6],
            1.81 * y[6] - binding,
        ]);
    }

    #[inline]
    fn jacobian(&self, y: &[f64], mut add: impl FnMut(usize, usize, f64)) {
        let (by_5, by_7) = (280.0 * y[7], 280.0 * y[5]);
        #[rustfmt::skip]
        let entries = [
            (0, 0, -1.71), (0, 1, 0.43), (0, 2, 8.32),
            (1, 0, 1.71), (1, 1, -8.75),
            (2, 2, -10.03), (2, 3, 0.43), (2, 4, 0.035),
            (3, 1, 8.32), (3, 2, 1.71), (3, 3, -1.12),
            (4, 4, -1.745), (4, 5, 0.43), (4, 6, 0.43),
            (5, 3, 0.69), (5, 4, 1.71), (5, 5, -0.43 - by_5), (5, 6, 0.69), (5, 7, -by_7),
            (6, 5, by_5), (6, 6, -1.81), (6, 7, by_7),
            (7, 5, -by_5), (7, 6, 1.81), (7, 7, -by_7),
        ];
        entries.into_iter().for_each(|(row, column, value)| add(row, column, value));
    }
}

/// Van der Pol's oscillator with ε = 1e-6 (section II.8).
pub struct Vdpol;

impl Vdpol {
    pub const END_TIME: f64 = 2.0;
    pub const REFERENCE: [f64; 2] = [1.706167732170483, -0.8928097010247975];
}

impl Equations for Vdpol {
    fn start(&self) -> Vec<f64> {
        vec![2.0, 0.0]
    }

    #[inline]
    fn rate(&self, _: f64, y: &[f64], dy: &mut [f64]) {
        dy.copy_from_slice(&[y[1], 1e6 * ((1.0 - y[0] * y[0]) * y[1] - y[0])]);
    }

    #[inline]
    fn jacobian(&self, y: &[f64], mut add: impl FnMut(usize, usize, f64)) {
        add(0, 1, 1.0);
        add(1, 0, -1e6 * (2.0 * y[0] * y[1] + 1.0));
        add(1, 1, 1e6 * (1.0 - y[0] * y[0]));
    }
}

/// Seven stars of masses 1 to 7 in a plane (section II.6): all x, all z, then their rates.
pub struct Plei;

impl Plei {
    pub const END_TIME: f64 = 3.0;
    #[rustfmt::skip]
    pub const REFERENCE: [f64; 28] = [
        0.3706139143970502, 3.237284092057233, -3.222559032418324, 0.659709145577531,
        0.3425581707156584, 1.562172101400631, -0.7003092922212495,
        -3.943437585517392, -3.27138097397255, 5.225081843456543, -2.59061243497747,
        1.198213693392275, -0.2429682344935824, 1.09144924042898,
        3.417003806314313, 1.354584501625501, -2.590065597810775, 2.025053734714242,
        -1.155815100160448, -0.8072988170223021, 0.595239635420871,
        -3.74124496123401, 0.377345968575063, 0.9386858869551073, 0.3667922227200571,
        -0.347404635380849, 2.344915448180937, -1.947020434263292,
    ];
}

impl Equations for Plei {
    fn start(&self) -> Vec<f64> {
        [
            [3.0, 3.0, -1.0, -3.0, 2.0, -2.0, 2.0],
            [3.0, -3.0, 2.0, 0.0, 0.0, -4.0, 4.0],
            [0.0, 0.0, 0.0, 0.0, 0.0, 1.75, -1.5],
            [0.0, 0.0, 0.0, -1.25, 1.0, 0.0, 0.0],
        ]
        .concat()
    }

    // Not inlined, so that every solver in Rust runs the same machine code.
    #[inline(never)]
    fn rate(&self, _: f64, y: &[f64], dy: &mut [f64]) {
        let (y, mut pull) = (&y[..28], [0.0; 14]);
        for i in 0..7 {
            for j in 0..i {
                let (dx, dz) = (y[j] - y[i], y[7 + j] - y[7 + i]);
                let squared = dx * dx + dz * dz;
                let per_cube = 1.0 / (squared * squared.sqrt());
                let (on_i, on_j) = ((j + 1) as f64 * per_cube, (i + 1) as f64 * per_cube);
                pull[i] += on_i * dx;
                pull[7 + i] += on_i * dz;
                pull[j] -= on_j * dx;
                pull[7 + j] -= on_j * dz;
            }
        }
        dy[..14].copy_from_slice(&y[14..]);
        dy[14..].copy_from_slice(&pull);
    }
}
