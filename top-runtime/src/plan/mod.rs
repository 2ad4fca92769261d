//! The choice of a landmark definition.

mod auto;
mod configure;
mod cost;
mod definition;
mod paper;
mod particles;
mod sample;
mod shape;
mod study;

use std::fmt;

use crate::{Bytes, Error, Keep, Result, kernels::Setting, twins};
use configure::configure;
pub use definition::{Category, Definition, Policy};
use sample::Sample;
pub(crate) use sample::expected_pairs;
pub use shape::Shape;

/// A problem at its first search, when its sizes and data are known.
pub struct Problem<'a> {
    pub(crate) shape: Shape,
    /// The distance's own way to choose. Without one, it is Euclidean.
    pub(crate) planner: Option<&'a dyn Fn(Category) -> Result<Plan>>,
}

#[doc(hidden)]
impl From<Shape> for Problem<'_> {
    /// A problem without data, to plan ahead. Policy `auto` takes it for noise.
    fn from(shape: Shape) -> Self {
        Self { shape, planner: None }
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
    /// The kernel, if the distance is Euclidean.
    pub(crate) setting: Option<Setting>,
}

impl Plan {
    /// A plan with no landmarks, memory or rivals yet.
    pub(crate) fn new(category: Category, definition: Definition, reason: &str) -> Self {
        let (landmarks, reason, rivals) = (Landmarks::default(), reason.into(), Vec::new());
        Self {
            category,
            definition,
            landmarks,
            bounds: 0,
            memory: 0,
            reason,
            rivals,
            setting: None,
        }
    }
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
///
/// # Errors
///
/// [`Error::OverBudget`] if the policy leaves no plan that fits the memory budget.
pub fn pick_landmark_def(category: Category, problem: &Problem) -> Result<Plan> {
    let plan = match problem.planner {
        Some(planner) => planner(category)?,
        None => among_points(category, &problem.shape, None)?,
    };
    if plan.memory > problem.shape.budget {
        return Err(Error::OverBudget {
            plan: plan.definition.name(),
            needs: plan.memory,
            budget: problem.shape.budget,
        });
    }
    Ok(plan)
}

/// The plan for the Euclidean distance. It may exceed the budget.
pub(crate) fn among_points(
    category: Category,
    shape: &Shape,
    sample: Option<&dyn Sample>,
) -> Result<Plan> {
    let because = |definition, reason: &str| Plan {
        reason: reason.into(),
        ..configure(definition, category, shape)
    };
    Ok(match shape.policy {
        _ if let Some(reason) = shape.leaves_no_choice() => because(Definition::Dense, reason),
        _ if let Some(plan) = particles::choose(category, shape, sample) => plan,
        Policy::Auto => auto::choose(category, shape, sample),
        Policy::Paper => paper::choose(category, shape),
        Policy::Forced(Definition::Twins | Definition::TwinGhost) if shape.dim > twins::MAX_DIM => {
            return Err(Error::Invalid(format!(
                "twins have at most {} dimensions",
                twins::MAX_DIM
            )));
        }
        Policy::Forced(other) if !other.serves_euclidean() => Plan {
            reason: format!("{other} was forced, but does not serve this distance"),
            ..auto::choose(category, shape, sample)
        },
        Policy::Forced(Definition::TileGhost) if !shape.labels() => {
            because(Definition::Hierarchy, "tile-ghost was forced, but serves only closest(1)")
        }
        Policy::Forced(Definition::TwinGhost) if !shape.labels() => {
            because(Definition::Twins, "twin-ghost was forced, but serves only closest(1)")
        }
        Policy::Forced(Definition::QueryGhost) if !matches!(shape.keep, Keep::Closest { .. }) => {
            because(Definition::Hierarchy, "query-ghost was forced, but serves only closest")
        }
        Policy::Forced(Definition::Verlet) => because(
            Definition::Hierarchy,
            "verlet was forced, but in open space serves only `within`, in up to 3 dimensions",
        ),
        Policy::Forced(definition) => because(definition, "it was forced"),
    })
}
