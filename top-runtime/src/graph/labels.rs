//! Hub labels: landmark upper bounds, made tight.
//!
//! `d(s, t) <= d(s, h) + d(h, t)` for any `h`. Each node stores its lengths to and from a few hubs,
//! chosen so that the hubs common to `s` and `t` include one on a shortest path: the highest in a
//! contraction hierarchy. A trip then reads two short lists and searches nothing.

use rayon::prelude::*;

use super::{
    adjacency::{BACKWARD, FORWARD},
    hierarchy::Hierarchy,
    pool::Pool,
};
use crate::{
    MIB,
    buffer::{Buffer, footprint},
    simd::prefetch,
};

/// A hub's rank, and the two halves of a length.
pub(super) type Entry = [u32; 3];

#[inline]
fn entry(hub: u32, length: f64) -> Entry {
    [hub, length.to_bits() as u32, (length.to_bits() >> 32) as u32]
}

#[inline]
pub(super) fn read(&[hub, low, high]: &Entry) -> (u32, f64) {
    (hub, f64::from_bits(u64::from(high) << 32 | u64::from(low)))
}

/// The nodes that one task labels.
const CHUNK: usize = 64;
/// The nodes whose labels wait at one time for their place.
const WAVE: usize = 64 * CHUNK;
/// The entries of a block, unless the graph is small.
const BLOCK: usize = 8 * MIB / size_of::<Entry>();

/// Where a label is.
#[derive(Clone, Copy, Default)]
struct Span {
    block: u32,
    start: u32,
    len: u32,
}

pub(super) struct Labels {
    /// By direction and rank.
    spans: [Vec<Span>; 2],
    blocks: Vec<Buffer<Entry>>,
    /// The entries in use of the last block.
    filled: usize,
    pub entries: usize,
}

/// One label spread out by hub, so that another can be matched against it without merging.
#[derive(Default)]
pub(super) struct Table {
    /// Infinite between uses.
    lengths: Vec<f64>,
    /// While a label is made: its hubs, and how many neighbors have each.
    hubs: Vec<u32>,
    votes: Vec<u32>,
}

impl Table {
    pub fn bytes(nodes: usize) -> usize {
        20 * nodes
    }

    fn fit(&mut self, nodes: usize) {
        self.lengths.resize(nodes, f64::INFINITY);
    }
}

/// The least sum over the hubs of `label` of its length and that in `lengths`.
#[inline]
fn join(lengths: &[f64], label: &[Entry]) -> f64 {
    // As integers, lengths are in the same order, and the least is found with no delay.
    let sums =
        label.iter().map(read).map(|(hub, length)| (lengths[hub as usize] + length).to_bits());
    f64::from_bits(sums.fold(f64::INFINITY.to_bits(), u64::min))
}

/// The labels of some nodes, before they have a place.
#[derive(Default)]
struct Draft {
    entries: Vec<Entry>,
    lens: Vec<[u32; 2]>,
}

impl Labels {
    /// Fails with the bytes needed so far, if they pass `budget`.
    pub fn new(hierarchy: &Hierarchy, budget: usize) -> Result<Self, usize> {
        let nodes = hierarchy.ranks.len();
        let fixed = rayon::current_num_threads() * Table::bytes(nodes);
        let spans = [FORWARD, BACKWARD].map(|_| vec![Span::default(); nodes]);
        let mut labels = Self { spans, blocks: Vec::new(), filled: 0, entries: 0 };
        let tables = Pool::<Table>::default();
        let mut drafts: Vec<Draft> = (0..WAVE / CHUNK).map(|_| Draft::default()).collect();
        for round in hierarchy.rounds.windows(2).rev() {
            for first in (round[0]..round[1]).step_by(WAVE) {
                let ranks = first as usize..(first as usize + WAVE).min(round[1] as usize);
                let chunk = ranks.len().div_ceil(drafts.len()).max(8);
                let drafts = &mut drafts[..ranks.len().div_ceil(chunk)];
                drafts.par_iter_mut().enumerate().for_each(|(task, draft)| {
                    draft.entries.clear();
                    draft.lens.clear();
                    tables.with(|table| {
                        table.fit(nodes);
                        table.votes.resize(nodes, 0);
                        for rank in ranks.clone().skip(task * chunk).take(chunk) {
                            let mut label = |side| {
                                labels.draft(
                                    hierarchy,
                                    rank as u32,
                                    side,
                                    table,
                                    &mut draft.entries,
                                )
                            };
                            draft.lens.push([label(FORWARD), label(BACKWARD)]);
                        }
                    });
                });
                let waiting: usize = drafts.iter().map(|draft| draft.entries.capacity()).sum();
                labels
                    .place(
                        ranks.start,
                        drafts,
                        budget.saturating_sub(fixed + waiting * size_of::<Entry>()),
                    )
                    .map_err(|needs| needs + fixed + waiting * size_of::<Entry>())?;
            }
        }
        Ok(labels)
    }

