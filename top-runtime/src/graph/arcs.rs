//! A graph's arcs in the order given, each checked as it comes.

use super::{Ids, NodeId};

/// The most nodes, and the most arcs.
const MAX_SIZE: usize = 1_000_000_000;
/// No sum of lengths overflows below this.
const MAX_WEIGHT: f64 = 1e290;

/// Arcs as they were given.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Arcs {
    pub ids: Ids,
    /// The tails and the heads.
    pub(super) ends: [Vec<u32>; 2],
    pub(super) weights: Vec<f64>,
}

/// The weight without a sign on 0, or what is wrong with it.
pub(super) fn checked(weight: f64) -> Result<f64, String> {
    match weight {
        _ if weight < 0.0 => Err(format!("the weight {weight} is negative")),
        _ if weight <= MAX_WEIGHT => Ok(weight.abs()),
        _ if weight.is_finite() => {
            Err(format!("the weight {weight:e} is above the limit of {MAX_WEIGHT:e}"))
        }
        _ => Err(format!("the weight {weight} is not a finite number")),
    }
}

impl Arcs {
    /// For nodes that are the `len` integers from `first` on.
    pub fn counted(first: i64, len: u64) -> Result<Self, String> {
        if len > MAX_SIZE as u64 {
            return Err(format!("the graph has {len} nodes, but the limit is {MAX_SIZE}"));
        }
        Ok(Self { ids: Ids::Counted { first, len: len as u32 }, ..Self::default() })
    }

    pub fn len(&self) -> usize {
        self.weights.len()
    }

    pub fn push(&mut self, from: NodeId, to: NodeId, weight: f64) -> Result<(), String> {
        let (weight, from, to) = (checked(weight)?, self.ids.admit(from)?, self.ids.admit(to)?);
        self.push_known(from, to, weight)
    }

    fn push_known(&mut self, from: u32, to: u32, weight: f64) -> Result<(), String> {
        if self.len() >= MAX_SIZE || self.ids.len() > MAX_SIZE {
            return Err(format!("a graph has at most {MAX_SIZE} nodes, and as many arcs"));
        }
        self.ends[0].push(from);
        self.ends[1].push(to);
        self.weights.push(weight);
        Ok(())
    }

    /// Adds each arc's reverse.
    #[cfg(feature = "io")]
    pub fn mirror(&mut self) -> Result<(), String> {
        (0..self.len()).try_for_each(|arc| {
            self.push_known(self.ends[1][arc], self.ends[0][arc], self.weights[arc])
        })
    }
}
