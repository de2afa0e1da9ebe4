//! Lockstep: the world offers a frame and a reward under one stamp, and waits for the answer.

use super::ledger::{Begun, Ledger};
use super::{AgentSettings, Command, Decision, Event, Request, Reward, Sight, State, Ticket};
use crate::core::{Ending, Motion, Now, Outcome, Stamp, Velocity};

/// When it is not known which stamp the world had reached, frames from before a reset may still be
/// on their way. The newest frame this long after the reset's answer is the episode's first.
const FLUSH_SECONDS: f64 = 0.3;
/// A reset that is not answered in this long is asked for again.
const RESET_SECONDS: f64 = 10.0;
/// A world repeats its offer. One that has sent nothing for this long after an errand began has yet to be reset.
const OFFER_SECONDS: f64 = 1.5;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Stopped,
    /// `since` is set at the next tick, so that time spent refining does not count as waiting.
    Resetting {
        since: Option<f64>,
    },
    Running {
        from: f64,
    },
}

pub(super) struct Lockstep<F, V> {
    phase: Phase,
    frames: Vec<Option<(Stamp, F)>>,
    rewards: Vec<Option<(Stamp, Reward)>>,
    /// The latest stamp that has been dealt with.
    done: Option<Stamp>,
    /// The latest that has been answered. Between errands the world waits at a later one.
    decided: Option<Stamp>,
    /// The world is known to be waiting at `done`.
    in_step_with_world: bool,
    /// With the stamp of the frame that it began from.
    step: Option<(Begun<V>, Decision<V>, Stamp)>,
    looking: Option<(Ticket, Stamp, Reward)>,
    cut_short: bool,
}

impl<F: Clone, V: Clone> Lockstep<F, V> {
    pub fn handle(&mut self, event: Event<F, V>, now: Now, ledger: &mut Ledger<F, V>) {
        match event {
            Event::Tick => self.tick(now, ledger),
            Event::Frame { camera, frame, facts } => self.take_frame(camera, facts.stamp, frame, ledger),
            Event::Reward { reward, source: Some((topic, stamp)) } => {
                if self.rewards[topic].is_none_or(|(held, _)| held < stamp) {
                    self.rewards[topic] = Some((stamp, reward));
                }
            }
            Event::Reward { reward, source: None } => {
                if let (true, Some((step, ..))) = (ledger.accepts(reward), &mut self.step) {
                    step.reward += reward.value;
                    ledger.episode.total_reward += reward.value;
                }
            }
            Event::Request(Request::Start) if self.phase == Phase::Stopped => self.reset(ledger),
            Event::GoTo(_) => {
                (self.phase, self.done, self.cut_short) = (Phase::Running { from: now.steady }, self.decided, false)
            }
            Event::Request(Request::Stop) => self.stop(ledger),
            Event::Request(Request::EndEpisode) => self.cut_short = self.step.is_some(),
            Event::ResetDone(result) if matches!(self.phase, Phase::Resetting { .. }) => {
                if ledger.reset_worked(result) {
                    let flush = if self.in_step_with_world { 0.0 } else { FLUSH_SECONDS };
                    self.phase = Phase::Running { from: now.steady + flush };
                } else {
                    self.stop(ledger);
                }
            }
            Event::Seen(ticket, sight) => {
                if let Some((_, stamp, reward)) = self.looking.take_if(|(awaited, ..)| *awaited == ticket) {
                    match sight {
                        Some(sight) => self.see(&sight, stamp, reward, ledger),
                        // The world repeats itself, so a readable copy may yet come.
                        None => self.frames.fill(None),
                    }
                }
            }
            Event::Request(_)
            | Event::ResetDone(_)
            | Event::Teleop(_)
            | Event::Withheld
            | Event::Blocked
            | Event::Estop(_) => {}
        }
    }

    pub fn velocity(&self) -> Velocity {
        self.step.as_ref().map_or(Velocity::ZERO, |(step, ..)| step.command)
    }

    pub fn state(&self) -> State {
        match self.phase {
            Phase::Stopped => State::Stopped,
            Phase::Resetting { .. } => State::Resetting,
            Phase::Running { .. } => State::Driving,
        }
    }

    pub fn new(settings: &AgentSettings) -> Self {
        Self {
            phase: Phase::Stopped,
            frames: vec![None; settings.image_topics.len()],
            rewards: vec![None; settings.reward_topics.len()],
            done: None,
            decided: None,
            in_step_with_world: false,
            step: None,
            looking: None,
            cut_short: false,
        }
    }

