//! From lists to pairs, by the reference distance.

use fearless_simd::Simd;

use super::{
    FARTHEST, doubt,
    list::{Kind, Lister, Lists},
    sites::{Site, Sites},
};
use crate::{
    Work,
    euclidean::distance,
    periodic::{Images, Round, UNSHIFTED},
    search::{Batch, Job},
    simd::{NO_ROW, Real, dispatch},
    threads::{in_runs, uneven_run},
    vector::{dot, minus},
};

/// The reference distance between the rows of two sites, under their shifts.
#[inline(always)]
pub fn reference<S: Simd, F: Real>(
    simd: S,
    job: &Job<F>,
    images: Option<&Images<F>>,
    query: &Site,
    target: &Site,
) -> F {
    let (from, to) = (query.row as usize, target.row as usize);
    match images {
        Some(images) => images.distance(from, to, query.shift_to(target)),
        None => distance(simd, job.queries.row(from), job.targets.row(to)),
    }
}

/// Settles each query with those of its listed pairs that are within the round's radius. Sites
/// without a skin lie just where the points do, so mere counts seldom need a list.
pub fn measure<F: Real>(
    job: &Job<F>,
    round: &Round<F>,
    sites: &Sites,
    stored: Option<&[Lists]>,
    is_skinless: bool,
) -> Work {
    let (images, radius) = (Images::of(job), round.radius.to_f64().min(FARTHEST));
    let counts_sites =
        job.counting && job.goal.k.is_none() && (job.is_self_join() || !job.distinct);
    let sure = (counts_sites && is_skinless).then(|| radius - doubt(job, radius));
    in_runs(sites.tiles.len(), uneven_run(sites.tiles.len(), 256).max(4), &|tiles| {
        let (mut lister, mut batch) = (Lister::default(), Batch::default());
        let (mut measured, mut distances) = (Measured::default(), 0);
        for tile in tiles {
            let queries = sites.tile(tile).iter().map(|&slot| &sites.sites[slot as usize]);
            if let Some(counts) = sure.and_then(|sure| lister.count(sites, tile, sure)) {
                for (query, count) in queries.zip(counts) {
                    let count = count - u32::from(job.distinct);
                    batch.close(&[query.row], count as usize, round.sink);
                }
                continue;
            }
            let lists =
                stored.map_or_else(|| lister.list(sites, tile, Kind::Full), |all| &all[tile]);
            dispatch!(simd => for (query, (start, len)) in queries.zip(lists.spans()) {
                let (slots, images) = (&lists.slots[start..][..len], images.as_ref());
                let (rows, lengths) = measured.list(simd, job, images, query, slots, &sites.sites);
                round.settle_near(query.row, rows, lengths, &mut batch);
                distances += len as u64;
            });
        }
        batch.flush(round.sink);
        match is_skinless {
            true => Work { distances: distances + lister.distances, ..Work::default() },
            false => Work { distances, landmark_distances: lister.distances, ..Work::default() },
        }
    })
}

/// Room for one query's list.
#[derive(Default)]
struct Measured {
    rows: Vec<u32>,
    lengths: Vec<f64>,
    /// The places of the pairs that have a shift, or the query's own row.
    unusual: Vec<u32>,
}

impl Measured {
    /// The row and the unrounded reference distance of each slot: NaN where `distinct` bars it.
    #[inline(always)]
    fn list<S: Simd, F: Real>(
        &mut self,
        simd: S,
        job: &Job<F>,
        images: Option<&Images<F>>,
        query: &Site,
        slots: &[u32],
        sites: &[Site],
    ) -> (&[u32], &[f64]) {
        let len = slots.len();
        if self.rows.len() < len {
            *self = Self {
                rows: vec![0; 2 * len],
                lengths: vec![0.0; 2 * len],
                unusual: vec![0; 2 * len],
            };
        }
        let (rows, lengths) = (&mut self.rows[..len], &mut self.lengths[..len]);
        let pairs =
            slots.iter().map(|&slot| &sites[slot as usize]).zip(rows.iter_mut().zip(&mut *lengths));
        let barred = if job.distinct { query.row } else { NO_ROW };
        let Some(images) = images else {
            for (target, (row, length)) in pairs {
                let distance = reference(simd, job, None, query, target).to_f64();
                (*row, *length) =
                    (target.row, if target.row == barred { f64::NAN } else { distance });
            }
            return (rows, lengths);
        };
        // Shifts come at random, so a branch on them would cost more than a second loop.
        let (gap, lattice, mut count) = (images.gaps(query.row as usize), *images.lattice(), 0);
        let (unusual, query) = (&mut self.unusual[..], *query);
        for (at, (target, (row, square))) in pairs.enumerate() {
            let (delta, [a, b, c]) = (gap(target.row), query.shift_to(target));
            (*row, *square, unusual[count]) = (target.row, dot(delta, delta), at as u32);
            count += usize::from((a | b | c != 0) | (target.row == barred));
        }
        for &at in &unusual[..count] {
            let target = &sites[slots[at as usize] as usize];
            let shift = query.shift_to(target);
            let delta = minus(gap(target.row), lattice.offset(shift));
            lengths[at as usize] = if shift == UNSHIFTED { f64::NAN } else { dot(delta, delta) };
        }
        for square in &mut *lengths {
            *square = square.sqrt();
        }
        (rows, lengths)
    }
}
