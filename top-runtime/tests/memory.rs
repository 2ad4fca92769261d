//! The memory budget holds, by a counting allocator. One test, so that nothing else allocates meanwhile.

#[allow(dead_code, reason = "the other suite uses the rest")]
#[path = "runtime/support.rs"]
mod support;

use peak_alloc::PeakAlloc;
use support::{Kind, Set, closest, lloyd, policies, routed};
use top_runtime::{
    Category, Cell, Definition, Error, Euclidean, GIB, Keep, Kernel, Options, Plan, Points, Policy,
    Relation, Result, take_mapped_peak, within,
};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// A large array may be rounded up to a huge page.
fn held(bytes: usize) -> usize {
    if bytes < 384 << 10 { bytes } else { bytes.next_multiple_of(2 << 20) }
}

/// Runs `job`, which returns the size of its result, and checks that all else stays within
/// `budget`. Large arrays are mapped rather than allocated; the two peaks are added.
fn within_budget(
    name: &str,
    policy: Policy,
    budget: usize,
    job: impl FnOnce() -> Result<usize> + Send,
) -> Result<Plan> {
    HEAP.reset_peak_usage();
    take_mapped_peak();
    let before = HEAP.current_usage() + take_mapped_peak();
    let (result, mut report) =
        Options { policy, memory: Some(budget), threads: Some(2), ..Options::default() }
            .run(job)?;
    let working = (HEAP.peak_usage() + take_mapped_peak() - before).saturating_sub(result?);
    let plan = report.relations.remove(0).plan;
    assert!(working <= budget, "{name} under {policy:?} used {working} bytes of {budget}: {plan}");
    Ok(plan)
}

/// Each plan runs within the very memory that it claims.
fn claims_hold(name: &str, job: impl Fn() -> Result<usize> + Sync) {
    for policy in policies() {
        let plan = within_budget(name, policy, 4 * GIB, &job).unwrap();
        within_budget(name, Policy::Forced(plan.definition), plan.memory, &job).unwrap();
    }
}

fn pairs(queries: &Points<f32>, targets: &Points<f32>, keep: Keep) -> Result<usize> {
    let pairs = Relation::new(queries, targets, &Euclidean, keep)?.pairs()?;
    Ok(2 * held(4 * pairs.len()) + pairs.per_query().map_or(8 * queries.len(), |_| 0))
}

/// Drifting particles in a periodic cell, with room for all their lists and with room for none.
fn claims_hold_for_lists(start: &Points<f32>) {
    let space = Euclidean.periodic(&Cell::cube(1.0, 3).unwrap());
    let drift = || {
        let (kernel, mut x) = (Kernel::new("near"), start.clone());
        for _ in 0..4 {
            x.as_mut_slice()[0] += 1e-4;
            let near = routed(&kernel, Category::SelfMoves, within(&x, &x, &space, 0.1)?);
            near.sum_deltas(f64::sqrt)?;
            near.count()?;
        }
        Ok(4 * size_of_val(x.as_slice()))
    };
    for budget in [GIB, 21_000_000] {
        let plan = within_budget("particles", Policy::Auto, budget, drift).unwrap();
        assert_eq!(plan.definition, Definition::Verlet);
    }
}

#[test]
fn working_memory_stays_within_the_budget() {
    Options::warm_up();
    let random = &mut fastrand::Rng::with_seed(0);
    for (len, dim, r) in [(12_000, 3, 0.2), (2500, 80, 3.3)] {
        let (queries, targets): (Set<f32>, Set<f32>) =
            (Kind::Clusters.sample(len, dim, random), Kind::Clusters.sample(1500, dim, random));
        let centers = Points::new(targets.as_slice()[..100 * dim].to_vec(), dim).unwrap();
        claims_hold("closest", || pairs(&queries, &targets, closest(60)));
        claims_hold("within", || pairs(&queries, &targets, Keep::Within { r }));
        claims_hold("k-means", || {
            lloyd(&queries, centers.clone(), 3).map(|_| 8 * len + 100 * (dim + 1) * 32)
        });
    }

    let gas: Set<f32> = Kind::Noise.sample(20_000, 3, random);
    claims_hold_for_lists(&gas);

    let square: Set<f64> = Kind::Noise.sample(50_000, 2, random);
    let everything = || within(&square, &square, &Euclidean.distinct(), 2.0)?.count().map(|_| 0);
    within_budget("counting", Policy::Auto, 64_000_000, everything).unwrap();
    let near = || {
        top_runtime::within(&square, &square, &Euclidean, 0.05)?
            .sum_by_query(1, |_, terms| terms.fill(1.0))
            .map(|sums| 8 * sums.len())
    };
    within_budget("summing", Policy::Auto, 16_000_000, near).unwrap();

    let (data, centers): (Set<f64>, Set<f64>) =
        (Kind::Noise.sample(200_000, 2, random), Kind::Noise.sample(5000, 2, random));
    let roomy = lloyd(&data, centers.clone(), 2).unwrap();
    let same = || {
        lloyd(&data, centers.clone(), 2)
            .map(|tight| assert!(tight == roomy))
            .map(|()| 2 * (held(4 * 200_000) + held(8 * 200_000)))
    };
    within_budget("large k-means", Policy::Auto, 24_000_000, same).unwrap();
    let unfit =
        within_budget("large k-means", Policy::Forced(Definition::Tghost), 24_000_000, same);
    assert!(matches!(unfit, Err(Error::OverBudget { .. })));
}
