//! Every threshold that trades one way of working against another. None of them changes an answer.

/// Up to this `k`, all lanes keep their best in one insertion network.
pub const NETWORK_MAX_K: usize = 40;
/// Fewer queries than this are searched one by one in the dense plan.
pub const DENSE_TILES_FROM: usize = 3;
