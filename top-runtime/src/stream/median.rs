//! The center of each group of points that has the least total of weight times distance.
//!
//! A center depends on its group alone, and not on where the last one was. So once no point changes
//! groups, no center moves.

use rayon::prelude::*;

use super::{
    block::{Rows, widened},
    family::{Family, Norm},
    medoid,
    sites::{Among, Geometry, PointDistance, Sites},
    weiszfeld::{self, Surface, normalized},
};
use crate::{
    Float, Points, Result, Space, Totals, cluster::require_whole, error::require, metric::sphere,
    search::largest_coordinate,
};

/// Weiszfeld's steps start from the coordinate medians of at most this many values. In a small group
/// those are exact on a line, where steps are slowest; in a large one, outliers cannot drag them.
const START_VALUES: usize = 128;

/// The median of each group.
#[derive(Clone, Debug, PartialEq)]
pub struct Medians {
    /// A row for each group; zeros for an empty one.
    pub values: Vec<f64>,
    /// The groups without weight, in rising order.
    pub empty: Vec<usize>,
}

impl Medians {
    /// The medians as points, where an empty group keeps its row of `centers`.
    pub fn or_keep<F: Float>(&self, centers: &Points<F>) -> Result<Points<'static, F>> {
        let (mut values, dim) =
            (self.values.iter().map(|&x| F::from_f64(x)).collect::<Vec<_>>(), centers.dim());
        require!(
            values.len() == centers.as_slice().len(),
            "the centers must have a row for each group"
        );
        for &group in &self.empty {
            values[group * dim..][..dim].copy_from_slice(centers.row(group));
        }
        Points::new(values, dim)
    }
}

/// For each of `groups` groups, the center with the least total of weight times distance. `by` gives
/// each row's group; without it, all are in the first.
///
/// | Distance | Center |
/// |---|---|
/// | Euclidean | the geometric median |
/// | Manhattan | the median of each coordinate |
/// | squared Euclidean | the mean |
/// | cosine | the mean of the directions, at length 1 |
/// | haversine | the geometric median on the sphere |
/// | Hamming | the bits that more than half the weight has |
/// | any other | the [medoid](super::medoids) |
pub fn medians<F: Float>(
    points: &Points<F>,
    space: &Space<impl PointDistance<F>>,
    by: Option<&[u32]>,
    groups: usize,
    weights: Option<&[f64]>,
) -> Result<Medians> {
    require_whole(&[points], "a median needs all rows")?;
    points.check_finite()?;
    let members = members(points.len(), by, groups, weights)?;
    let (values, geometry) = (widened(points.as_slice()), Among::new(&space.metric));
    let all = Rows { values: &values, weights, dim: points.dim() };
    of_members(all, &*geometry.sites(all)?, &members)
}

/// The rows of positive weight in each group.
pub fn members(
    len: usize,
    by: Option<&[u32]>,
    groups: usize,
    weights: Option<&[f64]>,
) -> Result<Vec<Vec<u32>>> {
    Totals::check_weights(weights, len)?;
    let given = by.map_or(len, <[u32]>::len);
    require!(given == len, "there are {len} rows but {given} group numbers");
    let mut members = vec![Vec::new(); groups];
    for row in 0..len {
        let group = by.map_or(0, |by| by[row] as usize);
        require!(group < groups, "row {row} is in group {group}, but there are {groups} groups");
        if weights.is_none_or(|weights| weights[row] > 0.0) {
            members[group].push(row as u32);
        }
    }
    Ok(members)
}

fn of_members(all: Rows, sites: &dyn Sites, members: &[Vec<u32>]) -> Result<Medians> {
    let (dim, mut values) = (all.dim, vec![0.0; members.len() * all.dim]);
    let empty = (0..members.len()).filter(|&group| members[group].is_empty()).collect();
    let center = match sites.family() {
        Family::Norm(Norm::L2) => geometric,
        Family::Norm(Norm::L1) => coordinate_medians,
        Family::Squared => mean,
        Family::Cosine => direction,
        Family::Haversine => spherical,
        Family::Hamming => majority,
        Family::Metric | Family::Unknown => {
            let medoids = medoid::of_groups(sites, members, all.weights)?;
            for (out, medoid) in values.chunks_exact_mut(dim).zip(medoids) {
                medoid.inspect(|&row| out.copy_from_slice(all.row(row as usize)));
            }
            return Ok(Medians { values, empty });
        }
    };
    // Norms take any coordinates whose squares are finite, and a search would double their time.
    let limit = largest_coordinate::<f64>(dim);
    if sites.family().norm().is_none() || all.values.iter().any(|value| value.abs() > limit) {
        sites.check()?;
    }
    let groups = values.par_chunks_mut(dim).zip(members).filter(|(_, rows)| !rows.is_empty());
    groups.for_each(|(out, rows)| out.copy_from_slice(&on_rows(all, rows, center)));
    Ok(Medians { values, empty })
}

fn on_rows(all: Rows, rows: &[u32], center: fn(Rows) -> Vec<f64>) -> Vec<f64> {
    let weights: Vec<_> = rows.iter().map(|&row| all.weight(row as usize)).collect();
    center(Rows { values: &all.gather(rows), weights: Some(&weights), dim: all.dim })
}

