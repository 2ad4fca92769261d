//! Sums of a function of the distance, over a set against itself, from half of its pairs.
//!
//! Opposite pairs have one distance and opposite deltas, so each term is computed once and added at
//! both ends. Distances are taken between sites, with no square root, and the reference distance
//! decides the few pairs that rounding leaves in doubt: the pairs are exactly the relation's.

use std::ops::Range;

use fearless_simd::{f64x2, f64x4, prelude::*};
use rayon::prelude::*;

use super::{
    FARTHEST, doubt,
    list::{CHUNK, Kind, Lister, Lists},
    measure::reference,
    site::{SITES_PER_TASK, positions},
    sites::{Place, Sites},
};
use crate::{
    Work,
    buffer::Buffer,
    periodic::Images,
    search::{Job, Radial},
    simd::{Real, dispatch},
};

/// So many queries make one part, and each doubling of the parts takes four times as many.
const QUERIES_OF_ONE_PART: usize = 300;
/// The most sums, over all parts, for each site.
const MAX_OVERLAP: usize = 4;

/// The tiles in parts, each of which adds to sums of its own. The parts depend on the sites alone
/// and are merged in order, so the threads do not change a bit of the result.
#[derive(Default)]
pub struct Accumulators {
    parts: Vec<Part>,
    sums: Buffer<Place>,
    /// Where each site is now, and later its total.
    places: Buffer<Place>,
}

struct Part {
    tiles: Range<usize>,
    /// The slots that it has sums for.
    window: Range<usize>,
}

impl Accumulators {
    /// Makes parts for new sites. Fresh pages are dear, so the buffers stay if they are large enough.
    pub fn divide(&mut self, sites: &Sites) {
        let (tiles, slots) = (sites.tiles.len(), sites.sites.len());
        let mut count = 1 << ((sites.queries.len() / QUERIES_OF_ONE_PART).max(1).ilog2() / 2);
        loop {
            let part = |at: usize| {
                let tiles = at * tiles / count..(at + 1) * tiles / count;
                Part { window: sites.window(tiles.clone()), tiles }
            };
            let parts: Vec<_> = (0..count).map(part).collect();
            let sums = parts.iter().map(|part| part.window.len()).sum();
            if sums <= MAX_OVERLAP * slots {
                for (buffer, len) in [(&mut self.sums, sums), (&mut self.places, slots)] {
                    if buffer.len() < len {
                        *buffer = Buffer::zeroed(len + len / 8);
                    }
                }
                self.parts = parts;
                return;
            }
            count /= 2;
        }
    }

    /// A row of sums for each point.
    pub fn sum<F: Real>(
        &mut self,
        job: &Job<F>,
        radial: &Radial,
        sites: &Sites,
        stored: Option<&[Lists]>,
    ) -> (Vec<f64>, Work) {
        let position = positions(job.targets, job.lattice.copied().unwrap_or_default());
        sites.fill(&mut self.places, |site| {
            let [x, y, z] = position(site);
            [x, y, z, 0.0]
        });

        let (mut rest, places) = (&mut *self.sums, &*self.places);
        let share = |part: &Part| rest.split_off_mut(..part.window.len()).expect("each has sums");
        let mut sums: Vec<_> = self.parts.iter().map(share).collect();
        let radius = job.goal.radius.to_f64().min(FARTHEST);
        let (doubt, images) = (doubt(job, radius), Images::of(job));
        let sure = if radius > doubt { (radius - doubt).powi(2) } else { -1.0 };
        let step = Step { job, radial, sites, images, sure, beyond: (radius + doubt).powi(2) };
        let parts = self.parts.par_iter().zip(&mut sums).with_max_len(1);
        let work = parts.map(|(part, sums)| step.add_part(part, stored, places, sums)).sum();

        let totals = self.places[..sites.sites.len()].par_chunks_mut(SITES_PER_TASK).enumerate();
        totals.for_each(|(chunk, totals)| {
            let slots = chunk * SITES_PER_TASK..chunk * SITES_PER_TASK + totals.len();
            totals.fill([0.0; 4]);
            for (Part { window, .. }, sums) in self.parts.iter().zip(&sums) {
                let first = window.start.max(slots.start);
                if first < window.end.min(slots.end) {
                    let sums = &sums[first - window.start..];
                    let totals = totals[first - slots.start..].as_flattened_mut();
                    dispatch!(_simd => for (total, sum) in totals.iter_mut().zip(sums.as_flattened()) {
                        *total += sum;
                    });
                }
            }
        });
        (self.rows(job, radial, sites), work)
    }

