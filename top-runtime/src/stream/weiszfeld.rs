//! The geometric median, in flat space or on the unit sphere.
//!
//! Weiszfeld's step is the total of `w (p - x) / d` over the total of `w / d`, and never raises the
//! cost. Points at `x` itself have no direction; by Vardi and Zhang's rule their weight shortens the
//! step instead, and `x` is the median exactly if that weight is at least the pull of all others.
//! Steps only approach a median that is one of the points, so a point that dominates is tried
//! outright. A secant through the last two steps lengthens the next, if that lowers the cost.

use fearless_simd::{f64x4, prelude::*};

use super::block::Rows;
use crate::simd::dispatch;

const LANES: usize = 4;
const MAX_STEPS: usize = 200;
/// The pull, as a share of the total weight, at which the cost is as low as `f64` can show.
const SETTLED: f64 = 1e-9;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Surface {
    Flat,
    /// Points are unit vectors, and distances are angles.
    Sphere,
}

/// What the points do to one place.
struct Forces {
    place: Vec<f64>,
    cost: f64,
    /// Weiszfeld's step.
    step: Vec<f64>,
    /// The pull that the weight at the place does not hold.
    excess: f64,
    /// A row that gives a large part of the step's divisor.
    dominant: Option<usize>,
}

/// Totals over the points.
struct Sums {
    cost: f64,
    pull: Vec<f64>,
    /// The step's divisor.
    stiffness: f64,
    /// Its largest term, and that term's row.
    stiffest: (f64, usize),
    /// The weight at the place itself.
    held: f64,
}

/// The points of one group, whose weights add up to 1.
struct Group<'a> {
    rows: Rows<'a>,
    surface: Surface,
    /// In a flat space of few dimensions: for each run of points, each coordinate and then the weight.
    tiles: Vec<[f64; LANES]>,
}

impl<'a> Group<'a> {
    fn new(rows: Rows<'a>, surface: Surface) -> Self {
        let (dim, mut tiles) = (rows.dim, Vec::new());
        if surface == Surface::Flat && dim <= 3 {
            tiles.resize(rows.len().div_ceil(LANES) * (dim + 1), [0.0; LANES]);
            for (run, tile) in tiles.chunks_exact_mut(dim + 1).enumerate() {
                let run = rows.part(run * LANES, LANES);
                for (lane, point) in run.values.chunks_exact(dim).enumerate() {
                    (0..dim).for_each(|axis| tile[axis][lane] = point[axis]);
                    tile[dim][lane] = run.weight(lane);
                }
            }
        }
        Self { rows, surface, tiles }
    }

    fn forces(&self, place: Vec<f64>) -> Forces {
        let Sums { cost, pull, stiffness, stiffest, held } = match (self.tiles.len(), place.len()) {
            (1.., 2) => dispatch!(simd => self.by_tile::<_, 2>(simd, &place)),
            (1.., 3) => dispatch!(simd => self.by_tile::<_, 3>(simd, &place)),
            _ => dispatch!(_simd => self.by_row(&place)),
        };
        let strength = dot(&pull, &pull).sqrt();
        let excess = (strength - held).max(0.0);
        let step = pull.iter().map(|pull| excess / strength * pull / stiffness).collect();
        let dominant = (stiffest.0 > stiffness / 4.0).then_some(stiffest.1);
        Forces { place, cost, step, excess, dominant }
    }

    /// Lanes are as many, and are added in the same order, on every instruction set.
    #[inline(always)]
    fn by_tile<S: Simd, const D: usize>(&self, simd: S, place: &[f64]) -> Sums {
        let zero = f64x4::splat(simd, 0.0);
        let (mut pull, [mut cost, mut stiffness, mut held, mut most, mut most_at]) =
            ([zero; D], [zero; 5]);
        let mut rows = f64x4::from_slice(simd, &[0.0, 1.0, 2.0, 3.0]);
        for tile in self.tiles.chunks_exact(D + 1) {
            let (mut toward, mut square) = ([zero; D], zero);
            for axis in 0..D {
                toward[axis] = f64x4::from_slice(simd, &tile[axis]) - place[axis];
                square += toward[axis] * toward[axis];
            }
            let (weight, distance) = (f64x4::from_slice(simd, &tile[D]), square.sqrt());
            let here = distance.simd_eq(zero);
            let spring = here.select(zero, weight / distance);
            for axis in 0..D {
                pull[axis] += spring * toward[axis];
            }
            (cost, stiffness) = (cost + weight * distance, stiffness + spring);
            held += here.select(weight, zero);
            (most_at, most) = (spring.simd_gt(most).select(rows, most_at), most.max(spring));
            rows += LANES as f64;
        }
        let total = |lanes: f64x4<S>| lanes.as_slice().iter().sum();
        let lane =
            (0..LANES).fold(0, |best, lane| if most[lane] > most[best] { lane } else { best });
        Sums {
            cost: total(cost),
            pull: pull.map(total).to_vec(),
            stiffness: total(stiffness),
            stiffest: (most[lane], most_at[lane] as usize),
            held: total(held),
        }
    }

