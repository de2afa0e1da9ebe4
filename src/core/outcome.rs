//! What driving earned, and how an episode ends.

use super::parameters::choice;

/// The largest reward accepted, either way. Sums of such rewards stay finite.
pub const MAX_REWARD: f64 = 1e12;

pub fn is_usable_reward(reward: f64) -> bool {
    reward.abs() <= MAX_REWARD
}

choice! {
    pub enum Verdict {
        Success = "success",
        Failure = "failure",
    }
}

/// What a stretch of driving earned. A verdict terminates the episode.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Outcome {
    pub reward: f64,
    pub verdict: Option<Verdict>,
}

impl Outcome {
    /// The one definition of success: an episode that terminates on a positive reward.
    ///
    /// ```
    /// use visuomotor::core::Outcome;
    ///
    /// assert!(Outcome::of(100.0, true).is_success());
    /// assert!(!Outcome::of(100.0, false).is_success() && !Outcome::of(0.0, true).is_success());
    /// ```
    pub fn of(reward: f64, terminated: bool) -> Self {
        Self { reward, verdict: terminated.then_some(if reward > 0.0 { Verdict::Success } else { Verdict::Failure }) }
    }

    pub fn is_success(self) -> bool {
        self.verdict == Some(Verdict::Success)
    }
}

choice! {
    /// How an episode ended.
    pub enum Ending {
        Terminated = "terminated",
        Truncated = "truncated",
        MaxSteps = "max_steps",
        Stopped = "stopped",
        Arrived = "arrived",
        Lost = "lost",
        Blocked = "blocked",
        NoWay = "no_way",
    }
}
