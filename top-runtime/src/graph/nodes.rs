//! Nodes as users name them.

use std::{fmt, sync::Arc};

use crate::{Set, Stamp};

/// What a node is called.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum NodeId {
    /// An integer. Text converts to this if it is just how the integer prints.
    Number(i64),
    /// Any other text, such as `depot` or `007`.
    Name(Box<str>),
}

impl From<&str> for NodeId {
    fn from(text: &str) -> Self {
        let is_plain = text == "0"
            || text.strip_prefix('-').unwrap_or(text).starts_with(|c| matches!(c, '1'..='9'));
        text.parse().ok().filter(|_| is_plain).map_or_else(|| Self::Name(text.into()), Self::Number)
    }
}

impl From<String> for NodeId {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<&String> for NodeId {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<&NodeId> for NodeId {
    fn from(id: &NodeId) -> Self {
        id.clone()
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for NodeId {
            fn from(number: $integer) -> Self {
                i64::try_from(i128::from(number)).map_or_else(|_| number.to_string().into(), Self::Number)
            }
        }
    )*};
}
from_integers!(i32, i64, u32, u64);

impl From<usize> for NodeId {
    fn from(number: usize) -> Self {
        (number as u64).into()
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

#[derive(Debug, PartialEq)]
pub(super) enum List {
    Numbers(Vec<i64>),
    /// With at least one name.
    Mixed(Vec<NodeId>),
}

impl Default for List {
    fn default() -> Self {
        Self::Numbers(Vec::new())
    }
}

impl List {
    pub fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Mixed(ids) => ids.len(),
        }
    }

    #[inline]
    pub fn push(&mut self, id: NodeId) {
        match (&mut *self, id) {
            (Self::Numbers(numbers), NodeId::Number(number)) => numbers.push(number),
            (Self::Numbers(numbers), name) => {
                *self = Self::Mixed(
                    numbers.iter().map(|&number| number.into()).chain([name]).collect(),
                );
            }
            (Self::Mixed(ids), id) => ids.push(id),
        }
    }
}

/// A set of queries or targets: node ids, which may repeat. A search looks them up in its graph.
#[derive(Clone, Debug)]
pub struct Nodes {
    list: Arc<List>,
    stamp: Stamp,
}

impl From<List> for Nodes {
    fn from(list: List) -> Self {
        Self { list: Arc::new(list), stamp: Stamp::fresh() }
    }
}

impl Nodes {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The id in a row.
    ///
    /// # Panics
    ///
    /// If there is no such row.
    #[inline]
    pub fn get(&self, row: usize) -> NodeId {
        match &*self.list {
            List::Numbers(numbers) => NodeId::Number(numbers[row]),
            List::Mixed(ids) => ids[row].clone(),
        }
    }

    /// The ids in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = NodeId> {
        (0..self.len()).map(|row| self.get(row))
    }

    /// The ids, if all are integers.
    pub fn numbers(&self) -> Option<&[i64]> {
        match &*self.list {
            List::Numbers(numbers) => Some(numbers),
            List::Mixed(_) => None,
        }
    }

    /// Some rows, in this order.
    ///
    /// # Panics
    ///
    /// If there is no such row.
    #[must_use]
    pub fn select(&self, rows: &[u32]) -> Self {
        rows.iter().map(|&row| self.get(row as usize)).collect()
    }

    /// Tells this list from every other but its clones.
    pub(super) fn stamp(&self) -> Stamp {
        self.stamp
    }
}

impl<'a> Set<'a> for Nodes {
    type Rows = Self;
    type Float = f64;

    fn set(&'a self) -> &'a Self {
        self
    }
}

impl PartialEq for Nodes {
    fn eq(&self, other: &Self) -> bool {
        self.list == other.list
    }
}

impl Default for Nodes {
    fn default() -> Self {
        List::default().into()
    }
}

impl From<Vec<i64>> for Nodes {
    fn from(numbers: Vec<i64>) -> Self {
        List::Numbers(numbers).into()
    }
}

impl<I: Into<NodeId>> FromIterator<I> for Nodes {
    fn from_iter<T: IntoIterator<Item = I>>(ids: T) -> Self {
        let mut list = List::default();
        ids.into_iter().for_each(|id| list.push(id.into()));
        list.into()
    }
}
