//! Keeps the newest frames that are fit to use, and notices when the cameras or the clock can no longer be trusted.

use super::feed::{Fault, Feed};
use crate::agent::{AgentSettings, CLOCK_STOPPED, FrameFacts};
use crate::core::{Concern, Now};

/// A camera or a clock that is silent for this long has failed.
pub const SILENCE_SECONDS: f64 = 1.0;

struct Arrival<F> {
    frame: F,
    at: Now,
    looked_at: bool,
    /// For how many seconds the robot has moved since.
    moved: f64,
}

struct Camera<F> {
    feed: Feed,
    newest: Option<Arrival<F>>,
    /// What was wrong with the latest frame.
    fault: Option<Fault>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// With no fault, the camera is silent.
    Camera(usize, Option<Fault>),
    Unreadable,
    Clock,
}

impl Cause {
    pub fn concern(self) -> Concern {
        match self {
            Self::Camera(..) => Concern::Camera,
            Self::Unreadable => Concern::Frames,
            Self::Clock => Concern::Clock,
        }
    }

    pub fn casts_doubt(self) -> bool {
        matches!(self, Self::Camera(_, Some(fault)) if fault.casts_doubt())
    }

    pub fn message(self, settings: &AgentSettings) -> String {
        let (camera, fault) = match self {
            Self::Camera(camera, fault) => (camera, fault),
            Self::Unreadable => return "the camera's frames cannot be used".into(),
            Self::Clock => return CLOCK_STOPPED.into(),
        };
        let problem = match fault {
            None => "has stopped sending frames; check its driver and link",
            Some(Fault::Frozen) => "is frozen: it repeats the same picture though the robot moves; restart its driver",
            Some(Fault::Late) => {
                "is late: by their stamps, its frames lag further and further behind; use smaller or fewer frames, \
                 or for a simulation set use_sim_time"
            }
            Some(Fault::Mixed) => "has two cameras or more that publish on it; give each a topic of its own",
        };
        format!("{:?} {problem}", settings.image_topics[camera])
    }
}

/// A sense that has failed, and for how many seconds it has given nothing of use.
pub struct Outage {
    pub cause: Cause,
    pub seconds: f64,
}

pub struct Senses<F> {
    cameras: Vec<Camera<F>>,
    /// Since when a view has been wanted, by the steady clock.
    wanted_since: Option<f64>,
    unreadable_since: Option<f64>,
    previous: Option<Now>,
    clock_moved: f64,
}

impl<F: Clone> Senses<F> {
    pub fn new(cameras: usize) -> Self {
        let cameras = (0..cameras).map(|_| Camera { feed: Feed::default(), newest: None, fault: None }).collect();
        Self { cameras, wanted_since: None, unreadable_since: None, previous: None, clock_moved: 0.0 }
    }

    /// Notes the time, and returns how much has passed. `None` if the clock went back, or ran on by over `leap`
    /// seconds at once.
    pub fn time_passed(&mut self, now: Now, leap: f64) -> Option<f64> {
        let previous = self.previous.replace(now);
        if previous.is_none_or(|previous| previous.clock != now.clock) {
            self.clock_moved = now.steady;
        }
        let previous = previous.unwrap_or(now);
        Some(now.clock - previous.clock).filter(|passed| (0.0..=leap + (now.steady - previous.steady)).contains(passed))
    }

    pub fn note_motion(&mut self, seconds: f64) {
        for camera in &mut self.cameras {
            camera.feed.note_motion(seconds);
            camera.newest.iter_mut().for_each(|arrival| arrival.moved += seconds);
        }
    }

    /// The robot was told to move, but was held back.
    pub fn forget_motion(&mut self) {
        self.cameras.iter_mut().for_each(|camera| camera.feed.forget_motion());
    }

    /// A picture must change within `patience` seconds of motion.
    pub fn receive(&mut self, camera: usize, frame: F, facts: FrameFacts, at: Now, patience: f64) {
        let camera = &mut self.cameras[camera];
        camera.fault = camera.feed.judge(facts, at, patience);
        match (camera.fault, &mut camera.newest) {
            (None, newest) => *newest = Some(Arrival { frame, at, looked_at: false, moved: 0.0 }),
            // It may be from the wrong camera.
            (Some(Fault::Mixed), Some(newest)) => newest.looked_at = true,
            _ => {}
        }
    }

    /// Frames that are here now will not be looked at.
    pub fn pass_over_frames(&mut self) {
        self.cameras.iter_mut().flat_map(|camera| &mut camera.newest).for_each(|arrival| arrival.looked_at = true);
    }

    pub fn note_wanted(&mut self, wanted: bool, now: Now) {
        self.wanted_since = wanted.then(|| self.wanted_since.unwrap_or(now.steady));
    }

    pub fn note_look(&mut self, readable: bool, now: Now) {
        let since = self.unreadable_since.or(self.wanted_since.take()).unwrap_or(now.steady);
        self.unreadable_since = (!readable).then_some(since);
    }

    /// A frame from each camera, if they still show about where the robot is.
    pub fn present(&self) -> Option<Vec<F>> {
        let trusted = |camera: &&Camera<F>| !camera.fault.is_some_and(Fault::casts_doubt);
        let frame = |camera: &Camera<F>| {
            let arrival = Some(camera).filter(trusted)?.newest.as_ref()?;
            (arrival.moved <= 2.0 * SILENCE_SECONDS).then(|| arrival.frame.clone())
        };
        self.cameras.iter().map(frame).collect()
    }

    /// A frame from each camera, if each has a live one that is new and arrived no earlier than `clock`.
    pub fn take_since(&mut self, clock: f64, now: Now) -> Option<Vec<F>> {
        let usable = |camera: &Camera<F>| {
            let arrival = camera.newest.as_ref().filter(|arrival| !arrival.looked_at && arrival.at.clock >= clock)?;
            (now.steady - arrival.at.steady <= SILENCE_SECONDS).then(|| arrival.frame.clone())
        };
        let frames = self.cameras.iter().map(usable).collect::<Option<_>>()?;
        self.pass_over_frames();
        Some(frames)
    }

    /// The longest outage. A camera that has never sent a frame is not one: nothing has moved yet.
    pub fn outage(&self, now: Now) -> Option<Outage> {
        let cameras = self.cameras.iter().enumerate();
        cameras
            .filter_map(|(at, camera)| Some((Cause::Camera(at, camera.fault), camera.newest.as_ref()?.at.steady)))
            .chain(self.unreadable_since.map(|since| (Cause::Unreadable, since)))
            .chain([(Cause::Clock, self.clock_moved)])
            .map(|(cause, since)| Outage { cause, seconds: now.steady - since })
            .filter(|outage| outage.seconds > SILENCE_SECONDS)
            .max_by(|a, b| a.seconds.total_cmp(&b.seconds))
    }

    pub fn clock_is_frozen(&self, now: Now) -> bool {
        now.steady - self.clock_moved > SILENCE_SECONDS
    }

    pub fn has_seen(&self) -> bool {
        self.cameras.iter().all(|camera| camera.newest.is_some())
    }
}
