//! Places on the globe as unit vectors, and the arcs between them.

/// The Earth's mean radius in kilometers.
pub const EARTH: f64 = 6371.0088;

/// The unit vector of a latitude and a longitude. It has no branch or call, so a loop over it
/// becomes vector code.
#[inline(always)]
pub fn unit(latitude: f64, longitude: f64) -> [f64; 3] {
    let ((up, out), (east, ahead)) = (sin_cos(latitude), sin_cos(longitude));
    [out * ahead, out * east, up]
}

/// Of degrees, which reduce exactly: every name of a pole or a meridian gives the same vector.
#[inline(always)]
fn sin_cos(degrees: f64) -> (f64, f64) {
    const WHOLE: f64 = (3u64 << 51) as f64;
    let quarters = degrees * (1.0 / 90.0) + WHOLE;
    let x = (degrees - 90.0 * (quarters - WHOLE)).to_radians();
    let series = |terms: [f64; 8]| {
        terms.iter().fold(1.0, |sum, n| 1.0 - sum * (x * x * (1.0 / (n * (n - 1.0)))))
    };
    let sin = x * series([17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0]);
    let cos = series([16.0, 14.0, 12.0, 10.0, 8.0, 6.0, 4.0, 2.0]);
    let (sin, cos) = if quarters.to_bits() & 1 == 1 { (cos, 0.0 - sin) } else { (sin, cos) };
    if quarters.to_bits() & 2 == 2 { (0.0 - sin, 0.0 - cos) } else { (sin, cos) }
}

/// The kilometers between two unit vectors.
#[inline(always)]
pub fn arc(a: [f64; 3], b: [f64; 3]) -> f64 {
    let square =
        |sign: f64| (0..3).map(|axis| (a[axis] + sign * b[axis]).powi(2)).sum::<f64>() / 4.0;
    let sine = square(-1.0);
    if sine < 1e-3 {
        let terms = [35.0 / 1152.0, 15.0 / 336.0, 3.0 / 40.0, 1.0 / 6.0, 1.0];
        return 2.0 * EARTH * sine.sqrt() * terms.iter().fold(0.0, |sum, term| sum * sine + term);
    }
    2.0 * EARTH * sine.sqrt().atan2(square(1.0).sqrt())
}
