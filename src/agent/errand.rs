//! When a drive to a named place is over.

use super::Sight;
use crate::core::Ending;

/// `episode.max_steps` is allowed for each so many steps that the way should take.
const PLANNED_STEPS: f64 = 100.0;

/// Kept for one episode.
#[derive(Default)]
pub(super) struct Journey {
    /// The most that has been left of its way.
    longest_seconds: f64,
    /// It has given up waiting for an obstacle.
    pub was_obstructed: bool,
}

impl Journey {
    pub fn most_steps(&self, max_steps: u64, step_seconds: f64) -> u64 {
        max_steps.saturating_mul((self.longest_seconds / step_seconds / PLANNED_STEPS).ceil().max(1.0) as u64)
    }

    /// Why it cannot go on from this sight, if that is for want of a way.
    pub fn dead_end<V>(&mut self, sight: &Sight<V>, place: &str) -> Option<(Ending, String)> {
        self.longest_seconds = self.longest_seconds.max(sight.seconds_left.unwrap_or_default());
        sight.has_no_way.then(|| match self.was_obstructed {
            true => (Ending::Blocked, format!("the way to \"{place}\" is blocked, and no other is known")),
            false => (Ending::NoWay, format!("no way from here to \"{place}\" is known; drive one, in learn mode")),
        })
    }
}
