//! The result of a search.

use std::{ops::Range, sync::OnceLock};

use crate::{Float, buffer::Buffer, cluster::Shard};

/// Where each query's pairs lie.
#[derive(Clone, Debug)]
pub(crate) enum Layout {
    Even { queries: usize, each: usize },
    Ragged(Vec<usize>),
}

impl Layout {
    pub fn of_counts(counts: &[u32]) -> Self {
        let ends = counts.iter().scan(0, |end, &count| {
            *end += count as usize;
            Some(*end)
        });
        let mut offsets = Vec::with_capacity(counts.len() + 1);
        offsets.extend(std::iter::once(0).chain(ends));
        Self::Ragged(offsets)
    }

    pub fn queries(&self) -> usize {
        match self {
            Self::Even { queries, .. } => *queries,
            Self::Ragged(offsets) => offsets.len() - 1,
        }
    }

    #[inline]
    pub fn start(&self, query: usize) -> usize {
        match self {
            Self::Even { each, .. } => query.saturating_mul(*each),
            Self::Ragged(offsets) => offsets[query],
        }
    }

    pub fn pairs(&self) -> usize {
        self.start(self.queries())
    }
}

/// The pairs of a relation, query by query.
///
/// A query's pairs are in order of rank for `closest` and `farthest`, with ties to the lower
/// target row, and in order of target row otherwise. Images of one target that tie are in order of
/// [shift](crate::Relation::shifts).
#[derive(Clone, Debug)]
pub struct Pairs<F: Float> {
    layout: Layout,
    target: Buffer<u32>,
    distance: Buffer<F>,
    offsets: OnceLock<Vec<usize>>,
    query: OnceLock<Buffer<u32>>,
    shard: Option<Shard>,
}

impl<F: Float> Pairs<F> {
    pub(crate) fn new(layout: Layout, target: Buffer<u32>, distance: Buffer<F>) -> Self {
        Self {
            layout,
            target,
            distance,
            offsets: OnceLock::new(),
            query: OnceLock::new(),
            shard: None,
        }
    }

    pub(crate) fn in_shard(self, shard: Option<Shard>) -> Self {
        Self { shard, ..self }
    }

    /// On a cluster, which queries these are the pairs of. They count from 0 here, while targets
    /// have their rows in the whole set.
    #[doc(hidden)]
    pub fn shard(&self) -> Option<&Shard> {
        self.shard.as_ref()
    }

    /// The number of pairs.
    pub fn len(&self) -> usize {
        self.target.len()
    }

    /// Whether there are no pairs.
    pub fn is_empty(&self) -> bool {
        self.target.is_empty()
    }

    /// The number of queries, matched or not.
    pub fn queries(&self) -> usize {
        self.layout.queries()
    }

    /// The number of pairs that every query has, if the relation guarantees one.
    pub fn per_query(&self) -> Option<usize> {
        match self.layout {
            Layout::Even { each, .. } => Some(each),
            Layout::Ragged(_) => None,
        }
    }

    /// The positions of one query's pairs.
    pub fn range(&self, query: usize) -> Range<usize> {
        self.layout.start(query)..self.layout.start(query + 1)
    }

    /// One query's targets and their distances.
    pub fn of(&self, query: usize) -> (&[u32], &[F]) {
        (&self.target[self.range(query)], &self.distance[self.range(query)])
    }

    /// Where each query's pairs start, and then their total.
    pub fn offsets(&self) -> &[usize] {
        match &self.layout {
            Layout::Ragged(offsets) => offsets,
            even => self
                .offsets
                .get_or_init(|| (0..=even.queries()).map(|query| even.start(query)).collect()),
        }
    }

    /// Each pair's query row.
    pub fn query(&self) -> &[u32] {
        self.query.get_or_init(|| {
            let mut buffer = Buffer::zeroed(self.len());
            let rows = &mut *buffer;
            (0..self.queries()).for_each(|query| rows[self.range(query)].fill(query as u32));
            buffer
        })
    }

    /// The query rows of some consecutive pairs, without storing those of all.
    pub(crate) fn queries_of(&self, pairs: Range<usize>) -> Vec<usize> {
        match &self.layout {
            Layout::Even { each: 1, .. } => pairs.collect(),
            Layout::Even { each, .. } => pairs.map(|pair| pair / each).collect(),
            Layout::Ragged(offsets) => {
                let mut query = offsets.partition_point(|&start| start <= pairs.start) - 1;
                let owner = |pair| {
                    while offsets[query + 1] <= pair {
                        query += 1;
                    }
                    query
                };
                pairs.map(owner).collect()
            }
        }
    }

    /// The same pairs with the sets in each other's places.
    pub(crate) fn transposed(&self, targets: usize) -> Self {
        let mut counts = vec![0; targets];
        self.target.iter().for_each(|&target| counts[target as usize] += 1);
        let layout = Layout::of_counts(&counts);
        let mut next: Vec<_> = (0..targets).map(|target| layout.start(target)).collect();
        let (mut rows, mut distances) = (Buffer::zeroed(self.len()), Buffer::zeroed(self.len()));
        for ((&query, &target), &distance) in
            self.query().iter().zip(self.target()).zip(self.distance())
        {
            let at = &mut next[target as usize];
            (rows[*at], distances[*at]) = (query, distance);
            *at += 1;
        }
        Self::new(layout, rows, distances)
    }

    /// The targets and the distances, for changing in place.
    pub(crate) fn columns_mut(&mut self) -> (&mut [u32], &mut [F]) {
        (&mut self.target, &mut self.distance)
    }

    /// Each pair's target row.
    pub fn target(&self) -> &[u32] {
        &self.target
    }

    /// Each pair's distance.
    pub fn distance(&self) -> &[F] {
        &self.distance
    }
}

impl<F: Float> PartialEq for Pairs<F> {
    fn eq(&self, other: &Self) -> bool {
        self.offsets() == other.offsets()
            && self.target() == other.target()
            && self.distance() == other.distance()
    }
}

/// Some pairs of a relation, for a fused sum.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PairBlock<'a> {
    /// Each pair's query row.
    pub query: &'a [u32],
    /// Each pair's target row.
    pub target: &'a [u32],
    /// Each pair's distance, exactly as [`Pairs`] would report it.
    pub distance: &'a [f64],
    /// In a periodic space, each pair's query minus the image of its target, row after row. In open
    /// space it is empty, since the sets give it.
    pub delta: &'a [f64],
}

impl PairBlock<'_> {
    /// The most pairs in a block.
    pub const MAX: usize = 512;
}
