//! What both kinds of stepping share: choosing actions, counting the episode, and the commands to send.

use super::bearings::{BLANK_ALL_ROUND, Bearings, Leeway, UNFAMILIAR, UNTAUGHT};
use super::errand::Journey;
use super::exploration::{Choice, Explorer};
use super::progress::Progress;
use super::{AgentSettings, Command, Decision, Episode, Errand, Mode, Reward, Sight, StepSync, Ticket};
use crate::core::{
    ActionId, Chooser, Concern, End, Ending, Labeller, MAX_REWARD, Motion, Outcome, Step, Velocity, is_usable_reward,
};

/// A step that has begun.
pub(super) struct Begun<V> {
    pub from: V,
    pub action: ActionId,
    pub chooser: Chooser,
    /// What it began with, and what has been executed so far.
    pub command: Velocity,
    pub motion: Motion,
    pub reward: f64,
}

pub(super) struct Ledger<F, V> {
    pub settings: AgentSettings,
    /// The episode in progress, or the next one.
    pub episode: Episode,
    /// An episode is in progress from its first decision.
    pub in_episode: bool,
    pub progress: Progress,
    pub familiarity: Option<f64>,
    /// The latest sight's progress along a route.
    pub along: Option<f64>,
    pub seconds_left: Option<f64>,
    pub errand: Option<Errand>,
    /// How the latest episode ended, or would have had it begun.
    pub ending: Option<Ending>,
    pub journey: Journey,
    pub commands: Vec<Command<F, V>>,
    /// The latest velocity sent.
    pub commanded: Velocity,
    /// Since the last look.
    pub executed: Motion,
    explorer: Explorer,
    bearings: Bearings,
    labeller: Labeller,
    /// The episode's steps of the robot's own choosing, complete or not.
    own_steps: u64,
    latest_chooser: Chooser,
    looks: u64,
}

impl<F, V: Clone> Ledger<F, V> {
    pub fn new(settings: AgentSettings, progress: Progress, episode: u64) -> Self {
        Self {
            explorer: Explorer::new(settings.seed, progress.interactions),
            settings,
            episode: Episode { number: episode, ..Episode::default() },
            in_episode: false,
            progress,
            familiarity: None,
            along: None,
            seconds_left: None,
            errand: None,
            ending: None,
            journey: Journey::default(),
            commands: Vec::new(),
            commanded: Velocity::ZERO,
            executed: Motion::default(),
            bearings: Bearings::default(),
            labeller: Labeller::default(),
            own_steps: 0,
            latest_chooser: Chooser::Other,
            looks: 0,
        }
    }

    /// The named place that the robot is heading for, or will be once it is started.
    pub fn place(&self) -> Option<&str> {
        Some(self.errand.as_ref().map_or(&*self.settings.place, |errand| &errand.place))
            .filter(|place| !place.is_empty())
    }

    /// It may explore, and it stops only at a verdict.
    pub fn is_practising(&self) -> bool {
        self.settings.mode == Mode::Learn && self.place().is_none()
    }

    pub fn end_errand(&mut self) {
        let ending = self.ending.take().unwrap_or(Ending::Stopped);
        self.commands.extend(self.errand.take().map(|errand| Command::EndErrand(errand.number, ending)));
    }

    pub fn raise(&mut self, concern: Concern, message: impl Into<String>) {
        self.commands.push(Command::Raise(concern, message.into()));
    }

    pub fn clear(&mut self, concern: Concern) {
        self.commands.push(Command::Clear(concern));
    }

    /// Whether a reward is a number that can be learned from. Says so if it is not.
    pub fn accepts(&mut self, reward: Reward) -> bool {
        let usable = is_usable_reward(reward.value);
        if !usable {
            let message =
                format!("refused a reward of {:e}; rewards must be finite and within ±{MAX_REWARD:e}", reward.value);
            self.raise(Concern::RewardValues, message);
        }
        usable
    }

    /// Whether a reset worked. Says so if it did not.
    pub fn reset_worked(&mut self, answer: Result<(), String>) -> bool {
        match &answer {
            Ok(()) => self.clear(Concern::Reset),
            Err(message) => self.raise(Concern::Reset, format!("the reset failed ({message:?}); ~/start tries again")),
        }
        answer.is_ok()
    }

    pub fn look(&mut self, frames: Vec<F>, obstructed: bool) -> Ticket {
        self.journey.was_obstructed |= obstructed;
        self.looks += 1;
        let executed = Some(std::mem::take(&mut self.executed)).filter(|_| self.in_episode);
        self.commands.push(Command::Look { ticket: Ticket(self.looks), frames, executed, obstructed });
        Ticket(self.looks)
    }

