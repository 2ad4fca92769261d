//! Seeded data, naive answers, and ways to run under each plan.

use fastrand::Rng;
use top_runtime::{
    Category, Definition, Euclidean, Float, Keep, Kernel, Options, Pairs, Points, Policy, Relation,
    Report, Result, Space, pick_landmark_def,
};

pub type Set<F> = Points<'static, F>;

pub fn closest(k: usize) -> Keep {
    Keep::Closest { k, within: f64::INFINITY }
}

pub fn policies() -> impl Iterator<Item = Policy> {
    [Policy::Auto, Policy::Paper].into_iter().chain(
        Definition::ALL.iter().copied().filter(|plan| plan.serves_euclidean()).map(Policy::Forced),
    )
}

pub fn under<T: Send>(policy: Policy, job: impl FnOnce() -> T + Send) -> (T, Report) {
    Options { policy, ..Options::default() }.run(job).unwrap()
}

pub fn set<F: Float>(values: impl IntoIterator<Item = f64>, dim: usize) -> Set<F> {
    Points::new(values.into_iter().map(F::from_f64).collect::<Vec<_>>(), dim).unwrap()
}

/// Makes a relation search through `kernel`, as the compiler would for `category`.
pub fn routed<'a, F: Float>(
    kernel: &Kernel,
    category: Category,
    relation: Relation<'a, F>,
) -> Relation<'a, F> {
    match category {
        Category::Fixed => {
            kernel.search(relation, |problem| pick_landmark_def(Category::Fixed, problem))
        }
        Category::TargetMoves => {
            kernel.search(relation, |problem| pick_landmark_def(Category::TargetMoves, problem))
        }
        Category::QueryMoves => {
            kernel.search(relation, |problem| pick_landmark_def(Category::QueryMoves, problem))
        }
        Category::BothMove => {
            kernel.search(relation, |problem| pick_landmark_def(Category::BothMove, problem))
        }
        Category::SelfMoves => {
            kernel.search(relation, |problem| pick_landmark_def(Category::SelfMoves, problem))
        }
    }
}

pub fn dense<F: Float>(
    queries: &Points<F>,
    targets: &Points<F>,
    space: &Space,
    keep: Keep,
) -> Pairs<F> {
    let search = || Relation::new(queries, targets, space, keep)?.pairs();
    (*under(Policy::Forced(Definition::Dense), search).0.unwrap()).clone()
}

/// Lloyd's algorithm: the centers and the last assignment.
pub fn lloyd<F: Float>(
    data: &Points<F>,
    mut centers: Set<F>,
    rounds: usize,
) -> Result<(Set<F>, Pairs<F>)> {
    let kernel = Kernel::new("nearest");
    for _ in 0..rounds {
        let nearest = routed(
            &kernel,
            Category::TargetMoves,
            top_runtime::closest(data, &centers, &Euclidean, 1)?,
        );
        if centers.update(nearest.mean_by_target(data, &centers)?)? == 0.0 {
            break;
        }
    }
    let pairs = routed(
        &kernel,
        Category::TargetMoves,
        top_runtime::closest(data, &centers, &Euclidean, 1)?,
    )
    .pairs()?;
    Ok((centers, (*pairs).clone()))
}

pub fn cost<F: Float>(pairs: &Pairs<F>) -> f64 {
    pairs.distance().iter().map(|distance| distance.to_f64().powi(2)).sum()
}

/// Kinds of data, most of them awkward for some kernel.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Noise,
    Clusters,
    /// Small integers, so that ties and duplicates abound.
    Lattice,
    HugeOffset,
    OneOutlier,
    UnequalColumns,
    TightAndFar,
    MostlyZero,
    HeavyTailed,
}

impl Kind {
    pub const ALL: [Self; 9] = [
        Self::Noise,
        Self::Clusters,
        Self::Lattice,
        Self::HugeOffset,
        Self::OneOutlier,
        Self::UnequalColumns,
        Self::TightAndFar,
        Self::MostlyZero,
        Self::HeavyTailed,
    ];

    pub fn sample<F: Float>(self, len: usize, dim: usize, random: &mut Rng) -> Set<F> {
        let (mut values, outlier) = (Vec::new(), random.usize(..=len));
        for row in 0..len {
            let (mut cluster, size) =
                (Rng::with_seed(random.u64(..12)), (12.0 * random.f64()).exp());
            values.extend((0..dim).map(|axis| {
                let (noise, center) = (random.f64() - 0.5, cluster.f64());
                match self {
                    Self::Noise => noise,
                    Self::Clusters => 8.0 * center + noise,
                    Self::Lattice => (3.0 * noise).round(),
                    Self::HugeOffset => 5e6 + 20.0 * noise,
                    Self::OneOutlier => noise * if row == outlier { 1e15 } else { 1.0 },
                    Self::UnequalColumns => noise * 1e6f64.powi(axis as i32 % 3 - 1),
                    Self::TightAndFar => 1e4 * center + 0.01 * noise,
                    Self::MostlyZero => f64::from(noise > 0.45),
                    Self::HeavyTailed => noise * size,
                }
            }));
        }
        set(values, dim)
    }
}

/// Runs this whole suite again under each lower instruction set, which must give the same `fingerprint`.
pub fn rerun_under_lower_instruction_sets(fingerprint: &str) {
    if let Ok(expected) = std::env::var("TOP_TEST_FINGERPRINT") {
        return assert_eq!(fingerprint, expected);
    }
    let lower: &[&str] = match top_runtime::instruction_set().unwrap() {
        "avx512" => &["avx2", "baseline"],
        "avx2" => &["baseline"],
        _ => &[],
    };
    for level in lower {
        let mut suite = std::process::Command::new(std::env::current_exe().unwrap());
        let output =
            suite.env("TOP_SIMD", level).env("TOP_TEST_FINGERPRINT", fingerprint).output().unwrap();
        assert!(
            output.status.success(),
            "under {level}:\n{}",
            String::from_utf8_lossy(&output.stdout)
        );
    }
}
