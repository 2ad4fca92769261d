//! Every plan and relation on random directed graphs, while their weights change.

use fastrand::Rng;
use top_runtime::{
    Keep, Options, Policy, Relation,
    graph::{Graph, Nodes, Router, path_length},
};

use crate::support::{
    PLANS, all_lengths, assert_path, is_close, lengths, lightest, number, policies, random_nodes,
    town, under,
};

/// Ties and zeros; wide integers; floats of one size; floats of all sizes.
const KINDS: u64 = 4;

struct Case {
    kind: u64,
    graph: Graph,
    arcs: Vec<(usize, usize)>,
    random: Rng,
}

impl Case {
    fn new(seed: u64) -> Self {
        let (kind, mut random) = (seed % KINDS, Rng::with_seed(seed));
        let nodes = random.usize(1..70);
        let (reach, two_way) = (random.usize(1..=nodes), random.f64());
        let mut arcs = Vec::new();
        for _ in 0..random.usize(1..=3 * nodes) {
            let from = random.usize(..nodes);
            let (to, weight) =
                ((from + random.usize(..=reach)) % nodes, Self::weight(kind, &mut random));
            arcs.push((from, to, weight));
            arcs.extend((random.f64() < two_way).then_some((to, from, weight)));
        }
        let graph = Graph::numbered(0..nodes as i64, arcs.iter().copied()).unwrap();
        Self { kind, graph, arcs: arcs.iter().map(|&(from, to, _)| (from, to)).collect(), random }
    }

    fn change(&mut self, graph: &mut Graph) {
        for _ in 0..self.random.usize(1..12) {
            let (from, to) = self.arcs[self.random.usize(..self.arcs.len().min(24))];
            match self.random.u8(..4) {
                0 => graph.close(from, to),
                1 => graph.reopen(from, to),
                _ => graph.set_weight(from, to, Self::weight(self.kind, &mut self.random)),
            }
            .unwrap();
        }
    }

    fn weight(kind: u64, random: &mut Rng) -> f64 {
        match kind {
            0 => random.u8(..3).into(),
            1 => (random.u64(..1 << 36) >> (15 * random.u8(..3))) as f64,
            2 => random.f64(),
            _ => random.f64() * 10f64.powi(random.i32(-20..20)),
        }
    }

    fn is_exact(&self) -> bool {
        self.kind < 2
    }
}

/// One query's pairs, from its lengths to all targets.
fn naive(keep: Keep, mut pairs: Vec<(u32, f64)>) -> Vec<(u32, f64)> {
    pairs.retain(|&(_, length)| match keep {
        Keep::Closest { within: r, .. } | Keep::Within { r } => length <= r && length.is_finite(),
        Keep::Beyond { r } => length > r && length.is_finite(),
        _ => length.is_finite(),
    });
    let (Keep::Closest { k, .. } | Keep::Farthest { k }) = keep else { return pairs };
    let sign = if matches!(keep, Keep::Farthest { .. }) { -1.0 } else { 1.0 };
    pairs.sort_by(|a, b| (sign * a.1).total_cmp(&(sign * b.1)));
    pairs.truncate(k);
    pairs
}

fn check_relations(case: &mut Case, graph: &Graph, seed: u64) {
    let (table, arcs, is_exact) = (all_lengths(graph), lightest(graph), case.is_exact());
    let random = &mut case.random;
    let (paired, distinct) = (random.bool(), random.u8(..4) == 0);
    let queries = random_nodes(graph, random.usize(1..40), random);
    let len = if paired { queries.len() } else { random.usize(1..30) };
    let few = random_nodes(graph, 1 + random.usize(..40) / random.usize(1..40), random);
    let targets: Nodes = (0..len).map(|_| few.get(random.usize(..few.len()))).collect();
    let length = |query: usize, target: usize| {
        table[number(queries.get(query))][number(targets.get(target))]
    };
    // With exact sums the radius is a length, so that some pair lies right on it.
    let r = length(0, 0).min(1e30) * if is_exact { 1.0 } else { 1.001 };
    let k = random.usize(1..6);
    let keeps = [
        Keep::Closest { k, within: f64::INFINITY },
        Keep::Closest { k, within: r },
        Keep::Farthest { k },
        Keep::Within { r },
        Keep::Within { r: f64::INFINITY },
        Keep::Beyond { r },
    ];
    let space = if paired { path_length(graph).paired() } else { path_length(graph) };
    let space = if distinct { space.distinct() } else { space };
    let allowed = |query: usize| {
        let targets =
            (0..len).filter(move |&t| (!paired || t == query) && !(distinct && t == query));
        targets.map(move |target| (target as u32, length(query, target)))
    };
    for (policy, keep) in policies().flat_map(|policy| keeps.map(|keep| (policy, keep))) {
        let relation = Relation::<f64, _>::new(&queries, &targets, &space, keep).unwrap();
        let ((pairs, paths), _) =
            under(policy, || (relation.pairs().unwrap(), relation.paths().unwrap()));
        for query in 0..queries.len() {
            let (expected, (rows, found)) =
                (naive(keep, allowed(query).collect()), pairs.of(query));
            let context = format!("seed {seed}, {policy:?}, {keep:?}, query {query}");
            assert_eq!(rows.len(), expected.len(), "{context}");
            for (at, pair) in pairs.range(query).enumerate() {
                let (row, found) = (rows[at], found[at]);
                assert!(!is_exact || (row, found) == expected[at], "{context}");
                assert!(is_close(found, expected[at].1), "{context}");
                assert!(is_close(found, length(query, row as usize)), "{context}");
                assert_path(
                    &arcs,
                    paths.get(pair),
                    [queries.get(query), targets.get(row as usize)],
                    found,
                );
            }
        }
    }
    for keep in [Keep::LowerBound, Keep::UpperBound] {
        let pairs =
            Relation::<f64, _>::new(&queries, &targets, &space, keep).unwrap().pairs().unwrap();
        for query in 0..queries.len() {
            let (rows, bounds) = pairs.of(query);
            assert!(rows.iter().all(|&row| allowed(query).any(|(target, _)| target == row)));
            for (target, length) in allowed(query) {
                let bound = rows.binary_search(&target).map_or(f64::INFINITY, |at| bounds[at]);
                let holds =
                    if keep == Keep::LowerBound { bound <= length } else { bound >= length };
                assert!(holds, "seed {seed}: {keep:?} {bound} on {length}");
            }
        }
    }
}

