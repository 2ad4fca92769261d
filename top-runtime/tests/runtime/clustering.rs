//! Small clusterings that break other tools, and the distribution of seeds.

use top_runtime::{Options, Pairs, Points, Policy, Totals, kmeans_seeds};

use crate::support::{Kind, Set, cost, lloyd, policies, set, under};

/// The one result that every plan gives, alone and beside a distant cluster with its own center.
fn clustered(data: &[f64], centers: &[f64], rounds: usize) -> (Vec<f64>, Pairs<f64>, Vec<String>) {
    let (crowd, far) = (
        set::<f64>(data.iter().copied().chain([1e6; 2000]), 1),
        set(centers.iter().copied().chain([1e6]), 1),
    );
    let run = |policy| {
        under(policy, || lloyd(&set(data.to_vec(), 1), set(centers.to_vec(), 1), rounds).unwrap())
    };
    let ((found, pairs), report) = run(Policy::Auto);
    for policy in policies() {
        assert!(run(policy).0 == (found.clone(), pairs.clone()), "{policy:?}");
        let ((with_crowd, labels), _) =
            under(policy, || lloyd(&crowd, far.clone(), rounds).unwrap());
        assert!(
            with_crowd.as_slice().starts_with(found.as_slice())
                && labels.target().starts_with(pairs.target()),
            "{policy:?}"
        );
    }
    (found.into_vec(), pairs, report.notes)
}

#[test]
fn labels_belong_to_the_final_centers() {
    let (centers, pairs, _) = clustered(&[0.0, 2.0, 3.0, 10.0], &[0.0, 2.0], 1);
    assert_eq!((centers, pairs.target(), cost(&pairs)), (vec![0.0, 5.0], &[0, 0, 1, 1][..], 33.0));
}

#[test]
fn an_empty_cluster_stays_put_with_a_note() {
    let (centers, pairs, notes) = clustered(&[0.0, 1.0, 10.0, 12.0], &[0.5, 10.5, 500.0], 10);
    assert_eq!((centers, cost(&pairs)), (vec![0.5, 11.0, 500.0], 2.5));
    assert!(notes[0].contains("empty"), "{notes:?}");
}

#[test]
fn more_centers_than_distinct_points_cost_nothing() {
    let data = [[1.0; 50], [2.0; 50]].concat();
    let seeds = kmeans_seeds(&set::<f64>(data.clone(), 1), 5, 0, None).unwrap();
    assert_eq!(cost(&clustered(&data, seeds.as_slice(), 10).1), 0.0);
    let error = kmeans_seeds(&set::<f64>([1.0, 2.0, 3.0], 1), 4, 0, None).unwrap_err();
    assert_eq!(error.to_string(), "k is 4, but there are only 3 points to choose centers from");
}

#[test]
fn small_weights_count_beside_a_large_one() {
    let weights: Vec<f64> = [f64::from(1 << 24)].into_iter().chain([1.0; 1000]).collect();
    let totals = Totals::of(&[1f32; 1001], 1, None, 1, Some(&weights)).unwrap();
    assert_eq!((totals.weights(), totals.sums()), (vec![16_778_216.0], vec![16_778_216.0]));
}

#[test]
fn seeding_uses_the_weights() {
    for seed in 0..20 {
        let mut seeds =
            kmeans_seeds(&set::<f32>([0.0, 4.0, 500.0], 1), 2, seed, Some(&[1000.0, 1000.0, 0.0]))
                .unwrap()
                .into_vec();
        seeds.sort_by(f32::total_cmp);
        assert_eq!(seeds, [0.0, 4.0]);
    }
}

#[test]
fn the_thread_count_changes_no_bit() {
    let grid = set::<f64>(
        (0..10_000).flat_map(|at| [f64::from(at / 100) * 0.1, f64::from(at % 100) * 0.1]),
        2,
    );
    let run = |policy, threads| {
        let options = Options { policy, threads: Some(threads), ..Options::default() };
        options.run(|| lloyd(&grid, kmeans_seeds(&grid, 7, 0, None)?, 4)).unwrap().0.unwrap()
    };
    let expected = run(Policy::Auto, 1);
    for (policy, threads) in
        policies().flat_map(|policy| [2, 3, 8].map(|threads| (policy, threads)))
    {
        assert!(run(policy, threads) == expected, "{policy:?} on {threads} threads");
    }
}

/// The third seed is drawn by stale distances, and must still follow the fresh ones.
#[test]
fn seeds_follow_the_k_means_plus_plus_distribution() {
    let (places, runs) = ([0.0, 1.0, 3.0, 7.0], 4000);
    let data: Set<f64> = set(places.repeat(50), 1);
    let chance = |next: f64, seeds: &[f64]| {
        let square =
            |place: f64| seeds.iter().map(|seed| (seed - place).powi(2)).fold(f64::MAX, f64::min);
        square(next) / places.into_iter().map(square).sum::<f64>()
    };
    let thirds: Vec<f64> = under(Policy::Auto, || {
        (0..runs).map(|seed| kmeans_seeds(&data, 3, seed, None).unwrap().row(2)[0]).collect()
    })
    .0;
    for third in places {
        let firsts = places.into_iter().flat_map(|first| places.map(|second| (first, second)));
        let expected: f64 = firsts
            .map(|(first, second)| chance(second, &[first]) * chance(third, &[first, second]) / 4.0)
            .sum();
        let seen = thirds.iter().filter(|&&seen| seen == third).count() as f64 / runs as f64;
        assert!(
            (seen - expected).abs() < 0.025,
            "{third} came third in {seen} of the runs, not {expected}"
        );
    }
}

#[test]
fn seeding_and_iterating_prune_most_distances() {
    for (len, dim, k) in [(150_000, 2, 2000), (20_000, 96, 500)] {
        let data: Points<f32> = Kind::Clusters.sample(len, dim, &mut fastrand::Rng::with_seed(0));
        let (_, report) =
            under(Policy::Auto, || lloyd(&data, kmeans_seeds(&data, k, 0, None)?, 10));
        let [seeding, iterating] = &report.relations[..] else { panic!("{report:#?}") };
        assert!(
            seeding.work.distances < (len * k / 4) as u64 && iterating.pruned() > 0.75,
            "{report:#?}"
        );
    }
}

#[test]
fn targets_that_gain_rows_are_searched_for_those_alone() {
    let random = &mut fastrand::Rng::with_seed(8);
    let data = Kind::Lattice.sample::<f32>(900, 4, random);
    let (kernel, mut rows) = (top_runtime::Kernel::new("nearest"), Vec::new());
    let search = |rows: &[f32]| {
        let sample = top_runtime::Points::new(rows, 4).unwrap();
        let near = top_runtime::closest(&data, &sample, &top_runtime::Euclidean, 1).unwrap();
        let near = crate::support::routed(&kernel, top_runtime::Category::TargetMoves, near);
        let (pairs, report) = under(top_runtime::Policy::Auto, || near.pairs());
        let keep = crate::support::closest(1);
        assert_eq!(
            *pairs.unwrap(),
            crate::support::dense(&data, &sample, &top_runtime::Euclidean, keep)
        );
        report.relations[0].work.distances
    };
    for round in 0..40 {
        (0..1 + round % 2).for_each(|_| rows.extend(data.row(random.usize(..900))));
        if round == 20 {
            rows[0] += 0.5;
        }
        assert!(search(&rows) < 3 * 900 || [1, 20].contains(&round), "round {round}");
    }
}
