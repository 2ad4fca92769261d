//! What a graph keeps from one search to the next.
//!
//! Nothing is built under the graph's lock. Threads that want the same thing at once each build it.

use std::sync::Arc;

use super::{
    Graph,
    adjacency::Links,
    hierarchy::{Allowance, GaveUp, Hierarchy, STEP_COST},
    labels::Labels,
    landmarks::Landmarks,
};

#[derive(Clone, Default)]
pub(super) struct Prepared {
    pub landmarks: Option<Arc<Landmarks>>,
    /// Whether weights have changed since the landmarks were chosen.
    landmarks_aged: bool,
    pub hierarchy: Option<Arc<Hierarchy>>,
    /// A hierarchy with a core, which serves only trips.
    pub partial: Option<Arc<Hierarchy>>,
    pub labels: Option<Arc<Labels>>,
    /// Whether weights have changed since the first search.
    pub changes: bool,
    /// The last contraction that failed. It is not repeated without much more to spend.
    gave_up: Option<(Allowance, GaveUp)>,
    /// The memory that labels were found to need more than.
    labels_exceed: usize,
    /// The cost of the searches so far, which a preparation would have saved.
    pub spent: f64,
    /// The part of it since the last change, which voids a hierarchy, or the last hierarchy.
    pub spent_unchanged: f64,
}

impl Prepared {
    /// Takes in that the arc between `ends` has changed its weight.
    pub fn follow(&mut self, links: [Links; 2], ends: [u32; 2], old: f64, new: f64) {
        (self.hierarchy, self.partial, self.labels) = (None, None, None);
        (self.spent_unchanged, self.changes) = (0.0, self.spent > 0.0);
        self.landmarks_aged = self.landmarks.is_some();
        if let Some(landmarks) = self.landmarks.as_mut().filter(|_| new < old) {
            Arc::make_mut(landmarks).repair(links, ends, new);
        }
    }

    pub fn spend(&mut self, cost: f64) {
        self.spent += cost;
        self.spent_unchanged += cost;
    }
}

impl Graph {
    /// With `fresh`, those that the present weights would choose.
    pub(super) fn landmarks(&self, fresh: bool) -> Arc<Landmarks> {
        let Prepared { landmarks, landmarks_aged, .. } = self.prepared().clone();
        landmarks.filter(|_| !(fresh && landmarks_aged)).unwrap_or_else(|| {
            let landmarks = Arc::new(Landmarks::new(self.links()));
            let mut prepared = self.prepared();
            (prepared.landmarks, prepared.landmarks_aged) = (Some(landmarks.clone()), false);
            landmarks
        })
    }

    pub(super) fn hierarchy(&self, allowance: Allowance) -> Result<Arc<Hierarchy>, GaveUp> {
        let known = self.prepared().clone();
        match (known.hierarchy, known.gave_up) {
            (Some(hierarchy), _) => return Ok(hierarchy),
            (_, Some((had, why @ GaveUp::Work { .. }))) if allowance.work / 2 < had.work => {
                return Err(why);
            }
            (_, Some((_, why @ GaveUp::Memory { needs }))) if allowance.bytes < needs => {
                return Err(why);
            }
            _ => {}
        }
        let built = Hierarchy::new(self.links(), allowance).map(Arc::new);
        match &built {
            Ok(hierarchy) => {
                let mut prepared = self.prepared();
                prepared.spent += hierarchy.work as f64 * STEP_COST;
                if allowance.sweeps.is_finite() {
                    prepared.partial = Some(hierarchy.clone());
                } else {
                    (prepared.hierarchy, prepared.partial) = (Some(hierarchy.clone()), None);
                    prepared.spent_unchanged = 0.0;
                }
            }
            Err(why) => self.prepared().gave_up = Some((allowance, *why)),
        }
        built
    }

    /// Fails with a number of bytes above `budget` that they need.
    pub(super) fn labels(
        &self,
        hierarchy: &Hierarchy,
        budget: usize,
    ) -> Result<Arc<Labels>, usize> {
        let known = self.prepared().clone();
        match known.labels {
            Some(labels) => return Ok(labels),
            None if budget < known.labels_exceed => return Err(known.labels_exceed),
            None => {}
        }
        let built = Labels::new(hierarchy, budget).map(Arc::new);
        match &built {
            Ok(labels) => self.prepared().labels = Some(labels.clone()),
            Err(needs) => self.prepared().labels_exceed = *needs,
        }
        built
    }
}
