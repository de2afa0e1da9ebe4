//! The delay from a frame to its decision, beside that of bare SIFT. Times are CPU time.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, ensure};
use rustix::time::ClockId;
use statrs::statistics::{Data, OrderStatistics};

use super::measures::{Scores, seconds};
use crate::agent::Mode;
use crate::control::{ControlSettings, StopAfter};
use crate::core::{Outcome, Velocity};
use crate::learn::Policy;
use crate::tasks::{Pose, Session, World};
use crate::vision::{FeatureSettings, Picture};

/// Drives the control loop, and sets its work on each frame beside finding the local features of that frame.
pub fn delays(
    world: impl World,
    settings: &ControlSettings,
    policy: Arc<Policy>,
    [episodes, most_steps]: [u64; 2],
) -> Result<Scores> {
    let mut settings = settings.clone();
    settings.stop_after = StopAfter { episodes, interactions: 0 };
    (settings.agent.mode, settings.agent.episode.max_steps) = (Mode::Act, most_steps);
    let shown = Mutex::new(None);
    let mut world = Clocked { world, features: &settings.features, shown: &shown };
    let (mut bare, mut whole, mut steps) = (Vec::new(), Vec::new(), 0);
    Session::new(&mut world, &settings, Some(policy))?.run(|control| {
        let latest = shown.lock().unwrap_or_else(PoisonError::into_inner).take();
        // Frames between episodes are never looked at.
        let stepped = control.status().episode.steps > std::mem::replace(&mut steps, control.status().episode.steps);
        if let Some(Shown { at, bare_seconds }) = latest.filter(|_| stepped && steps < most_steps) {
            whole.push(seconds(ClockId::ThreadCPUTime) - at);
            bare.push(bare_seconds);
        }
    })?;
    ensure!(!bare.is_empty(), "the policy took no step, so there is nothing to time");
    let (frames, mut bare, mut whole) = (bare.len(), Data::new(bare), Data::new(whole));
    Ok(vec![
        ("timed_frames", frames as f64),
        ("features_median_ms", 1e3 * bare.median()),
        ("decision_median_ratio", whole.median() / bare.median()),
        ("decision_p99_ratio", whole.percentile(99) / bare.percentile(99)),
    ])
}

struct Shown {
    at: f64,
    bare_seconds: f64,
}

/// A world that notes when it hands a frame over.
struct Clocked<'a, W> {
    world: W,
    features: &'a FeatureSettings,
    shown: &'a Mutex<Option<Shown>>,
}

impl<W: World> World for Clocked<'_, W> {
    fn reset(&mut self) {
        self.world.reset();
    }

    /// Episodes run to their last step, because the frame after a verdict gets no decision.
    fn advance(&mut self, command: Velocity, seconds: f64) -> Outcome {
        Outcome { verdict: None, ..self.world.advance(command, seconds) }
    }

    fn view(&self) -> Picture {
        let picture = self.world.view();
        let (resized, began) = (self.features.resized(picture.clone()), seconds(ClockId::ThreadCPUTime));
        drop(resized.and_then(|resized| self.features.extractor().describe(&resized)));
        let at = seconds(ClockId::ThreadCPUTime);
        *self.shown.lock().unwrap_or_else(PoisonError::into_inner) = Some(Shown { at, bare_seconds: at - began });
        picture
    }

    fn pose(&self) -> Pose {
        self.world.pose()
    }
}
