//! `error` bounds the cost of any centers, and stays under `eps` times the cost.

use fastrand::Rng;
use top_runtime::{
    Cell, Chebyshev, Euclidean, Haversine, KIB, MIB, Manhattan, Metric, Options, Points, Space,
    stream::{Coreset, Stream, Summary, coreset},
};

use crate::{Between, blobs, chebyshev, cost, euclidean, haversine, manhattan, part};

/// Small enough that some ten thousand points fill several levels.
const MEMORY: usize = MIB;
const K: usize = 3;

/// Checks the bound on good centers, random ones, a far one and the summary's own points. Returns
/// the error as a share of the good centers' true cost.
fn certified(
    data: &Points<f64>,
    weights: Option<&[f64]>,
    summary: &Coreset<f64>,
    (space, by): (&Space, Between),
) -> f64 {
    let total = weights.map_or(data.len() as f64, |weights| weights.iter().sum());
    assert!((summary.weights.iter().sum::<f64>() - total).abs() <= 1e-12 * total);
    let solution = summary.solve(space, K, 0).unwrap();
    let best = cost(data, weights, &solution.centers, by);
    assert!((best - solution.cost).abs() <= solution.error + 1e-9 * best);

    let mut random = Rng::with_seed(1);
    let mut rivals = vec![Points::new(vec![89.0; data.dim()], data.dim()).unwrap()];
    for (from, count) in [(data, 1), (data, K), (&summary.points, 12)] {
        let rows = (0..count).flat_map(|_| from.row(random.usize(..from.len())).to_vec());
        rivals.push(Points::new(rows.collect::<Vec<_>>(), data.dim()).unwrap());
    }
    for centers in rivals {
        let (real, summed) = (
            cost(data, weights, &centers, by),
            cost(&summary.points, Some(&summary.weights), &centers, by),
        );
        assert!((real - summed).abs() <= summary.error + 1e-12 * real, "{real} against {summed}");
    }
    summary.error / best
}

fn orders(dim: usize, len: usize, random: &mut Rng) -> [(&'static str, Points<'static, f64>); 4] {
    let shuffled = blobs(len, dim, 5, random);
    let mut rows: Vec<_> = shuffled.rows().collect();
    rows.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let changed = |change: fn(f64, f64) -> f64| {
        let values = shuffled.as_slice().iter().enumerate();
        let values = values.map(|(at, &value)| change(value, (at / dim) as f64 / len as f64));
        Points::new(values.collect::<Vec<_>>(), dim).unwrap()
    };
    [
        ("sorted", Points::new(rows.concat(), dim).unwrap()),
        ("drifting", changed(|value, time| value / 10.0 + 80.0 * time)),
        ("shrinking", changed(|value, time| value * (-12.0 * time).exp())),
        ("shuffled", shuffled.clone()),
    ]
}

#[test]
fn holds_in_any_order() {
    let cases: [(Space, Between, usize, f64); 8] = [
        (Euclidean, euclidean, 1, 0.02),
        (Euclidean, euclidean, 2, 0.15),
        (Euclidean, euclidean, 3, 0.4),
        (Manhattan, manhattan, 1, 0.05),
        (Manhattan, manhattan, 2, 0.2),
        (Manhattan, manhattan, 3, 0.4),
        (Chebyshev, chebyshev, 2, 0.3),
        (Haversine, haversine, 2, 0.3),
    ];
    for (seed, (space, by, dim, eps)) in (0..).zip(cases) {
        for (order, data) in orders(dim, 20_000, &mut Rng::with_seed(seed)) {
            let summary = coreset(&data, &space.clone().memory(MEMORY), K, eps, seed).unwrap();
            let (share, case) = (certified(&data, None, &summary, (&space, by)), (seed, order));
            assert!(0.0 < share && share <= eps, "{case:?}: {share}");
            assert!(summary.points.len() < 3000, "{case:?}: {}", summary.points.len());
        }
    }
}

#[test]
fn holds_for_shards_merged_or_saved() {
    let (space, eps) = (Euclidean.memory(MEMORY), 0.15);
    for (order, data) in orders(2, 36_000, &mut Rng::with_seed(7)) {
        let new = || Summary::new(&space, K, eps, 0).unwrap();
        let (mut merged, mut joined, mut resumed) = (new(), new(), None);
        for shard in [0..1, 1..7000, 7000..7000, 7000..19_000, 19_000..25_000, 25_000..36_000] {
            let (mut own, mut next) = (new(), new());
            own.push(&part(&data, shard.clone()), None).unwrap();
            merged.merge(&own).unwrap();
            let Coreset { points, weights, error } = own.coreset().unwrap();
            joined.extend(Stream::weighted(points, weights).with_error(error)).unwrap();
            resumed.into_iter().for_each(|saved: Coreset<f64>| next.extend(saved).unwrap());
            next.push(&part(&data, shard), None).unwrap();
            resumed = Some(next.coreset().unwrap());
        }
        for summary in [merged.coreset().unwrap(), joined.coreset().unwrap(), resumed.unwrap()] {
            let share = certified(&data, None, &summary, (&Euclidean, euclidean));
            assert!(share <= eps, "{order}: {share}");
        }
    }
}

