//! Timed steps: the world does not wait, so steps are cut by the clock and frames are judged by arrival.

mod back_up;
mod feed;
mod hand;
mod obstacle;
mod outages;
mod senses;
mod step;

use back_up::BackUp;
use hand::Hand;
use obstacle::Obstacle;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use senses::{Cause, Senses};
use step::{ENOUGH, TimedStep};

use super::bearings::blind_allowance;
use super::ledger::Ledger;
use super::{AgentSettings, Command, Event, Request, Reward, Sight, State, Ticket};
use crate::core::{Concern, Ending, Now, Outcome, Velocity};

/// A robot that fails at once this many times running is stuck, and stops backing up.
const MOST_BACK_UPS: u32 = 8;
/// After this many seconds of motion that is no part of a step, the latest step is not to blame for what happens.
const BLAME_SECONDS: f64 = 1.5;
/// However long steps are, a picture must change within this many seconds of motion.
const CHANGE_SECONDS: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Stopped,
    Waiting,
    Resetting { then_manual: bool },
    BackingUp(BackUp),
    Driving,
    Manual,
}

pub(super) struct Timed<F, V> {
    phase: Phase,
    senses: Senses<F>,
    hand: Hand,
    obstacle: Obstacle,
    /// The latest step begun, unless it is complete.
    step: Option<TimedStep<V>>,
    /// Seconds of motion since the latest step was held.
    strayed: f64,
    /// Seconds of travel since a view last showed anything, and the most that the policy may make it.
    blind: f64,
    blind_allowance: f64,
    /// Only frames that arrive from this time on show the state that the next step starts from.
    frames_from: f64,
    looking: Option<Ticket>,
    outage: Option<Cause>,
    /// When `~/start` was last called, by the steady clock.
    started: f64,
    broken_steps: u32,
    back_ups: u32,
    rng: ChaCha8Rng,
}

impl<F: Clone, V: Clone> Timed<F, V> {
    pub fn new(settings: &AgentSettings) -> Self {
        Self {
            phase: Phase::Stopped,
            senses: Senses::new(settings.image_topics.len()),
            hand: Hand::default(),
            obstacle: Obstacle::default(),
            step: None,
            strayed: 0.0,
            blind: 0.0,
            blind_allowance: f64::INFINITY,
            frames_from: 0.0,
            looking: None,
            outage: None,
            started: 0.0,
            broken_steps: 0,
            back_ups: 0,
            rng: ChaCha8Rng::seed_from_u64(!settings.seed),
        }
    }

    pub fn handle(&mut self, event: Event<F, V>, now: Now, ledger: &mut Ledger<F, V>) {
        // First, because an event that follows a gap must not hide it.
        self.watch(now, ledger);
        match event {
            Event::Tick => self.look(now, ledger),
            Event::Frame { camera, frame, facts } => {
                let patience = CHANGE_SECONDS.min(ENOUGH * ledger.settings.step.duration);
                self.senses.receive(camera, frame, facts, now, patience);
            }
            Event::Reward { reward, .. } => self.reward(reward, now, ledger),
            Event::Request(Request::Start) => self.start(false, now, ledger),
            Event::Request(Request::Demonstrate) => self.start(true, now, ledger),
            Event::Request(Request::Stop) => self.stop(ledger),
            Event::Request(Request::EndEpisode) => self.truncate(now, ledger),
            Event::GoTo(_) => self.set_off(now, ledger),
            Event::Blocked => self.wait_for_obstacle(now, ledger),
            Event::Teleop(command) => self.teleop(command, now, ledger),
            Event::Withheld => self.step.iter_mut().for_each(TimedStep::withhold),
            Event::ResetDone(answer) => match self.phase {
                Phase::Resetting { then_manual } if ledger.reset_worked(answer) => {
                    self.resume(then_manual, now, ledger)
                }
                Phase::Resetting { .. } => self.phase = Phase::Waiting,
                _ => {}
            },
            Event::Seen(ticket, sight) => {
                self.senses.note_look(sight.is_some(), now);
                if let (Some(_), Some(sight)) = (self.looking.take_if(|awaited| *awaited == ticket), sight) {
                    self.see(&sight, now, ledger);
                }
            }
            Event::Estop(_) => {}
        }
    }

    pub fn velocity(&self, now: Now, settings: &AgentSettings) -> Velocity {
        match self.phase {
            Phase::Stopped | Phase::Resetting { .. } => None,
            Phase::Waiting | Phase::Manual => Some(self.hand.velocity()),
            Phase::BackingUp(back_up) => back_up.velocity(now.clock),
            Phase::Driving if self.obstacle.holds_up(now.clock) => None,
            Phase::Driving => self
                .step
                .as_ref()
                .and_then(|step| step.velocity(now, settings))
                .filter(|velocity| velocity.linear_speed() == 0.0 || self.blind < self.blind_allowance),
        }
        .unwrap_or(Velocity::ZERO)
    }

    /// A person is moving the robot.
    pub fn is_in_hand(&self) -> bool {
        self.phase != Phase::Stopped && !self.hand.velocity().is_zero()
    }

