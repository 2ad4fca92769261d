//! Policy `auto`: the cheapest plan, its preparation included.
//!
//! Each step up is taken only if the searches would cost more without it. What earlier searches of
//! the graph have cost counts toward that, so that many small ones end up prepared too.

use std::sync::Arc;

use super::{
    Demand,
    cost::{CONTRACTION, LABEL_ENTRY, label_size},
};
use crate::{
    Definition, Plan, Result,
    graph::{
        adjacency::{BACKWARD, FORWARD},
        hierarchy::STEP_COST,
        landmarks::Landmarks,
        lists,
        prepared::Prepared,
        task::Method,
    },
};

const NOT_REPAID: &str = "so few searches would not repay preparing it";
/// Where searches from both ends cover a good part of the graph, landmarks spare this much.
const ALT_GAIN: f64 = 8.0;
/// Trips that cost as much as so many searches of the whole graph repay a hierarchy with a core.
/// Fewer repay none, and more a whole one.
const CORE_SWEEPS: std::ops::Range<f64> = 5.0..200.0;

struct Contest<'a> {
    demand: &'a Demand<'a>,
    known: Prepared,
    best: Method,
    /// Of the searches by `best`.
    cost: f64,
    /// The vertices that it settles for one row.
    settled: f64,
    rivals: Vec<(Definition, String)>,
}

pub(super) fn choose<'a>(demand: &'a Demand<'a>) -> Result<(Method, Plan)> {
    let known = demand.task.graph.prepared().clone();
    let best = Method::Sweeps(FORWARD);
    let mut contest =
        Contest { demand, known, best, cost: f64::INFINITY, settled: 0.0, rivals: Vec::new() };
    if !contest.start_prepared() {
        contest.start_unprepared();
    }
    if contest.known.changes && contest.known.hierarchy.is_none() {
        contest.try_landmarks();
    }
    if !contest.try_core() {
        contest.try_hierarchy();
    }
    contest.try_landmarks();
    let Contest { best, mut rivals, .. } = contest;
    let reason = match best {
        Method::Sweeps(FORWARD) => {
            "Dijkstra's algorithm from the queries costs less than any preparation"
        }
        Method::Sweeps(_) => "searching backward from the targets costs less than any preparation",
        Method::Bidirectional => "searching from both ends costs less than any preparation",
        Method::Alt(_) => "landmarks guide the searches, and last through changes of weight",
        Method::Contraction(ref hierarchy) if hierarchy.core() > 0 => &format!(
            "the trips repay a hierarchy up to a core of {} nodes, which they cross from both sides",
            hierarchy.core()
        ),
        Method::Contraction(_) => "the searches repay a hierarchy, in which each visits few nodes",
        Method::Labels(..) => "the searches repay labels, with which each reads short lists",
    };
    let (method, plan) = demand.plan(best, reason)?;
    rivals.retain(|(rival, _)| *rival != plan.definition);
    Ok((method, Plan { rivals, ..plan }))
}