    /// Adds up the totals of each row's sites.
    fn rows<F: Real>(&self, job: &Job<F>, radial: &Radial, sites: &Sites) -> Vec<f64> {
        let mut own = [0.0];
        if !job.distinct {
            (radial.factor)(&[0.0], &mut own);
        }
        let own = [if radial.times_delta { 0.0 * own[0] } else { own[0] }; 4];
        let totals = &*self.places;
        let spans = sites.row_starts.par_windows(2).with_min_len(SITES_PER_TASK);
        let rows = spans.map(|span| {
            let mut total = own;
            for &slot in &sites.by_row[span[0] as usize..span[1] as usize] {
                add((&mut total, &totals[slot as usize]));
            }
            total
        });
        match radial.width(job.dim()) {
            1 => rows.map(|[x, ..]| x).collect(),
            2 => rows.map(|[x, y, ..]| [x, y]).collect::<Vec<_>>().into_flattened(),
            _ => rows.map(|[x, y, z, _]| [x, y, z]).collect::<Vec<_>>().into_flattened(),
        }
    }
}

#[inline(always)]
fn add((sum, term): (&mut Place, &Place)) {
    *sum = [sum[0] + term[0], sum[1] + term[1], sum[2] + term[2], sum[3] + term[3]];
}

/// One sum over the points as they are now.
struct Step<'a, F: Real> {
    job: &'a Job<'a, F>,
    radial: &'a Radial<'a>,
    sites: &'a Sites,
    images: Option<Images<'a, F>>,
    /// A pair is in the relation if its square is at most `sure`, and not if it is `beyond` or more.
    sure: f64,
    beyond: f64,
}

impl<F: Real> Step<'_, F> {
    fn add_part(
        &self,
        part: &Part,
        stored: Option<&[Lists]>,
        places: &[Place],
        sums: &mut [Place],
    ) -> Work {
        let (mut lister, mut squares, mut factors) = (Lister::default(), Vec::new(), Vec::new());
        let mut distances = 0;
        sums.fill([0.0; 4]);
        for tile in part.tiles.clone() {
            let lists =
                stored.map_or_else(|| lister.list(self.sites, tile, Kind::Half), |all| &all[tile]);
            let (queries, len) = (self.sites.tile(tile), lists.slots.len());
            if squares.len() < len + CHUNK {
                squares.resize(len + CHUNK, 0.0);
                factors.resize(len, 0.0);
            }
            dispatch!(simd => {
                measure(simd, queries, lists, places, self.beyond, &mut squares);
                self.settle_doubts(simd, queries, lists, &mut squares[..len]);
            });
            let (squares, factors) = (&squares[..len], &mut factors[..len]);
            (self.radial.factor)(squares, factors);
            let window = (part.window.start, &places[part.window.clone()], &mut *sums);
            let terms = (squares, &*factors, self.beyond);
            dispatch!(simd => match self.radial.times_delta {
                true => scatter::<_, true>(simd, queries, lists, terms, window),
                false => scatter::<_, false>(simd, queries, lists, terms, window),
            });
            distances += len as u64;
        }
        Work { distances, landmark_distances: lister.distances, ..Work::default() }
    }

    /// Makes `beyond` of each doubtful square whose pair the reference distance rejects.
    #[inline(always)]
    fn settle_doubts<S: Simd>(&self, simd: S, queries: &[u32], lists: &Lists, squares: &mut [f64]) {
        let (sure, beyond) = (f64x4::splat(simd, self.sure), f64x4::splat(simd, self.beyond));
        let mut doubts = sure.simd_gt(beyond);
        for squares in squares.chunks_exact(CHUNK) {
            let squares = f64x4::from_slice(simd, squares);
            doubts |= squares.simd_gt(sure) & squares.simd_lt(beyond);
        }
        if !doubts.any_true() {
            return;
        }
        let (sites, images) = (&self.sites.sites, self.images.as_ref());
        for (&query, (start, len)) in queries.iter().zip(lists.spans()) {
            for (square, &slot) in squares[start..][..len].iter_mut().zip(&lists.slots[start..]) {
                let (query, target) = (&sites[query as usize], &sites[slot as usize]);
                if self.sure < *square
                    && *square < self.beyond
                    && !self.job.goal.admits(reference(simd, self.job, images, query, target))
                {
                    *square = self.beyond;
                }
            }
        }
    }
}

