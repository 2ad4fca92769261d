//! Small searches that break other tools, each under every plan and several thread counts.

use top_runtime::{
    Error, Euclidean, Float, Keep, Options, Pairs, Points, Policy, Relation, Result, Space, within,
};

use crate::support::{Set, closest, policies, set, under};

/// The one answer that all plans and thread counts give.
fn answer<F: Float>(
    queries: &Points<F>,
    targets: &Points<F>,
    space: &Space,
    keep: Keep,
) -> Result<Pairs<F>> {
    let mut answers = policies()
        .flat_map(|policy| {
            [1, 3].map(|threads| Options { policy, threads: Some(threads), ..Options::default() })
        })
        .map(|options| {
            let (pairs, _) =
                options.run(|| Relation::new(queries, targets, space, keep)?.pairs()).unwrap();
            (options, pairs.map(|pairs| (*pairs).clone()))
        });
    let (_, first) = answers.next().unwrap();
    answers.for_each(|(options, other)| {
        assert!(
            other.as_ref().map_err(Error::to_string) == first.as_ref().map_err(Error::to_string),
            "{options:?}"
        )
    });
    first
}

/// `targets`, and then thousands of points that lie between `from` and twice that along the first axis.
fn padded<F: Float>(targets: &Points<F>, from: f64) -> Set<F> {
    let dim = targets.dim();
    let padding = (0..2000 * dim)
        .map(|at| if at % dim == 0 { from * (1.0 + at as f64 / (2000 * dim) as f64) } else { 0.0 });
    set(targets.as_slice().iter().map(|value| value.to_f64()).chain(padding), dim)
}

/// The first query's targets, which padding at `from` must not change.
fn rows<F: Float>(query: &Points<F>, targets: &Points<F>, keep: Keep, from: f64) -> Vec<u32> {
    let plain = answer(query, targets, &Euclidean, keep).unwrap();
    assert_eq!(answer(query, &padded(targets, from), &Euclidean, keep).unwrap(), plain);
    plain.of(0).0.to_vec()
}

#[test]
fn large_f32_coordinates_keep_small_distances() {
    let targets = padded(&set::<f32>([20002.0, 20001.0, 20000.0], 1), 30000.0);
    for copies in [1, 5000] {
        let pairs =
            answer(&set(vec![20000.0; copies], 1), &targets, &Euclidean, closest(3)).unwrap();
        assert!((0..copies).all(|query| pairs.of(query) == (&[2, 1, 0][..], &[0.0, 1.0, 2.0][..])));
    }
}

#[test]
fn a_radius_is_compared_with_the_reported_distance() {
    let r = 3f64.sqrt();
    assert!(r * r < 3.0);
    assert_eq!(rows::<f64>(&set([0.0; 3], 3), &set([1.0; 3], 3), Keep::Within { r }, 9.0), [0]);
}

#[test]
fn within_includes_its_edge_and_beyond_is_the_rest() {
    let (query, targets) = (set::<f64>([0.0; 2], 2), set([3.0, 4.0, 0.0, 0.0, 6.0, 8.0], 2));
    assert_eq!(rows(&query, &targets, Keep::Within { r: 5.0 }, 20.0), [0, 1]);
    assert_eq!(rows(&query, &targets, Keep::Beyond { r: 5.0 }, 1.0), [2]);
    assert_eq!(rows(&query, &targets, Keep::Within { r: 0.0 }, 20.0), [1]);
}

#[test]
fn a_rounded_bound_above_the_radius_loses_no_pair() {
    // Copies of the origin make it a landmark.
    let targets = set::<f64>([3.0, 3.0].into_iter().chain([0.0; 400]), 2);
    assert_eq!(rows(&set([4.0, 4.0], 2), &targets, Keep::Within { r: 2f64.sqrt() }, -9.0), [0]);
}

#[test]
fn squares_out_of_range_are_an_error_and_never_a_tie() {
    let query = set::<f64>([0.0], 1);
    assert_eq!(rows(&query, &set([60000.0, 100.0], 1), closest(1), 1e6), [1]);
    let huge = answer(&query, &set([2e200, 1e200], 1), &Euclidean, closest(1));
    assert!(matches!(huge, Err(Error::TooLarge { row: 0, column: 0, .. })), "{huge:?}");
    let tiny = set([2e-200, 1e-200], 1);
    for targets in [padded(&tiny, 1.0), tiny] {
        assert!(matches!(
            answer(&query, &targets, &Euclidean, closest(1)),
            Err(Error::TooClose { query: 0, .. })
        ));
    }
    assert_eq!(
        rows::<f32>(&set([1.0, 1e-30], 2), &set([3.0, 0.0, 2.0, 1e-40], 2), closest(1), 9.0),
        [1]
    );
}

#[test]
fn masses_of_duplicates_go_by_row_and_take_linear_work() {
    let copies =
        |count: usize| set::<f32>(std::iter::repeat_n(7.0, 2 * count).chain([8.0, 7.0]), 2);
    assert_eq!(rows(&set([8.0, 7.0], 2), &copies(3000), closest(3), 50.0), [3000, 0, 1]);

    let data = copies(100_000);
    let (pairs, report) =
        under(Policy::Auto, || Relation::new(&data, &data, &Euclidean, closest(3))?.pairs());
    let pairs = pairs.unwrap();
    assert_eq!((pairs.of(100_000).0, pairs.of(99_999).0), (&[100_000, 0, 1][..], &[0, 1, 2][..]));
    assert!(report.relations[0].work.distances < 100 * 100_000, "{report:?}");
    let (count, report) = under(Policy::Auto, || within(&data, &data, &Euclidean, 0.0)?.count());
    assert_eq!(count, Ok(100_000 * 100_000 + 1));
    assert!(report.relations[0].work.distances < 100 * 100_000, "{report:?}");
}

