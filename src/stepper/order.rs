//! The order conditions of Runge-Kutta methods, one for each rooted tree.

/// The highest order that can be checked.
pub(super) const HIGHEST_ORDER: u32 = 14;

struct Tree {
    order: u32,
    density: f64,
    /// The tree's elementary weight at each stage, and that times the matrix.
    weights: Vec<f64>,
    integrated: Vec<f64>,
    /// Children are attached in the order of their index, so that each tree is made once.
    last_child: usize,
}

/// The order, up to `limit`, of the method with these `rows` and `weights`. Entries past the end
/// of a row are zero.
pub(super) fn order_of(rows: &[Vec<f64>], weights: &[f64], limit: u32) -> u32 {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let tree = |order, density, weights: Vec<f64>, last_child| {
        let integrated = rows.iter().map(|row| dot(row, &weights)).collect();
        Tree { order, density, weights, integrated, last_child }
    };
    // Published tableaus are often rounded to ten digits or so.
    let holds = |tree: &Tree| (dot(weights, &tree.weights) * tree.density - 1.0).abs() < 1e-7;
    let mut trees = vec![tree(1, 1.0, vec![1.0; rows.len()], 0)];
    let mut starts = vec![0, 0, 1];
    for order in 1..=limit.min(HIGHEST_ORDER) {
        if order > 1 {
            for trunk in 0..trees.len() {
                let child_order = (order - trees[trunk].order) as usize;
                for child in
                    starts[child_order].max(trees[trunk].last_child)..starts[child_order + 1]
                {
                    let (u, v) = (&trees[trunk], &trees[child]);
                    let density = u.density / f64::from(u.order) * f64::from(order) * v.density;
                    let product = u.weights.iter().zip(&v.integrated).map(|(a, b)| a * b).collect();
                    trees.push(tree(order, density, product, child));
                }
            }
            starts.push(trees.len());
        }
        if !trees[starts[order as usize]..].iter().all(holds) {
            return order - 1;
        }
    }
    limit.min(HIGHEST_ORDER)
}
