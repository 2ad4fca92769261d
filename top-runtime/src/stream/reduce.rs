//! The offline coreset: one set of weighted points becomes a smaller one.
//!
//! Moving points by a total of `E` changes the cost of any centers by at most `E`. The best costs of
//! a stream's parts add up to no more than the best cost of the whole. So if each part's total stays
//! under a share of `eps` times its own best cost, the whole stays under that share too. Best costs
//! are estimated from rough centers; movements are always measured.

use fastrand::Rng;

use super::{
    block::{Block, Rows},
    cells::{Grid, Widths},
    cover::{Aim, Cover},
    draw::stratified,
    seeds::{Effort, choose},
    sites::{Geometry, Sites},
};
use crate::Result;

/// The share of the allowed error that leaves take. The levels above approach twice that.
const LEAF_SHARE: f64 = 0.3;
/// The share that a finished summary takes. The rest allows for rough centers that cost more than
/// the best: a little in few dimensions, and up to twice in many, since they are among the points.
const GRID_SHARE: f64 = 0.75;
const LANDMARK_SHARE: f64 = 0.5;
/// The fewest points for which a uniform grid pays, ahead of the search for rough centers.
const UNIFORM_FROM: usize = 1 << 14;
/// How often cells are resized before only equal points are joined.
const TRIES: usize = 6;

/// What all reductions of one stream have in common.
pub struct Reducer<'a> {
    pub geometry: &'a dyn Geometry,
    /// Without one, points snap to landmarks.
    pub grid: Option<Grid>,
    pub k: usize,
    pub eps: f64,
    pub seed: u64,
}

/// Rough centers from a sample, as rows, and an estimate of the best cost.
struct Sample {
    centers: Vec<u32>,
    cost: f64,
}

/// Each point's distance from rough centers, and their cost.
struct Rough {
    distances: Vec<f64>,
    cost: f64,
}

impl Rough {
    fn of(sites: &dyn Sites, rows: Rows, centers: &[u32]) -> Result<Self> {
        let (_, distances) = sites.closest(centers)?;
        let cost = distances.iter().enumerate().map(|(row, far)| rows.weight(row) * far).sum();
        Ok(Self { distances, cost })
    }
}

/// What one reduction may spend, in shares of `eps` times the cost.
#[derive(Clone, Copy)]
struct Allowance {
    /// The error that the points carry already.
    spent: f64,
    /// For that error and the new one together.
    total: f64,
    /// For the new error, however much is spent. The root has none.
    least: Option<f64>,
}

impl Allowance {
    fn at_level(level: usize, spent: f64) -> Self {
        let share = |levels: usize| 2.0 * LEAF_SHARE * levels as f64 / (levels + 1) as f64;
        Self { spent, total: share(level + 1), least: Some(share(level + 1) - share(level)) }
    }

    fn at_root(total: f64, spent: f64) -> Self {
        Self { spent, total, least: None }
    }
}

