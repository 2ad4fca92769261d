//! Sets of the user's own items.

use std::ops::Index;

use crate::{Set, Stamp};

/// Items of any type, for a [`Metric`](crate::Metric) to compare. Every change renews the set's
/// [`Stamp`]. A set of references borrows its items.
#[derive(Clone, Debug)]
pub struct Items<T> {
    items: Vec<T>,
    stamp: Stamp,
}

impl<T> Items<T> {
    /// The number of items.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// All items.
    pub fn as_slice(&self) -> &[T] {
        &self.items
    }

    /// All items, for changing in place.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self.stamp = Stamp::fresh();
        &mut self.items
    }

    /// All items.
    pub fn into_vec(self) -> Vec<T> {
        self.items
    }

    /// Replaces the items, and returns whether any changed.
    pub fn update(&mut self, new: Self) -> bool
    where
        T: PartialEq,
    {
        let changed = self.items != new.items;
        if changed {
            *self = new;
        }
        changed
    }

    /// Names the present contents.
    pub(crate) fn stamp(&self) -> Stamp {
        self.stamp
    }
}

impl<T> From<Vec<T>> for Items<T> {
    fn from(items: Vec<T>) -> Self {
        Self { items, stamp: Stamp::fresh() }
    }
}

impl<T> FromIterator<T> for Items<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<T> Index<usize> for Items<T> {
    type Output = T;

    fn index(&self, row: usize) -> &T {
        &self.items[row]
    }
}

impl<T: PartialEq> PartialEq for Items<T> {
    fn eq(&self, other: &Self) -> bool {
        self.items == other.items
    }
}

impl<'a, T: Sync + 'a> Set<'a> for Items<T> {
    type Rows = Self;
    type Float = f64;

    fn set(&'a self) -> &'a Self {
        self
    }
}