    fn take_frame(&mut self, camera: usize, stamp: Stamp, frame: F, ledger: &mut Ledger<F, V>) {
        if let (0, Some((_, decision, decided))) = (camera, &self.step)
            && *decided == stamp
        {
            ledger.commands.push(Command::Announce(decision.clone()));
        }
        if self.frames[camera].as_ref().is_none_or(|(held, _)| *held < stamp) {
            self.frames[camera] = Some((stamp, frame));
        }
    }

    /// A new stamp that every camera and reward topic has reached, with the rewards' sum.
    fn offer(&self) -> Option<(Stamp, Vec<F>, Reward)> {
        let (stamps, frames): (Vec<Stamp>, Vec<F>) = self.frames.iter().cloned().collect::<Option<_>>()?;
        let stamp = *stamps.first()?;
        let mut sum = Reward::default();
        for held in &self.rewards {
            let (_, reward) = held.filter(|(held, _)| *held == stamp)?;
            sum.value += reward.value;
            sum.terminated |= reward.terminated;
            sum.truncated |= reward.truncated;
        }
        (Some(stamp) > self.done && stamps.iter().all(|other| *other == stamp)).then_some((stamp, frames, sum))
    }

    fn is_unheard(&self) -> bool {
        self.done.is_none() && self.frames.iter().all(Option::is_none)
    }

    fn tick(&mut self, now: Now, ledger: &mut Ledger<F, V>) {
        match self.phase {
            Phase::Resetting { since: None } => self.phase = Phase::Resetting { since: Some(now.steady) },
            Phase::Resetting { since: Some(since) } if now.steady - since > RESET_SECONDS => {
                self.in_step_with_world = false;
                self.reset(ledger);
            }
            Phase::Running { from }
                if ledger.errand.is_some() && self.is_unheard() && now.steady > from + OFFER_SECONDS =>
            {
                self.reset(ledger)
            }
            Phase::Running { from } if now.steady >= from && self.looking.is_none() => {
                let Some((stamp, frames, reward)) = self.offer() else { return };
                if self.step.is_none() && (reward.terminated || reward.truncated) {
                    // The end of an episode from before the reset.
                    self.done = Some(stamp);
                    if ledger.errand.is_some() {
                        self.reset(ledger);
                    }
                } else if reward.terminated {
                    self.done = Some(stamp);
                    let last = if self.close(reward, None, ledger) { reward.outcome() } else { Outcome::default() };
                    ledger.terminate(last, Some(frames));
                    self.next_episode(ledger);
                } else {
                    ledger.executed = Motion { velocity: self.velocity(), seconds: ledger.settings.step.duration };
                    self.looking = Some((ledger.look(frames, false), stamp, reward));
                }
            }
            _ => {}
        }
    }

    fn see(&mut self, sight: &Sight<V>, stamp: Stamp, reward: Reward, ledger: &mut Ledger<F, V>) {
        self.done = Some(stamp);
        self.close(reward, Some(sight.view.clone()), ledger);
        let cut_short = (reward.truncated || self.cut_short).then_some(Ending::Truncated);
        if let Some(ending) = cut_short.or_else(|| ledger.reason_to_stop(sight)) {
            ledger.end_episode(ending);
            return self.next_episode(ledger);
        }
        let (step, decision) = ledger.begin(sight, None);
        (self.step, self.decided) = (Some((step, decision, stamp)), Some(stamp));
    }

    /// Returns whether there was a step, with a reward that let it be kept.
    fn close(&mut self, reward: Reward, next: Option<V>, ledger: &mut Ledger<F, V>) -> bool {
        let Some((mut step, ..)) = self.step.take().filter(|_| ledger.accepts(reward)) else { return false };
        step.reward += reward.value;
        step.motion.seconds = ledger.settings.step.duration;
        ledger.episode.total_reward += reward.value;
        ledger.complete(step, next);
        true
    }

    fn next_episode(&mut self, ledger: &mut Ledger<F, V>) {
        self.in_step_with_world = true;
        match ledger.errand {
            Some(_) => self.phase = Phase::Stopped,
            None => self.reset(ledger),
        }
    }

    fn reset(&mut self, ledger: &mut Ledger<F, V>) {
        self.done = self.done.max(self.frames.iter().flatten().map(|(stamp, _)| *stamp).max());
        self.cut_short = false;
        self.phase = Phase::Resetting { since: None };
        ledger.commands.push(Command::CallReset);
    }

    fn stop(&mut self, ledger: &mut Ledger<F, V>) {
        (self.phase, self.step, self.looking, self.in_step_with_world) = (Phase::Stopped, None, None, false);
        ledger.end_episode(Ending::Stopped);
    }
}
