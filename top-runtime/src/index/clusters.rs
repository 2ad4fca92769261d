//! The paper's landmarks: the centers of a few rounds of Lloyd's algorithm.

use std::{
    ops::Range,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use crate::{
    Points, Totals, Work,
    buffer::{Buffer, footprint},
    kernels::Dense,
    search::{Job, Searcher},
    simd::Real,
    sums::{Terms, folds_bytes},
    tile::task_bytes,
};

const LLOYD_ROUNDS: usize = 5;

/// The number of landmarks that the paper gives a set of `len` points.
pub fn paper_landmarks(len: usize) -> usize {
    ((2.0 * (len as f64).sqrt()).round() as usize).min(len).max(1)
}

/// A set's landmarks, and each point's closest one.
pub struct Clusters<F: Real> {
    pub centers: Points<'static, F>,
    pub labels: Buffer<u32>,
    /// Each point's distance from its landmark.
    pub radii: Buffer<F>,
}

impl<F: Real> Clusters<F> {
    /// The most memory that finding and keeping them takes.
    pub fn bytes(len: usize, dim: usize, count: usize) -> usize {
        let tasks = task_bytes::<F>(len, dim, 1);
        footprint(4 * len)
            + footprint(len * size_of::<F>())
            + 2 * count * dim * size_of::<F>()
            + folds_bytes(count, dim)
            + tasks
    }

    /// `count` landmarks, at least one and at most one a point. The last assignment is the
    /// landmark distance of each point; the rounds before it are setup.
    pub fn new(set: &Points<F>, count: usize, work: &mut Work) -> Self {
        let (len, dim, mut random) = (set.len(), set.dim(), fastrand::Rng::with_seed(0));
        let starts = (0..count)
            .flat_map(|at| set.row(random.usize(at * len / count..(at + 1) * len / count)));
        let centers =
            Points::new(starts.copied().collect::<Vec<_>>(), dim).expect("these are whole rows");
        let mut clusters =
            Self { centers, labels: Buffer::zeroed(len), radii: Buffer::zeroed(len) };
        for _ in 0..LLOYD_ROUNDS {
            work.setup_distances += clusters.assign(set);
            let terms =
                Terms { values: set.as_slice(), dim, magnitudes: set.magnitudes(), weights: None };
            let totals = Totals::of_terms(terms, Some(&clusters.labels), count);
            totals.write_means(clusters.centers.as_mut_slice());
        }
        work.setup_distances += clusters.assign(set) - len as u64;
        work.landmark_distances += len as u64;
        clusters
    }

    fn assign(&mut self, set: &Points<F>) -> u64 {
        let (labels, radii) = (self.labels.shared::<AtomicU32>(), self.radii.shared::<F::Atomic>());
        let work = Dense.search(&Job::labelling(set, &self.centers), &|batch| {
            for (row, centers, distances) in batch.lists() {
                labels[row].store(centers[0], Relaxed);
                distances[0].store(&radii[row]);
            }
        });
        work.distances
    }
}

/// The points of each landmark in order of their distance from it, which Principles VI and VII walk.
pub struct Rings<F> {
    pub rows: Vec<u32>,
    pub radii: Vec<F>,
    starts: Vec<usize>,
}

impl<F: Real> Rings<F> {
    pub fn bytes(len: usize, count: usize) -> usize {
        len * (4 + size_of::<F>()) + 8 * (count + 1)
    }

    pub fn new(clusters: &Clusters<F>) -> Self {
        let (labels, radii) = (&*clusters.labels, &*clusters.radii);
        let mut rows: Vec<u32> = (0..labels.len() as u32).collect();
        rows.sort_unstable_by_key(|&row| {
            (labels[row as usize], radii[row as usize].to_f64().to_bits(), row)
        });
        let start =
            |center: usize| rows.partition_point(|&row| (labels[row as usize] as usize) < center);
        let starts = (0..=clusters.centers.len()).map(start).collect();
        Self { radii: rows.iter().map(|&row| radii[row as usize]).collect(), rows, starts }
    }

    /// The places of one landmark's points.
    #[inline(always)]
    pub fn of(&self, center: usize) -> Range<usize> {
        self.starts[center]..self.starts[center + 1]
    }
}
