//! The chain of links in minimal coordinates. It is never timed: it gives a reference that shares
//! nothing with either multibody engine.

use nalgebra::{Matrix2, Vector2};

use super::{Equations, GRAVITY};

/// Links of mass 1, length 1 and inertia 1/12 that start level and swing in the x-z plane. The
/// states are all angles from +x towards +z, then their rates.
pub struct PlanarLinks {
    pub links: usize,
}

impl PlanarLinks {
    /// How far each link's centre has moved, as x, y and z.
    pub fn displacements(&self, y: &[f64]) -> Vec<f64> {
        let mut joint = Vector2::zeros();
        let centres = y[..self.links].iter().map(|angle| {
            let turned = Vector2::new(angle.cos() - 1.0, angle.sin());
            joint += turned;
            joint - 0.5 * turned
        });
        centres.flat_map(|centre| [centre.x, 0.0, centre.y]).collect()
    }
}

impl Equations for PlanarLinks {
    fn start(&self) -> Vec<f64> {
        vec![0.0; 2 * self.links]
    }

    /// The two sides of each joint accelerate alike, which is a block-tridiagonal system for the
    /// joints' forces.
    fn rate(&self, _: f64, y: &[f64], dy: &mut [f64]) {
        let (angles, spins) = y.split_at(self.links);
        let normal = |link: usize| Vector2::new(-angles[link].sin(), angles[link].cos());
        // What the link before adds to a joint's row, once the joints before it are eliminated.
        let (mut block, mut load) = (Matrix2::zeros(), Vector2::new(0.0, -GRAVITY));
        let mut eliminated = Vec::with_capacity(self.links);
        for (link, spin) in spins.iter().enumerate() {
            let normal = normal(link);
            let turning = 3.0 * normal * normal.transpose();
            let (near, far) = (turning + Matrix2::identity(), turning - Matrix2::identity());
            let whirl = 0.5 * spin * spin * Vector2::new(normal.y, -normal.x);
            let inverse = (block + near).try_inverse().expect("the block is positive definite");
            let (alone, by_next) = (inverse * (load - whirl), inverse * far);
            (block, load) = (near - far * by_next, -whirl - far * alone);
            eliminated.push((alone, by_next));
        }
        dy[..self.links].copy_from_slice(spins);
        let mut next = Vector2::zeros();
        for (link, (alone, by_next)) in eliminated.into_iter().enumerate().rev() {
            let force = alone - by_next * next;
            dy[self.links + link] = -6.0 * normal(link).dot(&(force + next));
            next = force;
        }
    }
}
