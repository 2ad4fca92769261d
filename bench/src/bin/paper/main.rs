//! Repeats the measurements of the TOP paper, on seeded data, and prints Markdown tables.
//!
//! Usage: `paper [pruned] [groups] [reuse] [ordering]`. The default is all four.

mod problems;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;
use problems::{ITERATIONS, Job, Pick};
use top_bench::{best_of, random_nodes, streets};
use top_runtime::{
    Category, Definition, Error, Options, Plan, Policy, Problem, RelationReport, Result, Work,
    closest, graph::path_length, pick_landmark_def,
};

/// The number of groups, or 0 for the planner's own. A `Pick` is a plain function and captures nothing.
static GROUPS: AtomicUsize = AtomicUsize::new(0);

fn planned(category: Category, problem: &Problem) -> Result<Plan> {
    let plan = pick_landmark_def(category, problem)?;
    Ok(match GROUPS.load(Relaxed) {
        0 => plan,
        groups => plan.regrouped(problem, groups),
    })
}

fn pick_for(job: &Job) -> Pick {
    match job {
        Job::Knn { .. } => |problem| planned(Category::Fixed, problem),
        Job::Kmeans { .. } => |problem| planned(Category::TargetMoves, problem),
        Job::Icp(_) => |problem| planned(Category::QueryMoves, problem),
        Job::Nbody { .. } => |problem| planned(Category::SelfMoves, problem),
    }
}

/// The best of a few runs.
struct Measured {
    milliseconds: f64,
    iterations: Vec<RelationReport>,
}

impl Measured {
    fn new(job: &Job, policy: Policy, pick: Pick) -> Result<Self> {
        let mut iterations = Ok(Vec::new());
        let milliseconds = 1e3 * best_of(5, || iterations = job.solve(policy, pick));
        Ok(Self { milliseconds, iterations: iterations? })
    }

    fn plan(&self) -> &Plan {
        &self.iterations[self.iterations.len() - 1].plan
    }

    fn work(&self) -> Work {
        self.iterations.iter().map(|report| report.work).sum()
    }

    fn percent_pruned(&self, computed: u64) -> f64 {
        let pairs: u64 = self.iterations.iter().map(|report| report.pairs).sum();
        100.0 - 100.0 * computed as f64 / pairs as f64
    }
}

fn header(title: &str, columns: &[&str]) {
    println!("\n{title}\n\n| {} |\n{}|", columns.join(" | "), "|---".repeat(columns.len()));
}

fn pruned() -> Result<()> {
    let columns = ["Problem", "Table 2", "`paper`", "Pruned", "Net", "ms", "`auto`", "Pruned"];
    header("Table 2: distances pruned", &[&columns[..], &["Net", "ms"]].concat());
    let jobs = [
        ("KNN, blobs", 92.98, Job::knn([200, 50_000], 8, Some(50), 10)),
        ("KNN, noise", 92.98, Job::knn([200, 50_000], 8, None, 10)),
        ("KNN join, blobs", 95.56, Job::knn([20_000; 2], 8, Some(50), 10)),
        ("KNN join, noise", 95.56, Job::knn([20_000; 2], 8, None, 10)),
        ("k-means, blobs", 92.84, Job::kmeans(50_000, 8, Some(50), 200)),
        ("k-means, noise", 92.84, Job::kmeans(50_000, 8, None, 200)),
        ("ICP", 99.63, Job::icp(10_000)?),
        ("N-body", 99.44, Job::nbody(22)),
    ];
    for (name, published, job) in jobs {
        print!("| {name} | {published}% |");
        for policy in [Policy::Paper, Policy::Auto] {
            let run = Measured::new(&job, policy, pick_for(&job))?;
            let work = run.work();
            let all = work.distances + work.landmark_distances + work.twin_distances;
            let [gross, net] = [work.distances, all].map(|count| run.percent_pruned(count));
            let plan = run.plan().definition;
            print!(" `{plan}` | {gross:.2}% | {net:.2}% | {:.1} |", run.milliseconds);
        }
        println!();
    }
    pruned_vertices()
}

/// For paths the baseline is Dijkstra's algorithm, and the work is the vertices that it settles.
fn pruned_vertices() -> Result<()> {
    let mut roads = streets(150, &mut Rng::with_seed(0))?;
    let [origins, destinations] = [1, 2].map(|seed| random_nodes(&roads, 1000, seed));
    let mut trips = |policy| -> Result<(RelationReport, f64)> {
        roads.forget();
        let search = || closest(&origins, &destinations, &path_length(&roads).paired(), 1)?.pairs();
        let start = std::time::Instant::now();
        let (pairs, mut report) = Options { policy, ..Options::default() }.run(search)?;
        pairs.map(|_| (report.relations.remove(0), 1e3 * start.elapsed().as_secs_f64()))
    };
    let dijkstra = trips(Policy::Forced(Definition::Dense))?.0.work.vertices as f64;
    print!("| P2P | 93.22% |");
    for policy in [Policy::Paper, Policy::Auto] {
        let (report, milliseconds) = trips(policy)?;
        let pruned = 100.0 - 100.0 * report.work.vertices as f64 / dijkstra;
        print!(" `{}` | {pruned:.2}% | | {milliseconds:.1} |", report.plan.definition);
    }
    println!();
    Ok(())
}

