//! What the searches of a run did.

use std::ops::{Add, AddAssign};

use crate::Plan;

/// The work of a run. [`Options::run`](crate::Options::run) returns it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// One entry for each name of a relation, in order of first search.
    pub relations: Vec<RelationReport>,
    /// Each loop that ran, in the order they ended.
    pub loops: Vec<LoopReport>,
    /// Things that the user should know, each once.
    pub notes: Vec<String>,
}

/// The work of one relation, over all its searches.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RelationReport {
    /// The name of its [`Kernel`](crate::Kernel).
    pub name: String,
    /// Its latest plan.
    pub plan: Plan,
    /// The number of searches.
    pub searches: u64,
    /// The distances that brute force would compute.
    pub pairs: u64,
    /// The distances that were computed.
    pub work: Work,
}

/// How one loop ended.
#[derive(Clone, Debug, PartialEq)]
pub struct LoopReport {
    /// How many times its body began.
    pub iterations: u64,
    /// Whether its condition ended it, rather than its limit.
    pub converged: bool,
}

/// Distances computed, by kind. Every vector lane counts, used or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Work {
    /// From a query to a target.
    pub distances: u64,
    /// To or between landmarks, such as boxes, centers and ghosts.
    pub landmark_distances: u64,
    /// Between 8-bit twins.
    pub twin_distances: u64,
    /// In the Lloyd rounds that find the paper's landmarks.
    pub setup_distances: u64,
    /// Not distances, but the nodes of a graph that searches settled.
    pub vertices: u64,
}

impl AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        self.distances += other.distances;
        self.landmark_distances += other.landmark_distances;
        self.twin_distances += other.twin_distances;
        self.setup_distances += other.setup_distances;
        self.vertices += other.vertices;
    }
}

impl Add for Work {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self += other;
        self
    }
}

impl std::iter::Sum for Work {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

impl RelationReport {
    /// The share of brute force's distances that were skipped, from 0 to 1.
    pub fn pruned(&self) -> f64 {
        self.pairs.saturating_sub(self.work.distances) as f64 / self.pairs.max(1) as f64
    }
}

impl Report {
    /// Adds a note, unless it is there already.
    #[doc(hidden)]
    pub fn note(&mut self, note: &str) {
        if !self.notes.iter().any(|known| known == note) {
            self.notes.push(note.to_owned());
        }
    }

    /// `pairs` is absent when the work finishes a search that is already counted.
    pub(crate) fn add_search(&mut self, name: &str, plan: &Plan, pairs: Option<u64>, work: Work) {
        let (searches, pairs) = (u64::from(pairs.is_some()), pairs.unwrap_or(0));
        let Some(entry) = self.relations.iter_mut().find(|entry| entry.name == name) else {
            return self.relations.push(RelationReport {
                name: name.into(),
                plan: plan.clone(),
                searches,
                pairs,
                work,
            });
        };
        if entry.plan != *plan {
            entry.plan = plan.clone();
        }
        entry.searches += searches;
        entry.pairs = entry.pairs.saturating_add(pairs);
        entry.work += work;
    }
}
