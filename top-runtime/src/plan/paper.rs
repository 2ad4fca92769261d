//! Policy `paper`: Figure 9 of the TOP paper.

use super::{
    Category, Definition, Plan, Shape,
    configure::{configure, with_landmarks},
};
use crate::Bytes;

/// From this many dimensions, a distance is so dear that a bound for each pair pays.
const ONE_LEVEL_FROM_DIM: usize = 1000;
/// Tset needs the targets to be fewer than the queries divided by this.
const TSET_RATIO: usize = 100;

/// One of the figure's questions, with its answer in words.
struct Rule {
    holds: bool,
    why: String,
}

pub fn choose(category: Category, shape: &Shape) -> Plan {
    use Definition::*;
    // A family is indexed by the answers to its two rules.
    let (family, rules) = match category {
        Category::Fixed => {
            let family =
                [[OneLevelOneMark, OneLevelTwoMarks], [TwoLevelsOneMark, TwoLevelsTwoMarks]];
            let levels = distributed(shape);
            let marks = two_marks(family[usize::from(levels.holds)][0], shape);
            (family, [levels, marks])
        }
        Category::TargetMoves | Category::QueryMoves => {
            let family = match category {
                Category::TargetMoves => [[Tghost, Tghost2L], [TsetTghost, TsetTghost2L]],
                _ => [[Qghost, Qghost2L], [TsetQghost, TsetQghost2L]],
            };
            let target_set = few_targets(shape);
            let levels = two_levels(family[usize::from(target_set.holds)][0], category, shape);
            (family, [target_set, levels])
        }
        Category::BothMove | Category::SelfMoves => {
            let both = Rule { holds: false, why: "both sets have ghosts".into() };
            ([[TQghost2M, TQghost2L2M]; 2], [both, two_levels(TQghost2M, category, shape)])
        }
    };
    let [row, column] = [0, 1].map(|rule| usize::from(rules[rule].holds));
    let mut plan = configure(family[row][column], category, shape);
    plan.reason = format!("{}, and {}", rules[0].why, rules[1].why);
    plan.rivals.push((family[row][1 - column], rules[1].why.clone()));
    if family[0] != family[1] {
        plan.rivals.extend(family[1 - row].map(|rival| (rival, rules[0].why.clone())));
    }
    if category == Category::TargetMoves {
        plan.rivals.push((Tset, "the paper uses it only ahead of ghosts".into()));
    }
    plan
}

fn distributed(shape: &Shape) -> Rule {
    let holds = shape.nodes > 1;
    Rule {
        holds,
        why: if holds {
            format!("it runs on {} machines", shape.nodes)
        } else {
            "it runs on one machine".into()
        },
    }
}

fn two_marks(one_mark: Definition, shape: &Shape) -> Rule {
    // The figure asks what the budget allows, even beyond the number of landmarks that would be made.
    let wanted = (shape.queries as f64).sqrt().ceil() as usize;
    let plan = with_landmarks(one_mark, Category::Fixed, shape, wanted.max(1));
    let more = if shape.nodes > 1 { 0 } else { wanted.saturating_sub(plan.landmarks.target) };
    let holds = plan.memory.saturating_add(more * shape.queries * shape.float_bytes) > shape.budget;
    let verb = if holds { "cannot" } else { "can" };
    Rule {
        holds,
        why: format!("the budget {verb} hold each query's distance to √|Q| = {wanted} landmarks"),
    }
}

fn few_targets(shape: &Shape) -> Rule {
    let holds = shape.targets * TSET_RATIO < shape.queries;
    Rule { holds, why: format!("|T| is {} 1% of |Q|", if holds { "under" } else { "at least" }) }
}

fn two_levels(one_level: Definition, category: Category, shape: &Shape) -> Rule {
    let needs = with_landmarks(one_level, category, shape, usize::MAX).memory;
    let (holds, why) = match () {
        () if needs > shape.budget => {
            (true, format!("a bound for each pair needs {}", Bytes(needs)))
        }
        () if shape.dim < ONE_LEVEL_FROM_DIM => {
            (true, format!("there are under {ONE_LEVEL_FROM_DIM} dimensions"))
        }
        () => (false, format!("a bound for each pair fits and pays in {} dimensions", shape.dim)),
    };
    Rule { holds, why }
}
