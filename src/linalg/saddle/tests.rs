use super::*;

/// Bodies of six unknowns, on joints of five rows. A joint of a body to itself holds it to the ground.
struct Mechanism {
    lu: SaddleLu,
    jacobian: (Vec<(u32, u32)>, Vec<f64>),
    masses: Vec<f64>,
    size: usize,
}

fn noise(index: usize) -> f64 {
    ((index + 1) as f64).powi(2).sin()
}

impl Mechanism {
    fn new(bodies: usize, joints: &[[usize; 2]]) -> Self {
        let (mut groups, mut places, mut values) = (Vec::new(), Vec::new(), Vec::new());
        (0..bodies)
            .for_each(|body| Group::extend(&mut groups, 6 * body..6 * body + 6, body, false));
        for (joint, ends) in joints.iter().enumerate() {
            let rows = 6 * bodies + 5 * joint..6 * bodies + 5 * joint + 5;
            Group::extend(&mut groups, rows.clone(), bodies + joint, true);
            for column in ends.iter().flat_map(|body| 6 * body..6 * body + 6) {
                for row in rows.clone() {
                    let value = noise(values.len());
                    places.extend([(row as u32, column as u32), (column as u32, row as u32)]);
                    values.extend([value, 0.5 * value]);
                }
            }
        }
        let size = 6 * bodies + 5 * joints.len();
        let diagonal: Vec<_> = (0..6 * bodies as u32).map(|row| (row, row)).collect();
        Self {
            lu: SaddleLu::new(&places, &diagonal, &vec![None; size], &groups).unwrap(),
            jacobian: (places, values),
            masses: (0..6 * bodies).map(|row| 2.0 + noise(row)).collect(),
            size,
        }
    }

    fn factor(&mut self) -> bool {
        self.lu.factor((&self.jacobian.1, 1.0), (&self.masses, 1.0), 1e-10)
    }

    fn relative_residual(&mut self) -> f64 {
        assert!(self.factor());
        let mut residual: Vec<f64> = (0..self.size).map(noise).collect();
        let mut found = residual.clone();
        self.lu.solve(&mut found);
        (0..self.masses.len()).for_each(|row| residual[row] -= self.masses[row] * found[row]);
        for (&(row, column), value) in self.jacobian.0.iter().zip(&self.jacobian.1) {
            residual[row as usize] += value * found[column as usize];
        }
        let largest = |of: &[f64]| of.iter().fold(0.0, |most, value| value.abs().max(most));
        largest(&residual) / largest(&found)
    }
}

#[test]
fn chains_trees_stars_and_loops_are_solved_with_linear_fill() {
    let tree = |count: usize, parent: fn(usize) -> usize| -> Vec<_> {
        (0..count).map(|body| [parent(body), body]).collect()
    };
    for count in [20, 2000] {
        let chain = tree(count, |body| body.saturating_sub(1));
        let shapes = [
            ("ring", [&chain[..], &[[count - 1, 0]]].concat()),
            ("chain", chain),
            ("tree", tree(count, |body| body / 2)),
            ("bush", tree(count, |body| body / 9)),
            ("star", tree(count, |_| 0)),
        ];
        for (name, joints) in shapes {
            let mut mechanism = Mechanism::new(count, &joints);
            let (residual, values) = (mechanism.relative_residual(), mechanism.lu.factors().len());
            assert!(residual < 1e-9 && values < 600 * count, "{name}: {residual:e}, {values}");
        }
    }
}

#[test]
fn a_pivot_that_vanishes_is_noticed() {
    let mut massless = Mechanism::new(2, &[[0, 0], [0, 1]]);
    massless.masses[7] = 0.0;
    assert!(!massless.factor());
    assert!(!Mechanism::new(1, &[[0, 0], [0, 0]]).factor(), "ten rows on six unknowns");
}
