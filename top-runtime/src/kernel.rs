//! The state that a relation keeps from one search to the next.

use std::{
    any::Any,
    fmt,
    sync::{Arc, Mutex, OnceLock},
};

use crate::{Float, Plan, Problem, Relation, Result, lock::lock, search::Solver};

pub(crate) type Pick = fn(&Problem) -> Result<Plan>;

/// The plan, landmarks and bounds of one relation, kept between its searches.
///
/// A kernel never changes an answer. It checks the stamps of the sets that it is given, and keeps,
/// loosens or drops what it knows. Clones share one state.
#[derive(Clone)]
pub struct Kernel(Arc<Shared>);

struct Shared {
    name: String,
    solver: Mutex<Option<Box<dyn Any + Send>>>,
    swapped: OnceLock<Kernel>,
}

impl Kernel {
    /// An empty state. `name` labels its relation in a [`Report`](crate::Report).
    pub fn new(name: &str) -> Self {
        Self(Arc::new(Shared {
            name: name.to_owned(),
            solver: Mutex::new(None),
            swapped: OnceLock::new(),
        }))
    }

    /// Makes `relation` search through this kernel. `pick` is called at the first search, and again
    /// if the problem changes shape.
    pub fn search<'a, F: Float, B>(
        &self,
        mut relation: Relation<'a, F, B>,
        pick: fn(&Problem) -> Result<Plan>,
    ) -> Relation<'a, F, B> {
        (relation.kernel, relation.pick) = (self.clone(), pick);
        relation
    }

    pub(crate) fn name(&self) -> &str {
        &self.0.name
    }

    /// The state of the searches that have the sets in each other's places.
    pub(crate) fn swapped(&self) -> &Self {
        self.0.swapped.get_or_init(|| Self::new(self.name()))
    }

    /// The state leaves the lock while it works: a search runs on the thread pool, whose threads may
    /// read this kernel meanwhile. They start afresh, as does the reader after a panic.
    pub(crate) fn with_solver<F: Float, T>(&self, read: impl FnOnce(&mut dyn Solver<F>) -> T) -> T {
        let slot = || lock(&self.0.solver);
        let kept = slot().take().and_then(|any| any.downcast::<Box<dyn Solver<F>>>().ok());
        let mut solver = kept.unwrap_or_else(|| Box::new((F::compiled().solver)()));
        let result = read(&mut **solver);
        *slot() = Some(solver);
        result
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.name()).finish()
    }
}
