//! The agent: one way of cutting time into steps, behind the emergency stop and the speed limits.

use super::ledger::Ledger;
use super::lockstep::Lockstep;
use super::timed::Timed;
use super::{AgentSettings, Command, Episode, Errand, Event, Mode, Progress, Request, State, StepSync};
use crate::core::{Concern, Ending, Now, Velocity};

enum Stepping<F, V> {
    Timed(Box<Timed<F, V>>),
    Lockstep(Box<Lockstep<F, V>>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Status {
    pub state: State,
    pub mode: Mode,
    pub episode: Episode,
    pub familiarity: Option<f64>,
    /// How far along a taught route the robot is, from 0 to 1.
    pub progress: Option<f64>,
    pub seconds_left: Option<f64>,
    /// The number of the errand in progress.
    pub errand: Option<u64>,
    pub interactions: u64,
}

/// It never opens a frame `F` or a view `V`, so they can be pictures, or places in a recording.
///
/// ```
/// use visuomotor::agent::{Agent, AgentSettings, Event, Progress, Request, State};
/// use visuomotor::core::Now;
///
/// let mut agent = Agent::<u64, u64>::new(AgentSettings::default(), Progress::default(), 1);
/// agent.handle(Event::Estop(true), Now::default());
/// agent.handle(Event::Request(Request::Start), Now::default());
/// assert_eq!(agent.status().state, State::Stopped);
/// ```
pub struct Agent<F, V> {
    stepping: Stepping<F, V>,
    ledger: Ledger<F, V>,
    start_pending: bool,
    estop: bool,
}

impl<F: Clone, V: Clone> Agent<F, V> {
    /// Carries on from a run that has made this `progress`, with episode number `episode`.
    pub fn new(settings: AgentSettings, progress: Progress, episode: u64) -> Self {
        let stepping = match settings.step.sync {
            StepSync::Timed => Stepping::Timed(Box::new(Timed::new(&settings))),
            StepSync::Lockstep => Stepping::Lockstep(Box::new(Lockstep::new(&settings))),
        };
        Self {
            stepping,
            start_pending: settings.autostart,
            ledger: Ledger::new(settings, progress, episode),
            estop: false,
        }
    }

    /// Takes settings that differ only in what is declared `live`.
    pub fn retune(&mut self, settings: AgentSettings) {
        self.ledger.settings = settings;
    }

    pub fn status(&self) -> Status {
        let Ledger { episode, familiarity, along, seconds_left, progress: Progress { interactions, .. }, .. } =
            self.ledger;
        let state = match &self.stepping {
            Stepping::Timed(timed) => timed.state(),
            Stepping::Lockstep(lockstep) => lockstep.state(),
        };
        let (mode, errand) = (self.ledger.settings.mode, self.ledger.errand.as_ref().map(|errand| errand.number));
        Status { state, mode, episode, familiarity, progress: along, seconds_left, errand, interactions }
    }

    /// The named place that the robot is heading for, or will be once it is started.
    pub fn place(&self) -> Option<&str> {
        self.ledger.place()
    }

    /// Whether the next thing that it does is to begin an episode that needs all that has been taught.
    pub fn is_about_to_act(&self) -> bool {
        self.status().state == State::Driving && !self.ledger.in_episode && !self.ledger.is_practising()
    }

    /// Between episodes, takes up a run that has made this `progress`.
    pub fn resume(&mut self, progress: Progress, episode: u64) {
        (self.ledger.progress, self.ledger.episode.number) = (progress, episode.max(self.ledger.episode.number));
    }

    /// The commands come in the order to carry them out. A stop is first. A step is stored before anything shows
    /// that the next has begun, so that a kill cannot lose it.
    pub fn handle(&mut self, event: Event<F, V>, now: Now) -> Vec<Command<F, V>> {
        if std::mem::take(&mut self.start_pending) {
            self.pass_on(Event::Request(Request::Start), now);
        }
        match event {
            Event::Estop(true) => {
                self.estop = true;
                self.ledger.raise(Concern::Estop, "emergency stop; release it, then call ~/start");
                self.pass_on(Event::Request(Request::Stop), now);
            }
            Event::Estop(false) => {
                self.estop = false;
                self.ledger.clear(Concern::Estop);
            }
            Event::Request(_) if self.estop => {}
            Event::GoTo(errand) => self.set_off(errand, now),
            event => self.pass_on(event, now),
        }
        if !matches!(self.status().state, State::Driving | State::Resetting) {
            self.ledger.end_errand();
        }
        let velocity = match &self.stepping {
            Stepping::Timed(timed) => timed.velocity(now, &self.ledger.settings),
            Stepping::Lockstep(lockstep) => lockstep.velocity(),
        };
        let mut commands = std::mem::take(&mut self.ledger.commands);
        if std::mem::replace(&mut self.ledger.commanded, velocity) != velocity {
            commands.push(Command::Drive(velocity));
        }
        commands.sort_by_key(|command| match command {
            Command::Drive(Velocity::ZERO) => 0,
            Command::Store(_) | Command::Amend(_) => 1,
            Command::Drive(_) => 2,
            Command::Announce(_) => 3,
            _ => 4,
        });
        commands
    }

    /// A person who is driving comes first.
    fn set_off(&mut self, errand: Errand, now: Now) {
        if self.estop || matches!(&self.stepping, Stepping::Timed(timed) if timed.is_in_hand()) {
            return self.ledger.commands.push(Command::EndErrand(errand.number, Ending::Stopped));
        }
        self.pass_on(Event::Request(Request::Stop), now);
        self.ledger.end_errand();
        (self.ledger.errand, self.ledger.seconds_left) = (Some(errand.clone()), None);
        self.pass_on(Event::GoTo(errand), now);
    }

    fn pass_on(&mut self, event: Event<F, V>, now: Now) {
        match &mut self.stepping {
            Stepping::Timed(timed) => timed.handle(event, now, &mut self.ledger),
            Stepping::Lockstep(lockstep) => lockstep.handle(event, now, &mut self.ledger),
        }
    }
}