#[test]
fn holds_with_weights() {
    let mut random = Rng::with_seed(3);
    let data = blobs(30_000, 2, 6, &mut random);
    let weights: Vec<_> =
        (0..data.len()).map(|_| [0.0, 1e-3, 1.0, 40.0][random.usize(..4)]).collect();
    for (space, by) in [(Euclidean, euclidean as Between), (Chebyshev, chebyshev)] {
        let stream = Stream::weighted(data.view(), &weights[..]);
        let summary = coreset(stream, &space.clone().memory(MEMORY), K, 0.2, 0).unwrap();
        assert!(certified(&data, Some(&weights), &summary, (&space, by)) <= 0.2);
        assert!(summary.weights.iter().all(|&weight| weight > 0.0));
    }
}

/// With the summary's own points as centers, its cost is 0 and the bound is as tight as can be.
#[test]
fn error_is_the_movement_itself() {
    for (dim, offset, scale) in
        [(2, 0.0, 1.0), (3, 1e9, 1.0), (1, 0.0, 1e-100), (2, -1e120, 1e110), (5, 0.0, 1.0)]
    {
        let data = blobs(3000, dim, 4, &mut Rng::with_seed(5));
        let data = Points::new(
            data.as_slice().iter().map(|x| offset + scale * x).collect::<Vec<_>>(),
            dim,
        )
        .unwrap();
        let summary = coreset(&data, &Euclidean, 2, 0.5, 0).unwrap();
        let least = cost(&data, None, &summary.points, euclidean);
        assert!(0.0 < least && least <= summary.error && summary.error < 2.0 * least, "{dim}");
    }
}

#[test]
fn error_covers_arcs_at_the_poles_and_the_date_line() {
    let mut random = Rng::with_seed(4);
    for (south, height) in [(-90.0, 180.0), (88.0, 2.0), (-60.5, 1.0)] {
        let place = |_| [south + height * random.f64(), 170.0 + 20.0 * random.f64()];
        let data = Points::from((0..3000).map(place).collect::<Vec<_>>());
        let summary = coreset(&data, &Haversine, 2, 0.5, 0).unwrap();
        let least = cost(&data, None, &summary.points, haversine);
        assert!(0.0 < least && least <= summary.error && summary.error < 2.0 * least, "{south}");
    }
}

#[test]
fn counts_the_rounding_to_f32() {
    let wide = |points: &Points<f32>| {
        Points::new(points.as_slice().iter().map(|&x| x.into()).collect::<Vec<f64>>(), 2).unwrap()
    };
    let data = blobs(20_000, 2, 4, &mut Rng::with_seed(6));
    let data = Points::new(data.as_slice().iter().map(|x| (x + 4e6) as f32).collect::<Vec<_>>(), 2)
        .unwrap();
    let summary = coreset(&data, &Euclidean, K, 0.3, 0).unwrap();
    let least = cost(&wide(&data), None, &wide(&summary.points), euclidean);
    assert!(0.0 < least && least <= summary.error);
    assert!(
        summary.error
            <= 0.3
                * cost(
                    &wide(&data),
                    None,
                    &wide(&summary.solve(&Euclidean, K, 0).unwrap().centers),
                    euclidean
                )
    );
}

#[test]
fn holds_in_a_periodic_space_and_under_a_metric_of_ones_own() {
    struct Ring;
    impl Metric<[f64]> for Ring {
        fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
            around(a, b)
        }
    }
    fn around(a: &[f64], b: &[f64]) -> f64 {
        let gap = |axis: usize| ((a[axis] - b[axis] + 50.0).rem_euclid(100.0) - 50.0).abs();
        gap(0).hypot(gap(1))
    }
    let data = blobs(900, 2, 5, &mut Rng::with_seed(8));
    let periodic = Euclidean.periodic(&Cell::cube(100.0, 2).unwrap());
    let own = coreset(&data, &Space::of(Ring), K, 0.5, 0).unwrap();
    for summary in [coreset(&data, &periodic, K, 0.5, 0).unwrap(), own] {
        assert!(summary.points.len() < 450);
        assert!(certified(&data, None, &summary, (&periodic, around)) <= 0.5);
    }
}

#[test]
fn says_what_was_reached_where_eps_is_not() {
    for (dim, eps) in [(2, 0.001), (2, 0.0), (12, 0.05)] {
        let data = blobs(20_000, dim, 4, &mut Rng::with_seed(9));
        let summarize = || coreset(&data, &Euclidean.memory(64 * KIB), K, eps, 0).unwrap();
        let (summary, report) = Options::default().run(summarize).unwrap();
        assert!(certified(&data, None, &summary, (&Euclidean, euclidean)) > eps);
        assert!(summary.points.len() < 4000);
        assert!(report.notes.iter().any(|note| note.contains(&format!("not eps = {eps}"))));
    }
}

#[test]
fn a_tiny_distant_cluster_is_never_lost() {
    for (seed, (space, dim)) in
        (0..).zip([(Euclidean, 2), (Manhattan, 3), (Chebyshev, 2), (Euclidean, 6)])
    {
        for at in [0, 7777, 15_000] {
            let mut values = blobs(15_000, dim, 2, &mut Rng::with_seed(seed)).into_vec();
            values.splice(at * dim..at * dim, (0..3 * dim).map(|at| 1e6 + at as f64));
            let data = Points::new(values, dim).unwrap();
            let summary = coreset(&data, &space.clone().memory(128 * KIB), K, 0.3, seed).unwrap();
            let far = summary.points.rows().zip(&summary.weights).filter(|(row, _)| row[0] > 9e5);
            assert_eq!(far.map(|(_, weight)| weight).sum::<f64>(), 3.0);
            let centers = summary.solve(&space, K, seed).unwrap().centers;
            assert_eq!(centers.rows().filter(|center| center[0] > 9e5).count(), 1);
        }
    }
}
