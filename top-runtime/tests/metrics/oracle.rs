//! A relation worked out from a table of all distances, and compared under every plan.

use fastrand::Rng;
use top_runtime::{AnyRelation, Definition, Float, Keep, Policy, Result};

use crate::support::{closest, under};

pub type List = Vec<(u32, f64)>;

pub const POLICIES: [Policy; 7] = [
    Policy::Forced(Definition::Dense),
    Policy::Auto,
    Policy::Paper,
    Policy::Forced(Definition::Hierarchy),
    Policy::Forced(Definition::Twins),
    Policy::Forced(Definition::Pivots),
    Policy::Forced(Definition::Slices),
];

pub fn lists<F: Float>(relation: &AnyRelation<F>) -> Result<Vec<List>> {
    let pairs = relation.pairs()?;
    let list = |query| {
        let (targets, distances) = pairs.of(query);
        targets.iter().copied().zip(distances.iter().map(|distance| distance.to_f64())).collect()
    };
    Ok((0..pairs.queries()).map(list).collect())
}

/// Every allowed pair, under the dense plan.
pub fn table<'a, F: Float>(relation: impl Fn(Keep) -> AnyRelation<'a, F> + Sync) -> Vec<List> {
    under(POLICIES[0], || lists(&relation(Keep::Within { r: f64::INFINITY }))).0.unwrap()
}

pub fn kept(all: &List, keep: Keep) -> List {
    let mut list = all.clone();
    match keep {
        Keep::Closest { k, within } => {
            list.retain(|pair| pair.1 <= within);
            list.sort_by(|a, b| a.1.total_cmp(&b.1));
            list.truncate(k);
        }
        Keep::Farthest { k } => {
            list.sort_by(|a, b| b.1.total_cmp(&a.1));
            list.truncate(k);
        }
        Keep::Within { r } => list.retain(|pair| pair.1 <= r),
        Keep::Beyond { r } => list.retain(|pair| pair.1 > r),
        Keep::LowerBound | Keep::UpperBound => {}
    }
    list
}

/// Every relation but the bounds, with radii that some pair lies exactly on.
pub fn keeps(table: &[List], random: &mut Rng) -> [Keep; 7] {
    let mut radius = |rank: usize| {
        let list = table.get(random.usize(..table.len().max(1)));
        list.and_then(|list| kept(list, closest(rank)).pop()).map_or(0.0, |pair| pair.1)
    };
    let [near, middle, far] = [4, 30, usize::MAX].map(&mut radius);
    [
        closest(1),
        closest([2, 7, 50, 1 << 40][random.usize(..4)]),
        Keep::Closest { k: 3, within: near },
        Keep::Farthest { k: random.usize(1..5) },
        Keep::Within { r: near },
        Keep::Within { r: middle },
        Keep::Beyond { r: [middle, far][random.usize(..2)] },
    ]
}

/// Checks the pairs and counts of every relation under every plan against `table`.
pub fn check<'a, F: Float>(
    case: &str,
    table: &[List],
    random: &mut Rng,
    relation: impl Fn(Keep) -> AnyRelation<'a, F> + Sync,
) {
    for keep in keeps(table, random) {
        let expected: Vec<_> = table.iter().map(|all| kept(all, keep)).collect();
        let counts: Vec<_> = expected.iter().map(|list| list.len() as u32).collect();
        for policy in POLICIES {
            let read = || {
                Ok::<_, top_runtime::Error>((
                    lists(&relation(keep))?,
                    relation(keep).count_by_query()?,
                ))
            };
            let found = under(policy, read)
                .0
                .unwrap_or_else(|error| panic!("{case} {keep:?} {policy:?}: {error}"));
            for (query, list) in expected.iter().enumerate() {
                assert_eq!(found.0[query], *list, "{case} {keep:?} {policy:?}, query {query}");
            }
            assert_eq!(found.1, counts, "{case} {keep:?} {policy:?}");
        }
    }
}

pub fn check_bounds<'a, F: Float>(
    case: &str,
    table: &[List],
    relation: impl Fn(Keep) -> AnyRelation<'a, F>,
) {
    let [low, high] =
        [Keep::LowerBound, Keep::UpperBound].map(|keep| lists(&relation(keep)).unwrap().concat());
    assert_eq!([low.len(), high.len()], [table.concat().len(); 2], "{case}");
    for ((low, exact), high) in low.iter().zip(table.concat()).zip(high) {
        assert!(
            low.0 == exact.0 && low.1 <= exact.1 && exact.1 <= high.1,
            "{case}: {low:?} {exact:?} {high:?}"
        );
    }
}
