//! Periodic searches against a naive loop over images, and the mistakes that neighbor lists invite.

use fastrand::Rng;
use top_runtime::{Cell, Definition, Euclidean, Float, Keep, Options, Policy, Relation, Space};

use crate::particles::least_memory;
use crate::support::{Set, closest, policies, set, under};

/// Each query's pairs as distance, target and shift.
type Lists = Vec<Vec<(f64, u32, [i32; 3])>>;

fn search<F: Float>(queries: &Set<F>, targets: &Set<F>, space: &Space, keep: Keep) -> Lists {
    let relation = Relation::new(queries, targets, space, keep).unwrap();
    let (pairs, shifts) = (relation.pairs().unwrap(), relation.shifts().unwrap());
    let deltas = relation.deltas().unwrap();
    let pair = |at: usize| {
        let square: f64 = deltas.chunks(queries.dim()).nth(at).unwrap().iter().map(|x| x * x).sum();
        assert_eq!(F::from_f64(square.sqrt()), pairs.distance()[at]);
        (pairs.distance()[at].to_f64(), pairs.target()[at], shifts[at])
    };
    (0..queries.len()).map(|query| pairs.range(query).map(pair).collect()).collect()
}

/// Tries all shifts of up to `most` cells.
fn naive<F: Float>(
    sets: [&Set<F>; 2],
    cell: &Cell,
    distinct: bool,
    keep: Keep,
    most: i32,
) -> Lists {
    let vectors: Vec<_> = cell.vectors().chunks(cell.dim()).collect();
    let repeats =
        |at: usize| vectors.get(at).is_some_and(|vector| vector.iter().any(|&x| x != 0.0));
    let range = |at| if repeats(at) { -most..=most } else { 0..=0 };
    let shifts =
        range(0).flat_map(|a| range(1).flat_map(move |b| range(2).map(move |c| [a, b, c])));
    let (k, radius) = match keep {
        Keep::Closest { k, within } => (Some(k), within),
        Keep::Within { r } => (None, r),
        _ => unreachable!(),
    };
    let list = |(query, from): (u32, &[F])| {
        let mut pairs = Vec::new();
        for (target, to) in (0..).zip(sets[1].rows()) {
            for shift in shifts.clone().filter(|&s| !distinct || query != target || s != [0; 3]) {
                let offset =
                    |axis| vectors.iter().zip(shift).map(move |(v, s)| v[axis] * f64::from(s));
                let step =
                    |at: usize| from[at].to_f64() - to[at].to_f64() - offset(at).sum::<f64>();
                let square: f64 = (0..from.len()).map(|axis| step(axis) * step(axis)).sum();
                let distance = F::from_f64(square.sqrt()).to_f64();
                pairs.extend((distance <= radius).then_some((distance, target, shift)));
            }
        }
        if let Some(k) = k {
            pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
            pairs.truncate(k);
        }
        pairs
    };
    (0..).zip(sets[0].rows()).map(list).collect()
}

/// A slanted cell with sides of about `side`, which may be open along some of its vectors.
fn random_cell(random: &mut Rng, dim: usize, side: f64) -> Cell {
    let (closed, slant) = (random.usize(..dim), f64::from(random.u8(..2)) / 8.0);
    let mut vectors = Vec::new();
    for row in 0..dim {
        let size = if row == closed || random.u8(..4) > 0 { side } else { 0.0 };
        let entry =
            |axis| if axis == row { size } else { size * slant * f64::from(random.i8(-2..=2)) };
        vectors.extend((0..dim).map(entry));
    }
    Cell::triclinic(&vectors, dim).unwrap()
}

/// Points in and around the cell, half of the time on a grid that makes many ties.
fn scatter<F: Float>(random: &mut Rng, rows: usize, dim: usize, side: f64) -> Set<F> {
    let steps = if random.bool() { 8.0 } else { 1e9 };
    set(
        (0..rows * dim).map(|_| (2.0 * random.f64() * steps).floor() / steps * side - side / 2.0),
        dim,
    )
}

