//! Whether the robot still knows enough of where it is to drive on by itself.

use std::f64::consts::TAU;

use super::{AgentSettings, Sight};
use crate::core::ActionId;
use crate::learn::BlankStretch;

/// A robot that is learning may travel for this many seconds with nothing in view, or for as long as it has been shown.
const BLANK_SECONDS: f64 = 1.0;
/// A step lasts until its next frame, which makes it up to this much longer than `step.duration`.
const OVERRUN: f64 = 1.25;

pub(super) const UNFAMILIAR: &str =
    "lost: the robot does not recognise its view, so it has stopped; put it where it has learned";
pub(super) const UNTAUGHT: &str = "lost: the robot has learned nothing yet, so it has stopped; set mode to learn";
pub(super) const BLANK: &str = "lost: the view has shown nothing for longer than it did while learning, so the robot \
    has stopped; check the lens and the light";
pub(super) const BLANK_ALL_ROUND: &str = "lost: the view shows nothing whichever way the robot faces, so it has \
    stopped; check the lens and the light, or set features.kind to subwindows";

/// For how many seconds in all the robot may travel from the last view that showed anything. It bounds what late
/// frames, unusable ones and blank ones add up to.
pub(super) fn blind_allowance<V>(sight: &Sight<V>, settings: &AgentSettings) -> f64 {
    let steps = sight
        .blank
        .map_or(0.0, |crossed| (OVERRUN * crossed.travelling as f64).max(settings.episode.unfamiliar_steps as f64));
    settings.step.duration + (steps * settings.step.duration).max(BLANK_SECONDS)
}

/// What a robot that is learning may do next.
pub(super) enum Leeway {
    Any,
    /// Turn on the spot, until something comes into view.
    Only(ActionId),
    None,
}

/// Kept for one episode.
#[derive(Default)]
pub(super) struct Bearings {
    /// How many more unfamiliar views may be driven through.
    grace: u64,
    /// The steps taken since a view last showed anything.
    blank: BlankStretch,
    /// Until a view has shown something, only what was crossed while learning may be travelled.
    sighted: bool,
}

impl Bearings {
    pub fn note_step<V>(&mut self, sight: &Sight<V>, action: ActionId, settings: &AgentSettings) {
        self.sighted |= sight.blank.is_none();
        self.blank = sight.blank.map_or_else(BlankStretch::default, |_| self.blank.after(&settings.actions[action]));
    }

    /// Why a policy that is only acting must not drive on from this sight, if it must not.
    pub fn why_lost<V>(&mut self, sight: &Sight<V>, settings: &AgentSettings) -> Option<&'static str> {
        let (assessment, allowed) = (sight.assessment.as_ref()?, settings.episode.unfamiliar_steps);
        if let Some(crossed) = sight.blank {
            let stretch = self.blank.after(&settings.actions[assessment.best()]);
            let travel = crossed.travelling.max(if self.sighted { allowed } else { 0 });
            if stretch.travelling > travel || stretch.turning > crossed.turning.max(allowed) {
                return Some(BLANK);
            }
        }
        self.grace = match (assessment.lost, sight.blank) {
            (false, _) if assessment.searching => 0,
            (false, None) => allowed,
            (false, Some(_)) => self.grace,
            (true, _) if self.grace > 0 => self.grace - 1,
            (true, None) => return Some(UNFAMILIAR),
            (true, Some(_)) => return Some(BLANK),
        };
        None
    }

    /// A bare wall and a covered lens look the same, and turning round tells them apart.
    pub fn leeway<V>(&self, sight: &Sight<V>, settings: &AgentSettings) -> Leeway {
        let Some(crossed) = sight.blank else { return Leeway::Any };
        let spin = settings.actions.spin();
        let circle = spin.map_or(0, |(_, rate)| (TAU / (rate * settings.step.duration)).ceil() as u64);
        let glimpse = ((BLANK_SECONDS / settings.step.duration) as u64).max(1);
        let travel = crossed.travelling.max(if self.sighted { glimpse } else { 0 });
        // Its own turns may have gone both ways, so those before the circle are allowed for.
        let BlankStretch { travelling, turning } = self.blank;
        match spin {
            _ if travelling < travel && turning <= travel => Leeway::Any,
            Some((action, _)) if turning < travel + circle => Leeway::Only(action),
            _ => Leeway::None,
        }
    }
}
