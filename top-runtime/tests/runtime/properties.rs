//! The dense plan equals a naive loop, and every other plan equals the dense one.

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use top_runtime::{
    Category, Definition, Euclidean, Float, Keep, Kernel, Options, Points, Policy, Relation, Space,
    kmeans_seeds, lower_bound, upper_bound,
};

use crate::support::{Kind, Set, closest, dense, lloyd, policies, routed, set, under};

const DIMS: [usize; 10] = [1, 2, 3, 5, 16, 32, 33, 48, 70, 131];

struct Case<F: Float> {
    queries: Set<F>,
    targets: Set<F>,
    space: Space,
    keep: Keep,
    name: String,
}

/// Its radii are distances that occur, so that pairs lie exactly on the edge.
fn case<F: Float>(seed: u64) -> Case<F> {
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

/// Usually a small step of some rows; sometimes a jump of one, or a change of size.
fn disturb<F: Float>(points: &mut Set<F>, random: &mut Rng) {
    let (len, dim, mut values) = (points.len(), points.dim(), points.as_slice().to_vec());
    match random.u8(..12) {
        0 => values.copy_within(..dim, random.usize(..len) * dim),
        1 => values.extend_from_within(..dim),
        2 => values.reverse(),
        _ => {
            for row in (0..len).step_by(random.usize(1..4)) {
                let (toward, share) = (points.row(random.usize(..len)), 0.03 * random.f64());
                for (value, toward) in values[row * dim..].iter_mut().zip(toward) {
                    *value = *value + (*toward - *value) * F::from_f64(share);
                }
            }
        }
    }
    points.update(Points::new(values, dim).unwrap()).unwrap();
}

fn plans_follow_moves<F: Float>(seeds: std::ops::Range<u64>) {
    use Category::*;
    for seed in seeds {
        let Case { mut queries, mut targets, space, keep, name } = case::<F>(seed);
        let (random, category) = (
            &mut Rng::with_seed(seed),
            [TargetMoves, QueryMoves, TargetMoves, BothMove, SelfMoves][seed as usize % 5],
        );
        let kernels: Vec<_> = policies().map(|policy| (policy, Kernel::new("moving"))).collect();
        for step in 0..6 {
            let asking = if category == SelfMoves { &targets } else { &queries };
            let expected = dense(asking, &targets, &space, keep);
            for (policy, kernel) in &kernels {
                let search = || {
                    routed(kernel, category, Relation::new(asking, &targets, &space, keep)?).pairs()
                };
                assert!(
                    *under(*policy, search).0.unwrap() == expected,
                    "{name}, {category:?}, {policy:?}, step {step}"
                );
            }
            // Now and then the set that should stay put moves as well.
            if matches!(category, QueryMoves | BothMove) || random.u8(..10) == 0 {
                disturb(&mut queries, random);
            }
            if category != QueryMoves || random.u8(..10) == 0 {
                disturb(&mut targets, random);
            }
        }
    }
}

#[test]
fn every_plan_follows_moving_sets_in_f32() {
    plans_follow_moves::<f32>(300..345);
}

#[test]
fn every_plan_follows_moving_sets_in_f64() {
    plans_follow_moves::<f64>(400..415);
}

fn lloyd_equals_dense<F: Float>(seeds: std::ops::Range<u64>) {
    for seed in seeds {
        let random = &mut Rng::with_seed(seed);
        let (kind, dim) =
            (Kind::ALL[seed as usize % Kind::ALL.len()], DIMS[random.usize(..DIMS.len())]);
        let (data, k) =
            (kind.sample::<F>(200 + 6000 / (dim + 3), dim, random), random.usize(1..150));
        let run = |policy| {
            under(policy, || lloyd(&data, kmeans_seeds(&data, k, seed, None)?, 12)).0.unwrap()
        };
        let expected = run(Policy::Forced(Definition::Dense));
        let forced = [Definition::TileGhost, Definition::TwinGhost].map(Policy::Forced);
        for policy in [Policy::Auto, Policy::Paper].into_iter().chain(forced) {
            assert!(
                run(policy) == expected,
                "seed {seed}: {kind:?} in {dim} dimensions, k = {k}, {policy:?}"
            );
        }
    }
}

#[test]
fn k_means_does_not_depend_on_the_plan() {
    lloyd_equals_dense::<f32>(0..45);
    lloyd_equals_dense::<f64>(45..63);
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

/// Steps shrink as in ICP, so the search passes from descents to kept targets.
#[test]
fn converging_queries_stop_searching_and_stay_exact() {
    for (seed, kind) in Kind::ALL.into_iter().enumerate() {
        let (random, dim) = (&mut Rng::with_seed(seed as u64), [3, 2, 5, 40][seed % 4]);
        let (start, targets) = (
            kind.sample::<f32>(if seed == 0 { 3000 } else { 200 }, dim, random),
            kind.sample::<f32>(400, dim, random),
        );
        let r = dense(&start, &targets, &Euclidean, closest(1)).distance()[0].to_f64();
        for (keep, space) in [
            (Keep::Closest { k: 1, within: r }, Euclidean),
            (closest(3), Euclidean.distinct()),
            (closest(30), Euclidean),
        ] {
            let (kernel, mut last) = (Kernel::new("matches"), 0);
            for step in 0..12 {
                let queries = set(
                    start.as_slice().iter().map(|&value| f64::from(value) + r * 0.4f64.powi(step)),
                    dim,
                );
                let search = || {
                    routed(
                        &kernel,
                        Category::QueryMoves,
                        Relation::new(&queries, &targets, &space, keep)?,
                    )
                    .pairs()
                };
                let (pairs, report) = under(Policy::Forced(Definition::QueryGhost), search);
                assert!(
                    *pairs.unwrap() == dense(&queries, &targets, &space, keep),
                    "{kind:?}, {keep:?}, step {step}"
                );
                last = report.relations.first().map_or(0, |report| report.work.distances);
            }
            assert!(
                seed > 0 || keep == closest(30) || last < 3000 * 16,
                "{keep:?} still computes {last} distances"
            );
        }
    }
}
