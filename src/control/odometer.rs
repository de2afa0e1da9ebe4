//! How the robot moved between two views, by its wheels.

use nalgebra::{Isometry2, UnitComplex, Vector2};

use crate::core::{Motion, Velocity};

/// Wheels that report this many metres more than twice what was commanded have been reset, or are another robot's.
const JUMP: f64 = 0.3;

#[derive(Default)]
pub(super) struct Odometer {
    latest: Option<Isometry2<f64>>,
}

impl Odometer {
    /// Takes the x, y and heading at a view. `None` unless the view before had them too.
    pub fn moved(&mut self, reading: Option<[f64; 3]>, commanded: Option<Motion>) -> Option<Motion> {
        let pose = reading.map(|[x, y, heading]| Isometry2::new(Vector2::new(x, y), heading));
        let step = std::mem::replace(&mut self.latest, pose)?.inv_mul(&pose?);
        let (commanded, turn) = (commanded?, step.rotation.angle());
        let way = UnitComplex::new(-turn / 2.0) * step.translation.vector;
        let velocity = Velocity { linear_y: way.y, ..Velocity::planar(way.x, turn) };
        (way.norm() <= JUMP + 2.0 * commanded.velocity.linear_speed() * commanded.seconds && velocity.is_finite())
            .then_some(Motion { velocity, seconds: 1.0 })
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::FRAC_PI_2;

    use super::*;

    #[test]
    fn only_changes_count_and_a_gap_or_a_jump_does_not() {
        let (mut odometer, commanded) =
            (Odometer::default(), Some(Motion { velocity: Velocity::planar(0.2, 0.0), seconds: 0.5 }));
        let mut ahead = |reading| Some((100.0 * odometer.moved(reading, commanded)?.velocity.linear_x).round());
        let readings = [Some(7.0), Some(7.05), None, Some(7.2), Some(0.0), Some(f64::NAN), Some(0.1), Some(0.1)];
        let found = readings.map(|y| ahead(y.map(|y| [3.0, y, FRAC_PI_2])));
        assert_eq!(found, [None, Some(5.0), None, None, None, None, None, Some(0.0)]);
    }
}
