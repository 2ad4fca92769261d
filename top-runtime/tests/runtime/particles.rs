//! Verlet lists over many steps, against the dense plan.

use fastrand::Rng;
use top_runtime::{
    Category, Cell, Definition, Error, Euclidean, Float, Keep, Kernel, Options, Policy, Relation,
    Space, within,
};

use crate::support::{Set, dense, policies, routed, set, under};

/// A face-centered cubic crystal at density 0.8442, and its cell.
fn crystal<F: Float>(cells: usize) -> (Set<F>, Cell) {
    let spacing = (4.0f64 / 0.8442).cbrt();
    let basis = [[0.0, 0.0, 0.0], [0.0, 0.5, 0.5], [0.5, 0.0, 0.5], [0.5, 0.5, 0.0]];
    let coordinate = |at: usize| {
        let (atom, axis) = (at / 3, at % 3);
        ((atom / 4 / cells.pow(axis as u32) % cells) as f64 + basis[atom % 4][axis]) * spacing
    };
    let cell = Cell::cube(spacing * cells as f64, 3).unwrap();
    (set((0..12 * cells.pow(3)).map(coordinate), 3), cell)
}

fn moving<'a, F: Float>(kernel: &Kernel, x: &'a Set<F>, space: &Space, r: f64) -> Relation<'a, F> {
    routed(kernel, Category::SelfMoves, within(x, x, space, r).unwrap())
}

/// The least budget that Verlet lists can run in.
pub fn least_memory<F: Float>(x: &Set<F>, space: &Space, r: f64) -> usize {
    let plan = || moving(&Kernel::new("near"), x, &space.clone().memory(0), r).plan();
    match under(Policy::Forced(Definition::Verlet), plan).0 {
        Err(Error::OverBudget { needs, .. }) => needs,
        other => panic!("expected a refusal, found {other:?}"),
    }
}

fn jiggle<F: Float>(x: &mut Set<F>, random: &mut Rng, step: f64) {
    for value in x.as_mut_slice() {
        *value = F::from_f64(value.to_f64() + step * (random.f64() - 0.5));
    }
}

#[test]
fn a_crystal_has_its_known_neighbors_and_energy() {
    for (cells, policy) in [1, 2, 5].into_iter().flat_map(|c| policies().map(move |p| (c, p))) {
        let (x, cell) = crystal::<f64>(cells);
        let near = within(&x, &x, &Euclidean.distinct().periodic(&cell), 2.5).unwrap();
        let energy = |square: f64| 2.0 * (square.powi(-6) - square.powi(-3));
        let ((counts, energies), _) =
            under(policy, || (near.count_by_query().unwrap(), near.sum_radial(energy).unwrap()));
        assert_eq!(counts, vec![54; x.len()]);
        assert!(energies.iter().all(|energy| (energy + 6.7733681).abs() < 1e-7), "{policy:?}");
    }
}

#[test]
fn a_cell_that_shrinks_brings_a_pair_into_range() {
    for policy in policies() {
        let (x, kernel) = (set::<f64>([1.0, 9.0], 1), Kernel::new("near"));
        let distances = |side| {
            let space = Euclidean.distinct().periodic(&Cell::cube(side, 1).unwrap());
            moving(&kernel, &x, &space, 2.5).pairs().unwrap().distance().to_vec()
        };
        assert_eq!(under(policy, || [20.0, 10.0].map(distances)).0, [vec![], vec![2.0, 2.0]]);
    }
}

