//! The latest wheel odometry, kept so that it can be read at the moment of a frame.

use std::collections::VecDeque;

use crate::core::{Stamp, wrapped};
use crate::tasks::Pose;

/// Several seconds' worth, for a camera that is late.
const KEPT: usize = 500;

#[derive(Default)]
pub struct Readings(VecDeque<(Stamp, Pose)>);

impl Readings {
    pub fn add(&mut self, stamp: Stamp, pose: Pose) {
        self.0.retain(|(earlier, _)| *earlier < stamp);
        self.0.drain(..self.0.len().saturating_sub(KEPT));
        self.0.push_back((stamp, pose));
    }

    /// The x, y and heading. `None` unless there are readings from both sides of that moment.
    pub fn at(&self, stamp: Stamp) -> Option<[f64; 3]> {
        let after = self.0.partition_point(|(earlier, _)| *earlier < stamp);
        let &(end, to) = self.0.get(after)?;
        let &(start, from) = self.0.get(after.checked_sub(usize::from(end != stamp))?)?;
        let (share, turn) = (
            stamp.0.abs_diff(start.0) as f64 / end.0.abs_diff(start.0).max(1) as f64,
            wrapped(to.heading - from.heading),
        );
        Some([from.x + share * (to.x - from.x), from.y + share * (to.y - from.y), from.heading + share * turn])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reading_is_found_between_two_others_the_short_way_round_and_never_beyond_them() {
        let mut readings = Readings::default();
        readings.add(Stamp(10), Pose { x: 1.0, y: 0.0, heading: 3.0 });
        readings.add(Stamp(20), Pose { x: 2.0, y: 0.0, heading: -3.0 });
        let [x, _, heading] = readings.at(Stamp(15)).unwrap();
        assert!(x == 1.5 && (heading - std::f64::consts::PI).abs() < 1e-9);
        assert_eq!([9, 10, 21].map(|stamp| readings.at(Stamp(stamp)).is_some()), [false, true, false]);
    }
}
