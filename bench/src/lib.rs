//! Seeded data and timing, for the benchmarks in `bin`.

use std::time::Instant;

use fastrand::Rng;
use top_runtime::{Float, Points};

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
