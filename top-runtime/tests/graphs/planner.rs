//! What the planner chooses for a graph, and what it refuses.

use fastrand::Rng;
use top_runtime::{
    Definition, Error, Options, Plan, Policy, closest,
    graph::{Graph, Nodes, Router, path_length},
    within,
};

use crate::support::{lengths, random_nodes, town, under};

fn plan_trips(graph: &Graph, trips: usize, options: Options) -> Result<Plan, Error> {
    let random = &mut Rng::with_seed(7);
    let (origins, destinations) =
        (random_nodes(graph, trips, random), random_nodes(graph, trips, random));
    let relation = closest(&origins, &destinations, &path_length(graph).paired(), 1)?;
    options.run(|| relation.plan())?.0
}

fn new_town() -> Graph {
    town(64, &mut Rng::with_seed(3))
}

fn why_not(plan: &Plan, rival: Definition) -> &str {
    &plan.rivals.iter().find(|(loser, _)| *loser == rival).unwrap_or_else(|| panic!("{plan}")).1
}

#[test]
fn more_trips_buy_more_preparation() {
    for (trips, expected) in [
        (2, Definition::Bidirectional),
        (100, Definition::Contraction),
        (50_000, Definition::Labels),
    ] {
        let plan = plan_trips(&new_town(), trips, Options::default()).unwrap();
        assert_eq!(plan.definition, expected, "{plan}");
        assert_eq!(plan.rivals.len(), 4, "{plan}");
    }
    let paper = Options { policy: Policy::Paper, ..Options::default() };
    assert_eq!(plan_trips(&new_town(), 50_000, paper).unwrap().definition, Definition::Alt);
}

#[test]
fn a_budget_steps_down_and_a_forced_plan_fails() {
    let mut plan = plan_trips(&new_town(), 50_000, Options::default()).unwrap();
    let options = |plan: &Plan, policy| Options {
        memory: Some(plan.memory - 1),
        policy,
        ..Options::default()
    };
    let forced =
        plan_trips(&new_town(), 50_000, options(&plan, Policy::Forced(Definition::Labels)));
    assert!(matches!(forced, Err(Error::OverBudget { plan: "labels", .. })), "{forced:?}");
    let mut steps = 0;
    while let Ok(smaller) = plan_trips(&new_town(), 50_000, options(&plan, Policy::Auto)) {
        assert!(smaller.memory < plan.memory);
        assert!(smaller.rivals.iter().any(|(_, why)| why.contains("over the budget")), "{smaller}");
        (plan, steps) = (smaller, steps + 1);
    }
    assert!(
        steps > 0 && matches!(plan.definition, Definition::Dense | Definition::Bidirectional),
        "{plan}"
    );
}

#[test]
fn a_graph_unlike_a_road_map_is_not_contracted() {
    let random = &mut Rng::with_seed(4);
    let arcs: Vec<_> =
        (0..60_000).map(|_| (random.u32(..6000), random.u32(..6000), random.u32(1..100))).collect();
    let costs: Vec<f64> = (0..500 * 500).map(|_| 1.0 + random.f64()).collect();
    for graph in
        [Graph::numbered(0..6000, arcs).unwrap(), Graph::from_cost_matrix(&costs, 500).unwrap()]
    {
        let plan = plan_trips(&graph, 100_000, Options::default()).unwrap();
        assert!(why_not(&plan, Definition::Contraction).contains("given up"), "{plan}");
    }
    let forced = Options { policy: Policy::Forced(Definition::Labels), ..Options::default() };
    let plan = plan_trips(&Graph::from_cost_matrix(&costs, 500).unwrap(), 10, forced).unwrap();
    assert!(plan.reason.starts_with("labels was forced, but contraction was given up"), "{plan}");
}

#[test]
fn trips_share_a_search_only_where_that_is_cheaper() {
    let (graph, random) = (new_town(), &mut Rng::with_seed(9));
    let (origins, depot) = (random_nodes(&graph, 500, random), Nodes::from(vec![0; 500]));
    for (from, to) in [(&origins, &depot), (&depot, &origins)] {
        let (_, report) = under(Policy::Auto, || lengths(&graph, from, to));
        assert!(report.relations[0].work.vertices <= graph.node_count() as u64);
    }
    let next_door: Nodes = (0..4000).map(|trip| trip % 400).collect();
    let forced = Policy::Forced(Definition::Bidirectional);
    let (_, report) = under(forced, || lengths(&graph, &next_door, &next_door));
    assert_eq!(report.relations[0].work.vertices, 0);
}

#[test]
fn stars_and_chains_are_contracted() {
    let spokes = (1..20_000).flat_map(|leaf| [(0, leaf, 1), (leaf, 0, 2)]);
    let links = (1..20_000).flat_map(|node| [(node - 1, node, 1), (node, node - 1, 2)]);
    for (graph, expected) in [(Graph::from_arcs(spokes), 3.0), (Graph::from_arcs(links), 19_998.0)]
    {
        let (router, _) =
            under(Policy::Forced(Definition::Labels), || Router::new(graph.unwrap(), 1).unwrap());
        assert!(
            router.plan().definition == Definition::Labels && router.plan().bounds < 40 * 20_000,
            "{}",
            router.plan()
        );
        assert_eq!(router.length(1, 19_999), Ok(Some(expected)));
    }
}

#[test]
fn small_searches_add_up_to_a_hierarchy_or_under_changes_to_landmarks() {
    for (changes, expected) in
        [(false, &[Definition::Contraction, Definition::Labels][..]), (true, &[Definition::Alt])]
    {
        let (mut graph, random) = (new_town(), &mut Rng::with_seed(5));
        let mut last = Definition::Dense;
        for round in 0..60 {
            let (origins, destinations) =
                (random_nodes(&graph, 5, random), random_nodes(&graph, 5, random));
            last = under(Policy::Auto, || lengths(&graph, &origins, &destinations)).1.relations[0]
                .plan
                .definition;
            assert!(round > 0 || last == Definition::Bidirectional);
            if changes {
                graph.set_weight(0, 1, f64::from(round)).unwrap();
            }
        }
        assert!(expected.contains(&last), "{last}");
    }
}

#[test]
fn lists_are_searched_from_the_cheaper_side() {
    let (graph, random) = (new_town(), &mut Rng::with_seed(6));
    let (all, depots, space) =
        (graph.nodes(), random_nodes(&graph, 12, random), path_length(&graph));
    let chosen = |plan: Result<Plan, Error>| plan.unwrap().definition;
    assert_eq!(
        chosen(closest(&all, &depots, &space, 1).unwrap().plan()),
        Definition::Bidirectional
    );
    assert_eq!(chosen(within(&depots, &all, &space, 2000.0).unwrap().plan()), Definition::Dense);
    let stops = random_nodes(&graph, 200, random);
    assert_eq!(
        chosen(within(&stops, &stops, &space, f64::INFINITY).unwrap().plan()),
        Definition::Contraction
    );
}

#[test]
fn landmarks_spare_most_vertices_and_verify() {
    let (graph, random) = (new_town(), &mut Rng::with_seed(8));
    let (origins, destinations) =
        (random_nodes(&graph, 200, random), random_nodes(&graph, 200, random));
    let [dense, alt] = [Policy::Forced(Definition::Dense), Policy::Paper].map(|policy| {
        let options = Options { policy, verify: true, ..Options::default() };
        options.run(|| lengths(&graph, &origins, &destinations)).unwrap().1.relations[0]
            .work
            .vertices
    });
    assert!(100 * alt <= 7 * dense, "{alt} of {dense}");
}
