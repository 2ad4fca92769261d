//! The R of a problem: which pairs of queries and targets are wanted.

mod geometry;
mod keep;
mod reads;
mod sets;
mod sharded;

use std::{fmt, marker::PhantomData, sync::Arc};

pub use keep::Keep;
pub use sets::{Between, Sets};

use crate::{
    Distance, Float, Kernel, Points, Problem, Result, Set, Shape, Space, error::require,
    kernel::Pick, plan::Category, space::Rules,
};

/// A relation between two sets as they are now. Nothing is searched until it is read, so a count
/// or a sum never has to store the pairs.
#[derive(Clone)]
#[must_use = "a relation searches nothing until it is read"]
pub struct Relation<'a, F: Float, B = Between<'a, Points<'a, F>>> {
    pub(crate) sets: B,
    pub(crate) rules: Rules,
    pub(crate) keep: Keep,
    pub(crate) kernel: Kernel,
    pub(crate) pick: Pick,
    /// Of the queries and of the targets.
    pub(crate) sizes: [usize; 2],
    float: PhantomData<&'a F>,
}

/// A relation whose type does not depend on its sets and distance.
pub type AnyRelation<'a, F> = Relation<'a, F, Arc<dyn Sets<F> + 'a>>;

macro_rules! relations {
    ($($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) => $keep:expr;)*) => {$(
        $(#[$doc])*
        #[allow(clippy::type_complexity)]
        pub fn $name<'a, Q: Set<'a>, T: Set<'a, Rows = Q::Rows>, M: Distance<Q::Rows, Q::Float>>(
            queries: &'a Q,
            targets: &'a T,
            space: &Space<M>,
            $($argument: $type),*
        ) -> Result<Relation<'a, Q::Float, Between<'a, Q::Rows, M>>> {
            Relation::new(queries, targets, space, $keep)
        }
    )*};
}

relations! {
    /// Each query's `k` closest targets, or all of them if there are fewer.
    closest(k: usize) => Keep::Closest { k, within: f64::INFINITY };
    /// Each query's `k` closest targets among those at most `r` away.
    closest_within(k: usize, r: f64) => Keep::Closest { k, within: r };
    /// Each query's `k` farthest targets, or all of them if there are fewer.
    farthest(k: usize) => Keep::Farthest { k };
    /// The pairs whose reported distance is at most `r`.
    within(r: f64) => Keep::Within { r };
    /// The pairs whose reported distance is more than `r`.
    beyond(r: f64) => Keep::Beyond { r };
    /// Every pair, with a lower bound on its distance from landmarks alone.
    lower_bound() => Keep::LowerBound;
    /// Every pair, with an upper bound on its distance from landmarks alone.
    upper_bound() => Keep::UpperBound;
}

impl<'a, F: Float, S: Sync, M: Distance<S, F>> Relation<'a, F, Between<'a, S, M>> {
    /// The relation that `keep` names.
    #[doc(hidden)]
    pub fn new(
        queries: &'a impl Set<'a, Rows = S>,
        targets: &'a impl Set<'a, Rows = S>,
        space: &Space<M>,
        keep: Keep,
    ) -> Result<Self> {
        let (queries, targets) = (queries.set(), targets.set());
        let sizes @ [m, n] = space.metric.measure(queries, targets)?.describe().sizes;
        Shape::check_rows(m.max(n))?;
        require!(
            m == n || !space.rules.paired,
            "`paired` needs a target for each query, but there are {m} queries and {n} targets"
        );
        keep.check()?;
        Ok(Self {
            sets: Between { queries, targets, metric: space.metric.clone() },
            rules: space.rules,
            keep,
            kernel: Kernel::new(keep.name()),
            pick: |problem: &Problem| crate::pick_landmark_def(Category::Fixed, problem),
            sizes,
            float: PhantomData,
        })
    }
}

impl<'a, F: Float, B: Sets<F>> Relation<'a, F, B> {
    /// The same relation, in a type that can hold any other.
    #[doc(hidden)]
    pub fn erased(self) -> AnyRelation<'a, F>
    where
        B: 'a,
    {
        let Self { sets, rules, keep, kernel, pick, sizes, float } = self;
        Relation { sets: Arc::new(sets), rules, keep, kernel, pick, sizes, float }
    }
}

impl<F: Float, B> fmt::Debug for Relation<'_, F, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Relation");
        fields.field("keep", &self.keep).field("sizes", &self.sizes).finish_non_exhaustive()
    }
}
