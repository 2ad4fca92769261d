//! Estimates of each kernel's work, in nanoseconds of one core. They come from counts alone.

use super::{Category, Shape, sample::Visits};
use crate::{
    euclidean::NARROW,
    simd::{instruction_set, width},
    tuning::{DENSE_TILES_FROM, EXPECTED_SEARCHES, NETWORK_MAX_K, rates},
    twins::panel_width,
};

pub struct Costs {
    queries: f64,
    targets: f64,
    dim: f64,
    /// Pairs a query; a guess for a radius.
    k: f64,
    self_join: bool,
    /// The share of each search that indexing the queries, and the targets, accounts for.
    renewed: [f64; 2],
    lanes: f64,
    /// Coordinates that one instruction handles, relative to eight.
    speed: f64,
    /// Likewise for twins.
    twin_speed: f64,
}

impl Costs {
    pub fn new(category: Category, shape: &Shape) -> Self {
        let lanes = if shape.float_bytes == 4 { width::<f32>() } else { width::<f64>() } as f64;
        let (queries_move, targets_move) =
            (category as u8 >= 3, !matches!(category, Category::Fixed | Category::QueryMoves));
        let share = |moves: bool| {
            if moves || category == Category::Fixed { 1.0 } else { 1.0 / EXPECTED_SEARCHES }
        };
        Self {
            queries: shape.queries as f64,
            targets: shape.targets as f64,
            dim: shape.dim as f64,
            k: shape.k().unwrap_or(16).min(shape.targets) as f64,
            self_join: shape.self_join,
            renewed: [share(queries_move), share(targets_move)],
            lanes,
            speed: width::<f32>() as f64 / 2.0 / shape.float_bytes as f64,
            twin_speed: match instruction_set() {
                Ok("avx512") => 2.5,
                Ok("avx2") => 1.0,
                _ => 0.3,
            },
        }
    }

    /// One lane of a scan.
    fn pair(&self) -> f64 {
        (rates::PAIR + rates::COORDINATE * self.dim) / self.speed
    }

    /// One reference distance, to a target anywhere in memory.
    fn reference(&self) -> f64 {
        rates::REFERENCE
            + rates::REFERENCE_COORDINATE * self.dim / self.speed.min(1.0)
                * if self.dim > NARROW as f64 { 1.0 } else { 4.0 }
    }

    /// Keeping one query's best, when `offers` targets beat those before them.
    fn keeping(&self, offers: f64) -> f64 {
        let offer = if self.k <= NETWORK_MAX_K as f64 {
            rates::OFFER + rates::SLOT * self.k
        } else {
            rates::LIST_OFFER
        };
        let refine = if self.dim > NARROW as f64 { self.reference() / 2.0 } else { 0.0 };
        rates::QUERY + offers * (offer + refine)
    }

    /// How many of `seen` targets in no particular order beat those before them.
    fn records(&self, seen: f64) -> f64 {
        self.k * (1.0 + (seen / self.k).max(1.0).ln())
    }

    pub fn dense(&self) -> f64 {
        let padded = if self.queries < DENSE_TILES_FROM as f64 {
            2.0 * self.queries
        } else {
            (self.queries / self.lanes).ceil() * self.lanes
        };
        padded * self.targets * self.pair()
            + self.queries * self.keeping(self.records(self.targets))
    }

    /// Building a hierarchy over `len` points.
    pub fn building(&self, len: f64) -> f64 {
        let levels = (len / 8.0).max(2.0).log2();
        rates::BUILD
            + len * (self.dim + 2.0) * (rates::BUILD_VALUE + rates::BUILD_LEVEL * levels)
                / self.speed.min(1.0)
    }

    /// A descent with `visits`; with none, a floor for any.
    pub fn descent(&self, visits: Visits) -> f64 {
        let queries =
            if self.self_join { 0.0 } else { self.renewed[0] * self.building(self.queries) };
        let walk = visits.targets * self.pair()
            + visits.boxes * (rates::BOX / self.lanes + 3.0 * self.pair());
        queries
            + self.renewed[1] * self.building(self.targets)
            + self.queries * (walk + self.keeping(self.records(visits.targets) / 2.0))
    }

    /// A trial descent among `targets` targets, at worst.
    pub fn trial(&self, targets: f64, queries: f64) -> f64 {
        let own = if self.self_join {
            0.0
        } else {
            self.building(targets * (self.queries / self.targets).min(1.0))
        };
        own + self.building(targets)
            + queries * (targets * self.pair() + self.keeping(self.records(targets)))
    }

    /// What a descent visits in uniform noise, where it does worst.
    pub fn visits_in_noise(&self) -> Visits {
        let tile = self.lanes * (self.targets / self.queries).clamp(1.0, 8.0);
        let side = |count: f64| count.powf(self.dim.recip());
        let targets =
            (side(self.k) + 0.6 * side(16.0) + 0.6 * side(tile)).powf(self.dim).min(self.targets);
        Visits { targets, boxes: targets / 8.0 + 2.0 * (self.targets / 16.0).max(1.0).log2() }
    }

    fn twin_pair(&self) -> f64 {
        (rates::TWIN_PAIR + rates::TWIN_COORDINATE * self.dim) / self.twin_speed
    }

    fn rounding(&self) -> f64 {
        let each = rates::ROUND + rates::ROUND_COORDINATE * self.dim;
        rates::FRAME * (self.dim + 16.0)
            + each * (self.renewed[0] * self.queries + 1.5 * self.renewed[1] * self.targets)
    }

    /// A twin scan that leaves `doubts` targets open for each query.
    pub fn twin_scan(&self, doubts: f64) -> f64 {
        let offers = (doubts.max(self.k) / self.k * self.records(self.targets)).min(self.targets);
        let query = rates::TWIN_QUERY
            + self.targets * self.twin_pair()
            + offers * rates::TWIN_OFFER
            + doubts * self.reference();
        self.rounding() + self.queries * query
    }

    /// An average search of the tile ghost kernel, given what a descent would visit.
    pub fn tile_ghost(&self, visits: Visits, groups: f64) -> f64 {
        let scanned = rates::GHOST_SHARE * visits.targets * (self.pair() + rates::GHOST_PAIR);
        self.renewed[0] * self.building(self.queries)
            + self.queries
                * (scanned + rates::GHOST_QUERY + rates::GAP * groups / self.lanes / self.speed)
    }

    /// An average search of the twin ghost kernel.
    pub fn twin_ghost(&self, doubts: f64) -> f64 {
        let panels = (self.targets / panel_width() as f64).ceil();
        let scanned =
            rates::GHOST_SHARE * panels * (panel_width() as f64 * self.twin_pair() + rates::PANEL);
        self.rounding()
            + self.queries
                * (scanned
                    + rates::TWIN_GHOST_QUERY
                    + rates::GHOST_SHARE * (doubts - 1.0).max(0.0) * self.reference())
    }
}
