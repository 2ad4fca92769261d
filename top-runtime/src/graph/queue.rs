//! A queue that yields the least key first.

use std::{cmp::Reverse, collections::BinaryHeap};

/// Keys are not negative, so their bits are in order.
#[derive(Default)]
pub(super) struct Queue(BinaryHeap<Reverse<u128>>);

impl Queue {
    /// Equal keys come out in the order of their `item`.
    #[inline]
    pub fn push(&mut self, key: f64, item: u64) {
        self.0.push(Reverse(u128::from(key.to_bits()) << 64 | u128::from(item)));
    }

    #[inline]
    pub fn pop(&mut self) -> Option<(f64, u64)> {
        self.0.pop().map(|Reverse(entry)| (f64::from_bits((entry >> 64) as u64), entry as u64))
    }

    /// Infinity if the queue is empty.
    #[inline]
    pub fn least(&self) -> f64 {
        self.0.peek().map_or(f64::INFINITY, |entry| f64::from_bits((entry.0 >> 64) as u64))
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}
