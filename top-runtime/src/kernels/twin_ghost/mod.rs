//! The closest target when targets move, in many dimensions.
//!
//! A target t that moved from its ghost t′ has d(q, t) ≥ d(q, t′) − d(t, t′). Each query keeps a
//! bound from above for its own target, and one from below for the others in each panel of twins.
//! Queries whose bounds cross are gathered panel by panel into dense blocks. Twins renew the bounds,
//! and reference distances decide what twins cannot.

mod task;

use rayon::prelude::*;

use super::labeller::{Bounds, Labeller, Outcome};
use crate::{
    buffer::{Buffer, footprint},
    index::ghosts::Ghosts,
    search::Job,
    simd::{Real, dispatch},
    twins::{Frame, Panels, TwinRows, panel_width},
};
use task::{Scratch, TASK, Task};

pub type TwinGhost<F> = Labeller<F, TwinBounds<F>>;

/// The ghosts' groups must be panels.
pub struct TwinBounds<F> {
    frame: Frame<F>,
    twins: TwinRows,
    /// Each query's own target, as a place among the ghosts.
    owners: Buffer<u32>,
    upper: Buffer<f32>,
    /// For each query a bound for each panel, padded with infinite ones to whole vectors.
    lower: Buffer<f32>,
}

/// What all tasks share in one search. Lengths are in grid steps.
struct Step<'a, F: Real> {
    job: &'a Job<'a, F>,
    frame: &'a Frame<F>,
    twins: &'a TwinRows,
    ghosts: &'a Ghosts<F>,
    panels: Panels,
    /// The drift of each target; each panel's greatest drift and residual, padded like the bounds.
    drifts: Vec<f32>,
    panel_drifts: Vec<f32>,
    residuals: Vec<f32>,
    afresh: bool,
}

/// The lower bounds of one query.
fn stride(targets: usize) -> usize {
    targets.div_ceil(panel_width()).next_multiple_of(panel_width() / 2)
}

impl<F: Real> TwinBounds<F> {
    /// The number of bounds, and the most memory in use.
    pub fn size(queries: usize, targets: usize, dim: usize) -> (usize, usize) {
        let (panels, stride) = (targets.div_ceil(panel_width()), stride(targets));
        let kept = TwinRows::bytes(queries, dim)
            + 2 * footprint(4 * queries)
            + footprint(4 * queries * stride);
        let moving = TwinRows::bytes(targets, dim) + Panels::bytes(targets, dim) + 16 * targets;
        let tasks = rayon::current_num_threads() * Scratch::bytes(stride);
        (
            queries * (panels + 1),
            kept + moving + tasks + TwinGhost::<F>::bytes(queries, targets, dim),
        )
    }
}

impl<F: Real> Bounds<F> for TwinBounds<F> {
    fn new(job: &Job<F>, _: &Ghosts<F>) -> Self {
        let (queries, frame) = (job.queries.len(), Frame::new(&[job.queries]));
        let (twins, lower) = (
            TwinRows::new(&frame, job.queries.as_slice(), false),
            Buffer::zeroed(queries * stride(job.targets.len())),
        );
        Self {
            frame,
            twins,
            owners: Buffer::zeroed(queries),
            upper: Buffer::zeroed(queries),
            lower,
        }
    }

    fn step(&mut self, job: &Job<F>, ghosts: &Ghosts<F>, afresh: bool) -> Vec<Outcome> {
        let (frame, twins, stride) = (&self.frame, &self.twins, stride(job.targets.len()));
        let places: Vec<u32> = (0..job.targets.len() as u32).collect();
        let panels =
            Panels::new(&TwinRows::new(frame, ghosts.ordered().points, false), &places, job.dim());
        let in_steps =
            |&drift: &F| if drift == F::ZERO { 0.0 } else { frame.above(drift).min(f32::MAX) };
        let [drifts, panel_drifts] = [&ghosts.drifts, &ghosts.group_drifts]
            .map(|drifts| drifts.iter().map(in_steps).collect());
        let mut residuals = panels.residuals.clone();
        residuals.resize(stride, 0.0);
        let step =
            Step { job, frame, twins, ghosts, panels, drifts, panel_drifts, residuals, afresh };

        let bounds = self.lower.par_chunks_mut(TASK * stride).zip(self.upper.par_chunks_mut(TASK));
        let tasks = bounds.zip(self.owners.par_chunks_mut(TASK)).enumerate();
        let outcomes =
            tasks.map_init(Scratch::default, |scratch, (index, ((lower, upper), owners))| {
                let mut task = Task {
                    step: &step,
                    first: index * TASK,
                    lower,
                    upper,
                    owners,
                    scratch,
                    outcome: Outcome::default(),
                };
                dispatch!(simd => task.run(simd));
                task.outcome
            });
        outcomes.collect()
    }

    /// A slot is a query.
    fn write_labels(
        &self,
        slots: impl Iterator<Item = usize>,
        ghosts: &Ghosts<F>,
        mut write: impl FnMut(u32, u32),
    ) {
        let (owners, targets) = (&*self.owners, ghosts.ordered().rows);
        slots.for_each(|query| write(query as u32, targets[owners[query] as usize]));
    }

    fn slots(&self) -> usize {
        self.owners.len()
    }
}