    /// Why the robot must not drive on by itself from this sight, if it must not.
    pub fn reason_to_stop(&mut self, sight: &Sight<V>) -> Option<Ending> {
        let most_steps = self.journey.most_steps(self.settings.episode.max_steps, self.settings.step.duration);
        // Steps that were broken off count too, or a bad link would let an episode run for ever.
        if self.in_episode && self.episode.steps.max(self.own_steps) >= most_steps {
            return Some(Ending::MaxSteps);
        }
        self.note(sight);
        let place = self.place().map(String::from);
        if let Some((ending, why)) = place.as_ref().and_then(|place| self.journey.dead_end(sight, place)) {
            self.raise(Concern::Way, why);
            self.in_episode = true;
            return Some(ending);
        }
        let lost = match (self.is_practising(), &sight.assessment) {
            (true, _) => matches!(self.leeway(sight), Leeway::None).then_some(BLANK_ALL_ROUND),
            (false, _) if sight.arrived => {
                self.in_episode = true;
                return Some(Ending::Arrived);
            }
            // The values lead to the reward, so they are no use even for a step.
            (false, Some(assessment)) if assessment.lost && place.is_some() => Some(UNFAMILIAR),
            (false, Some(_)) => self.bearings.why_lost(sight, &self.settings),
            (false, None) => Some(UNTAUGHT),
        };
        match lost {
            Some(why) => self.raise(Concern::Lost, why),
            None => self.clear(Concern::Lost),
        }
        self.in_episode |= lost.is_some();
        lost.map(|_| Ending::Lost)
    }

    fn note(&mut self, sight: &Sight<V>) {
        self.familiarity = sight.assessment.as_ref().and_then(|assessment| assessment.familiarity);
        (self.along, self.seconds_left) = (sight.progress, sight.seconds_left);
    }

    /// A world in lockstep has no lens to cover.
    fn leeway(&self, sight: &Sight<V>) -> Leeway {
        match (self.is_practising(), self.settings.step.sync) {
            (true, StepSync::Timed) => self.bearings.leeway(sight, &self.settings),
            _ => Leeway::Any,
        }
    }

    /// Begins a step with a person's command and its nearest action, or else with one of the agent's choosing.
    pub fn begin(&mut self, sight: &Sight<V>, person: Option<(ActionId, Velocity)>) -> (Begun<V>, Decision<V>) {
        let assessment = sight.assessment.as_ref();
        let (action, command, chooser) = match person {
            Some((action, command)) => (action, command, Chooser::Person),
            None => self.choose(sight),
        };
        if !std::mem::replace(&mut self.in_episode, true) {
            self.clear(Concern::RewardValues);
            self.clear(Concern::Way);
        }
        self.bearings.note_step(sight, action, &self.settings);
        self.note(sight);
        let decision = Decision {
            view: sight.view.clone(),
            action,
            command,
            values: assessment.map_or_else(|| vec![0.0; self.settings.actions.count()], |known| known.values.clone()),
            explored: chooser != Chooser::Policy,
            familiarity: self.familiarity,
        };
        self.commands.push(Command::Announce(decision.clone()));
        let motion = Motion { velocity: command, seconds: 0.0 };
        (Begun { from: sight.view.clone(), action, chooser, command, motion, reward: 0.0 }, decision)
    }

    fn choose(&mut self, sight: &Sight<V>) -> (ActionId, Velocity, Chooser) {
        self.own_steps += 1;
        let Choice { action, explored } = match (self.leeway(sight), sight.intended.zip(sight.guide)) {
            (Leeway::Only(action), _) => Choice { action, explored: true },
            (_, Some(((action, command), chooser))) => return (action, self.settings.limits.slowed(command), chooser),
            _ => self.explorer.choose(&self.settings, sight, self.progress),
        };
        let AgentSettings { actions, limits, .. } = &self.settings;
        let chooser = if explored { Chooser::Exploration } else { Chooser::Policy };
        let (action, command) = sight.intended.filter(|_| !explored).unwrap_or((action, actions[action].velocity));
        (action, limits.slowed(command), chooser)
    }

    /// `next` is `None` for a step that terminated the episode.
    pub fn complete(&mut self, step: Begun<V>, next: Option<V>) {
        self.episode.steps += 1;
        if self.settings.mode == Mode::Learn {
            let Begun { from: frame, action, chooser, motion, reward, .. } = step;
            let person = chooser == Chooser::Person;
            let driven = person.then(|| self.labeller.label(&self.settings.actions, motion.velocity));
            let action = driven.flatten().unwrap_or(action);
            self.progress.count(Outcome::of(reward, next.is_none()), person);
            self.latest_chooser = chooser;
            let episode = self.episode.number;
            self.commands.push(Command::Store(Step { episode, frame, motion, action, chooser, reward, next }));
        }
    }

    /// Gives an outcome to the episode's latest complete step, if it has one.
    pub fn amend(&mut self, late: Outcome) {
        if self.settings.mode == Mode::Learn && self.episode.steps > 0 && late != Outcome::default() {
            self.progress.amend(late, self.latest_chooser == Chooser::Person);
            self.commands.push(Command::Amend(late));
        }
    }

    pub fn end_episode(&mut self, ending: Ending) {
        self.close(End::undecided(self.episode.number, ending));
    }

    /// Ends the episode with the verdict of `last`. `frames` are what the cameras show.
    pub fn terminate(&mut self, last: Outcome, frames: Option<Vec<F>>) {
        self.close(End {
            episode: self.episode.number,
            ending: Ending::Terminated,
            verdict: last.verdict,
            frame: frames,
        });
    }

    fn close(&mut self, end: End<Vec<F>>) {
        self.ending = Some(end.ending);
        if std::mem::take(&mut self.in_episode) {
            self.commands.push(Command::EndEpisode(self.episode, end));
            self.episode = Episode { number: self.episode.number + 1, ..Episode::default() };
            self.explorer.end_episode();
            (self.bearings, self.labeller, self.own_steps, self.journey) = Default::default();
        }
    }
}
