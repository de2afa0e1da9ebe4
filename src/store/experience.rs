//! The database of interactions that a learner works from.

use std::sync::Arc;

use crate::core::{ActionId, Motion, Outcome};
use crate::vision::Features;

/// A percept's place in its [`Experience`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FrameId(pub usize);

/// A step as a learner reads it: the papers' quadruple ⟨s, a, r, s′⟩.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interaction {
    pub frame: FrameId,
    pub action: ActionId,
    pub reward: f64,
    /// `None` when the step terminated its episode, so that the next value is zero.
    pub next: Option<FrameId>,
    /// A person chose the action.
    pub demonstrated: bool,
}

impl Interaction {
    pub fn outcome(&self) -> Outcome {
        Outcome::of(self.reward, self.next.is_none())
    }
}

/// How a step was driven.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trace {
    pub episode: u64,
    pub motion: Motion,
}

/// A spot that a person has named. Several may have one name.
#[derive(Clone, Debug)]
pub struct Place {
    pub name: String,
    pub view: Arc<Features>,
    /// How many steps had been stored then.
    pub steps_before: usize,
    /// The latest of them led here. Otherwise the robot may have been put down anywhere.
    pub was_driven_to: bool,
}

/// Frames and interactions only ever get appended, and a clone shares the descriptors, so a
/// snapshot is cheap and a learner can tell what is new from the counts alone.
#[derive(Clone, Debug)]
pub struct Experience {
    action_count: usize,
    descriptor_width: usize,
    frames: Vec<Arc<Features>>,
    interactions: Vec<Interaction>,
    steered: Vec<(usize, Motion)>,
    traces: Vec<Option<Trace>>,
    places: Vec<Place>,
}

impl Experience {
    pub fn new(action_count: usize, descriptor_width: usize) -> Self {
        let (frames, interactions, steered, traces, places) = Default::default();
        Self { action_count, descriptor_width, frames, interactions, steered, traces, places }
    }

    pub fn add_frame(&mut self, features: Arc<Features>) -> FrameId {
        assert_eq!(features.width(), self.descriptor_width, "one experience holds one kind of feature");
        self.frames.push(features);
        FrameId(self.frames.len() - 1)
    }

    pub fn add(&mut self, interaction: Interaction) {
        let last_frame = interaction.next.map_or(interaction.frame, |next| next.max(interaction.frame));
        assert!(last_frame.0 < self.frames.len() && interaction.action.0 < self.action_count);
        self.interactions.push(interaction);
        self.traces.push(None);
    }

    /// Adds an interaction with what was really commanded.
    pub fn add_driven(&mut self, interaction: Interaction, trace: Trace) {
        self.steered.extend(interaction.demonstrated.then_some((self.interactions.len(), trace.motion)));
        self.add(interaction);
        self.traces[self.interactions.len() - 1] = Some(trace);
    }

    pub fn trace(&self, step: usize) -> Option<Trace> {
        self.traces[step]
    }

    pub fn places(&self) -> &[Place] {
        &self.places
    }

    pub fn places_mut(&mut self) -> &mut Vec<Place> {
        &mut self.places
    }

    /// Which of those interactions a person drove, each with its motion.
    pub fn steered(&self) -> &[(usize, Motion)] {
        &self.steered
    }

    pub fn forget_steering(&mut self) {
        self.steered.clear();
    }

    /// The latest interaction, which a late reward may still change.
    pub(super) fn latest_mut(&mut self) -> Option<&mut Interaction> {
        self.interactions.last_mut()
    }

    /// The same interactions, with other features for each frame.
    pub fn with_frames(&self, frames: Vec<Arc<Features>>) -> Self {
        assert_eq!(frames.len(), self.frames.len());
        Self { frames, ..self.clone() }
    }

    pub fn action_count(&self) -> usize {
        self.action_count
    }

    pub fn descriptor_width(&self) -> usize {
        self.descriptor_width
    }

    pub fn frame(&self, id: FrameId) -> &Features {
        &self.frames[id.0]
    }

    pub fn frames(&self) -> &[Arc<Features>] {
        &self.frames
    }

    pub fn interactions(&self) -> &[Interaction] {
        &self.interactions
    }
}
