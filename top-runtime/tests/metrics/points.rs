//! The built-in distances between points.

use fastrand::Rng;
use top_runtime::{
    Category, Chebyshev, Cosine, Float, Hamming, Haversine, Jaccard, Kernel, Manhattan, Norms,
    Policy, Relation, Space, SquaredEuclidean, minkowski,
};

use crate::{
    oracle::{check, check_bounds, table},
    support::{Kind, Set, closest, dense, routed, set, under},
};

type Naive = Box<dyn Fn(&[f64], &[f64]) -> f64>;

fn norm(p: f64, weights: &[f64], a: &[f64], b: &[f64]) -> f64 {
    let terms =
        a.iter().zip(b).zip(weights.iter().cycle()).map(|((a, b), weight)| ((a - b).abs(), weight));
    match p {
        f64::INFINITY => terms.map(|(gap, weight)| gap * weight).fold(0.0, f64::max),
        p => terms.map(|(gap, weight)| gap.powf(p) * weight).sum::<f64>().powf(1.0 / p),
    }
}

/// A random member of the proven family, and its plain formula.
fn family(depth: usize, dim: usize, random: &mut Rng) -> (Norms, Naive) {
    if depth == 0 {
        let p = [1.0, 2.0, f64::INFINITY, 3.0, 1.5][random.usize(..5)];
        let weights: Vec<_> = (0..dim).map(|_| f64::from(random.u8(..4)) / 2.0).collect();
        return match random.bool() {
            true => (Norms::p(p), Box::new(move |a, b| norm(p, &[1.0], a, b))),
            false => (Norms::weighted(p, &*weights), Box::new(move |a, b| norm(p, &weights, a, b))),
        };
    }
    let [(left, d), (right, e)] = [depth - 1, 0].map(|depth| family(depth, dim, random));
    match random.usize(..8) {
        0 => (left.plus(right), Box::new(move |a, b| d(a, b) + e(a, b))),
        1 => (left.max(right), Box::new(move |a, b| d(a, b).max(e(a, b)))),
        2 => (left.times(2.5), Box::new(move |a, b| 2.5 * d(a, b))),
        3 => (left.sqrt(), Box::new(move |a, b| d(a, b).sqrt())),
        4 => (left.pow(0.3), Box::new(move |a, b| d(a, b).powf(0.3))),
        5 => (left.min(0.75), Box::new(move |a, b| d(a, b).min(0.75))),
        6 => (left.bounded(), Box::new(move |a, b| d(a, b) / (1.0 + d(a, b)))),
        _ => (left.ln_1p(), Box::new(move |a, b| d(a, b).ln_1p())),
    }
}

/// `floor` is the absolute error that is allowed, in units of the type's rounding.
fn compare<F: Float>(
    case: &str,
    sets: [Set<F>; 2],
    (space, naive): (Space, Naive),
    floor: f64,
    random: &mut Rng,
) {
    let (is_self_join, rounding) = (random.bool(), if F::NAME == "f32" { 1e-5 } else { 1e-12 });
    let (queries, targets) = (&sets[usize::from(is_self_join)], &sets[1]);
    let space = if is_self_join && random.bool() { space.distinct() } else { space };
    let case = &format!("{case} {} {:?}", F::NAME, space.kind());
    let relation = |keep| Relation::new(queries, targets, &space, keep).unwrap().erased();
    let wide = |row: &[F]| row.iter().map(|value| value.to_f64()).collect::<Vec<_>>();
    let table = table(relation);
    for (query, list) in table.iter().enumerate().step_by(7) {
        assert!(list.len() + 1 >= targets.len(), "{case}");
        for &(target, found) in list {
            let expected = naive(&wide(queries.row(query)), &wide(targets.row(target as usize)));
            assert!(
                (found - expected).abs() <= rounding * (expected + floor),
                "{case}: {found}, not {expected}"
            );
        }
    }
    check(case, &table, random, relation);
    check_bounds(case, &table, relation);
}

fn sample<F: Float>(kind: Kind, dim: usize, random: &mut Rng) -> [Set<F>; 2] {
    [random.usize(1..90), random.usize(1..260)].map(|len| kind.sample(len, dim, random))
}

fn norms<F: Float>() {
    for seed in 0..27 {
        let random = &mut Rng::with_seed(seed);
        let (kind, dim) = (Kind::ALL[seed as usize % 9], [1, 2, 3, 7, 40][random.usize(..5)]);
        let plain = |space: Space, p: f64| {
            (space, Box::new(move |a: &[f64], b: &[f64]| norm(p, &[1.0], a, b)) as Naive)
        };
        let metric = match seed / 3 {
            0 => plain(Manhattan, 1.0),
            1 => plain(Chebyshev, f64::INFINITY),
            2 => plain(minkowski(4.0), 4.0),
            _ => {
                let (norms, naive) = family(random.usize(..4), dim, random);
                (norms.into(), naive)
            }
        };
        compare::<F>(&format!("seed {seed}"), sample(kind, dim, random), metric, 0.0, random);
    }
}

