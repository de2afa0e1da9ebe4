//! What an episode's latest steps rule out: turning to and fro, and pushing at a wall.

use crate::core::{ActionId, Actions};

#[derive(Default)]
pub(super) struct Footsteps {
    latest: Option<ActionId>,
    /// How many changes of direction in a row led to it. `None` if it was random.
    reversals: Option<u32>,
    /// It should have travelled, and it changed nothing.
    pushed: bool,
    /// Since the robot last got anywhere: whether it has pushed at something, and its latest action on the spot.
    cornered: bool,
    turn: Option<ActionId>,
}

impl Footsteps {
    /// Putting right a random step is no dithering, so that is not `deliberate`.
    pub fn take(&mut self, actions: &Actions, action: ActionId, deliberate: bool) {
        self.reversals = deliberate.then(|| match self.latest.zip(self.reversals) {
            Some((latest, reversals)) if latest == action => reversals,
            Some((latest, reversals)) if undoes(actions, action, latest) => reversals + 1,
            _ => 0,
        });
        self.latest = Some(action);
    }

    /// Notes whether the latest step left the view `unchanged`.
    pub fn see(&mut self, actions: &Actions, unchanged: bool) {
        let travelled = self.latest.is_some_and(|latest| actions[latest].velocity.travels());
        self.pushed = travelled && unchanged;
        match (travelled, unchanged) {
            (true, true) => self.cornered = true,
            (true, false) => (self.cornered, self.turn) = (false, None),
            (false, _) => self.turn = self.latest,
        }
    }

    /// Whether it would change direction more than `most` times in a row.
    pub fn dithers(&self, actions: &Actions, action: ActionId, most: u32) -> bool {
        self.reversals >= Some(most) && self.latest.is_some_and(|latest| undoes(actions, action, latest))
    }

    /// Whether it would push at the same thing again, or turn back towards it.
    pub fn is_futile(&self, actions: &Actions, action: ActionId) -> bool {
        self.pushed && self.latest == Some(action)
            || self.cornered && self.turn.is_some_and(|turn| undoes(actions, action, turn))
    }
}

/// With only two actions there is no other way on, so nothing counts as undoing.
fn undoes(actions: &Actions, action: ActionId, earlier: ActionId) -> bool {
    actions.count() > 2 && action != earlier && actions[action].velocity == actions[earlier].velocity.scaled(-1.0)
}
