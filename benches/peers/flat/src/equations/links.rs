//! The chain of links, without constraints. It is never timed: it gives a reference that shares
//! nothing with the multibody engines.

use nalgebra::{Matrix3, Vector3};

use super::{Equations, GRAVITY};

type Vec3 = Vector3<f64>;

/// Links of mass 1 and length 1 on ball joints, which start in a level plane and hang from the
/// origin. The states are each link's direction and its angular momentum, in the world's axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Links {
    pub count: usize,
    /// Whether the chain meanders and its links spin, or else lies along x and falls in a plane.
    pub is_spatial: bool,
}

impl Links {
    /// About a link's own axis, and across it.
    pub const INERTIA: [f64; 2] = [0.01, 1.0 / 12.0];

    /// A link's angle at the start, from +x towards +y.
    pub fn heading(self, link: usize) -> f64 {
        if self.is_spatial { (0.5 * link as f64).sin() } else { 0.0 }
    }

    /// Every link's rate about its own axis.
    pub fn spin(self) -> f64 {
        if self.is_spatial { 2.0 } else { 0.0 }
    }

    pub fn centres(self, y: &[f64]) -> Vec<Vec3> {
        let mut joint = Vec3::zeros();
        let centres = y.chunks(6).map(|link| {
            joint += direction(link);
            joint - 0.5 * direction(link)
        });
        centres.collect()
    }

    /// How far each link's centre has moved, as x, y and z.
    pub fn displacements(self, y: &[f64]) -> Vec<f64> {
        let pairs = self.centres(y).into_iter().zip(self.centres(&self.start()));
        pairs.flat_map(|(now, first)| <[f64; 3]>::from(now - first)).collect()
    }
}

fn direction(link: &[f64]) -> Vec3 {
    Vec3::from_column_slice(&link[..3])
}

impl Equations for Links {
    fn start(&self) -> Vec<f64> {
        let momentum = Self::INERTIA[0] * self.spin();
        let headings = (0..self.count).map(|link| self.heading(link).sin_cos());
        headings.flat_map(|(y, x)| [x, y, 0.0, momentum * x, momentum * y, 0.0]).collect()
    }

    /// The two sides of each joint accelerate alike, which is a block-tridiagonal system for the
    /// joints' forces.
    fn rate(&self, _: f64, y: &[f64], dy: &mut [f64]) {
        // What the link before adds to a joint's row, once the joints before it are eliminated.
        let (mut block, mut load) = (Matrix3::zeros(), Vec3::new(0.0, 0.0, -GRAVITY));
        let mut eliminated = Vec::with_capacity(self.count);
        for (link, rate) in y.chunks(6).zip(dy.chunks_mut(6)) {
            let along = direction(link);
            let precession = Vec3::from_column_slice(&link[3..]) / Self::INERTIA[1];
            let swing = precession.cross(&along);
            rate[..3].copy_from_slice(swing.as_slice());
            let across = Matrix3::identity() - along * along.transpose();
            let turning = 0.25 / Self::INERTIA[1] * across;
            let (near, far) = (turning + Matrix3::identity(), turning - Matrix3::identity());
            let whirl = 0.5 * precession.cross(&swing);
            let inverse = (block + near).try_inverse().expect("the block is positive definite");
            let (alone, by_next) = (inverse * (load + whirl), inverse * far);
            (block, load) = (near - far * by_next, whirl - far * alone);
            eliminated.push((along, alone, by_next));
        }
        let mut next = Vec3::zeros();
        for ((along, alone, by_next), rate) in eliminated.into_iter().zip(dy.chunks_mut(6)).rev() {
            let force = alone - by_next * next;
            rate[3..].copy_from_slice((0.5 * (force + next).cross(&along)).as_slice());
            next = force;
        }
    }
}
