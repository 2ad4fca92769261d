//! Moves the points of each grid cell to their mean, and measures how far they went.
//!
//! Cells have sides that are powers of two and corners at multiples of them. So the grids of all
//! blocks nest without knowing the data's range, and a merge mostly joins means that nearly agree.

use std::f64::consts::SQRT_2;

use super::{
    block::{Block, Rows},
    family::{Family, Norm},
    numbering::{Numbering, RUN},
};
use crate::{buffer::Buffer, metric::sphere::EARTH, simd::dispatch};

/// The most dimensions of a grid.
const MAX_DIM: usize = 3;

/// A degree of latitude in kilometers, rounded up.
const DEGREE: f64 = EARTH.to_radians() * (1.0 + 1e-7);

/// For each dimension, the powers of two by `axis / dim`.
const STAGGER: [[f64; MAX_DIM]; MAX_DIM] = [[1.0; 3], [1.0, SQRT_2, 0.0], [1.0, 1.26, 1.5874]];

/// How wide cells may be. Their axes double in turn, so a cell has at least half the volume of a cube
/// of its width, and at most all of it. A width of 0 joins only equal points.
#[derive(Clone, Copy)]
pub enum Widths<'a> {
    Uniform(f64),
    /// The factor times each point's own number.
    Scaled(f64, &'a [f64]),
}

/// How movement is measured, and where it may end.
#[derive(Clone, Copy)]
pub struct Grid {
    norm: Norm,
    /// Whether points are latitudes and longitudes, and moves are kilometers.
    globe: bool,
    /// Whether means are rounded to `f32`.
    narrow: bool,
}

impl Grid {
    /// The grid for a distance, if it has one.
    pub fn new(family: Family, dim: usize, narrow: bool) -> Option<Self> {
        let globe = family == Family::Haversine && dim == 2;
        let norm = family.norm().filter(|_| dim <= MAX_DIM).or(globe.then_some(Norm::L2))?;
        Some(Self { norm, globe, narrow })
    }

    fn unit(self) -> f64 {
        if self.globe { DEGREE } else { 1.0 }
    }

    /// The mean move in a full cell of width 1.
    pub fn mean_move(self, dim: usize) -> f64 {
        self.unit()
            * match self.norm {
                Norm::L1 => dim as f64 / 4.0,
                Norm::L2 => [0.25, 0.383, 0.481][dim - 1],
            }
    }

    /// The factor on widths that halves the number of cells.
    pub fn step(dim: usize) -> f64 {
        [2.0, STAGGER[1][1], STAGGER[2][1]][dim - 1]
    }

    /// Gives up as soon as there are more than `most` cells.
    pub fn snap(self, rows: Rows, widths: Widths, most: usize) -> Option<Block> {
        match rows.dim {
            1 => self.snap_in::<1>(rows, widths, most),
            2 => self.snap_in::<2>(rows, widths, most),
            _ => self.snap_in::<MAX_DIM>(rows, widths, most),
        }
    }

