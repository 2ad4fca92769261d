//! The center of a group under each distance.

use fastrand::Rng;
use top_runtime::{
    Chebyshev, Cosine, Euclidean, Hamming, Haversine, Items, Manhattan, Metric, Norms, Points,
    Space, SquaredEuclidean, minkowski,
    stream::{medians, medoids},
};

use crate::{Between, blobs, chebyshev, cost, euclidean, haversine, manhattan};

fn median<const D: usize>(rows: &[[f64; D]], space: &Space, weights: Option<&[f64]>) -> Vec<f64> {
    medians(&Points::from(rows), space, None, 1, weights).unwrap().values
}

#[test]
fn a_median_may_be_one_of_the_points() {
    let rows = [[0.0, 0.0], [0.0, 0.0], [0.0, 0.0], [9.0, 0.0], [30.0, 0.0]];
    let center = Points::new(median(&rows, &Euclidean, None), 2).unwrap();
    assert_eq!(center.as_slice(), [0.0, 0.0]);
    assert_eq!(cost(&Points::from(&rows[..]), None, &center, euclidean), 39.0);
    // A corner of over 120 degrees, and a point that outweighs the others' pull.
    assert_eq!(median(&[[-5.0, -1.0], [5.0, 2.0], [0.3, 0.1]], &Euclidean, None), [0.3, 0.1]);
    let square = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
    assert_eq!(median(&square, &Euclidean, Some(&[1.0, 1.0, 1.0, 2.42])), [1.0, 1.0]);
    assert_eq!(median(&[[0.1, 0.7]; 3], &Euclidean, None), [0.1, 0.7]);
}

#[test]
fn steps_leave_a_point_that_is_not_the_median() {
    let center = median(&[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]], &Euclidean, None);
    assert!(euclidean(&center, &[(3.0 - 3f64.sqrt()) / 6.0; 2]) < 1e-8);
}

#[test]
fn no_nudge_improves_a_median() {
    let squared: Between = |a, b| euclidean(a, b).powi(2);
    let cosine: Between = |a, b| {
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        1.0 - dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
    };
    let spaces = [
        (Euclidean, euclidean as Between),
        (Norms::p(2.0).into(), euclidean),
        (Manhattan, manhattan),
        (SquaredEuclidean, squared),
        (Cosine, cosine),
        (Haversine, haversine),
    ];
    for (seed, (space, by)) in (0..360).zip(spaces.iter().cycle()) {
        let mut random = Rng::with_seed(seed);
        let dim = if *space == Haversine { 2 } else { [1, 2, 2, 3, 7, 70][random.usize(..6)] };
        let len = [2, 3, 4, 9, 60, 500][random.usize(..6)];
        let mut data = blobs(len, dim, random.usize(1..4), &mut random);
        if seed % 5 == 0 {
            // On a line, where steps are slowest.
            data.as_mut_slice().chunks_mut(dim).for_each(|row| row.fill(row[0]));
        }
        let weights: Vec<_> = (0..len).map(|_| 0.01 + random.f64().powi(4)).collect();
        let center = medians(&data, space, None, 1, Some(&weights)).unwrap().values;
        let of =
            |center: &[f64]| cost(&data, Some(&weights), &Points::new(center, dim).unwrap(), *by);
        let nudged = (0..30).map(|nudge| {
            let size = 0.1f64.powi(nudge % 5);
            center.iter().map(|x| x + size * (random.f64() - 0.5)).collect::<Vec<_>>()
        });
        let least = of(&center);
        for rival in nudged.chain(data.rows().take(60).map(<[f64]>::to_vec)) {
            assert!(
                least <= of(&rival) * (1.0 + 1e-9) + 1e-12,
                "seed {seed}: {least} against {}",
                of(&rival)
            );
        }
    }
}

