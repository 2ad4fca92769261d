//! The paper's problems over points, on seeded data, each with a kernel whose plan the caller picks.

use fastrand::Rng;
use top_bench::{sample, scans};
use top_runtime::{
    Euclidean, Kernel, Options, Plan, Points, Policy, Problem, RelationReport, Result, Transform,
    closest, within,
};

pub type Pick = fn(&Problem) -> Result<Plan>;

pub const ITERATIONS: usize = 30;

/// A problem with its data.
pub enum Job {
    Knn { queries: Points<'static, f32>, targets: Points<'static, f32>, k: usize },
    Kmeans { data: Points<'static, f32>, k: usize },
    Icp([Points<'static, f32>; 2]),
    Nbody { positions: Points<'static, f64>, velocities: Vec<f64> },
}

impl Job {
    pub fn knn(sizes: [usize; 2], dim: usize, blobs: Option<u64>, k: usize) -> Self {
        let random = &mut Rng::with_seed(0);
        let [queries, targets] = sizes.map(|len| sample(len, dim, blobs, random));
        Self::Knn { queries, targets, k }
    }

    pub fn kmeans(len: usize, dim: usize, blobs: Option<u64>, k: usize) -> Self {
        Self::Kmeans { data: sample(len, dim, blobs, &mut Rng::with_seed(0)), k }
    }

    pub fn icp(len: usize) -> Result<Self> {
        scans(len, &mut Rng::with_seed(0)).map(Self::Icp)
    }

    /// A warm cube of Lennard-Jones particles in open space, since ghosts serve no periodic one.
    pub fn nbody(side: u32) -> Self {
        let site = |at: u32| [at / side / side, at / side % side, at % side].map(f64::from);
        let sites = (0..side.pow(3)).map(|at| site(at).map(|x| 1.1 * x));
        let (positions, mut random) = (Points::from(sites.collect::<Vec<_>>()), Rng::with_seed(0));
        let velocities = positions.as_slice().iter().map(|_| 3.0 * (random.f64() - 0.5)).collect();
        Self::Nbody { positions, velocities }
    }

    /// Solves it, and returns the report of each iteration.
    pub fn solve(&self, policy: Policy, pick: Pick) -> Result<Vec<RelationReport>> {
        let (kernel, options) = (Kernel::new("study"), Options { policy, ..Options::default() });
        let iterate = |count, step: &mut (dyn FnMut() -> Result<()> + Send)| {
            let once = |_| {
                let (outcome, mut report) = options.run(&mut *step)?;
                outcome.map(|()| report.relations.pop())
            };
            // Once nothing moves, the kernel answers without a search.
            (0..count).map(once).map_while(Result::transpose).collect()
        };
        match self {
            Self::Knn { queries, targets, k } => iterate(1, &mut || {
                kernel.search(closest(queries, targets, &Euclidean, *k)?, pick).pairs().map(drop)
            }),
            Self::Kmeans { data, k } => {
                let mut centers = Points::new(&data.as_slice()[..k * data.dim()], data.dim())?;
                iterate(ITERATIONS, &mut || {
                    let nearest = kernel.search(closest(data, &centers, &Euclidean, 1)?, pick);
                    centers.update(nearest.mean_by_target(data, &centers)?).map(drop)
                })
            }
            Self::Icp([source, model]) => {
                let mut scan = source.view();
                iterate(ITERATIONS, &mut || {
                    let matches = kernel.search(closest(&scan, model, &Euclidean, 1)?, pick);
                    let pose = Transform::fit(source, model, &matches.pairs()?, None)?;
                    scan.update(pose.apply(source)?).map(drop)
                })
            }
            Self::Nbody { positions, velocities } => {
                const DT: f64 = 0.005;
                let (mut x, mut v) = (positions.view(), velocities.clone());
                iterate(ITERATIONS, &mut || {
                    let near = kernel.search(within(&x, &x, &Euclidean.distinct(), 2.5)?, pick);
                    let force = near.sum_deltas(|r2| 48.0 * r2.powi(-7) - 24.0 * r2.powi(-4))?;
                    for ((x, v), force) in
                        x.as_mut_slice().iter_mut().zip(&mut v).zip(force.as_slice())
                    {
                        *v += force * DT;
                        *x += *v * DT;
                    }
                    Ok(())
                })
            }
        }
    }
}
