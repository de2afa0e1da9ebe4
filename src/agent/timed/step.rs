//! One timed step, from its decision until its next view.

use super::hand::{BLIP_SECONDS, Hand};
use super::senses::SILENCE_SECONDS;
use crate::agent::AgentSettings;
use crate::agent::ledger::Begun;
use crate::core::{Chooser, Motion, Now, Velocity};

/// An interrupted step is kept if it was driven for at least this share of `step.duration`.
pub const ENOUGH: f64 = 0.5;
/// A person's command has jumped when it is this far from the step's mean, as a share of the larger of that mean and
/// the largest action. Smooth steering stays within it.
const JUMP: f64 = 0.5;
/// A jump within this many seconds of the frame, and within a third of a step, is the driver's answer to that frame.
const REACTION_SECONDS: f64 = 0.15;

fn reaction(settings: &AgentSettings) -> f64 {
    REACTION_SECONDS.min(settings.step.duration / 3.0)
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// Its command is being driven.
    Held,
    /// It has been driven for long enough that its next view is its true result.
    Whole,
    TooShort,
    /// Its next view was lost. It can still take a verdict.
    Broken,
}

pub struct TimedStep<V> {
    pub begun: Begun<V>,
    began: f64,
    settle: f64,
    frames_from: f64,
    progress: Progress,
    /// When a person last drove it on.
    driven_at: f64,
    /// It took the place of a step that was too short, so it does not give way in its turn.
    second_try: bool,
    cut_short: bool,
    /// Its command did not reach the base, so its next view is not its result.
    withheld: bool,
}

impl<V> TimedStep<V> {
    /// `earlier` is a step that never got its next view. If that was too short, its rewards come to this one.
    pub fn new(mut begun: Begun<V>, earlier: Option<Self>, now: Now, settings: &AgentSettings) -> Self {
        let earlier = earlier.filter(|earlier| earlier.progress == Progress::TooShort);
        begun.reward += earlier.as_ref().map_or(0.0, |earlier| earlier.begun.reward);
        // A person's command is never paused.
        let settle = if begun.chooser == Chooser::Person { 0.0 } else { settings.step.settle };
        Self {
            begun,
            began: now.clock,
            settle,
            frames_from: now.clock + settings.step.duration + settle,
            progress: Progress::Held,
            driven_at: now.clock,
            second_try: earlier.is_some_and(|earlier| earlier.begun.chooser == Chooser::Person),
            cut_short: false,
            withheld: false,
        }
    }

    pub fn frames_from(&self) -> f64 {
        self.frames_from
    }

    pub fn is_held(&self) -> bool {
        self.progress == Progress::Held && !self.cut_short
    }

    pub fn velocity(&self, now: Now, settings: &AgentSettings) -> Option<Velocity> {
        let settling = self.settle > 0.0 && now.clock >= self.began + settings.step.duration;
        (self.is_held() && !settling).then_some(self.begun.command)
    }

    /// Pauses are left out, unless standing still is the action.
    pub fn note_driven(&mut self, velocity: Velocity, seconds: f64, now: Now) {
        if !velocity.is_zero() || self.begun.command.is_zero() {
            self.begun.motion.add(velocity, seconds);
            self.driven_at = now.clock;
        }
    }

    /// Whether a person's hand has left this step's course, so that the step must end.
    pub fn is_left_by(&mut self, hand: &Hand, now: Now, settings: &AgentSettings) -> bool {
        let (mean, actions) = (self.begun.motion.velocity, &settings.actions);
        let young = !self.has_lasted(settings);
        let Some((action, command)) = hand.lesson().filter(|_| self.begun.chooser == Chooser::Person) else {
            let blip = young && !hand.is_straying() && now.clock - self.driven_at < BLIP_SECONDS;
            return !(blip && self.begun.chooser == Chooser::Person);
        };
        if actions.distance(command, mean) <= JUMP * actions.distance(mean, Velocity::ZERO).max(1.0) {
            return false;
        }
        if now.clock - self.began < reaction(settings) {
            (self.begun.action, self.begun.motion) = (action, Motion { velocity: command, seconds: 0.0 });
            return false;
        }
        !(young && self.second_try)
    }

    /// Whether a person drove it only for as long as it took them to react to its frame.
    pub fn is_only_reaction(&self, settings: &AgentSettings) -> bool {
        self.begun.chooser == Chooser::Person && self.begun.motion.seconds < reaction(settings)
    }

    fn has_lasted(&self, settings: &AgentSettings) -> bool {
        // A sum of many short times falls a little short of its true value.
        self.begun.motion.seconds + 1e-9 >= ENOUGH * settings.step.duration
    }

    /// Ends the command early.
    pub fn interrupt(&mut self, settings: &AgentSettings) {
        if self.progress == Progress::Held {
            self.progress = if self.has_lasted(settings) { Progress::Whole } else { Progress::TooShort };
        }
    }

    pub fn break_off(&mut self) {
        self.progress = Progress::Broken;
    }

    pub fn withhold(&mut self) {
        self.withheld |= self.is_held() && self.begun.command.travels();
    }

    pub fn cut_short(&mut self) {
        self.cut_short = true;
    }

    pub fn is_cut_short(&self) -> bool {
        self.cut_short
    }

    pub fn needs_view(&self) -> bool {
        matches!(self.progress, Progress::Held | Progress::Whole)
    }

    /// Whether a view taken now is this step's result.
    pub fn ends_in_view(&self, now: Now, settings: &AgentSettings) -> bool {
        self.needs_view() && !self.withheld && now.clock - self.frames_from <= SILENCE_SECONDS + settings.step.duration
    }
}
