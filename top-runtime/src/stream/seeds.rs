//! Chooses `k` rows as centers, among as many sites as a swap search can afford.

use fastrand::Rng;
use rayon::prelude::*;

use super::{
    cover::{Aim, Cover},
    sites::Sites,
    swap::Search,
    table::Table,
};
use crate::Result;

/// The most sites whose distances are stored, which take 128 MiB.
const MAX_MATRIX: usize = 4096;
/// The most distances that one annealing run looks at, unless `k` asks for more.
const WORK: usize = 8_000_000;
/// How often a run tries each site, if that is within [`WORK`]. More would gain about 0.1% in cost.
const PASSES: usize = 5;
/// The tries below which a run is repeated from fresh starts.
const SHORT: usize = 2000;
/// The fewest annealing runs, of which the best counts. Threads have no say in their number.
const RUNS: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Enough to judge the best cost within a few tenths.
    Rough,
    Full,
}

impl Effort {
    /// The number of sites to search among.
    pub fn sites(self, k: usize) -> usize {
        match self {
            Self::Rough => k.saturating_mul(12).max(1024),
            Self::Full => k.saturating_mul(24).max(2048),
        }
    }
}

/// Up to `k` different rows of positive weight. There are fewer only if they cost nothing.
pub fn choose(
    sites: &dyn Sites,
    weights: Option<&[f64]>,
    k: usize,
    effort: Effort,
    random: &mut Rng,
) -> Result<Vec<u32>> {
    let weight = |row: u32| weights.map_or(1.0, |weights| weights[row as usize]);
    let mut most = effort.sites(k);
    if sites.direct().is_none() {
        most = most.min(MAX_MATRIX);
        if k > MAX_MATRIX / 2 {
            return spread(sites, weights, k, random);
        }
    }
    let (rows, weights): (Vec<_>, Vec<_>) = if sites.len() <= most {
        (0..sites.len() as u32).map(|row| (row, weight(row))).filter(|row| row.1 > 0.0).unzip()
    } else {
        let cover = Cover::new(sites, weights, most, Aim::Size, random)?;
        (cover.landmarks, cover.weights)
    };
    if rows.len() <= k {
        return Ok(rows);
    }

    let (table, len) = (Table::new(sites, &rows)?, rows.len());
    // Each center needs tries of its own. Their number gives way, up to a point, where tries are dear.
    let each = (8 * WORK / len / k).clamp(20, 150);
    let tries = (WORK / len).min(PASSES * len).max(each * k).min(40 * len);
    let run = |seed| {
        let mut search = Search::seeded(&table, &weights, k, Rng::with_seed(seed));
        if effort == Effort::Full {
            search.anneal(tries);
        } else {
            search.descend(2 * k + 32);
        }
        search.best
    };
    // A small set is soon exhausted, and fresh starts serve it better than longer runs.
    let runs = if effort == Effort::Full { RUNS * (SHORT / tries).clamp(1, 8) } else { 1 };
    let seeds: Vec<_> = (0..runs).map(|_| random.u64(..)).collect();
    let best = seeds.into_par_iter().map(run).reduce_with(|a, b| if b.0 < a.0 { b } else { a });
    Ok(best.into_iter().flat_map(|(_, centers)| centers).map(|at| rows[at as usize]).collect())
}

/// The heaviest `k` landmarks of a cover with a few more.
fn spread(
    sites: &dyn Sites,
    weights: Option<&[f64]>,
    k: usize,
    random: &mut Rng,
) -> Result<Vec<u32>> {
    let cover = Cover::new(sites, weights, k.saturating_add(k / 8), Aim::Size, random)?;
    let mut landmarks: Vec<_> = cover.landmarks.into_iter().zip(cover.weights).collect();
    landmarks.sort_by(|a, b| b.1.total_cmp(&a.1));
    Ok(landmarks.into_iter().take(k).map(|(row, _)| row).collect())
}
