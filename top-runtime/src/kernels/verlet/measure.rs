//! From lists to pairs, by the reference distance.

use fearless_simd::Simd;
use rayon::prelude::*;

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
    simd::{Real, dispatch},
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
    type Task<F> = (Lister, Batch<F>, Vec<(u32, F)>, u64);
    let (images, radius) = (Images::of(job), round.radius.to_f64().min(FARTHEST));
    let counts_sites =
        job.counting && job.goal.k.is_none() && (job.is_self_join() || !job.distinct);
    let sure = (counts_sites && is_skinless).then(|| radius - doubt(job, radius));
    let measure_tile = |(mut lister, mut batch, mut pairs, mut distances): Task<F>, tile: usize| {
        if let Some(counts) = sure.and_then(|sure| lister.count(sites, tile, sure)) {
            for (&slot, count) in sites.tile(tile).iter().zip(counts) {
                let (row, count) =
                    (sites.sites[slot as usize].row, count - u32::from(job.distinct));
                batch.close(&[row], count as usize, round.sink);
            }
            return (lister, batch, pairs, distances);
        }
        let lists = stored.map_or_else(|| lister.list(sites, tile, Kind::Full), |all| &all[tile]);
        let mut lengths = Vec::new();
        for (&slot, (start, len)) in sites.tile(tile).iter().zip(lists.spans()) {
            let query = sites.sites[slot as usize];
            let slots = &lists.slots[start..][..len];
            let targets = slots.iter().map(|&slot| &sites.sites[slot as usize]);
            lengths.resize(len, 0.0);
            dispatch!(simd => match &images {
                Some(images) => {
                    let shifted = targets.clone().map(|target| (target.row, query.shift_to(target)));
                    images.measure(query.row as usize, shifted, &mut lengths);
                }
                None => for (length, target) in lengths.iter_mut().zip(targets.clone()) {
                    *length = reference(simd, job, None, &query, target).to_f64();
                },
            });
            pairs.resize(len, (0, F::ZERO));
            let (mut kept, room, radius) = (0, &mut pairs[..], round.radius);
            for (target, &length) in targets.zip(&lengths) {
                if !(target.row == query.row && job.distinct && query.shift_to(target) == UNSHIFTED)
                {
                    room[kept] = (target.row, F::from_f64(length));
                    kept += usize::from(F::from_f64(length) <= radius);
                }
            }
            pairs.truncate(kept);
            round.settle(query.row, &mut pairs, &mut batch);
            distances += len as u64;
        }
        (lister, batch, pairs, distances)
    };
    let tasks = (0..sites.tiles.len()).into_par_iter().fold(Task::default, measure_tile);
    let finish = |(lister, mut batch, _, distances): Task<F>| {
        batch.flush(round.sink);
        match is_skinless {
            true => Work { distances: distances + lister.distances, ..Work::default() },
            false => Work { distances, landmark_distances: lister.distances, ..Work::default() },
        }
    };
    tasks.map(finish).sum()
}
