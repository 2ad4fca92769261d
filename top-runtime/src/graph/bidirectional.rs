//! A search from both ends of a trip, guided by lower bounds if there are any.
//!
//! With bounds `ahead(v) <= d(v, t)` and `behind(v) <= d(s, v)` that obey the triangle inequality,
//! the forward key of `v` is `d(s, v) + (ahead(v) - behind(v)) / 2`, and the backward key mirrors it.
//! The keys of a node on a path add up to the path's length, so no path is shorter than the sum
//! of the two least keys, unless it has been found.

use super::{
    adjacency::{BACKWARD, FORWARD, Links},
    frontier::{Frontier, Meeting, facing},
};

/// Lower bounds for one trip.
pub(super) trait Guide {
    /// From `node` to the destination, and from the origin to `node`. Infinite if there is no path.
    fn bounds(&self, node: u32) -> [f64; 2];
}

/// Knows nothing, which leaves Dijkstra's algorithm.
pub(super) struct Unguided;

impl Guide for Unguided {
    #[inline]
    fn bounds(&self, _: u32) -> [f64; 2] {
        [0.0; 2]
    }
}

/// A shortest path between `ends`, if one is no longer than `limit`.
#[inline(always)]
pub(super) fn meet(
    links: [Links; 2],
    frontiers: &mut [Frontier; 2],
    guide: &impl Guide,
    ends: [u32; 2],
    limit: f64,
) -> Meeting {
    for side in [FORWARD, BACKWARD] {
        let key = guide.bounds(ends[side])[side] / 2.0;
        frontiers[side].start(links[side].nodes(), ends[side], key);
    }
    if ends[0] == ends[1] {
        return Meeting { length: 0.0, node: ends[0] };
    }
    advance(|side, node| links[side].of(node), frontiers, guide, Meeting::NONE, limit)
}

/// Goes on with two searches, along the `arcs` of each side, until they cannot beat the `best` way.
#[inline(always)]
pub(super) fn advance<Arcs: ExactSizeIterator<Item = (u32, f64)>>(
    arcs: impl Fn(usize, u32) -> Arcs,
    frontiers: &mut [Frontier; 2],
    guide: &impl Guide,
    mut best: Meeting,
    limit: f64,
) -> Meeting {
    let mut beaten = best.length.min(limit.next_up());
    while frontiers[FORWARD].queue.least() + frontiers[BACKWARD].queue.least() < beaten {
        // The narrower frontier advances more cheaply, and is the first to find a dead end.
        let side = usize::from(frontiers[BACKWARD].queue.len() < frontiers[FORWARD].queue.len());
        let (own, other) = facing(frontiers, side);
        let Some((node, length)) = own.pop() else { continue };
        let arcs = arcs(side, node);
        own.effort.scanned += arcs.len() as u64;
        for (next, weight) in arcs {
            let length = length + weight;
            if length >= own.length(next) {
                continue;
            }
            let (bounds, through) = (guide.bounds(next), length + other.length(next));
            if through < beaten {
                (best, beaten) = (Meeting { length: through, node: next }, through);
            } else if length + bounds[side] >= beaten {
                continue;
            }
            let key = length + (bounds[side] - bounds[1 - side]) / 2.0;
            own.reach(next, length, node, key.max(0.0));
        }
    }
    best
}
