//! Figure 9, the storage and landmark distances of section 4.2.1, and the choices of `auto`.

use fastrand::Rng;
use top_runtime::{
    Category::{self, *},
    Definition::{self, *},
    Error, Euclidean, GIB, Kernel, Landmarks, MIB, Plan, Policy, RelationReport, Result, Shape,
    pick_landmark_def,
};

use crate::support::{Kind, Set, closest, routed, set, under};

fn shape(queries: usize, targets: usize, dim: usize) -> Shape {
    let (keep, policy) = (closest(1), Policy::Paper);
    Shape {
        queries,
        targets,
        dim,
        float_bytes: 4,
        keep,
        distinct: false,
        paired: false,
        periodic: false,
        self_join: false,
        budget: 4 * GIB,
        policy,
        nodes: 1,
    }
}

fn pick(category: Category, shape: Shape) -> Result<Plan> {
    pick_landmark_def(category, &shape.into())
}

#[test]
fn policy_paper_is_figure_9() {
    let (small, wide) = (shape(100_000, 500, 8), shape(10_000, 10_000, 1000));
    let tight =
        |shape: Shape| Shape { budget: if shape.dim > 2 { 400 } else { 160 } * MIB, ..shape };
    let rows = [
        (Fixed, shape(250_000, 10_000, 2), OneLevelOneMark),
        (Fixed, tight(shape(250_000, 10_000, 2)), OneLevelTwoMarks),
        (Fixed, Shape { nodes: 4, ..small }, TwoLevelsOneMark),
        (Fixed, Shape { nodes: 200, ..tight(shape(250_000, 10_000, 2)) }, TwoLevelsTwoMarks),
        (TargetMoves, small, TsetTghost2L),
        (TargetMoves, Shape { targets: 1000, ..small }, Tghost2L),
        (TargetMoves, Shape { dim: 1000, ..small }, TsetTghost),
        (TargetMoves, wide, Tghost),
        (TargetMoves, Shape { dim: 999, ..wide }, Tghost2L),
        (TargetMoves, tight(wide), Tghost2L),
        (QueryMoves, small, TsetQghost2L),
        (QueryMoves, Shape { dim: 1000, ..small }, TsetQghost),
        (QueryMoves, wide, Qghost),
        (QueryMoves, tight(wide), Qghost2L),
        (BothMove, wide, TQghost2M),
        (BothMove, tight(wide), TQghost2L2M),
        (SelfMoves, small, TQghost2L2M),
    ];
    for (category, shape, expected) in rows {
        let plan = pick(category, shape).unwrap();
        assert_eq!(plan.definition, expected, "{category:?}, {shape:?}");
        assert!(plan.memory <= shape.budget && !plan.rivals.is_empty());
    }
}

#[test]
fn configure_gives_the_papers_counts_or_what_fits() {
    let landmarks = |category, shape| pick(category, shape).unwrap().landmarks;
    let join = shape(250_000, 10_000, 2);
    assert_eq!(landmarks(Fixed, join), Landmarks { query: 0, target: 200, top: 0 });
    assert_eq!(
        landmarks(Fixed, Shape { budget: 160 * MIB, ..join }),
        Landmarks { query: 1000, target: 200, top: 0 }
    );
    assert_eq!(landmarks(Fixed, Shape { nodes: 4, ..join }).top, 4);
    assert_eq!(
        landmarks(TargetMoves, shape(200_000, 625, 2)),
        Landmarks { query: 0, target: 625, top: 53 }
    );
    assert!(landmarks(TargetMoves, Shape { budget: 40 * MIB, ..shape(200_000, 625, 2) }).top < 53);
    let forced = Shape { policy: Policy::Forced(Tghost), budget: 40 * MIB, ..join };
    assert!(matches!(pick(TargetMoves, forced), Err(Error::OverBudget { plan: "Tghost", .. })));
}

const M: usize = 1600;
const N: usize = 400;

/// The report on `searches` searches, with the targets shifted a little before each.
fn searched(definition: Definition, searches: usize) -> RelationReport {
    let (random, kernel) = (&mut Rng::with_seed(0), Kernel::new("nearest"));
    let (queries, targets): (Set<f32>, Set<f32>) =
        (Kind::Clusters.sample(M, 3, random), Kind::Clusters.sample(N, 3, random));
    let (_, mut report) = under(Policy::Forced(definition), || {
        for step in 0..searches {
            let targets = set(
                targets.as_slice().iter().map(|&value| f64::from(value) + 0.002 * step as f64),
                3,
            );
            routed(
                &kernel,
                TargetMoves,
                top_runtime::closest(&queries, &targets, &Euclidean, 1).unwrap(),
            )
            .pairs()
            .unwrap();
        }
    });
    report.relations.remove(0)
}

