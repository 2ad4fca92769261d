//! What the tuned kernels for `closest(1)` under moving targets have in common.

use super::paired;
use crate::{
    Stamp, Work,
    buffer::Buffer,
    index::ghosts::Ghosts,
    search::{Job, Searcher, Sink},
    simd::Real,
    sums::Labels,
};

/// A kernel's bounds on one set of queries.
pub trait Bounds<F: Real>: Send {
    fn new(job: &Job<F>, ghosts: &Ghosts<F>) -> Self;

    /// Brings each query's own target up to date with the ghosts, whose drifts mean nothing when `afresh`.
    fn step(&mut self, job: &Job<F>, ghosts: &Ghosts<F>, afresh: bool) -> Vec<Outcome>;

    /// Writes the label of every query in `slots`.
    fn write_labels(
        &self,
        slots: impl Iterator<Item = usize>,
        ghosts: &Ghosts<F>,
        write: impl FnMut(u32, u32),
    );

    /// The number of slots. Each has one own target, and stands for one or more queries.
    fn slots(&self) -> usize;
}

/// What one task did.
#[derive(Default)]
pub struct Outcome {
    pub work: Work,
    /// The slots whose own targets it changed, unless it started afresh.
    pub changed: Vec<u32>,
}

/// Keeps each query's closest target, and starts over when the bounds no longer apply.
pub struct Labeller<F, B> {
    group_size: usize,
    state: Option<State<F, B>>,
}

struct State<F, B> {
    queries: Stamp,
    ghosts: Ghosts<F>,
    bounds: B,
    labels: Buffer<u32>,
    /// The queries whose labels changed since they were last asked for, unless any may have.
    changed: Option<Vec<u32>>,
}

impl<F: Real, B: Bounds<F>> Labeller<F, B> {
    pub fn new(group_size: usize) -> Self {
        Self { group_size, state: None }
    }

    /// The most memory in use apart from the bounds.
    pub fn bytes(queries: usize, targets: usize, dim: usize) -> usize {
        crate::buffer::footprint(4 * queries) + 16 * queries + Ghosts::<F>::bytes(targets, dim)
    }

    fn update(&mut self, job: &Job<F>) -> (&mut State<F, B>, Work) {
        self.state.take_if(|state| {
            state.queries != job.queries.stamp()
                || state.ghosts.ordered().len() != job.targets.len()
        });
        let mut afresh = self.state.is_none();
        let state = self.state.get_or_insert_with(|| {
            let ghosts = Ghosts::new(job.targets, self.group_size);
            let (bounds, labels) = (B::new(job, &ghosts), Buffer::zeroed(job.queries.len()));
            State { queries: job.queries.stamp(), ghosts, bounds, labels, changed: None }
        });
        if !afresh && state.ghosts.stamp == job.targets.stamp() {
            return (state, Work::default());
        }
        if !afresh && !state.ghosts.follow(job.targets) {
            (state.ghosts, afresh) = (Ghosts::new(job.targets, self.group_size), true);
        }
        // One thread writes the labels: their rows are scattered, so several would fight over cache lines.
        let (outcomes, labels) =
            (state.bounds.step(job, &state.ghosts, afresh), &mut *state.labels);
        if afresh {
            state.changed = None;
            state.bounds.write_labels(0..state.bounds.slots(), &state.ghosts, |query, label| {
                labels[query as usize] = label
            });
        }
        for outcome in &outcomes {
            state.changed.take_if(|changed| changed.len() > labels.len() / 2);
            state.bounds.write_labels(
                outcome.changed.iter().map(|&slot| slot as usize),
                &state.ghosts,
                |query, label| {
                    labels[query as usize] = label;
                    state.changed.iter_mut().for_each(|changed| changed.push(query));
                },
            );
        }
        let drifts = Work { landmark_distances: 2 * job.targets.len() as u64, ..Work::default() };
        (state, drifts + outcomes.iter().map(|outcome| outcome.work).sum())
    }
}

impl<F: Real, B: Bounds<F>> Searcher<F> for Labeller<F, B> {
    fn search(&mut self, job: &Job<F>, sink: &Sink<F>) -> Work {
        let (state, work) = self.update(job);
        let labels = &*state.labels;
        work + paired::measure(job, |query| labels[query], sink)
    }

    fn labels(&mut self, job: &Job<F>) -> Option<(Labels<'_>, Work)> {
        let (state, work) = self.update(job);
        Some((Labels { groups: &state.labels, changed: state.changed.replace(Vec::new()) }, work))
    }
}