    fn snap_in<const D: usize>(self, rows: Rows, widths: Widths, most: usize) -> Option<Block> {
        let points = rows.values.as_chunks::<D>().0;
        let (mut table, mut cells) = (Numbering::<D>::new(), Buffer::<u32>::zeroed(points.len()));
        let mut keys = [[0.0; D]; RUN];
        for (run, (points, cells)) in points.chunks(RUN).zip(cells.chunks_mut(RUN)).enumerate() {
            dispatch!(_simd => find_middles(points, widths, run * RUN, &mut keys));
            table.number(&keys[..points.len()], run * RUN, cells);
            if table.firsts.len() > most {
                return None;
            }
        }

        // Sums of offsets from a member lose no digits far from the origin, and keep equals exact.
        let mut sums: Vec<_> =
            table.firsts.iter().map(|&row| (points[row as usize], [0.0; D], 0.0)).collect();
        drop(table);
        for (row, (point, &cell)) in points.iter().zip(cells.iter()).enumerate() {
            let ((first, sum, total), weight) = (&mut sums[cell as usize], rows.weight(row));
            (0..D).for_each(|axis| sum[axis] += weight * (point[axis] - first[axis]));
            *total += weight;
        }
        let mut block = Block::zeroed(sums.len(), D);
        let means = block.values.as_chunks_mut::<D>().0;
        for ((mean, weight), (first, sum, total)) in
            means.iter_mut().zip(block.weights.iter_mut()).zip(sums)
        {
            *mean = std::array::from_fn(|axis| first[axis] + sum[axis] / total);
            if self.narrow {
                *mean = mean.map(|value| f64::from(value as f32));
            }
            *weight = total;
        }

        let mut lanes = [0.0; RUN];
        for (run, (points, cells)) in points.chunks(RUN).zip(cells.chunks(RUN)).enumerate() {
            for ((step, point), &cell) in keys.iter_mut().zip(points).zip(cells) {
                let mean = &means[cell as usize];
                *step = std::array::from_fn(|axis| point[axis] - mean[axis]);
            }
            if self.globe {
                dispatch!(_simd => for (step, point) in keys.iter_mut().zip(points) {
                    step[D - 1] *= parallel(point[0], step[0]);
                });
            }
            let weights = rows.part(run * RUN, RUN).weights.unwrap_or(&[1.0; RUN][..points.len()]);
            dispatch!(_simd => for ((lane, step), weight) in lanes.iter_mut().zip(&keys).zip(weights) {
                *lane += weight * self.norm.at_least(step);
            });
        }
        Some(block.moved(self.unit() * lanes.iter().sum::<f64>(), rows))
    }
}

/// At least the length of a degree of longitude, in degrees of latitude, anywhere within `step` of
/// `latitude`. An arc is no longer than the straight path on the map, measured with that.
#[inline(always)]
fn parallel(latitude: f64, step: f64) -> f64 {
    let square = (latitude.abs() - step.abs()).max(0.0).to_radians().powi(2);
    // The cosine's series, cut after a positive term.
    1.0 - square * (1.0 / 2.0 - square * (1.0 / 24.0 - square * (1.0 / 720.0 - square / 40320.0)))
}

/// The middle of a cell names both its place and its side. Where a cell is too small to have one,
/// the point stands for itself.
#[inline(always)]
fn find_middles<const D: usize>(
    points: &[[f64; D]],
    widths: Widths,
    start: usize,
    middles: &mut [[f64; D]],
) {
    #[inline(always)]
    fn side(width: f64) -> f64 {
        f64::from_bits(width.min(1e300).to_bits() & f64::INFINITY.to_bits())
    }
    #[inline(always)]
    fn middle(value: f64, side: f64, inverse: f64) -> f64 {
        let middle = ((value * inverse).floor() + 0.5) * side;
        // Adding zero turns -0 into 0.
        if middle.abs() < f64::INFINITY { middle } else { value + 0.0 }
    }
    match widths {
        Widths::Uniform(width) => {
            // Twelve values are whole points and whole vectors in every dimension.
            let sides: [f64; 12] = std::array::from_fn(|at| side(width * STAGGER[D - 1][at % D]));
            let inverses = sides.map(f64::recip);
            let (dozens, rest) = points.as_flattened().as_chunks::<12>();
            let (whole, out) = middles.as_flattened_mut().split_at_mut(12 * dozens.len());
            for (out, values) in whole.as_chunks_mut::<12>().0.iter_mut().zip(dozens) {
                for at in 0..12 {
                    out[at] = middle(values[at], sides[at], inverses[at]);
                }
            }
            for (at, &value) in rest.iter().enumerate() {
                out[at] = middle(value, sides[at], inverses[at]);
            }
        }
        Widths::Scaled(factor, widths) => {
            for ((out, point), width) in middles.iter_mut().zip(points).zip(&widths[start..]) {
                for axis in 0..D {
                    let side = side(factor * width * STAGGER[D - 1][axis]);
                    out[axis] = middle(point[axis], side, side.recip());
                }
            }
        }
    }
}