#[test]
fn norms_in_f32() {
    norms::<f32>();
}

#[test]
fn norms_in_f64() {
    norms::<f64>();
}

fn mapped<F: Float>() {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    for (seed, kind) in (0..).zip(Kind::ALL) {
        let (random, case) = (&mut Rng::with_seed(seed), &format!("{kind:?}"));
        let dim = [2, 3, 9, 50][random.usize(..4)];
        let squared = Box::new(|a: &[f64], b: &[f64]| norm(2.0, &[1.0], a, b).powi(2));
        compare::<F>(case, sample(kind, dim, random), (SquaredEuclidean, squared), 0.0, random);

        let nonzero = |mut points: Set<F>| {
            let rows = points.as_mut_slice().chunks_mut(dim);
            rows.filter(|row| row.iter().all(|value| value.to_f64() == 0.0))
                .for_each(|row| row[0] = F::from_f64(1.0));
            points
        };
        let cosine = Box::new(move |a: &[f64], b: &[f64]| {
            (1.0 - dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()).abs()
        });
        compare::<F>(case, sample(kind, dim, random).map(nonzero), (Cosine, cosine), 0.1, random);

        let scale = [1.0, 45.0, 170.0][seed as usize % 3];
        let placed = |points: Set<f64>| {
            set(
                points.rows().flat_map(|row| {
                    [(row[0] * scale).clamp(-90.0, 90.0), 2.0 * row[1] * scale % 360.0]
                }),
                2,
            )
        };
        let haversine = Box::new(move |a: &[f64], b: &[f64]| {
            let ([a0, b0], east) = ([a[0], b[0]].map(f64::to_radians), (a[1] - b[1]).to_radians());
            let across = (b0.cos() * east.sin())
                .hypot(a0.cos() * b0.sin() - a0.sin() * b0.cos() * east.cos());
            6371.0088 * across.atan2(a0.sin() * b0.sin() + a0.cos() * b0.cos() * east.cos())
        });
        compare::<F>(
            case,
            sample(kind, 2, random).map(placed),
            (Haversine, haversine),
            20.0,
            random,
        );
    }
}

#[test]
fn mapped_distances_in_f32() {
    mapped::<f32>();
}

#[test]
fn mapped_distances_in_f64() {
    mapped::<f64>();
}

#[test]
fn bit_sets() {
    let count = |a: &[f64], b: &[f64], mix: fn(u8, u8) -> u8| {
        a.iter().zip(b).map(|(&a, &b)| f64::from(mix(a as u8, b as u8).count_ones())).sum::<f64>()
    };
    for (seed, dim) in (0..).zip([1, 3, 8, 21, 64, 2]) {
        let random = &mut Rng::with_seed(seed);
        let mut bits = |len: usize| {
            let mut byte =
                |at: usize| (0..1 + at / dim % 4).fold(255, |byte, _| byte & random.u8(..));
            set::<f32>((0..len * dim).map(|at| f64::from(byte(at))), dim)
        };
        let sets = [bits(40), bits(if seed % 2 == 0 { 1100 } else { 300 })];
        let metric: (_, Naive) = match seed % 3 {
            0 => (
                Jaccard,
                Box::new(move |a, b| {
                    count(a, b, |a, b| a ^ b) / count(a, b, |a, b| a | b).max(1.0)
                }),
            ),
            _ => (Hamming, Box::new(move |a, b| count(a, b, |a, b| a ^ b))),
        };
        compare(&format!("seed {seed}"), sets, metric, 0.0, random);
    }
}

#[test]
fn a_kernel_follows_moving_sets_and_changing_distances() {
    let random = &mut Rng::with_seed(3);
    let spaces = [
        Manhattan,
        Cosine,
        Haversine,
        SquaredEuclidean,
        minkowski(3.0),
        minkowski(5.0),
        Hamming,
        Jaccard,
    ];
    let bytes =
        |len: usize, random: &mut Rng| set::<f64>((0..2 * len).map(|_| random.u8(1..90).into()), 2);
    for policy in crate::oracle::POLICIES
        .into_iter()
        .chain([Policy::Forced(top_runtime::Definition::Tghost2L)])
    {
        let (kernel, mut sets) = (Kernel::new("near"), [bytes(200, random), bytes(70, random)]);
        for (step, space) in spaces.iter().flat_map(|space| [space; 3]).enumerate() {
            if step % 3 > 0 {
                sets[step % 3 - 1] = bytes(sets[step % 3 - 1].len(), random);
            }
            let relation = Relation::new(&sets[0], &sets[1], space, closest(1)).unwrap();
            let found =
                under(policy, || routed(&kernel, Category::TargetMoves, relation).pairs()).0;
            assert_eq!(
                *found.unwrap(),
                dense(&sets[0], &sets[1], space, closest(1)),
                "{policy:?} {step}"
            );
        }
    }
}
