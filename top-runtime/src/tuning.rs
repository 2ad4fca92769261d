//! Every threshold that trades one way of working against another. None of them changes an answer.

use crate::{
    euclidean::NARROW,
    simd::{MAX_LANES, dispatch, is_fused},
    twins::QUERIES,
};

/// Up to this `k`, a tile's network inserts each offer at once.
pub const INSERTED_MAX_K: usize = 40;

/// Whether a tile keeps the best `k` of all its lanes in one network.
pub fn has_network(k: usize, queries: usize) -> bool {
    k <= INSERTED_MAX_K || k <= 2048 && queries >= 8
}

/// Up to this `k`, one query's best are kept in order.
pub const IN_ORDER_MAX_K: usize = 24;
/// The most targets in a leaf that a lone query scans. No unit is larger.
pub const FANOUT_LEAF: usize = 32;
/// Fewer queries than this are searched one by one in the dense plan.
pub const DENSE_TILES_FROM: usize = 3;

/// So are a few more in many dimensions, where the lanes can lie along a row. That computes reference
/// distances, which are slow without a fused multiply-add.
pub fn dense_goes_along_rows(queries: usize, dim: usize) -> bool {
    dim > NARROW && queries <= (dim / 3 - 8).min(24) && dispatch!(simd => is_fused(simd))
}

/// The targets that such queries take turns at.
pub const DENSE_CACHED_BYTES: usize = 8 << 10;
/// Up to this many queries, the dense plan's threads share out the targets instead.
pub const DENSE_FEW_QUERIES: usize = 48;
/// The fewest coordinates in such a share.
pub const DENSE_SHARE_VALUES: usize = 1 << 15;

/// The fewest queries that repay waking a thread in the dense plan: about 60 µs of work.
pub fn dense_least_task(targets: usize, dim: usize) -> usize {
    (2_000_000 / (targets * (dim + 3) + 2000)).next_multiple_of(MAX_LANES)
}

/// With this many targets for each pair wanted, queries in few dimensions descend one by one.
pub const SPARSE_QUERIES: usize = 64;

/// A node with at most this many targets is scanned rather than cut. No unit is larger.
pub const SCANNED_WHOLE: usize = 16;

/// Under other norms than the Euclidean, boxes serve from this many queries and targets, and up to
/// this many dimensions.
pub const NORM_BOXES_FROM: usize = 64;
pub const NORM_BOXES_MAX_DIM: usize = 128;
/// Bit slices serve from this many queries.
pub const SLICES_FROM: usize = 12;
/// The pivots that a search starts with and may double to, and the queries that judge a doubling.
pub const FIRST_PIVOTS: usize = 4;
pub const MOST_PIVOTS: usize = 64;
pub const PIVOT_TRIALS: usize = 8;
/// From this many pairs a point, components are found between boxes rather than from the pairs.
pub const LINKAGE_FROM_PAIRS: usize = 100;

/// Up to this many new targets are measured from every query, instead of a search among all.
pub const GROWN_ROWS: usize = 16;

/// Fused sums share stored pairs up to this many for each row of the two sets, and in any case up to the second number.
pub const FEW_PAIRS_PER_ROW: usize = 8;
pub const FEW_PAIRS: usize = 1 << 16;

/// How far ahead of their use scattered rows are fetched.
pub const PREFETCHED_BYTES: usize = 1024;

/// The panels of twins that stay in the first-level cache while queries pass over them.
pub const TWIN_BLOCK_BYTES: usize = 12 << 10;

/// The queries that pass over the targets' twins together. Their twins and shortlists stay in the
/// second-level cache, and each thread gets several such tasks.
pub fn twin_task_size(queries: usize, dim: usize, k: usize) -> usize {
    let cached = (192 << 10) / (dim + 64 * k + 256);
    cached.min(queries / (4 * rayon::current_num_threads())).clamp(1, 240).next_multiple_of(QUERIES)
}

/// The targets that share a gap in the tile ghost kernel: enough that shrinking a tile's gaps costs
/// no more than scanning a few groups.
pub fn tile_group_size(targets: usize, dim: usize) -> usize {
    (targets / dim).isqrt().next_power_of_two().div_ceil(2).clamp(8, 256)
}

