//! Angles, in radians.

use std::f64::consts::{PI, TAU};

/// The same direction, the short way round: from −π to π.
pub fn wrapped(angle: impl Into<f64>) -> f64 {
    let angle = angle.into();
    // Most need nothing done, and rounding is a slow call on some CPUs.
    if angle.abs() <= PI { angle } else { angle - TAU * (angle / TAU).round() }
}
