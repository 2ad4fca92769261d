//! Large zeroed arrays on huge pages.
//!
//! A search of a few milliseconds would otherwise spend a third of its time on the first touch of
//! each 4 KiB page of its index and its result.

use std::{
    fmt,
    ops::{Deref, DerefMut},
};

use rayon::prelude::*;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::{
    KIB,
    pages::{HUGE_PAGE, Pages},
};

/// Below this, clearing a huge page costs more than faulting the small ones.
const MAP_FROM: usize = 384 * KIB;

/// The memory that a buffer of `bytes` takes.
pub(crate) fn footprint(bytes: usize) -> usize {
    if bytes < MAP_FROM { bytes } else { bytes.div_ceil(HUGE_PAGE).saturating_mul(HUGE_PAGE) }
}

/// Data for which any bit pattern is a value.
pub trait Plain: FromBytes + IntoBytes + Immutable + Copy + Send + Sync {}
impl<T: FromBytes + IntoBytes + Immutable + Copy + Send + Sync> Plain for T {}

/// A slice of fixed length.
pub enum Buffer<T> {
    Heap(Vec<T>),
    Mapped { pages: Pages, len: usize },
}

impl<T: Plain> Buffer<T> {
    pub fn zeroed(len: usize) -> Self {
        Self::try_zeroed(len).unwrap_or_else(|_| Self::Heap(vec![T::new_zeroed(); len]))
    }

    /// Fails if the system refuses the memory.
    pub fn try_zeroed(len: usize) -> std::io::Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        if bytes < MAP_FROM {
            return Ok(Self::Heap(vec![T::new_zeroed(); len]));
        }
        Ok(Self::Mapped { pages: Pages::zeroed(bytes)?, len })
    }

    /// For threads to fill in any order. Two that touch a page first at once would each clear one,
    /// so they share out the pages beforehand.
    pub fn zeroed_for_threads(len: usize) -> Self {
        let mut buffer = Self::zeroed(len);
        if let Self::Mapped { pages, .. } = &mut buffer {
            pages
                .bytes_mut()
                .par_chunks_mut(HUGE_PAGE)
                .with_max_len(1)
                .for_each(|page| page[0] = 0);
        }
        buffer
    }

    pub fn filled(len: usize, value: T) -> Self {
        let mut buffer = Self::zeroed(len);
        buffer.fill(value);
        buffer
    }

    pub fn copied(values: &[T]) -> Self {
        let mut buffer = Self::zeroed(values.len());
        buffer.copy_from_slice(values);
        buffer
    }

    /// The values on the heap, which copies them if they are mapped.
    pub fn into_vec(self) -> Vec<T> {
        match self {
            Self::Heap(values) => values,
            Self::Mapped { .. } => self.to_vec(),
        }
    }

    /// Keeps the first `kept` values, and all the memory.
    pub fn truncate(&mut self, kept: usize) {
        match self {
            Self::Heap(values) => values.truncate(kept),
            Self::Mapped { len, .. } => *len = kept.min(*len),
        }
    }

    /// The same memory as atomics of the same size, so that threads can fill it in any order.
    pub fn shared<A: FromBytes + IntoBytes>(&mut self) -> &[A] {
        const { assert!(size_of::<A>() == size_of::<T>()) };
        if self.is_empty() {
            return &[];
        }

        <[A]>::mut_from_bytes(self.as_mut_bytes()).expect("atomics align like their values")
    }
}

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Self::Heap(Vec::new())
    }
}

impl<T: Plain> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Heap(values) => values,
            Self::Mapped { pages, len } => {
                <[T]>::ref_from_prefix_with_elems(pages.bytes(), *len).expect("pages fit").0
            }
        }
    }
}

impl<T: Plain> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Heap(values) => values,
            Self::Mapped { pages, len } => {
                <[T]>::mut_from_prefix_with_elems(pages.bytes_mut(), *len).expect("pages fit").0
            }
        }
    }
}

impl<T: Plain> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        match self {
            Self::Heap(values) => Self::Heap(values.clone()),
            Self::Mapped { .. } => Self::copied(self),
        }
    }
}

impl<T: Plain + fmt::Debug> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