    pub fn state(&self) -> State {
        match self.phase {
            Phase::Stopped => State::Stopped,
            Phase::Waiting => State::Waiting,
            Phase::Resetting { .. } | Phase::BackingUp(_) => State::Resetting,
            Phase::Driving => State::Driving,
            Phase::Manual => State::Manual,
        }
    }

    fn start(&mut self, manual: bool, now: Now, ledger: &mut Ledger<F, V>) {
        (self.started, self.back_ups, self.broken_steps) = (now.steady, 0, 0);
        ledger.clear(Concern::Stop);
        let in_hand = !self.hand.velocity().is_zero();
        match self.phase {
            Phase::Driving | Phase::BackingUp(_) if !manual => {}
            Phase::Manual if manual || in_hand => {}
            Phase::Stopped | Phase::Waiting | Phase::Resetting { .. }
                if !in_hand && !ledger.settings.reset_service.is_empty() =>
            {
                self.phase = Phase::Resetting { then_manual: manual };
                ledger.commands.push(Command::CallReset);
            }
            _ => self.resume(manual || in_hand, now, ledger),
        }
    }

    /// There has been no reset, so the view need not settle.
    fn set_off(&mut self, now: Now, ledger: &mut Ledger<F, V>) {
        ledger.clear(Concern::Stop);
        (self.started, self.phase, self.frames_from) = (now.steady, Phase::Driving, f64::NEG_INFINITY);
    }

    /// While it follows the rewards, a veto is the referee's to judge.
    fn wait_for_obstacle(&mut self, now: Now, ledger: &mut Ledger<F, V>) {
        if self.phase == Phase::Driving && ledger.commanded.travels() && ledger.place().is_some() {
            self.step.iter_mut().for_each(TimedStep::withhold);
            self.senses.forget_motion();
            self.frames_from =
                self.obstacle.meet(now.clock, ledger.settings.episode.blocked_patience, &mut ledger.executed);
            self.blind = 0.0;
        }
    }

    /// Hands the robot to the policy or to a person, once its view has settled.
    fn resume(&mut self, manual: bool, now: Now, ledger: &mut Ledger<F, V>) {
        self.phase = if manual { Phase::Manual } else { Phase::Driving };
        self.looking = None;
        self.step.iter_mut().for_each(|step| step.interrupt(&ledger.settings));
        self.frames_from = now.clock + ledger.settings.reset.settle;
    }

    fn stop(&mut self, ledger: &mut Ledger<F, V>) {
        ledger.end_episode(Ending::Stopped);
        (self.phase, self.step, self.looking, self.broken_steps) = (Phase::Stopped, None, None, 0);
    }

    fn teleop(&mut self, command: Velocity, now: Now, ledger: &mut Ledger<F, V>) {
        if !self.hand.receive(command, now, &ledger.settings) {
            return;
        }
        match self.phase {
            Phase::Stopped if self.hand.velocity().is_zero() => {}
            Phase::Stopped => {
                ledger.raise(Concern::Teleop, "teleop moves the robot only after ~/start or ~/demonstrate")
            }
            Phase::Resetting { .. } | Phase::BackingUp(_) => self.phase = Phase::Waiting,
            Phase::Driving => self.phase = Phase::Manual,
            Phase::Waiting | Phase::Manual => {}
        }
        self.follow_hand(now, ledger);
    }

    /// A step lasts only while the person keeps to its course.
    fn follow_hand(&mut self, now: Now, ledger: &mut Ledger<F, V>) {
        let (Phase::Manual, Some(step)) = (self.phase, &mut self.step) else { return };
        if step.is_held() && step.is_left_by(&self.hand, now, &ledger.settings) {
            step.interrupt(&ledger.settings);
            self.frames_from = f64::NEG_INFINITY;
        }
    }

    fn look(&mut self, now: Now, ledger: &mut Ledger<F, V>) {
        let awaited = self.step.as_ref().is_some_and(TimedStep::needs_view);
        if self.phase == Phase::Manual && self.hand.is_straying() && self.strayed > BLAME_SECONDS {
            ledger.raise(Concern::Teleop, "teleop is obeyed but not stored, as none of the actions goes that way");
        }
        let wanted = match self.phase {
            Phase::Driving => true,
            Phase::Manual => self.hand.lesson().is_some() || awaited,
            _ => false,
        };
        self.senses.note_wanted(wanted && now.clock >= self.frames_from, now);
        if wanted
            && self.looking.is_none()
            && !self.senses.clock_is_frozen(now)
            && let Some(frames) = self.senses.take_since(self.frames_from, now)
        {
            self.looking = Some(ledger.look(frames, self.obstacle.note_look()));
        }
    }