#[test]
fn each_distance_has_its_center() {
    let rows = [[1.0, 10.0], [2.0, 40.0], [4.0, 20.0], [9.0, 30.0]];
    assert_eq!(median(&rows, &Manhattan, None), [3.0, 25.0]);
    assert_eq!(median(&rows, &Manhattan, Some(&[1.0, 1.0, 1.0, 2.0])), [4.0, 30.0]);
    assert_eq!(median(&rows, &SquaredEuclidean, None), [4.0, 25.0]);
    assert_eq!(median(&rows, &Chebyshev, None), [4.0, 20.0]);
    assert!(
        euclidean(&median(&[[100.0, 0.0], [0.0, 1.0]], &Cosine, None), &[0.5f64.sqrt(); 2]) < 1e-15
    );
    assert_eq!(median(&[[2.0, 0.0], [-1.0, 0.0]], &Cosine, None), [1.0, 0.0]);
    assert_eq!(median(&[[3.0, 128.0], [5.0, 129.0], [6.0, 2.0]], &Hamming, None), [7.0, 128.0]);
    let across =
        median(&[[1.0, 179.0], [-1.0, 179.0], [1.0, -179.0], [-1.0, -179.0]], &Haversine, None);
    assert!(haversine(&across, &[0.0, 180.0]) < 1e-4);
    assert_eq!(median(&[[48.1, 11.6], [52.5, 13.4]], &Haversine, Some(&[3.0, 1.0])), [48.1, 11.6]);
    let beside_outlier =
        median(&[[0.0, 1.0], [0.0, -1.0], [-1.0, 0.0], [1e30, 0.0]], &Euclidean, None);
    assert!(euclidean(&beside_outlier, &[0.0, 0.0]) < 1e-6);
}

#[test]
fn groups_are_apart_and_may_be_empty() {
    let data = Points::from(vec![[1.0f32], [50.0], [3.0], [7.0], [60.0]]);
    let (by, weights) = ([0, 2, 0, 0, 3], [1.0, 1.0, 1.0, 1.0, 0.0]);
    for space in [Euclidean, Chebyshev] {
        let found = medians(&data, &space, Some(&by), 4, Some(&weights)).unwrap();
        assert_eq!(found.empty, [1, 3]);
        let kept = found.or_keep(&Points::from(vec![[-1.0f32]; 4])).unwrap();
        assert_eq!(kept.as_slice(), [3.0, -1.0, 50.0, -1.0]);
        assert!(medians(&data, &space, Some(&by), 3, None).is_err());
        assert!(medians(&data, &space, Some(&by[1..]), 4, None).is_err());
    }
    for (space, row) in [
        (Cosine, [0.0, 0.0]),
        (Hamming, [0.5, 0.0]),
        (Haversine, [120.0, 0.0]),
        (Euclidean, [1e300, 0.0]),
    ] {
        assert!(medians(&Points::from(vec![[1.0, 1.0], row]), &space, None, 1, None).is_err());
    }
}

#[test]
fn medoids_are_those_of_a_naive_loop() {
    let root: Between =
        |a, b| a.iter().zip(b).map(|(a, b)| (a - b).abs().sqrt()).sum::<f64>().powi(2);
    let spaces =
        [(Manhattan, manhattan as Between), (Chebyshev, chebyshev), (minkowski(0.5), root)];
    for (seed, (space, by)) in (0..12).zip(spaces.iter().cycle()) {
        let mut random = Rng::with_seed(seed);
        let mut data = blobs(600, 2 + seed as usize % 2, 3, &mut random);
        if seed % 3 != 2 {
            // Whole numbers make exact ties.
            data.as_mut_slice().iter_mut().for_each(|value| *value = value.round());
        }
        let groups: Vec<_> = (0..600).map(|_| random.u32(..2)).collect();
        let weights: Vec<_> = (0..600).map(|_| f64::from(random.u8(..4))).collect();
        let naive = |group| {
            let rows = || (0..600).filter(|&row| groups[row] == group && weights[row] > 0.0);
            let total =
                |at| rows().map(|row| weights[row] * by(data.row(row), data.row(at))).sum::<f64>();
            let totals = rows().map(|row| (total(row), row as u32));
            totals.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, row)| row)
        };
        let found = medoids(&data, space, Some(&groups), 3, Some(&weights)).unwrap();
        assert_eq!(found, [0, 1, 2].map(naive), "seed {seed}");
    }
}

#[test]
fn items_have_medoids_from_few_distances() {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    struct Gap;
    impl Metric<u32> for Gap {
        fn distance(&self, a: &u32, b: &u32) -> f64 {
            CALLS.fetch_add(1, Relaxed);
            a.abs_diff(*b).into()
        }
    }
    let items: Items<u32> = (0..5001).collect();
    assert_eq!(medoids(&items, &Space::of(Gap), None, 1, None).unwrap(), [Some(2500)]);
    assert!(CALLS.load(Relaxed) < 5001 * 5001 / 10);
}
