//! Logarithms and powers to within [`ERROR`], without branches or calls, so that loops over them
//! become vector code. They only filter.

use std::f64::consts::{LN_2, SQRT_2};

/// Exceeds the relative error of each function.
pub const ERROR: f64 = 1e-7;

/// Adding this rounds a number to a whole one, which is then in the low bits.
const WHOLE: f64 = (3u64 << 51) as f64;

/// Of a number above 0.
#[inline(always)]
fn ln(x: f64) -> f64 {
    let (x, shift) = if x < 1e-290 { (x * (1u64 << 60) as f64, 60.0) } else { (x, 0.0) };
    let biased = (x * SQRT_2).to_bits() >> 52;
    let fraction = f64::from_bits(x.to_bits().wrapping_sub(biased.wrapping_sub(1023) << 52));
    let exponent = f64::from_bits(WHOLE.to_bits() + biased) - WHOLE - 1023.0 - shift;
    exponent * LN_2 + twice_atanh((fraction - 1.0) / (fraction + 1.0))
}

/// Of a number whose size is at most 0.18.
#[inline(always)]
fn twice_atanh(x: f64) -> f64 {
    let square = x * x;
    x * [9.0, 7.0, 5.0, 3.0, 1.0].iter().fold(2.0 / 11.0, |sum, odd| sum * square + 2.0 / odd)
}

#[inline(always)]
fn exp(x: f64) -> f64 {
    let x = x.clamp(-760.0, 720.0);
    let twos = x / LN_2 + WHOLE - WHOLE;
    let rest = x - twos * LN_2;
    let series = [8.0, 7.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.0]
        .iter()
        .fold(1.0, |sum, n| 1.0 + sum * rest * (1.0 / n));
    // In two halves, since the whole power of two may be no float.
    let power = |twos: f64| f64::from_bits((twos + (WHOLE + 1023.0)).to_bits() << 52);
    let half = twos * 0.5 + WHOLE - WHOLE;
    series * power(half) * power(twos - half)
}

#[inline(always)]
pub fn pow(x: f64, exponent: f64) -> f64 {
    let power = exp(exponent * ln(x));
    if x > 0.0 { power } else { 0.0 }
}

#[inline(always)]
pub fn ln_1p(x: f64) -> f64 {
    let (small, large) = (twice_atanh(x / (2.0 + x)), ln(1.0 + x));
    if x < 0.25 { small } else { large }
}

#[cfg(test)]
mod tests {
    #[test]
    fn errors_stay_within_the_stated_one() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..20_000 {
            let digits = [1.0, 300.0][round % 2] * (2.0 * random.f64() - 1.0);
            let (x, exponent) = (10f64.powf(digits), random.f64());
            assert!((super::pow(x, exponent) / x.powf(exponent) - 1.0).abs() < super::ERROR / 10.0);
            assert!((super::ln_1p(x) / x.ln_1p() - 1.0).abs() < super::ERROR / 10.0);
        }
        assert_eq!([super::pow(0.0, 0.5), super::ln_1p(0.0), super::pow(1e-300, 9.0)], [0.0; 3]);
        assert!((super::pow(1e-320, 0.5) / 1e-320f64.sqrt() - 1.0).abs() < super::ERROR);
    }
}
