//! The one rule that scores a step, for the built-in room, Gazebo and real robots alike.

use super::{Outcome, Pose, Verdict};
use crate::parameters::parameters;

parameters! {
    pub struct Scoring {
        /// The reward for reaching the goal, which ends the episode.
        success: f64 = 100.0;
        /// The reward for a collision or another failure, which ends the episode.
        failure: f64 = -20.0;
        /// The reward for each second otherwise: the default is -1 for a half-second step.
        per_second: f64 = -2.0;
    }
}

parameters! {
    pub struct Goal {
        /// The centre of the goal, in metres.
        x: f64 = 3.2;
        /// The centre of the goal, in metres.
        y: f64 = 3.2;
        /// How near the centre counts as arrived, in metres.
        radius: f64 = 0.5, within(0.01, 1000);
    }
}

impl Goal {
    pub fn contains(&self, pose: Pose) -> bool {
        pose.distance_to(self.x, self.y) <= self.radius
    }
}

impl Scoring {
    /// Scores `seconds` of driving. Arriving counts even if the robot touched something as it did.
    pub fn score(&self, seconds: f64, arrived: bool, failed: bool) -> Outcome {
        match (arrived, failed) {
            (true, _) => Outcome { reward: self.success, verdict: Some(Verdict::Success) },
            (false, true) => Outcome { reward: self.failure, verdict: Some(Verdict::Failure) },
            (false, false) => Outcome { reward: self.per_second * seconds, verdict: None },
        }
    }
}
