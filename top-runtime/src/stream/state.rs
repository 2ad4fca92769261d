//! The part of a summary that is compiled once, for all types of points and distance.

use super::{
    block::{Block, Rows, add_up},
    cells::Grid,
    forest::Forest,
    reduce::Reducer,
    sites::Geometry,
    solve::check_k,
};
use crate::{Bytes, Error, MIB, Report, Result, error::require};

/// The memory of a summary whose space sets none.
const MEMORY: usize = 128 * MIB;

#[derive(Clone, Debug)]
pub struct State {
    pub k: usize,
    eps: f64,
    pub seed: u64,
    memory: usize,
    /// Whether the stream is of `f32`.
    pub narrow: bool,
    /// Absent before the first point.
    forest: Option<Forest>,
    /// The rows pushed so far.
    pub seen: usize,
    /// The error of the saved summaries that were fed in.
    inherited: f64,
}

impl State {
    pub fn new(k: usize, eps: f64, seed: u64, memory: Option<usize>, narrow: bool) -> Result<Self> {
        check_k(k)?;
        check_amount("eps", eps)?;
        let memory = memory.unwrap_or(MEMORY);
        Ok(Self { k, eps, seed, memory, narrow, forest: None, seen: 0, inherited: 0.0 })
    }

    pub fn inherit(&mut self, error: f64) -> Result<()> {
        check_amount("an error", error)?;
        self.inherited = add_up(self.inherited, error);
        Ok(())
    }

    fn reducer<'a>(&self, geometry: &'a dyn Geometry, dim: usize) -> Result<Reducer<'a>> {
        let known = self.forest.as_ref().map_or(dim, |forest| forest.dim);
        require!(
            known == dim,
            "the stream has {known} coordinates, but from row {} on it has {dim}",
            self.seen
        );
        let Self { k, eps, seed, narrow, .. } = *self;
        Ok(Reducer { geometry, grid: Grid::new(geometry.family(), dim, narrow), k, eps, seed })
    }

    fn forest(&mut self, dim: usize) -> &mut Forest {
        self.forest.get_or_insert_with(|| Forest::new(dim, self.k, self.memory))
    }

    pub fn check_weights(&self, weights: Option<&[f64]>, rows: usize) -> Result<()> {
        let Some(weights) = weights else { return Ok(()) };
        require!(weights.len() == rows, "there are {rows} rows but {} weights", weights.len());
        // Within these, no total of weights times distances can overflow.
        match weights.iter().position(|weight| !(0.0..=1e100).contains(weight)) {
            Some(row) => Err(Error::Invalid(format!(
                "a stream's weights must be from 0 to 1e100, but row {} has {:?}",
                self.seen + row,
                weights[row]
            ))),
            None => Ok(()),
        }
    }

    pub fn push(&mut self, geometry: &dyn Geometry, rows: Rows) -> Result<()> {
        let (reducer, forest) = (&self.reducer(geometry, rows.dim)?, self.forest(rows.dim));
        match rows.weights {
            None => forest.push(reducer, rows)?,
            Some(weights) => {
                let mut start = 0;
                for run in weights.split(|&weight| weight == 0.0) {
                    forest.push(reducer, rows.part(start, run.len()))?;
                    start += run.len() + 1;
                }
            }
        }
        self.seen += rows.len();
        Ok(())
    }

    pub fn merge(&mut self, geometry: &dyn Geometry, other: &Self) -> Result<()> {
        if let Some(theirs) = &other.forest {
            let reducer = self.reducer(geometry, theirs.dim)?;
            self.forest(theirs.dim).merge(&reducer, theirs)?;
        }
        self.seen += other.seen;
        self.inherited = add_up(self.inherited, other.inherited);
        Ok(())
    }

    pub fn finish(&self, geometry: &dyn Geometry) -> Result<Block> {
        let Some(forest) = &self.forest else { return Ok(Block::zeroed(0, 1)) };
        let reducer = self.reducer(geometry, forest.dim)?;
        let all = forest.union(&reducer)?.after(self.inherited);
        if all.len() == 0 {
            return Ok(all);
        }
        let (block, cost) = reducer.root(all)?;
        if block.error > self.eps * cost {
            let note = format!(
                "the summary's error is about {:.3} times the cost, not eps = {}: it could not do \
                 better in {} dimensions with {} of memory",
                block.error / cost,
                self.eps,
                block.dim,
                Bytes(self.memory)
            );
            Report::record(|report| report.note(&note));
        }
        Ok(block)
    }
}

fn check_amount(name: &str, amount: f64) -> Result<()> {
    require!(
        (0.0..f64::INFINITY).contains(&amount),
        "{name} must be finite and 0 or more, but it is {amount}"
    );
    Ok(())
}
