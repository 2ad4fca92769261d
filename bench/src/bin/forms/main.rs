//! Times each example as emitted code and under `#[top_problem]`, against the runtime called by hand.
//!
//! Usage: `forms [EXAMPLE...]`. The goal is at most 1.1 times the time by hand.

mod by_hand;

use std::{cell::RefCell, process::ExitCode, sync::Arc, time::Instant};

use by_hand::fixed;
use fastrand::Rng;
use top_bench::{random_nodes, sample, scans, streets};
use top_runtime::{
    Euclidean, Float, Kernel, Levenshtein, Options, Pairs, Points, Result, Strings, closest,
    farthest, graph::path_length, within,
};

macro_rules! examples {
    ($($name:ident $spec:literal,)*) => {
        #[path = "../../../../examples"]
        #[expect(dead_code, reason = "each example has a `main`")]
        mod rust {
            $(pub mod $name;)*
        }

        mod spec {
            $(top_runtime::include_top!($spec);)*
        }

        const EXAMPLES: &[&str] = &[$(stringify!($name)),*];
    };
}

examples! {
    knn "../../../../examples/knn.top",
    knn_graph "../../../../examples/knn_graph.top",
    farthest "../../../../examples/farthest.top",
    radius "../../../../examples/radius.top",
    spelling "../../../../examples/spelling.top",
    route "../../../../examples/route.top",
    kmeans "../../../../examples/kmeans.top",
    kmedian "../../../../examples/kmedian.top",
    farthest_point_sampling "../../../../examples/farthest_point_sampling.top",
    icp "../../../../examples/icp.top",
    icp_planes "../../../../examples/icp_planes.top",
    nbody "../../../../examples/nbody.top",
    predators "../../../../examples/predators.top",
}

const SIZES: [usize; 2] = [500, 100_000];
const ROUNDS: usize = 20;
const LEAST_TURNS: usize = 7;
const LEAST_SECONDS: f64 = 0.5;

/// A form of a problem. It returns a number that depends on its answer.
type Form<'a> = &'a dyn Fn() -> Result<f64>;

/// The least seconds of each form. They take turns, so that they share the machine's moods.
fn race<const N: usize>(forms: [Form; N]) -> Result<[f64; N]> {
    let (start, mut best, mut turns) = (Instant::now(), [f64::INFINITY; N], 0);
    let expected = forms[0]()?;
    while turns < LEAST_TURNS || start.elapsed().as_secs_f64() < LEAST_SECONDS {
        for form in (0..N).map(|place| (place + turns) % N) {
            let lap = Instant::now();
            let answer = forms[form]()?;
            best[form] = best[form].min(lap.elapsed().as_secs_f64());
            let agrees = (answer - expected).abs() <= 1e-4 * expected.abs();
            assert!(agrees, "form {form} gives {answer}, not {expected}");
        }
        turns += 1;
    }
    Ok(best)
}

fn last<F: Float>(pairs: Arc<Pairs<F>>) -> f64 {
    pairs.len() as f64 + pairs.distance().last().map_or(0.0, |distance| distance.to_f64())
}

fn words(len: usize, random: &mut Rng) -> Strings {
    (0..len)
        .map(|_| (0..random.usize(4..10)).map(|_| random.lowercase()).collect::<String>())
        .collect()
}

/// By hand, the macro and the emitted code, for an example that searches once.
fn race_search(example: &str, len: usize, random: &mut Rng) -> Result<[f64; 3]> {
    let [q, t] = &[len; 2].map(|len| sample::<f32>(len, 3, None, random));
    let kernel = || Kernel::new("neighbors");
    match example {
        "knn" => race([
            &|| kernel().search(closest(q, t, &Euclidean, 10)?, fixed).pairs().map(last),
            &|| rust::knn::knn(q, t, 10).map(last),
            &|| Ok(last(spec::knn(q, t, Some(10))?.neighbors)),
        ]),
        "knn_graph" => race([
            &|| kernel().search(closest(t, t, &Euclidean.distinct(), 10)?, fixed).pairs().map(last),
            &|| rust::knn_graph::knn_graph(t, 10).map(last),
            &|| Ok(last(spec::knn_graph(t, Some(10))?.neighbors)),
        ]),
        "farthest" => race([
            &|| kernel().search(farthest(q, t, &Euclidean, 10)?, fixed).pairs().map(last),
            &|| rust::farthest::farthest(q, t, 10).map(last),
            &|| Ok(last(spec::farthest(q, t, Some(10))?.neighbors)),
        ]),
        "radius" => {
            let r = (5.0 / len as f64).cbrt();
            race([
                &|| kernel().search(within(q, t, &Euclidean, r)?, fixed).pairs().map(last),
                &|| rust::radius::radius(q, t, r).map(last),
                &|| Ok(last(spec::radius(q, t, r)?.neighbors)),
            ])
        }
        "spelling" => {
            let [q, t] = &[len / 100, len].map(|len| words(len, random));
            race([
                &|| kernel().search(closest(q, t, &Levenshtein, 1)?, fixed).pairs().map(last),
                &|| rust::spelling::spelling(q, t, 1).map(last),
                &|| Ok(last(spec::spelling::<f64>(q, t, Some(1))?.neighbors)),
            ])
        }
        "route" => {
            let roads = RefCell::new(streets((len / 10).isqrt(), random)?);
            let [q, t] = &[1, 2].map(|seed| random_nodes(&roads.borrow(), len / 100, seed));
            let unprepared = || {
                roads.borrow_mut().forget();
                roads.borrow()
            };
            let by_hand = |with_paths| {
                let roads = unprepared();
                let space = path_length(&roads).paired();
                let trips = kernel().search(closest(q, t, &space, 1)?, fixed);
                let answer = last(trips.pairs()?);
                if with_paths { trips.paths().map(|_| answer) } else { Ok(answer) }
            };
            // The Rust example returns the paths too, so it has a baseline of its own.
            let [plain, emitted, with_paths, annotated] = race([
                &|| by_hand(false),
                &|| Ok(last(spec::route(&unprepared(), q, t)?.trips)),
                &|| by_hand(true),
                &|| Ok(last(rust::route::route(&unprepared(), q, t)?.0)),
            ])?;
            Ok([plain, plain * annotated / with_paths, emitted])
        }
        _ => race_loop(example, len, random),
    }
}

