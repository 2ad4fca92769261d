//! Where the targets were at the last search, in groups of near ones, and how far they have moved since.

use super::hierarchy::Hierarchy;
use crate::{
    Points, Stamp,
    euclidean::{Outward, distance},
    simd::{MAX_LANES, Real, dispatch},
    tile::Rows,
};

pub struct Ghosts<F> {
    pub stamp: Stamp,
    pub group_size: usize,
    dim: usize,
    /// The targets in the order of their groups.
    points: Vec<F>,
    rows: Vec<u32>,
    /// At least the last move of each target, in that order.
    pub drifts: Vec<F>,
    /// The greatest of each group, and then zeros to fill a vector.
    pub group_drifts: Vec<F>,
    /// What [`Self::spread`] was when the groups were made.
    first_spread: f64,
}

impl<F: Real> Ghosts<F> {
    /// The most memory that the ghosts of `len` targets take.
    pub fn bytes(len: usize, dim: usize) -> usize {
        Hierarchy::<F>::bytes(len, dim).1 + (len + MAX_LANES) * ((dim + 2) * size_of::<F>() + 4)
    }

    pub fn new(targets: &Points<F>, group_size: usize) -> Self {
        let tree = Hierarchy::new(targets);
        let Rows { points, rows, dim } = tree.ordered();
        let mut ghosts = Self {
            stamp: targets.stamp(),
            group_size,
            dim,
            points: points.to_vec(),
            rows: rows.to_vec(),
            drifts: vec![F::ZERO; rows.len()],
            group_drifts: vec![
                F::ZERO;
                rows.len().div_ceil(group_size).next_multiple_of(MAX_LANES)
            ],
            first_spread: 0.0,
        };
        ghosts.first_spread = ghosts.spread();
        ghosts
    }

    #[inline(always)]
    pub fn ordered(&self) -> Rows<'_, F> {
        Rows { points: &self.points, rows: &self.rows, dim: self.dim }
    }

    #[inline(always)]
    pub fn groups(&self) -> usize {
        self.rows.len().div_ceil(self.group_size)
    }

    #[inline(always)]
    pub fn group(&self, group: usize) -> Rows<'_, F> {
        self.ordered()
            .slice(group * self.group_size..self.rows.len().min((group + 1) * self.group_size))
    }

    /// Moves to `targets` and measures the drift. Returns false if they are another set altogether:
    /// of another size, or so rearranged that the groups are no longer near ones.
    pub fn follow(&mut self, targets: &Points<F>) -> bool {
        if (targets.len(), targets.dim()) != (self.rows.len(), self.dim) {
            return false;
        }
        let outward = Outward::new(self.dim);
        dispatch!(simd => for ((ghost, &row), drift) in self.points.chunks_exact_mut(self.dim).zip(&self.rows).zip(&mut self.drifts) {
            *drift = outward.drift(simd, ghost, targets.row(row as usize));
            ghost.copy_from_slice(targets.row(row as usize));
        });
        for (most, drifts) in self.group_drifts.iter_mut().zip(self.drifts.chunks(self.group_size))
        {
            *most = drifts.iter().copied().fold(F::ZERO, F::greater);
        }
        self.stamp = targets.stamp();
        self.spread() <= 2.0 * self.first_spread
    }

    /// Each group's least corner and then its greatest.
    pub fn boxes(&self) -> Vec<F> {
        let corner = |group: usize, pick: fn(F, F) -> F| {
            let points = self.group(group).points;
            (0..self.dim).map(move |axis| {
                points[axis..].iter().copied().step_by(self.dim).fold(points[axis], pick)
            })
        };
        (0..self.groups())
            .flat_map(|group| corner(group, F::lesser).chain(corner(group, F::greater)))
            .collect()
    }

    /// The total distance from each target to the first of its group.
    fn spread(&self) -> f64 {
        let mut spread = 0.0;
        dispatch!(simd => for group in self.points.chunks(self.group_size * self.dim) {
            for point in group.chunks_exact(self.dim).skip(1) {
                spread += distance(simd, point, &group[..self.dim]).to_f64();
            }
        });
        spread
    }
}
