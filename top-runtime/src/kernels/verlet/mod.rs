//! Verlet lists: d(q, t) ≥ d(q′, t′) − d(q, q′) − d(t, t′), where q′ and t′ are ghosts.
//!
//! This is TQghost2M with only the small bounds kept. A pair whose ghosts are more than r + skin
//! apart is not listed, and stays beyond r until the two sets have drifted by the skin together.
//! Each search measures that drift, so a teleport or a new cell only makes the lists anew.

mod candidates;
mod ends;
mod found;
mod grid;
mod list;
mod measure;
mod radial;
mod site;
mod sites;
mod skin;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use crate::{
    KIB, MIB, Points, Report, Shape, Work,
    euclidean::slack,
    magnitudes::longest_move,
    periodic::{Images, Lattice, Round, in_rounds, scan_every_image},
    search::{Job, Radial, Searcher, Sink},
    simd::Real,
};
use list::{Kind, Lister, Lists};
use measure::measure;
use radial::Accumulators;
use sites::Sites;
use skin::cheapest_skin;

/// The most that a site takes, with its share of the sort, the ghosts, the tiles and the sums.
const SITE_BYTES: usize = 320;
/// Arrays of sites are rounded up to whole pages.
const PAGE_BYTES: usize = 7 * MIB;
/// What a row may take, with its images and its lists, if the budget allows.
const AMPLE_BYTES: usize = 4 * KIB;
/// No two points in range are this far apart, and its square is finite.
const FARTHEST: f64 = 2e153;

pub struct Verlet<F: Real> {
    bytes: usize,
    kept: Option<Neighborhood<F>>,
    accumulators: Accumulators,
}

/// The sites of the ghosts, and such lists among them as have been wanted and fit.
struct Neighborhood<F: Real> {
    sites: Sites,
    /// By [`Kind`]. Without them, each search makes a tile's lists and drops them.
    lists: [Option<Vec<Lists>>; 2],
    /// The bytes left for lists.
    room: usize,
    /// Whether the accumulators are divided for these sites.
    is_divided: bool,
    /// Of the queries, and of the targets if they are another set.
    ghosts: Vec<Points<'static, F>>,
    lattice: Option<Lattice>,
    radius: F,
    skin: f64,
    /// How often the sets have been found to have moved, and by how much at the last time.
    moves: u32,
    drift: f64,
}

impl<F: Real> Verlet<F> {
    pub fn new(bytes: usize) -> Self {
        Self { bytes, kept: None, accumulators: Accumulators::default() }
    }

    /// One round, unless its sites do not fit, or would hold images that no query can want.
    fn search_lists(
        &mut self,
        job: &Job<F>,
        round: &Round<F>,
        images: Option<&Images<F>>,
    ) -> Option<Work> {
        if job.goal.k.is_some() {
            let radius = round.radius.to_f64();
            images.filter(|images| radius <= images.horizon())?;
            return Some(measure(job, round, &self.sites(job, round.queries, radius)?, None, true));
        }
        let Some(kept) = self.refresh(job) else {
            let note = "the periodic images did not fit in memory, so every pair was tried";
            Report::record(|report| report.note(note));
            return None;
        };
        let listing = kept.store_lists(Kind::Full);
        let lists = kept.lists[Kind::Full as usize].as_deref();
        Some(listing + measure(job, round, &kept.sites, lists, kept.skin == 0.0))
    }

    /// Brings the kept sites up to date. There are none if they do not fit.
    fn refresh(&mut self, job: &Job<F>) -> Option<&mut Neighborhood<F>> {
        let (sets, radius) = (sets(job), job.goal.radius);
        let mut skin = 0.0;
        if let Some(mut kept) = self.kept.take() {
            let drift = kept.measure_drift(&sets);
            let is_same_space = kept.lattice.as_ref() == job.lattice && kept.radius == radius;
            if is_same_space && drift <= kept.skin {
                return Some(self.kept.insert(kept));
            }
            // A cell or radius that has changed once is likely to change again.
            if is_same_space {
                skin = cheapest_skin(radius.to_f64(), drift / f64::from(kept.moves), job.dim());
            }
        }
        let with_skin = |skin| Some((self.sites(job, None, radius.to_f64() + skin)?, skin));
        let (sites, skin) = with_skin(skin).or_else(|| with_skin(0.0))?;
        Some(self.kept.insert(Neighborhood {
            room: self.bytes.saturating_sub(sites_bytes(sites.sites.len())),
            sites,
            lists: [None, None],
            is_divided: false,
            ghosts: sets.into_iter().map(|set| set.view().into_owned()).collect(),
            lattice: job.lattice.copied(),
            radius,
            skin,
            moves: 0,
            drift: 0.0,
        }))
    }