fn groups() -> Result<()> {
    let counts = [1, 4, 16, 64, 256, 1024];
    let labels = counts.map(|count| count.to_string());
    let labels = labels.each_ref().map(String::as_str);
    header(
        "Figure 8: ms by the number of groups",
        &[&["Problem"], &labels[..], &["The planner's number", "ms", "Over the best"]].concat(),
    );
    let jobs = [
        ("k-means, blobs", Job::kmeans(20_000, 32, Some(50), 1024)),
        ("k-means, noise", Job::kmeans(20_000, 4, None, 1024)),
        ("ICP", Job::icp(5000)?),
        ("N-body", Job::nbody(17)),
    ];
    for (name, job) in jobs {
        let with = |groups| {
            GROUPS.store(groups, Relaxed);
            Measured::new(&job, Policy::Paper, pick_for(&job))
        };
        print!("| {name} |");
        let mut best = f64::INFINITY;
        for count in counts {
            let milliseconds = with(count)?.milliseconds;
            print!(" {milliseconds:.0} |");
            best = best.min(milliseconds);
        }
        let own = with(0)?;
        let (count, milliseconds) = (own.plan().landmarks.top, own.milliseconds);
        println!(" {count} | {milliseconds:.0} | {:+.0}% |", 100.0 * (milliseconds / best - 1.0));
    }
    Ok(())
}

fn reuse() -> Result<()> {
    const POINTS: usize = 10_000;
    let shown = [1, 2, 10, ITERATIONS];
    let labels = shown.map(|iteration| format!("Iteration {iteration}"));
    let labels = labels.each_ref().map(String::as_str);
    header(
        "Figure 12: distances for each query of ICP, to targets + to landmarks",
        &[&["Plan", "Reuse"], &labels[..], &["Total ms"]].concat(),
    );
    let job = Job::icp(POINTS)?;
    for (plan, reuse) in [
        (Definition::Dense, "None"),
        (Definition::OneLevelOneMark, "Spatial"),
        (Definition::Qghost2L, "Temporal"),
        (Definition::Hierarchy, "Spatial"),
        (Definition::QueryGhost, "Both"),
    ] {
        let run = Measured::new(&job, Policy::Forced(plan), pick_for(&job))?;
        print!("| `{plan}` | {reuse} |");
        for work in shown.map(|iteration| run.iterations[iteration - 1].work) {
            let [direct, landmarks] =
                [work.distances, work.landmark_distances].map(|count| count as f64 / POINTS as f64);
            print!(" {direct:.1} + {landmarks:.1} |");
        }
        println!(" {:.0} |", run.milliseconds);
    }
    Ok(())
}

fn ordering() -> Result<()> {
    header(
        "Figure 13: how many times the time and the distances grow without order in a group",
        &["Data", "k = 1", "k = 10", "k = 100"],
    );
    let policy = Policy::Forced(Definition::OneLevelOneMark);
    let unordered: Pick = |problem| planned(Category::Fixed, problem).map(Plan::unordered);
    for (dim, blobs) in [(2, None), (8, None), (32, None), (8, Some(50)), (32, Some(50))] {
        print!("| {}, {dim} dimensions |", blobs.map_or("Noise", |_| "Blobs"));
        for k in [1, 10, 100] {
            let job = Job::knn([20_000; 2], dim, blobs, k);
            let with = Measured::new(&job, policy, pick_for(&job))?;
            let without = Measured::new(&job, policy, unordered)?;
            let distances = without.work().distances as f64 / with.work().distances as f64;
            print!(" {:.2}, {distances:.2} |", without.milliseconds / with.milliseconds);
        }
        println!();
    }
    Ok(())
}

fn main() -> Result<()> {
    Options::warm_up();
    let mut studies: Vec<String> = std::env::args().skip(1).collect();
    if studies.is_empty() {
        studies.extend(["pruned", "groups", "reuse", "ordering"].map(String::from));
    }
    studies.iter().try_for_each(|study| match study.as_str() {
        "pruned" => pruned(),
        "groups" => groups(),
        "reuse" => reuse(),
        "ordering" => ordering(),
        _ => Err(Error::Invalid(format!("`{study}` is not pruned, groups, reuse or ordering"))),
    })
}