impl Contest<'_> {
    fn lose(&mut self, definition: Definition, why: impl Into<String>) {
        self.rivals.retain(|(rival, _)| *rival != definition);
        self.rivals.push((definition, why.into()));
    }

    /// Takes a prepared method if it fits and its searches cost less.
    fn offer(&mut self, method: Method, (cost, settled): (f64, f64)) {
        let needs = self.demand.bytes(&method);
        if needs > self.demand.budget {
            return self.lose(method.definition(), self.demand.too_large(needs));
        }
        let (mut loser, mut worse) = (method, cost);
        if cost < self.cost {
            std::mem::swap(&mut loser, &mut self.best);
            (worse, self.cost, self.settled) = (self.cost, cost, settled);
        }
        if worse.is_finite() {
            let ratio = worse / self.cost.max(1.0);
            self.lose(
                loser.definition(),
                format!(
                    "its searches would cost about {ratio:.1} times as much as by {}",
                    self.best.definition()
                ),
            );
        }
    }

    fn enter(&mut self, method: Method) {
        let cost = self.demand.cost(&method);
        self.offer(method, cost);
    }

    /// With a hierarchy at hand, a trial of the plain searches would cost more than a few trips do.
    fn start_prepared(&mut self) -> bool {
        let hierarchy = self.known.hierarchy.clone().or(self.known.partial.clone());
        if let Some(hierarchy) = hierarchy.filter(|_| self.demand.task.paired) {
            self.enter(Method::Contraction(hierarchy));
        }
        if self.cost.is_finite() {
            for plain in [Definition::Dense, Definition::Bidirectional] {
                self.lose(plain, "the graph is prepared already");
            }
        }
        self.cost.is_finite()
    }

    fn start_unprepared(&mut self) {
        let (demand, task) = (self.demand, &self.demand.task);
        let is_guided = task.paired && self.known.landmarks.is_some();
        let first = match self.known.landmarks.clone() {
            Some(landmarks) if is_guided && demand.landmark_bytes() <= demand.budget => {
                self.lose(Definition::Bidirectional, "the graph has landmarks already");
                Method::Alt(landmarks)
            }
            _ if task.paired => demand.unprepared(),
            _ => Method::Sweeps(FORWARD),
        };
        // A trial of a handful of rows would be the search itself, so half a sweep each is assumed.
        let queries = task.ends[FORWARD].len();
        let searches = queries as f64 * demand.repeats;
        if searches <= 8.0 {
            let guided = if matches!(first, Method::Alt(_)) { ALT_GAIN } else { 1.0 };
            self.offer(
                first,
                (searches * demand.sweep_cost() / 2.0 / guided, task.graph.node_count() as f64),
            );
        } else {
            self.enter(first);
        }
        if demand.one_by_one {
            self.lose(Definition::Dense, "a search from one end visits more nodes");
        } else if task.paired {
            self.enter(Method::Sweeps(FORWARD));
        } else if task.ends[BACKWARD].len() < queries || lists::floods(task) {
            self.enter(Method::Sweeps(BACKWARD));
        } else {
            self.lose(Definition::Bidirectional, "there are no fewer targets to search from");
        }
    }

    /// Whether building something at the cost `price` is worth what it `saves`.
    fn repays(&self, price: f64, saves: f64, spent: f64) -> bool {
        self.demand.prepares && saves > 0.0 && saves + spent > price
    }

    /// Whether a hierarchy with a core was built for the trips.
    fn try_core(&mut self) -> bool {
        let (demand, sweeps) = (self.demand, self.cost / self.demand.sweep_cost());
        let is_far = 50.0 * self.settled >= demand.size().0 as f64;
        if !(demand.prepares
            && matches!(self.best, Method::Bidirectional)
            && is_far
            && CORE_SWEEPS.contains(&sweeps))
        {
            return false;
        }
        let Ok(hierarchy) = demand.hierarchy((2.0 * self.cost / STEP_COST) as u64, 2.0 * sweeps)
        else {
            return false;
        };
        // A node of the core has about twice the neighbors.
        let share = (2.0 * hierarchy.core() as f64 / demand.size().0 as f64).max(0.01);
        self.lose(Definition::Labels, NOT_REPAID);
        self.offer(
            Method::Contraction(hierarchy),
            (self.cost * share.min(0.9), self.settled * share),
        );
        true
    }

    fn try_hierarchy(&mut self) {
        let (demand, (nodes, arcs)) = (self.demand, self.demand.size());
        let price = CONTRACTION * (nodes + arcs) as f64;
        // A list of targets takes a climb from each, which a short sweep may undercut.
        let rows = demand.task.ends.iter().map(|ends| ends.len()).sum::<usize>() as f64;
        let saves = self.cost - 3000.0 * rows * demand.repeats;
        let hierarchy = match self.known.hierarchy.clone() {
            Some(hierarchy) => Ok(hierarchy),
            None if self.repays(price, saves, self.known.spent_unchanged) => {
                // At most half the searches' cost is risked, but a road map, once begun, is finished.
                let risked = ((saves + self.known.spent_unchanged) / 2.0).max(6.0 * price);
                let work = ((risked / STEP_COST) as u64).min(demand.most_work());
                demand.hierarchy(work, f64::INFINITY).map_err(|why| demand.explain(why))
            }
            None => Err(NOT_REPAID.into()),
        };
        let hierarchy = match hierarchy {
            Ok(hierarchy) => hierarchy,
            Err(why) => {
                self.lose(Definition::Contraction, why);
                return self.lose(Definition::Labels, "they are made from a hierarchy");
            }
        };
        if !matches!(&self.best, Method::Contraction(best) if Arc::ptr_eq(best, &hierarchy)) {
            self.enter(Method::Contraction(hierarchy.clone()));
        }
        if demand.wants_paths {
            return self.lose(Definition::Labels, "they give lengths, but no paths");
        }
        if self.known.labels.is_none() {
            let entries = 2.0 * nodes as f64 * label_size(&demand.task, &hierarchy);
            // A trip costs next to nothing with labels, and a list at least half.
            let saves = self.cost * if demand.task.paired { 0.98 } else { 0.5 };
            let least = demand.plain_bytes() + (6.0 * entries) as usize;
            if !self.repays(LABEL_ENTRY * entries, saves, self.known.spent_unchanged) {
                return self.lose(Definition::Labels, NOT_REPAID);
            } else if least > demand.budget {
                return self.lose(Definition::Labels, demand.too_large(least));
            }
        }
        match demand.labels(&hierarchy) {
            Ok(labels) => self.enter(labels),
            Err(needs) => self.lose(Definition::Labels, demand.too_large(needs)),
        }
    }

    fn try_landmarks(&mut self) {
        let demand = self.demand;
        let price = Landmarks::SWEEPS as f64 * demand.sweep_cost();
        let why = match self.best {
            Method::Alt(_) => return,
            _ if !demand.task.paired => "it serves only paired trips".into(),
            Method::Contraction(_) | Method::Labels(..) => "a hierarchy visits fewer nodes".into(),
            Method::Sweeps(_) => "trips with a common end share a search".into(),
            _ if demand.landmark_bytes() > demand.budget => {
                demand.too_large(demand.landmark_bytes())
            }
            _ if 50.0 * self.settled < demand.size().0 as f64 => {
                "searches from both ends meet soon anyway".into()
            }
            _ if self.repays(price, self.cost * (1.0 - 1.0 / ALT_GAIN), self.known.spent) => {
                return self.enter(Method::Alt(demand.task.graph.landmarks(false)));
            }
            _ => NOT_REPAID.to_owned(),
        };
        self.lose(Definition::Alt, why);
    }
}
