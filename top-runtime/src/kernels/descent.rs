//! Tiles of near queries descend the targets' hierarchy together.
//!
//! For a target t in a box, and the point b of the box nearest to q, d(q, t) ≥ d(q, b); likewise
//! d(q, t) ≤ d(q, c) for the farthest corner c. A node is skipped when no lane needs it.

use fearless_simd::prelude::*;

use crate::{
    Work,
    index::hierarchy::{EQUAL, Hierarchy, Node, Nodes},
    search::{Job, Searcher, Sink},
    simd::{Lanes, MAX_LANES, Real, load},
    threads::in_runs,
    tile::{self, Gauge, Rows, Squares, Tile, Walk},
    tuning::{SCANNED_WHOLE, SPARSE_QUERIES},
};

/// Each set's hierarchy, kept while the set stays as it is.
#[derive(Default)]
pub struct Descent<F> {
    pub queries: Option<Hierarchy<F>>,
    pub targets: Option<Hierarchy<F>>,
}

impl<F: Real> Descent<F> {
    /// The queries in tile order, and the targets' hierarchy.
    pub fn prepare(&mut self, job: &Job<F>) -> (Rows<'_, F>, Nodes<'_, F>) {
        if job.is_self_join() {
            self.queries = None;
            let both = Hierarchy::cached(&mut self.targets, job.targets);
            return (both.ordered(), both.nodes());
        }
        rayon::join(
            || Hierarchy::cached(&mut self.queries, job.queries).ordered(),
            || Hierarchy::cached(&mut self.targets, job.targets).nodes(),
        )
    }
}

impl<F: Real> Searcher<F> for Descent<F> {
    fn search(&mut self, job: &Job<F>, sink: &Sink<F>) -> Work {
        self.search_by(Squares, job, sink)
    }
}

impl<F: Real> Descent<F> {
    pub fn search_by(&mut self, gauge: impl Gauge<F>, job: &Job<F>, sink: &Sink<F>) -> Work {
        let (queries, targets) = self.prepare(job);
        in_runs(queries.len(), tile::task_size(queries.len()), &|run| {
            let home = job.is_self_join().then_some(run.start);
            descend(gauge, job, queries.slice(run), home, targets, sink)
        })
    }
}

/// Searches for some queries that are in tile order, on this thread. `home` is where they
/// start among the targets, if they are some of them.
pub fn descend<F: Real>(
    gauge: impl Gauge<F>,
    job: &Job<F>,
    queries: Rows<F>,
    home: Option<usize>,
    targets: Nodes<F>,
    sink: &Sink<F>,
) -> Work {
    // Where queries are few and far between, the lanes of a tile would only drag each other around.
    let reach = job.goal.k.unwrap_or(1).saturating_mul(job.queries.len());
    let sparse = !job.goal.far && job.dim() <= 4 && job.targets.len() / SPARSE_QUERIES > reach;
    let home = home.filter(|_| !job.goal.far && job.goal.k.is_some());
    let mut walk = DepthFirst { targets, home, pending: Vec::new(), bounds: Vec::new() };
    tile::run_by(gauge, job, queries, if sparse { 1 } else { MAX_LANES }, &mut walk, sink)
}

struct DepthFirst<'a, F> {
    targets: Nodes<'a, F>,
    home: Option<usize>,
    /// The sides not yet taken, and a vector of bounds for each.
    pending: Vec<Node>,
    bounds: Vec<[F; MAX_LANES]>,
}

impl<F: Real, G: Gauge<F>> Walk<F, G> for DepthFirst<'_, F> {
    #[inline(always)]
    fn walk<S: Simd>(&mut self, tile: &mut Tile<S, F, G>, position: usize) {
        let mut node = self.targets.root();
        // A tile's own node comes first, and the way there is known without measuring it.
        while let Some(home) = self.home
            && node.cut != EQUAL
            && node.range().len() > SCANNED_WHOLE
        {
            let ([left, right], boxes) = self.targets.sides(node);
            let at_right = home + position >= right.start as usize;
            let other = &boxes[if at_right { 0 } else { 2 * tile.axes.len() }..];
            let [bounds] = tile.gauge.boxes::<S, 1>(tile.simd, &tile.axes, other, false);
            tile.work.landmark_distances += tile.width() as u64;
            self.postpone::<S>(if at_right { left } else { right }, bounds);
            node = if at_right { right } else { left };
        }
        loop {
            let targets = node.range();
            if node.cut == EQUAL {
                tile.scan_equal(self.targets.ordered.slice(targets));
            } else if targets.len() <= SCANNED_WHOLE {
                tile.scan(self.targets.ordered.slice(targets));
            } else if let Some(side) = self.better_side(tile, node) {
                node = side;
                continue;
            }
            node = loop {
                let Some(node) = self.pending.pop() else { return };
                if tile.wants(load(tile.simd, &self.bounds[self.pending.len()])) {
                    break node;
                }
            };
        }
    }
}

impl<F: Real> DepthFirst<'_, F> {
    #[inline(always)]
    fn postpone<S: Simd>(&mut self, node: Node, bounds: Lanes<S, F>) {
        if self.bounds.len() == self.pending.len() {
            self.bounds.push([F::ZERO; MAX_LANES]);
        }
        bounds.store_slice(&mut self.bounds[self.pending.len()][..Lanes::<S, F>::LEN]);
        self.pending.push(node);
    }

    /// The side to take next, if any is wanted. If both are, the other waits.
    #[inline(always)]
    fn better_side<S: Simd>(
        &mut self,
        tile: &mut Tile<S, F, impl Gauge<F>>,
        node: Node,
    ) -> Option<Node> {
        let (sides, boxes) = self.targets.sides(node);
        let best = bounds(tile, boxes, tile.goal.far);
        let mut wanted = [tile.wants(best[0]), tile.wants(best[1])];
        if tile.counts() {
            let worst = bounds(tile, boxes, !tile.goal.far);
            for side in 0..2 {
                wanted[side] = wanted[side]
                    && !tile.take_whole(best[side], worst[side], sides[side].range().len());
            }
        }
        match wanted {
            [false, false] => None,
            [true, true] => {
                let votes =
                    [best[0].simd_lt(best[1]).to_bitmask(), best[1].simd_lt(best[0]).to_bitmask()];
                if votes[1].count_ones() > votes[0].count_ones() {
                    self.postpone::<S>(sides[0], best[0]);
                    return Some(sides[1]);
                }
                self.postpone::<S>(sides[1], best[1]);
                Some(sides[0])
            }
            [true, false] => Some(sides[0]),
            [false, true] => Some(sides[1]),
        }
    }
}

/// The signed squares to the nearest or the `farthest` points of two boxes.
#[inline(always)]
fn bounds<S: Simd, F: Real>(
    tile: &mut Tile<S, F, impl Gauge<F>>,
    boxes: &[F],
    farthest: bool,
) -> [Lanes<S, F>; 2] {
    tile.work.landmark_distances += 2 * tile.width() as u64;
    let [left, right] = tile.gauge.boxes::<S, 2>(tile.simd, &tile.axes, boxes, farthest);
    [tile.signed(left), tile.signed(right)]
}
