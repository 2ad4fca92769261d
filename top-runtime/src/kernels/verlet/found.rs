//! The sites that a search needs, before they are sorted.

use std::{
    cmp::Ordering,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use rayon::prelude::*;

use super::{
    grid::{Bin, Grid},
    site::{SITES_PER_TASK, Site, positions},
};
use crate::{
    Points,
    buffer::Buffer,
    periodic::Lattice,
    search::Job,
    simd::Real,
    vector::{lookup, padded},
};

/// Where a site lies, in the order of shifts, from the one image of its row that is in the cell.
pub type Side = Ordering;

/// The targets' sites in order of row and shift, and then those of any other queries.
pub struct Found {
    words: Buffer<Words>,
    pub targets: usize,
    pub grid: Grid,
}

/// A site's bin, row, shift and side.
type Words = [u32; 8];

impl Found {
    /// None if there would be more than `most`. `others` are the rows of the queries that are no targets.
    pub fn new<F: Real>(
        job: &Job<F>,
        others: impl ExactSizeIterator<Item = u32>,
        reach: f64,
        most: usize,
    ) -> Option<Self> {
        let lattice = job.lattice.copied().unwrap_or_default();
        let most = most.min(u32::MAX as usize - 1).checked_sub(others.len())?;
        let at_home = |set: &Points<F>, row: u32| Site {
            row,
            shift: lattice.homeward(padded(set.row(row as usize))),
        };
        let mut parts = near_cell(job.targets, &lattice, reach, most)?;
        let (targets, of_others) = (parts.iter().map(Vec::len).sum::<usize>(), parts.len());
        let mut words = Buffer::zeroed_for_threads(targets + others.len());
        parts.push(others.map(|row| (at_home(job.queries, row), Side::Equal)).collect());

        let sets = [job.targets, job.queries].map(|set| positions(set, lattice));
        let sample = |row: usize| sets[0](&at_home(job.targets, row as u32));
        let (grid, mut rest) =
            (Grid::new(job.dim(), reach, job.targets.len(), sample), &mut *words);
        let shares: Vec<_> =
            parts.iter().flat_map(|part| rest.split_off_mut(..part.len())).collect();
        shares.into_par_iter().zip(parts).enumerate().for_each(|(at, (words, part))| {
            for (words, (site, side)) in words.iter_mut().zip(part) {
                let [layer, pencil, bin] = grid.bin(sets[usize::from(at == of_others)](&site));
                let [a, b, c] = site.shift.map(i32::cast_unsigned);
                *words = [layer, pencil, bin, site.row, a, b, c, side as u32];
            }
        });
        Some(Self { words, targets, grid })
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// Borrows the sites, to look them up quickly by their place in the order.
    #[inline(always)]
    pub fn lookup(&self) -> impl Fn(u32) -> (Bin, Site, Side) + Copy + Sync {
        let words = &*self.words;
        #[inline(always)]
        move |order| {
            let [layer, pencil, bin, row, a, b, c, side] = words[order as usize];
            let site = Site { row, shift: [a as i32, b as i32, c as i32] };
            ([layer, pencil, bin], site, (side as i32).cmp(&0))
        }
    }
}

/// The images of a set that are within `reach` of the cell, in parts and in order of row and shift.
/// None if there are more than `most`.
fn near_cell<F: Real>(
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
