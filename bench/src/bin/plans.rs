//! Policy `auto` against the best forced plan, on 40 seeded cells.
//!
//! Usage: `plans [SEED] [--all]`. With `--all` the paper's definitions are forced too, which takes
//! much longer. The goal is 1.25 times the best forced time, plus 1 ms.

use std::process::ExitCode;

use fastrand::Rng;
use top_bench::{best_of, sample};
use top_runtime::{
    Category, Definition, Euclidean, Float, Kernel, Options, Points, Policy, Result, closest,
    pick_landmark_def,
};

const CELLS: usize = 40;
/// Keeps the dense plan to a few seconds.
const MOST_PRODUCTS: usize = 30_000_000_000;
const MOST_VALUES: usize = 24_000_000;
const ITERATIONS: usize = 20;

#[derive(Debug)]
struct Cell {
    queries: usize,
    targets: usize,
    dim: usize,
    /// Without it, the cell is k-means with the targets as centers.
    k: Option<usize>,
    blobs: Option<u64>,
}

impl Cell {
    /// The first cells go through each size in turn, so that every seed spans the whole range.
    fn new(index: usize, random: &mut Rng) -> Self {
        let sizes = [100, 1000, 10_000, 100_000, 1_000_000];
        let (dims, ks) = ([1, 2, 3, 6, 10, 16, 32, 64, 128, 384, 1536], [1, 10, 100, 1000]);
        let mut pick = |options: &[usize], turn: Option<usize>| {
            options
                [turn.filter(|&turn| turn < options.len()).unwrap_or(random.usize(..options.len()))]
        };
        loop {
            let (dim, targets) =
                (pick(&dims, Some(index)), pick(&sizes, index.checked_sub(dims.len())));
            let k = pick(&ks, index.checked_sub(dims.len() + sizes.len()));
            let (queries, blobs) =
                (pick(&sizes, None), [None, None, Some(10), Some(300)][pick(&[0, 1, 2, 3], None)]);
            let (cell, searches) = match index >= CELLS * 4 / 5 {
                true => (Self { queries, targets: k.max(4), dim, k: None, blobs }, ITERATIONS),
                false => (Self { queries, targets, dim, k: Some(k), blobs }, 1),
            };
            let sensible = cell.k.map_or(10 * cell.targets <= queries, |k| {
                k <= targets && k * queries <= MOST_VALUES / 2
            });
            let products = queries * cell.targets * (dim + 4) * searches;
            if sensible
                && products <= MOST_PRODUCTS
                && (queries + cell.targets) * dim <= MOST_VALUES
            {
                return cell;
            }
        }
    }

    fn solve<F: Float>(&self, queries: &Points<F>, targets: &Points<F>) -> Result<usize> {
        // Fresh sets, so that no run profits from the checks of the one before.
        let (queries, mut targets) = (
            Points::new(queries.as_slice(), self.dim)?,
            Points::new(targets.as_slice(), self.dim)?,
        );
        if let Some(k) = self.k {
            return Ok(closest(&queries, &targets, &Euclidean, k)?.pairs()?.len());
        }
        let kernel = Kernel::new("nearest");
        for _ in 0..ITERATIONS {
            let nearest = kernel.search(closest(&queries, &targets, &Euclidean, 1)?, |problem| {
                pick_landmark_def(Category::TargetMoves, problem)
            });
            targets.update(nearest.mean_by_target(&queries, &targets)?)?;
        }
        Ok(targets.len())
    }

    /// Prints the cell's line and returns whether it meets the goal.
    fn race<F: Float>(&self, rivals: &[Definition], random: &mut Rng) -> Result<bool> {
        let [queries, targets] =
            [self.queries, self.targets].map(|len| sample::<F>(len, self.dim, self.blobs, random));
        let time = |policy| {
            Options { policy, ..Options::default() }.run(|| {
                self.solve(&queries, &targets)
                    .map(|_| best_of(5, || self.solve(&queries, &targets)))
            })
        };
        let (auto, report) = time(Policy::Auto)?;
        let (auto, mut best) = (auto?, f64::INFINITY);
        let Self { queries: m, targets: n, dim, .. } = self;
        let (job, data) = (
            self.k.map_or("k-means".into(), |k| format!("k={k}")),
            self.blobs.map_or("noise".into(), |blobs| format!("{blobs} blobs")),
        );
        print!(
            "{m:>7} x {n:>7} x {dim:>4} {} {job:7} {data:9} {:10} {:8.2} ms |",
            F::NAME,
            report.relations[0].plan.definition,
            1e3 * auto
        );
        for &rival in rivals.iter().filter(|rival| {
            self.k.is_none() || !rival.name().contains("ghost") && **rival != Definition::Tset
        }) {
            if let Ok(seconds) = time(Policy::Forced(rival))?.0 {
                print!(" {rival} {:.2}", 1e3 * seconds);
                best = best.min(seconds);
            }
        }
        let passes = auto <= 1.25 * best + 0.001;
        println!(" | {:.2}{}", auto / best, if passes { "" } else { " SHORT" });
        Ok(passes)
    }
}

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let seed = arguments.iter().find_map(|argument| argument.parse().ok()).unwrap_or(0);
    let tuned = [
        Definition::Dense,
        Definition::Hierarchy,
        Definition::Twins,
        Definition::TileGhost,
        Definition::TwinGhost,
    ];
    let rivals =
        if arguments.iter().any(|argument| argument == "--all") { Definition::ALL } else { &tuned };
    let (mut random, mut passed) = (Rng::with_seed(seed), 0);
    for index in 0..CELLS {
        let (cell, data) = (Cell::new(index, &mut random), &mut random.fork());
        passed += usize::from(if random.bool() {
            cell.race::<f32>(rivals, data)?
        } else {
            cell.race::<f64>(rivals, data)?
        });
    }
    println!("{passed} of {CELLS} cells meet the goal");
    Ok(if passed == CELLS { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
