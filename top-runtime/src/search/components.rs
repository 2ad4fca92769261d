//! The groups of rows that pairs connect.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::Run;
use crate::{Result, simd::Real};

/// Disjoint sets that any thread may join. A parent is never above its child, so a root is its
/// set's lowest row, whatever the order of the joins.
pub struct Forest(Vec<AtomicU32>);

impl Forest {
    pub fn new(rows: usize) -> Self {
        Self((0..rows as u32).map(AtomicU32::new).collect())
    }

    pub fn root(&self, mut row: u32) -> u32 {
        loop {
            let parent = self.0[row as usize].load(Relaxed);
            let above = self.0[parent as usize].load(Relaxed);
            if above == parent {
                return parent;
            }
            self.0[row as usize].store(above, Relaxed);
            row = above;
        }
    }

    /// Returns the root of both, as it was then.
    pub fn join(&self, mut a: u32, mut b: u32) -> u32 {
        loop {
            (a, b) = (self.root(a), self.root(b));
            let (low, high) = (a.min(b), a.max(b));
            if a == b || self.0[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok()
            {
                return low;
            }
        }
    }

    pub fn roots(&self) -> Vec<u32> {
        (0..self.0.len() as u32).map(|row| self.root(row)).collect()
    }
}

/// Each row's lowest connected row. The pairs only pass by.
pub fn of_pairs<F: Real>(rows: usize, run: &mut Run<F>) -> Result<Vec<u32>> {
    let forest = Forest::new(rows);
    run(false, &|batch| {
        for (query, targets, _) in batch.lists() {
            targets.iter().fold(query as u32, |root, &target| forest.join(root, target));
        }
    })?;
    Ok(forest.roots())
}
