//! The paper's definitions for sets that stay put: 1L1M, 1L2M, 2L1M and 2L2M.
//!
//! With a landmark L among the targets, |d(q, L) − d(t, L)| ≤ d(q, t) ≤ d(q, L) + d(t, L). With two
//! marks, d(q, L) is not computed but lies within d(q, Lq) of d(Lq, L), for the query's own landmark
//! Lq. With two levels, landmarks of landmarks are tried first.

mod visit;

use rayon::prelude::*;

use crate::{
    Landmarks, Points, Stamp, Work,
    buffer::{Buffer, footprint},
    euclidean::{Outward, distance},
    index::clusters::{Clusters, Rings},
    search::{Job, Searcher, Sink},
    simd::{MAX_LANES, Real, dispatch},
    tile::{self, Rows},
};
use visit::Visit;

/// Query landmarks make it two marks, and top-level ones two levels.
pub struct Balls<F: Real> {
    landmarks: Landmarks,
    /// Whether the order within a group may end its scan early.
    ordered: bool,
    index: Option<Index<F>>,
}

/// Landmarks with what lies around each.
struct Level<F: Real> {
    centers: Points<'static, F>,
    rings: Rings<F>,
    /// At least the distance from each landmark to any target under it.
    reach: Vec<F>,
}

struct Index<F: Real> {
    stamps: [Stamp; 2],
    /// The targets in the order of `low`'s rings.
    targets: Vec<F>,
    low: Level<F>,
    top: Option<Level<F>>,
    /// The queries' own landmarks. With one mark, each query is its own anchor.
    anchors: Option<Clusters<F>>,
    /// The distance from each anchor to each landmark of the highest level.
    table: Buffer<F>,
    /// The queries, with those of one landmark together.
    order: Vec<u32>,
}

impl<F: Real> Balls<F> {
    pub fn new(landmarks: Landmarks, ordered: bool) -> Self {
        Self { landmarks, ordered, index: None }
    }

    /// The number of stored distances, and the most memory in use apart from the tiles'.
    pub fn size(
        queries: usize,
        targets: usize,
        dim: usize,
        landmarks: Landmarks,
    ) -> (usize, usize) {
        let Landmarks { query, target, top } = landmarks;
        let (anchors, residuals) = if query > 0 { (query, queries) } else { (queries, 0) };
        let (columns, lower) = if top > 0 { (top, target) } else { (target, 0) };
        let level = |len, count| {
            if count > 0 {
                Clusters::<F>::bytes(len, dim, count) + Rings::<F>::bytes(len, count)
            } else {
                0
            }
        };
        let levels = level(targets, target) + level(target, top) + level(queries, query);
        let spans = rayon::current_num_threads()
            * (target + top)
            * 2
            * (2 * MAX_LANES * size_of::<F>() + 64);
        let table = footprint(anchors.saturating_mul(columns * size_of::<F>()));
        (
            targets + lower + residuals + anchors * columns,
            table.saturating_add(levels + targets * dim * size_of::<F>() + 8 * queries + spans),
        )
    }
}

impl<F: Real> Level<F> {
    /// `reach(row)` is how far the targets under a point of `set` lie from it.
    fn new(set: &Points<F>, count: usize, reach: impl Fn(usize) -> F, work: &mut Work) -> Self {
        let (clusters, outward) = (Clusters::new(set, count, work), Outward::new(set.dim()));
        let rings = Rings::new(&clusters);
        let farthest = |center| {
            rings
                .of(center)
                .map(|at| outward.above(rings.radii[at] + reach(rings.rows[at] as usize)))
                .fold(F::ZERO, F::greater)
        };
        Self { reach: (0..count).map(farthest).collect(), centers: clusters.centers, rings }
    }
}

impl<F: Real> Index<F> {
    fn new(job: &Job<F>, landmarks: Landmarks, work: &mut Work) -> Self {
        let low = Level::new(job.targets, landmarks.target, |_| F::ZERO, work);
        let top = (landmarks.top > 0)
            .then(|| Level::new(&low.centers, landmarks.top, |center| low.reach[center], work));
        let anchors =
            (landmarks.query > 0).then(|| Clusters::new(job.queries, landmarks.query, work));
        let (from, to) = (
            anchors.as_ref().map_or(job.queries, |anchors| &anchors.centers),
            &top.as_ref().unwrap_or(&low).centers,
        );
        let mut table = Buffer::zeroed(from.len() * to.len());
        table.par_chunks_mut(to.len()).zip(from.as_slice().par_chunks(job.dim())).for_each(
            |(row, anchor)| {
                dispatch!(simd => for (cell, center) in row.iter_mut().zip(to.rows()) {
                    *cell = distance(simd, anchor, center);
                });
            },
        );
        work.landmark_distances += table.len() as u64;
        let order = match &anchors {
            Some(anchors) => Rings::new(anchors).rows,
            None => {
                let nearest = |row: &[F]| {
                    (1..row.len()).fold(0, |best, at| if row[at] < row[best] { at } else { best })
                        as u32
                };
                let nearest: Vec<u32> = table.par_chunks(to.len()).map(nearest).collect();
                let mut order: Vec<u32> = (0..nearest.len() as u32).collect();
                order.sort_unstable_by_key(|&row| (nearest[row as usize], row));
                order
            }
        };
        let targets = job.targets.gather(&low.rings.rows);
        Self {
            stamps: [job.queries.stamp(), job.targets.stamp()],
            targets,
            low,
            top,
            anchors,
            table,
            order,
        }
    }
}

impl<F: Real> Searcher<F> for Balls<F> {
    fn search(&mut self, job: &Job<F>, sink: &Sink<F>) -> Work {
        let mut work = Work::default();
        self.index.take_if(|index| index.stamps != [job.queries.stamp(), job.targets.stamp()]);
        let index = &*self.index.get_or_insert_with(|| Index::new(job, self.landmarks, &mut work));
        let tasks = index
            .order
            .par_chunks(tile::task_size(index.order.len()).min(tile::GATHERED))
            .map(|rows| {
                let queries = Rows { points: &job.queries.gather(rows), rows, dim: job.dim() };
                tile::run(
                    job,
                    queries,
                    MAX_LANES,
                    &mut Visit { ordered: self.ordered, index, outward: Outward::new(job.dim()) },
                    sink,
                )
            });
        work + tasks.sum()
    }
}
