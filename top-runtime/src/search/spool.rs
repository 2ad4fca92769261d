//! Batches that wait until the size of their result is known.

use std::sync::{
    Mutex,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use rayon::prelude::*;
use zerocopy::{FromBytes, IntoBytes};

use super::{Batch, Sink};
use crate::{
    KIB, MIB,
    buffer::{Buffer, footprint},
    lock::lock,
    simd::Real,
};

/// Copies of batches, up to a number of bytes. Each thread fills its own pages.
pub struct Spool {
    threads: Vec<Mutex<Vec<Page>>>,
    held: AtomicUsize,
    most: usize,
}

struct Page {
    bytes: Buffer<u8>,
    used: usize,
    /// The number of queries and of pairs in each batch.
    batches: Vec<(usize, usize)>,
}

impl Spool {
    pub fn new(most: usize) -> Self {
        let threads = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
        Self { threads, held: AtomicUsize::new(0), most }
    }

    pub fn push<F: Real>(&self, batch: &Batch<F>) {
        let thread = &self.threads[rayon::current_thread_index().unwrap_or(0) % self.threads.len()];
        let mut pages = lock(thread);
        let parts =
            [batch.queries.as_bytes(), batch.targets.as_bytes(), batch.distances.as_bytes()];
        let size: usize = parts.iter().map(|part| part.len()).sum();
        if pages.last().is_none_or(|page| page.used + size > page.bytes.len()) {
            let len = footprint(size.max([0, 128 * KIB, 2 * MIB][pages.len().min(2)]));
            if self.held.fetch_add(len + len / 64, Relaxed) + len + len / 64 > self.most {
                return pages.clear();
            }
            pages.push(Page { bytes: Buffer::zeroed(len), used: 0, batches: Vec::new() });
        }
        let page = pages.last_mut().expect("there is a page with room");
        for part in parts {
            page.bytes[page.used..][..part.len()].copy_from_slice(part);
            page.used += part.len();
        }
        page.batches.push((batch.queries.len(), batch.targets.len()));
    }

    /// Itself, unless some batch did not fit.
    pub fn into_complete(self) -> Option<Self> {
        (self.held.load(Relaxed) <= self.most).then_some(self)
    }

    pub fn replay<F: Real>(&self, sink: &Sink<F>) {
        fn read<T: FromBytes + IntoBytes + Copy>(
            bytes: &mut &[u8],
            len: usize,
            values: &mut Vec<T>,
        ) {
            values.resize(len, T::new_zeroed());
            let part;
            (part, *bytes) = bytes.split_at(len * size_of::<T>());
            values.as_mut_bytes().copy_from_slice(part);
        }
        // A few batches are not worth waking a thread for.
        let share = if self.held.load(Relaxed) < 128 * KIB { self.threads.len() } else { 1 };
        self.threads.par_iter().with_min_len(share).for_each(|thread| {
            let mut batch = Batch::default();
            for page in &*lock(thread) {
                let mut bytes = &*page.bytes;
                for &(queries, pairs) in &page.batches {
                    read(&mut bytes, queries, &mut batch.queries);
                    read(&mut bytes, pairs, &mut batch.targets);
                    read(&mut bytes, pairs, &mut batch.distances);
                    sink(&batch);
                }
            }
        });
    }
}
