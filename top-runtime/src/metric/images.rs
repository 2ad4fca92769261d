//! Points mapped so that their Euclidean distance grows with another.

use std::sync::Arc;

use fearless_simd::Simd;
use rayon::prelude::*;

use super::{
    sets::{PointSets, SIDES},
    sphere::{self, EARTH},
};
use crate::{
    Error, Points, Result, Stamp,
    buffer::Buffer,
    euclidean::{slack, square},
    simd::{Real, dispatch, prefetch},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Map {
    /// The points stay as they are.
    Squared,
    /// Rows become unit vectors, whose squared distance is twice the cosine distance.
    Cosine,
    /// Places become unit vectors. The kernels get them in `f32`, relative to one place.
    Haversine,
}

struct Image<G: Real> {
    of: Stamp,
    points: Points<'static, G>,
    /// On the globe, each place's unit vector, and the one that `points` are relative to.
    units: Buffer<[f64; 3]>,
    center: [f64; 3],
}

/// The images of the queries and of the targets.
#[derive(Clone)]
pub struct Images<G: Real> {
    map: Map,
    sides: [Arc<Image<G>>; 2],
    /// Exceed the relative and the absolute error of a distance between images.
    slack: f64,
    blur: f64,
}

impl<G: Real> Images<G> {
    /// A set that `kept` has the image of is not mapped again.
    pub fn new<F: Real>(map: Map, sets: &PointSets<F>, kept: Option<&Self>) -> Result<Self> {
        let is_of_a_set =
            |image: &&Arc<Image<G>>| sets.both().iter().any(|set| set.stamp() == image.of);
        let mut known: Vec<_> =
            kept.iter().flat_map(|kept| &kept.sides).filter(is_of_a_set).cloned().collect();
        let center = match (known.first(), sets.both()[1].as_slice()) {
            (Some(image), _) => image.center,
            (None, [latitude, longitude, ..]) => {
                sphere::unit(latitude.to_f64(), longitude.to_f64())
            }
            _ => [0.0; 3],
        };
        let mut image = |side: usize| {
            let set = sets.both()[side];
            if !known.iter().any(|image| image.of == set.stamp()) {
                known.push(Arc::new(map.image(set, center, SIDES[side])?));
            }
            Ok::<_, Error>(Arc::clone(
                known.iter().find(|image| image.of == set.stamp()).expect("it is known"),
            ))
        };
        let sides = [image(0)?, image(1)?];
        let blur = match map {
            Map::Haversine => {
                let most = sides[0].points.magnitudes().union(sides[1].points.magnitudes()).most;
                2.0 * G::EPSILON * most + 4.0 * least::<G>()
            }
            _ => 4.0 * F::TINY.sqrt().to_f64(),
        };
        Ok(Self { map, sides, slack: slack::<G>(sets.dim() + 8), blur })
    }

    pub fn sets(&self) -> Result<PointSets<'_, G>> {
        PointSets::new(&self.sides[0].points, &self.sides[1].points)
    }

    /// The reference distance, before it is rounded to the type of the sets.
    #[inline(always)]
    pub fn between<S: Simd>(&self, simd: S, query: usize, target: usize) -> f64 {
        let [from, to] = &self.sides;
        if self.map == Map::Haversine {
            return sphere::arc(from.units[query], to.units[target]);
        }
        let square = square(simd, from.points.row(query), to.points.row(target)).to_f64();
        if self.map == Map::Cosine { (square / 2.0).min(2.0) } else { square }
    }

    /// Starts loading what [`between`](Self::between) reads of a row of one side.
    #[inline(always)]
    pub fn prefetch(&self, side: usize, row: u32) {
        match self.map {
            Map::Haversine => prefetch(&self.sides[side].units[row as usize]),
            _ => prefetch(self.sides[side].points.row(row as usize)),
        }
    }

    /// The least and the most that the kernels can measure for a pair at a reference distance.
    #[inline]
    pub fn reach(&self, distance: f64) -> [f64; 2] {
        self.around(self.map.chord(distance))
    }

    /// A bound on the reference distance, from one on the distance between images.
    pub fn bound(&self, chord: f64, upper: bool) -> f64 {
        self.map.distance(self.around(chord)[usize::from(upper)])
            * (1.0 + if upper { self.slack } else { -self.slack })
    }

    #[inline]
    fn around(&self, chord: f64) -> [f64; 2] {
        [(chord * (1.0 - self.slack) - self.blur).max(0.0), chord * (1.0 + self.slack) + self.blur]
    }
}

/// Smaller coordinates of an image become 0, since their squared differences could underflow.
fn least<G: Real>() -> f64 {
    4.0 * G::TINY.sqrt().to_f64() / G::EPSILON
}

#[inline(always)]
fn flushed<G: Real>(value: f64) -> G {
    G::from_f64(if value.abs() < least::<G>() { 0.0 } else { value })
}

