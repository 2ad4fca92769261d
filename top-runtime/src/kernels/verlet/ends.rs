//! The reference distances of a list in a periodic space, four at a time.
//!
//! Most pairs have no shift, so all are measured as if none had, and the others are then done again.

use fearless_simd::{f64x2, f64x4, prelude::*, u32x8};

use super::{
    list::CHUNK,
    site::Site,
    sites::{Place, Sites},
};
use crate::{
    buffer::Buffer,
    periodic::{Lattice, UNSHIFTED},
    search::Job,
    simd::{NO_ROW, Real, dispatch, ones},
    vector::{Vector, length, lookup, minus, padded},
};

/// The pairs whose marks fill a word.
const RUN: usize = 32;

pub struct Ends<'a, F: Real> {
    job: &'a Job<'a, F>,
    lattice: &'a Lattice,
    sites: &'a [Site],
    /// For each slot, its row's own coordinates, and then the bits of its row and its [`code`].
    places: Buffer<Place>,
}

/// A number that differs between different shifts, if the shift is small.
#[inline(always)]
fn code(site: &Site) -> Option<u32> {
    let [a, b, c] = site.shift.map(|part| part.wrapping_add(512) as u32);
    ((a | b | c) < 1024).then_some(a << 20 | b << 10 | c)
}

impl<'a, F: Real> Ends<'a, F> {
    pub fn new(job: &'a Job<'a, F>, lattice: &'a Lattice, sites: &'a Sites) -> Self {
        let (mut places, point) =
            (Buffer::zeroed_for_threads(sites.sites.len()), lookup(job.targets));
        sites.fill(&mut places, |site| {
            let ([x, y, z], code) = (point(site.row), code(site).unwrap_or(u32::MAX));
            [x, y, z, f64::from_bits(u64::from(code) << 32 | u64::from(site.row))]
        });
        Self { job, lattice, sites: &sites.sites, places }
    }

    /// Writes the row and the distance of each of `slots`, which are whole chunks. A pair that
    /// `distinct` bars gets NaN.
    pub fn measure(&self, query: &Site, slots: &[u32], rows: &mut [u32], lengths: &mut [F]) {
        let (point, places) = (padded(self.job.queries.row(query.row as usize)), &*self.places);
        let barred = if self.job.distinct { query.row } else { NO_ROW };
        let usual = [barred, code(query).unwrap_or(u32::MAX - 1)];
        dispatch!(simd => for ((slots, rows), lengths) in slots.chunks(RUN).zip(rows.chunks_mut(RUN)).zip(lengths.chunks_mut(RUN)) {
            for at in ones(unshifted(simd, point, usual, places, slots, rows, lengths)) {
                let (slot, at) = (slots[at / 2] as usize, at / 2);
                let (target, [x, y, z, _]) = (&self.sites[slot], places[slot]);
                let shift = query.shift_to(target);
                let distance = length(minus(minus(point, [x, y, z]), self.lattice.offset(shift)));
                let is_own = target.row == barred && shift == UNSHIFTED;
                lengths[at] = F::from_f64(if is_own { f64::NAN } else { distance });
            }
        });
    }
}

/// Measures some pairs with no shift. Sets bit `2 * i` of the result if pair `i` has the `barred`
/// row, or another code than the query's `own`.
#[inline(always)]
fn unshifted<S: Simd, F: Real>(
    simd: S,
    point: Vector,
    [barred, own]: [u32; 2],
    places: &[Place],
    slots: &[u32],
    rows: &mut [u32],
    lengths: &mut [F],
) -> u64 {
    let usual = u32x8::from_slice(simd, [[barred, own]; CHUNK].as_flattened());
    let (rows, lengths) = (rows.as_chunks_mut::<CHUNK>().0, lengths.as_chunks_mut::<CHUNK>().0);
    let (slots, mut equal) = (slots.as_chunks::<CHUNK>().0, 0);
    for at in (0..slots.len().min(rows.len()).min(lengths.len())).rev() {
        let [a, b, c, d] = slots[at].map(|slot| &places[slot as usize]);
        let ([x, y], [z, tags]) = (columns(simd, [a, b, c, d], 0), columns(simd, [a, b, c, d], 2));
        let (x, y, z) = (x - point[0], y - point[1], z - point[2]);
        let (distances, tags) = ((x * x + y * y + z * z).sqrt(), tags.bitcast::<u32x8<S>>());
        for lane in 0..CHUNK {
            (rows[at][lane], lengths[at][lane]) = (tags[2 * lane], F::from_f64(distances[lane]));
        }
        equal = equal << (2 * CHUNK) | tags.simd_eq(usual).to_bitmask();
    }
    (equal | !equal >> 1) & (u64::MAX / 3) >> (64 - 2 * CHUNK * slots.len())
}

/// Values `at` and `at + 1` of four places, a vector for each.
#[inline(always)]
fn columns<S: Simd>(simd: S, [a, b, c, d]: [&Place; 4], at: usize) -> [f64x4<S>; 2] {
    let even =
        f64x2::from_slice(simd, &a[at..][..2]).combine(f64x2::from_slice(simd, &c[at..][..2]));
    let odd =
        f64x2::from_slice(simd, &b[at..][..2]).combine(f64x2::from_slice(simd, &d[at..][..2]));
    [
        f64x4::from_slice(simd, &[even[0], odd[0], even[2], odd[2]]),
        f64x4::from_slice(simd, &[even[1], odd[1], even[3], odd[3]]),
    ]
}
