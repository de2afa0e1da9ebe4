//! Exploring in runs of steps. Single random steps mostly undo each other, and never reach a reward that is far away.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::core::{ActionId, Actions};

/// The most steps in a run that holds a travelling action, in one that holds another, and in one that is curious.
const LONGEST_TRAVEL: u32 = 12;
const LONGEST_TURN: u32 = 6;
const LONGEST_SEARCH: u32 = 24;
/// This share of runs are curious, if the policy can tell what is new.
const CURIOUS: f64 = 0.5;

/// About how many steps a run lasts.
pub(super) const MEAN_STEPS: f64 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Aim {
    Hold(ActionId),
    /// At each step, take the action that leads on to the newest views.
    Novelty,
}

pub(super) struct Excursion {
    aim: Aim,
    steps_left: u32,
}

impl Excursion {
    /// `drawn` is the action to hold, unless it turns out curious.
    pub fn begin(actions: &Actions, drawn: ActionId, knows_novelty: bool, rng: &mut ChaCha8Rng) -> Self {
        let (aim, longest) = match knows_novelty && rng.random_bool(CURIOUS) {
            true => (Aim::Novelty, LONGEST_SEARCH),
            false => (Aim::Hold(drawn), if actions[drawn].velocity.travels() { LONGEST_TRAVEL } else { LONGEST_TURN }),
        };
        Self { aim, steps_left: rng.random_range(1..=longest) }
    }

    /// `None` once it is over.
    pub fn step(&mut self) -> Option<Aim> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        Some(self.aim)
    }
}
