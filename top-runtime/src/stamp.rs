//! How a kernel knows that a set is as it was.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Names one state of one set's contents. Equal stamps mean equal contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp(u64);

impl Stamp {
    pub(crate) fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Relaxed))
    }

    pub(crate) fn bits(self) -> u64 {
        self.0
    }
}
