//! What a tile of queries keeps of the distances that it is offered.

use fearless_simd::prelude::*;

use super::network::Network;
use crate::{
    search::{Batch, Best, Goal, Job, Sink},
    simd::{Lanes, MAX_LANES, Mask, NO_ROW, RankLanes, Real, ones, splat},
    tuning::has_network,
};

pub enum Keeper<S: Simd, F: Real> {
    /// The best `k` of each lane.
    Network(Network<S, F>),
    /// The same lane by lane, for a vast `k`, or a large one with lanes to spare. Those have no list.
    Lists(Vec<Best<F>>),
    /// Every target that some lane admits. The lanes share one sort by row.
    Log { order: Vec<u64>, entries: Vec<(Lanes<S, F>, u16)> },
    /// Pairs a lane, with each query's own row among them until the end.
    Counts([u32; MAX_LANES]),
}

impl<S: Simd, F: Real> Keeper<S, F> {
    #[inline(always)]
    pub fn new(simd: S, job: &Job<F>) -> Self {
        match job.goal.k {
            Some(k) if has_network(k, job.queries.len()) => {
                Self::Network(Network::new(simd, k, Self::empty(simd, &job.goal)))
            }
            Some(_) => Self::Lists(Vec::new()),
            None if job.counting => Self::Counts([0; MAX_LANES]),
            None => Self::Log { order: Vec::new(), entries: Vec::new() },
        }
    }

    #[inline(always)]
    fn empty(simd: S, goal: &Goal<F>) -> F::Ranks<S> {
        RankLanes::new(
            splat(simd, goal.score(goal.radius)),
            splat(simd, F::carrying(NO_ROW)),
            SimdMask::splat(simd, false),
        )
    }

    #[inline(always)]
    pub fn clear(&mut self, goal: &Goal<F>, queries: usize) {
        match self {
            Self::Network(network) => network.clear(),
            Self::Lists(lists) => {
                lists.resize_with(queries, || Best::new(*goal));
                lists.iter_mut().for_each(Best::clear);
            }
            Self::Log { order, entries } => {
                order.clear();
                entries.clear();
            }
            Self::Counts(counts) => counts.fill(0),
        }
    }

    /// Offers one target. `distances` are the reference values in the `passed` lanes, and no
    /// better than the threshold in the others. `own` lanes hold the target itself.
    #[inline(always)]
    pub fn offer(
        &mut self,
        goal: &Goal<F>,
        row: u32,
        distances: Lanes<S, F>,
        passed: Mask<S, F>,
        own: Mask<S, F>,
    ) {
        match self {
            Self::Network(network) => {
                let rows = splat(distances.token(), F::carrying(row));
                network.offer(F::Ranks::new(scores::<S, F>(goal, distances), rows, own));
            }
            Self::Lists(lists) => {
                for lane in ones((passed & !own).to_bitmask() & ((1 << lists.len()) - 1)) {
                    lists[lane].offer(row, distances[lane]);
                }
            }
            Self::Log { order, entries } => {
                order.push(u64::from(row) << 32 | entries.len() as u64);
                entries.push((
                    distances,
                    (admitted::<S, F>(goal, distances) & passed & !own).to_bitmask() as u16,
                ));
            }
            Self::Counts(_) => {
                self.count((admitted::<S, F>(goal, distances) & passed).to_bitmask(), 1)
            }
        }
    }

    /// Offers a network of one slot a different target in each lane.
    #[inline(always)]
    pub fn offer_each(&mut self, goal: &Goal<F>, rows: Lanes<S, F>, distances: Lanes<S, F>) {
        if let Self::Network(Network { slots, .. }) = self {
            F::Ranks::new(
                scores::<S, F>(goal, distances),
                rows,
                SimdMask::splat(rows.token(), false),
            )
            .insert(slots);
        }
    }

    /// Adds `pairs` to the count of each of `lanes`.
    #[inline(always)]
    pub fn count(&mut self, lanes: u64, pairs: u32) {
        if let Self::Counts(counts) = self {
            for (lane, count) in counts.iter_mut().enumerate().take(Lanes::<S, F>::LEN) {
                *count += pairs * (lanes as u32 >> lane & 1);
            }
        }
    }