    #[inline(always)]
    fn by_row(&self, place: &[f64]) -> Sums {
        let mut toward = vec![0.0; place.len()];
        let mut sums =
            Sums { cost: 0.0, pull: toward.clone(), stiffness: 0.0, stiffest: (0.0, 0), held: 0.0 };
        for (row, point) in self.rows.values.chunks_exact(place.len()).enumerate() {
            for ((toward, there), here) in toward.iter_mut().zip(point).zip(place) {
                *toward = there - here;
            }
            let (weight, chord) = (self.rows.weight(row), dot(&toward, &toward).sqrt());
            if chord == 0.0 {
                sums.held += weight;
                continue;
            }
            let (mut distance, mut length) = (chord, chord);
            if self.surface == Surface::Sphere {
                // The part of the chord that is tangent to the sphere.
                toward
                    .iter_mut()
                    .zip(place)
                    .for_each(|(toward, x)| *toward += x * chord * chord / 2.0);
                distance = 2.0 * (chord / 2.0).min(1.0).asin();
                length = dot(&toward, &toward).sqrt().max(chord * f64::EPSILON);
            }
            let (share, spring) = (weight / length, weight / distance);
            for (pull, toward) in sums.pull.iter_mut().zip(&toward) {
                *pull += share * toward;
            }
            sums.cost += weight * distance;
            sums.stiffness += spring;
            if spring > sums.stiffest.0 {
                sums.stiffest = (spring, row);
            }
        }
        sums
    }
}

/// Four running sums, so that long rows use vectors.
#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_fours, a_rest), (b_fours, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [-0.0; 4];
    for (a, b) in a_fours.iter().zip(b_fours) {
        (0..4).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// Scales a vector to length 1, unless it is zero.
pub fn normalized(mut vector: Vec<f64>) -> Option<Vec<f64>> {
    let largest = vector.iter().fold(0.0, |most, value| value.abs().max(most));
    vector.iter_mut().for_each(|value| *value /= largest);
    let length = dot(&vector, &vector).sqrt();
    vector.iter_mut().for_each(|value| *value /= length);
    (largest > 0.0).then_some(vector)
}

/// The median of `rows`, whose weights add up to 1, from `start`.
pub fn median(rows: Rows, surface: Surface, start: Vec<f64>) -> Vec<f64> {
    let ahead = |from: &Forces, stretch: f64| {
        let place: Vec<_> =
            from.place.iter().zip(&from.step).map(|(x, step)| x + stretch * step).collect();
        match surface {
            Surface::Flat => place,
            Surface::Sphere => normalized(place).unwrap_or_else(|| from.place.clone()),
        }
    };
    let group = Group::new(rows, surface);
    let (mut now, mut stretch, mut tried) = (group.forces(start), 1.0, None);
    for _ in 0..MAX_STEPS {
        if now.excess <= SETTLED {
            break;
        }
        if let Some(row) = now.dominant.filter(|&row| tried.replace(row) != Some(row)) {
            let there = group.forces(rows.row(row).to_vec());
            if there.cost <= now.cost || (there.excess <= SETTLED && surface == Surface::Flat) {
                (now, stretch) = (there, 1.0);
                continue;
            }
        }
        let next = group.forces(ahead(&now, stretch));
        // Near the median, costs differ by less than their rounding, and the pull has to decide.
        let level = next.cost <= now.cost * (1.0 + 1e-13) && next.excess < now.excess;
        if next.cost < now.cost || level {
            let turn = 1.0 - dot(&now.step, &next.step) / dot(&now.step, &now.step);
            stretch = if turn > 0.0 { (stretch / turn).clamp(1.0, 1e6) } else { 4.0 * stretch };
            now = next;
        } else if stretch > 1.0 {
            stretch = (stretch / 4.0).max(1.0);
        } else {
            break;
        }
    }
    now.place
}
