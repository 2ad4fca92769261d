//! Pushing, asking and refusing.

use fastrand::Rng;
use top_runtime::{
    Chebyshev, Cosine, Error, Euclidean, Haversine, KIB, Options, Points, SquaredEuclidean,
    stream::{Batch, Stream, Summary, coreset},
};

use crate::{blobs, part};

#[test]
fn can_be_asked_after_every_point() {
    for shift in [0.0, -1e7] {
        let new = || Summary::new(&Euclidean.memory(KIB), 2, 0.1, 0).unwrap();
        let (mut asked, mut quiet) = (new(), new());
        for seen in 1..=1034 {
            let point = Points::from(vec![[shift + if seen > 1024 { 1e6 } else { 0.0 }, shift]]);
            asked.push(&point, None).unwrap();
            quiet.push(&point, None).unwrap();
            assert_eq!(asked.coreset().unwrap().weights.iter().sum::<f64>(), f64::from(seen));
            let solution = asked.solve().unwrap();
            assert_eq!((solution.cost, solution.error), (0.0, 0.0));
            assert_eq!(solution.centers.as_slice(), [&[shift, shift], point.row(0)].concat());
        }
        assert_eq!(asked.coreset(), quiet.coreset());
        assert_eq!(asked.coreset().unwrap().weights, [1024.0, 10.0]);
    }
}

#[test]
fn batches_threads_and_questions_change_nothing() {
    let data = blobs(12_000, 2, 7, &mut Rng::with_seed(0));
    let weights: Vec<_> =
        (0..12_000).map(|row| if (5000..5100).contains(&row) { 2.5 } else { 1.0 }).collect();
    for space in [Euclidean, Chebyshev].map(|space| space.memory(256 * KIB)) {
        let whole =
            coreset(Stream::weighted(data.view(), &weights[..]), &space, 4, 0.3, 1).unwrap();
        let expected = (whole.solve(&space, 4, 1).unwrap(), whole);
        for (threads, most) in [(1, 40), (2, 900), (3, 5000), (8, 2000)] {
            let run = || {
                let mut random = Rng::with_seed(threads as u64);
                let (mut summary, mut at) = (Summary::new(&space, 4, 0.3, 1).unwrap(), 0);
                while at < data.len() {
                    let rows = at..data.len().min(at + random.usize(..most));
                    let given = Some(&weights[rows.clone()]).filter(|all| all.contains(&2.5));
                    summary.push(&part(&data, rows.clone()), given).unwrap();
                    if rows.contains(&6000) {
                        summary.solve().unwrap();
                    }
                    at = rows.end;
                }
                (summary.solve().unwrap(), summary.coreset().unwrap())
            };
            let options = Options { threads: Some(threads), ..Options::default() };
            assert!(options.run(run).unwrap().0 == expected, "{threads} threads");
        }
    }
}

#[test]
fn weights_do_not_stall_in_f32() {
    let mut summary = Summary::new(&Euclidean, 1, 0.1, 0).unwrap();
    summary.push(&Points::from(vec![[1.0f32]]), Some(&[16_777_216.0])).unwrap();
    summary.push(&Points::from(vec![[1.0f32]; 1000]), None).unwrap();
    assert_eq!(summary.coreset().unwrap().weights, [16_778_216.0]);
}

#[test]
fn an_eps_of_zero_joins_only_equal_points() {
    let mut random = Rng::with_seed(2);
    let data: Vec<_> = (0..40_000)
        .map(|_| [0.1 * f64::from(random.u8(..30)), -0.0, f64::from(random.u8(..5))])
        .collect();
    let summary = coreset(Points::from(data), &Euclidean, 4, 0.0, 0).unwrap();
    assert_eq!((summary.points.len(), summary.error), (150, 0.0));
}

#[test]
fn bad_input_is_refused_and_leaves_the_summary_whole() {
    let message = |result: Result<(), Error>| result.unwrap_err().to_string();
    let mut summary = Summary::new(&Euclidean, 2, 0.1, 0).unwrap();
    assert!(message(summary.solve().map(drop)).contains("no points"));
    let two = Points::from(vec![[0.0, 0.0], [1.0, 1.0]]);
    summary.push(&two, None).unwrap();
    let before = summary.coreset().unwrap();

    let mut push = |last: f64| summary.push(&Points::from(vec![[5.0, 5.0], [0.0, last]]), None);
    assert!(message(push(f64::NAN)).contains("row 3, column 1 is NaN"));
    assert!(message(push(1e300)).contains("row 3, column 1 is 1e300, out of range"));
    assert!(message(summary.push(&two, Some(&[1.0, -1.0]))).contains("row 3 has -1"));
    assert!(message(summary.push(&two, Some(&[1.0]))).contains("2 rows but 1 weights"));
    assert!(
        message(summary.push(&Points::from(vec![[1.0]]), None)).contains("from row 2 on it has 1")
    );
    assert!(message(summary.extend(Stream::from(&two).with_error(-1.0))).contains("error"));
    assert_eq!(summary.coreset().unwrap(), before);

    for (k, eps) in [(0, 0.1), (usize::MAX, 0.1), (1, -0.1), (1, f64::NAN), (1, f64::INFINITY)] {
        assert!(coreset(&two, &Euclidean, k, eps, 0).is_err());
    }
    for space in [SquaredEuclidean, Cosine, top_runtime::minkowski(0.5)] {
        assert!(
            message(coreset(&two, &space, 1, 0.1, 0).map(drop)).contains("triangle inequality")
        );
    }
    let swapped = Points::from(vec![[10.0, 50.0], [120.0, 30.0]]);
    assert!(message(coreset(&swapped, &Haversine, 1, 0.1, 0).map(drop)).contains("latitude 120"));
    let broken = [Ok(Batch::from(two.view())), Err(Error::Invalid("line 3".into()))];
    assert_eq!(
        message(coreset(Stream::new(broken.into_iter()), &Euclidean, 1, 0.1, 0).map(drop)),
        "line 3"
    );
}

#[test]
#[cfg(feature = "cluster")]
fn a_cluster_of_one_summarizes_its_shard_with_any_patience() {
    let peers =
        top_runtime::cluster::Peers::new(["127.0.0.1:0"], 0).patience(std::time::Duration::MAX);
    let data = Points::from(vec![[1.0], [1.0], [5.0]]);
    let summary = peers.run(|cluster| coreset(cluster.shard(data)?, &Euclidean, 2, 0.1, 0));
    assert_eq!(summary.unwrap().weights, [2.0, 1.0]);
}
