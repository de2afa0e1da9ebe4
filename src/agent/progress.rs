//! How far a run has come, and so how much it still explores.

use super::ExplorationSettings;
use crate::core::Outcome;

#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub interactions: u64,
    /// Steps of the robot's own that ended their episode in success.
    pub successes: u64,
    /// The run's first steps, for as long as nobody drove and all had the same outcome. They teach nothing to practise.
    pub fruitless: u64,
    pub first_outcome: Outcome,
}

impl Progress {
    pub fn count(&mut self, outcome: Outcome, demonstrated: bool) {
        if self.interactions == 0 {
            self.first_outcome = outcome;
        }
        self.fruitless +=
            u64::from(self.fruitless == self.interactions && outcome == self.first_outcome && !demonstrated);
        self.interactions += 1;
        self.successes += u64::from(outcome.is_success() && !demonstrated);
    }

    /// A `late` outcome has been added to the latest step.
    pub fn amend(&mut self, late: Outcome, demonstrated: bool) {
        self.successes += u64::from(late.is_success() && !demonstrated);
        self.fruitless = self.fruitless.min(self.interactions.saturating_sub(1));
    }
}

impl ExplorationSettings {
    pub(super) fn epsilon(&self, Progress { interactions, successes, fruitless, .. }: Progress) -> f64 {
        let used = (interactions - fruitless) as f64 / self.decay_interactions as f64
            + successes as f64 / self.decay_successes as f64;
        self.epsilon_start + (self.epsilon_end - self.epsilon_start) * used.min(1.0)
    }
}
