//! What a bag and a tub have in common. Each is read twice: first for what was driven, and then for the frames that
//! its steps use.

use std::collections::BTreeSet;

use anyhow::Result;
use indicatif::ProgressBar;

use super::skipped::Skipped;
use crate::agent::AgentSettings;
use crate::core::{End, Motion, Step};
use crate::vision::Frame;

pub type Digest = [u8; 16];

/// A view may keep the local features of one so many seconds before it.
const FEATURES_LAST: f64 = 0.17;

/// The steps of a recording. A view is a place in `views`.
#[derive(Default)]
pub struct Cut {
    /// For each view, the number of each camera's frame.
    pub views: Vec<Vec<u64>>,
    pub steps: Vec<Step<usize>>,
    pub ends: Vec<End<usize>>,
}

impl Cut {
    /// For each view, the one whose local features may serve for it. In driving that is only to be imitated, that is the
    /// first of each short stretch of one action. The layout tells those views apart, for a fraction of the work.
    pub fn leads(&self) -> Vec<usize> {
        let mut leads = Vec::from_iter(0..self.views.len());
        if self.steps.iter().any(|step| step.reward != 0.0 || step.next.is_none()) {
            return leads;
        }
        let mut age = 0.0;
        for (before, step) in self.steps.iter().zip(self.steps.iter().skip(1)) {
            age += before.motion.seconds;
            let deed = |step: &Step<usize>| (step.episode, step.action, step.chooser);
            if before.next == Some(step.frame) && deed(before) == deed(step) && age <= FEATURES_LAST {
                leads[step.frame] = leads[before.frame];
            } else {
                age = 0.0;
            }
        }
        leads
    }
}

/// Frames are known by numbers of the source's own.
pub trait Source {
    /// All the time in which the robot was told to move, whether or not it makes steps.
    fn motions(&self, settings: &AgentSettings) -> Vec<Motion>;

    /// The length of the parts that do not say how the robot moved.
    fn unknown_seconds(&self) -> f64 {
        0.0
    }

    fn cut(&self, settings: &AgentSettings, skipped: &mut Skipped) -> Cut;

    fn first_frame(&self) -> Option<u64>;

    /// Visits each of the `wanted` frames once, in any order, until `visit` fails.
    fn read_frames(
        &mut self,
        wanted: &BTreeSet<u64>,
        progress: &ProgressBar,
        visit: &mut dyn FnMut(u64, Result<Frame>) -> Result<()>,
    ) -> Result<()>;

    /// By this a run knows that it has the step from this frame already, whatever the file is now called.
    fn digest(&self, frame: u64) -> Digest;

    /// Where a user finds this frame.
    fn moment(&self, frame: u64) -> String;

    /// What was used, and how it was read.
    fn remarks(&self) -> Vec<String>;

    /// As in [`Optics`](crate::vision::Optics).
    fn focal_length(&self, _camera: usize) -> Option<f64> {
        None
    }

    /// The seconds from each record to the next, for a source that has one step in each.
    fn period(&self) -> Option<f64> {
        None
    }
}
