//! [`Norms`] between two sets.

use super::{
    Norms, Pairwise,
    norm_gauge::NormGauge,
    norms::Term,
    pairwise::{self, Own},
    sets::PointSets,
};
use crate::{
    Category, Definition, Plan, Result, Shape, Work,
    error::require,
    kernels::{Descent, Setting, dense_search},
    search::{Ask, Description, Job, Measure, Sink, State, check_coordinates},
    simd::Real,
    tuning::{NORM_BOXES_FROM, NORM_BOXES_MAX_DIM},
};

pub struct Normed<'a, F: Real> {
    pub sets: PointSets<'a, F>,
    pub norms: Norms,
}

impl<F: Real> Measure<F> for Normed<'_, F> {
    fn describe(&self) -> Description {
        let name = if self.norms.is_metric() { "norms" } else { "powers" };
        Description { parameters: self.norms.bits(), ..self.sets.describe(name) }
    }

    fn check(&self) -> Result<()> {
        let ([queries, targets], dim) = (self.sets.both(), self.sets.dim());
        check_coordinates(queries)?;
        check_coordinates(targets)?;
        self.norms.check(dim)?;
        let most = F::from_f64(queries.magnitudes().union(targets.magnitudes()).most);
        let parts = self.norms.terms().into_iter().filter_map(|term| match term {
            Term::Of(inner, _) => Some(inner),
            _ => None,
        });
        let fits = |norms: &Norms| norms.between(&vec![most; dim], &vec![-most; dim]) < F::MAX;
        require!(
            parts.chain([&self.norms]).all(fits),
            "the metric's values could overflow {}; rescale the data or its weights",
            F::NAME
        );
        Ok(())
    }

    fn plan(&self, category: Category, shape: &Shape) -> Result<Plan> {
        if !self.norms.is_metric() {
            return pairwise::unproven(
                category,
                shape,
                "an exponent breaks the triangle inequality",
            );
        }
        let repays =
            shape.queries.min(shape.targets) >= NORM_BOXES_FROM && shape.dim <= NORM_BOXES_MAX_DIM;
        let boxes = Own {
            definition: Definition::Hierarchy,
            landmarks: shape.targets.div_ceil(8),
            memory: Setting::Descent.size(shape).1,
            verdict: match repays {
                true => Ok("the nearest point of a box bounds every norm".into()),
                false => {
                    Err("the sets are too small or too wide for boxes to repay their cost".into())
                }
            },
        };
        Ok(pairwise::plan(category, shape, Some(boxes)))
    }

    fn search(&self, ask: &Ask, state: &mut State, sink: &Sink<F>) -> Result<Work> {
        let ([queries, targets], gauge, shape) =
            (self.sets.both(), NormGauge::new::<F>(&self.norms, self.sets.dim()), &ask.shape);
        let job = Job {
            goal: ask.goal(),
            distinct: shape.distinct,
            counting: ask.counting,
            ..Job::labelling(queries, targets)
        };
        let in_lanes = self.norms.is_metric() && !shape.paired && !shape.keep.is_bound();
        match ask.plan.definition {
            Definition::Hierarchy => {
                Ok(state.get_or(Descent::<F>::default).search_by(gauge, &job, sink))
            }
            Definition::Dense if in_lanes => Ok(dense_search(gauge, &job, sink)),
            _ => {
                let distances = |from: u32, to: &[u32], out: &mut [f64]| {
                    for (out, &to) in out.iter_mut().zip(to) {
                        *out = self.norms.between(self.sets.row(from), self.sets.row(to)).to_f64();
                    }
                };
                Pairwise::new(self.describe(), gauge.slack, &distances).search(ask, state, sink)
            }
        }
    }

    fn select(&self, queries: &[u32], targets: &[u32]) -> Result<Box<dyn Measure<F> + '_>> {
        Ok(Box::new(Normed {
            sets: self.sets.select(queries, targets)?,
            norms: self.norms.clone(),
        }))
    }
}
