//! What goes into the agent, and what comes out. `F` stands for one camera's frame, and `V` for a view: a frame from
//! each camera, once described.

use crate::core::parameters::choice;
use crate::core::{ActionId, Chooser, Concern, End, Ending, Motion, Outcome, Stamp, Step, Velocity};
use crate::learn::{Assessment, BlankStretch};
use crate::vision::Traits;

/// What is known of a frame without looking at it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FrameFacts {
    pub stamp: Stamp,
    /// `None` for a source that cannot freeze, fall behind or be mixed with another, such as a world in this process.
    pub traits: Option<Traits>,
}

/// A view, and what the policy makes of it.
#[derive(Clone, Debug)]
pub struct Sight<V> {
    pub view: V,
    /// `None` until there is a policy.
    pub assessment: Option<Assessment>,
    /// The actor's action and command, which stand for the assessment's best.
    pub intended: Option<(ActionId, Velocity)>,
    /// If the view shows nothing: the longest stretch of such views that the policy has crossed.
    pub blank: Option<BlankStretch>,
    /// It is the view from the goal, and the task ends on that.
    pub arrived: bool,
    /// It looks just as the view before it did.
    pub unchanged: bool,
    /// How far along a taught route it is, from 0 to 1.
    pub progress: Option<f64>,
    /// How long the rest of that should take.
    pub seconds_left: Option<f64>,
    /// See [`Judgement`](crate::learn::Judgement).
    pub guide: Option<Chooser>,
    pub has_no_way: bool,
}

impl<V> Sight<V> {
    /// A view that no policy has judged.
    pub fn of(view: V) -> Self {
        Self {
            view,
            assessment: None,
            intended: None,
            blank: None,
            arrived: false,
            unchanged: false,
            progress: None,
            seconds_left: None,
            guide: None,
            has_no_way: false,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reward {
    pub value: f64,
    pub terminated: bool,
    pub truncated: bool,
}

impl Reward {
    pub fn outcome(self) -> Outcome {
        Outcome::of(self.value, self.terminated)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    Start,
    /// Begin an episode that a person drives.
    Demonstrate,
    Stop,
    EndEpisode,
}

/// A drive to a named place that another program has asked for. It begins where the robot stands, with no reset.
#[derive(Clone, Debug, PartialEq)]
pub struct Errand {
    /// The asker's own.
    pub number: u64,
    pub place: String,
}

/// Pairs a [`Command::Look`] with its answer, which events in between can make stale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ticket(pub(super) u64);

#[derive(Clone, Debug)]
pub enum Event<F, V> {
    /// No other event is waiting. The agent looks only then, and so at the newest frames.
    Tick,
    Frame {
        camera: usize,
        frame: F,
        facts: FrameFacts,
    },
    /// `source` is a place in `reward_topics` and the message's stamp. A bare number has neither.
    Reward {
        reward: Reward,
        source: Option<(usize, Stamp)>,
    },
    Request(Request),
    /// It takes the place of any errand or episode in progress.
    GoTo(Errand),
    Estop(bool),
    Teleop(Velocity),
    /// The watchdog is not passing commands on, for want of scans.
    Withheld,
    /// The watchdog is not passing a command on, since something is in the way.
    Blocked,
    /// The reset service's answer, with its message if it failed.
    ResetDone(Result<(), String>),
    /// The answer to a look: `None` if a frame could not be read.
    Seen(Ticket, Option<Box<Sight<V>>>),
}

#[derive(Clone, Debug)]
pub struct Decision<V> {
    pub view: V,
    pub action: ActionId,
    pub command: Velocity,
    pub values: Vec<f64>,
    pub explored: bool,
    pub familiarity: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Episode {
    pub number: u64,
    pub steps: u64,
    pub total_reward: f64,
}

pub const CLOCK_STOPPED: &str = "no time is passing on /clock; unpause or bridge the simulation, or unset use_sim_time";

#[derive(Clone, Debug)]
pub enum Command<F, V> {
    /// Hold this velocity until the next one.
    Drive(Velocity),
    /// Describe these frames, one from each camera, and answer with [`Event::Seen`].
    Look {
        ticket: Ticket,
        frames: Vec<F>,
        /// What was executed since the last look. `None` at an episode's first.
        executed: Option<Motion>,
        /// Something stands in the way, and has not gone.
        obstructed: bool,
    },
    Announce(Decision<V>),
    Store(Step<V>),
    /// This came after the latest step was stored, and belongs to it.
    Amend(Outcome),
    EndEpisode(Episode, End<Vec<F>>),
    EndErrand(u64, Ending),
    CallReset,
    /// Say what is wrong and how to mend it.
    Raise(Concern, String),
    Clear(Concern),
}

choice! {
    pub enum State {
        /// Nothing moves the robot until `~/start`.
        Stopped = "stopped",
        /// Between episodes. A person may drive, and that is not stored.
        Waiting = "waiting",
        Resetting = "resetting",
        Driving = "driving",
        /// A person has the episode.
        Manual = "manual",
    }
}
