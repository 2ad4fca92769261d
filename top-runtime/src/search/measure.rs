//! Two sets and the distance between their rows, as the engine sees them.

use std::any::Any;

use super::{Batch, Goal, Job, Radial, Sink};
use crate::{
    Category, Float, Keep, Plan, Points, Result, Shape, Stamp, Work, periodic::Lattice, simd::Real,
    sums::Labels,
};

/// What differs from one kind of set or distance to another. The engine sees only row numbers.
pub trait Measure<F: Float>: Sync {
    fn describe(&self) -> Description;

    /// Refuses rows that have no distance. It comes before every plan and search.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// The plan for `shape.policy`. Forcing the dense plan must give the one that defines the answer.
    fn plan(&self, category: Category, shape: &Shape) -> Result<Plan>;

    /// Hands `sink` each query's pairs, in the order of a result. A query with none may be left
    /// out. Neither set is empty, and `k` is not 0.
    fn search(&self, ask: &Ask, state: &mut State, sink: &Sink<F>) -> Result<Work>;

    /// The same distance between some of the rows, which are numbered anew in this order.
    fn select(&self, queries: &[u32], targets: &[u32]) -> Result<Box<dyn Measure<F> + '_>>;

    /// The search as one among Euclidean points, before any filter. It gives a periodic space's
    /// images, and estimates.
    fn job(&self, _shape: &Shape) -> Option<Job<'_, F>>
    where
        F: Real,
    {
        None
    }

    /// The queries and the targets, if this is the Euclidean distance with no filter.
    fn euclidean_sets(&self) -> Option<[&Points<'_, F>; 2]> {
        None
    }

    /// The graph and its nodes, if this is the distance `path_length`.
    fn routes(&self) -> Option<&crate::graph::Routes<'_>> {
        None
    }

    /// The lattice of a periodic space.
    fn lattice(&self) -> Option<&Lattice> {
        None
    }

    /// Each query's closest target, from a kernel that keeps them anyway.
    fn labels<'s>(&self, _ask: &Ask, _state: &'s mut State) -> Option<(Labels<'s>, Work)> {
        None
    }

    /// A row of sums for each query, from a kernel that can make them without listing each pair.
    fn radial(&self, _ask: &Ask, _state: &mut State, _radial: &Radial) -> Option<(Vec<f64>, Work)> {
        None
    }

    /// The components of a set within `r` of itself, if that is faster than visiting each pair.
    fn components(&self, _r: f64) -> Option<(Vec<u32>, Work)> {
        None
    }
}

/// Equal descriptions mean equal distances.
#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    /// The kind of distance. A plan and its state serve only the kind that they were made for.
    pub name: String,
    /// Of the queries and of the targets.
    pub sizes: [usize; 2],
    pub stamps: [Stamp; 2],
    /// The bits of all else that the distance depends on.
    pub parameters: Vec<u64>,
    pub dim: usize,
    pub periodic: bool,
    /// Whether every query has a distance to every target.
    pub total: bool,
    /// Whether the sets can trade places without changing any distance.
    pub symmetric: bool,
    /// The relative amount by which plans may differ in a distance.
    pub tolerance: f64,
}

impl Description {
    /// An exact, total and symmetric distance without parameters.
    pub fn new(name: &str, sizes: [usize; 2], stamps: [Stamp; 2]) -> Self {
        Self {
            name: name.into(),
            sizes,
            stamps,
            parameters: Vec::new(),
            dim: 0,
            periodic: false,
            total: true,
            symmetric: true,
            tolerance: 0.0,
        }
    }
}

/// One search.
#[derive(Clone, Copy)]
pub struct Ask<'a> {
    pub plan: &'a Plan,
    /// Like the shape that the plan was made for, but for its radius.
    pub shape: Shape,
    /// Only the number of each query's pairs is wanted.
    pub counting: bool,
}

impl Ask<'_> {
    pub fn goal<F: Real>(&self) -> Goal<F> {
        self.shape.goal()
    }
}

/// Whatever a measure keeps between searches under one plan. The measure checks its stamps.
#[derive(Default)]
pub struct State(Option<Box<dyn Any + Send>>);

impl State {
    /// What is kept, if it is a `T`, and otherwise a new one.
    pub fn get_or<T: Any + Send>(&mut self, new: impl FnOnce() -> T) -> &mut T {
        self.0.take_if(|kept| !kept.is::<T>());
        self.0.get_or_insert_with(|| Box::new(new())).downcast_mut().expect("it is a T")
    }
}

/// [`Measure::search`], or nothing if there can be no pairs.
pub fn search<F: Float>(
    measure: &dyn Measure<F>,
    ask: &Ask,
    state: &mut State,
    sink: &Sink<F>,
) -> Result<Work> {
    if ask.shape.has_no_pairs() { Ok(Work::default()) } else { measure.search(ask, state, sink) }
}

/// Plans and searches, keeping nothing. `like` gives the constraints, budget and policy.
pub fn search_once<F: Float>(
    measure: &dyn Measure<F>,
    like: &Shape,
    keep: Keep,
    counting: bool,
    sink: &Sink<F>,
) -> Result<Work> {
    let shape = Shape { keep, float_bytes: size_of::<F>(), ..*like }.over(&measure.describe());
    let plan = measure.plan(Category::Fixed, &shape)?;
    search(measure, &Ask { plan: &plan, shape, counting }, &mut State::default(), sink)
}

/// Lets a kernel that works in `f64` serve either type. Its distances must be values of `F`.
pub fn narrowing<'a, F: Float>(sink: &'a Sink<F>) -> impl Fn(&Batch<f64>) + Sync + 'a {
    move |batch| match (batch as &dyn Any).downcast_ref() {
        Some(same) => sink(same),
        None => sink(&Batch {
            queries: batch.queries.clone(),
            targets: batch.targets.clone(),
            distances: batch.distances.iter().map(|&distance| F::from_f64(distance)).collect(),
        }),
    }
}