#[test]
fn every_plan_gives_every_relation_under_changes() {
    for seed in 0..80 {
        let mut case = Case::new(seed);
        let mut graph = case.graph.clone();
        for _ in 0..3 {
            check_relations(&mut case, &graph, seed);
            case.change(&mut graph);
        }
    }
}

#[test]
fn a_hierarchy_with_a_core_is_exact() {
    let mut cores = 0;
    for seed in 0..400 {
        let Case { graph, mut random, .. } = Case::new(seed);
        let (table, arcs, len) = (all_lengths(&graph), lightest(&graph), random.usize(16..80));
        let [origins, destinations] = [0; 2].map(|_| random_nodes(&graph, len, &mut random));
        let space = path_length(&graph).paired();
        let relation = top_runtime::closest(&origins, &destinations, &space, 1).unwrap();
        cores += usize::from(relation.plan().unwrap().reason.contains("core"));
        let (pairs, paths) = (relation.pairs().unwrap(), relation.paths().unwrap());
        for (trip, (from, to)) in origins.iter().zip(destinations.iter()).enumerate() {
            let found = pairs.of(trip).1.first().copied().unwrap_or(f64::INFINITY);
            assert!(
                is_close(found, table[number(from.clone())][number(to.clone())]),
                "seed {seed}"
            );
            for pair in pairs.range(trip) {
                assert_path(&arcs, paths.get(pair), [from.clone(), to.clone()], found);
            }
        }
    }
    assert!(cores >= 20, "only {cores} graphs had a core");
}

#[test]
fn routers_stay_exact_under_changes() {
    for (seed, policy) in (0..24).flat_map(|seed| policies().map(move |policy| (seed, policy))) {
        let mut case = Case::new(seed);
        let (router, _) = under(policy, || Router::new(case.graph.clone(), 1 << 20));
        let mut router = router.unwrap();
        for round in 0..6 {
            let (table, arcs) = (all_lengths(router.graph()), lightest(router.graph()));
            for _ in 0..100 {
                let [from, to] = [0; 2].map(|_| case.random.usize(..table.len()));
                let found = router.length(from, to).unwrap().unwrap_or(f64::INFINITY);
                assert!(is_close(found, table[from][to]), "seed {seed}, {policy:?}, round {round}");
                match router.path(from, to).unwrap() {
                    Some((path, length)) => {
                        assert!(is_close(length, found));
                        assert_path(&arcs, path.iter(), [from.into(), to.into()], length);
                    }
                    None => assert_eq!(found, f64::INFINITY),
                }
            }
            router.change(|graph| case.change(graph));
            if round == 3 {
                under(policy, || router.prepare(1 << 20)).0.unwrap();
            }
        }
    }
}

#[test]
fn a_town_has_one_answer_for_all_plans_and_threads() {
    let random = &mut Rng::with_seed(1);
    let mut graph = town(72, random);
    let (origins, destinations) =
        (random_nodes(&graph, 300, random), random_nodes(&graph, 300, random));
    let (mut answers, mut paths) = (Vec::new(), Vec::new());
    for (plan, threads) in PLANS.into_iter().flat_map(|plan| [(plan, 1), (plan, 3)]) {
        graph.forget();
        let options =
            Options { policy: Policy::Forced(plan), threads: Some(threads), ..Options::default() };
        let relation =
            top_runtime::closest(&origins, &destinations, &path_length(&graph).paired(), 1)
                .unwrap();
        let (found, report) = options
            .run(|| (relation.paths().unwrap(), lengths(&graph, &origins, &destinations)))
            .unwrap();
        assert_eq!(report.relations[0].plan.definition, plan);
        paths.push((found.0, report.relations[0].work));
        answers.push(found.1);
    }
    assert!(answers.iter().all(|answer| *answer == answers[0]));
    assert!(paths.chunks(2).all(|by_threads| by_threads[0].0 == by_threads[1].0));
    assert!(paths.chunks(2).all(|by_threads| by_threads[0].1.vertices == by_threads[1].1.vertices));
}

#[test]
fn one_router_serves_many_threads() {
    let random = &mut Rng::with_seed(2);
    let graph = town(30, random);
    let (origins, destinations) =
        (random_nodes(&graph, 400, random), random_nodes(&graph, 400, random));
    let (expected, _) =
        under(Policy::Forced(PLANS[0]), || lengths(&graph, &origins, &destinations));
    for plan in PLANS {
        let router = under(Policy::Forced(plan), || Router::new(graph.clone(), 0)).0.unwrap();
        let ask = |trip: usize| router.length(origins.get(trip), destinations.get(trip)).unwrap();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert!((0..400).map(ask).eq(expected.iter().copied())));
            }
        });
    }
}
