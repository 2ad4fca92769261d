//! Estimates of each kernel's work, in nanoseconds of one core. They come from counts alone.

use super::{
    Category, Shape,
    sample::{Visits, trial_k},
};
use crate::{
    euclidean::NARROW,
    simd::{MAX_LANES, instruction_set, width},
    tuning::{
        DENSE_TILES_FROM, EXPECTED_SEARCHES, INSERTED_MAX_K, SAMPLED_TILES, dense_goes_along_rows,
        has_network, rates,
    },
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
    /// The rate of arithmetic, relative to `f32` on AVX2.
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
            speed: (width::<f32>() as f64 / 8.0).min(rates::WIDEST_GAIN) * 4.0
                / shape.float_bytes as f64,
            twin_speed: match instruction_set() {
                Ok("avx512") => rates::TWIN_GAIN[0],
                Ok("avx2") => 1.0,
                _ => rates::TWIN_GAIN[1],
            },
        }
    }

    /// A rate at this dimension.
    fn of(&self, [fixed, each]: [f64; 2]) -> f64 {
        fixed + each * self.dim
    }

    /// Keeping the best `k` of `seen` targets, for one query.
    fn keeping(&self, k: f64, seen: f64, near_first: bool) -> f64 {
        // In random order, this many beat the `k`-th best before them.
        let later = k * (seen / k).max(1.0).ln();
        // Meeting near targets first spares nothing if all are kept.
        let spared = if near_first { 1.0 - rates::NEAR_FIRST } else { 0.0 };
        let share = 1.0 - spared * (1.0 - k / self.targets);
        // A merge makes about as many comparisons for an offer as the longest insertion.
        let slots = k.min(INSERTED_MAX_K as f64 * (k / INSERTED_MAX_K as f64).powf(0.3));
        let ranking = match has_network(k as usize, self.queries as usize) {
            true => {
                share * (k + later) * (rates::NETWORK_OFFER[0] + rates::NETWORK_OFFER[1] * slots)
                    / self.speed
            }
            false => share * later * rates::LIST_OFFER + self.sorting(k),
        };
        ranking
            + if self.dim > NARROW as f64 {
                (k + later) * self.of(rates::REFINE) / self.speed.min(1.0)
            } else {
                0.0
            }
    }

    fn sorting(&self, k: f64) -> f64 {
        rates::SORT * k * k.log2() / self.speed.min(1.0).sqrt()
    }

    pub fn dense(&self) -> f64 {
        let lone = self.queries < DENSE_TILES_FROM as f64;
        let is_wide = dense_goes_along_rows(self.queries as usize, self.dim as usize);
        let lanes = if is_wide {
            self.queries
        } else if lone {
            2.0 * self.queries
        } else {
            (self.queries / self.lanes).ceil() * self.lanes
        };
        lanes * self.targets * self.of(rates::DENSE_PAIR) / self.speed
            + self.queries * self.keeping(self.k, self.targets, false)
    }

    /// Building a hierarchy over `len` points.
    fn building(&self, len: f64) -> f64 {
        let ([fixed, value, level], levels) = (rates::BUILD, (len / 8.0).max(2.0).log2());
        fixed + len * (self.dim + 2.0) * (value + level * levels) / self.speed.min(1.0)
    }

    fn walking(&self, k: f64, visits: Visits) -> f64 {
        let scans =
            visits.targets * self.of(rates::SCANNED_PAIR) + visits.boxes * self.of(rates::BOX);
        // Much of a walk is the same for either float type, so `f64` does not take twice as long.
        scans / self.speed * self.speed.min(1.0).sqrt() + self.keeping(k, visits.targets, true)
    }

    pub fn descent(&self, visits: Visits) -> f64 {
        let queries =
            if self.self_join { 0.0 } else { self.renewed[0] * self.building(self.queries) };
        queries
            + self.renewed[1] * self.building(self.targets)
            + self.queries * self.walking(self.k, visits)
    }

    /// An average search of the query ghost kernel: at worst a descent that keeps the queries' order.
    pub fn query_ghost(&self, visits: Visits) -> f64 {
        self.descent(visits) - (1.0 - 1.0 / EXPECTED_SEARCHES) * self.building(self.queries)
    }

    /// A trial descent among `targets` targets, of which each query visits `visited`.
    pub fn trial(&self, targets: f64, visited: f64) -> f64 {
        let queries = (SAMPLED_TILES * MAX_LANES) as f64;
        let own = if self.self_join {
            0.0
        } else {
            self.building(queries.max(targets * (self.queries / self.targets).min(1.0)))
        };
        let k = trial_k(self.k as usize, targets / self.targets) as f64;
        own + self.building(targets)
            + queries * self.walking(k, Visits { targets: visited, boxes: visited / 8.0 })
    }

    /// What a descent visits in uniform noise, where it does worst.
    pub fn visits_in_noise(&self) -> Visits {
        let tile = self.lanes * (self.targets / self.queries).clamp(1.0, 8.0);
        let side = |count: f64| count.powf(self.dim.recip());
        let targets =
            (side(self.k) + 0.6 * side(16.0) + 0.6 * side(tile)).powf(self.dim).min(self.targets);
        Visits { targets, boxes: targets / 8.0 + 2.0 * (self.targets / 16.0).max(1.0).log2() }
    }

    fn rounding(&self) -> f64 {
        self.renewed[0].max(self.renewed[1]) * self.of(rates::FRAME)
            + self.renewed[1] * self.targets * self.of(rates::TWIN_TARGET)
    }

    /// A twin scan that leaves `doubts` targets open for each query.
    pub fn twin_scan(&self, doubts: f64) -> f64 {
        let doubts = doubts.clamp(1.0, self.targets);
        let offers = (doubts * (self.targets / doubts).ln_1p()).min(self.targets);
        let doubt = self.dim
            * if self.dim > NARROW as f64 {
                rates::DOUBT[1] / self.speed.min(1.0)
            } else {
                rates::DOUBT[0]
            };
        let scan =
            self.targets * self.of(rates::TWIN_PAIR) / self.twin_speed + offers * rates::TWIN_OFFER;
        self.rounding()
            + self.queries
                * (self.of(rates::TWIN_QUERY) + scan + doubts * doubt + 2.5 * self.sorting(self.k))
    }

    /// An average search of the tile ghost kernel, given what a descent would visit.
    pub fn tile_ghost(&self, visits: Visits, groups: f64) -> f64 {
        let query = self.of(rates::TILE_GHOST_QUERY)
            + visits.targets * self.of(rates::TILE_GHOST_PAIR)
            + groups * rates::GAP;
        self.queries * query / self.speed
    }

    /// An average search of the twin ghost kernel. Its bounds rule out about as much as boxes do.
    pub fn twin_ghost(&self, visits: Visits, doubts: f64) -> f64 {
        let scan = visits.targets * self.of(rates::TWIN_GHOST_PAIR) / self.twin_speed.sqrt();
        let panels = (self.targets / panel_width() as f64).ceil() * rates::PANEL;
        let doubts =
            (doubts - 1.0).max(0.0) * self.of(rates::TWIN_GHOST_DOUBT) / self.speed.min(1.0);
        self.of(rates::FRAME) / EXPECTED_SEARCHES
            + self.queries * (self.of(rates::TWIN_GHOST_QUERY) + scan + panels + doubts)
    }
}
