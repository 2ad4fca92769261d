//! A row under a shift.

use crate::{
    Points,
    periodic::{Lattice, Shift, UNSHIFTED},
    simd::Real,
    vector::{Vector, lookup, plus},
};

/// The sites that make it worth waking another thread.
pub const SITES_PER_TASK: usize = 4096;

/// The image of a row under a shift.
#[derive(Clone, Copy)]
pub struct Site {
    pub row: u32,
    pub shift: Shift,
}

/// Where the sites of a set's rows are now.
#[inline(always)]
pub fn positions<'a, F: Real>(
    set: &'a Points<F>,
    lattice: Lattice,
) -> impl Fn(&Site) -> Vector + Copy + Sync + 'a {
    let point = lookup(set);
    #[inline(always)]
    move |site| match site.shift {
        UNSHIFTED => point(site.row),
        shift => plus(point(site.row), lattice.offset(shift)),
    }
}

impl Site {
    /// The shift of the pair of this query and `target`.
    #[inline(always)]
    pub fn shift_to(&self, target: &Self) -> Shift {
        let (own, other) = (self.shift, target.shift);
        [other[0] - own[0], other[1] - own[1], other[2] - own[2]]
    }
}