    fn see(&mut self, sight: &Sight<V>, now: Now, ledger: &mut Ledger<F, V>) {
        self.blind_allowance = blind_allowance(sight, &ledger.settings);
        self.blind = if sight.blank.is_some() && ledger.in_episode { self.blind } else { 0.0 };
        let cut_short = self.step.as_ref().is_some_and(TimedStep::is_cut_short);
        let was_held = self.step.as_ref().is_some_and(TimedStep::is_held);
        if let Some(step) = self.step.take_if(|step| step.ends_in_view(now, &ledger.settings)) {
            ledger.complete(step.begun, Some(sight.view.clone()));
            (self.broken_steps, self.obstacle) = Default::default();
        }
        if !ledger.in_episode {
            self.obstacle = Obstacle::default();
        }
        self.step.iter_mut().filter(|step| step.needs_view()).for_each(TimedStep::break_off);
        let manual = self.phase == Phase::Manual;
        let ending = cut_short.then_some(Ending::Truncated);
        if let Some(ending) = ending.or_else(|| if manual { None } else { ledger.reason_to_stop(sight) }) {
            return self.end(ending, ledger);
        }
        let lesson = self.hand.lesson().filter(|_| manual);
        if manual && lesson.is_none() {
            return;
        }
        let (mut begun, _) = ledger.begin(sight, lesson);
        if manual && !was_held {
            // A person drives on while the frame is described. Left out, that would make each turn seem too small.
            begun.motion.add(ledger.executed.velocity, ledger.executed.seconds);
        }
        match self.hand.shares_its_topic(now) {
            true => ledger.raise(Concern::Teleop, "an idle tool sends zeros on teleop too, which are passed over"),
            false => ledger.clear(Concern::Teleop),
        }
        let step = TimedStep::new(begun, self.step.take(), now, &ledger.settings);
        (self.frames_from, self.strayed) = (step.frames_from(), 0.0);
        self.step = Some(step);
    }

    fn reward(&mut self, reward: Reward, now: Now, ledger: &mut Ledger<F, V>) {
        if !ledger.in_episode {
            return;
        }
        let outcome = if ledger.accepts(reward) { reward.outcome() } else { Outcome::default() };
        ledger.episode.total_reward += outcome.reward;
        if reward.terminated && ledger.commanded.is_zero() && ledger.episode.steps > 0 {
            let never_begun = self.step.take_if(|step| step.is_only_reaction(&ledger.settings));
            ledger.amend(Outcome::of(never_begun.map_or(0.0, |step| step.begun.reward), false));
        }
        // However the robot was parked at the goal, its last step led there.
        let lost_with_its_step = self.outage.is_some() && outcome.verdict.is_none();
        if self.strayed <= BLAME_SECONDS && !lost_with_its_step || outcome.is_success() {
            self.step.iter_mut().for_each(|step| step.begun.reward += outcome.reward);
            match self.step.take_if(|_| outcome.verdict.is_some()) {
                // However short it was, this step ended the episode.
                Some(step) => ledger.complete(step.begun, None),
                None if self.step.is_none() => ledger.amend(outcome),
                None => {}
            }
        }
        if reward.terminated {
            self.terminate(outcome, now, ledger);
        } else if reward.truncated {
            self.truncate(now, ledger);
        }
    }

    fn terminate(&mut self, last: Outcome, now: Now, ledger: &mut Ledger<F, V>) {
        self.back_ups = if ledger.episode.steps > 2 { 0 } else { self.back_ups + 1 };
        ledger.terminate(last, self.senses.present());
        let back_up = ledger.settings.reset.back_up && ledger.is_practising() && self.outage.is_none();
        if back_up && !last.is_success() && self.phase == Phase::Driving {
            if self.back_ups < MOST_BACK_UPS {
                self.phase = Phase::BackingUp(BackUp::starting(now.clock, &ledger.settings, &mut self.rng));
                (self.step, self.looking) = (None, None);
                return;
            }
            ledger.raise(Concern::Stop, "stuck: every episode fails at once, and backing up does not help");
        }
        self.next_episode(ledger);
    }

    /// The step's next frame still counts, so the robot stands still and waits for it.
    fn truncate(&mut self, now: Now, ledger: &mut Ledger<F, V>) {
        match &mut self.step {
            Some(step) if step.is_cut_short() => {}
            Some(step) if step.needs_view() => {
                step.cut_short();
                self.senses.pass_over_frames();
                (self.frames_from, self.looking) = (now.clock, None);
            }
            _ if ledger.in_episode => self.end(Ending::Truncated, ledger),
            _ => {}
        }
    }

    fn end(&mut self, ending: Ending, ledger: &mut Ledger<F, V>) {
        ledger.end_episode(ending);
        match ending {
            Ending::Arrived | Ending::Lost | Ending::Blocked | Ending::NoWay => {
                (self.phase, self.step) = (Phase::Waiting, None)
            }
            _ => self.next_episode(ledger),
        }
        if (ending, self.phase) == (Ending::MaxSteps, Phase::Waiting) {
            ledger.raise(Concern::Stop, "stopped until ~/start: the episode has reached episode.max_steps");
        }
    }

    /// After a person has driven, or an errand, the robot never sets off by itself.
    fn next_episode(&mut self, ledger: &mut Ledger<F, V>) {
        (self.step, self.looking) = (None, None);
        if self.phase == Phase::Manual || ledger.errand.is_some() || ledger.settings.reset_service.is_empty() {
            self.phase = Phase::Waiting;
        } else {
            self.phase = Phase::Resetting { then_manual: false };
            ledger.commands.push(Command::CallReset);
        }
    }
}
