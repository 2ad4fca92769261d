//! Metrics that the user writes.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fastrand::Rng;
use top_runtime::{
    Definition, Formula, Items, Metric, Points, Policy, Relation, Result, Space, closest,
    find_counterexample, lower_bound,
};

use crate::{
    oracle::{check, check_bounds, table},
    support::{Kind, under},
};

/// The steps between category codes in a binary tree. Any other value is a bug.
struct Tree;

impl Metric<u32> for Tree {
    fn distance(&self, &(mut a): &u32, &(mut b): &u32) -> f64 {
        assert!([a, b].iter().all(|code| (1..=200).contains(code)));
        let mut steps = 0.0;
        while a != b {
            (a, b, steps) = (a.max(b) / 2, a.min(b), steps + 1.0);
        }
        steps
    }
}

#[test]
fn a_metric_meets_only_real_items() {
    let random = &mut Rng::with_seed(1);
    let [queries, targets] =
        [80, 900].map(|len| (0..len).map(|_| random.u32(1..=200)).collect::<Items<_>>());
    assert_eq!(find_counterexample(&Tree, targets.as_slice()), None);
    let space = Space::of(Tree);
    let relation =
        |keep| Relation::<f64, _>::new(&queries, &targets, &space, keep).unwrap().erased();
    let table = table(relation);
    assert!(
        table[3]
            .iter()
            .all(|&(target, found)| found == Tree.distance(&queries[3], &targets[target as usize]))
    );
    check("tree", &table, random, relation);
    check_bounds("tree", &table, relation);
}

struct Counted<'a>(&'a AtomicU64);

impl Metric<[f64]> for Counted<'_> {
    fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        self.0.fetch_add(1, Relaxed);
        a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum()
    }
}

#[test]
fn pivots_save_most_calls_and_report_them_all() {
    let (data, calls) =
        (Kind::Clusters.sample::<f64>(4000, 3, &mut Rng::with_seed(2)), AtomicU64::new(0));
    let space = Space::of(Counted(&calls)).distinct();
    let (pairs, report) = under(Policy::Auto, || closest(&data, &data, &space, 5)?.pairs());
    let (calls, work) = (calls.load(Relaxed), report.relations[0].work);
    assert_eq!(
        pairs.unwrap(),
        closest(&data, &data, &top_runtime::Manhattan.distinct(), 5).unwrap().pairs().unwrap()
    );
    assert_eq!(work.distances + work.landmark_distances, calls);
    assert!(calls < 60 * 4000, "{calls}");
}

#[expect(clippy::type_complexity, reason = "a closure has no shorter name")]
fn power(exponent: i32) -> Formula<impl Fn(&[f64], &[f64], &mut [f64]) -> Result<()>> {
    Formula::new("gap", move |a: &[f64], rows: &[f64], out: &mut [f64]| {
        out.iter_mut().zip(rows).for_each(|(out, b)| *out = (a[0] - b).powi(exponent));
        Ok(())
    })
}

#[test]
fn a_formula_is_pruned_only_if_assumed_and_not_refuted() {
    let line = Points::from((0..300).map(|at| [f64::from(at)]).collect::<Vec<_>>());
    let space = Space::of(power(2)).distinct();
    let (pairs, report) =
        under(Policy::Forced(Definition::Pivots), || closest(&line, &line, &space, 1)?.pairs());
    assert_eq!(pairs.unwrap().target()[..3], [1, 0, 1]);
    assert_eq!(report.relations[0].plan.definition, Definition::Dense);
    assert!(report.notes[0].contains("`gap` is not proven"));
    assert!(lower_bound(&line, &line, &space).unwrap().pairs().is_err());

    let three = Points::from(vec![[0.0], [1.0], [2.0]]);
    let refuted = closest(&three, &three, &Space::of(power(2).assumed()), 1).unwrap().pairs();
    assert_eq!(
        refuted.unwrap_err().to_string(),
        "`gap` is no metric: d(a, c) = 4 exceeds d(a, b) + d(b, c) = 1 + 1, where a is target 0 (0), b is target 1 (1) and c is target 2 (2)"
    );
    let negative = closest(&three, &three, &Space::of(power(1)), 1).unwrap().pairs();
    assert!(negative.unwrap_err().to_string().contains("must be finite, and 0 or more"));
}
