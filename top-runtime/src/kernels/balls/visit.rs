//! A tile's way through the landmarks, and through the rings around each.

use fearless_simd::prelude::*;

use super::{Index, Level};
use crate::{
    euclidean::{Outward, distance},
    simd::{Lanes, MAX_LANES, Real, splat},
    tile::{Rows, Tile, Walk},
};

/// The targets of a ring that share one bound.
const BLOCK: usize = 8;

pub(super) struct Visit<'a, F: Real> {
    pub ordered: bool,
    pub index: &'a Index<F>,
    pub outward: Outward<F>,
}

/// A landmark, and bounds on each lane's distance from it.
#[derive(Clone, Copy)]
struct Span<S: Simd, F: Real> {
    center: usize,
    low: Lanes<S, F>,
    high: Lanes<S, F>,
    /// Less goes first.
    urgency: F,
}

impl<F: Real> Walk<F> for Visit<'_, F> {
    #[inline(always)]
    fn walk<S: Simd>(&mut self, tile: &mut Tile<S, F>, _: usize) {
        let (index, queries) = (self.index, tile.queries());
        let (mut anchors, mut residuals) =
            ([(0, queries.point(0)); MAX_LANES], splat(tile.simd, F::ZERO));
        for lane in 0..queries.len() {
            let row = queries.rows[lane] as usize;
            anchors[lane] = (row, queries.point(lane));
            if let Some(own) = &index.anchors {
                let anchor = own.labels[row] as usize;
                (anchors[lane], residuals[lane]) =
                    ((anchor, own.centers.row(anchor)), self.outward.above(own.radii[row]));
            }
        }
        let (anchors, highest) =
            (&anchors[..queries.len()], index.top.as_ref().unwrap_or(&index.low));
        let (table, columns) = (&*index.table, highest.centers.len());
        let mut spans = Vec::with_capacity(columns);
        for center in 0..columns {
            let mut lengths = residuals;
            for (lane, (anchor, _)) in anchors.iter().enumerate() {
                lengths[lane] = table[anchor * columns + center];
            }
            spans.push(self.span(tile, center, lengths, residuals));
        }
        sort(&mut spans);
        for span in spans {
            if !wants(tile, &span, highest) {
                continue;
            }
            let mut lower = Vec::new();
            match &index.top {
                None => lower.push(span),
                Some(top) => {
                    for &center in &top.rings.rows[top.rings.of(span.center)] {
                        let mut lengths = residuals;
                        for (lane, &(anchor, point)) in anchors.iter().enumerate() {
                            let known = lane > 0 && anchors[lane - 1].0 == anchor;
                            lengths[lane] = if known {
                                lengths[lane - 1]
                            } else {
                                distance(tile.simd, point, index.low.centers.row(center as usize))
                            };
                            tile.work.landmark_distances += u64::from(!known);
                        }
                        lower.push(self.span(tile, center as usize, lengths, residuals));
                    }
                    sort(&mut lower);
                }
            }
            for span in lower {
                if wants(tile, &span, &index.low) {
                    self.walk_rings(tile, &span);
                }
            }
        }
    }
}

fn sort<S: Simd, F: Real>(spans: &mut [Span<S, F>]) {
    spans.sort_unstable_by(|a, b| a.urgency.to_f64().total_cmp(&b.urgency.to_f64()));
}

/// Whether any lane needs a scan of the targets under a landmark.
#[inline(always)]
fn wants<S: Simd, F: Real>(tile: &Tile<S, F>, span: &Span<S, F>, level: &Level<F>) -> bool {
    let reach = level.reach[span.center];
    tile.wants_distance(if tile.goal.far { span.high + reach } else { span.low - reach })
}

impl<F: Real> Visit<'_, F> {
    #[inline(always)]
    fn span<S: Simd>(
        &self,
        tile: &Tile<S, F>,
        center: usize,
        lengths: Lanes<S, F>,
        residuals: Lanes<S, F>,
    ) -> Span<S, F> {
        let (mut low, mut high) = (
            self.outward.lanes_below::<S>(lengths) - residuals,
            self.outward.lanes_above::<S>(lengths) + residuals,
        );
        for spare in tile.queries().len()..tile.width() {
            (low[spare], high[spare]) = (low[spare - 1], high[spare - 1]);
        }
        Span {
            center,
            low,
            high,
            urgency: if tile.goal.far { -high.reduce_max() } else { low.reduce_min() },
        }
    }

    /// Principle VII goes inward from the outermost ring. Principle VI goes both ways from the ring
    /// that the queries would lie in. Each direction ends at the first bound that no lane wants.
    #[inline(always)]
    fn walk_rings<S: Simd>(&self, tile: &mut Tile<S, F>, span: &Span<S, F>) {
        let (rings, far) = (&self.index.low.rings, tile.goal.far);
        let (places, radii) = (rings.of(span.center), &rings.radii);
        let targets = Rows { points: &self.index.targets, rows: &rings.rows, dim: tile.axes.len() };
        if !self.ordered {
            tile.scan(targets.slice(places));
            return;
        }
        let near_start =
            places.start + radii[places.clone()].partition_point(|&radius| radius < span.urgency);
        let (mut inner, mut outer) =
            if far { (places.end, places.end) } else { (near_start, near_start) };
        while inner > places.start || outer < places.end {
            if inner > places.start {
                let (radius, from) = (
                    self.outward.above(radii[inner - 1]),
                    inner.saturating_sub(BLOCK).max(places.start),
                );
                let (least, most) = (span.low - radius, span.high + radius);
                if !tile.wants_distance(if far { most } else { least })
                    || tile.take_whole_between(least, most, inner - places.start)
                {
                    inner = places.start;
                } else {
                    tile.scan(targets.slice(from..inner));
                    inner = from;
                }
            }
            if outer < places.end {
                let to = places.end.min(outer + BLOCK);
                if tile.wants_distance(-span.high + self.outward.below(radii[outer])) {
                    tile.scan(targets.slice(outer..to));
                    outer = to;
                } else {
                    outer = places.end;
                }
            }
        }
    }
}
