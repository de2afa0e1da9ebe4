//! Waiting for something that is in the way to go. The robot stands, and now and then tries its command again, since the
//! watchdog judges only a command that it is given.

use crate::core::Motion;

/// In seconds: how long it stands, and how long a try lasts before the way counts as clear.
const PAUSE: f64 = 1.0;
const TRY: f64 = 0.3;

#[derive(Default)]
pub struct Obstacle {
    /// On the ROS clock: when it was first met, and when to try again. With them, what had been driven until then.
    met: Option<(f64, f64, Motion)>,
    has_stayed: bool,
}

impl Obstacle {
    /// A command has been vetoed, so the tries are taken out of what was `executed`. Returns when to look next.
    pub fn meet(&mut self, clock: f64, patience: f64, executed: &mut Motion) -> f64 {
        let (since, _, driven) = self.met.unwrap_or((clock, clock, *executed));
        (*executed, self.has_stayed) = (driven, clock - since >= patience);
        self.met = Some((since, clock + PAUSE, driven));
        if self.has_stayed { clock } else { clock + PAUSE + TRY }
    }

    pub fn holds_up(&self, clock: f64) -> bool {
        self.met.is_some_and(|(_, until, _)| (until - PAUSE..until).contains(&clock))
    }

    /// At each look. Returns whether the robot has waited long enough, and is to find another way.
    pub fn note_look(&mut self) -> bool {
        self.met = self.met.filter(|_| !self.has_stayed).map(|(since, until, _)| (since, until, Motion::default()));
        std::mem::take(&mut self.has_stayed)
    }
}
