//! A prepared set answers as the dense plan does.

use fastrand::Rng;
use top_runtime::{Definition, Error, Euclidean, Float, Keep, Neighbor, Points, Policy, Prepared};

use crate::support::{Kind, closest, dense, set, under};

fn grows_and_equals_dense<F: Float>(kind: Kind, dim: usize, definition: Definition) {
    let random = &mut Rng::with_seed(dim as u64);
    let (targets, queries) =
        (kind.sample::<F>(700, dim, random), kind.sample::<F>(12, dim, random));
    let first = |len: usize| Points::new(&targets.as_slice()[..len * dim], dim).unwrap();
    let policy = Policy::Forced(definition);
    let mut prepared =
        under(policy, || Prepared::new(first(if dim == 2 { 0 } else { 400 }))).0.unwrap();
    for len in [400, 420, 700] {
        under(policy, || {
            (prepared.len()..len)
                .for_each(|row| assert_eq!(prepared.push(targets.row(row)), Ok(row as u32)))
        });
        let r = dense(&queries, &targets, &Euclidean, closest(60)).distance()[59].to_f64();
        for keep in [
            closest(1),
            closest(7),
            closest(40),
            Keep::Closest { k: 5, within: r },
            Keep::Farthest { k: 3 },
            Keep::Within { r },
            Keep::Beyond { r },
        ] {
            let (expected, prepared) = (dense(&queries, &first(len), &Euclidean, keep), &prepared);
            let check = |query: usize| {
                let found = prepared.search(queries.row(query), keep).unwrap();
                let (rows, distances): (Vec<_>, Vec<_>) =
                    found.iter().map(|found| (found.target, found.distance)).unzip();
                assert_eq!(
                    (&rows[..], &distances[..]),
                    expected.of(query),
                    "{kind:?} in {dim} dimensions, {keep:?}, {definition}"
                );
            };
            std::thread::scope(|scope| {
                scope.spawn(|| (0..6).for_each(check));
                (6..12).for_each(check);
            });
        }
    }
}

#[test]
fn answers_from_many_threads_while_it_grows() {
    for (kind, dim) in Kind::ALL.into_iter().zip([2, 3, 2, 40, 50, 7, 70, 3, 1]) {
        for definition in [Definition::Hierarchy, Definition::Twins] {
            grows_and_equals_dense::<f32>(kind, dim, definition);
            grows_and_equals_dense::<f64>(kind, dim, definition);
        }
    }
}

#[test]
fn refuses_bad_points_and_stays_usable() {
    let mut prepared = Prepared::new(set::<f32>([], 2)).unwrap();
    assert_eq!(prepared.closest(&[0.0, 0.0], 3), Ok(vec![]));
    assert!(matches!(prepared.push(&[0.0, f32::NAN]), Err(Error::NotFinite { column: 1, .. })));
    assert!(matches!(
        prepared.closest(&[0.0], 1),
        Err(Error::Dimensions { queries: 1, targets: 2 })
    ));
    assert_eq!(prepared.push(&[0.0, 1.0]), Ok(0));
    assert_eq!(prepared.nearest(&[0.0, 3.0]), Ok(Some(Neighbor { target: 0, distance: 2.0 })));
    assert_eq!(prepared.within(&[0.0, 0.0], 1.0).unwrap().len(), 1);
}
