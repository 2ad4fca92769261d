//! The choice of a landmark definition.

mod auto;
mod configure;
mod cost;
mod definition;
mod paper;
mod particles;
mod sample;
mod study;

use std::fmt;

use crate::{
    Bytes, Error, Keep, Result,
    error::require,
    kernels::Setting,
    search::{Description, Goal},
    simd::Real,
    twins,
};
use configure::configure;
pub use definition::{Category, Definition, Policy};
use sample::Sample;
pub(crate) use sample::expected_pairs;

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
    /// Whether space repeats.
    pub periodic: bool,
    /// Whether queries and targets are one set.
    pub self_join: bool,
    /// The bytes of working memory allowed.
    pub budget: usize,
    /// How to choose.
    pub policy: Policy,
    /// The number of machines.
    pub nodes: usize,
}

/// Row numbers are 32-bit, with room for padding and for a mark that is no row.
const MAX_ROWS: usize = 2_000_000_000;

impl Shape {
    /// Empty sets with no constraint, on one machine.
    pub(crate) fn new<F>(keep: Keep) -> Self {
        Self {
            queries: 0,
            targets: 0,
            dim: 0,
            float_bytes: size_of::<F>(),
            keep,
            distinct: false,
            paired: false,
            periodic: false,
            self_join: false,
            budget: usize::MAX,
            policy: Policy::Auto,
            nodes: 1,
        }
    }

    /// The same relation, constraints and settings over other sets.
    pub(crate) fn over(self, sets: &Description) -> Self {
        let Description { sizes: [queries, targets], dim, periodic, stamps, .. } = *sets;
        Self { queries, targets, dim, periodic, self_join: stamps[0] == stamps[1], ..self }
    }

    pub(crate) fn goal<F: Real>(&self) -> Goal<F> {
        Goal::new(self.keep, if self.periodic { usize::MAX } else { self.targets })
    }

    pub(crate) fn has_no_pairs(&self) -> bool {
        self.queries == 0 || self.targets == 0 || self.k() == Some(0)
    }

    /// Why only the dense plan makes sense, if that is so.
    pub(crate) fn leaves_no_choice(&self) -> Option<&'static str> {
        match self {
            _ if self.keep.is_bound() => {
                Some("every pair is returned, with its bound from fixed landmarks")
            }
            _ if self.paired => Some("each query has one target, so there is nothing to search"),
            _ => self.has_no_pairs().then_some("there are no pairs"),
        }
    }

    pub(crate) fn check_rows(rows: usize) -> Result<()> {
        require!(rows <= MAX_ROWS, "a set has {rows} rows, but the limit is {MAX_ROWS}");
        Ok(())
    }

    /// The most pairs of a query, if the relation limits them.
    pub(crate) fn k(&self) -> Option<usize> {
        self.keep.k().map(|k| k.min(self.targets))
    }

    /// Whether every query gets exactly its closest target.
    pub(crate) fn labels(&self) -> bool {
        matches!(self.keep, Keep::Closest { within: f64::INFINITY, .. })
            && self.k() == Some(1)
            && !self.distinct
            && !self.periodic
    }

    /// Whether one plan serves both. Every kernel can follow a change of radius that leaves it one.
    pub(crate) fn plans_like(&self, other: &Self) -> bool {
        let plain = |shape: &Self| {
            let keep = match shape.keep {
                Keep::Closest { k, within } if within.is_finite() => {
                    Keep::Closest { k, within: 0.0 }
                }
                Keep::Within { .. } => Keep::Within { r: 0.0 },
                Keep::Beyond { .. } => Keep::Beyond { r: 0.0 },
                keep => keep,
            };
            Self { keep, ..*shape }
        };
        plain(self) == plain(other)
    }
}

/// A problem at its first search, when its sizes and data are known.
pub struct Problem<'a> {
    pub(crate) shape: Shape,
    /// The distance's own way to choose. Without one, it is Euclidean.
    pub(crate) planner: Option<&'a dyn Fn(Category) -> Result<Plan>>,
}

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
