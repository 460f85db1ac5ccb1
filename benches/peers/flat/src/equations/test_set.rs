//! Problems and reference solutions from F. Mazzia and C. Magherini, Test Set for Initial Value
//! Problem Solvers, release 2.4, Report 4/2008, Department of Mathematics, University of Bari.

use std::f64::consts::PI;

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

/// The chemistry of an air pollution model, with 20 species and 25 reactions (section II.2).
pub struct Pollu;

impl Pollu {
    pub const END_TIME: f64 = 60.0;
    #[rustfmt::skip]
    pub const REFERENCE: [f64; 20] = [
        0.5646255480022769e-1, 0.1342484130422339, 0.4139734331099427e-8, 0.5523140207484359e-2,
        0.2018977262302196e-6, 0.1464541863493966e-6, 0.7784249118997964e-1, 0.3245075353396018,
        0.7494013383880406e-2, 0.1622293157301561e-7, 0.1135863833257075e-7, 0.2230505975721359e-2,
        0.208716288279863e-3, 0.1396921016840158e-4, 0.8964884856898295e-2, 0.4352846369330103e-17,
        0.6899219696263405e-2, 0.1007803037365946e-3, 0.1772146513969984e-5, 0.5682943292316392e-4,
    ];
}

impl Equations for Pollu {
    fn start(&self) -> Vec<f64> {
        let mut y = vec![0.0; 20];
        (y[1], y[3], y[6], y[7], y[8], y[16]) = (0.2, 0.04, 0.1, 0.3, 0.01, 0.007);
        y
    }

    #[inline]
    fn rate(&self, _: f64, y: &[f64], dy: &mut [f64]) {
        let y = &y[..20];
        #[rustfmt::skip]
        let r = [
            0.35 * y[0], 26.6 * y[1] * y[3], 1.23e4 * y[4] * y[1], 8.6e-4 * y[6], 8.2e-4 * y[6],
            1.5e4 * y[6] * y[5], 1.3e-4 * y[8], 2.4e4 * y[8] * y[5], 1.65e4 * y[10] * y[1],
            9e3 * y[10] * y[0], 0.022 * y[12], 1.2e4 * y[9] * y[1], 1.88 * y[13],
            1.63e4 * y[0] * y[5], 4.8e6 * y[2], 3.5e-4 * y[3], 0.0175 * y[3], 1e8 * y[15],
            4.44e11 * y[15], 1240.0 * y[16] * y[5], 2.1 * y[18], 5.78 * y[18],
            0.0474 * y[0] * y[3], 1780.0 * y[18] * y[0], 3.12 * y[19],
        ];
        dy.copy_from_slice(&[
            r[1] + r[2] + r[8] + r[10] + r[11] + r[21] + r[24]
                - (r[0] + r[9] + r[13] + r[22] + r[23]),
            r[0] + r[20] - (r[1] + r[2] + r[8] + r[11]),
            r[0] + r[16] + r[18] + r[21] - r[14],
            r[14] - (r[1] + r[15] + r[16] + r[22]),
            2.0 * r[3] + r[5] + r[6] + r[12] + r[19] - r[2],
            r[2] + 2.0 * r[17] - (r[5] + r[7] + r[13] + r[19]),
            r[12] - (r[3] + r[4] + r[5]),
            r[3] + r[4] + r[5] + r[6],
            -r[6] - r[7],
            r[6] + r[8] - r[11],
            r[7] + r[10] - (r[8] + r[9]),
            r[8],
            r[9] - r[10],
            r[11] - r[12],
            r[13],
            r[15] - (r[17] + r[18]),
            -r[19],
            r[19],
            r[22] + r[24] - (r[20] + r[21] + r[23]),
            r[23] - r[24],
        ]);
    }
}

/// A ring modulator, whose circuit rings at a high frequency (section II.3).
pub struct Ringmod;

impl Ringmod {
    pub const END_TIME: f64 = 1e-3;
    #[rustfmt::skip]
    pub const REFERENCE: [f64; 15] = [
        -0.2339057358486745e-1, -0.7367485485540825e-2, 0.2582956709291169, -0.406446572128345,
        -0.4039455665149794, 0.2607966765422943, 0.1106761861269975, 0.2939904342435596e-6,
        -0.2840029933642329e-7, 0.7267198267264553e-3, 0.792948719696084e-3, -0.7255283495698965e-3,
        -0.7941401968526521e-3, 0.7088495416976114e-4, 0.239005907523657e-4,
    ];
}

impl Equations for Ringmod {
    fn start(&self) -> Vec<f64> {
        vec![0.0; 15]
    }

    #[inline]
    fn rate(&self, t: f64, y: &[f64], dy: &mut [f64]) {
        let y = &y[..15];
        let (signal, carrier) = (0.5 * (2e3 * PI * t).sin(), 2.0 * (2e4 * PI * t).sin());
        let diode = |voltage: f64| 40.67286402e-9 * ((17.7493332 * voltage).exp() - 1.0);
        let (q1, q2) = (diode(y[2] - y[4] - y[6] - carrier), diode(y[5] - y[3] - y[6] - carrier));
        let (q3, q4) = (diode(y[3] + y[4] + y[6] + carrier), diode(y[6] - y[2] - y[5] + carrier));
        dy.copy_from_slice(&[
            (y[7] - 0.5 * y[9] + 0.5 * y[10] + y[13] - y[0] / 25e3) / 1.6e-8,
            (y[8] - 0.5 * y[11] + 0.5 * y[12] + y[14] - y[1] / 25e3) / 1.6e-8,
            (y[9] - q1 + q4) / 2e-12,
            (q2 - q3 - y[10]) / 2e-12,
            (y[11] + q1 - q3) / 2e-12,
            (q4 - q2 - y[12]) / 2e-12,
            (q1 + q2 - q3 - q4 - y[6] / 50.0) / 1e-8,
            -y[0] / 4.45,
            -y[1] / 4.45,
            (0.5 * y[0] - y[2] - 17.3 * y[9]) / 5e-4,
            (y[3] - 0.5 * y[0] - 17.3 * y[10]) / 5e-4,
            (0.5 * y[1] - y[4] - 17.3 * y[11]) / 5e-4,
            (y[5] - 0.5 * y[1] - 17.3 * y[12]) / 5e-4,
            (signal - y[0] - 86.3 * y[13]) / 2e-3,
            (-y[1] - 636.3 * y[14]) / 2e-3,
        ]);
    }
}
