//! The constraint `where`: which pairs take part, before the best are taken.

use std::{borrow::Borrow, fmt, hash::Hash, sync::Arc};

use rustc_hash::FxHashMap;

use crate::{
    Distance, Float, PointMetric, Points, Result, Space, Stamp, error::require, search::Measure,
    simd::NO_ROW, stream::Family,
};

type Test<'a> = dyn Fn(&[u32], &[u32], &mut [bool]) -> Result<()> + Send + Sync + 'a;

/// Conditions on pairs, all of which must hold.
///
/// Masks and equalities split a search into smaller ones. A test is put to the pairs that the search
/// finds, so it costs more the fewer it passes.
///
/// ```
/// use top_runtime::{Euclidean, Points, Where, closest};
///
/// let homes = Points::from(vec![[0.0], [0.0]]);
/// let shops = Points::from(vec![[1.0], [2.0], [3.0]]);
/// let allowed = Where::all().targets([false, true, true]).equal(["a", "b"], ["a", "b", "a"]);
/// let near = closest(&homes, &shops, &Euclidean.filter(allowed), 1)?.pairs()?;
/// assert_eq!(near.target(), [2, 1]);
/// # Ok::<(), top_runtime::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Where<'a> {
    /// For each equality or mask, the class of each query and of each target. A pair must share
    /// all its classes. `NO_ROW` matches nothing, and an absent side is all in class 0.
    pub(crate) classes: Vec<[Option<Arc<[u32]>>; 2]>,
    pub(crate) tests: Vec<Arc<Test<'a>>>,
    pub(crate) stamp: Option<Stamp>,
}

impl<'a> Where<'a> {
    /// Allows every pair.
    pub fn all() -> Self {
        Self { classes: Vec::new(), tests: Vec::new(), stamp: None }
    }

    /// Allows only the queries where `mask` holds.
    pub fn queries(self, mask: impl IntoIterator<Item: Borrow<bool>>) -> Self {
        self.with_classes([Some(masked(mask)), None])
    }

    /// Allows only the targets where `mask` holds.
    pub fn targets(self, mask: impl IntoIterator<Item: Borrow<bool>>) -> Self {
        self.with_classes([None, Some(masked(mask))])
    }

    /// Allows only the pairs whose query and target have the same key.
    pub fn equal<K: Hash + Eq>(
        self,
        queries: impl IntoIterator<Item = K>,
        targets: impl IntoIterator<Item = K>,
    ) -> Self {
        let mut numbers = FxHashMap::default();
        let number = |key| {
            let next = numbers.len() as u32;
            *numbers.entry(key).or_insert(next)
        };
        let queries = queries.into_iter().map(number).collect();
        let targets = targets.into_iter().map(|key| numbers.get(&key).copied().unwrap_or(NO_ROW));
        self.with_classes([Some(queries), Some(targets.collect())])
    }

    /// Allows only the pairs of a query row and a target row that pass `test`, which must be pure.
    pub fn test(self, test: impl Fn(usize, usize) -> bool + Send + Sync + 'a) -> Self {
        self.test_blocks(move |queries, targets, passed| {
            for ((passed, &query), &target) in passed.iter_mut().zip(queries).zip(targets) {
                *passed = test(query as usize, target as usize);
            }
            Ok(())
        })
    }

    /// The same for up to [`PairBlock::MAX`](crate::PairBlock::MAX) pairs at once: `test` takes
    /// their queries and their targets, and writes whether each passes.
    #[doc(hidden)]
    pub fn test_blocks(
        mut self,
        test: impl Fn(&[u32], &[u32], &mut [bool]) -> Result<()> + Send + Sync + 'a,
    ) -> Self {
        self.tests.push(Arc::new(test));
        Self { stamp: Some(Stamp::fresh()), ..self }
    }

    fn with_classes(mut self, classes: [Option<Arc<[u32]>>; 2]) -> Self {
        self.classes.push(classes);
        Self { stamp: Some(Stamp::fresh()), ..self }
    }
}

fn masked(mask: impl IntoIterator<Item: Borrow<bool>>) -> Arc<[u32]> {
    mask.into_iter().map(|allowed| if *allowed.borrow() { 0 } else { NO_ROW }).collect()
}

impl fmt::Debug for Where<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Where").finish_non_exhaustive()
    }
}

/// The distance of a space with a [`filter`](Space::filter).
#[derive(Clone, Debug)]
pub struct Filtered<'a, M> {
    metric: M,
    allowed: Where<'a>,
}

impl<M: Clone> Space<M> {
    /// Leaves out the pairs that are not `allowed`, before the closest or farthest are taken.
    #[must_use]
    pub fn filter<'a>(&self, allowed: Where<'a>) -> Space<Filtered<'a, M>> {
        Space { metric: Filtered { metric: self.metric.clone(), allowed }, rules: self.rules }
    }
}

impl<S, F: Float, M: Distance<S, F>> Distance<S, F> for Filtered<'_, M> {
    fn family(&self) -> Family {
        if self.allowed.stamp.is_none() { self.metric.family() } else { Family::Unknown }
    }

    fn measure<'a>(&'a self, queries: &'a S, targets: &'a S) -> Result<Box<dyn Measure<F> + 'a>> {
        let inner = self.metric.measure(queries, targets)?;
        if self.allowed.stamp.is_none() {
            return Ok(inner);
        }
        Ok((F::compiled().filtered)(inner, &self.allowed))
    }

    fn points<'a>(&self, set: &'a S) -> Option<&'a Points<'a, F>> {
        self.metric.points(set)
    }

    fn built_in(&self) -> Option<&PointMetric> {
        self.metric.built_in().filter(|_| self.allowed.stamp.is_none())
    }
}

impl Where<'_> {
    pub(crate) fn check(&self, sizes: [usize; 2]) -> Result<()> {
        for sides in &self.classes {
            for ((classes, rows), set) in sides.iter().zip(sizes).zip(["queries", "targets"]) {
                let len = classes.as_ref().map_or(rows, |classes| classes.len());
                require!(len == rows, "`where` has {len} values for {rows} {set}");
            }
        }
        Ok(())
    }
}
