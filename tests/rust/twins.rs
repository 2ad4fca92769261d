//! Each example in Rust gives what its `.top` form gives, and what the dense plan gives.

use std::sync::Arc;

use top_runtime::{Category, Pairs, Points, Policy, Result, kmeans_seeds};

use crate::{DENSE, clumps, run};

#[path = "../../examples"]
#[expect(dead_code, reason = "each example has a `main`")]
mod rust {
    pub mod farthest;
    pub mod kmeans;
    pub mod knn;
    pub mod knn_graph;
    pub mod radius;
}

mod spec {
    top_runtime::include_top!("../../examples/farthest.top");
    top_runtime::include_top!("../../examples/kmeans.top");
    top_runtime::include_top!("../../examples/knn.top");
    top_runtime::include_top!("../../examples/knn_graph.top");
    top_runtime::include_top!("../../examples/radius.top");
}

type Neighbors = Result<Arc<Pairs<f32>>>;

fn assert_twins(rust: impl Fn() -> Neighbors + Sync, spec: impl Fn() -> Neighbors + Sync) {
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
