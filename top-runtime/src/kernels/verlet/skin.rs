//! The choice of the skin.
//!
//! Lists that are to serve n searches need a skin of n − 1 times the drift of one. A search then
//! costs the length of the lists, which grows as (r + skin)^dim, and an n-th of making them.

use crate::tuning::{LIST_BUILD_COST, LONGEST_LIST_LIFE};

/// The cheapest skin for points that can close in on each other by `drift` from search to search.
pub fn cheapest_skin(radius: f64, drift: f64, dim: usize) -> f64 {
    // A little more than the drift, so that the last search does not miss by a hair.
    let skin = |life: u32| 1.05 * drift * f64::from(life - 1);
    let cost = |life: u32| {
        (1.0 + skin(life) / radius).powi(dim as i32) * (1.0 + LIST_BUILD_COST / f64::from(life))
    };
    let cheaper = |best, life| if cost(life) < cost(best) { life } else { best };
    match (2..=LONGEST_LIST_LIFE).fold(1, cheaper) {
        1 => 0.0,
        life => skin(life),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grows_with_the_drift_until_no_list_can_outlive_a_step() {
        let skins =
            [0.0, 0.001, 0.05, 10.0, f64::INFINITY].map(|drift| cheapest_skin(2.5, drift, 3));
        assert!(
            matches!(skins, [0.0, slow, fast, 0.0, 0.0] if 0.0 < slow && slow < fast && fast < 1.0)
        );
        assert_eq!(cheapest_skin(0.0, 0.1, 3), 0.0);
    }
}