#[test]
fn spatial_definitions_store_and_compute_what_the_paper_says() {
    let (zq, zt, top) = (80, 40, 6);
    for (definition, landmarks, stored) in [
        (OneLevelOneMark, Landmarks { query: 0, target: zt, top: 0 }, M * zt + N),
        (OneLevelTwoMarks, Landmarks { query: zq, target: zt, top: 0 }, M + N + zq * zt),
        (TwoLevelsOneMark, Landmarks { query: 0, target: zt, top }, M * top + zt + N),
        (TwoLevelsTwoMarks, Landmarks { query: zq, target: zt, top }, M + N + zt + zq * top),
    ] {
        let report = searched(definition, 1);
        assert_eq!(
            (report.plan.definition, report.plan.landmarks, report.plan.bounds),
            (definition, landmarks, stored)
        );
        // A second level is measured only under the top-level landmarks that are not ruled out.
        let on_demand = report.work.landmark_distances as usize - stored;
        assert!(
            if landmarks.top == 0 { on_demand == 0 } else { (1..M * zt / 2).contains(&on_demand) },
            "{definition}: {on_demand}"
        );
        // Five Lloyd rounds and an assignment, of which one distance a point is a landmark distance.
        let clustered =
            6 * (N * zt + M * landmarks.query) - N - M * usize::from(landmarks.query > 0);
        assert!(
            (clustered..=clustered + 6 * 48 * landmarks.top)
                .contains(&(report.work.setup_distances as usize)),
            "{definition}"
        );
        assert!(report.pruned() > 0.6, "{definition} prunes {}", report.pruned());
    }
}

#[test]
fn temporal_definitions_store_and_compute_what_the_paper_says() {
    let (groups, drifts, target_set) = (40, N, M + N * N);
    for (definition, stored, computed) in [
        (Tghost, M * N, drifts),
        (Tghost2L, M * groups, drifts),
        (Tset, N * N, target_set),
        (TsetTghost, M * N + N * N, drifts + target_set),
        (TsetTghost2L, M * groups + N * groups, drifts + target_set),
    ] {
        let (first, both) = (searched(definition, 1), searched(definition, 2));
        assert_eq!((both.plan.definition, both.plan.bounds), (definition, stored));
        assert_eq!(
            (both.work.landmark_distances - first.work.landmark_distances) as usize,
            computed,
            "{definition}"
        );
        assert!((both.work.distances - first.work.distances) < (M * N / 5) as u64, "{definition}");
    }
}

#[test]
fn auto_looks_at_the_data() {
    let choice = |kind: Kind, queries: usize, dim: usize, category| {
        let random = &mut Rng::with_seed(0);
        let (queries, targets) = (
            kind.sample::<f32>(queries, dim, random),
            kind.sample(if category == TargetMoves { 500 } else { 20_000 }, dim, random),
        );
        routed(
            &Kernel::new("r"),
            category,
            top_runtime::closest(&queries, &targets, &Euclidean, 1).unwrap(),
        )
        .plan()
        .unwrap()
        .definition
    };
    assert_eq!(choice(Kind::Noise, 20_000, 2, Fixed), Hierarchy);
    assert_eq!(choice(Kind::Noise, 20_000, 128, Fixed), Twins);
    assert_eq!(choice(Kind::Noise, 20_000, 256, TargetMoves), TwinGhost);
    assert_eq!(choice(Kind::Noise, 20_000, 2, TargetMoves), TileGhost);
    assert_eq!(choice(Kind::Noise, 20_000, 3, QueryMoves), QueryGhost);
    assert_eq!(choice(Kind::Noise, 1, 64, Fixed), Dense);
    assert_eq!(choice(Kind::TightAndFar, 20_000, 64, Fixed), Hierarchy);
}

#[test]
fn plans_are_forced_by_name() {
    assert_eq!("tset+tghost2l".parse(), Ok(Policy::Forced(TsetTghost2L)));
    assert!(
        "kd".parse::<Policy>().unwrap_err().to_string().contains("auto, paper, dense, hierarchy")
    );
}
