//! What the engine is asked.

use super::{Description, Measure};
use crate::{Float, Keep, Options, Shape, cluster::Shard, kernel::Pick, memory, space::Rules};

/// One read of a relation, with the types of its sets and distance erased.
pub struct Request<'a, F: Float> {
    pub measure: &'a dyn Measure<F>,
    pub question: Question,
    pub name: &'a str,
    pub pick: Pick,
    /// Of the queries.
    pub shard: Option<&'a Shard>,
}

/// Everything that an answer depends on.
#[derive(Clone, PartialEq)]
pub struct Question {
    pub of: Description,
    pub rules: Rules,
    pub keep: Keep,
}

impl Question {
    pub fn shape<F>(&self) -> Shape {
        let (options, rules) = (Options::current(), self.rules);
        let shape = Shape {
            distinct: rules.distinct,
            paired: rules.paired,
            budget: options.memory.or(rules.memory).unwrap_or_else(memory::default_budget),
            policy: options.policy,
            ..Shape::new::<F>(self.keep)
        };
        shape.over(&self.of)
    }

    /// The number of pairs that every query is sure to have.
    pub(super) fn pairs_each(&self) -> Option<usize> {
        let [queries, targets] = self.of.sizes;
        let k = match self.keep {
            _ if !self.of.total => return None,
            Keep::Closest { k, within: f64::INFINITY } | Keep::Farthest { k } => k,
            Keep::LowerBound | Keep::UpperBound => usize::MAX,
            _ => return None,
        };
        if self.of.periodic {
            return Some(if targets == 0 { 0 } else { k });
        }
        let allowed = if self.rules.paired { 1 } else { targets };
        let least = k.min(allowed.saturating_sub(self.rules.distinct.into()));
        (queries <= targets || least == k.min(allowed)).then_some(least)
    }
}
