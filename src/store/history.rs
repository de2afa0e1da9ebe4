//! Steps as they are taken, and how they become an [`Experience`] in which each frame stands once.

use std::collections::HashMap;
use std::sync::Arc;

use super::experience::Slot;
use super::{Experience, FrameId, Interaction, Place, Trace};
use crate::core::{Outcome, Step, short_digest};
use crate::vision::Percept;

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
/// assert_eq!((history.steps().len(), history.experience().frame_count()), (1, 1));
/// # Ok::<(), visuomotor::vision::VisionError>(())
/// ```
pub struct History {
    experience: Experience,
    ids: HashMap<FrameKey, FrameId>,
    keys: Vec<FrameKey>,
    steps: Vec<Step<FrameId>>,
    /// For each step, a digest of it and all before it.
    digests: Vec<u64>,
    /// So many frames may be known to a learner, or to a step before the latest.
    settled_frames: usize,
}

impl History {
    pub fn new(action_count: usize, descriptor_width: usize) -> Self {
        Self::of(Experience::new(action_count, descriptor_width))
    }

    pub(super) fn of(experience: Experience) -> Self {
        let (ids, keys, steps, digests, settled_frames) = Default::default();
        Self { experience, ids, keys, steps, digests, settled_frames }
    }

    pub fn experience(&self) -> &Experience {
        &self.experience
    }

    /// For a learner to keep.
    pub fn snapshot(&mut self) -> Experience {
        self.settled_frames = self.keys.len();
        self.experience.clone()
    }

    pub fn key(&self, frame: FrameId) -> FrameKey {
        self.keys[frame.0]
    }

    /// One for each interaction.
    pub fn steps(&self) -> &[Step<FrameId>] {
        &self.steps
    }

    /// Two histories have the same digest if their first so many steps are the same, with their frames numbered alike.
    pub fn digest(&self, steps: usize) -> Option<u64> {
        self.digests.get(steps.checked_sub(1)?).copied()
    }

    /// Holds its frames in memory.
    pub fn record(&mut self, step: &Step<&Percept>) {
        self.add(&step.map(|percept| (FrameKey::of(percept), Slot::Held(Arc::clone(&percept.features)))));
    }

    /// See [`Step::amend`].
    pub fn amend(&mut self, late: Outcome) {
        let Some((step, interaction)) = self.steps.last_mut().zip(self.experience.latest_mut()) else { return };
        let displaced = step.amend(late);
        *interaction = interaction_of(step);
        // The run, when it is read again, does not number a frame that no step uses.
        if displaced.is_some_and(|frame| frame.0 >= self.settled_frames && frame != step.frame) {
            self.ids.remove(&self.keys.remove(self.keys.len() - 1));
            self.experience.remove_last_frame();
        }
        self.digests.pop();
        self.digest_latest();
    }

    pub fn places_mut(&mut self) -> &mut Vec<Place> {
        self.experience.places_mut()
    }

    pub(super) fn add(&mut self, step: &Step<(FrameKey, Slot)>) {
        self.settled_frames = self.keys.len();
        let step = step.map(|(key, slot)| {
            *self.ids.entry(*key).or_insert_with(|| {
                self.keys.push(*key);
                self.experience.add_slot(slot.clone())
            })
        });
        self.experience.add_driven(interaction_of(&step), Trace { episode: step.episode, motion: step.motion });
        self.steps.push(step);
        self.digest_latest();
    }

    fn digest_latest(&mut self) {
        let Some(step) = self.steps.last() else { return };
        let (before, shown) = (self.digests.last().copied().unwrap_or(0), u64::from(step.is_demonstrated()));
        // Adding zero makes a negative zero what SQLite would give back.
        let numbers =
            [before, self.keys.len() as u64, step.episode, step.action.0 as u64, (step.reward + 0.0).to_bits(), shown];
        let mut hasher = blake3::Hasher::new();
        hasher.update(bytemuck::cast_slice(&numbers));
        step.map(|frame| _ = hasher.update(&self.keys[frame.0].0));
        self.digests.push(short_digest(&hasher));
    }
}

fn interaction_of(step: &Step<FrameId>) -> Interaction {
    let Step { frame, action, reward, next, .. } = *step;
    Interaction { frame, action, reward, next, demonstrated: step.is_demonstrated() }
}
