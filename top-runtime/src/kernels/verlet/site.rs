//! A row under a shift, and those that matter to a cell.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use crate::{
    Points,
    periodic::{Lattice, Shift, UNSHIFTED},
    simd::Real,
    vector::{Vector, lookup, plus},
};

/// Where a site lies, in the order of shifts, from the one image of its row that is in the cell.
pub use std::cmp::Ordering as Side;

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

/// The images of a set that are within `reach` of the cell, in parts and in order of row and shift.
/// None if there are more than `most`.
pub fn near_cell<F: Real>(
    set: &Points<F>,
    lattice: &Lattice,
    reach: f64,
    most: usize,
) -> Option<Vec<Vec<(Site, Side)>>> {
    let (margins, total) = (lattice.margins(reach), AtomicUsize::new(0));
    if margins.iter().map(|margin| 2.0 * margin).product::<f64>() > most as f64 {
        return None;
    }
    let point = lookup(set);
    let part = |first: usize| {
        let (mut found, mut counted) = (Vec::with_capacity(2 * SITES_PER_TASK), 0);
        for row in first..set.len().min(first + SITES_PER_TASK) {
            let visit = |shift, side| found.push((Site { row: row as u32, shift }, side));
            lattice.for_each_near_cell(point(row as u32), margins, visit);
            if found.len() - counted > SITES_PER_TASK {
                let new = found.len() - std::mem::replace(&mut counted, found.len());
                (total.fetch_add(new, Relaxed) <= most).then_some(())?;
            }
        }
        Some(found)
    };
    let parts: Option<Vec<_>> =
        (0..set.len()).into_par_iter().step_by(SITES_PER_TASK).map(part).collect();
    parts.filter(|parts| parts.iter().map(Vec::len).sum::<usize>() <= most)
}
