//! From a few floats with an exact total to one rounded number.

/// The rounded sum of two numbers, and what the rounding lost.
#[inline(always)]
pub fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_kept = sum - a;
    (sum, (a - (sum - b_kept)) + (b - b_kept))
}

/// The correctly rounded sum of `parts`, which it rearranges without changing their total.
pub fn round_once(parts: &mut [f64]) -> f64 {
    // Grow an expansion: parts in rising order whose digits do not overlap.
    for next in 1..parts.len() {
        for at in 0..next {
            (parts[next], parts[at]) = two_sum(parts[next], parts[at]);
        }
    }
    let mut falling = parts.iter().rev().copied().filter(|&part| part != 0.0);
    let mut sum = falling.next().unwrap_or(0.0);
    while let Some(part) = falling.next() {
        let lost;
        (sum, lost) = two_sum(sum, part);
        if lost != 0.0 {
            // On an exact tie, the smaller parts decide which way to round.
            let other = sum + 2.0 * lost;
            let pushed = falling.next().is_some_and(|rest| (rest > 0.0) == (lost > 0.0));
            return if pushed && other - sum == 2.0 * lost { other } else { sum };
        }
    }
    sum
}

/// The remainder corrects the quotient, so the mean of copies of a number is that number.
#[inline(always)]
pub fn quotient((sum, lost): (f64, f64), weight: f64) -> f64 {
    let quotient = sum / weight;
    let correction = (quotient.mul_add(-weight, sum) + lost) / weight;
    if quotient.is_finite() { quotient + correction } else { quotient }
}
