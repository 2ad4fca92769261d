//! Runs kiddo or fast_paths once on NPY files.
//!
//! Usage: `native closest QUERIES TARGETS K`, `native within QUERIES TARGETS R` or
//! `native route ARCS ORIGINS DESTINATIONS`. The output is little-endian f64: the seconds from data
//! in memory to result in memory, and then the distances, counts or lengths.

use std::{error::Error, fs::File, io::BufReader, io::Write, time::Instant};

use kiddo::{ImmutableKdTree, SquaredEuclidean};
use npyz::NpyFile;
use rayon::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn open(path: &str) -> Result<NpyFile<BufReader<File>>> {
    Ok(NpyFile::new(BufReader::new(File::open(path)?))?)
}

macro_rules! search {
    ($float:ty, $dim:literal, $job:expr, $queries:expr, $targets:expr, $size:expr) => {{
        let queries = open($queries)?.into_vec::<$float>()?;
        let targets = open($targets)?.into_vec::<$float>()?;
        let start = Instant::now();
        let tree = ImmutableKdTree::<$float, $dim>::new_from_slice(targets.as_chunks().0)?;
        let batch = tree.query_batch(queries.as_chunks().0);
        if $job == "closest" {
            let found = batch.nearest_n::<SquaredEuclidean<$float>>($size.parse()?).execute();
            let seconds = start.elapsed().as_secs_f64();
            (seconds, found.iter().flatten().map(|hit| f64::from(hit.distance).sqrt()).collect())
        } else {
            let square = $size.parse::<$float>()?.powi(2);
            let found = batch.within::<SquaredEuclidean<$float>>(square).unsorted().execute();
            (start.elapsed().as_secs_f64(), found.iter().map(|hits| hits.len() as f64).collect())
        }
    }};
}

fn search(job: &str, queries: &str, targets: &str, size: &str) -> Result<(f64, Vec<f64>)> {
    let header = open(targets)?;
    Ok(match (header.dtype().num_bytes(), header.shape()) {
        (Some(4), [_, 2]) => search!(f32, 2, job, queries, targets, size),
        (Some(4), [_, 3]) => search!(f32, 3, job, queries, targets, size),
        (Some(8), [_, 2]) => search!(f64, 2, job, queries, targets, size),
        (Some(8), [_, 3]) => search!(f64, 3, job, queries, targets, size),
        _ => return Err("kiddo is built for floats in 2 and 3 dimensions".into()),
    })
}

fn route(arcs: &str, origins: &str, destinations: &str) -> Result<(f64, Vec<f64>)> {
    let read = |path| -> Result<Vec<usize>> {
        Ok(open(path)?.into_vec::<i64>()?.into_iter().map(|value| value as usize).collect())
    };
    let (arcs, origins, destinations) = (read(arcs)?, read(origins)?, read(destinations)?);
    let start = Instant::now();
    let mut roads = fast_paths::InputGraph::new();
    for arc in arcs.chunks(3) {
        roads.add_edge(arc[0], arc[1], arc[2]);
    }
    roads.freeze();
    let prepared = fast_paths::prepare(&roads);
    // A calculator is as large as the graph, so each thread makes just one.
    let share = origins.len().div_ceil(rayon::current_num_threads());
    let shares = origins.par_chunks(share).zip(destinations.par_chunks(share));
    let lengths = shares.flat_map_iter(|(origins, destinations)| {
        let (prepared, mut calculator) = (&prepared, fast_paths::create_calculator(&prepared));
        origins.iter().zip(destinations).map(move |(&from, &to)| {
            let path = calculator.calc_path(prepared, from, to);
            path.map_or(f64::INFINITY, |path| path.get_weight() as f64)
        })
    });
    let lengths = lengths.collect();
    Ok((start.elapsed().as_secs_f64(), lengths))
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [job, a, b, c] = &arguments[..] else { return Err("expected four arguments".into()) };
    let (seconds, answer) = if job == "route" { route(a, b, c)? } else { search(job, a, b, c)? };
    let bytes: Vec<u8> = [seconds].into_iter().chain(answer).flat_map(f64::to_le_bytes).collect();
    Ok(std::io::stdout().write_all(&bytes)?)
}
