//! A target set that answers one query at a time.

use std::{ops::Range, sync::Mutex};

use crate::{
    Category, Definition, Error, Float, Keep, Options, Points, Result, Shape,
    error::require,
    euclidean::distance,
    index::fanout::Fanout,
    kernels::TwinIndex,
    lock::lock,
    memory,
    plan::among_points,
    search::{Best, Goal, Job, check_coordinates, check_point, check_underflow},
    simd::{Real, dispatch},
    twins::Frame,
};

/// New points are scanned one by one until there are this many.
const UNINDEXED: usize = 32;

/// A target's row and its distance from a query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbor<F> {
    /// The target's row, in order of arrival.
    pub target: u32,
    /// The reference distance.
    pub distance: F,
}

/// Targets with their landmarks in place, for Euclidean queries that come one at a time.
///
/// Any number of threads can query it at once. Its answers are those of the relations of the same
/// names, which are faster for many queries.
///
/// ```
/// use top_runtime::{Neighbor, Points, Prepared};
///
/// let mut targets = Prepared::new(Points::from(vec![[0.0, 0.0], [9.0, 9.0]]))?;
/// targets.push(&[3.0, 4.0])?;
/// assert_eq!(targets.closest(&[3.0, 5.0], 1)?, [Neighbor { target: 2, distance: 1.0 }]);
/// # Ok::<(), top_runtime::Error>(())
/// ```
pub struct Prepared<F: Float>(Box<dyn Targets<F>>);

impl<F: Float> Prepared<F> {
    /// Indexes `targets`, which may have no rows yet.
    pub fn new(targets: Points<F>) -> Result<Self> {
        (F::compiled().prepare)(targets).map(Self)
    }

    /// The number of targets.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no targets.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Adds a target and returns its row. Now and then this rebuilds part of the index, for an
    /// average cost that grows with the square of the logarithm of the size.
    pub fn push(&mut self, point: &[F]) -> Result<u32> {
        self.0.push(point)
    }

    /// The closest target, if there is any. It allocates nothing in few dimensions.
    pub fn nearest(&self, query: &[F]) -> Result<Option<Neighbor<F>>> {
        let mut nearest = None;
        self.0.search(query, Keep::Closest { k: 1, within: f64::INFINITY }, &mut |found, _| {
            nearest = Some(found)
        })?;
        Ok(nearest)
    }

    /// The `k` closest targets, closest first.
    pub fn closest(&self, query: &[F], k: usize) -> Result<Vec<Neighbor<F>>> {
        self.search(query, Keep::Closest { k, within: f64::INFINITY })
    }

    /// The targets at most `r` away, in order of row.
    pub fn within(&self, query: &[F], r: f64) -> Result<Vec<Neighbor<F>>> {
        self.search(query, Keep::Within { r })
    }

    /// The targets of any relation but the two bounds.
    #[doc(hidden)]
    pub fn search(&self, query: &[F], keep: Keep) -> Result<Vec<Neighbor<F>>> {
        require!(
            !matches!(keep, Keep::LowerBound | Keep::UpperBound),
            "a prepared set answers with distances, not bounds"
        );
        keep.check()?;
        let mut all = Vec::new();
        self.0.search(query, keep, &mut |found, left| {
            all.reserve(left);
            all.push(found);
        })?;
        Ok(all)
    }
}

/// [`Prepared`], without the bounds that only this crate can name.
pub trait Targets<F>: Send + Sync {
    fn len(&self) -> usize;
    fn push(&mut self, point: &[F]) -> Result<u32>;
    /// Hands `take` each neighbor, with how many are left including it.
    fn search(
        &self,
        query: &[F],
        keep: Keep,
        take: &mut dyn FnMut(Neighbor<F>, usize),
    ) -> Result<()>;
}

/// Runs of rows, each indexed apart and more than twice as long as the next.
struct Runs<F> {
    values: Vec<F>,
    len: usize,
    dim: usize,
    runs: Vec<(Range<usize>, Index<F>)>,
}

enum Index<F> {
    Boxes(Fanout<F>),
    Twins(TwinIndex<F>),
}