    /// Appends a node's label, made from those of its higher neighbors, and gives its size.
    fn draft(
        &self,
        hierarchy: &Hierarchy,
        rank: u32,
        side: usize,
        table: &mut Table,
        out: &mut Vec<Entry>,
    ) -> u32 {
        let start = out.len();
        let edges = hierarchy.edges(rank).filter(|edge| edge.weights[side] < f64::INFINITY);
        out.push(entry(rank, 0.0));
        if edges.clone().nth(1).is_none() {
            for edge in edges {
                let label = self.label(edge.node, side).iter().map(read);
                out.extend(label.map(|(hub, length)| entry(hub, length + edge.weights[side])));
            }
            return (out.len() - start) as u32;
        }
        let (lengths, hubs, votes) = (&mut *table.lengths, &mut table.hubs, &mut *table.votes);
        let (mut count, mut neighbors) = (0, 0);
        for edge in edges {
            neighbors += 1;
            let label = self.label(edge.node, side);
            if hubs.len() < count + label.len() {
                hubs.resize(count + label.len(), 0);
            }
            for (hub, length) in label.iter().map(read) {
                let (length, known) = (length + edge.weights[side], &mut lengths[hub as usize]);
                hubs[count] = hub;
                count += usize::from(votes[hub as usize] == 0);
                votes[hub as usize] += 1;
                *known = if length < *known { length } else { *known };
            }
        }
        // A hub that is no closer than by way of a higher one is the top of no needed path. One that
        // every neighbor has needs no test: they would have dropped it.
        for &hub in &hubs[..count] {
            let length = lengths[hub as usize];
            let is_shared = std::mem::take(&mut votes[hub as usize]) == neighbors;
            if is_shared || length < join(lengths, &self.label(hub, 1 - side)[1..]) {
                out.push(entry(hub, length));
            }
        }
        hubs[..count].iter().for_each(|&hub| lengths[hub as usize] = f64::INFINITY);
        (out.len() - start) as u32
    }

    /// Stores the labels of the ranks from `first` on.
    fn place(&mut self, first: usize, drafts: &[Draft], budget: usize) -> Result<(), usize> {
        let total: usize = drafts.iter().map(|draft| draft.entries.len()).sum();
        if self.blocks.last().is_none_or(|block| block.len() - self.filled < total) {
            let len = total.max(BLOCK.min(32 * self.spans[FORWARD].len()));
            let needs = self.bytes() + footprint(len * size_of::<Entry>());
            if needs > budget || u32::try_from(len).is_err() {
                return Err(needs);
            }
            self.blocks.push(Buffer::zeroed_for_threads(len));
            self.filled = 0;
        }
        let block = self.blocks.len() - 1;
        let (mut rest, mut places) = (&mut self.blocks[block][self.filled..], Vec::new());
        for draft in drafts {
            let place;
            (place, rest) = rest.split_at_mut(draft.entries.len());
            places.push(place);
        }
        let copies = places.into_par_iter().zip(drafts).with_min_len(4);
        copies.for_each(|(place, draft)| place.copy_from_slice(&draft.entries));
        for (rank, lens) in (first..).zip(drafts.iter().flat_map(|draft| &draft.lens)) {
            for (spans, &len) in self.spans.iter_mut().zip(lens) {
                spans[rank] = Span { block: block as u32, start: self.filled as u32, len };
                self.filled += len as usize;
            }
        }
        self.entries += total;
        Ok(())
    }

    pub fn bytes(&self) -> usize {
        let blocks = self.blocks.iter().map(|block| footprint(size_of_val(&**block)));
        blocks.sum::<usize>() + 2 * size_of_val(&*self.spans[FORWARD])
    }

    /// The node's own entry comes first.
    #[inline]
    pub fn label(&self, rank: u32, side: usize) -> &[Entry] {
        let Span { block, start, len } = self.spans[side][rank as usize];
        &self.blocks[block as usize][start as usize..][..len as usize]
    }

    /// The length of each trip between two ranks, and the number of entries read. Trips in a row
    /// from one origin share the work on its label.
    pub fn lengths(&self, trips: &[[u32; 2]], table: &mut Table, out: &mut [f64]) -> u64 {
        /// Far enough for memory to answer in time.
        const AHEAD: usize = 6;
        table.fit(self.spans[FORWARD].len());
        let (lengths, mut looked_up, mut trip) = (&mut *table.lengths, 0, 0);
        for run in trips.chunk_by(|a, b| a[FORWARD] == b[FORWARD]) {
            if let Some(coming) = trips.get(trip + AHEAD.max(run.len())) {
                prefetch(self.label(coming[FORWARD], FORWARD));
            }
            let leaving = self.label(run[0][FORWARD], FORWARD);
            leaving.iter().map(read).for_each(|(hub, length)| lengths[hub as usize] = length);
            for ends in run {
                if let Some(coming) = trips.get(trip + 2 * AHEAD) {
                    prefetch(std::slice::from_ref(
                        &self.spans[BACKWARD][coming[BACKWARD] as usize],
                    ));
                    prefetch(self.label(trips[trip + AHEAD][BACKWARD], BACKWARD));
                }
                let arriving = self.label(ends[BACKWARD], BACKWARD);
                out[trip] = join(lengths, arriving);
                (trip, looked_up) = (trip + 1, looked_up + arriving.len());
            }
            leaving.iter().for_each(|entry| lengths[entry[0] as usize] = f64::INFINITY);
            looked_up += leaving.len();
        }
        looked_up as u64
    }
}