impl Reducer<'_> {
    /// Reduces a node of the forest to at most `most` points. They carry an error of `spent`.
    pub fn node(&self, rows: Rows, spent: f64, level: usize, most: usize) -> Result<Block> {
        let (mut allowance, random) = (Allowance::at_level(level, spent), &mut self.random(rows));
        let sample = self.sample(rows, random)?;
        let Some(grid) = self.grid else {
            allowance.total *= LANDMARK_SHARE / GRID_SHARE;
            return self.cover(rows, sample.cost, allowance, Some(most), random);
        };
        if let Some(block) = self.uniform(grid, rows, sample.cost, allowance, most) {
            return Ok(block);
        }
        // The sample's centers serve, unless they miss something far away.
        let mut rough = Rough::of(&*self.geometry.sites(rows)?, rows, &sample.centers)?;
        if rough.cost > 1.5 * sample.cost {
            rough = self.rough(rows, random)?;
        }
        Ok(self.rings(grid, rows, rough, allowance, most))
    }

    /// Reduces the points after the last whole leaf, if that is quick and within a leaf's allowance.
    pub fn tail(&self, rows: Rows) -> Result<Option<Block>> {
        self.thinned(rows, Allowance::at_root(LEAF_SHARE, 0.0))
    }

    /// The summary of everything, from the union of the forest's roots. Also gives the cost of
    /// rough centers on that union.
    pub fn root(&self, all: Block) -> Result<(Block, f64)> {
        let all = self
            .thinned(all.rows(), Allowance::at_root(2.0 * LEAF_SHARE, all.error))?
            .unwrap_or(all);
        let (rows, random) = (all.rows(), &mut self.random(all.rows()));
        let rough = self.rough(rows, random)?;
        let (cost, allowance) = (rough.cost, |share| Allowance::at_root(share, all.error));
        let block = match self.grid {
            Some(grid) => self.rings(grid, rows, rough, allowance(GRID_SHARE), usize::MAX),
            None => self.cover(rows, cost, allowance(LANDMARK_SHARE), None, random)?,
        };
        Ok((block, cost))
    }

    fn thinned(&self, rows: Rows, allowance: Allowance) -> Result<Option<Block>> {
        let Some(grid) = self.grid.filter(|_| rows.len() >= UNIFORM_FROM) else {
            return Ok(None);
        };
        let cost = self.sample(rows, &mut self.random(rows))?.cost;
        Ok(self.uniform(grid, rows, cost, allowance, rows.len() / 2))
    }

    /// Depends on the points alone, and not on when or where they are reduced.
    fn random(&self, rows: Rows) -> Rng {
        let first = rows.row(0).iter().fold(0u64, |all, x| all.rotate_left(21) ^ x.to_bits());
        Rng::with_seed(self.seed ^ first)
    }

    /// The movement that is allowed where centers cost `cost`. That cost is of moved points, so the
    /// true one may be less by the error: hence the division.
    fn movement(&self, Allowance { spent, total, least }: Allowance, cost: f64) -> f64 {
        let whole = self.eps / (1.0 + self.eps) * cost;
        let least = match least {
            Some(share) => share * whole,
            // With `eps` out of reach, a little more error buys a much smaller summary.
            None if spent > self.eps * cost => spent / 8.0,
            // A summary that is resumed again and again approaches the limit, and never passes it.
            None => (total * 1.25 * whole - spent) / 5.0,
        };
        (total * whole - spent).max(least)
    }

    fn rough(&self, rows: Rows, random: &mut Rng) -> Result<Rough> {
        let sites = &*self.geometry.sites(rows)?;
        Rough::of(sites, rows, &choose(sites, rows.weights, self.k, Effort::Rough, random)?)
    }

    /// Judges the best cost, on the low side. An outlier that happens to be drawn stands for far
    /// more than itself, so the farthest draws do not count.
    fn sample(&self, rows: Rows, random: &mut Rng) -> Result<Sample> {
        let count = Effort::Rough.sites(self.k).min(rows.len());
        let drawn = stratified(rows.len(), rows.weights, count, random);
        let values = rows.gather(&drawn);
        let sites =
            &*self.geometry.sites(Rows { values: &values, weights: None, dim: rows.dim })?;
        let centers = choose(sites, None, self.k, Effort::Rough, random)?;
        let (_, mut distances) = sites.closest(&centers)?;
        let (near, ..) =
            distances.select_nth_unstable_by(count - count.div_ceil(128), f64::total_cmp);
        let cost = near.iter().sum::<f64>() / count as f64 * rows.total_weight();
        Ok(Sample { centers: centers.into_iter().map(|at| drawn[at as usize]).collect(), cost })
    }

    /// The grid of the innermost ring, laid over everything. It needs no assignment to centers, so
    /// it is several times faster than rings, but it may not get by with `most` cells. For that, a
    /// node's cells may grow to twice their width.
    fn uniform(
        &self,
        grid: Grid,
        rows: Rows,
        cost: f64,
        allowance: Allowance,
        most: usize,
    ) -> Option<Block> {
        let (mut allowed, step) = (self.movement(allowance, cost), Grid::step(rows.dim));
        // Every level starts from the width of a leaf, so that their cells coincide.
        let mut expected = self.movement(Allowance::at_level(0, 0.0), cost);
        let per_move = 0.9 / (grid.mean_move(rows.dim) * rows.total_weight());
        let (mut grown, mut shrunk) = (0, 0);
        while shrunk < TRIES && grown <= rows.dim && (grown == 0 || shrunk == 0) && allowed >= 0.0 {
            match grid.snap(rows, Widths::Uniform(expected * per_move), most) {
                Some(block) if block.error <= allowed => return Some(block.after(allowance.spent)),
                Some(block) => {
                    expected *= (allowed / block.error).min(1.0 / step);
                    shrunk += 1;
                }
                None => {
                    (expected, grown) = (expected * step, grown + 1);
                    allowed = allowance.least.map_or(allowed, |_| allowed.max(expected));
                }
            }
        }
        None
    }

    /// Exponential rings: cells double as the distance from rough centers does. Within the mean
    /// distance they shrink no further. `most` overrules the allowance.
    fn rings(
        &self,
        grid: Grid,
        rows: Rows,
        rough: Rough,
        allowance: Allowance,
        most: usize,
    ) -> Block {
        let Rough { distances: mut reach, cost } = rough;
        let (allowed, mean) = (self.movement(allowance, cost), cost / rows.total_weight());
        // A reach is never 0, so that a large enough factor leaves few cells.
        reach.iter_mut().for_each(|reach| *reach += mean.max(f64::MIN_POSITIVE));
        let snap = |factor| grid.snap(rows, Widths::Scaled(factor, &reach), most);

        // Reaches weigh twice the cost, and sides round down to about 0.85 of their widths.
        let mut factor = (allowed / (1.7 * cost * grid.mean_move(rows.dim))).max(0.0);
        let mut best = None;
        for attempt in 1..=TRIES + 1 {
            let Some(block) = snap(factor) else { break };
            let used = block.error / allowed;
            if block.error <= allowed.max(0.0) {
                best = Some(block);
            }
            if best.is_some() && (used > 0.75 || factor == 0.0 || attempt >= 3) {
                break;
            }
            factor *= if attempt < TRIES { (0.9 / used).min(2.0) } else { 0.0 };
        }
        let mut growth = Grid::step(rows.dim);
        loop {
            if let Some(block) = best {
                return block.after(allowance.spent);
            }
            (factor, growth) = ((factor * growth).max(0.01), growth * 1.03);
            best = snap(factor);
        }
    }

    /// Snaps points to as many landmarks as the allowance needs, up to `most`. With no such limit,
    /// points that need more than half their number stay as they are.
    fn cover(
        &self,
        rows: Rows,
        cost: f64,
        allowance: Allowance,
        most: Option<usize>,
        random: &mut Rng,
    ) -> Result<Block> {
        let sites = &*self.geometry.sites(rows)?;
        let (allowed, limit) = (self.movement(allowance, cost), most.unwrap_or(rows.len() / 2));
        if most.is_some() || allowed > 0.0 || cost == 0.0 {
            let aim = match most.is_some() || cost == 0.0 {
                true => Aim::Movement(allowed),
                false => Aim::MovementOrNothing(allowed),
            };
            let cover = Cover::new(sites, rows.weights, limit, aim, random)?;
            if most.is_some() || cover.movement <= allowed {
                let values = rows.gather(&cover.landmarks);
                let kept = Rows { values: &values, weights: Some(&cover.weights), dim: rows.dim };
                // Covers the rounding of distances in `f32`, and what a user's metric may have.
                let rounding = 1e-5 + (rows.dim + 8) as f64 * f64::from(f32::EPSILON);
                let block =
                    Block::joined(&[kept], rows.dim).moved(cover.movement * (1.0 + rounding), rows);
                return Ok(block.after(allowance.spent));
            }
        }
        Ok(Block::joined(&[rows], rows.dim).after(allowance.spent))
    }
}
