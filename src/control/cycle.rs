//! The loop itself: events go to the agent, and its commands are carried out.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use super::eyes::{Eyes, Glance, describe};
use super::memory::Memory;
use super::{ControlError, ControlSettings, Event, Robot, Shot, StopAfter, View};
use crate::agent::{self, Agent, Mode, Request, State, Status, StepSync};
use crate::core::parameters::Values;
use crate::core::{Ending, Health, Now, Velocity};
use crate::learn::Policy;
use crate::store::PlaceName;

type Command = agent::Command<Arc<Shot>, Arc<View>>;

/// A frame that came longer ago than this, in seconds, may not show where the robot is.
const STALE_SECONDS: f64 = 2.0;

pub struct Control {
    settings: ControlSettings,
    agent: Agent<Arc<Shot>, Arc<View>>,
    memory: Memory,
    health: Health,
    waits_for_refining: bool,
    commands: VecDeque<Command>,
    episodes: u64,
    eyes: Eyes,
    /// Each camera's newest, with when it came.
    shots: Vec<Option<(Arc<Shot>, f64)>>,
    now: Now,
    /// The agent's latest, which may be waiting for a step to be stored.
    velocity: Velocity,
}

impl Control {
    /// Works in a run folder. In `learn` mode the run is made or resumed, and keeps `parameters`.
    pub fn open(
        settings: &ControlSettings,
        folder: &Path,
        parameters: &Values,
        health: Health,
    ) -> Result<Self, ControlError> {
        let mut control = Self::new(settings, Memory::open(settings, folder, parameters, &health)?, health);
        control.waits_for_refining = settings.agent.step.sync == StepSync::Lockstep;
        control.wait_if_due();
        Ok(control)
    }

    /// Keeps nothing on disk, and waits for each refinement, so that a result can be repeated.
    pub fn in_memory(settings: &ControlSettings, policy: Option<Arc<Policy>>) -> Result<Self, ControlError> {
        let health = Health::default();
        Ok(Self::new(settings, Memory::fleeting(settings, policy, &health)?, health))
    }

    fn new(settings: &ControlSettings, memory: Memory, health: Health) -> Self {
        Self {
            agent: Agent::new(settings.agent.clone(), memory.progress(), memory.first_episode),
            settings: settings.clone(),
            memory,
            eyes: Eyes::new(health.clone()),
            shots: vec![None; settings.agent.image_topics.len()],
            now: Now::default(),
            health,
            waits_for_refining: true,
            commands: VecDeque::new(),
            episodes: 0,
            velocity: Velocity::ZERO,
        }
    }

    /// Ends the episode and takes up `settings`, which have the other mode. The rest are as for [`Self::open`].
    pub fn change_mode(
        &mut self,
        settings: &ControlSettings,
        folder: &Path,
        parameters: &Values,
        robot: &mut dyn Robot,
    ) -> Result<(), ControlError> {
        self.tell(Event::Request(Request::Stop), self.now, robot);
        self.carry_out(robot)?;
        self.retune(settings);
        match settings.agent.mode {
            Mode::Act => self.memory.begin_acting()?,
            Mode::Learn if self.memory.is_writing() => {}
            Mode::Learn => {
                self.memory = Memory::open(settings, folder, parameters, &self.health)?;
                self.agent.resume(self.memory.progress(), self.memory.first_episode);
            }
        }
        if settings.agent.autostart {
            self.tell(Event::Request(Request::Start), self.now, robot);
        }
        Ok(())
    }

    /// Names the spot where the robot is.
    pub fn name_place(&mut self, name: &PlaceName) -> Result<(), ControlError> {
        let fresh = |shot: &Option<(Arc<Shot>, f64)>| {
            Some(shot.clone().filter(|(_, came)| self.now.steady - came < STALE_SECONDS)?.0)
        };
        let shots: Option<Vec<_>> = self.shots.iter().map(fresh).collect();
        let shots =
            shots.ok_or_else(|| ControlError::Place("no frame has come lately, so there is no view to name".into()))?;
        let view = describe(&shots, &self.memory.cameras, &self.settings).map_err(ControlError::Place)?;
        let Status { episode, state, .. } = self.status();
        self.memory.name_place(name, &view.percept, episode.number)?;
        if matches!(state, State::Stopped | State::Waiting) {
            self.memory.refine(&self.settings)?;
        }
        Ok(())
    }

    pub fn places(&self) -> &[String] {
        &self.memory.places
    }

    /// See [`Agent::place`].
    pub fn place(&self) -> Option<&str> {
        self.agent.place()
    }

    /// Takes settings that differ only in what is declared `live`, and not in their mode.
    pub fn retune(&mut self, settings: &ControlSettings) {
        self.agent.retune(settings.agent.clone());
        self.settings = settings.clone();
    }

    pub fn status(&self) -> Status {
        self.agent.status()
    }

    pub fn policy(&self) -> Option<Arc<Policy>> {
        self.memory.policy()
    }