/// The targets that a moving query keeps beyond those that it wants.
pub const SPARE_TARGETS: usize = 3;
/// Queries keep targets once the margin that those give is this many of their steps.
pub const STEPS_IN_A_MARGIN: f64 = 4.0;
/// The queries whose steps and margins are measured.
pub const WATCHED_QUERIES: usize = 24;

/// The searches that a loop is assumed to make, over which it spreads what it keeps.
pub const EXPECTED_SEARCHES: f64 = 20.0;
/// The share of a job's estimated work that trial descents may use.
pub const TRIAL_SHARE: f64 = 0.1;
/// The targets of the first trial descent.
pub const FIRST_TRIAL: usize = 384;
/// A trial scales `k` down with the targets, but not below this.
pub const LEAST_TRIAL_K: usize = 8;
/// The tiles of 16 queries that a trial descent searches.
pub const SAMPLED_TILES: usize = 4;
/// The queries that twins are judged by.
pub const SAMPLED_QUERIES: usize = 8;

/// Nanoseconds of one AVX2 core for each step of each kernel, in `f32`: a least-squares fit to the
/// times of 600 random shapes of noise and blobs. A pair is a fixed part and a part for each
/// coordinate. Only their ratios matter.
pub mod rates {
    /// A lane of the dense plan, of a descent's scan, and at a box.
    pub const DENSE_PAIR: [f64; 2] = [0.09, 0.032];
    pub const SCANNED_PAIR: [f64; 2] = [0.2, 0.032];
    pub const BOX: [f64; 2] = [0.34, 0.11];
    /// A pair that enters a network, and each slot that it passes.
    pub const NETWORK_OFFER: [f64; 2] = [6.0, 0.17];
    /// A pair that enters a list, and each level of the list's final sort.
    pub const LIST_OFFER: f64 = 29.0;
    pub const SORT: f64 = 1.5;
    /// The share of those offers that a descent makes, since it meets near targets first.
    pub const NEAR_FIRST: f64 = 0.55;
    /// The reference distance of an offer, in many dimensions.
    pub const REFINE: [f64; 2] = [7.3, 0.083];
    /// A hierarchy; each of its values; each level that a value passes.
    pub const BUILD: [f64; 3] = [25_000.0, 2.7, 0.77];
    /// A grid; a target's twin; a query's twin and shortlist; a twin distance.
    pub const FRAME: [f64; 2] = [10_000.0, 900.0];
    pub const TWIN_TARGET: [f64; 2] = [88.0, 1.9];
    pub const TWIN_QUERY: [f64; 2] = [670.0, 0.2];
    pub const TWIN_PAIR: [f64; 2] = [0.18, 0.0083];
    /// A candidate in a shortlist, and each coordinate of its reference distance in few and in many dimensions.
    pub const TWIN_OFFER: f64 = 10.0;
    pub const DOUBT: [f64; 2] = [1.2, 0.13];
    /// In an average search of the tile ghost kernel: a query, and a target that a descent would visit.
    pub const TILE_GHOST_QUERY: [f64; 2] = [5.1, 0.87];
    pub const TILE_GHOST_PAIR: [f64; 2] = [0.13, 0.017];
    pub const GAP: f64 = 0.04;
    /// Likewise for the twin ghost kernel, and a doubt that a twin scan would have.
    pub const TWIN_GHOST_QUERY: [f64; 2] = [36.0, 0.15];
    pub const TWIN_GHOST_PAIR: [f64; 2] = [0.36, 0.0058];
    pub const TWIN_GHOST_DOUBT: [f64; 2] = [12.0, 0.03];
    pub const PANEL: f64 = 1.6;
    /// Not fitted but counted from instructions: what 16 lanes gain over 8, and what twins gain with
    /// VNNI and with the portable form.
    pub const WIDEST_GAIN: f64 = 1.5;
    pub const TWIN_GAIN: [f64; 2] = [2.5, 0.25];
}

/// In open space, Verlet lists serve up to this many pairs a query. Beyond it a hierarchy wins, by
/// taking whole groups.
pub const LONGEST_LIST: f64 = 500.0;
/// Making Verlet lists costs about as much as this many searches through them.
pub const LIST_BUILD_COST: f64 = 3.0;
/// The most searches that a skin is sized for.
pub const LONGEST_LIST_LIFE: u32 = 64;