    /// The distance in each lane that a pair must match to be kept.
    #[inline(always)]
    pub fn thresholds(&self, simd: S, goal: &Goal<F>) -> Lanes<S, F> {
        let mut thresholds = splat(simd, goal.radius);
        match self {
            Self::Network(network) => thresholds = scores::<S, F>(goal, network.last().scores()),
            Self::Lists(lists) => {
                for (lane, threshold) in thresholds.as_mut_slice().iter_mut().enumerate() {
                    *threshold = lists[lane.min(lists.len() - 1)].threshold();
                }
            }
            Self::Log { .. } | Self::Counts(_) => {}
        }
        thresholds
    }

    /// Hands on the pairs of the lanes that hold `queries`.
    #[inline(always)]
    pub fn emit(&mut self, goal: &Goal<F>, queries: &[u32], batch: &mut Batch<F>, sink: &Sink<F>) {
        match self {
            Self::Network(network) => {
                network.settle();
                if (0..queries.len()).all(|lane| network.last().get(lane).1 != NO_ROW) {
                    return emit_full(&network.slots, goal, queries, batch, sink);
                }
            }
            Self::Log { order, .. } => order.sort_unstable(),
            _ => {}
        }
        for (lane, &query) in queries.iter().enumerate() {
            match self {
                Self::Network(Network { slots, .. }) => {
                    let mut kept = &slots[..];
                    while kept.last().is_some_and(|slot| slot.get(lane).1 == NO_ROW) {
                        kept = &kept[..kept.len() - 1];
                    }
                    let pairs = kept.iter().map(|slot| slot.get(lane));
                    batch.push(query, pairs.map(|(score, row)| (row, goal.score(score))), sink);
                }
                Self::Lists(lists) => batch.push(query, lists[lane].sorted(), sink),
                Self::Log { order, entries } => {
                    // Every entry is written and only the admitted ones advance, which spares a branch.
                    let (targets, distances) = batch.reserve(order.len());
                    let mut count = 0;
                    for &key in &*order {
                        let (lanes, admitted) = &entries[key as u32 as usize];
                        (targets[count], distances[count]) = ((key >> 32) as u32, lanes[lane]);
                        count += usize::from(admitted >> lane & 1);
                    }
                    batch.give_back(order.len() - count);
                    batch.close(&[query], count, sink);
                }
                Self::Counts(counts) => batch.close(&[query], counts[lane] as usize, sink),
            }
        }
    }
}

/// Hands on a network with no empty slot, a slot at a time.
#[inline(always)]
fn emit_full<S: Simd, F: Real>(
    slots: &[F::Ranks<S>],
    goal: &Goal<F>,
    queries: &[u32],
    batch: &mut Batch<F>,
    sink: &Sink<F>,
) {
    let (k, width) = (slots.len(), Lanes::<S, F>::LEN);
    let (targets, distances) = batch.reserve(width * k);
    for (at, slot) in slots.iter().enumerate() {
        let lengths = scores::<S, F>(goal, slot.scores());
        let (targets, distances) =
            (&mut targets[at..=at + (width - 1) * k], &mut distances[at..=at + (width - 1) * k]);
        for lane in 0..width {
            (targets[lane * k], distances[lane * k]) = (slot.get(lane).1, lengths[lane]);
        }
    }
    batch.give_back((width - queries.len()) * k);
    batch.close(queries, k, sink);
}

/// [`Goal::score`] in each lane.
#[inline(always)]
fn scores<S: Simd, F: Real>(goal: &Goal<F>, distances: Lanes<S, F>) -> Lanes<S, F> {
    let infinity = splat(distances.token(), F::INFINITY).to_bits();
    if goal.far { SimdFloat::from_bits(infinity - distances.to_bits()) } else { distances }
}

/// [`Goal::admits`] in each lane, for a goal without `k`.
#[inline(always)]
fn admitted<S: Simd, F: Real>(goal: &Goal<F>, distances: Lanes<S, F>) -> Mask<S, F> {
    if goal.far { distances.simd_gt(goal.radius) } else { distances.simd_le(goal.radius) }
}