    /// Whether a limit of `stop_after` has been reached.
    pub fn is_done(&self) -> bool {
        let reached = |limit: u64, count: u64| limit > 0 && count >= limit;
        let StopAfter { episodes, interactions } = self.settings.stop_after;
        reached(episodes, self.episodes) || reached(interactions, self.memory.interactions())
    }

    /// Deals with every event that is waiting. After an error the robot has been told to stop.
    pub fn turn(&mut self, robot: &mut dyn Robot) -> Result<(), ControlError> {
        if self.is_done() {
            return self.stop(robot);
        }
        let errand = self.status().errand;
        self.now = self.drain(robot);
        // The agent looks only at a tick. A new errand is in the status for a turn before it moves anything.
        let is_ready =
            !self.agent.is_about_to_act() || self.memory.catch_up(&self.settings)? && self.status().errand == errand;
        if is_ready {
            self.tell(Event::Tick, self.now, robot);
        }
        self.carry_out(robot).inspect_err(|_| robot.drive(Velocity::ZERO))
    }

    /// Stops the robot and closes the episode. Rewards that are waiting still count, but move nothing.
    pub fn stop(&mut self, robot: &mut dyn Robot) -> Result<(), ControlError> {
        self.velocity = Velocity::ZERO;
        robot.drive(Velocity::ZERO);
        let now = loop {
            match robot.next_event() {
                (Event::Tick, now) => break now,
                (reward @ Event::Reward { .. }, now) if !self.is_done() => {
                    let commands = self.agent.handle(reward, now).into_iter();
                    self.commands
                        .extend(commands.filter(|each| !matches!(each, Command::Drive(_) | Command::CallReset)));
                }
                _ => {}
            }
        };
        self.tell(Event::Request(Request::Stop), now, robot);
        self.carry_out(robot)
    }

    /// Learns from everything stored, and waits for that policy. [`Self::close`] waits until it is saved.
    pub fn refine_now(&mut self) -> Result<(), ControlError> {
        self.memory.refine(&self.settings)?;
        self.memory.wait();
        Ok(())
    }

    /// Saves the latest policy, if that was put off, and waits for any refinement in progress.
    pub fn close(self) -> Result<(), ControlError> {
        Ok(self.memory.close(&self.settings)?)
    }

    /// Gives the agent the events that are waiting, and returns the time after them.
    fn drain(&mut self, robot: &mut dyn Robot) -> Now {
        loop {
            match robot.next_event() {
                (Event::Tick, now) => return now,
                (event, now) => self.tell(event, now, robot),
            }
        }
    }

    /// A velocity goes out at once, ahead of whatever slow work is queued. Only the next step's waits, until the last
    /// step is stored.
    fn tell(&mut self, event: Event, now: Now, robot: &mut dyn Robot) {
        if let Event::Frame { camera, frame, .. } = &event {
            self.shots[*camera] = Some((Arc::clone(frame), now.steady));
        }
        let mut storing = false;
        for command in self.agent.handle(event, now) {
            storing |= matches!(command, Command::Store(_));
            if let Command::Drive(velocity) = command {
                self.velocity = velocity;
            }
            match command {
                Command::Drive(velocity) if !storing => robot.drive(velocity),
                command => self.commands.push_back(command),
            }
        }
    }

    fn carry_out(&mut self, robot: &mut dyn Robot) -> Result<(), ControlError> {
        while let Some(command) = self.commands.pop_front() {
            match command {
                Command::Drive(_) => robot.drive(self.velocity),
                Command::Look { ticket, frames, executed, obstructed } => {
                    let glance = Glance { shots: &frames, executed, obstructed, place: self.agent.place() };
                    let sight = self.eyes.look(glance, robot, &self.memory, &self.settings);
                    // What came while looking happened before the decision, a stop above all.
                    let now = self.drain(robot);
                    self.tell(Event::Seen(ticket, sight.map(Box::new)), now, robot);
                }
                Command::Announce(decision) => robot.announce(&decision, self.policy().as_deref()),
                Command::Store(step) => self.memory.record(&step)?,
                Command::Amend(late) => self.memory.amend(late)?,
                Command::EndEpisode(episode, end) => {
                    let Self { memory, settings, .. } = self;
                    memory.end_episode(&end, |shots| Some(describe(shots, &memory.cameras, settings).ok()?.percept))?;
                    self.episodes += 1;
                    robot.episode_ended(episode, end.ending);
                    // A tour is often just stopped.
                    if end.ending != Ending::Stopped || !self.memory.places.is_empty() {
                        self.memory.refine_if_due(&self.settings)?;
                        self.wait_if_due();
                    }
                }
                Command::EndErrand(number, ending) => robot.errand_ended(number, ending),
                Command::CallReset if self.is_done() => {}
                Command::CallReset => robot.call_reset(),
                Command::Raise(concern, message) => self.health.raise(concern, message),
                Command::Clear(concern) => self.health.clear(concern),
            }
        }
        Ok(())
    }

    fn wait_if_due(&mut self) {
        if self.waits_for_refining {
            self.memory.wait();
        }
    }
}