fn plans_match<F: Float>(seed: u64, rows: usize, radius: f64, with_naive: bool) {
    let mut random = Rng::with_seed(seed);
    let (dim, side, distinct) = (random.usize(1..=3), 4.0, random.bool());
    let cell = random_cell(&mut random, dim, side);
    let len = random.usize(1..=rows);
    let targets = scatter::<F>(&mut random, len, dim, side);
    let queries =
        if distinct { targets.clone() } else { scatter(&mut random, rows / 2, dim, side) };
    let space = if distinct { Euclidean.distinct() } else { Euclidean }.periodic(&cell);
    let (k, r) = (random.usize(1..8), radius * f64::from(random.u8(..=4)) / 4.0);
    for keep in [Keep::Within { r }, closest(k), Keep::Closest { k, within: r }] {
        let plan = |policy| under(policy, || search(&queries, &targets, &space, keep)).0;
        let dense = plan(Policy::Forced(Definition::Dense));
        assert!(plan(Policy::Auto) == dense, "seed {seed}, {keep:?}");
        if with_naive {
            let naive = naive([&queries, &targets], &cell, distinct, keep, 8);
            assert_eq!(dense, naive, "seed {seed}, {keep:?}");
        }
    }
}

#[test]
fn small_cells_match_a_naive_loop_over_images() {
    for seed in 0..40 {
        plans_match::<f64>(seed, 4, 7.0, true);
        plans_match::<f32>(100 + seed, 4, 7.0, true);
    }
}

#[test]
fn crowded_cells_match_the_dense_plan() {
    for seed in 0..12 {
        plans_match::<f64>(seed, 300, 1.0, false);
        plans_match::<f32>(100 + seed, 300, 1.0, false);
    }
}

/// The lists of a set against itself, which every policy must agree on.
fn neighbors(values: &[f64], cell: &Cell, r: f64) -> Lists {
    let points = set::<f64>(values.iter().copied(), cell.dim());
    let lists =
        || search(&points, &points, &Euclidean.distinct().periodic(cell), Keep::Within { r });
    policies().for_each(|policy| assert_eq!(under(policy, lists).0, lists(), "{policy:?}"));
    lists()
}

fn assert_distances(lists: &Lists, expected: &[&[f64]]) {
    let rounded = |pair: &(f64, _, _)| (pair.0 * 1e10).round() / 1e10;
    let sorted = |list: &Vec<_>| {
        let mut distances: Vec<_> = list.iter().map(rounded).collect();
        distances.sort_by(f64::total_cmp);
        distances
    };
    assert_eq!(lists.iter().map(sorted).collect::<Vec<_>>(), expected);
}

#[test]
fn a_lone_atom_meets_its_own_images() {
    let cell = Cell::cube(1.0, 3).unwrap();
    assert_eq!([1.1, 1.5, 2.1].map(|r| neighbors(&[0.3; 3], &cell, r)[0].len()), [6, 18, 32]);
}

#[test]
fn a_slanted_cell_has_images_beyond_the_nearest_in_either_order_of_its_vectors() {
    for vectors in [[10.0, 0.0, 9.0, 3.0], [9.0, 3.0, 10.0, 0.0]] {
        let lists = neighbors(&[0.0, 0.0, 0.0, 1.6], &Cell::triclinic(&vectors, 2).unwrap(), 2.0);
        assert_distances(&lists, &[&[1.6, 1.7204650534], &[1.6, 1.7204650534]]);
    }
}

#[test]
fn points_may_lie_outside_the_cell_or_a_hair_from_its_face() {
    let lists = neighbors(&[-1e-20, 9.5, 30.4], &Cell::cube(10.0, 1).unwrap(), 1.0);
    assert_distances(&lists, &[&[0.4, 0.5], &[0.5, 0.9], &[0.4, 0.9]]);
    assert_eq!(lists[0].iter().map(|pair| pair.2[0]).collect::<Vec<_>>(), [-1, -3]);
}

