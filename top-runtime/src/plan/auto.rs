//! Policy `auto`: the plan with the least estimated work that fits the budget.

use super::{
    Category, Definition, Plan, Shape,
    configure::configure,
    cost::Costs,
    sample::{Sample, Visits},
};
use crate::{
    Bytes, Keep,
    tuning::{EXPECTED_SEARCHES, FIRST_TRIAL, TRIAL_SHARE},
    twins,
};

pub fn choose(category: Category, shape: &Shape, sample: Option<&dyn Sample>) -> Plan {
    use Definition::*;
    let costs = Costs::new(category, shape);
    let applies = |name: &Definition| match name {
        _ if shape.targets == 1 => *name == Dense,
        Twins | TwinGhost if shape.dim > twins::MAX_DIM => false,
        TileGhost | TwinGhost => category == Category::TargetMoves && shape.labels(),
        QueryGhost => {
            category == Category::QueryMoves && matches!(shape.keep, Keep::Closest { .. })
        }
        _ => true,
    };
    let names =
        [Dense, Hierarchy, Twins, TileGhost, TwinGhost, QueryGhost].into_iter().filter(applies);
    let (mut plans, too_large): (Vec<_>, Vec<_>) = names
        .map(|name| configure(name, category, shape))
        .partition(|plan| plan.memory <= shape.budget || plan.definition == Dense);
    let cost = |plan: &Plan, visits: Visits, doubts: f64| match plan.definition {
        Hierarchy => costs.descent(visits),
        Twins => costs.twin_scan(doubts),
        TileGhost => costs.tile_ghost(visits, plan.landmarks.top as f64),
        TwinGhost => costs.twin_ghost(visits, doubts),
        QueryGhost => costs.query_ghost(visits),
        _ => costs.dense(),
    };
    let cheapest = |among: &[Definition], visits, doubts| {
        let among = plans.iter().filter(|plan| among.contains(&plan.definition));
        among.map(|plan| cost(plan, visits, doubts)).fold(f64::INFINITY, f64::min)
    };
    let (boxed, twinned) = ([Hierarchy, TileGhost, QueryGhost], [Twins, TwinGhost]);

    // Boxes start from their worst case and twins from their best, so a trial can only favor boxes.
    let (mut visits, mut doubts) = (costs.visits_in_noise(), 1.5 * shape.k().unwrap_or(0) as f64);
    if let Some(sample) = sample {
        if cheapest(&twinned, visits, doubts) < costs.dense().min(cheapest(&boxed, visits, doubts))
        {
            doubts = sample.twin_doubts((shape.queries * shape.targets / 4000).clamp(64, 1024));
        }
        let rival = |visits: Visits| costs.dense().min(cheapest(&twinned, visits, doubts));
        let win = |visits| cheapest(&boxed, visits, doubts) < rival(visits);
        let least = 32f64.max(2.0 * shape.k().unwrap_or(0) as f64).min(visits.targets);
        if win(Visits { targets: least, boxes: 16.0 }) {
            let searches = if category == Category::Fixed { 1.0 } else { EXPECTED_SEARCHES };
            visits = try_descents(
                shape,
                &costs,
                sample,
                TRIAL_SHARE * searches * rival(visits),
                visits,
                win,
            );
            visits.targets = visits.targets.max(least);
        }
    }

    plans.sort_by(|a, b| cost(a, visits, doubts).total_cmp(&cost(b, visits, doubts)));
    let mut plan = plans.remove(0);
    let least = cost(&plan, visits, doubts).max(1.0);
    plan.reason = match plan.definition {
        Dense => "no landmarks would repay their cost".into(),
        Hierarchy | TileGhost | QueryGhost => format!(
            "boxes leave a query at most about {:.0} of {} targets",
            visits.targets, shape.targets
        ),
        _ => {
            format!("twins leave a query about {:.0} of {} targets", doubts.max(1.0), shape.targets)
        }
    };
    let dearer = |rival: &Plan| {
        (
            rival.definition,
            format!("an estimated {:.1} times the work", cost(rival, visits, doubts) / least),
        )
    };
    plan.rivals.extend(plans.iter().map(dearer));
    let unfit = |rival: &Plan| {
        (
            rival.definition,
            format!("it needs {}, over the budget of {}", Bytes(rival.memory), Bytes(shape.budget)),
        )
    };
    plan.rivals.extend(too_large.iter().map(unfit));
    plan
}

/// Descends ever larger samples, and extends the growth between the last two to the whole set,
/// until boxes `win`, prove useless, or have used their `allowance`.
fn try_descents(
    shape: &Shape,
    costs: &Costs,
    sample: &dyn Sample,
    mut allowance: f64,
    worst: Visits,
    win: impl Fn(Visits) -> bool,
) -> Visits {
    let (mut estimate, mut last) = (worst, None::<(usize, Visits)>);
    let mut size = FIRST_TRIAL.min(shape.targets);
    while !win(estimate) {
        let visited = last.map_or(size as f64, |(_, visits)| 4.0 * visits.targets);
        allowance -= costs.trial(size as f64, visited);
        if allowance < 0.0 || last.is_some_and(|(tried, _)| tried == size) {
            break;
        }
        let visits = sample.descent(size);
        let growth = last.map_or(1.0, |(tried, before)| {
            (visits.targets / before.targets).max(1.0).log(size as f64 / tried as f64)
        });
        let factor = (shape.targets as f64 / size as f64)
            .powf(growth.min(1.0))
            .min(worst.targets / visits.targets.max(1.0));
        estimate = Visits { targets: visits.targets * factor, boxes: visits.boxes * factor };
        if last.is_some() && visits.targets > 0.8 * size as f64 {
            break;
        }
        (last, size) = (Some((size, visits)), (4 * size).min(shape.targets));
    }
    estimate
}
