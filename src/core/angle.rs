//! Angles, in radians.

use std::f64::consts::{PI, TAU};

/// The same direction, the short way round: from −π to π.
pub fn wrapped(angle: impl Into<f64>) -> f64 {
    let angle = angle.into();
    // Most need nothing done, and rounding is a slow call on some CPUs.
    if angle.abs() <= PI { angle } else { angle - TAU * (angle / TAU).round() }
}

/// As `y.atan2(x)` to within 0.00002, in a fraction of the time.
#[inline]
pub fn direction(x: f32, y: f32) -> f32 {
    // Abramowitz and Stegun's 4.4.47, for the first eighth of a turn.
    const SERIES: [f32; 5] = [0.020_835_1, -0.085_133, 0.180_141, -0.330_299_5, 0.999_866];
    let slope = x.abs().min(y.abs()) / x.abs().max(y.abs()).max(f32::MIN_POSITIVE);
    let eighth = slope * SERIES.iter().fold(0.0, |sum, term| sum * slope * slope + term);
    let quarter = if y.abs() > x.abs() { PI as f32 / 2.0 - eighth } else { eighth };
    if x < 0.0 { PI as f32 - quarter } else { quarter }.copysign(y)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_direction_is_close_to_the_exact_one_all_the_way_round() {
        for (y, x) in (0..6283_u16).map(|thousandths| (f32::from(thousandths) / 1000.0).sin_cos()).chain([(0.0, 0.0)]) {
            assert!((direction(3.0 * x, 3.0 * y) - y.atan2(x)).abs() < 2e-5, "{x}, {y}");
        }
    }
}
