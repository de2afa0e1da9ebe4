//! The database of interactions that a learner works from.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::RunError;
use crate::core::{ActionId, Motion, Outcome};
use crate::vision::{Features, Fixtures};

/// A percept's place in its [`Experience`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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

/// Where the frames that are not held in memory are.
pub(super) trait FrameSource: Send + Sync {
    /// One that cannot be read has no features, and leaves a fault.
    fn read(&self, row: i64) -> Arc<Features>;

    fn take_fault(&self) -> Option<RunError>;
}

#[derive(Clone)]
pub(super) enum Slot {
    Held(Arc<Features>),
    /// By its row in the [`FrameSource`].
    Stored(i64),
}

/// Frames and interactions only ever get appended, and a clone shares them, so a snapshot is cheap and a learner can
/// tell what is new from the counts alone.
#[derive(Clone)]
pub struct Experience {
    action_count: usize,
    descriptor_width: usize,
    frames: Arc<Vec<Slot>>,
    source: Option<Arc<dyn FrameSource>>,
    /// They are left out of each frame as it is read.
    fixtures: Fixtures,
    interactions: Arc<Vec<Interaction>>,
    traces: Arc<Vec<Option<Trace>>>,
    places: Vec<Place>,
}

impl Experience {
    pub fn new(action_count: usize, descriptor_width: usize) -> Self {
        let (frames, source, fixtures, interactions, traces, places) = Default::default();
        Self { action_count, descriptor_width, frames, source, fixtures, interactions, traces, places }
    }

    pub(super) fn reading(self, source: Arc<dyn FrameSource>) -> Self {
        Self { source: Some(source), ..self }
    }

    pub fn add_frame(&mut self, features: Arc<Features>) -> FrameId {
        assert_eq!(features.width(), self.descriptor_width, "one experience holds one kind of feature");
        self.add_slot(Slot::Held(features))
    }

    pub(super) fn add_slot(&mut self, slot: Slot) -> FrameId {
        Arc::make_mut(&mut self.frames).push(slot);
        FrameId(self.frames.len() - 1)
    }

    pub(super) fn remove_last_frame(&mut self) {
        Arc::make_mut(&mut self.frames).pop();
    }

    pub fn add(&mut self, interaction: Interaction) {
        self.push(interaction, None);
    }

    /// Adds an interaction with what was really commanded.
    pub fn add_driven(&mut self, interaction: Interaction, trace: Trace) {
        self.push(interaction, Some(trace));
    }

    fn push(&mut self, interaction: Interaction, trace: Option<Trace>) {
        let last_frame = interaction.next.map_or(interaction.frame, |next| next.max(interaction.frame));
        assert!(last_frame.0 < self.frames.len() && interaction.action.0 < self.action_count);
        let (interactions, traces) = (Arc::make_mut(&mut self.interactions), Arc::make_mut(&mut self.traces));
        traces.resize(interactions.len(), None);
        traces.push(trace);
        interactions.push(interaction);
    }

    pub fn trace(&self, step: usize) -> Option<Trace> {
        *self.traces.get(step)?
    }

    pub fn places(&self) -> &[Place] {
        &self.places
    }

    pub fn places_mut(&mut self) -> &mut Vec<Place> {
        &mut self.places
    }

    /// Which of the interactions a person drove, each with its motion.
    pub fn steered(&self) -> impl DoubleEndedIterator<Item = (usize, Motion)> + Clone {
        let steps = self.interactions.iter().zip(self.traces.iter()).enumerate();
        steps
            .filter(|(_, (step, _))| step.demonstrated)
            .filter_map(|(at, (_, trace))| Some((at, trace.as_ref()?.motion)))
    }

    /// Only the actions are left to say how it drove.
    pub fn forget_traces(&mut self) {
        self.traces = Arc::default();
    }

    /// The latest interaction, which a late reward may still change.
    pub(super) fn latest_mut(&mut self) -> Option<&mut Interaction> {
        Arc::make_mut(&mut self.interactions).last_mut()
    }

    /// The same, as it would be without the features that lie on these.
    pub fn without(&self, fixtures: &Fixtures) -> Self {
        let places = self.places.iter().map(|place| Place { view: cleared(&place.view, fixtures), ..place.clone() });
        Self { fixtures: fixtures.clone(), places: places.collect(), ..self.clone() }
    }

    /// The same with every frame in memory, for a learner that reads them all again and again. `held` has those that
    /// were read before, and is given the rest.
    pub fn holding(&self, held: &mut Vec<Arc<Features>>) -> Self {
        held.par_extend(self.frames_from(held.len()));
        let frames = Arc::new(held.iter().cloned().map(Slot::Held).collect());
        Self { frames, fixtures: Fixtures::default(), ..self.clone() }
    }

    pub fn action_count(&self) -> usize {
        self.action_count
    }

    pub fn descriptor_width(&self) -> usize {
        self.descriptor_width
    }

    pub fn frame_count(&self) -> usize {
        self.frames.len()
    }

    /// It may come from the disk, so [`Self::check`] afterwards.
    pub fn frame(&self, id: FrameId) -> Arc<Features> {
        let whole = match &self.frames[id.0] {
            Slot::Held(features) => Arc::clone(features),
            Slot::Stored(row) => self.source.as_ref().expect("only a run gives rows, and it is the source").read(*row),
        };
        cleared(&whole, &self.fixtures)
    }

    /// One at a time.
    pub fn frames(&self) -> impl Iterator<Item = Arc<Features>> {
        (0..self.frames.len()).map(|id| self.frame(FrameId(id)))
    }

    /// From the `first` on, and on the current rayon pool.
    pub fn frames_from(&self, first: usize) -> impl IndexedParallelIterator<Item = Arc<Features>> {
        (first..self.frames.len()).into_par_iter().map(|id| self.frame(FrameId(id)))
    }

    /// Fails if a frame could not be read since this was last asked.
    pub fn check(&self) -> Result<(), RunError> {
        self.source.as_ref().and_then(|source| source.take_fault()).map_or(Ok(()), Err)
    }

    pub fn interactions(&self) -> &[Interaction] {
        &self.interactions
    }
}

fn cleared(features: &Arc<Features>, fixtures: &Fixtures) -> Arc<Features> {
    if fixtures.is_empty() { Arc::clone(features) } else { Arc::new(fixtures.removed_from(features)) }
}
