//! The geometry of a lattice: which shifts bring a point within reach.

use std::cmp::Ordering;

use crate::{
    Error, Keep, Result,
    error::require,
    vector::{Vector, cross, dot, length, minus, plus, scaled},
};

/// How many times each lattice vector is added.
pub type Shift = [i32; 3];
pub const UNSHIFTED: Shift = [0; 3];

/// The most that a lattice vector may exceed the height of the cell along it.
const MAX_SKEW: f64 = 1e4;
/// The most cells between a point and the origin, so that sums of shifts fit their type.
const MAX_CELLS: f64 = 1e8;
/// The most images that one query may have to try.
const MAX_IMAGES: f64 = 1e8;

/// One to three independent vectors, with zeros in place of the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lattice {
    vectors: [Vector; 3],
    /// The product of a point with `duals[i]` is how many of vector `i` it holds.
    duals: [Vector; 3],
}

impl Lattice {
    pub fn new(vectors: [Vector; 3]) -> Result<Self> {
        let repeats = vectors.map(|vector| vector != [0.0; 3]);
        require!(repeats.contains(&true), "a cell must repeat along at least one axis");
        let fits = |at: usize| !repeats[at] || (1e-30..=1e30).contains(&length(vectors[at]));
        require!((0..3).all(fits), "a lattice vector's length must lie between 1e-30 and 1e30");
        let dual = |at: usize| {
            let (own, others) = (vectors[at], [(at + 1) % 3, (at + 2) % 3]);
            // The direction within the lattice's span that is square to its other vectors.
            let across = match others.map(|other| repeats[other].then_some(vectors[other])) {
                [Some(a), Some(b)] => cross(a, b),
                [Some(other), None] | [None, Some(other)] => cross(other, cross(own, other)),
                [None, None] => own,
            };
            if repeats[at] { scaled(across, 1.0 / dot(across, own)) } else { [0.0; 3] }
        };
        let lattice = Self { vectors, duals: [0, 1, 2].map(dual) };
        require!(
            lattice.skews().iter().all(|&skew| skew <= MAX_SKEW),
            "the cell is flat: its lattice vectors are not independent, or nearly so"
        );
        Ok(lattice)
    }

    /// Refuses a relation that has no end, or too many images to try. `most` is the size of the
    /// largest coordinate.
    pub fn check(&self, keep: Keep, targets: usize, most: f64) -> Result<()> {
        let images = |radius: f64| -> f64 {
            self.duals.iter().map(|&dual| 1.0 + (2.0 * radius * length(dual)).floor()).product()
        };
        match keep {
            Keep::Within { r } => {
                require!(
                    (images(r) - 1.0) * targets.max(1) as f64 <= MAX_IMAGES,
                    "a radius of {r} reaches too many images: the limit is {MAX_IMAGES:e} a query"
                );
            }
            Keep::Closest { k, within } => {
                require!(
                    images(within.min(self.covering(k))) <= MAX_IMAGES,
                    "the closest {k} may lie among more than {MAX_IMAGES:e} images in this cell; \
                     limit their distance with `within`"
                );
            }
            _ => {
                let cause = "images have no end, so only `closest` and `within` can be periodic";
                return Err(Error::Invalid(cause.into()));
            }
        }
        require!(
            !most.is_finite() || most <= MAX_CELLS * self.least_height(),
            "a coordinate of size {most:e} lies more than {MAX_CELLS:e} cells from the origin"
        );
        Ok(())
    }

    /// S·H
    #[inline(always)]
    pub fn offset(&self, shift: Shift) -> Vector {
        let along = |at: usize| scaled(self.vectors[at], shift[at].into());
        plus(plus(along(0), along(1)), along(2))
    }

    /// How many of each vector a point holds.
    #[inline(always)]
    pub fn fractions(&self, point: Vector) -> Vector {
        [dot(self.duals[0], point), dot(self.duals[1], point), dot(self.duals[2], point)]
    }

    /// The shift whose offset is nearest to a gap along each vector.
    #[inline(always)]
    pub fn nearest(&self, gap: Vector) -> Shift {
        // Adding this rounds a number to a whole one, which is then in the low bits.
        let round = |fraction: f64| (fraction + (3u64 << 51) as f64).to_bits() as i32;
        let [a, b, c] = self.fractions(gap);
        [round(a), round(b), round(c)]
    }

    /// The shift that brings a point into the cell.
    #[inline(always)]
    pub fn homeward(&self, point: Vector) -> Shift {
        let [a, b, c] = self.fractions(point);
        [-floor(a), -floor(b), -floor(c)]
    }

    /// Visits, in order, the shifts that bring a point within `margins` of the cell, each with how
    /// it compares to the one that brings it [home](Self::homeward).
    #[inline(always)]
    pub fn for_each_near_cell(
        &self,
        point: Vector,
        margins: Vector,
        mut visit: impl FnMut(Shift, Ordering),
    ) {
        let (fractions, home) = (self.fractions(point), self.homeward(point));
        let cell = self.vectors.map(|vector| f64::from(vector != [0.0; 3]));
        let is_deep = |at: usize| {
            let depth = fractions[at] + f64::from(home[at]);
            (cell[at] == 0.0) | (margins[at] < depth) & (depth < 1.0 - margins[at])
        };
        if is_deep(0) & is_deep(1) & is_deep(2) {
            return visit(home, Ordering::Equal);
        }
        let low = minus(scaled(margins, -1.0), fractions);
        for_each_shift(low, minus(plus(cell, margins), fractions), |shift| {
            visit(shift, shift.cmp(&home));
        });
    }

    /// The most that each fraction changes over a distance.
    pub fn margins(&self, distance: f64) -> Vector {
        self.duals.map(|dual| distance * length(dual))
    }

    /// The least distance between opposite faces of the cell.
    pub fn least_height(&self) -> f64 {
        1.0 / self.margins(1.0).into_iter().fold(0.0, f64::max)
    }

    /// A distance, measured along the lattice, within which any point has more than `k` images.
    pub fn covering(&self, k: usize) -> f64 {
        let rank = self.vectors.iter().filter(|&&vector| vector != [0.0; 3]).count();
        let side = (k as f64 + 1.0).powf(1.0 / rank as f64).ceil();
        side / 2.0 * self.perimeter()
    }

    /// More than rounding can move a point, an image of it near the cell, or a difference of
    /// those, if no coordinate exceeds `most`.
    pub fn rounding(&self, most: f64) -> f64 {
        let skew: f64 = self.skews().iter().sum();
        64.0 * f64::EPSILON * (1.0 + skew) * (most + self.perimeter())
    }

    fn perimeter(&self) -> f64 {
        self.vectors.iter().copied().map(length).sum()
    }

    fn skews(&self) -> Vector {
        [0, 1, 2].map(|at| length(self.vectors[at]) * length(self.duals[at]))
    }
}

/// The greatest whole number that is at most `value`, without a call of the math library.
#[inline(always)]
fn floor(value: f64) -> i32 {
    let whole = value as i32;
    whole - i32::from(f64::from(whole) > value)
}

/// Calls `visit` with each shift from `low` to `high`, in order.
#[inline(always)]
pub fn for_each_shift(low: Vector, high: Vector, mut visit: impl FnMut(Shift)) {
    let range = |at: usize| -floor(-low[at])..floor(high[at]) + 1;
    let (first, second, third) = (range(0), range(1), range(2));
    for a in first {
        for b in second.clone() {
            third.clone().for_each(|c| visit([a, b, c]));
        }
    }
}
