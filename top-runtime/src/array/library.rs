//! The language's ints, loops and library functions.

use super::{Array, Element};
use crate::progress::Task;
use crate::{Error, Float, LoopReport, Points, Relation, Report, Result, Sets, error::require};

/// The int that arithmetic on ints gave, or an error if it overflowed or divided by zero.
pub fn int(value: f64) -> Result<i64> {
    i64::from_number(value).ok_or_else(|| Error::Invalid(format!("{value} is not {}", i64::RANGE)))
}

/// An int that counts something. `what` names it in the error if it is negative.
pub fn size(what: &str, value: i64) -> Result<usize> {
    require!(value >= 0, "{what} must be 0 or more, but it is {value}");
    Ok(usize::try_from(value).unwrap_or(usize::MAX))
}

/// [`kmeans_seeds`](crate::kmeans_seeds), on the language's types.
pub fn kmeans_seeds<F: Float>(
    data: &Points<F>,
    k: i64,
    seed: i64,
    weights: Option<Array>,
) -> Result<Points<'static, F>> {
    let weights = weights.map(Array::into_column::<f64>).transpose()?;
    crate::kmeans_seeds(data, size("k", k)?, seed.cast_unsigned(), weights.as_deref())
}

/// For each row of a set, the lowest row that the pairs of `relation` connect it to.
pub fn components<F: Float>(relation: Relation<F, impl Sets<F>>) -> Result<Array<'static>> {
    let lowest: Vec<_> = relation.components()?.into_iter().map(i64::from).collect();
    Ok(Array::column("components(...)", lowest))
}

/// The rounds of a `repeat`. When it is dropped, the [`Report`] learns how the loop ended.
#[derive(Debug)]
pub struct Rounds {
    limit: u64,
    ending: LoopReport,
    task: Task,
}

impl Rounds {
    /// The loops that a report lists. Beyond that, the latest replaces the last.
    const REPORTED: usize = 1_000;

    /// A loop of at most `limit` rounds.
    pub fn new(limit: i64) -> Result<Self> {
        let limit = size("the number of rounds", limit)? as u64;
        Ok(Self {
            limit,
            ending: LoopReport { iterations: 0, converged: false },
            task: Task::of_loop(limit),
        })
    }

    /// Begins a round, unless the limit is reached.
    pub fn begin(&mut self) -> bool {
        let may_begin = self.ending.iterations < self.limit;
        self.ending.iterations += u64::from(may_begin);
        self.task.advance(may_begin.into());
        may_begin
    }

    /// Gives back the condition of an `until`. If it holds, the caller leaves the loop.
    pub fn until(&mut self, holds: bool) -> bool {
        self.ending.converged = holds;
        holds
    }
}

impl Drop for Rounds {
    fn drop(&mut self) {
        Report::record(|report| {
            report.loops.truncate(Self::REPORTED - 1);
            report.loops.push(self.ending.clone());
        });
    }
}
