//! Seeded data and timing, for the benchmarks in `bin`.

use std::time::Instant;

use fastrand::Rng;
use top_runtime::{
    Float, Points, Result, Transform,
    graph::{Graph, Nodes},
};

/// Uniform noise in the unit cube, or bell-shaped blobs whose centers are such noise.
pub fn sample<F: Float>(
    len: usize,
    dim: usize,
    blobs: Option<u64>,
    random: &mut Rng,
) -> Points<'static, F> {
    let mut values = Vec::with_capacity(len * dim);
    for _ in 0..len {
        let mut center = blobs.map(|blobs| Rng::with_seed(random.u64(..blobs)));
        values.extend((0..dim).map(|_| {
            F::from_f64(match &mut center {
                Some(center) => {
                    center.f64() + 0.05 * (random.f64() + random.f64() + random.f64() - 1.5)
                }
                None => random.f64(),
            })
        }));
    }
    Points::new(values, dim).expect("these are whole rows")
}

/// Two samplings of one hilly surface: a source that is turned and shifted a little, and a model.
pub fn scans(len: usize, random: &mut Rng) -> Result<[Points<'static, f32>; 2]> {
    let mut scan = || {
        let point = |_| {
            let (x, y) = (random.f32(), random.f32());
            [x, y, 0.15 * (7.0 * x).sin() * (5.0 * y).cos()]
        };
        Points::from((0..len).map(point).collect::<Vec<_>>())
    };
    let (sin, cos) = 0.05f64.sin_cos();
    let rows = [[cos, -sin, 0.0, 0.02], [sin, cos, 0.0, 0.0], [0.0, 0.0, 1.0, 0.01]];
    let nudge = Transform::from_matrix(&[rows.as_flattened(), &[0.0, 0.0, 0.0, 1.0]].concat())?;
    Ok([nudge.apply(&scan())?, scan()])
}

/// A square grid of two-way streets with random lengths, of which every eighth is faster.
pub fn streets(side: usize, random: &mut Rng) -> Result<Graph> {
    let mut arcs = Vec::new();
    for line in 0..side {
        for step in 0..side - 1 {
            for (from, stride) in [(line * side + step, 1), (step * side + line, side)] {
                let length = f64::from(random.u32(200..1000) / if line % 8 == 0 { 4 } else { 1 });
                arcs.extend([(from, from + stride, length), (from + stride, from, length)]);
            }
        }
    }
    Graph::from_arcs(arcs)
}

/// Nodes of a graph, drawn with replacement.
pub fn random_nodes(graph: &Graph, len: usize, seed: u64) -> Nodes {
    let (all, mut random) = (graph.nodes(), Rng::with_seed(seed));
    (0..len).map(|_| all.get(random.usize(..all.len()))).collect()
}

/// The least seconds of up to `runs` calls. Slow calls are repeated less.
pub fn best_of<T>(runs: usize, mut job: impl FnMut() -> T) -> f64 {
    let (start, mut best) = (Instant::now(), f64::INFINITY);
    for _ in 0..runs {
        let lap = Instant::now();
        let result = std::hint::black_box(job());
        best = best.min(lap.elapsed().as_secs_f64());
        drop(result);
        if start.elapsed().as_secs_f64() > 0.5 {
            break;
        }
    }
    best
}
