//! Small graphs that shortest-path code gets wrong, with answers worked out by hand.

use top_runtime::{
    Category, Definition, Error, Keep, Kernel, Policy, Relation, Where, closest, closest_within,
    farthest,
    graph::{Graph, NodeId, Nodes, Router, path_length},
    lower_bound, pick_landmark_def, upper_bound, within,
};

use crate::support::{lengths, policies, under};

fn graph(arcs: &[(&str, &str, f64)]) -> Graph {
    Graph::from_arcs(arcs.iter().copied()).unwrap()
}

fn nodes(ids: &str) -> Nodes {
    ids.split(' ').collect()
}

#[track_caller]
fn assert_trips(graph: &Graph, origins: &str, destinations: &str, expected: &[Option<f64>]) {
    for policy in policies() {
        let (found, _) = under(policy, || lengths(graph, &nodes(origins), &nodes(destinations)));
        assert_eq!(found, expected, "{policy:?}");
    }
}

#[test]
fn a_lowered_arc_is_taken() {
    let arcs = [("s", "t", 10.0), ("s", "a", 6.0), ("a", "t", 6.0)];
    let mut roads = graph(&arcs);
    assert_trips(&roads, "s", "t", &[Some(10.0)]);
    roads.set_weight("a", "t", 1.0).unwrap();
    assert_trips(&roads, "s", "t", &[Some(7.0)]);

    let (origins, destinations) = (nodes("s"), nodes("t"));
    for policy in policies() {
        let (mut roads, kernel) = (graph(&arcs), Kernel::new("trips"));
        let length = |roads: &Graph| {
            let trips = closest(&origins, &destinations, &path_length(roads).paired(), 1).unwrap();
            let trips = kernel.search(trips, |problem| pick_landmark_def(Category::Fixed, problem));
            under(policy, || trips.pairs().unwrap().distance().to_vec()).0
        };
        assert_eq!(length(&roads), [10.0]);
        roads.set_weight("a", "t", 1.0).unwrap();
        assert_eq!(length(&roads), [7.0], "a kernel kept the old answer under {policy:?}");
    }
}

#[test]
fn the_lighter_of_parallel_arcs_counts() {
    let roads = graph(&[("a", "b", 9.0), ("a", "b", 2.0), ("a", "a", 0.0)]);
    assert_trips(&roads, "a", "b", &[Some(2.0)]);
}

#[test]
fn the_first_meeting_need_not_be_the_best() {
    let roads = graph(&[("s", "m", 6.0), ("m", "t", 6.0), ("s", "t", 10.0)]);
    assert_trips(&roads, "s", "t", &[Some(10.0)]);
}

#[test]
fn an_unreachable_trip_is_no_row() {
    let roads = graph(&[("a", "b", 1.0), ("c", "d", 1.0)]);
    assert_trips(&roads, "a b a a", "b a d a", &[Some(1.0), None, None, Some(0.0)]);
    let (all, space) = (roads.nodes(), path_length(&roads));
    assert_eq!(farthest(&all, &all, &space, 1).unwrap().pairs().unwrap().target(), [1, 1, 3, 3]);
    assert_eq!(within(&all, &all, &space, f64::INFINITY).unwrap().count(), Ok(6));
    assert_eq!(upper_bound(&all, &all, &space).unwrap().count(), Ok(6));
    assert!(
        lower_bound(&all, &all, &space)
            .unwrap()
            .pairs()
            .unwrap()
            .distance()
            .iter()
            .all(|&bound| bound <= 1.0)
    );
}

#[test]
fn an_unknown_node_is_an_error() {
    let (roads, origins, destinations) = (graph(&[("a", "b", 1.0)]), nodes("a a"), nodes("b zzz"));
    let trips = closest(&origins, &destinations, &path_length(&roads).paired(), 1).unwrap();
    let expected = Error::Invalid("target 1: the graph has no node `zzz`".into());
    assert_eq!(trips.pairs().unwrap_err(), expected);
    assert!(Router::new(roads.clone(), 1).unwrap().length("a", "zzz").is_err());
}

#[test]
fn zero_and_tiny_weights_are_arcs() {
    let roads = graph(&[("a", "b", 0.0), ("b", "a", -0.0), ("b", "c", 1e-12), ("a", "c", 1.0)]);
    assert_trips(&roads, "a b", "c a", &[Some(1e-12), Some(0.0)]);
}

