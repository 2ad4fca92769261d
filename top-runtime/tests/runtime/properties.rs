//! The dense plan equals a naive loop, and every other plan equals the dense one.

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use top_runtime::{
    Definition, Euclidean, Float, Keep, Options, Policy, Relation, Space, kmeans_seeds,
    lower_bound, upper_bound,
};

use crate::support::{Kind, Set, closest, dense, lloyd, policies, set, under};

pub const DIMS: [usize; 10] = [1, 2, 3, 5, 16, 32, 33, 48, 70, 131];

pub struct Case<F: Float> {
    pub queries: Set<F>,
    pub targets: Set<F>,
    pub space: Space,
    pub keep: Keep,
    pub name: String,
}

/// Its radii are distances that occur, so that pairs lie exactly on the edge.
pub fn case<F: Float>(seed: u64) -> Case<F> {
    let random = &mut Rng::with_seed(seed);
    let (kind, dim) =
        (Kind::ALL[seed as usize % Kind::ALL.len()], DIMS[random.usize(..DIMS.len())]);
    let size = |random: &mut Rng| {
        if random.u8(..6) == 0 { random.usize(1..20) } else { random.usize(20..120 + 1200 / dim) }
    };
    let targets: Set<F> = kind.sample(size(random), dim, random);
    let queries =
        if random.u8(..3) == 0 { targets.clone() } else { kind.sample(size(random), dim, random) };
    let space = if random.u8(..3) == 0 { Euclidean.distinct() } else { Euclidean };
    let all = dense(
        &set(queries.row(0).iter().map(|value| value.to_f64()), dim),
        &targets,
        &Euclidean,
        closest(usize::MAX),
    );
    let (k, r) = (
        [1, 1, 3, 10, 30, 50][random.usize(..6)],
        all.distance()[random.usize(..all.len()) / 2].to_f64(),
    );
    let keeps = [
        closest(k),
        closest(1),
        Keep::Closest { k, within: r },
        Keep::Farthest { k },
        Keep::Within { r },
        Keep::Beyond { r },
    ];
    let keep = keeps[random.usize(..keeps.len())];
    let name = format!(
        "seed {seed}: {kind:?} {} {} x {} x {dim}, {keep:?}, {space:?}",
        F::NAME,
        queries.len(),
        targets.len()
    );
    Case { queries, targets, space, keep, name }
}

fn dense_equals_a_naive_loop<F: Float>(tolerance: f64) {
    for seed in 0..60 {
        let Case { queries, targets, space, keep, name } = case::<F>(seed);
        let every = dense(&queries, &targets, &Euclidean, Keep::Within { r: f64::INFINITY });
        let found = dense(&queries, &targets, &space, keep);
        for (query, point) in queries.rows().enumerate() {
            let mut expected = Vec::new();
            for (target, (other, reported)) in targets.rows().zip(every.of(query).1).enumerate() {
                let truth = point
                    .iter()
                    .zip(other)
                    .map(|(a, b)| (a.to_f64() - b.to_f64()).powi(2))
                    .sum::<f64>()
                    .sqrt();
                assert!(
                    (reported.to_f64() - truth).abs() <= tolerance * truth,
                    "{name}: {reported} for {truth}"
                );
                if space == Euclidean || target != query {
                    expected.push((target as u32, reported.to_f64()));
                }
            }
            match keep {
                Keep::Closest { within: r, .. } | Keep::Within { r } => {
                    expected.retain(|pair| pair.1 <= r)
                }
                Keep::Beyond { r } => expected.retain(|pair| pair.1 > r),
                _ => {}
            }
            if let Keep::Closest { k, .. } | Keep::Farthest { k } = keep {
                let sign = if keep == (Keep::Farthest { k }) { -1.0 } else { 1.0 };
                expected.sort_by(|a, b| (sign * a.1).total_cmp(&(sign * b.1)));
                expected.truncate(k);
            }
            let (rows, distances) = found.of(query);
            let found: Vec<_> = rows
                .iter()
                .zip(distances)
                .map(|(&row, distance)| (row, distance.to_f64()))
                .collect();
            assert_eq!(found, expected, "{name}, query {query}");
        }
    }
}

#[test]
fn dense_f32_equals_a_naive_loop() {
    dense_equals_a_naive_loop::<f32>(2e-6);
}

#[test]
fn dense_f64_equals_a_naive_loop() {
    dense_equals_a_naive_loop::<f64>(1e-14);
}

