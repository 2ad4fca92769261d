//! Grouped sums are exact before their one rounding.

use fastrand::Rng;
use top_runtime::{Error, Euclidean, Kernel, Totals, closest};

use crate::support::{Kind, set};

fn sum(values: &[f64]) -> f64 {
    Totals::of(values, 1, None, 1, None).unwrap().sums()[0]
}

#[test]
fn sums_equal_integer_arithmetic_in_any_order() {
    let random = &mut Rng::with_seed(0);
    for len in [1, 2, 7, 300, 100_000] {
        let integers: Vec<i128> = (0..len)
            .map(|_| i128::from(random.i64(-1 << 53..1 << 53)) << random.u8(..50))
            .collect();
        let mut values: Vec<f64> =
            integers.iter().map(|&integer| integer as f64 / 2f64.powi(70)).collect();
        let expected = integers.iter().sum::<i128>() as f64 / 2f64.powi(70);
        assert_eq!(sum(&values), expected);
        random.shuffle(&mut values);
        assert_eq!(sum(&values), expected);
    }
}

#[test]
fn extreme_terms_cancel_or_carry_through() {
    assert_eq!(sum(&[1e30, 0.1, -1e30]), 0.1);
    assert_eq!(sum(&[1e280, 5e-324, -1e280]), 5e-324);
    assert_eq!(sum(&[2f64.powi(53), 1.0, 1e-40]), 2f64.powi(53) + 2.0);
    assert_eq!(sum(&[1.0, f64::INFINITY]), f64::INFINITY);
    assert!(sum(&[1.0, f64::NAN]).is_nan());
    assert_eq!(sum(&[]), 0.0);
}

#[test]
fn the_mean_of_copies_is_the_copy() {
    let totals = Totals::of(&[0.1, 0.1, 0.1, 1e30], 1, Some(&[0, 0, 0, 1]), 3, None).unwrap();
    assert_eq!(totals.means(Some(&[0.0, 0.0, 7.0])), Ok(vec![0.1, 1e30, 7.0]));
    assert_eq!(totals.means::<f64>(None), Err(Error::EmptyGroup { group: 2 }));
}

#[test]
fn running_totals_equal_fresh_ones() {
    let (random, kernel) = (&mut Rng::with_seed(0), Kernel::new("nearest"));
    let (data, values) =
        (Kind::Noise.sample::<f64>(3000, 2, random), Kind::OneOutlier.sample(3000, 5, random));
    let mut weights: Vec<f64> = (0..3000).map(|_| random.f64()).collect();
    for round in 0..8 {
        let (centers, k) = (set((0..20).map(|_| random.f64() - 0.5), 2), 1 + round / 7);
        weights[0] = (round / 3) as f64;
        let nearest = crate::support::routed(
            &kernel,
            top_runtime::Category::TargetMoves,
            closest(&data, &centers, &Euclidean, k).unwrap(),
        );
        let (running, pairs) =
            (nearest.totals_by_target(&values, Some(&weights)).unwrap(), nearest.pairs().unwrap());
        let rows: Vec<f64> =
            pairs.query().iter().flat_map(|&query| values.row(query as usize)).copied().collect();
        let weights: Vec<f64> =
            pairs.query().iter().map(|&query| weights[query as usize]).collect();
        let fresh = Totals::of(&rows, 5, Some(pairs.target()), 10, Some(&weights)).unwrap();
        assert_eq!(
            (running.sums(), running.weights()),
            (fresh.sums(), fresh.weights()),
            "round {round}"
        );
    }
}
