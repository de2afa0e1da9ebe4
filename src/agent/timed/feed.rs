//! One camera's stream of frames, and the ways in which frames can keep coming and yet not show the present.

use std::collections::VecDeque;

use crate::agent::FrameFacts;
use crate::core::{Now, Stamp};
use crate::vision::Traits;

/// A frame that is this many seconds later than its camera's promptest shows the past.
const MOST_LAG: f64 = 0.5;
/// Two clocks drift apart by less than this share of the time, even while one is being corrected.
const CLOCK_DRIFT: f64 = 1e-3;
/// A stamp this many seconds before the last means that the camera's clock was set. Less is frames out of order.
const CLOCK_SET: f64 = 0.25;
/// A stream counts as mixed for this many seconds after it last went back to an earlier source.
const MIXED_SECONDS: f64 = 2.0;
/// How many frames back that source is looked for.
const REMEMBERED: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The picture has stayed the same to the bit, though the robot has moved.
    Frozen,
    Late,
    /// Frames of several cameras take turns.
    Mixed,
}

impl Fault {
    /// The frames from just before it may not have shown the present either.
    pub fn casts_doubt(self) -> bool {
        matches!(self, Self::Frozen | Self::Mixed)
    }
}

#[derive(Default)]
pub struct Feed {
    /// The newest first.
    recent: VecDeque<Traits>,
    /// For how many seconds the robot has moved since the picture last changed.
    moved: f64,
    /// The latest stamp, its source and when it came.
    stamped: Option<(Stamp, u64, Now)>,
    /// In seconds. Only differences of stamps are used, so the camera's clock may be wrong.
    lag: f64,
    mixed_at: Option<f64>,
}

impl Feed {
    pub fn note_motion(&mut self, seconds: f64) {
        self.moved += seconds;
    }

    pub fn forget_motion(&mut self) {
        self.moved = 0.0;
    }

    /// What makes this frame unfit to use, if anything. A picture must change within `patience` seconds of motion.
    pub fn judge(&mut self, facts: FrameFacts, now: Now, patience: f64) -> Option<Fault> {
        let traits = facts.traits?;
        let sources = [0, 1].map(|back| self.recent.get(back).map(|earlier| earlier.source));
        let switched = sources[0] == sources[1] && sources[0].is_some_and(|steady| steady != traits.source);
        if self.returns_to_another_source(&traits) {
            self.mixed_at = Some(now.steady);
        }
        if self.recent.front().is_none_or(|latest| latest.digest != traits.digest) {
            self.moved = 0.0;
        }
        let source = traits.source;
        self.recent.push_front(traits);
        self.recent.truncate(REMEMBERED);
        if switched || self.mixed_at.is_some_and(|at| now.steady - at < MIXED_SECONDS) {
            return Some(Fault::Mixed);
        }
        self.follow_stamp(facts.stamp, source, now);
        match (self.moved >= patience, self.lag > MOST_LAG) {
            (true, _) => Some(Fault::Frozen),
            (_, true) => Some(Fault::Late),
            _ => None,
        }
    }

    /// Whether the frame breaks with the last, and carries on from one before it.
    fn returns_to_another_source(&self, traits: &Traits) -> bool {
        let Some(latest) = self.recent.front() else { return false };
        self.recent.iter().skip(1).any(|earlier| traits.follows_rather_than(earlier, latest))
    }

    fn follow_stamp(&mut self, stamp: Stamp, source: u64, now: Now) {
        // Some drivers never fill the stamp in.
        if self.stamped.is_some_and(|(latest, ..)| latest == stamp) {
            return;
        }
        // Each source has a clock of its own.
        let earlier = self.stamped.replace((stamp, source, now)).filter(|&(_, other, _)| other == source);
        let Some((latest, _, came)) = earlier else { return };
        let advanced = (stamp.0 as f64 - latest.0 as f64) / 1e9;
        // The lesser of the two clocks, since either may be a slow simulation's or have leapt.
        let (by_clock, steadily) = (now.clock - came.clock, now.steady - came.steady);
        let waited = if by_clock < 0.0 { steadily } else { by_clock.min(steadily) };
        if advanced > -CLOCK_SET {
            self.lag = (self.lag + waited * (1.0 - CLOCK_DRIFT) - advanced).max(0.0);
        }
    }
}