pub(crate) fn prepare<F: Real>(targets: Points<F>) -> Result<Box<dyn Targets<F>>> {
    crate::instruction_set()?;
    check_coordinates(&targets)?;
    Shape::check_rows(targets.len())?;
    let mut runs = Runs {
        len: targets.len(),
        dim: targets.dim(),
        values: targets.into_vec(),
        runs: Vec::new(),
    };
    runs.index_new_rows()?;
    Ok(Box::new(runs))
}

impl<F: Real> Runs<F> {
    fn indexed(&self) -> usize {
        self.runs.last().map_or(0, |(rows, _)| rows.end)
    }

    fn points(&self, rows: &Range<usize>) -> Result<Points<'_, F>> {
        Points::new(&self.values[rows.start * self.dim..rows.end * self.dim], self.dim)
    }

    fn index_new_rows(&mut self) -> Result<()> {
        let mut rows = self.indexed()..self.len();
        if rows.len() < UNINDEXED {
            return Ok(());
        }
        while let Some((merged, _)) = self.runs.pop_if(|(last, _)| last.len() <= 2 * rows.len()) {
            rows.start = merged.start;
        }
        // Queries to come are taken to be many, and like the targets.
        let set = self.points(&rows)?;
        let keep = Keep::Closest { k: 8, within: f64::INFINITY };
        let job = Job { goal: Goal::new(keep, set.len()), ..Job::labelling(&set, &set) };
        let shape = Shape {
            queries: set.len(),
            targets: set.len(),
            dim: self.dim,
            self_join: true,
            budget: memory::result_limit(),
            policy: Options::current().policy,
            ..Shape::new::<F>(keep)
        };
        let index = match among_points(Category::Fixed, &shape, Some(&job))?.definition {
            Definition::Twins => Index::Twins(TwinIndex::new(Frame::new(&[&set]), &set)),
            _ => Index::Boxes(Fanout::new(&set, rows.start as u32)),
        };
        self.runs.push((rows, index));
        Ok(())
    }

    fn check(&self, point: &[F]) -> Result<()> {
        if point.len() != self.dim {
            return Err(Error::Dimensions { queries: point.len(), targets: self.dim });
        }
        check_point(point)
    }
}

impl<F: Real> Targets<F> for Runs<F> {
    fn len(&self) -> usize {
        self.len
    }

    fn push(&mut self, point: &[F]) -> Result<u32> {
        self.check(point)?;
        Shape::check_rows(self.len() + 1)?;
        self.values.extend_from_slice(point);
        self.len += 1;
        self.index_new_rows()?;
        Ok(self.len() as u32 - 1)
    }

    fn search(
        &self,
        query: &[F],
        keep: Keep,
        take: &mut dyn FnMut(Neighbor<F>, usize),
    ) -> Result<()> {
        self.check(query)?;
        let (goal, row) =
            (Goal::new(keep, self.len()), |row: usize| &self.values[row * self.dim..][..self.dim]);
        if goal.k == Some(0) {
            return Ok(());
        }
        let mut best = Best::new(goal);
        for (rows, index) in &self.runs {
            match index {
                Index::Boxes(boxes) => boxes.search(query, &self.values, &goal, &mut best),
                Index::Twins(twins) => {
                    let (queries, targets, best) =
                        (Points::new(query, self.dim)?, self.points(rows)?, Mutex::new(&mut best));
                    twins.search(
                        &Job { goal, ..Job::labelling(&queries, &targets) },
                        0..1,
                        &|batch| {
                            let mut best = lock(&best);
                            batch.targets.iter().zip(&batch.distances).for_each(
                                |(&row, &distance)| best.offer(rows.start as u32 + row, distance),
                            );
                        },
                    );
                }
            }
        }
        if self.indexed() < self.len() {
            dispatch!(simd => for target in self.indexed()..self.len() {
                best.offer(target as u32, distance(simd, query, row(target)));
            });
        }
        let mut sorted = best.sorted();
        while let Some((target, distance)) = sorted.next() {
            check_underflow((0, query), (target as usize, row(target as usize)), distance)?;
            take(Neighbor { target, distance }, sorted.len() + 1);
        }
        Ok(())
    }
}
