//! Choosing an action from a policy's assessment: ε-greedy on a schedule, with a guard against dithering.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{AgentSettings, Mode};
use crate::experience::{ActionId, Actions};
use crate::learn::Assessment;
use crate::parameters::parameters;

parameters! {
    pub struct ExplorationSettings {
        /// The chance of a random action in a new run.
        epsilon_start: f64 = 1.0, within(0, 1), live();
        /// The chance of a random action once the schedule has run out.
        epsilon_end: f64 = 0.2, within(0, 1), live();
        /// The chance falls evenly over this many stored interactions.
        decay_interactions: u64 = 4000, within(1, 100_000_000), live();
    }
}

impl ExplorationSettings {
    pub fn epsilon(&self, interactions: u64) -> f64 {
        let progress = (interactions as f64 / self.decay_interactions as f64).min(1.0);
        self.epsilon_start + (self.epsilon_end - self.epsilon_start) * progress
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice {
    pub action: ActionId,
    /// It is not simply the action of the highest value.
    pub explored: bool,
}

pub struct Explorer {
    rng: ChaCha8Rng,
    /// The episode's last two actions, the latest first.
    recent: [Option<ActionId>; 2],
}

impl Explorer {
    /// A resumed run draws new numbers, not those that it began with.
    pub fn new(seed: u64, interactions: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(interactions);
        Self { rng, recent: [None; 2] }
    }

    pub fn end_episode(&mut self) {
        self.recent = [None; 2];
    }

    /// `assessment` is `None` until there is a policy. `interactions` counts those stored.
    pub fn choose(&mut self, settings: &AgentSettings, assessment: Option<&Assessment>, interactions: u64) -> Choice {
        let epsilon = if settings.mode == Mode::Learn { settings.exploration.epsilon(interactions) } else { 0.0 };
        let choice = match assessment {
            Some(assessment) if self.rng.random::<f64>() >= epsilon => self.greedy(&settings.actions, assessment),
            _ => Choice { action: self.random(&settings.actions), explored: true },
        };
        self.recent = [Some(choice.action), self.recent[0]];
        choice
    }

    /// Turning on the spot shows nothing of other places, so actions that travel count double.
    fn random(&mut self, actions: &Actions) -> ActionId {
        let all: Vec<_> = actions.iter().collect();
        let drawn =
            all.choose_weighted(&mut self.rng, |(_, action)| 1 + u32::from(action.velocity.linear_speed() > 0.0));
        drawn.map_or(ActionId(0), |(id, _)| *id)
    }

    /// After left and then right, left again would loop for ever, so the next best is taken.
    fn greedy(&self, actions: &Actions, assessment: &Assessment) -> Choice {
        let best = assessment.best();
        let undoes = |a: ActionId, b: ActionId| a != b && actions[a].velocity == actions[b].velocity.scaled(-1.0);
        if !matches!(self.recent, [Some(latest), Some(earlier)] if earlier == best && undoes(latest, best)) {
            return Choice { action: best, explored: false };
        }
        let mut others = assessment.clone();
        others.values[best.0] = f64::NEG_INFINITY;
        Choice { action: others.best(), explored: true }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn favouring(action: usize) -> Assessment {
        Assessment { values: (0..3).map(|index| f64::from(index == action)).collect(), ..Assessment::default() }
    }

    #[test]
    fn random_actions_grow_rarer_as_interactions_are_stored() {
        let settings = AgentSettings::default();
        let explored = |interactions| {
            let mut explorer = Explorer::new(0, interactions);
            (0..1000).filter(|_| explorer.choose(&settings, Some(&favouring(0)), interactions).explored).count()
        };
        assert_eq!(explored(0), 1000);
        assert!((550..650).contains(&explored(2000)));
        assert!((150..250).contains(&explored(100_000)));
    }

    #[test]
    fn a_policy_that_dithers_is_broken_out() {
        let settings = AgentSettings { mode: Mode::Act, ..AgentSettings::default() };
        let mut explorer = Explorer::new(0, 0);
        let taken = [1, 2, 1].map(|wanted| explorer.choose(&settings, Some(&favouring(wanted)), 0).action.0);
        assert_eq!(taken, [1, 2, 0]);
    }
}
