//! The agent against scripted and random orders of events, with no ROS and no real time.

mod blindness;
mod errands;
mod exploration;
mod lockstep;
mod properties;
mod teleop;
mod timed;

use super::*;
use crate::core::{ActionId, Chooser, Concern, Ending, Now, Stamp, Step, Velocity, Verdict};
use crate::learn::{Assessment, BlankStretch};

const FORWARD: Velocity = Velocity::planar(0.2, 0.0);
const LEFT: Velocity = Velocity::planar(0.0, 0.6);
/// Frames come this often, in seconds. It is exact in binary, so that sums of it are too.
const FRAME: f64 = 0.125;

/// Stands in for the control loop. Its policy always favours going forward, and a frame is
/// the steady time at which it was taken, in milliseconds.
struct Rig {
    agent: Agent<i64, i64>,
    now: Now,
    velocity: Velocity,
    stored: Vec<Step<i64>>,
    decided: Vec<i64>,
    endings: Vec<Ending>,
    concerns: Vec<Concern>,
    resets: usize,
    looks: Vec<(Ticket, i64)>,
    verdicts: Vec<Option<Verdict>>,
    goals: Vec<Option<i64>>,
    /// Every message raised.
    said: String,
    blank: Option<BlankStretch>,
    readable: bool,
    lost: bool,
    arrived: bool,
    has_no_way: bool,
    seconds_left: Option<f64>,
    errands: Vec<(u64, Ending)>,
    obstructions: usize,
}

impl Rig {
    fn new(adjust: impl FnOnce(&mut AgentSettings)) -> Self {
        let mut settings = AgentSettings::default();
        (settings.exploration.epsilon_start, settings.exploration.epsilon_end) = (0.0, 0.0);
        adjust(&mut settings);
        Self {
            agent: Agent::new(settings, Progress::default(), 1),
            now: Now { clock: 1000.0, steady: 0.0 },
            velocity: Velocity::ZERO,
            stored: Vec::new(),
            decided: Vec::new(),
            endings: Vec::new(),
            concerns: Vec::new(),
            resets: 0,
            looks: Vec::new(),
            verdicts: Vec::new(),
            goals: Vec::new(),
            said: String::new(),
            blank: None,
            readable: true,
            lost: false,
            arrived: false,
            has_no_way: false,
            seconds_left: None,
            errands: Vec::new(),
            obstructions: 0,
        }
    }

    /// Timed, and just into its first step, from the frame at 500 ms.
    fn driving(adjust: impl FnOnce(&mut AgentSettings)) -> Self {
        let mut rig = Self::new(adjust);
        rig.ask(Request::Start);
        rig.tell(Event::ResetDone(Ok(())));
        rig.film(0.5);
        assert_eq!(rig.velocity, FORWARD);
        rig
    }

    fn tell(&mut self, event: Event<i64, i64>) {
        for command in self.agent.handle(event, self.now) {
            match command {
                Command::Drive(velocity) => self.velocity = velocity,
                Command::Look { ticket, frames, obstructed, .. } => {
                    self.obstructions += usize::from(obstructed);
                    self.looks.push((ticket, frames[0]));
                }
                Command::EndErrand(number, ending) => self.errands.push((number, ending)),
                Command::Announce(decision) => self.decided.push(decision.view),
                Command::Store(step) => self.stored.push(step),
                Command::Amend(late) => _ = self.stored.last_mut().unwrap().amend(late),
                Command::EndEpisode(_, end) => {
                    self.endings.push(end.ending);
                    self.verdicts.push(end.verdict);
                    self.goals.push(end.frame.map(|frames| frames[0]));
                }
                Command::CallReset => self.resets += 1,
                Command::Raise(concern, message) => {
                    self.concerns.push(concern);
                    self.said += &message;
                }
                Command::Clear(_) => {}
            }
        }
    }

    fn ask(&mut self, request: Request) {
        self.tell(Event::Request(request));
    }

    fn reward(&mut self, value: f64, terminated: bool, truncated: bool) {
        self.tell(Event::Reward { reward: Reward { value, terminated, truncated }, source: None });
    }

    fn frame(&mut self, camera: usize, stamp: i64) {
        self.tell(Event::Frame { camera, frame: stamp, facts: FrameFacts { stamp: Stamp(stamp), traits: None } });
    }

    fn answer_looks(&mut self) {
        for (ticket, view) in std::mem::take(&mut self.looks) {
            let assessment = Assessment { values: vec![1.0, 0.0, 0.0], lost: self.lost, ..Assessment::default() };
            let Self { arrived, blank, has_no_way, seconds_left, .. } = *self;
            let guide = self.agent.place().map(|_| Chooser::Policy);
            let (assessment, intended) = (Some(assessment), guide.map(|_| (ActionId(0), FORWARD)));
            let sight =
                Sight { assessment, intended, guide, arrived, blank, has_no_way, seconds_left, ..Sight::of(view) };
            self.tell(Event::Seen(ticket, self.readable.then_some(sight.into())));
        }
    }

    fn turn(&mut self) {
        self.tell(Event::Tick);
        self.answer_looks();
    }

    fn pass(&mut self, seconds: f64, mut each_frame: impl FnMut(&mut Self)) {
        for _ in 0..(seconds / FRAME).round() as usize {
            self.now = Now { clock: self.now.clock + FRAME, steady: self.now.steady + FRAME };
            each_frame(self);
            self.turn();
        }
    }

    fn millisecond(&self) -> i64 {
        (self.now.steady * 1000.0) as i64
    }

    fn film(&mut self, seconds: f64) {
        self.pass(seconds, |rig| rig.frame(0, rig.millisecond()));
    }

    fn darkness(&mut self, seconds: f64) {
        self.pass(seconds, |_| {});
    }

    fn state(&self) -> State {
        self.agent.status().state
    }

    fn steps(&self) -> Vec<(i64, f64, Option<i64>)> {
        self.stored.iter().map(|step| (step.frame, step.reward, step.next)).collect()
    }
}
