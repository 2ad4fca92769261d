//! When Verlet lists serve: in every periodic space, and for short radii within a moving set.

use super::{Category, Definition, Plan, Policy, Shape, configure::configure, sample::Sample};
use crate::{Bytes, Keep, tuning::LONGEST_LIST};

/// The plan, unless the choice is for the other kernels to make.
pub fn choose(category: Category, shape: &Shape, sample: Option<&dyn Sample>) -> Option<Plan> {
    use Definition::{Dense, Hierarchy, Verlet};
    let serves = shape.periodic || matches!(shape.keep, Keep::Within { .. }) && shape.dim <= 3;
    let lists = serves.then(|| configure(Verlet, category, shape))?;
    let fits = lists.memory <= shape.budget;
    // Only a set against itself halves its sums, which is where lists beat a fresh hierarchy.
    let are_particles = category == Category::SelfMoves;
    let are_short = |sample: &dyn Sample| sample.pairs() <= LONGEST_LIST * shape.queries as f64;
    let (reason, rival) = match shape.policy {
        Policy::Forced(Verlet) => ("it was forced".into(), None),
        Policy::Forced(Dense) => return None,
        Policy::Forced(other) if shape.periodic => {
            (format!("{other} was forced, but serves no periodic space"), None)
        }
        _ if shape.periodic && fits => {
            ("space is periodic".into(), Some((Dense, "it tries every pair".into())))
        }
        _ if shape.periodic => {
            let (needs, budget) = (Bytes(lists.memory), Bytes(shape.budget));
            return Some(Plan {
                reason: "no other plan for a periodic space fits".into(),
                rivals: vec![(Verlet, format!("it needs {needs}, over the budget of {budget}"))],
                ..configure(Dense, category, shape)
            });
        }
        Policy::Auto if are_particles && fits && sample.is_some_and(are_short) => (
            "the set moves against itself, and a point has few others within the radius".into(),
            Some((Hierarchy, "it would be built anew for every search".into())),
        ),
        _ => return None,
    };
    Some(Plan { reason, rivals: Vec::from_iter(rival), ..lists })
}
