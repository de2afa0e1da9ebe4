//! What the loop is connected to, and the frames and views that pass between them.

use std::sync::Arc;

use crate::agent::{self, Episode, FrameFacts};
use crate::core::{Ending, Now, Stamp, Velocity};
use crate::learn::{Judgement, Policy};
use crate::vision::{Frame, Optics, Percept, Traits};

pub type Event = agent::Event<Arc<Shot>, Arc<View>>;
pub type Decision = agent::Decision<Arc<View>>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    pub stamp: Stamp,
    pub frame_id: String,
}

/// One camera's frame, as it arrived.
#[derive(Debug)]
pub struct Shot {
    pub header: Header,
    pub frame: Frame,
    /// See [`Optics::focal_length`].
    pub focal_length: Option<f64>,
    /// See [`FrameFacts::traits`]. A frame that has them may also be torn.
    pub traits: Option<Traits>,
}

impl Shot {
    /// From a world that cannot fail as a camera does.
    pub fn simulated(frame: impl Into<Frame>) -> Self {
        Self { header: Header::default(), frame: frame.into(), focal_length: None, traits: None }
    }

    pub fn into_event(self, camera: usize) -> Event {
        let facts = FrameFacts { stamp: self.header.stamp, traits: self.traits.clone() };
        Event::Frame { camera, frame: Arc::new(self), facts }
    }
}

/// A shot from each camera, once described. The header is the first camera's.
#[derive(Debug)]
pub struct View {
    pub header: Header,
    pub percept: Percept,
    pub cameras: Vec<Optics>,
    /// What the actor made of it, if that went by a route. The policy alone could not tell it again.
    pub by_route: Option<Judgement>,
}

pub trait Robot {
    /// The oldest event that is waiting, with its time, or else a tick with the time now.
    fn next_event(&mut self) -> (Event, Now);
    fn drive(&mut self, velocity: Velocity);
    fn call_reset(&mut self);
    fn announce(&mut self, _decision: &Decision, _policy: Option<&Policy>) {}
    /// Its wheels' own x, y and heading at that time, if it has them.
    fn odometry(&self, _stamp: Stamp) -> Option<[f64; 3]> {
        None
    }
    fn errand_ended(&mut self, _number: u64, _ending: Ending) {}
    fn episode_ended(&mut self, _episode: Episode, _ending: Ending) {}
}
