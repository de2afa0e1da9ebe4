//! What a learner produces: a function from a percept to the value of each action.

use std::any::Any;

use super::Algorithm;
use crate::core::{ActionId, Velocity};
use crate::vision::Features;

/// What a policy makes of one percept.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assessment {
    /// The expected return of each action. All are finite.
    pub values: Vec<f64>,
    /// What is held against each action beside its value, such as departing from a demonstration. Empty for none.
    pub penalties: Vec<f64>,
    /// How well the view is recognised, from 0 to 1, if the policy can tell.
    pub familiarity: Option<f64>,
    /// The view is too unfamiliar for the values to mean anything.
    pub lost: bool,
    /// The robot does not know where it is, and its best action only looks round.
    pub searching: bool,
    /// Roughly how often each action has been tried in views like this, if the policy can tell.
    pub tries: Option<Vec<f64>>,
    /// For each action, the share of all tries in views like this in which a person took it. `None` where nobody drove.
    pub shown: Option<Vec<f64>>,
    /// The velocity that keeps to the way that a person steered here with a stick.
    pub steering: Option<Velocity>,
    /// The share of the values that comes of colours and shapes, and not of a recalled place.
    pub by_cues: f64,
    /// How much each action leads on to views unlike any stored, while the policy is being learned. Empty if unknown.
    pub novelty: Vec<f64>,
}

impl Assessment {
    /// What actions are chosen by: each one's value, less its penalty.
    pub fn merits(&self) -> Vec<f64> {
        let penalties = self.penalties.iter().chain(std::iter::repeat(&0.0));
        self.values.iter().zip(penalties).map(|(value, penalty)| value - penalty).collect()
    }

    /// Holds enough against the other actions for this one to be the best.
    pub(super) fn favour(&mut self, action: ActionId) {
        let shortfall = -self.lead(action);
        if shortfall >= 0.0 {
            self.penalties.resize(self.values.len(), 0.0);
            let margin = 1e-6 * (1.0 + self.merits()[action.0].abs() + shortfall);
            (0..self.values.len())
                .filter(|&other| other != action.0)
                .for_each(|other| self.penalties[other] += shortfall + margin);
        }
    }

    /// How far an action's merit is above the best of the others.
    pub fn lead(&self, action: ActionId) -> f64 {
        let mut merits = self.merits();
        let own = merits.swap_remove(action.0);
        own - merits.into_iter().reduce(f64::max).unwrap_or(own)
    }

    /// Colours and shapes have the larger part in it.
    pub fn goes_by_cues(&self) -> bool {
        self.by_cues >= 0.5
    }

    /// The greedy action. The first wins a tie.
    pub fn best(&self) -> ActionId {
        best_action(&self.merits())
    }
}

pub(super) fn best_action(values: &[f64]) -> ActionId {
    let best = values.iter().enumerate().rev().max_by(|a, b| a.1.total_cmp(b.1));
    ActionId(best.map_or(0, |(action, _)| action))
}

/// The part that one feature played in a decision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Evidence {
    /// Its place among the percept's features.
    pub feature: usize,
    pub favours: ActionId,
    /// How much it mattered, beside the others of this percept. Never negative.
    pub weight: f64,
}

pub trait ValueFunction: Any + Send + Sync {
    /// The learner that made it.
    fn algorithm(&self) -> Algorithm;

    /// Writes itself in postcard's format. [`write_policy`](super::write_policy) makes a file of that.
    fn write(&self, out: &mut dyn std::io::Write) -> postcard::Result<()>;

    /// Whether it is safe to use with so many actions and descriptors so wide, even if read from a hostile file.
    fn is_valid(&self, action_count: usize, descriptor_width: usize) -> bool;

    /// A percept with no features gets each action's mean value.
    fn assess(&self, features: &Features) -> Assessment;

    /// How many interactions it was learned from, if it can tell.
    fn interactions(&self) -> Option<u64> {
        None
    }

    /// The features that the assessment rested on.
    fn explain(&self, features: &Features) -> Vec<Evidence>;
}
