//! The Euclidean distance, in open or periodic space: the way to most of the kernels.

use super::sets::PointSets;
use crate::{
    Category, Cell, Plan, Points, Result, Shape, Work,
    euclidean::{distance, slack},
    kernels::{self, Setting},
    periodic::Lattice,
    plan,
    search::{
        Ask, Description, Job, Measure, Radial, Searcher, Sink, State, Underflow,
        check_coordinates, may_underflow,
    },
    simd::{Real, dispatch},
    sums::Labels,
};

pub struct Euclid<'a, F: Real> {
    sets: PointSets<'a, F>,
    cell: Option<&'a Cell>,
    lattice: Option<Lattice>,
}

impl<'a, F: Real> Euclid<'a, F> {
    pub fn new(sets: PointSets<'a, F>, cell: Option<&'a Cell>) -> Result<Self> {
        let lattice = cell.map(|cell| cell.lattice(sets.dim())).transpose()?;
        Ok(Self { sets, cell, lattice })
    }

    fn job_of(&self, shape: &Shape, counting: bool) -> Job<'_, F> {
        let ([queries, targets], lattice) = (self.sets.both(), self.lattice.as_ref());
        Job { queries, targets, goal: shape.goal(), distinct: shape.distinct, counting, lattice }
    }

    fn check_images(&self, job: &Job<F>, shape: &Shape) -> Result<()> {
        let check =
            |lattice: &Lattice| lattice.check(shape.keep, shape.targets, job.largest_coordinate());
        self.lattice.as_ref().map_or(Ok(()), check)
    }
}

fn searcher<'s, F: Real>(ask: &Ask, state: &'s mut State) -> &'s mut dyn Searcher<F> {
    &mut **state.get_or(|| ask.plan.setting.unwrap_or(Setting::reference(&ask.shape)).start::<F>())
}

impl<F: Real> Measure<F> for Euclid<'_, F> {
    fn describe(&self) -> Description {
        let vectors = self.cell.iter().flat_map(|cell| cell.vectors());
        Description {
            parameters: vectors.map(|value| value.to_bits()).collect(),
            periodic: self.cell.is_some(),
            ..self.sets.describe("euclidean")
        }
    }

    fn check(&self) -> Result<()> {
        self.sets.both().into_iter().try_for_each(check_coordinates)
    }

    fn plan(&self, category: Category, shape: &Shape) -> Result<Plan> {
        let job = self.job_of(shape, false);
        self.check_images(&job, shape)?;
        plan::among_points(category, shape, Some(&job))
    }

    fn search(&self, ask: &Ask, state: &mut State, sink: &Sink<F>) -> Result<Work> {
        let job = self.job_of(&ask.shape, ask.counting);
        self.check_images(&job, &ask.shape)?;
        let underflow = Underflow::watch(job.queries, job.targets);
        underflow.verdict()?;
        let work = searcher(ask, state).search(&job, &|batch| {
            underflow.inspect(batch);
            sink(batch);
        });
        underflow.verdict().map(|()| work)
    }

    fn select(&self, queries: &[u32], targets: &[u32]) -> Result<Box<dyn Measure<F> + '_>> {
        Ok(Box::new(Euclid::new(self.sets.select(queries, targets)?, self.cell)?))
    }

    fn job(&self, shape: &Shape) -> Option<Job<'_, F>> {
        Some(self.job_of(shape, false))
    }

    fn euclidean_sets(&self) -> Option<[&Points<'_, F>; 2]> {
        Some(self.sets.both())
    }

    fn lattice(&self) -> Option<&Lattice> {
        self.lattice.as_ref()
    }

    // Labels and radial sums come without distances, so nothing would show an underflow.

    fn labels<'s>(&self, ask: &Ask, state: &'s mut State) -> Option<(Labels<'s>, Work)> {
        let job = self.job_of(&ask.shape, false);
        let serves = job.labels() && !ask.shape.has_no_pairs() && !may_underflow(job.targets);
        serves.then(|| searcher(ask, state))?.labels(&job)
    }

    fn radial(&self, ask: &Ask, state: &mut State, radial: &Radial) -> Option<(Vec<f64>, Work)> {
        let job = self.job_of(&ask.shape, false);
        self.check_images(&job, &ask.shape).ok()?;
        let serves = !ask.shape.has_no_pairs() && !may_underflow(job.queries);
        serves.then(|| searcher(ask, state))?.radial(&job, radial)
    }

    fn components(&self, r: f64) -> Option<(Vec<u32>, Work)> {
        let [set, _] = self.sets.both();
        if self.lattice.is_some() || may_underflow(set) {
            return None;
        }
        let reach = [1.0 - slack::<F>(set.dim()), 1.0 + slack::<F>(set.dim())].map(|by| r * by);
        let joins = |a: u32, b: u32| {
            dispatch!(simd => distance(simd, set.row(a as usize), set.row(b as usize))).to_f64()
                <= r
        };
        kernels::link(set, reach, &joins)
    }
}