#[test]
fn a_bad_weight_names_its_row() {
    for (weight, cause) in [(-1.0, "-1 is negative"), (f64::NAN, "not a finite"), (1e300, "limit")]
    {
        let error =
            Graph::from_arcs([("a", "b", 1.0), ("b", "c", weight)]).unwrap_err().to_string();
        assert!(error.starts_with("row 1: ") && error.contains(cause), "{error}");
        let mut roads = graph(&[("a", "b", 1.0)]);
        assert!(roads.set_weight("a", "b", weight).unwrap_err().to_string().contains(cause));
        assert_trips(&roads, "a", "b", &[Some(1.0)]);
    }
    assert!(graph(&[("a", "b", 1.0)]).close("b", "a").unwrap_err().to_string().contains("no arc"));
}

#[test]
fn lengths_pass_32_bits() {
    let roads = graph(&[("a", "b", 3e9), ("b", "c", 3e9), ("a", "c", 4e9), ("c", "d", 3e9)]);
    assert_trips(&roads, "a b", "c d", &[Some(4e9), Some(6e9)]);
}

#[test]
fn a_negative_cost_in_a_matrix_is_no_arc() {
    let roads =
        Graph::from_cost_matrix(&[0.0, 2.0, -1.0, -1.0, 0.0, 0.0, f64::INFINITY, -1.0, 0.0], 3)
            .unwrap();
    assert_trips(&roads, "0 2", "2 0", &[Some(2.0), None]);
    assert!(Graph::from_cost_matrix(&[0.0; 5], 2).is_err());
}

#[test]
fn ids_are_numbers_only_as_numbers_print() {
    let roads = graph(&[("7", "007", 1.0), ("007", "-7", 2.0)]);
    assert_eq!(
        roads.nodes(),
        Nodes::from_iter([NodeId::Number(7), "007".into(), NodeId::Number(-7)])
    );
    assert_eq!(NodeId::from(u64::MAX), NodeId::from("18446744073709551615"));
    assert_eq!(lengths(&roads, &Nodes::from(vec![7]), &Nodes::from(vec![-7])), [Some(3.0)]);
}

#[test]
fn a_clone_keeps_its_weights() {
    let mut roads = graph(&[("a", "b", 5.0)]);
    assert_trips(&roads, "a", "b", &[Some(5.0)]);
    let before = roads.clone();
    roads.close("a", "b").unwrap();
    roads.set_weight("a", "b", 1.0).unwrap();
    assert_trips(&roads, "a", "b", &[None]);
    roads.reopen("a", "b").unwrap();
    assert_trips(&roads, "a", "b", &[Some(1.0)]);
    assert_trips(&before, "a", "b", &[Some(5.0)]);
}

#[test]
fn empty_graphs_and_sets_have_no_pairs() {
    let (none, some) = (Nodes::default(), nodes("a"));
    for roads in [graph(&[]), graph(&[("a", "a", 1.0)])] {
        let relation = closest(&none, &none, &path_length(&roads), 3).unwrap();
        assert!(relation.paths().unwrap().is_empty());
    }
    let roads = graph(&[("a", "a", 1.0)]);
    assert_eq!(closest(&some, &none, &path_length(&roads), 3).unwrap().count(), Ok(0));
    assert_trips(&roads, "a", "a", &[Some(0.0)]);
}

#[test]
fn filtered_and_erased_relations_have_paths() {
    let roads = graph(&[("a", "b", 1.0), ("b", "c", 1.0), ("c", "d", 1.0)]);
    let (origins, depots) = (nodes("a c"), nodes("b c d"));
    let space = path_length(&roads).filter(Where::all().test(|query, target| target > query));
    for policy in policies() {
        let keep = Keep::Closest { k: 1, within: f64::INFINITY };
        let relation = Relation::<f64, _>::new(&origins, &depots, &space, keep).unwrap().erased();
        let (paths, _) = under(policy, || relation.paths().unwrap());
        assert_eq!((paths.offsets(), paths.nodes()), (&[0, 3, 5][..], &nodes("a b c c d")));
    }
    let near = closest_within(&origins, &depots, &path_length(&roads), 5, 1.0).unwrap();
    let (paths, _) = under(Policy::Forced(Definition::Labels), || near.paths().unwrap());
    assert_eq!(paths.select(&[2, 0]).nodes(), &nodes("c d a b"));
}
