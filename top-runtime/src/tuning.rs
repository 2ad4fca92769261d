//! Every threshold that trades one way of working against another. None of them changes an answer.

/// Up to this `k`, all lanes keep their best in one insertion network.
pub const NETWORK_MAX_K: usize = 40;
/// Up to this `k`, one query's best are kept in order.
pub const IN_ORDER_MAX_K: usize = 24;
/// The most targets in a leaf that a lone query scans. No unit is larger.
pub const FANOUT_LEAF: usize = 32;
/// Fewer queries than this are searched one by one in the dense plan.
pub const DENSE_TILES_FROM: usize = 3;
/// Up to this many queries, the dense plan's threads share out the targets instead.
pub const DENSE_FEW_QUERIES: usize = 48;
/// The fewest coordinates in such a share.
pub const DENSE_SHARE_VALUES: usize = 1 << 15;
/// With this many targets for each pair wanted, queries in few dimensions descend one by one.
pub const SPARSE_QUERIES: usize = 64;

/// A node with at most this many targets is scanned rather than cut. No unit is larger.
pub const SCANNED_WHOLE: usize = 16;

/// How far ahead of their use scattered rows are fetched.
pub const PREFETCHED_BYTES: usize = 1024;

/// The panels of twins that stay in the first-level cache while queries pass over them.
pub const TWIN_BLOCK_BYTES: usize = 12 << 10;

/// The queries that pass over the targets' twins together. Their twins and shortlists stay in the
/// second-level cache, and each thread gets several such tasks.
pub fn twin_task_size(queries: usize, dim: usize, k: usize) -> usize {
    let cached = (192 << 10) / (dim + 64 * k + 256);
    cached
        .min(queries / (4 * rayon::current_num_threads()))
        .clamp(1, 240)
        .next_multiple_of(crate::twins::QUERIES)
}

/// The targets that share a gap in the tile ghost kernel: enough that shrinking a tile's gaps costs
/// no more than scanning a few groups.
pub fn tile_group_size(targets: usize, dim: usize) -> usize {
    (targets / dim).isqrt().next_power_of_two().div_ceil(2).clamp(8, 256)
}

/// The searches that a loop is assumed to make, over which it spreads what it keeps.
pub const EXPECTED_SEARCHES: f64 = 20.0;
/// The share of a job's estimated work that trial descents may use.
pub const TRIAL_SHARE: f64 = 0.06;
/// The targets of the first trial descent.
pub const FIRST_TRIAL: usize = 384;
/// The tiles of 16 queries that a trial descent searches.
pub const SAMPLED_TILES: usize = 4;
/// The queries that twins are judged by.
pub const SAMPLED_QUERIES: usize = 8;

/// Nanoseconds of one AVX2 core for each step of each kernel, in `f32`. Only their ratios matter.
pub mod rates {
    /// A lane of a scan, and each of its coordinates.
    pub const PAIR: f64 = 0.07;
    pub const COORDINATE: f64 = 0.028;
    /// A reference distance, and each of its coordinates.
    pub const REFERENCE: f64 = 15.0;
    pub const REFERENCE_COORDINATE: f64 = 0.17;
    /// Loading a query into a tile and handing on its result.
    pub const QUERY: f64 = 15.0;
    /// A pair that enters a network, and each slot that it passes; a pair that enters a list.
    pub const OFFER: f64 = 5.0;
    pub const SLOT: f64 = 0.5;
    pub const LIST_OFFER: f64 = 20.0;
    /// A hierarchy, each value in it, and each level that a value passes.
    pub const BUILD: f64 = 20_000.0;
    pub const BUILD_VALUE: f64 = 3.0;
    pub const BUILD_LEVEL: f64 = 0.35;
    /// A tile's decision at a box.
    pub const BOX: f64 = 6.0;
    /// A grid, for each dimension; a twin, and each of its coordinates.
    pub const FRAME: f64 = 800.0;
    pub const ROUND: f64 = 45.0;
    pub const ROUND_COORDINATE: f64 = 0.6;
    /// A twin distance, and each of its coordinates.
    pub const TWIN_PAIR: f64 = 0.1;
    pub const TWIN_COORDINATE: f64 = 0.0065;
    /// A shortlist, and each candidate that it is offered.
    pub const TWIN_QUERY: f64 = 300.0;
    pub const TWIN_OFFER: f64 = 25.0;
    /// The share of a first search's work that an average search with ghosts repeats.
    pub const GHOST_SHARE: f64 = 0.4;
    /// In the tile ghost kernel: a query, a lane's ranking of a target, and a gap.
    pub const GHOST_QUERY: f64 = 4.0;
    pub const GHOST_PAIR: f64 = 0.3;
    pub const GAP: f64 = 0.4;
    /// In the twin ghost kernel: a query, and each panel that it is measured against.
    pub const TWIN_GHOST_QUERY: f64 = 60.0;
    pub const PANEL: f64 = 10.0;
}
