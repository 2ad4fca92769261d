//! Each example in Rust gives what its `.top` form gives, and what the dense plan gives.

use std::sync::Arc;

use top_runtime::graph::{Graph, Nodes};
use top_runtime::{Category, Float, Pairs, Points, Policy, Result, Strings, kmeans_seeds};

use crate::{DENSE, clumps, run};

#[path = "../../examples"]
#[expect(dead_code, reason = "each example has a `main`")]
mod rust {
    pub mod farthest;
    pub mod kmeans;
    pub mod kmedian;
    pub mod knn;
    pub mod knn_graph;
    pub mod own_metric;
    pub mod radius;
    pub mod route;
    pub mod spelling;
}

mod spec {
    top_runtime::include_top!("../../examples/farthest.top");
    top_runtime::include_top!("../../examples/kmeans.top");
    top_runtime::include_top!("../../examples/kmedian.top");
    top_runtime::include_top!("../../examples/knn.top");
    top_runtime::include_top!("../../examples/knn_graph.top");
    top_runtime::include_top!("../../examples/radius.top");
    top_runtime::include_top!("../../examples/route.top");
    top_runtime::include_top!("../../examples/spelling.top");
}

type Neighbors<F> = Result<Arc<Pairs<F>>>;

fn assert_twins<F: Float>(
    rust: impl Fn() -> Neighbors<F> + Sync,
    spec: impl Fn() -> Neighbors<F> + Sync,
) {
    let (dense, _) = run(DENSE, &spec).unwrap();
    let (from_rust, rust_report) = run(Policy::Auto, &rust).unwrap();
    let (from_spec, spec_report) = run(Policy::Auto, &spec).unwrap();
    assert!(!dense.is_empty());
    assert!(from_rust == dense && from_spec == dense, "the answers differ");
    assert_eq!(rust_report.relations[0].plan, spec_report.relations[0].plan);
    assert_eq!(rust_report.relations[0].work, spec_report.relations[0].work);
}

#[test]
fn knn() {
    let (queries, targets) = (clumps(2000, 1), clumps(3000, 2));
    assert_twins(
        || rust::knn::knn(&queries, &targets, 7),
        || Ok(spec::knn(&queries, &targets, Some(7))?.neighbors),
    );
}

#[test]
fn knn_graph() {
    let data = clumps(3000, 1);
    assert_twins(
        || rust::knn_graph::knn_graph(&data, 7),
        || Ok(spec::knn_graph(&data, Some(7))?.neighbors),
    );
}

#[test]
fn farthest() {
    let (queries, targets) = (clumps(2000, 1), clumps(3000, 2));
    assert_twins(
        || rust::farthest::farthest(&queries, &targets, 7),
        || Ok(spec::farthest(&queries, &targets, Some(7))?.neighbors),
    );
}

#[test]
fn radius() {
    let (queries, targets) = (clumps(2000, 1), clumps(3000, 2));
    assert_twins(
        || rust::radius::radius(&queries, &targets, 5.0),
        || Ok(spec::radius(&queries, &targets, 5.0)?.neighbors),
    );
}

#[test]
fn spelling() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut word = |_| (0..random.usize(..9)).map(|_| random.char('a'..='e')).collect::<String>();
    let [words, dictionary] = [300, 2000].map(|len| (0..len).map(&mut word).collect::<Strings>());
    assert_twins(
        || rust::spelling::spelling(&words, &dictionary, 3),
        || Ok(spec::spelling(&words, &dictionary, Some(3))?.neighbors),
    );
}

#[test]
fn route() {
    let mut random = fastrand::Rng::with_seed(1);
    let arc = |at: i64| (at % 500, (at + random.i64(1..9)) % 500, f64::from(random.u8(..)));
    let roads = Graph::from_arcs((0..1500).map(arc)).unwrap();
    let [from, to] = [(); 2].map(|()| (0..400).map(|_| random.i64(0..500)).collect::<Nodes>());
    let spec = || Ok(spec::route(&roads, &from, &to)?.trips);
    let (trips, paths) = rust::route::route(&roads, &from, &to).unwrap();
    assert!(!trips.is_empty() && trips == run(DENSE, spec).unwrap().0 && trips == spec().unwrap());
    for (pair, &trip) in trips.query().iter().enumerate() {
        assert_eq!(paths.get(pair).next(), Some(from.get(trip as usize)));
        assert_eq!(paths.get(pair).last(), Some(to.get(trip as usize)));
    }
}

#[test]
fn kmedian() {
    let values: Vec<_> = clumps(5000, 1).as_slice().iter().map(|&value| f64::from(value)).collect();
    let data = Points::new(values, 3).unwrap();
    let rust = rust::kmedian::kmedian((&data).into(), 5, 0.1, 0).unwrap();
    let spec = spec::kmedian((&data).into(), Some(5), None, None).unwrap();
    assert_eq!((rust.centers, rust.error), (spec.centers, spec.error));
    assert!((rust.cost - spec.cost).abs() <= 1e-9 * spec.cost);
}

#[test]
fn own_metric() {
    let recipes = rust::own_metric::cookbook(600);
    let search = || rust::own_metric::most_similar(&recipes);
    let (found, report) = run(Policy::Auto, search).unwrap();
    assert_eq!(found, run(DENSE, search).unwrap().0);
    assert!(report.relations[0].pruned() > 0.5, "{report:?}");
}

#[test]
fn kmeans() {
    let data = clumps(5000, 1);
    let seeds = kmeans_seeds(&data, 40, 0, None).unwrap();
    for max_iter in [0u16, 1, 300] {
        let spec = || spec::kmeans(&data, None, Some(max_iter.into()), None, Some(&seeds));
        let (dense, _) = run(DENSE, spec).unwrap();
        let found = rust::kmeans::kmeans(&data, seeds.clone(), max_iter.into()).unwrap();
        assert!(spec().unwrap() == dense, "the spec's answer depends on the plan");
        assert_eq!(found.centers, dense.centers);
        assert!(found.labels.into_iter().map(i64::from).eq(dense.labels), "the labels differ");
        // The two forms add the squares in different orders.
        assert!((found.cost - dense.cost).abs() <= 1e-6 * dense.cost);
    }
}

#[test]
fn kmeans_prunes_as_much_as_its_spec() {
    let data = clumps(20_000, 1);
    let seeds = kmeans_seeds(&data, 256, 0, None).unwrap();
    let rust = || rust::kmeans::kmeans(&data, seeds.clone(), 20).map(drop);
    let spec = || spec::kmeans(&data, None, Some(20), None, Some(&seeds)).map(drop);
    let [rust, spec] = [run(Policy::Auto, rust), run(Policy::Auto, spec)]
        .map(|outcome| outcome.unwrap().1.relations.remove(0));
    assert_eq!(rust.plan.category, Category::TargetMoves);
    assert_eq!((&rust.plan, rust.searches, rust.work), (&spec.plan, spec.searches, spec.work));
    assert!(rust.pruned() > 0.8, "{rust:?}");
}

#[test]
fn kmeans_labels_belong_to_the_final_centers() {
    let data = Points::from(vec![[0.0], [2.0], [3.0], [10.0]]);
    let found = rust::kmeans::kmeans(&data, Points::from(vec![[0.0], [2.0]]), 1).unwrap();
    assert_eq!(found.centers.as_slice(), [0.0, 5.0]);
    assert_eq!((found.labels, found.cost), (vec![0, 0, 1, 1], 33.0));
}
