//! From the cameras' frames to a sight: describing them, and asking the actor what it makes of them.

use std::sync::Arc;

use super::memory::Memory;
use super::odometer::Odometer;
use super::{ControlSettings, Robot, Shot, View};
use crate::agent::{AgentSettings, Mode, Sight};
use crate::core::{Concern, Health, Motion};
use crate::learn::{Actor, Destination, Policy};
use crate::store::PlaceName;
use crate::vision::{Change, Features, Optics, Thumbnail};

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
    Ok(View {
        header: shots.first().map(|shot| shot.header.clone()).unwrap_or_default(),
        percept,
        cameras,
        by_route: None,
    })
}

fn destination(place: Option<&str>, settings: &AgentSettings) -> Destination {
    let explores = settings.exploration.epsilon_start.max(settings.exploration.epsilon_end) > 0.0;
    match place {
        Some(text) => Destination::Place(text.parse().map_or(text.into(), |name: PlaceName| name.as_str().into())),
        None => Destination::Reward { practising: settings.mode == Mode::Learn && explores },
    }
}

/// See [`Command::Look`](crate::agent::Command::Look).
pub(super) struct Glance<'a> {
    pub shots: &'a [Arc<Shot>],
    pub executed: Option<Motion>,
    pub obstructed: bool,
    pub place: Option<&'a str>,
}

pub(super) struct Eyes {
    health: Health,
    actor: Option<Actor>,
    odometer: Odometer,
    bare_views: u32,
    /// The episode's latest view.
    latest: Option<Arc<Features>>,
}

impl Eyes {
    pub fn new(health: Health) -> Self {
        Self { health, actor: None, odometer: Odometer::default(), bare_views: 0, latest: None }
    }

    /// Says why if the frames cannot be used.
    pub fn look(
        &mut self,
        Glance { shots, executed, obstructed, place }: Glance,
        robot: &dyn Robot,
        memory: &Memory,
        settings: &ControlSettings,
    ) -> Option<Sight<Arc<View>>> {
        let policy = memory.policy();
        self.actor = policy.as_ref().map(|policy| {
            let mut actor = self.actor.take().unwrap_or_else(|| policy.actor());
            actor.follow(policy);
            match executed {
                Some(motion) => actor.executed(motion),
                None => actor.rest(),
            }
            actor.head_for(destination(place, &settings.agent));
            if obstructed {
                actor.find_another_way();
            }
            actor
        });
        let described = describe(shots, &memory.cameras, settings);
        self.health.set(Concern::Frames, described.as_ref().err().cloned());
        let view = described.ok()?;
        let (features, actions) = (&*view.percept.features, &settings.agent.actions);
        self.note_features(features.len() < FEW_FEATURES.min(settings.features.max_count));

        let moved = self.odometer.moved(robot.odometry(view.header.stamp), executed);
        self.actor.iter_mut().zip(moved).for_each(|(actor, motion)| actor.moved(motion));
        let judgement = self.actor.as_mut().map(|actor| actor.see(features, actions));
        let likeness = &settings.arrival.likeness;
        let whereabouts = judgement.as_ref().and_then(|found| found.whereabouts.as_ref());
        let is_at_goal = || {
            policy.as_ref().zip(judgement.as_ref()).is_some_and(|(policy, found)| match &found.whereabouts {
                Some(whereabouts) => whereabouts.scale >= likeness.scale,
                None => {
                    !found.by_route
                        && likeness.recognises(&policy.scenery(features), view.percept.extent(0), &memory.goal_views)
                }
            })
        };
        let arrived = match place {
            Some(_) => whereabouts.is_some_and(|found| found.is_at_place),
            None => settings.agent.mode == Mode::Act && settings.arrival.is_by_sight(&settings.agent) && is_at_goal(),
        };
        let before = self.latest.replace(Arc::clone(&view.percept.features)).filter(|_| executed.is_some());
        let change = before.and_then(|before| Thumbnail::change(&before, features));
        // A view that changes as the robot moves is no covered lens. It will do if the robot needs no features in it.
        let will_do = judgement.as_ref().filter(|found| !found.assessment.lost).is_some_and(|found| {
            found.by_route && change == Some(Change::Clear)
                || found.assessment.goes_by_cues() && change > Some(Change::None)
        });
        let by_route = judgement.clone().filter(|found| found.by_route);
        Some(Sight {
            unchanged: change == Some(Change::None),
            progress: whereabouts.map(|found| found.progress),
            seconds_left: whereabouts.map(|found| found.seconds_left),
            guide: judgement.as_ref().and_then(|found| found.guide),
            has_no_way: judgement.as_ref().is_none_or(|found| found.has_no_way),
            intended: judgement.as_ref().map(|judgement| (judgement.action, judgement.command)),
            assessment: judgement.map(|judgement| judgement.assessment),
            blank: Policy::blankness(policy.as_deref(), features).filter(|_| !will_do),
            arrived,
            view: Arc::new(View { by_route, ..view }),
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