/// Sizes on both sides of each switch between ways to keep and to measure.
fn long_lists_are_sorted<F: Float>() {
    let random = &mut Rng::with_seed(1);
    for (kind, dim, queries) in
        [(Kind::Lattice, 4, 21), (Kind::Noise, 40, 27), (Kind::Lattice, 37, 9)]
    {
        let (queries, targets) =
            (kind.sample::<F>(queries, dim, random), kind.sample(2100, dim, random));
        let every = dense(&queries, &targets, &Euclidean, Keep::Within { r: f64::INFINITY });
        for k in [41, 42, 43, 63, 64, 65, 130, 2048, 2049] {
            for plan in [Definition::Dense, Definition::Hierarchy] {
                let search = || Relation::new(&queries, &targets, &Euclidean, closest(k))?.pairs();
                let found = under(Policy::Forced(plan), search).0.unwrap();
                for query in [0, queries.len() - 1] {
                    let (mut rows, distances) = (Vec::from_iter(0..2100), every.of(query).1);
                    rows.sort_by_key(|&row| distances[row as usize].to_f64().to_bits());
                    assert_eq!(found.of(query).0, &rows[..k], "{kind:?}, {plan}, k = {k}");
                }
            }
        }
    }
}

#[test]
fn a_large_k_gives_the_start_of_the_sorted_targets() {
    long_lists_are_sorted::<f32>();
    long_lists_are_sorted::<f64>();
}

fn plans_equal_dense<F: Float>(seeds: std::ops::Range<u64>) {
    for seed in seeds {
        let Case { queries, targets, space, keep, name } = case::<F>(seed);
        let expected = dense(&queries, &targets, &space, keep);
        let counts: Vec<u32> =
            (0..queries.len()).map(|query| expected.range(query).len() as u32).collect();
        let sums: Vec<f64> = (0..queries.len())
            .map(|query| expected.of(query).1.iter().fold(0.0, |sum, term| sum + term.to_f64()))
            .collect();
        for policy in policies() {
            under(policy, || {
                let relation = Relation::new(&queries, &targets, &space, keep).unwrap();
                assert_eq!(relation.count_by_query().unwrap(), counts, "{name}, {policy:?}");
                let fused =
                    relation.sum_by_query(1, |pairs, terms| terms.copy_from_slice(pairs.distance));
                assert_eq!(fused.unwrap(), sums, "{name}, {policy:?}");
                assert!(*relation.pairs().unwrap() == expected, "{name}, {policy:?}");
            });
        }
    }
}

#[test]
fn every_plan_equals_dense_in_f32() {
    plans_equal_dense::<f32>(100..163);
}

#[test]
fn every_plan_equals_dense_in_f64() {
    plans_equal_dense::<f64>(200..245);
}

#[test]
fn bounds_enclose_the_distance_and_are_tight_for_clusters() {
    for (seed, kind) in Kind::ALL.into_iter().enumerate() {
        let random = &mut Rng::with_seed(seed as u64);
        let (queries, targets) = (kind.sample::<f32>(150, 4, random), kind.sample(150, 4, random));
        for space in [Euclidean, Euclidean.distinct(), Euclidean.paired()] {
            let exact = dense(&queries, &targets, &space, Keep::Within { r: f64::INFINITY });
            let [lower, upper] = [lower_bound, upper_bound]
                .map(|bound| bound(&queries, &targets, &space).unwrap().pairs().unwrap());
            assert!(lower.target() == exact.target() && upper.target() == exact.target());
            let triples = lower.distance().iter().zip(exact.distance()).zip(upper.distance());
            assert!(
                triples.clone().all(|((lower, exact), upper)| lower <= exact && exact <= upper),
                "{kind:?}"
            );
            let width = triples.map(|((lower, _), upper)| upper - lower).sum::<f32>()
                / exact.distance().iter().sum::<f32>();
            assert!(
                !matches!(kind, Kind::Clusters) || width < 0.3,
                "bounds are {width} of the distance apart"
            );
        }
    }
}

#[test]
fn verifying_passes_a_right_plan() {
    let Case { queries, targets, space, keep, .. } = case::<f32>(7);
    let options =
        Options { verify: true, policy: Policy::Forced(Definition::Twins), ..Options::default() };
    let (count, _) =
        options.run(|| Relation::new(&queries, &targets, &space, keep)?.count()).unwrap();
    assert_eq!(count, Ok(dense(&queries, &targets, &space, keep).len() as u64));
}

/// A hash of many results, for comparing instruction sets.
pub fn fingerprint() -> u64 {
    fn add<F: Float>(hasher: &mut DefaultHasher) {
        for seed in 0..30 {
            let Case { queries, targets, space, keep, .. } = case::<F>(seed);
            let centers = lloyd(
                &targets,
                kmeans_seeds(&targets, targets.len().min(9), seed, None).unwrap(),
                4,
            )
            .unwrap()
            .0;
            let bounds = lower_bound(&centers, &targets, &space).unwrap().pairs().unwrap();
            format!(
                "{:?}",
                (
                    dense(&queries, &targets, &space, keep).distance(),
                    centers.as_slice(),
                    bounds.distance()
                )
            )
            .hash(hasher);
        }
    }
    let mut hasher = DefaultHasher::new();
    add::<f32>(&mut hasher);
    add::<f64>(&mut hasher);
    hasher.finish()
}
