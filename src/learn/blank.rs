//! Stretches of driving in which the camera shows nothing: a bare wall, or a covered lens.

use serde::{Deserialize, Serialize};

use crate::core::{Action, Actions};
use crate::store::{Experience, FrameId};

/// A hot pixel or a speck can give a feature or two.
const FEWEST_FEATURES: usize = 3;

pub(super) fn is_blank(features: usize) -> bool {
    features < FEWEST_FEATURES
}

/// Steps in a row that began from blank views.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BlankStretch {
    pub travelling: u64,
    /// On the spot.
    pub turning: u64,
}

impl BlankStretch {
    /// This stretch, one step longer.
    pub fn after(self, action: &Action) -> Self {
        let travels = action.velocity.travels();
        Self { travelling: self.travelling + u64::from(travels), turning: self.turning + u64::from(!travels) }
    }

    /// The most of each kind of step in any stretch that was crossed: one that led to a view or to success.
    /// `is_blank` has an answer for each frame.
    pub(super) fn longest_crossed(experience: &Experience, is_blank: &[bool], actions: &Actions) -> Self {
        let blank = |frame: FrameId| is_blank[frame.0];
        let (mut longest, mut stretch, mut at) = (Self::default(), Self::default(), None);
        for step in experience.interactions() {
            let so_far =
                if std::mem::replace(&mut at, step.next) == Some(step.frame) { stretch } else { Self::default() };
            stretch = if blank(step.frame) { so_far.after(&actions[step.action]) } else { Self::default() };
            if step.next.map_or(step.outcome().is_success(), |next| !blank(next)) {
                longest.travelling = longest.travelling.max(stretch.travelling);
                longest.turning = longest.turning.max(stretch.turning);
            }
        }
        longest
    }
}
