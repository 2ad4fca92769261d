//! What the solver needs of a set and its distance, by row number.

use super::{
    block::{Rows, narrowed},
    family::{Family, Norm},
};
use crate::{
    Category, Distance, Float, Keep, Kernel, Points, Problem, Result,
    cluster::require_whole,
    error::require,
    pick_landmark_def,
    search::{Description, Measure, Question, Request},
    space::Rules,
};

/// A distance between points of type `F`, built in or your own.
pub trait PointDistance<F: Float>: for<'a> Distance<Points<'a, F>, F> {}
impl<F: Float, M: for<'a> Distance<Points<'a, F>, F>> PointDistance<F> for M {}

/// The target and the distance of each pair, query by query.
type Found = (Vec<u32>, Vec<f64>);

/// A set with its distance. It hides their types, so that all else is compiled once.
pub trait Sites: Sync {
    /// Of the set against itself.
    fn description(&self) -> &Description;

    fn family(&self) -> Family;

    /// Relates `queries`, or else all rows, to `targets`.
    fn relate(&self, queries: Option<&[u32]>, targets: &[u32], keep: Keep) -> Result<Found>;

    /// The coordinates, if rows have them.
    fn rows(&self) -> Option<Rows<'_>>;
}

impl dyn Sites + '_ {
    pub fn len(&self) -> usize {
        self.description().sizes[0]
    }

    /// The coordinates, if computing a distance from them is about as cheap as looking it up.
    pub fn direct(&self) -> Option<(Rows<'_>, Norm)> {
        self.rows().filter(|rows| rows.dim <= 8).zip(self.family().norm())
    }

    /// For each row, the position of its closest among `targets`, and the distance.
    pub fn closest(&self, targets: &[u32]) -> Result<Found> {
        let found = self.relate(None, targets, CLOSEST)?;
        require!(found.0.len() == self.len(), "{PARTIAL}");
        Ok(found)
    }

    /// Refuses rows that have no distance, such as a latitude of 120.
    pub fn check(&self) -> Result<()> {
        if self.len() == 0 { Ok(()) } else { self.relate(None, &[0], CLOSEST).map(drop) }
    }

    /// For each of `centers` in turn, its distances from all `members`.
    pub fn distances(&self, centers: &[u32], members: &[u32]) -> Result<Vec<f64>> {
        let (of, all) = (self.description(), Keep::Within { r: f64::INFINITY });
        let mut distances = Vec::with_capacity(centers.len() * members.len());
        // A periodic space has endless images, of which only the closest counts.
        for centers in centers.chunks(if of.periodic { 1 } else { 64 }) {
            let (_, found) = match (of.periodic, of.symmetric) {
                (true, _) => self.relate(Some(members), centers, CLOSEST)?,
                (_, true) => self.relate(Some(centers), members, all)?,
                (_, false) => self.relate(Some(members), centers, all)?,
            };
            require!(found.len() == centers.len() * members.len(), "{PARTIAL}");
            if of.symmetric {
                distances.extend(found);
            } else {
                let column = |center| found[center..].iter().step_by(centers.len());
                distances.extend((0..centers.len()).flat_map(column));
            }
        }
        Ok(distances)
    }
}

pub const CLOSEST: Keep = Keep::Closest { k: 1, within: f64::INFINITY };
const PARTIAL: &str = "medians need a distance between every two rows, but some have none";

/// A problem's constraints are about its own two sets, so none applies here.
pub fn search<F: Float>(measure: &dyn Measure<F>, keep: Keep) -> Result<Found> {
    let rules = Rules { memory: None, distinct: false, paired: false };
    let question = Question { of: measure.describe(), rules, keep };
    let pick = |problem: &Problem| pick_landmark_def(Category::Fixed, problem);
    let request = Request { measure, question, name: "k-median", pick, shard: None };
    let pairs = Kernel::new(request.name).with_solver(|solver| solver.pairs(&request))?;
    Ok((pairs.target().to_vec(), pairs.distance().iter().map(|far| far.to_f64()).collect()))
}

/// The sites of any set.
pub struct SetSites<'a, F: Float> {
    measure: Box<dyn Measure<F> + 'a>,
    description: Description,
    family: Family,
}

impl<'a, F: Float> SetSites<'a, F> {
    pub fn new<S>(set: &'a S, metric: &'a impl Distance<S, F>) -> Result<Self> {
        require_whole(metric.points(set).as_slice(), "a medoid needs all rows")?;
        let measure = metric.measure(set, set)?;
        Ok(Self { description: measure.describe(), measure, family: metric.family() })
    }
}

impl<F: Float> Sites for SetSites<'_, F> {
    fn description(&self) -> &Description {
        &self.description
    }

    fn family(&self) -> Family {
        self.family
    }

    fn relate(&self, queries: Option<&[u32]>, targets: &[u32], keep: Keep) -> Result<Found> {
        let all: Vec<_> = (0..queries.map_or(self.description.sizes[0] as u32, |_| 0)).collect();
        search(&*self.measure.select(queries.unwrap_or(&all), targets)?, keep)
    }

    fn rows(&self) -> Option<Rows<'_>> {
        None
    }
}

/// A distance between points, which makes sites of any rows.
pub trait Geometry: Sync {
    fn family(&self) -> Family;

    fn sites<'a>(&'a self, rows: Rows<'a>) -> Result<Box<dyn Sites + 'a>>;
}

/// The geometry of the distance `M` between points of type `F`.
pub struct Among<'m, F, M>(&'m M, std::marker::PhantomData<F>);

impl<'m, F: Float, M: PointDistance<F>> Among<'m, F, M> {
    pub fn new(metric: &'m M) -> Self {
        Self(metric, std::marker::PhantomData)
    }
}

impl<F: Float, M: PointDistance<F>> Geometry for Among<'_, F, M> {
    fn family(&self) -> Family {
        self.0.family()
    }

    fn sites<'a>(&'a self, rows: Rows<'a>) -> Result<Box<dyn Sites + 'a>> {
        let points = Points::<F>::new(narrowed(rows.values), rows.dim)?;
        let description = self.0.measure(&points, &points)?.describe();
        Ok(Box::new(PointSites { rows, points, metric: self.0, description }))
    }
}

struct PointSites<'a, F: Float, M> {
    rows: Rows<'a>,
    points: Points<'a, F>,
    metric: &'a M,
    description: Description,
}

impl<F: Float, M: PointDistance<F>> Sites for PointSites<'_, F, M> {
    fn description(&self) -> &Description {
        &self.description
    }

    fn family(&self) -> Family {
        self.metric.family()
    }

    fn relate(&self, queries: Option<&[u32]>, targets: &[u32], keep: Keep) -> Result<Found> {
        let select = |rows| Points::new(self.points.gather(rows), self.points.dim());
        let queries = queries.map_or(Ok(self.points.view()), select)?;
        search(&*self.metric.measure(&queries, &select(targets)?)?, keep)
    }

    fn rows(&self) -> Option<Rows<'_>> {
        Some(self.rows)
    }
}
