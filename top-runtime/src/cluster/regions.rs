//! The paper's two levels of landmarks on a cluster: a top-level one for each process, over a few
//! low-level ones. Each is the box around its targets.
//!
//! For a target t in a box, and the point b of the box nearest to q, d(q, t) ≥ d(q, b).

use super::Shard;
use crate::{Kind, Points, Result, euclidean::slack, metric::sphere, simd::Real};

/// The low-level landmarks under each top-level one.
const LOW: usize = 16;
/// The targets, for each low-level landmark, that decide the cuts.
const SAMPLED: usize = 64;

pub struct Regions<'a> {
    kind: &'a Kind,
    dim: usize,
    /// The axis and the place of the cut before each low-level landmark.
    cuts: Vec<(usize, f64)>,
    /// The least and the greatest corner of each low-level landmark, and of each top-level one.
    low: Vec<f64>,
    top: Vec<f64>,
    shrink: f64,
}

impl<'a> Regions<'a> {
    /// Cuts the targets of all processes into equal parts, and returns each own target's process too.
    pub fn new<F: Real>(
        kind: &'a Kind,
        targets: &Points<F>,
        shard: &Shard,
    ) -> Result<(Self, Vec<u32>)> {
        let (cells, dim) =
            (LOW * shard.processes(), if *kind == Kind::Haversine { 3 } else { targets.dim() });
        let shrink = 1.0 - 4.0 * slack::<F>(dim + 8);
        let mut regions = Self {
            kind,
            dim,
            cuts: vec![(0, 0.0); cells],
            low: Vec::new(),
            top: Vec::new(),
            shrink,
        };
        let (count, mut place) = (
            (SAMPLED * cells * targets.len()).div_ceil(shard.total().max(1)).min(targets.len()),
            Vec::new(),
        );
        let mut sample = Vec::with_capacity(count * dim);
        for at in 0..count {
            regions.place(targets.row(at * targets.len() / count), &mut place);
            sample.extend(&place);
        }
        let sample = shard.gather::<f64>(&sample)?.concat();
        regions.cut(&mut sample.chunks_exact(dim).collect::<Vec<_>>(), 0..cells);

        let mut low = regions.no_boxes(cells);
        let process_of = |target: &[F]| {
            regions.place(target, &mut place);
            let cell = regions.cell(&place);
            cover(&mut low[2 * dim * cell..][..2 * dim], &place, &place);
            (cell / LOW) as u32
        };
        let processes = targets.rows().map(process_of).collect();
        (regions.low, regions.top) = (regions.no_boxes(cells), regions.no_boxes(cells / LOW));
        for boxes in shard.gather(&low)? {
            for (cell, corners) in boxes.chunks_exact(2 * dim).enumerate().take(cells) {
                let (least, most) = corners.split_at(dim);
                cover(&mut regions.low[2 * dim * cell..][..2 * dim], least, most);
                cover(&mut regions.top[2 * dim * (cell / LOW)..][..2 * dim], least, most);
            }
        }
        Ok((regions, processes))
    }

    fn no_boxes(&self, count: usize) -> Vec<f64> {
        [vec![f64::INFINITY; self.dim], vec![f64::NEG_INFINITY; self.dim]].concat().repeat(count)
    }

    /// A run of cells is cut between two processes, until it has just one.
    fn middle(cells: &std::ops::Range<usize>) -> usize {
        let unit = if cells.len() > LOW { LOW } else { 1 };
        cells.start + cells.len() / unit / 2 * unit
    }

    fn cut(&mut self, sample: &mut [&[f64]], cells: std::ops::Range<usize>) {
        if cells.len() == 1 || sample.is_empty() {
            return;
        }
        let spread = |axis: usize| {
            let mean = sample.iter().map(|point| point[axis]).sum::<f64>() / sample.len() as f64;
            sample.iter().map(|point| (point[axis] - mean).abs()).sum::<f64>()
        };
        let axis = (0..self.dim)
            .map(|axis| (spread(axis), axis))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(0, |widest| widest.1);
        sample.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
        let middle = Self::middle(&cells);
        let (left, right) =
            sample.split_at_mut(sample.len() * (middle - cells.start) / cells.len());
        self.cuts[middle] = (axis, right[0][axis]);
        self.cut(left, cells.start..middle);
        self.cut(right, middle..cells.end);
    }

    fn cell(&self, place: &[f64]) -> usize {
        let mut cells = 0..self.cuts.len();
        while cells.len() > 1 {
            let middle = Self::middle(&cells);
            let (axis, at) = self.cuts[middle];
            cells = if place[axis] < at { cells.start..middle } else { middle..cells.end };
        }
        cells.start
    }

    /// A row's coordinates among the boxes.
    pub fn place<F: Real>(&self, row: &[F], place: &mut Vec<f64>) {
        place.clear();
        place.extend(row.iter().map(|value| value.to_f64()));
        match (self.kind, &place[..]) {
            (Kind::Haversine, &[latitude, longitude]) => {
                *place = sphere::unit(latitude, longitude).into()
            }
            (Kind::Cosine, _) => {
                let length = place.iter().fold(0.0, |length: f64, value| length.hypot(*value));
                place.iter_mut().for_each(|value| *value /= length);
            }
            _ => {}
        }
    }

    /// The process whose region a place lies in.
    pub fn home(&self, place: &[f64]) -> usize {
        self.cell(place) / LOW
    }

    /// Whether a process may have a target at most `distance` from a place.
    pub fn may_reach(&self, process: usize, place: &[f64], distance: f64) -> bool {
        let size = 2 * self.dim;
        let is_near = |corners: &[f64]| {
            let sides = place.iter().zip(corners).zip(&corners[self.dim..]);
            let gaps = sides.map(|((at, least), most)| (least - at).max(at - most).max(0.0));
            let square = || gaps.clone().map(|gap| gap * gap).sum::<f64>();
            let bound = match self.kind {
                Kind::Euclidean => square().sqrt(),
                Kind::SquaredEuclidean => square(),
                Kind::Manhattan => gaps.clone().sum(),
                Kind::Chebyshev | Kind::Minkowski(_) => gaps.clone().fold(0.0, f64::max),
                // Unit vectors are themselves rounded.
                Kind::Cosine => (square().sqrt() - (1.0 - self.shrink)).max(0.0).powi(2) / 2.0,
                Kind::Haversine => square().sqrt() * sphere::EARTH,
                _ => 0.0,
            };
            bound * self.shrink - f64::from(f32::MIN_POSITIVE.sqrt()) <= distance
        };
        is_near(&self.top[size * process..][..size])
            && self.low[size * LOW * process..].chunks_exact(size).take(LOW).any(is_near)
    }
}

/// Widens a box to take in another.
fn cover(corners: &mut [f64], least: &[f64], most: &[f64]) {
    let (low, high) = corners.split_at_mut(least.len());
    low.iter_mut().zip(least).for_each(|(low, least)| *low = low.min(*least));
    high.iter_mut().zip(most).for_each(|(high, most)| *high = high.max(*most));
}