/// Weights that add up to 1.
fn shares(rows: Rows) -> Vec<f64> {
    let heaviest = (0..rows.len()).map(|row| rows.weight(row)).fold(0.0, f64::max);
    let mut shares: Vec<_> = (0..rows.len()).map(|row| rows.weight(row) / heaviest).collect();
    let total: f64 = shares.iter().sum();
    shares.iter_mut().for_each(|share| *share /= total);
    shares
}

fn geometric(rows: Rows) -> Vec<f64> {
    if rows.dim == 1 {
        return coordinate_medians(rows);
    }
    weiszfeld::median(Rows { weights: Some(&shares(rows)), ..rows }, Surface::Flat, start(rows))
}

fn start(rows: Rows) -> Vec<f64> {
    let stride = rows.len().div_ceil((START_VALUES / rows.dim).max(3));
    let picked: Vec<_> = (0..rows.len() as u32).step_by(stride).collect();
    on_rows(rows, &picked, coordinate_medians)
}

fn spherical(rows: Rows) -> Vec<f64> {
    let unit = |place: &[f64]| sphere::unit(place[0], place[1]);
    let (vectors, shares) =
        (rows.values.chunks_exact(2).map(unit).collect::<Vec<_>>(), shares(rows));
    let units = Rows { values: vectors.as_flattened(), weights: Some(&shares), dim: 3 };
    let start = normalized(mean(units)).unwrap_or_else(|| units.row(0).to_vec());
    let found = weiszfeld::median(units, Surface::Sphere, start);
    // A median on one of the places keeps that place's own digits.
    let is_found =
        |vector: &[f64; 3]| vector.iter().zip(&found).all(|(a, b)| (a - b).abs() < 1e-15);
    match vectors.iter().position(is_found) {
        Some(row) => rows.row(row).to_vec(),
        None => [found[2].atan2(found[0].hypot(found[1])), found[1].atan2(found[0])]
            .map(f64::to_degrees)
            .into(),
    }
}

/// If the directions cancel, every center costs the same, and the first serves.
fn direction(rows: Rows) -> Vec<f64> {
    let unit = |row: &[f64]| normalized(row.to_vec()).unwrap_or_else(|| row.to_vec());
    let values: Vec<_> = rows.values.chunks_exact(rows.dim).flat_map(unit).collect();
    normalized(mean(Rows { values: &values, ..rows })).unwrap_or_else(|| unit(rows.row(0)))
}

fn majority(rows: Rows) -> Vec<f64> {
    let (mut votes, half) = (vec![[0.0; 8]; rows.dim], rows.total_weight() / 2.0);
    for (row, bytes) in rows.values.chunks_exact(rows.dim).enumerate() {
        for (votes, &byte) in votes.iter_mut().zip(bytes) {
            (0..8)
                .for_each(|bit| votes[bit] += rows.weight(row) * f64::from(byte as u8 >> bit & 1));
        }
    }
    let byte = |votes: [f64; 8]| (0..8).map(|bit| u8::from(votes[bit] > half) << bit).sum::<u8>();
    votes.into_iter().map(|votes| byte(votes).into()).collect()
}

/// Summed as offsets from the first row, so that equal rows give exactly their value.
fn mean(rows: Rows) -> Vec<f64> {
    let (first, mut sums) = (rows.row(0), vec![0.0; rows.dim]);
    for (point, share) in rows.values.chunks_exact(rows.dim).zip(shares(rows)) {
        sums.iter_mut()
            .zip(point)
            .zip(first)
            .for_each(|((sum, x), first)| *sum += share * (x - first));
    }
    sums.iter().zip(first).map(|(sum, first)| first + sum).collect()
}

fn coordinate_medians(rows: Rows) -> Vec<f64> {
    let (mut entries, half) = (Vec::with_capacity(rows.len()), rows.total_weight() / 2.0);
    let of_axis = |axis| {
        entries.clear();
        entries.extend((0..rows.len()).map(|row| (rows.row(row)[axis], rows.weight(row))));
        middle(&mut entries, half)
    };
    (0..rows.dim).map(of_axis).collect()
}

/// The value at which the weights reach `half`, or halfway to the next if they reach it exactly.
fn middle(mut entries: &mut [(f64, f64)], mut half: f64) -> f64 {
    let mut above = None;
    loop {
        let at = entries.len() / 2;
        let (lower, &mut (value, weight), upper) =
            entries.select_nth_unstable_by(at, |a, b| a.0.total_cmp(&b.0));
        let below: f64 = lower.iter().map(|entry| entry.1).sum();
        if below >= half && !lower.is_empty() {
            (entries, above) = (lower, Some(value));
        } else if below + weight < half && !upper.is_empty() {
            (entries, half) = (upper, half - below - weight);
        } else if below + weight == half {
            let next = upper.iter().map(|entry| entry.0).reduce(f64::min).or(above);
            return value.midpoint(next.unwrap_or(value));
        } else {
            return value;
        }
    }
}
