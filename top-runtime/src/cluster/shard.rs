//! A process's part of a set, and the steps that all processes take together.

use std::{
    fmt,
    ops::Range,
    sync::{Arc, atomic::AtomicU64},
};

use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::Message;
use crate::{Error, Float, Points, Result};

/// The way to the other processes.
pub trait Link: Send + Sync {
    /// Sends each process its message, and returns the one that each has sent here.
    fn exchange(&self, messages: Vec<Message>) -> Result<Vec<Message>>;

    fn travels(&self) -> &Travels;
}

/// The queries of this process that have travelled, and the processes that they reached.
#[derive(Default)]
pub struct Travels {
    pub queries: AtomicU64,
    pub visits: AtomicU64,
}

/// Which rows of a set this process has.
#[derive(Clone)]
pub struct Shard {
    pub(crate) link: Arc<dyn Link>,
    pub(crate) rank: usize,
    /// Each process's first row, and then the number of all rows.
    pub(crate) starts: Arc<[usize]>,
}

impl Shard {
    /// The rows of this process, as the whole set numbers them.
    pub fn rows(&self) -> Range<usize> {
        self.starts[self.rank]..self.starts[self.rank + 1]
    }

    /// The number of rows of all processes.
    pub fn total(&self) -> usize {
        self.starts[self.processes()]
    }

    pub(crate) fn processes(&self) -> usize {
        self.starts.len() - 1
    }

    /// Each process's `message`, in order of rank.
    pub(crate) fn share(&self, message: Message) -> Result<Vec<Message>> {
        self.link.exchange(vec![message; self.processes()])
    }

    /// Each process's `values`, in order of rank.
    pub(crate) fn gather<T: FromBytes + IntoBytes + Immutable + Copy>(
        &self,
        values: &[T],
    ) -> Result<Vec<Vec<T>>> {
        self.share(Message::default().with(values))?.iter_mut().map(Message::take).collect()
    }

    /// The greatest of the processes' values.
    pub(crate) fn most(&self, value: f64) -> Result<f64> {
        Ok(self.gather(&[value])?.concat().into_iter().fold(value, f64::max))
    }

    /// This process's part of a column that has a value for every row. One that has just its own stays.
    pub(crate) fn part_of<'a, T>(&self, column: &'a [T]) -> &'a [T] {
        if column.len() == self.total() { &column[self.rows()] } else { column }
    }
}

impl PartialEq for Shard {
    fn eq(&self, other: &Self) -> bool {
        self.starts == other.starts
    }
}

impl fmt::Debug for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rows {:?} of {}", self.rows(), self.total())
    }
}

pub(crate) fn not_distributed(why: &str) -> Error {
    Error::Invalid(format!("this cannot run on a cluster: {why}"))
}

/// Fails if any of the `sets` is a shard. A spec that cannot be distributed begins with this.
pub fn require_whole<F: Float>(sets: &[&Points<F>], why: &str) -> Result<()> {
    if sets.iter().any(|set| set.shard().is_some()) { Err(not_distributed(why)) } else { Ok(()) }
}