    fn sites(&self, job: &Job<F>, queries: Option<&[u32]>, radius: f64) -> Option<Sites> {
        let most = (self.bytes / SITE_BYTES).min(MIB / SITE_BYTES);
        let most = most.max(self.bytes.saturating_sub(PAGE_BYTES) / SITE_BYTES);
        Sites::new(job, queries, reach(job, radius), most)
    }
}

/// The bytes that the kernel may use: ample if the budget allows, but enough for the points, and in
/// a periodic space for as many images.
pub fn verlet_bytes(shape: &Shape, budget: usize) -> usize {
    let others = if shape.self_join && shape.k().is_none() { 0 } else { shape.queries };
    let least = sites_bytes(others + shape.targets * (1 + usize::from(shape.periodic)));
    let ample = (others + shape.targets).saturating_mul(AMPLE_BYTES).saturating_add(PAGE_BYTES);
    ample.min(budget / 2).max(least)
}

fn sites_bytes(sites: usize) -> usize {
    let bytes = sites.saturating_mul(SITE_BYTES);
    if bytes <= MIB { bytes } else { bytes.saturating_add(PAGE_BYTES) }
}

fn sets<'a, F: Real>(job: &Job<'a, F>) -> Vec<&'a Points<'a, F>> {
    if job.is_self_join() { vec![job.queries] } else { vec![job.queries, job.targets] }
}

/// The `radius`, with room for the rounding of sites both when they are listed and when measured.
fn reach<F: Real>(job: &Job<F>, radius: f64) -> f64 {
    let radius = radius.min(FARTHEST);
    radius + 2.0 * doubt(job, radius)
}

/// More than a distance near `radius` between two sites can differ from its reference value.
fn doubt<F: Real>(job: &Job<F>, radius: f64) -> f64 {
    let shifting = job.lattice.map_or(0.0, |cell| cell.rounding(job.largest_coordinate() + radius));
    radius * slack::<F>(3) + shifting + F::TINY.sqrt().to_f64()
}

impl<F: Real> Neighborhood<F> {
    /// The most that any distance has changed since the ghosts were taken.
    fn measure_drift(&mut self, sets: &[&Points<F>]) -> f64 {
        let moved = |(ghost, set): (&Points<F>, &&Points<F>)| match ghost.stamp() == set.stamp() {
            true => 0.0,
            false => longest_move(ghost.as_slice(), set.as_slice(), set.dim()),
        };
        let moves: Vec<_> = self.ghosts.iter().zip(sets).map(moved).collect();
        let drift = moves[0] + moves[moves.len() - 1];
        self.moves += u32::from(drift != self.drift);
        self.drift = drift;
        drift
    }

    /// Stores the lists of a kind, if they can serve again and all of them fit.
    fn store_lists(&mut self, kind: Kind) -> Work {
        if self.skin == 0.0 || self.room == 0 || self.lists[kind as usize].is_some() {
            return Work::default();
        }
        let (used, sites, room) = (AtomicUsize::new(0), &self.sites, self.room);
        let list = |lister: &mut Lister, tile| {
            let (before, lists) = (lister.distances, lister.list(sites, tile, kind).clone());
            let fits = used.fetch_add(lists.bytes(), Relaxed) + lists.bytes() <= room;
            fits.then_some((lists, lister.distances - before))
        };
        let tiles = (0..sites.tiles.len()).into_par_iter().map_init(Lister::default, list);
        let stored: Option<(Vec<_>, Vec<u64>)> = tiles.collect();
        self.room = room.saturating_sub(used.into_inner());
        let Some((lists, distances)) = stored else { return Work::default() };
        self.lists[kind as usize] = Some(lists);
        Work { landmark_distances: distances.iter().sum(), ..Work::default() }
    }
}

impl<F: Real> Searcher<F> for Verlet<F> {
    fn search(&mut self, job: &Job<F>, sink: &Sink<F>) -> Work {
        let images = Images::of(job);
        in_rounds(job, sink, |round| {
            self.search_lists(job, round, images.as_ref()).unwrap_or_else(|| {
                let images = images.as_ref().expect("only images can outgrow the plan's memory");
                scan_every_image(job, images, round, false)
            })
        })
    }

    fn radial(&mut self, job: &Job<F>, radial: &Radial) -> Option<(Vec<f64>, Work)> {
        if !job.is_self_join() || job.goal.k.is_some() {
            return None;
        }
        self.refresh(job)?;
        let kept = self.kept.as_mut()?;
        let listing = kept.store_lists(Kind::Half);
        if !std::mem::replace(&mut kept.is_divided, true) {
            self.accumulators.divide(&kept.sites);
        }
        let lists = kept.lists[Kind::Half as usize].as_deref();
        let (sums, work) = self.accumulators.sum(job, radial, &kept.sites, lists);
        Some((sums, listing + work))
    }
}
