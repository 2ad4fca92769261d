//! Small inputs on which other tools go wrong.

use top_runtime::{
    Cosine, Hamming, Haversine, Keep, Levenshtein, Manhattan, Norms, Points, Policy, Relation,
    Space, SquaredEuclidean, Strings, closest, minkowski,
};

use crate::{
    oracle::{List, POLICIES, lists},
    support::{closest as first, under},
};

/// The one answer of every plan, also with thousands of copies of `padding` after the targets.
fn answer<const DIM: usize>(
    space: &Space,
    query: [f64; DIM],
    targets: &[[f64; DIM]],
    padding: [f64; DIM],
    keep: Keep,
) -> List {
    let padded = Points::from([targets, &[padding; 3000]].concat());
    let (queries, targets) = (Points::from(vec![query; 70]), Points::from(targets));
    let mut answers = POLICIES.into_iter().flat_map(|policy| {
        [&targets, &padded].map(|targets| {
            under(policy, || lists(&Relation::new(&queries, targets, space, keep)?.erased()))
                .0
                .unwrap()
        })
    });
    let dense = answers.next().unwrap();
    assert!(answers.all(|answer| answer == dense));
    dense[0].clone()
}

fn refusal<const DIM: usize>(space: &Space, rows: &[[f64; DIM]]) -> String {
    let points = Points::from(rows);
    closest(&points, &points, space, 1).and_then(|near| near.pairs()).unwrap_err().to_string()
}

#[test]
fn distances_that_are_no_metrics_give_the_dense_answer() {
    let squared = answer(&SquaredEuclidean, [0.0], &[[2.0], [1.0], [0.0]], [9.0], first(3));
    assert_eq!(squared, [(2, 0.0), (1, 1.0), (0, 4.0)]);
    assert_eq!(
        answer(&SquaredEuclidean, [0.0; 2], &[[1.0; 2]], [9.0; 2], Keep::Within { r: 2.0 }),
        [(0, 2.0)]
    );
    let cosine =
        answer(&Cosine, [1.0, 0.0], &[[0.0, 3.0], [2.0, 2.0], [5.0, 0.0]], [-1.0, 0.0], first(3));
    assert_eq!([cosine[0], cosine[2]], [(2, 0.0), (0, 1.0)]);
    assert!((cosine[1].1 - (1.0 - 0.5f64.sqrt())).abs() < 1e-15);
    let concave = answer(&minkowski(0.5), [0.0; 2], &[[1.0, 1.0], [1.0, 0.0]], [9.0; 2], first(2));
    assert_eq!(concave, [(1, 1.0), (0, 4.0)]);
}

#[test]
fn places_on_the_globe() {
    let rounded = |from, to: &[[f64; 2]]| {
        let (from, to) = (Points::from(vec![from]), Points::from(to));
        let pairs = closest(&from, &to, &Haversine, 2).unwrap().pairs().unwrap();
        pairs.distance().iter().map(|km| format!("{km:.3}")).collect::<Vec<_>>()
    };
    assert_eq!(rounded([60.0, 10.0], &[[61.0, 10.0], [60.0, 11.5]]), ["83.395", "111.195"]);
    assert_eq!(rounded([8.0, 0.0], &[[-8.0, 180.0]]), ["20015.114"]);
    assert_eq!(rounded([0.0, 179.9], &[[0.0, -179.9]]), ["22.239"]);
    let poles = answer(
        &Haversine,
        [90.0, 7.0],
        &[[90.0, -80.0], [90.0, 7.0]],
        [0.0; 2],
        Keep::Within { r: 0.0 },
    );
    assert_eq!(poles, [(0, 0.0), (1, 0.0)]);
}

#[test]
fn rows_without_a_distance_are_named() {
    assert!(refusal(&Cosine, &[[1.0, 0.0], [0.0, 0.0]]).starts_with("query 1 is all zeros"));
    assert!(refusal(&Haversine, &[[120.0, 30.0]]).contains("swapped"));
    assert!(refusal(&Haversine, &[[1.0; 3]]).contains("3 coordinates"));
    assert!(refusal(&Hamming, &[[1.0, 256.0]]).starts_with("query 0, column 1 is 256"));
    assert!(refusal(&Manhattan, &[[f64::NAN]]).contains("finite"));
    assert!(refusal(&Norms::weighted(1.0, [-1.0]).into(), &[[1.0]]).contains("0 or more"));
    assert!(refusal(&Norms::p(1.0).times(1e308).into(), &[[9.0]]).contains("overflow"));
    assert!(refusal(&minkowski(0.0), &[[1.0]]).contains("above 0"));
}

#[test]
fn cosine_takes_any_scale() {
    let found =
        answer(&Cosine, [1e-300, 0.0], &[[0.0, 1e300], [1e-320, 0.0]], [-1.0, 0.0], first(2));
    assert_eq!(found, [(1, 0.0), (0, 1.0)]);
}

#[test]
fn strings_count_characters_and_may_be_empty() {
    let (words, known) =
        (Strings::from_iter(["Müller", ""]), Strings::from_iter(["Muller", "", "ab"]));
    for policy in POLICIES {
        let pairs = under(policy, || closest(&words, &known, &Levenshtein, 2)?.pairs()).0.unwrap();
        assert_eq!(
            (pairs.target(), pairs.distance()),
            (&[0, 1, 1, 2][..], &[1.0, 6.0, 0.0, 2.0][..])
        );
    }
}

#[test]
fn masses_of_copies_take_no_quadratic_work() {
    const COPIES: usize = 30_000;
    let points = Points::from([vec![[7.0, 7.0]; COPIES], vec![[8.0, 7.0]]].concat());
    let words: Strings = std::iter::repeat_n("seven", COPIES).chain(["sever"]).collect();
    let spaces = [Manhattan, SquaredEuclidean, Cosine, Haversine, Hamming];
    let of_points =
        spaces.iter().map(|space| closest(&points, &points, space, 3).unwrap().erased());
    for relation in of_points.chain([closest(&words, &words, &Levenshtein, 3).unwrap().erased()]) {
        let (pairs, report) = under(Policy::Auto, || relation.pairs());
        assert_eq!(pairs.unwrap().of(COPIES).0, [COPIES as u32, 0, 1]);
        assert!(report.relations[0].pruned() > 0.97, "{}", report.relations[0].plan);
    }
}