/// Small steps, with a teleport, a new cell, a new radius and a lost particle among them.
fn follow<F: Float>(seed: u64, is_periodic: bool, is_tight: bool) {
    let (mut random, kernel) = (Rng::with_seed(seed), Kernel::new("near"));
    let (dim, distinct) = (1 + seed as usize % 3, seed.is_multiple_of(2));
    let side = 300f64.powf(1.0 / dim as f64);
    let slanted = (0..dim * dim).map(|at| if at % (dim + 1) == 0 { side } else { (at % 3) as f64 });
    let mut cell = Cell::triclinic(&slanted.collect::<Vec<_>>(), dim).unwrap();
    // On whole numbers, many pairs start at exactly the radius.
    let mut x = set::<F>((0..300 * dim).map(|_| (side * random.f64()).floor()), dim);
    let mut r = 2.0;
    for step in 0..30 {
        let open = if distinct { Euclidean.distinct() } else { Euclidean };
        let space = if is_periodic { open.periodic(&cell) } else { open };
        let memory = if is_tight { least_memory(&x, &space, r) } else { usize::MAX };
        let near = moving(&kernel, &x, &space.clone().memory(memory), r);
        let expected = dense(&x, &x, &space, Keep::Within { r });
        let (counts, pulls) =
            (near.sum_radial(|_| 1.0).unwrap(), near.sum_deltas(|s| 1.0 + s).unwrap());
        assert!(*near.pairs().unwrap() == expected, "seed {seed}, step {step}");
        assert_eq!(near.plan().unwrap().definition, Definition::Verlet);
        let deltas = near.deltas().unwrap();
        for (query, pull) in pulls.rows().enumerate() {
            assert_eq!(
                counts[query],
                expected.range(query).len() as f64,
                "seed {seed}, step {step}"
            );
            for (axis, found) in pull.iter().enumerate() {
                let factor = |pair: usize| 1.0 + expected.distance()[pair].to_f64().powi(2);
                let sum: f64 =
                    expected.range(query).map(|at| deltas[at * dim + axis] * factor(at)).sum();
                assert!((found.to_f64() - sum).abs() < 1e-4, "seed {seed}, step {step}");
            }
        }
        match step {
            9 => x.as_mut_slice()[0] = F::from_f64(-7.3 * side),
            14 | 15 => cell = cell.scaled(0.97).unwrap(),
            20 => r = 2.25,
            25 => x = set(x.as_slice()[dim..].iter().map(|value| value.to_f64()), dim),
            _ => jiggle(&mut x, &mut random, 0.04),
        }
    }
}

#[test]
fn lists_stay_exact_through_drift_teleports_and_new_cells() {
    for seed in 0..6 {
        follow::<f64>(seed, seed < 4, false);
        follow::<f32>(seed, seed > 1, false);
    }
}

#[test]
fn lists_that_do_not_fit_are_made_on_the_way() {
    follow::<f64>(2, false, true);
}

#[test]
fn two_sets_may_both_drift() {
    let (mut random, kernel) = (Rng::with_seed(1), Kernel::new("near"));
    let (mut queries, cell) = crystal::<f32>(3);
    let (mut targets, space) = (crystal(4).0, Euclidean.periodic(&cell));
    for _ in 0..25 {
        jiggle(&mut queries, &mut random, 0.02);
        jiggle(&mut targets, &mut random, 0.05);
        let near =
            routed(&kernel, Category::BothMove, within(&queries, &targets, &space, 1.5).unwrap());
        assert!(
            *near.pairs().unwrap() == dense(&queries, &targets, &space, Keep::Within { r: 1.5 })
        );
    }
}

#[test]
fn small_steps_reuse_the_lists_and_threads_change_no_bit() {
    let run = |threads, step| {
        let walk = || {
            let ((mut x, cell), mut random) = (crystal::<f64>(16), Rng::with_seed(1));
            let (kernel, space) = (Kernel::new("near"), Euclidean.distinct().periodic(&cell));
            let forces = (0..12).map(|_| {
                jiggle(&mut x, &mut random, step);
                moving(&kernel, &x, &space, 1.5).sum_deltas(f64::recip).unwrap()
            });
            forces.collect::<Vec<_>>()
        };
        let (forces, report) =
            Options { threads: Some(threads), ..Options::default() }.run(walk).unwrap();
        (forces, report.relations[0].work.landmark_distances)
    };
    let (slow, fast) = (run(1, 0.005), run(2, 1.0));
    assert!(slow == run(3, 0.005), "the sums depend on the threads");
    assert!(4 * slow.1 < fast.1, "{} against {}", slow.1, fast.1);
}

#[test]
fn outliers_and_extreme_radii_lose_no_pair() {
    let mut random = Rng::with_seed(1);
    let mut values: Vec<_> = (0..600).map(|_| 5e6 + f64::from(random.u8(..8)) / 4.0).collect();
    values.extend([1e30, 0.0, 0.0, 1e30, 0.5, 0.0, -1e30, 1e20, 1e20, 3e30, 0.0, 0.0]);
    let x = set::<f64>(values, 3);
    for r in [0.0, 0.5, 1e25, f64::INFINITY] {
        let near = within(&x, &x, &Euclidean, r).unwrap();
        let search = || (near.sum_radial(|_| 1.0).unwrap(), near.pairs().unwrap());
        let (counts, pairs) = under(Policy::Forced(Definition::Verlet), search).0;
        assert!(*pairs == dense(&x, &x, &Euclidean, Keep::Within { r }), "radius {r}");
        assert!((0..x.len()).all(|query| counts[query] == pairs.range(query).len() as f64));
    }
}
