//! Steps as they are taken, and how they become an [`Experience`] in which each frame stands once.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Experience, FrameId, Interaction, Place, Trace};
use crate::core::{Outcome, Step};
use crate::vision::{Features, Percept};

/// A digest of a percept's pixels, by which a frame seen twice is kept once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameKey(pub(super) [u8; 32]);

impl FrameKey {
    pub fn of(percept: &Percept) -> Self {
        let mut hasher = blake3::Hasher::new();
        for picture in &percept.pictures {
            hasher.update(&picture.width().to_le_bytes()).update(&picture.height().to_le_bytes());
            hasher.update(picture.as_raw());
        }
        Self(hasher.finalize().into())
    }
}

/// A run's steps, in order, and the [`Experience`] that a learner reads them as.
///
/// ```
/// use visuomotor::core::{ActionId, Chooser, Motion, Step};
/// use visuomotor::store::History;
/// use visuomotor::vision::{FeatureSettings, Picture};
///
/// let settings = FeatureSettings::default();
/// let frame = &settings.perceive(vec![Picture::new(320, 240)])?;
/// let (motion, action, chooser) = (Motion::default(), ActionId(0), Chooser::Person);
/// let mut history = History::new(3, settings.descriptor_width(1));
/// history.record(&Step { episode: 1, frame, motion, action, chooser, reward: -1.0, next: Some(frame) });
/// // A frame that is seen twice stands once.
/// assert_eq!((history.steps().len(), history.experience().frames().len()), (1, 1));
/// # Ok::<(), visuomotor::vision::VisionError>(())
/// ```
#[derive(Clone, Debug)]
pub struct History {
    experience: Experience,
    ids: HashMap<FrameKey, FrameId>,
    keys: Vec<FrameKey>,
    steps: Vec<Step<FrameId>>,
}

impl History {
    pub fn new(action_count: usize, descriptor_width: usize) -> Self {
        let experience = Experience::new(action_count, descriptor_width);
        Self { experience, ids: HashMap::new(), keys: Vec::new(), steps: Vec::new() }
    }

    pub fn experience(&self) -> &Experience {
        &self.experience
    }

    pub fn key(&self, frame: FrameId) -> FrameKey {
        self.keys[frame.0]
    }

    /// One for each interaction.
    pub fn steps(&self) -> &[Step<FrameId>] {
        &self.steps
    }

    pub fn record(&mut self, step: &Step<&Percept>) {
        let step = step.map(|percept| self.add_frame(FrameKey::of(percept), Arc::clone(&percept.features)));
        self.add(step);
    }

    /// See [`Step::amend`].
    pub fn amend(&mut self, late: Outcome) {
        if let Some((step, interaction)) = self.steps.last_mut().zip(self.experience.latest_mut()) {
            step.amend(late);
            *interaction = interaction_of(step);
        }
    }

    pub fn set_places(&mut self, places: Vec<Place>) {
        *self.experience.places_mut() = places;
    }

    pub(super) fn add_frame(&mut self, key: FrameKey, features: Arc<Features>) -> FrameId {
        *self.ids.entry(key).or_insert_with(|| {
            self.keys.push(key);
            self.experience.add_frame(features)
        })
    }

    pub(super) fn add(&mut self, step: Step<FrameId>) {
        self.experience.add_driven(interaction_of(&step), Trace { episode: step.episode, motion: step.motion });
        self.steps.push(step);
    }
}

fn interaction_of(step: &Step<FrameId>) -> Interaction {
    let Step { frame, action, reward, next, .. } = *step;
    Interaction { frame, action, reward, next, demonstrated: step.is_demonstrated() }
}