/// Maps some places, and returns the first that is none.
#[inline(always)]
fn fill_places<F: Real, G: Real>(
    from: &[F],
    to: &mut [G],
    units: &mut [[f64; 3]],
    center: [f64; 3],
) -> Option<usize> {
    let places = from.as_chunks::<2>().0;
    for (unit, place) in units.iter_mut().zip(places) {
        *unit = sphere::unit(place[0].to_f64(), place[1].to_f64());
    }
    for (to, unit) in to.as_chunks_mut::<3>().0.iter_mut().zip(units) {
        *to = [
            flushed(unit[0] - center[0]),
            flushed(unit[1] - center[1]),
            flushed(unit[2] - center[2]),
        ];
    }
    places
        .iter()
        .position(|place| place[0].to_f64().abs() > 90.0 || place[1].to_f64().abs() > 720.0)
}

/// Makes unit vectors of some rows, and returns the first that is all zeros.
#[inline(always)]
fn fill_directions<F: Real, G: Real>(from: &[F], to: &mut [G], dim: usize) -> Option<usize> {
    for (row, (from, to)) in from.chunks_exact(dim).zip(to.chunks_exact_mut(dim)).enumerate() {
        let Some([first, second]) = unit_factors(from) else { return Some(row) };
        for (to, from) in to.iter_mut().zip(from) {
            *to = flushed(from.to_f64() * first * second);
        }
    }
    None
}

impl Map {
    fn image<F: Real, G: Real>(
        self,
        set: &Points<F>,
        center: [f64; 3],
        side: &str,
    ) -> Result<Image<G>> {
        let (dim, on_globe) = (set.dim(), self == Self::Haversine);
        let (width, rows) = (if on_globe { 3 } else { dim }, (1 << 12) / dim + 1);
        let mut values = Buffer::<G>::zeroed_for_threads(set.len() * width);
        let mut units = Buffer::zeroed_for_threads(if on_globe { set.len() } else { 0 });
        let parts = set
            .as_slice()
            .par_chunks(rows * dim)
            .zip(values.par_chunks_mut(rows * width))
            .enumerate();
        let fault = match self {
            Self::Squared => {
                parts.for_each(|(_, (from, to))| {
                    to.iter_mut().zip(from).for_each(|(to, from)| *to = G::from_f64(from.to_f64()))
                });
                None
            }
            Self::Cosine => parts
                .filter_map(|(part, (from, to))| {
                    Some(part * rows + dispatch!(_simd => fill_directions(from, to, dim))?)
                })
                .min(),
            Self::Haversine => parts
                .zip(units.par_chunks_mut(rows))
                .filter_map(|((part, (from, to)), units)| {
                    Some(part * rows + dispatch!(_simd => fill_places(from, to, units, center))?)
                })
                .min(),
        };
        match fault {
            None => Ok(Image {
                of: set.stamp(),
                points: Points::of_buffer(values, width),
                units,
                center,
            }),
            Some(row) if on_globe => Err(Error::Invalid(format!(
                "{side} {row} has latitude {} and longitude {}, but they must lie within 90 and 720 \
                 degrees of 0; are the columns swapped? Latitude comes first",
                set.row(row)[0],
                set.row(row)[1]
            ))),
            Some(row) => Err(Error::Invalid(format!(
                "{side} {row} is all zeros, so it has no cosine distance"
            ))),
        }
    }

    /// The Euclidean distance between the images of rows that are `distance` apart.
    fn chord(self, distance: f64) -> f64 {
        match self {
            Self::Squared => distance.sqrt(),
            Self::Cosine => (2.0 * distance).sqrt(),
            Self::Haversine if distance < 400.0 => {
                let angle = distance / EARTH;
                angle * (1.0 - angle * angle / 24.0 * (1.0 - angle * angle / 80.0))
            }
            Self::Haversine if distance == f64::INFINITY => distance,
            Self::Haversine => {
                2.0 * (distance / (2.0 * EARTH)).min(std::f64::consts::FRAC_PI_2).sin()
            }
        }
    }

    /// The inverse of [`chord`](Self::chord).
    fn distance(self, chord: f64) -> f64 {
        match self {
            Self::Squared => chord * chord,
            Self::Cosine => chord * chord / 2.0,
            Self::Haversine => 2.0 * EARTH * (chord / 2.0).min(1.0).asin(),
        }
    }
}

/// Two factors that make a unit vector of a row, unless it is all zeros. One alone could overflow.
#[inline(always)]
fn unit_factors<F: Real>(row: &[F]) -> Option<[f64; 2]> {
    for first in [1.0, 1e-200, 1e200] {
        let (chunks, rest) = row.as_chunks::<16>();
        let mut sums = [0.0; 16];
        for values in chunks {
            for (sum, value) in sums.iter_mut().zip(values) {
                *sum += (value.to_f64() * first).powi(2);
            }
        }
        let sum =
            rest.iter().map(|value| (value.to_f64() * first).powi(2)).chain(sums).sum::<f64>();
        if (1e-280..f64::INFINITY).contains(&sum) {
            return Some([first, 1.0 / sum.sqrt()]);
        }
    }
    None
}