#[test]
fn ties_go_to_the_lower_row() {
    let (query, targets) =
        (set::<f32>([0.0; 2], 2), set([0.0, 1.0, 1.0, 0.0, 0.0, -1.0, -1.0, 0.0], 2));
    assert_eq!(rows(&query, &targets, closest(2), 2.0), [0, 1]);
    assert_eq!(rows(&query, &targets, Keep::Farthest { k: 2 }, 0.25), [0, 1]);
}

#[test]
fn different_squares_with_one_root_are_a_tie() {
    let targets = set::<f32>([1.0, 0.000_345, 1.0, 0.0], 2);
    assert!(0.000_345f32.mul_add(0.000_345, 1.0) > 1.0);
    assert_eq!(rows(&set([0.0; 2], 2), &targets, closest(1), 2.0), [0]);
}

#[test]
fn distinct_goes_by_identity() {
    let plain = set::<f64>([5.0, 5.0, 5.0, 9.0], 1);
    for data in [padded(&plain, 100.0), plain] {
        assert_eq!(
            answer(&data, &data, &Euclidean.distinct(), closest(1)).unwrap().target()[..4],
            [1, 0, 0, 0]
        );
    }
}

#[test]
fn too_few_targets_give_short_lists() {
    let (none, two) = (set::<f32>([], 1), set([1.0, 2.0], 1));
    for k in [5, 1_000_000_000_000] {
        assert_eq!(answer(&two, &two, &Euclidean, closest(k)).unwrap().target(), [0, 1, 1, 0]);
        assert_eq!(
            answer(&two, &none, &Euclidean, Keep::Farthest { k }).unwrap().offsets(),
            [0, 0, 0]
        );
        assert_eq!(answer(&none, &two, &Euclidean, closest(k)).unwrap().offsets(), [0]);
    }
    assert!(answer(&two, &two, &Euclidean, closest(0)).unwrap().is_empty());
}

#[test]
fn one_query_can_rank_a_million_targets() {
    let targets = set::<f32>((0..1_000_000).rev().map(f64::from), 1);
    let pairs =
        top_runtime::closest(&set([0.0], 1), &targets, &Euclidean.memory(200 << 20), usize::MAX)
            .unwrap()
            .pairs();
    assert!(pairs.unwrap().target().iter().copied().eq((0..1_000_000).rev()));
}

#[test]
fn paired_allows_only_the_same_row() {
    let (queries, targets) = (set::<f64>([0.0, 10.0], 1), set([9.0, 11.0], 1));
    assert_eq!(
        answer(&queries, &targets, &Euclidean.paired(), closest(2)).unwrap().distance(),
        [9.0, 1.0]
    );
    assert_eq!(
        answer(&queries, &targets, &Euclidean.paired(), Keep::Within { r: 2.0 }).unwrap().offsets(),
        [0, 0, 1]
    );
    assert!(
        answer(&queries, &targets, &Euclidean.paired().distinct(), closest(1)).unwrap().is_empty()
    );
    assert!(answer(&queries, &set([1.0], 1), &Euclidean.paired(), closest(1)).is_err());
}

#[test]
fn bad_input_names_its_place() {
    let message = |targets: Set<f64>, keep| {
        answer(&set([0.0; 2], 2), &targets, &Euclidean, keep).unwrap_err().to_string()
    };
    assert_eq!(
        message(set([0.0, 1.0, 2.0, f64::NAN], 2), closest(1)),
        "row 1, column 1 is NaN, but coordinates must be finite"
    );
    assert_eq!(
        message(set([f64::INFINITY, 0.0], 2), closest(1)),
        "row 0, column 0 is inf, but coordinates must be finite"
    );
    assert_eq!(
        message(set([0.0; 3], 3), closest(1)),
        "the queries have 2 coordinates but the targets have 3"
    );
    assert_eq!(
        message(set([0.0; 2], 2), Keep::Within { r: -1.0 }),
        "a radius must be 0 or more, but it is -1"
    );
}

#[test]
fn counting_takes_groups_whole() {
    let random = &mut fastrand::Rng::with_seed(0);
    let data = set::<f64>((0..100_000).map(|_| random.f64()), 2);
    let space = Euclidean.distinct().memory(64_000_000);
    let (counts, report) =
        under(Policy::Auto, || within(&data, &data, &space, 2.0)?.count_by_query());
    assert_eq!(counts.unwrap(), vec![49_999; 50_000]);
    assert_eq!(report.relations[0].work.distances, 0);
}

#[test]
fn a_result_too_large_to_hold_is_refused() {
    let data = set::<f32>((0..1_000_000).map(f64::from), 1);
    for keep in [closest(usize::MAX), Keep::Within { r: 1e7 }] {
        let refusal = Relation::new(&data, &data, &Euclidean, keep).unwrap().pairs();
        assert!(
            matches!(refusal, Err(Error::ResultTooLarge { pairs: 1_000_000_000_000, .. })),
            "{keep:?}"
        );
    }
}
