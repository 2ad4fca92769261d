//! From lists to pairs, by the reference distance.

use fearless_simd::Simd;

use super::{
    FARTHEST, doubt,
    ends::Ends,
    list::{CHUNK, Kind, Lister, Lists},
    site::Site,
    sites::Sites,
};
use crate::{
    Work,
    euclidean::distance,
    periodic::{Images, Round},
    search::{Batch, Job},
    simd::{Real, dispatch},
    threads::{in_runs, uneven_run},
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
    let ends = job.lattice.filter(|_| sure.is_none()).map(|lattice| Ends::new(job, lattice, sites));
    in_runs(sites.tiles.len(), uneven_run(sites.tiles.len(), 256).max(4), &|tiles| {
        let (mut lister, mut batch) = (Lister::default(), Batch::default());
        let mut distances = 0;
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
            for (query, (start, len)) in queries.zip(lists.spans()) {
                let slots = &lists.slots[start..][..len.next_multiple_of(CHUNK)];
                let (rows, lengths) = batch.reserve(slots.len());
                match &ends {
                    Some(ends) => ends.measure(query, slots, rows, lengths),
                    None => {
                        let targets = slots[..len].iter().map(|&slot| &sites.sites[slot as usize]);
                        one_by_one(job, images.as_ref(), query, targets, rows, lengths);
                    }
                }
                let kept = keep_within(round.radius, &mut rows[..len], lengths);
                batch.give_back(slots.len() - kept);
                round.settle_last(query.row, kept, &mut batch);
                distances += len as u64;
            }
        }
        batch.flush(round.sink);
        match is_skinless {
            true => Work { distances: distances + lister.distances, ..Work::default() },
            false => Work { distances, landmark_distances: lister.distances, ..Work::default() },
        }
    })
}

/// Writes each target's row and distance, or NaN where `distinct` bars the pair.
fn one_by_one<'a, F: Real>(
    job: &Job<F>,
    images: Option<&Images<F>>,
    query: &Site,
    targets: impl Iterator<Item = &'a Site>,
    rows: &mut [u32],
    lengths: &mut [F],
) {
    dispatch!(simd => for ((row, length), target) in rows.iter_mut().zip(lengths).zip(targets) {
        (*row, *length) = (target.row, reference(simd, job, images, query, target));
        if job.distinct && (target.row, target.shift) == (query.row, query.shift) {
            *length = F::from_f64(f64::NAN);
        }
    });
}

/// Moves the pairs whose lengths are within `radius` to the front, and counts them.
fn keep_within<F: Real>(radius: F, rows: &mut [u32], lengths: &mut [F]) -> usize {
    let (len, lengths) = (rows.len(), &mut lengths[..rows.len()]);
    // Without a skin, one pair at most is dropped: the query's own.
    let is_kept = |length: &F| *length <= radius;
    let kept = dispatch!(_simd => lengths.iter().filter(|&length| is_kept(length)).count());
    if kept + 1 == len {
        let at = lengths.iter().take_while(|&length| is_kept(length)).count();
        rows.copy_within(at + 1.., at);
        lengths.copy_within(at + 1.., at);
    } else if kept < len {
        let mut end = 0;
        for at in 0..len {
            let (row, length) = (rows[at], lengths[at]);
            (rows[end], lengths[end]) = (row, length);
            end += usize::from(is_kept(&length));
        }
    }
    kept
}
