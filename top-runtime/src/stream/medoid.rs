//! The member of a group with the least total of weight times distance from the others.
//!
//! Under a metric, a member `c` whose total is known bounds that of any other `j` from below by
//! `|total(c) - W d(c, j)|`, where `W` is the group's weight. In few dimensions that rules out most.

use super::{
    median::members,
    sites::{SetSites, Sites},
};
use crate::{Distance, Result, Set, Space};

/// The members whose totals are computed together.
const ROUND: usize = 32;
/// Exceeds the relative rounding of any distance.
const SLACK: f64 = 1e-4;

/// For each of `groups` groups, its row with the least total of weight times distance from the rest,
/// and the lowest of those that tie. `by` gives each row's group; without it, all are in the first.
/// Rows of weight 0 take no part, and a group without weight has no medoid.
///
/// ```
/// use top_runtime::{Levenshtein, Strings, stream::medoids};
///
/// let words: Strings = ["cut", "cat", "hat", "cap"].into_iter().collect();
/// assert_eq!(medoids(&words, &Levenshtein, None, 1, None)?, [Some(1)]);
/// # Ok::<(), top_runtime::Error>(())
/// ```
pub fn medoids<'a, S: Set<'a>, M: Distance<S::Rows, S::Float>>(
    set: &'a S,
    space: &Space<M>,
    by: Option<&[u32]>,
    groups: usize,
    weights: Option<&[f64]>,
) -> Result<Vec<Option<u32>>> {
    let sites: &dyn Sites = &SetSites::new(set.set(), &space.metric)?;
    of_groups(sites, &members(sites.len(), by, groups, weights)?, weights)
}

pub fn of_groups(
    sites: &dyn Sites,
    groups: &[Vec<u32>],
    weights: Option<&[f64]>,
) -> Result<Vec<Option<u32>>> {
    sites.check()?;
    groups.iter().map(|members| medoid(sites, members, weights)).collect()
}

fn medoid(sites: &dyn Sites, members: &[u32], weights: Option<&[f64]>) -> Result<Option<u32>> {
    if members.len() <= 1 {
        return Ok(members.first().copied());
    }
    let weights: Vec<_> =
        members.iter().map(|&row| weights.map_or(1.0, |all| all[row as usize])).collect();
    let (weight, prunes) = (weights.iter().sum::<f64>(), sites.family().is_metric());
    // In order of place, each member would rule out only its neighbors. The order changes no result.
    let mut open: Vec<_> = (0..members.len()).map(|at| (0.0f64, at)).collect();
    fastrand::Rng::with_seed(0).shuffle(&mut open);
    // Like the open members, a total and a position; theirs are lower bounds.
    let mut best = (f64::INFINITY, members.len() - 1);
    while !open.is_empty() {
        let round = open.split_off(open.len().saturating_sub(ROUND));
        let centers: Vec<_> = round.iter().map(|&(_, at)| members[at]).collect();
        let distances = sites.distances(&centers, members)?;
        for (&(_, at), row) in round.iter().zip(distances.chunks_exact(members.len())) {
            let total: f64 = row.iter().zip(&weights).map(|(far, weight)| far * weight).sum();
            if (total, at) < best {
                best = (total, at);
            }
            if prunes {
                open.retain_mut(|(bound, other)| {
                    let apart = weight * row[*other];
                    *bound = bound.max((total - apart).abs() - SLACK * (total + apart));
                    // A later copy can only tie.
                    *bound <= best.0 && (row[*other] > 0.0 || *other < at)
                });
            }
        }
    }
    Ok(Some(members[best.1]))
}
