//! The Rust twin of `kmeans.top`. Run it with `cargo run --example kmeans`.

use top_runtime::{
    Euclidean, Float, GIB, Options, Points, Result, closest, kmeans_seeds, top_problem,
};

/// What k-means found.
pub struct Clusters<'a, F: Float> {
    /// The mean of each cluster.
    pub centers: Points<'a, F>,
    /// Each point's closest center.
    pub labels: Vec<u32>,
    /// The sum of the squared distances to those centers.
    pub cost: f64,
}

/// Lloyd's k-means. A center that loses all its points stays where it is.
#[top_problem]
pub fn kmeans<'a, F: Float>(
    data: &Points<F>,
    mut centers: Points<'a, F>,
    max_iter: usize,
) -> Result<Clusters<'a, F>> {
    let space = Euclidean.memory(2 * GIB);
    for _ in 0..max_iter {
        let means = closest(data, &centers, &space, 1)?.mean_by_target(data, &centers)?;
        if centers.update(means)? == 0.0 {
            break;
        }
    }
    let nearest = closest(data, &centers, &space, 1)?.pairs()?;
    let cost = nearest.distance().iter().map(|distance| distance.to_f64().powi(2)).sum();
    Ok(Clusters { centers, labels: nearest.target().to_vec(), cost })
}

fn main() -> Result<()> {
    let spiral = |step: u16| {
        let angle = f32::from(step) / 1000.0;
        [angle * angle.cos(), angle * angle.sin()]
    };
    let data = Points::from((0..20_000).map(spiral).collect::<Vec<_>>());
    let seeds = kmeans_seeds(&data, 64, 0, None)?;
    let (clusters, report) = Options::default().run(|| kmeans(&data, seeds, 300))?;
    let Clusters { centers, labels, cost } = clusters?;
    println!("{} points in {} clusters, cost {cost:.1}", labels.len(), centers.len());
    for relation in report.relations {
        let (searches, pruned) = (relation.searches, 100.0 * relation.pruned());
        println!("{}: {searches} searches, {pruned:.1}% of distances pruned", relation.name);
    }
    Ok(())
}
