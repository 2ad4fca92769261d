//! The images of a job's targets: their reference distances, and which image a pair is.
//!
//! Results carry no shifts. A query's pairs are in order of shift wherever target and distance
//! tie, so the shifts can be found again from the list, by those who want them.

use rayon::prelude::*;

use super::{Lattice, Shift, UNSHIFTED, lattice::for_each_shift};
use crate::{
    Pairs,
    buffer::Buffer,
    search::Job,
    simd::{Real, dispatch},
    vector::{Vector, length, lookup, minus, padded, plus},
};

/// Exceeds the relative error of a reported distance, in either float type.
const REPORTED: f64 = 1e-6;

pub struct Images<'a, F: Real> {
    job: Job<'a, F>,
    lattice: &'a Lattice,
    /// No image that is farther along the lattice can be among the closest.
    horizon: f64,
    rounding: f64,
    /// Below this distance, a pair can only be the nearest image.
    unambiguous: f64,
}

impl<'a, F: Real> Images<'a, F> {
    /// None in open space.
    pub fn of(job: &Job<'a, F>) -> Option<Self> {
        let lattice = job.lattice?;
        let rounding = lattice.rounding(job.largest_coordinate());
        let horizon = job.goal.k.map_or(f64::INFINITY, |k| lattice.covering(k));
        let unambiguous = 0.499 * lattice.least_height() - rounding;
        Some(Self { job: *job, lattice, horizon, rounding, unambiguous })
    }

    pub fn horizon(&self) -> f64 {
        self.horizon
    }

    #[inline(always)]
    fn gap(&self, query: usize, target: usize) -> Vector {
        minus(padded(self.job.queries.row(query)), padded(self.job.targets.row(target)))
    }

    /// The query minus the target's image.
    #[inline(always)]
    pub fn delta(&self, query: usize, target: usize, shift: Shift) -> Vector {
        minus(self.gap(query, target), self.lattice.offset(shift))
    }

    /// The reference distance.
    #[inline(always)]
    pub fn distance(&self, query: usize, target: usize, shift: Shift) -> F {
        F::from_f64(length(self.delta(query, target, shift)))
    }

    /// From a target's row to the query minus that target, with the lookups done beforehand.
    #[inline(always)]
    fn gaps(&self, query: usize) -> impl Fn(u32) -> Vector {
        let (point, target) = (padded(self.job.queries.row(query)), lookup(self.job.targets));
        #[inline(always)]
        move |row| minus(point, target(row))
    }

    /// The images that are within `radius` of their queries.
    pub fn within(&self, radius: F) -> Within<'_, F> {
        let reach = radius.to_f64().min(self.horizon) * (1.0 + REPORTED) + self.rounding;
        Within { images: self, radius, margins: self.lattice.margins(reach) }
    }

    /// The shift of each pair.
    pub fn shifts(&self, pairs: &Pairs<F>) -> Buffer<Shift> {
        const RUN: usize = 256;
        let mut all = Buffer::zeroed_for_threads(pairs.len());
        let (offsets, mut rest) = (pairs.offsets(), &mut *all);
        let runs =
            (0..pairs.queries()).step_by(RUN).map(|first| first..pairs.queries().min(first + RUN));
        let parts: Vec<_> = runs
            .map(|run| (rest.split_off_mut(..offsets[run.end] - offsets[run.start]), run))
            .collect();
        parts.into_par_iter().for_each(|(part, run)| {
            let (part, first) = (part.expect("the runs share out the pairs"), offsets[run.start]);
            for query in run {
                let (targets, distances) = pairs.of(query);
                self.recover(query, targets, distances, &mut part[offsets[query] - first..]);
            }
        });
        all
    }

    /// Writes the shift of each of a query's pairs.
    fn recover(&self, query: usize, targets: &[u32], distances: &[F], shifts: &mut [Shift]) {
        let is_clear = |all, distance: &F| all & (distance.to_f64() < self.unambiguous);
        if distances.iter().fold(true, is_clear) {
            let (gap, lattice) = (self.gaps(query), *self.lattice);
            return dispatch!(_simd => for (shift, &target) in shifts.iter_mut().zip(targets) {
                *shift = lattice.nearest(gap(target));
            });
        }
        // Both sorts are stable, so equal distances stay in order of shift on both sides.
        let (mut places, mut images) = (Vec::from_iter(0..targets.len()), Vec::new());
        places.sort_by_key(|&at| (targets[at], distances[at].to_f64().to_bits()));
        for places in places.chunk_by(|&a, &b| targets[a] == targets[b]) {
            let last = places[places.len() - 1];
            let found = |shift, distance: F| images.push((distance.to_f64().to_bits(), shift));
            self.within(distances[last]).for_each(query, targets[last] as usize, found);
            images.sort_by_key(|&(distance, _)| distance);
            places.iter().zip(images.drain(..)).for_each(|(at, image)| shifts[*at] = image.1);
        }
    }

    /// Appends the delta of each of a query's pairs, row after row. `shifts` is scratch space.
    pub fn push_deltas(
        &self,
        (query, targets, distances): (usize, &[u32], &[F]),
        shifts: &mut Vec<Shift>,
        deltas: &mut Vec<f64>,
    ) {
        shifts.resize(targets.len(), UNSHIFTED);
        self.recover(query, targets, distances, shifts);
        let (gap, lattice) = (self.gaps(query), *self.lattice);
        for (&target, &shift) in targets.iter().zip(&*shifts) {
            // A copy of fixed size needs no call.
            deltas.extend_from_slice(&minus(gap(target), lattice.offset(shift)));
            deltas.truncate(deltas.len() - (3 - self.job.dim()));
        }
    }
}

pub struct Within<'a, F: Real> {
    images: &'a Images<'a, F>,
    radius: F,
    margins: Vector,
}

impl<F: Real> Within<'_, F> {
    /// Visits each allowed image of `target` that is within the radius of `query`, in order of shift.
    #[inline(always)]
    pub fn for_each(&self, query: usize, target: usize, mut visit: impl FnMut(Shift, F)) {
        let Self { images, radius, margins } = *self;
        let is_self = images.job.distinct && query == target;
        let fractions = images.lattice.fractions(images.gap(query, target));
        for_each_shift(minus(fractions, margins), plus(fractions, margins), |shift| {
            let distance = images.distance(query, target, shift);
            if distance <= radius && !(is_self && shift == UNSHIFTED) {
                visit(shift, distance);
            }
        });
    }
}
