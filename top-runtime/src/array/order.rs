//! The reductions that rest on the order of values.

use rayon::prelude::*;

use super::{Reduction, extreme::beats};

/// Stored rows, none of which holds NaN.
pub(super) struct Rows<'a> {
    pub values: &'a [f64],
    pub width: usize,
    pub by: Option<&'a [u32]>,
    pub weights: Option<&'a [f64]>,
}

/// A value of a column, with the group and the weight of its row.
struct Entry {
    group: usize,
    value: f64,
    weight: f64,
}

impl Rows<'_> {
    /// A row for each of `count` groups, and the groups that are empty.
    pub fn reduce(&self, reduction: Reduction, count: usize) -> (Vec<f64>, Vec<usize>) {
        let mut result = vec![None; count * self.width];
        for (coordinate, cells) in (0..self.width).map(|c| (c, (c..).step_by(self.width))) {
            let values = match reduction {
                Reduction::Median => self.of_sorted(coordinate, count, median),
                Reduction::Mode => self.of_sorted(coordinate, count, mode),
                _ => self.extremes(coordinate, count, reduction),
            };
            cells.zip(values).for_each(|(cell, value)| result[cell] = value);
        }
        let empty = (0..count).filter(|group| result[group * self.width].is_none()).collect();
        (result.into_iter().map(Option::unwrap_or_default).collect(), empty)
    }

    /// Each row that has weight, with its number.
    fn entries(&self, coordinate: usize) -> impl Iterator<Item = (usize, Entry)> {
        let entry = move |(row, values): (usize, &[f64])| {
            let group = self.by.map_or(0, |by| by[row] as usize);
            let weight = self.weights.map_or(1.0, |weights| weights[row]);
            (weight > 0.0).then_some((row, Entry { group, value: values[coordinate], weight }))
        };
        self.values.chunks_exact(self.width).enumerate().filter_map(entry)
    }

    fn extremes(&self, coordinate: usize, count: usize, reduction: Reduction) -> Vec<Option<f64>> {
        let mut best = vec![None; count];
        for (row, Entry { group, value, .. }) in self.entries(coordinate) {
            if best[group].is_none_or(|(_, best)| beats(value, best, reduction.wants_least())) {
                best[group] = Some((row, value));
            }
        }
        best.into_iter().map(|best| best.map(|best| reduction.of_extreme(best))).collect()
    }

    /// `statistic` of each group's entries, in rising order.
    fn of_sorted(
        &self,
        coordinate: usize,
        count: usize,
        statistic: fn(&[Entry]) -> f64,
    ) -> Vec<Option<f64>> {
        let mut entries: Vec<_> = self.entries(coordinate).map(|(_, entry)| entry).collect();
        entries.par_sort_by(|a, b| a.group.cmp(&b.group).then(a.value.total_cmp(&b.value)));
        let mut result = vec![None; count];
        for group in entries.chunk_by(|a, b| a.group == b.group) {
            result[group[0].group] = Some(statistic(group));
        }
        result
    }
}

fn weight(entries: &[Entry]) -> f64 {
    entries.iter().map(|entry| entry.weight).sum()
}

/// Halfway between the values at which half the weight is reached from below and from above.
fn median(sorted: &[Entry]) -> f64 {
    let half = weight(sorted) / 2.0;
    let reach = |mut entries: &mut dyn Iterator<Item = &Entry>| {
        let mut seen = 0.0;
        let middle = Iterator::find(&mut entries, |entry| {
            seen += entry.weight;
            seen >= half
        });
        middle.unwrap_or(&sorted[0]).value
    };
    reach(&mut sorted.iter()).midpoint(reach(&mut sorted.iter().rev()))
}

fn mode(sorted: &[Entry]) -> f64 {
    let runs = sorted.chunk_by(|a, b| a.value == b.value).map(|run| (weight(run), run[0].value));
    runs.reduce(|best, run| if run.0 > best.0 { run } else { best }).unwrap_or_default().1
}
