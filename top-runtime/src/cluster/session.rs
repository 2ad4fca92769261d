//! What a job can do with the processes that it runs on.

use std::{
    fmt,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use super::{Shard, post::Post, shard::Link};
use crate::{Float, Points, Result, Shape, error::require, stream::Stream};

/// What one process has sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// All bytes, timely's own included.
    pub bytes_sent: u64,
    /// Its queries that were searched among sharded targets.
    pub queries: u64,
    /// The processes that those reached, itself included.
    pub visits: u64,
}

/// The connected processes. [`Peers::run`](super::Peers::run) gives one.
pub struct Cluster {
    pub(super) post: Arc<Post>,
    pub(super) rank: usize,
    pub(super) size: usize,
}

impl Cluster {
    /// The number of this process, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of processes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Marks `part` as this process's rows of a set, which follow those of the lower ranks.
    pub fn shard<'a, F: Float>(&self, part: Points<'a, F>) -> Result<Points<'a, F>> {
        let shapes = self.everyone().gather(&[part.len(), part.dim(), size_of::<F>()])?;
        require!(
            shapes.iter().all(|shape| shape.len() == 3 && shape[1..] == shapes[self.rank][1..]),
            "the shards of a set differ in their number of coordinates, or in their float type"
        );
        let start = |rank: usize| shapes[..rank].iter().map(|shape| shape[0]).sum();
        let shard = Shard { starts: (0..=self.size).map(start).collect(), ..self.everyone() };
        Shape::check_rows(shard.total())?;
        Ok(part.in_shard(Some(shard)))
    }

    /// Marks `part` as this process's part of a stream, whose coreset is then that of all parts.
    pub fn shard_stream<'a, F: Float>(&self, part: Stream<'a, F>) -> Stream<'a, F> {
        part.in_shard(self.everyone())
    }

    /// Every process's `values`, in order of rank, for reductions of your own.
    pub fn gather(&self, values: &[f64]) -> Result<Vec<Vec<f64>>> {
        self.everyone().gather(values)
    }

    /// Returns once every process has come this far.
    #[doc(hidden)]
    pub fn wait_for_all(&self) -> Result<()> {
        self.gather(&[]).map(drop)
    }

    /// What this process has sent so far.
    #[doc(hidden)]
    pub fn traffic(&self) -> Traffic {
        let travels = self.post.travels();
        let [queries, visits] =
            [&travels.queries, &travels.visits].map(|count| count.load(Relaxed));
        Traffic { bytes_sent: self.post.watch.bytes_sent.load(Relaxed), queries, visits }
    }

    fn everyone(&self) -> Shard {
        Shard { link: self.post.clone(), rank: self.rank, starts: vec![0; self.size + 1].into() }
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "process {} of {}", self.rank, self.size)
    }
}