/// The same, for an example that iterates.
fn race_loop(example: &str, len: usize, random: &mut Rng) -> Result<[f64; 3]> {
    let rounds = Some(ROUNDS as i64);
    let (data, [source, model]) = (&sample::<f32>(len, 8, Some(50), random), &scans(len, random)?);
    match example {
        "kmeans" => {
            let init = &sample(len.isqrt() / 2, 8, Some(50), random);
            race([
                &|| by_hand::kmeans(data, init.view(), ROUNDS),
                &|| Ok(rust::kmeans::kmeans(data, init.view(), ROUNDS)?.cost),
                &|| Ok(spec::kmeans(data, None, rounds, None, Some(init))?.cost),
            ])
        }
        "kmedian" => {
            let data = &sample::<f64>(len, 2, Some(50), random);
            race([
                &|| by_hand::kmedian(data.into(), 8, 0.1),
                &|| Ok(rust::kmedian::kmedian(data.into(), 8, 0.1, 0)?.cost),
                &|| Ok(spec::kmedian(data.into(), Some(8), Some(0.1), Some(0))?.cost),
            ])
        }
        "farthest_point_sampling" => race([
            &|| by_hand::farthest_point_sampling(model, 50),
            &|| Ok(rust::farthest_point_sampling::farthest_point_sampling(model, 50)?[49] as f64),
            &|| Ok(spec::farthest_point_sampling(model, Some(50), None)?.rows[49] as f64),
        ]),
        "icp" => race([
            &|| by_hand::icp(source, model, 0.2, ROUNDS),
            &|| rust::icp::icp(source, model, 0.2, ROUNDS).map(|fit| fit.1 + fit.0.matrix()[3]),
            &|| {
                let fit = spec::icp(source, model, Some(0.2), rounds, None, None)?;
                Ok(fit.inliers + fit.pose.matrix()[3])
            },
        ]),
        "icp_planes" => race([
            &|| by_hand::icp_planes(source, model, 0.1, ROUNDS),
            &|| Ok(rust::icp_planes::icp_planes(source, model, 0.1, ROUNDS)?.matrix()[3]),
            &|| {
                let fit =
                    spec::icp_planes(source, model, None, Some(0.1), None, rounds, None, None);
                Ok(fit?.pose.matrix()[3])
            },
        ]),
        "nbody" => {
            let (x, v, cell) = &rust::nbody::hot_crystal((len as f64 / 4.0).cbrt().round() as u32)?;
            let velocities = &Points::new(&v[..], 3)?;
            race([
                &|| by_hand::nbody(x.view(), v.clone(), cell, ROUNDS),
                &|| {
                    let energies =
                        rust::nbody::nbody(&mut x.view(), &mut v.clone(), cell, ROUNDS, ROUNDS)?;
                    Ok(energies[1].iter().sum())
                },
                &|| {
                    let end = spec::nbody(x, cell, Some(velocities), None, None, rounds, Some(1))?;
                    Ok(end.potential + end.kinetic)
                },
            ])
        }
        _ => {
            let side = 4.0 * (len as f64).sqrt();
            let mut herd =
                |len| Points::new(Vec::from_iter((0..2 * len).map(|_| side * random.f64())), 2);
            let (hunters, prey) = (&herd(len / 10)?, &herd(len)?);
            race([
                &|| by_hand::predators(hunters.view(), prey.view(), ROUNDS),
                &|| {
                    Ok(rust::predators::predators(hunters.view(), prey.view(), ROUNDS)?[ROUNDS - 1]
                        as f64)
                },
                &|| {
                    Ok(spec::predators(hunters, prey, None, None, None, None, rounds)?.prey.len()
                        as f64)
                },
            ])
        }
    }
}

fn main() -> Result<ExitCode> {
    let asked: Vec<String> = std::env::args().skip(1).collect();
    if let Some(unknown) = asked.iter().find(|name| !EXAMPLES.contains(&name.as_str())) {
        eprintln!("`{unknown}` is none of {}", EXAMPLES.join(", "));
        return Ok(ExitCode::FAILURE);
    }
    Options::warm_up();
    let columns = SIZES.map(|len| format!(" {len} rows by hand, ms | Macro | Emitted |"));
    println!("| Example |{}\n{}|", columns.concat(), "|---".repeat(1 + 3 * SIZES.len()));
    let mut short = 0;
    for example in
        EXAMPLES.iter().filter(|name| asked.is_empty() || asked.contains(&name.to_string()))
    {
        print!("| `{example}` |");
        for len in SIZES {
            let [by_hand, forms @ ..] = race_search(example, len, &mut Rng::with_seed(0))?;
            print!(" {:.*} |", if by_hand < 0.01 { 3 } else { 0 }, 1e3 * by_hand);
            for ratio in forms.map(|seconds| seconds / by_hand) {
                let mark = if ratio > 1.1 { "**" } else { "" };
                short += usize::from(ratio > 1.1);
                print!(" {mark}{ratio:.2}{mark} |");
            }
        }
        println!();
    }
    println!("\n{short} ratios miss the goal");
    Ok(if short == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