/// The squared distance of each listed pair, and `padding` after each list.
#[inline(always)]
fn measure<S: Simd>(
    simd: S,
    queries: &[u32],
    lists: &Lists,
    places: &[Place],
    padding: f64,
    squares: &mut [f64],
) {
    for (&query, (start, len)) in queries.iter().zip(lists.spans()) {
        let chunks = lists.slots[start..][..len.next_multiple_of(CHUNK)].as_chunks::<CHUNK>().0;
        let (place, squares) = (places[query as usize], &mut squares[start..]);
        for (slots, out) in chunks.iter().zip(squares.as_chunks_mut::<CHUNK>().0) {
            let other = |lane: usize| &places[slots[lane] as usize];
            four_squares(simd, &place, [other(0), other(1), other(2), other(3)]).store_slice(out);
        }
        squares[len..][..CHUNK].fill(padding);
    }
}

/// Two places share a vector, half of each at a time, which leaves the sums in order with no
/// shuffle across the vector's halves.
#[inline(always)]
fn four_squares<S: Simd>(simd: S, from: &Place, to: [&Place; 4]) -> f64x4<S> {
    #[inline(always)]
    fn halves<S: Simd>(simd: S, a: &Place, b: &Place, at: usize) -> f64x4<S> {
        f64x2::from_slice(simd, &a[at..][..2]).combine(f64x2::from_slice(simd, &b[at..][..2]))
    }
    #[inline(always)]
    fn two<S: Simd>(simd: S, from: &Place, a: &Place, b: &Place) -> f64x4<S> {
        let xy = halves(simd, from, from, 0) - halves(simd, a, b, 0);
        let z = halves(simd, from, from, 2) - halves(simd, a, b, 2);
        z.mul_add_precise(z, xy * xy)
    }
    let (even, odd) = (two(simd, from, to[0], to[2]), two(simd, from, to[1], to[3]));
    f64x4::from_slice(simd, &[even[0], odd[0], even[2], odd[2]])
        + f64x4::from_slice(simd, &[even[1], odd[1], even[3], odd[3]])
}

/// Adds the term of each pair whose square is below `beyond` to the sums at both its ends.
/// `places` and `sums` start at slot `first`.
#[inline(always)]
fn scatter<S: Simd, const TIMES_DELTA: bool>(
    simd: S,
    queries: &[u32],
    lists: &Lists,
    (squares, factors, beyond): (&[f64], &[f64], f64),
    (first, places, sums): (usize, &[Place], &mut [Place]),
) {
    let sums = &mut sums[..places.len()];
    for (&query, (start, len)) in queries.iter().zip(lists.spans()) {
        let (query, span) = (query as usize - first, start..start + len.next_multiple_of(CHUNK));
        let slots = lists.slots[span.clone()].as_chunks::<CHUNK>().0;
        let terms =
            squares[span.clone()].chunks_exact(CHUNK).zip(factors[span].chunks_exact(CHUNK));
        let (place, zero) = (f64x4::from_slice(simd, &places[query]), f64x4::splat(simd, 0.0));
        let mut own = [zero; CHUNK];
        for (slots, (squares, factors)) in slots.iter().zip(terms) {
            let is_pair = f64x4::from_slice(simd, squares).simd_lt(beyond);
            let factors = is_pair.select(f64x4::from_slice(simd, factors), zero);
            for lane in 0..CHUNK {
                let other = (slots[lane] as usize).wrapping_sub(first);
                let mut term = f64x4::splat(simd, factors[lane]);
                if TIMES_DELTA {
                    term *= place - f64x4::from_slice(simd, &places[other]);
                }
                own[lane] += term;
                let sum = f64x4::from_slice(simd, &sums[other]);
                (if TIMES_DELTA { sum - term } else { sum + term }).store_slice(&mut sums[other]);
            }
        }
        let total = f64x4::from_slice(simd, &sums[query]) + (own[0] + own[1]) + (own[2] + own[3]);
        total.store_slice(&mut sums[query]);
    }
}
