//! Every plan equals the dense one while its sets move or grow.

use fastrand::Rng;
use top_runtime::{
    Category, Definition, Euclidean, Float, Keep, Kernel, Points, Policy, Relation, kmeans_seeds,
};

use crate::{
    properties::{Case, DIMS, case},
    support::{Kind, Set, closest, dense, lloyd, policies, routed, set, under},
};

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

#[test]
fn growing_targets_cost_only_their_new_rows() {
    for (seed, kind) in Kind::ALL.into_iter().enumerate() {
        let (random, dim) = (&mut Rng::with_seed(seed as u64), [3, 14, 40][seed % 3]);
        let (data, kernel) = (kind.sample::<f32>(300, dim, random), Kernel::new("nearest"));
        for rows in (1..20).chain((20..60).step_by(3)) {
            let sample = Points::new(data.as_slice()[..rows * dim].to_vec(), dim).unwrap();
            let search = || {
                let relation = Relation::new(&data, &sample, &Euclidean, closest(1))?;
                routed(&kernel, Category::TargetMoves, relation).pairs()
            };
            let (pairs, report) = under(Policy::Auto, search);
            let name = format!("{kind:?}, {rows} rows");
            assert!(*pairs.unwrap() == dense(&data, &sample, &Euclidean, closest(1)), "{name}");
            assert!(report.relations[0].work.distances <= 3 * 320, "{name}");
        }
    }
}
