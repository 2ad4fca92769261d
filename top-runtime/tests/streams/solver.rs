//! Seeds and swap search.

use fastrand::Rng;
use top_runtime::{
    Chebyshev, Euclidean, Levenshtein, Manhattan, Points, SquaredEuclidean, Strings,
    stream::{coreset, kmedian_seeds, kmedoid_seeds},
};

use crate::{Between, blobs, chebyshev, cost, euclidean, manhattan};

#[test]
fn seeds_are_the_best_rows_of_small_sets() {
    let squared: Between = |a, b| euclidean(a, b).powi(2);
    let spaces = [
        (Euclidean, euclidean as Between),
        (Manhattan, manhattan),
        (Chebyshev, chebyshev),
        (SquaredEuclidean, squared),
    ];
    for (seed, (space, by)) in (0..24).zip(spaces.iter().cycle()) {
        let mut random = Rng::with_seed(seed);
        let (dim, k) = ([1, 2, 3, 5, 11][seed as usize % 5], 1 + seed as u32 % 3);
        let data = blobs(14, dim, 6, &mut random);
        let weights: Vec<_> = (0..14).map(|_| 0.1 + 5.0 * random.f64()).collect();
        let of = |subset: u32| {
            let rows = data.rows().enumerate().filter(|(row, _)| subset >> row & 1 == 1);
            let centers =
                Points::new(rows.flat_map(|(_, row)| row.to_vec()).collect::<Vec<_>>(), dim);
            cost(&data, Some(&weights), &centers.unwrap(), *by)
        };
        let best =
            (0..1u32 << 14).filter(|set| set.count_ones() == k).map(of).fold(f64::MAX, f64::min);
        let seeds = kmedian_seeds(&data, space, k as usize, seed, Some(&weights)).unwrap();
        assert!(cost(&data, Some(&weights), &seeds, *by) <= best * (1.0 + 1e-12), "seed {seed}");
    }
}

#[test]
fn every_one_of_many_clusters_gets_a_center() {
    let mut random = Rng::with_seed(0);
    let point = |row: u32| [row % 8, row / 8 % 8].map(|at| f64::from(10 * at) + random.f64());
    let data = Points::from((0..12_800).map(point).collect::<Vec<_>>());
    let solution =
        coreset(&data, &Euclidean, 64, 0.3, 0).unwrap().solve(&Euclidean, 64, 0).unwrap();
    // The mean distance from the middle of a unit square is 0.3826.
    assert!(cost(&data, None, &solution.centers, euclidean) < 0.385 * 12_800.0);
}

#[test]
fn seeds_use_weights_and_repeat_when_rows_run_out() {
    let (data, weights) = (Points::from(vec![[0.0], [4.0], [500.0]]), [1000.0, 1000.0, 0.0]);
    let seeds = |k, weights| kmedian_seeds(&data, &Euclidean, k, 0, weights).map(Points::into_vec);
    assert_eq!(seeds(2, Some(&weights)).unwrap(), [0.0, 4.0]);
    assert_eq!(seeds(5, Some(&weights)).unwrap(), [0.0, 4.0, 0.0, 4.0, 0.0]);
    assert!(seeds(0, None).is_err() && seeds(1, Some(&[0.0; 3])).is_err());
}

#[test]
fn strings_have_seeds() {
    let words = ["cart", "card", "care", "dart", "mountains", "mountain", "fountain"];
    let set: Strings = words.into_iter().collect();
    assert_eq!(kmedoid_seeds(&set, &Levenshtein, 2, 0, None).unwrap(), [0, 5]);
}
