//! From the cameras' frames to a sight: describing them, and asking the actor what it makes of them.

use std::sync::Arc;

use super::memory::Memory;
use super::{ControlSettings, Shot, View};
use crate::agent::Sight;
use crate::core::{Concern, Health, Motion};
use crate::learn::{Actor, Policy};
use crate::vision::{Features, Optics, Thumbnail};

/// Fewer features than this tell a learner next to nothing.
pub const FEW_FEATURES: usize = 10;
/// So many such views in a row are worth a message.
const BARE_VIEWS: u32 = 20;

/// `taught` is each camera as the run knows it.
pub(super) fn describe(
    shots: &[Arc<Shot>],
    taught: &[Option<Optics>],
    settings: &ControlSettings,
) -> Result<View, String> {
    let refusal = |topic: &str, why: &dyn ToString| format!("refused a frame on {topic:?}: {}", why.to_string());
    let (topics, mut pictures, mut cameras) = (&settings.agent.image_topics, Vec::new(), Vec::new());
    for (camera, (shot, topic)) in shots.iter().zip(topics).enumerate() {
        let decoded = if shot.traits.is_some() { shot.frame.decode_whole() } else { shot.frame.decode() };
        let picture = decoded.map_err(|error| refusal(topic, &error))?;
        let optics = Optics { width: picture.width(), height: picture.height(), focal_length: shot.focal_length };
        if let Some(difference) = taught.get(camera).and_then(|taught| optics.difference(taught.as_ref()?)) {
            return Err(refusal(topic, &difference));
        }
        pictures.push(picture);
        cameras.push(optics);
    }
    let percept = settings.features.perceive(pictures).map_err(|error| refusal(&topics.join(", "), &error))?;
    Ok(View { header: shots.first().map(|shot| shot.header.clone()).unwrap_or_default(), percept, cameras })
}

pub(super) struct Eyes {
    health: Health,
    actor: Option<Actor>,
    bare_views: u32,
    /// The episode's latest view.
    latest: Option<Arc<Features>>,
}

impl Eyes {
    pub fn new(health: Health) -> Self {
        Self { health, actor: None, bare_views: 0, latest: None }
    }

    /// `executed` is `None` at the start of an episode. Says why if the frames cannot be used.
    pub fn look(
        &mut self,
        shots: &[Arc<Shot>],
        executed: Option<Motion>,
        memory: &Memory,
        settings: &ControlSettings,
    ) -> Option<Sight<Arc<View>>> {
        let policy = memory.policy();
        self.actor = policy.as_ref().map(|policy| {
            let mut actor = self.actor.take().filter(|_| executed.is_some()).unwrap_or_else(|| policy.actor());
            actor.follow(policy);
            executed.into_iter().for_each(|motion| actor.executed(motion));
            actor
        });
        let described = describe(shots, &memory.cameras, settings);
        self.health.set(Concern::Frames, described.as_ref().err().cloned());
        let view = described.ok()?;
        let (features, actions) = (&*view.percept.features, &settings.agent.actions);
        self.note_features(features.len() < FEW_FEATURES.min(settings.features.max_count));

        let judgement = self.actor.as_mut().map(|actor| actor.see(features, actions));
        let arrived = policy.as_ref().is_some_and(|policy| {
            settings.arrival.is_by_sight(&settings.agent)
                && settings.arrival.likeness.recognises(
                    &policy.scenery(features),
                    view.percept.extent(0),
                    &memory.goal_views,
                )
        });
        let before = self.latest.replace(Arc::clone(&view.percept.features)).filter(|_| executed.is_some());
        let changed = before.map(|before| !Thumbnail::is_same(&before, features));
        // Colours that are familiar, and that change as the robot moves, are no covered lens.
        let sees_cues = changed == Some(true)
            && judgement.as_ref().is_some_and(|found| found.assessment.goes_by_cues() && !found.assessment.lost);
        Some(Sight {
            unchanged: changed == Some(false),
            intended: judgement.as_ref().map(|judgement| (judgement.action, judgement.command)),
            assessment: judgement.map(|judgement| judgement.assessment),
            blank: Policy::blankness(policy.as_deref(), features).filter(|_| !sees_cues),
            arrived,
            view: Arc::new(view),
        })
    }

    fn note_features(&mut self, few: bool) {
        self.bare_views = if few { self.bare_views.saturating_add(1) } else { 0 };
        match self.bare_views {
            0 => self.health.clear(Concern::Features),
            BARE_VIEWS => self.health.raise(
                Concern::Features,
                "the views have hardly any features; add light or posters, or set features.kind to subwindows",
            ),
            _ => {}
        }
    }
}