#[test]
fn points_many_cells_apart_meet_as_they_would_in_one() {
    let (random, cell) = (&mut Rng::with_seed(3), Cell::cube(4.0, 3).unwrap());
    let inside: Vec<_> = (0..900).map(|_| f64::from(random.u16(..4096)) / 1024.0).collect();
    let cells = [0.0, 0.0, 511.0, -512.0, 513.0, 1024.0, -70_000.0];
    let apart: Vec<_> =
        inside.iter().map(|x| x + 4.0 * cells[random.usize(..cells.len())]).collect();
    for (apart, inside) in neighbors(&apart, &cell, 1.5).iter().zip(neighbors(&inside, &cell, 1.5))
    {
        let unshifted = |list: &[(f64, u32, [i32; 3])]| {
            Vec::from_iter(list.iter().map(|pair| (pair.0, pair.1)))
        };
        assert_eq!(unshifted(apart), unshifted(&inside));
    }
}

#[test]
fn a_huge_cell_costs_no_more_than_its_atoms() {
    let cell = Cell::cube(1e7, 3).unwrap();
    let lists = neighbors(&[0.25, 0.0, 0.0, 1e7 - 0.25, 0.0, 0.0, 5e6, 5e6, 5e6], &cell, 1.0);
    assert_distances(&lists, &[&[0.5], &[0.5], &[]]);

    let mut random = Rng::with_seed(1);
    let droplet = set::<f64>((0..3 * 20_000).map(|_| 30.0 * (random.f64() - 0.5)), 3);
    for keep in [Keep::Within { r: 1.0 }, closest(3)] {
        let count = |space: &Space| Relation::new(&droplet, &droplet, space, keep)?.pairs();
        let (pairs, report) = under(Policy::Auto, || count(&Euclidean.periodic(&cell)).unwrap());
        assert_eq!(pairs.target(), count(&Euclidean).unwrap().target());
        assert!(report.relations[0].work.distances < 1000 * 20_000);
    }
}

#[test]
fn paired_points_meet_across_the_boundary() {
    let space = Euclidean.paired().periodic(&Cell::cube(10.0, 1).unwrap());
    let lists = search(&set::<f32>([1.0, 2.0], 1), &set([9.0, 1.0], 1), &space, closest(1));
    assert_eq!(lists, [[(2.0, 0, [-1, 0, 0])], [(1.0, 1, [0; 3])]]);
}

#[test]
fn images_that_do_not_fit_the_budget_are_tried_one_by_one() {
    let points = scatter::<f64>(&mut Rng::with_seed(3), 200, 3, 2.0);
    let space = Euclidean.periodic(&Cell::cube(2.0, 3).unwrap());
    let lists = || search(&points, &points, &space, Keep::Within { r: 1.5 });
    let (found, report) =
        Options { memory: Some(least_memory(&points, &space, 1.5)), ..Options::default() }
            .run(lists)
            .unwrap();
    assert!(found == lists() && report.notes[0].contains("did not fit"), "{:?}", report.notes);
}

#[test]
fn what_has_no_answer_is_refused() {
    let cube = Cell::cube(1.0, 2).unwrap();
    let refusal = |values: &[f64], dim, keep| {
        let points = set::<f64>(values.iter().copied(), dim);
        let relation = Relation::new(&points, &points, &Euclidean.periodic(&cube), keep);
        relation.and_then(|relation| relation.pairs()).unwrap_err()
    };
    for (error, cause) in [
        (refusal(&[0.0; 2], 2, Keep::Farthest { k: 1 }), "images have no end"),
        (refusal(&[0.0; 2], 2, Keep::Within { r: f64::INFINITY }), "too many images"),
        (refusal(&[0.0; 2], 2, closest(usize::MAX)), "limit their distance"),
        (refusal(&[0.0; 3], 3, closest(1)), "the cell has 2 dimensions"),
        (refusal(&[0.0, 1e12], 2, closest(1)), "cells from the origin"),
        (refusal(&[0.0, f64::NAN], 2, closest(1)), "must be finite"),
        (Cell::triclinic(&[1.0, 2.0, 2.0, 4.0], 2).unwrap_err(), "flat"),
        (Cell::triclinic(&[f64::NAN], 1).unwrap_err(), "length"),
        (Cell::orthogonal(&[f64::INFINITY]).unwrap_err(), "at least one axis"),
        (Cell::cube(-1.0, 3).unwrap_err(), "above 0"),
        (Cell::cube(1.0, 4).unwrap_err(), "1 to 3 dimensions"),
    ] {
        assert!(error.to_string().contains(cause), "{error}");
    }
}
