//! Variants of the paper's plans, for repeating its studies. They give the same answers.

use super::{Landmarks, Plan, Problem};
use crate::kernels::{Marks, Setting};

impl Plan {
    /// A plan with ghosts, with its targets in so many groups. Any other plan stays as it is.
    #[doc(hidden)]
    #[must_use]
    pub fn regrouped(self, problem: &Problem, groups: usize) -> Self {
        let Some(Setting::Ghost(marks)) = self.setting else { return self };
        let targets = problem.shape.targets.max(1);
        let group_size = targets.div_ceil(groups.max(1));
        let setting = Setting::Ghost(Marks { group_size, ..marks });
        let (bounds, memory) = setting.size(&problem.shape);
        let landmarks = Landmarks { top: targets.div_ceil(group_size), ..self.landmarks };
        Self { setting: Some(setting), bounds, memory, landmarks, ..self }
    }

    /// A plan with cluster centers that scans each group whole, as if its targets had no order.
    #[doc(hidden)]
    #[must_use]
    pub fn unordered(self) -> Self {
        let Some(Setting::Balls { landmarks, .. }) = self.setting else { return self };
        Self { setting: Some(Setting::Balls { landmarks, ordered: false }), ..self }
    }
}
