//! From a definition's name to its landmarks, kernel and memory: the paper's `configure`.

use super::{Category, Definition, Landmarks, Plan, Shape};
use crate::{
    Keep,
    buffer::footprint,
    index::clusters::paper_landmarks,
    kernels::{Marks, Setting, verlet_bytes},
    sums::RUNNING_BYTES,
    tuning::tile_group_size,
    twins::panel_width,
};

/// The paper's number of top-level landmarks over `len` ghosts: the geometric mean of the best
/// number for spatial reuse and the best for temporal reuse.
pub fn top_landmarks(len: usize) -> usize {
    ((2.0 * (len as f64).sqrt() * len as f64 / 10.0).sqrt().round() as usize).max(1)
}

/// `definition` with its usual number of landmarks, or with as many as the budget allows. If even
/// one is too many, the plan's memory exceeds the budget.
pub fn configure(definition: Definition, category: Category, shape: &Shape) -> Plan {
    let mut plan = with_landmarks(definition, category, shape, usize::MAX);
    let mut most = plan.landmarks.target.max(plan.landmarks.query);
    while plan.memory > shape.budget && most > 1 {
        most = most * 7 / 8;
        plan = with_landmarks(definition, category, shape, most);
    }
    plan
}

/// `definition` with at most `most` landmarks on the level whose number is free.
pub fn with_landmarks(
    definition: Definition,
    category: Category,
    shape: &Shape,
    most: usize,
) -> Plan {
    use Definition::*;
    let (queries, targets) = (shape.queries.max(1), shape.targets.max(1));
    let over_targets = |group_size: usize| Landmarks {
        query: 0,
        target: targets,
        top: targets.div_ceil(group_size),
    };
    let balls = |two_levels: bool, two_marks: bool| {
        let (query, target) = (
            usize::from(two_marks) * paper_landmarks(queries).min(most),
            paper_landmarks(targets).min(most),
        );
        // One top-level landmark for each machine would leave a single machine nothing to rule out.
        let top = usize::from(two_levels)
            * if shape.nodes > 1 { shape.nodes.min(target) } else { target.isqrt() };
        let landmarks = Landmarks { query, target, top };
        (Setting::Balls { landmarks, ordered: true }, landmarks)
    };
    let ghost = |query_ghosts: bool, target_ghosts: bool, target_set: bool, two_levels: bool| {
        let group_size =
            if two_levels { targets.div_ceil(top_landmarks(targets).min(most)) } else { 1 };
        let landmarks = Landmarks {
            query: usize::from(query_ghosts) * queries,
            target: usize::from(target_ghosts || target_set) * targets,
            top: usize::from(two_levels) * targets.div_ceil(group_size),
        };
        (Setting::Ghost(Marks { query_ghosts, target_ghosts, target_set, group_size }), landmarks)
    };
    let (setting, landmarks) = match definition {
        Dense | Pivots | Slices | Bidirectional | Alt | Contraction | Labels => {
            (Setting::reference(shape), Landmarks::default())
        }
        Hierarchy => (
            Setting::Descent,
            Landmarks { query: 0, target: targets.div_ceil(8), top: targets.div_ceil(8) - 1 },
        ),
        Twins => (Setting::TwinScan, Landmarks { query: queries, target: targets, top: 0 }),
        TileGhost => {
            let group_size =
                tile_group_size(targets, shape.dim).max(targets.div_ceil(most).next_power_of_two());
            (Setting::TileGhost { group_size }, over_targets(group_size))
        }
        TwinGhost => {
            (Setting::TwinGhost, Landmarks { query: queries, ..over_targets(panel_width()) })
        }
        QueryGhost => (
            Setting::QueryGhost,
            Landmarks { query: queries, target: targets.div_ceil(8), top: targets.div_ceil(8) - 1 },
        ),
        Verlet => {
            let rest =
                Setting::Verlet { bytes: 0 }.size(shape).1 + around_the_kernel(category, shape);
            let bytes = verlet_bytes(shape, shape.budget.saturating_sub(rest));
            (Setting::Verlet { bytes }, Landmarks { query: queries, target: targets, top: 0 })
        }
        OneLevelOneMark => balls(false, false),
        OneLevelTwoMarks => balls(false, true),
        TwoLevelsOneMark => balls(true, false),
        TwoLevelsTwoMarks => balls(true, true),
        Tghost | Tghost2L => ghost(false, true, false, definition == Tghost2L),
        Tset => ghost(false, false, true, false),
        TsetTghost | TsetTghost2L => ghost(false, true, true, definition == TsetTghost2L),
        Qghost | Qghost2L => ghost(true, false, false, definition == Qghost2L),
        TsetQghost | TsetQghost2L => ghost(true, false, true, definition == TsetQghost2L),
        TQghost2M | TQghost2L2M => ghost(true, true, false, definition == TQghost2L2M),
    };
    let (bounds, memory) = setting.size(shape);
    let memory = memory.saturating_add(around_the_kernel(category, shape));
    Plan {
        category,
        definition,
        landmarks,
        bounds,
        memory,
        reason: String::new(),
        rivals: Vec::new(),
        setting: Some(setting),
    }
}

/// The counts of a ragged result, or what a loop needs to keep its sums running. The sums
/// themselves are a result.
fn around_the_kernel(category: Category, shape: &Shape) -> usize {
    let labels = footprint(4 * shape.queries);
    if category == Category::Fixed || !shape.labels() {
        let even = matches!(
            shape.keep,
            Keep::Closest { within: f64::INFINITY, .. } | Keep::Farthest { .. }
        );
        return if even && !(shape.distinct && shape.queries > shape.targets) {
            0
        } else {
            4 * shape.queries
        };
    }
    2 * labels + footprint(shape.float_bytes * shape.queries) + RUNNING_BYTES
}
