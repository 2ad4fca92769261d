//! The choice of a landmark definition.

mod definition;

use std::fmt;

use crate::{Bytes, Keep, Result, search::Job, simd::Real};
pub use definition::{Category, Definition, Policy};

/// The sizes and settings that a plan is made for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    /// The number of queries.
    pub queries: usize,
    /// The number of targets.
    pub targets: usize,
    /// The number of coordinates of a point.
    pub dim: usize,
    /// The size of a coordinate: 4 or 8.
    pub float_bytes: usize,
    /// The relation.
    pub keep: Keep,
    /// Whether a point is barred from being its own neighbor.
    pub distinct: bool,
    /// Whether each query has just the target of its own row.
    pub paired: bool,
    /// Whether queries and targets are one set.
    pub self_join: bool,
    /// The bytes of working memory allowed.
    pub budget: usize,
    /// How to choose.
    pub policy: Policy,
    /// The number of machines.
    pub nodes: usize,
}

impl Shape {
    pub(crate) fn plans_like(&self, other: &Self) -> bool {
        self == other
    }
}

/// A problem at its first search, when its sizes and data are known.
pub struct Problem {
    shape: Shape,
}

pub(crate) struct Sampler<'a, F: Real>(#[allow(dead_code)] Job<'a, F>);

impl<'a, F: Real> Sampler<'a, F> {
    pub fn new(job: Job<'a, F>) -> Self {
        Self(job)
    }
}

impl Problem {
    pub(crate) fn sampled<F: Real>(shape: Shape, _: &Sampler<F>) -> Self {
        Self { shape }
    }
}

/// How many landmarks a plan has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Landmarks {
    /// Low-level landmarks among the queries.
    pub query: usize,
    /// Low-level landmarks among the targets.
    pub target: usize,
    /// Top-level landmarks, each standing for a group of the others.
    pub top: usize,
}

/// A landmark definition, configured for one problem. It displays as a short explanation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// The category that it was chosen for.
    pub category: Category,
    /// What serves as landmarks.
    pub definition: Definition,
    /// How many there are.
    pub landmarks: Landmarks,
    /// How many distances and bounds it stores.
    pub bounds: usize,
    /// The most working memory that it uses, in bytes.
    pub memory: usize,
    /// Why it won.
    pub reason: String,
    /// The other candidates, and why each lost.
    pub rivals: Vec<(Definition, String)>,
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Landmarks { query, target, top } = self.landmarks;
        writeln!(f, "plan {}: {}", self.definition, self.reason)?;
        writeln!(f, "  landmarks: {query} query, {target} target, {top} top-level")?;
        write!(f, "  memory: at most {}, with {} stored bounds", Bytes(self.memory), self.bounds)?;
        self.rivals.iter().try_for_each(|(rival, why)| write!(f, "\n  not {rival}: {why}"))
    }
}

/// Chooses and configures the landmark definition for a problem of `category`.
pub fn pick_landmark_def(category: Category, problem: &Problem) -> Result<Plan> {
    let _ = problem.shape;
    let (landmarks, reason) = (Landmarks::default(), "it is the only kernel".into());
    Ok(Plan {
        category,
        definition: Definition::Dense,
        landmarks,
        bounds: 0,
        memory: 0,
        reason,
        rivals: Vec::new(),
    })
}
