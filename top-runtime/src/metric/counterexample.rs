//! Looks among the user's own rows for three that break the rules of a metric.

use std::fmt;

use rayon::prelude::*;

use super::{Metric, pairwise::Distances};

/// The rows that are compared with each other.
const SAMPLE: usize = 96;

/// Three rows a, b and c whose distances no metric can have.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Counterexample {
    /// The rows of a, b and c. They need not differ.
    pub rows: [usize; 3],
    /// From a to b, from b to c, from a to c, and from b to a.
    pub distances: [f64; 4],
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [ab, bc, ac, ba] = self.distances;
        match self.rows {
            [a, b, _] if a == b => write!(f, "d(a, a) = {ab}, not 0"),
            _ if !(0.0..f64::INFINITY).contains(&ab) => {
                write!(f, "d(a, b) = {ab}, which is no distance")
            }
            [_, b, c] if b == c => write!(f, "d(a, b) = {ab}, but d(b, a) = {ba}"),
            _ => write!(f, "d(a, c) = {ac} exceeds d(a, b) + d(b, c) = {ab} + {bc}"),
        }
    }
}

/// Tries all triples of up to 96 of the `items`, spread evenly. Finding none proves nothing.
///
/// ```
/// use top_runtime::{Metric, find_counterexample};
///
/// struct Squared;
///
/// impl Metric<f64> for Squared {
///     fn distance(&self, a: &f64, b: &f64) -> f64 {
///         (a - b) * (a - b)
///     }
/// }
///
/// let found = find_counterexample(&Squared, &[0.0, 1.0, 2.0]).unwrap();
/// assert_eq!(found.to_string(), "d(a, c) = 4 exceeds d(a, b) + d(b, c) = 1 + 1");
/// ```
pub fn find_counterexample<T: Sync, M: Metric<T>>(
    metric: &M,
    items: &[T],
) -> Option<Counterexample> {
    search(std::slice::from_ref(&(0..items.len())), M::ROUNDING, &|from, to, out| {
        for (out, &to) in out.iter_mut().zip(to) {
            *out = metric.distance(&items[from as usize], &items[to as usize]);
        }
    })
}

/// Takes an equal share of its sample from each range of rows.
pub fn search(
    sets: &[std::ops::Range<usize>],
    slack: f64,
    distances: &Distances,
) -> Option<Counterexample> {
    let spread = |rows: &std::ops::Range<usize>| {
        let (start, len, count) = (rows.start, rows.len(), rows.len().min(SAMPLE / sets.len()));
        (0..count).map(move |at| (start + at * len / count) as u32)
    };
    let rows: Vec<_> = sets.iter().flat_map(spread).collect();
    let mut table = vec![vec![0.0; rows.len()]; rows.len()];
    table.par_iter_mut().zip(&rows).for_each(|(out, &from)| distances(from, &rows, out));
    let found = |a: usize, b: usize, c: usize| Counterexample {
        rows: [a, b, c].map(|at| rows[at] as usize),
        distances: [table[a][b], table[b][c], table[a][c], table[b][a]],
    };
    let pairs = || (0..rows.len()).flat_map(|a| (0..rows.len()).map(move |b| (a, b)));
    let is_sound = |&(a, b): &(usize, usize)| match table[a][b] {
        distance if a == b => distance == 0.0,
        distance => {
            (0.0..f64::INFINITY).contains(&distance) && distance * (1.0 - slack) <= table[b][a]
        }
    };
    pairs().find(|pair| !is_sound(pair)).map(|(a, b)| found(a, b, b)).or_else(|| {
        pairs().find_map(|(a, b)| {
            let exceeds = |&c: &usize| table[a][c] > (table[a][b] + table[b][c]) * (1.0 + slack);
            (0..rows.len()).find(exceeds).map(|c| found(a, b, c))
        })
    })
}
