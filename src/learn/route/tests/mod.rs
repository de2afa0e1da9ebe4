//! Routes in the built-in room, whose wheels here slip.

mod crossings;
mod errands;
mod practice;
mod repeating;

use std::sync::Arc;

use super::Destination;
use crate::core::{ActionId, Actions, Motion, Velocity, wrapped};
use crate::forest::Threads;
use crate::learn::tests::reread;
use crate::learn::{Actor, LearnSettings, Policy, Trainer};
use crate::store::{Experience, FrameId, Interaction, Place, Trace};
use crate::tasks::Pose;
use crate::tasks::room::{Walls, photographs};
use crate::vision::{FeatureSettings, Features, Picture};

const START: Pose = Pose { x: 1.0, y: 1.0, heading: 0.0 };
const SECONDS: f64 = 0.5;

fn walls() -> Walls {
    Walls::hung_with(&photographs().unwrap()).unwrap()
}

fn described(picture: Picture) -> Arc<Features> {
    FeatureSettings::default().perceive(vec![picture]).unwrap().features
}

fn moved(pose: Pose, velocity: Velocity) -> Pose {
    let (ahead, turn) = (velocity.linear_x * SECONDS, velocity.angular_z * SECONDS);
    let (sin, cos) = (pose.heading + turn / 2.0).sin_cos();
    Pose { x: pose.x + ahead * cos, y: pose.y + ahead * sin, heading: pose.heading + turn }
}

/// Steps as they are stored, and the trainer that follows them.
struct Diary {
    experience: Experience,
    trainer: Trainer,
    episode: u64,
    /// The view from which the next step begins, within an episode.
    frame: Option<FrameId>,
}

impl Diary {
    fn new() -> Self {
        let trainer = Trainer::new(&LearnSettings::default(), &Actions::default(), 0, Arc::new(Threads));
        Self { experience: Experience::new(3, 128), trainer, episode: 0, frame: None }
    }

    fn begin(&mut self, view: Arc<Features>) {
        (self.episode, self.frame) = (self.episode + 1, Some(self.experience.add_frame(view)));
    }

    /// It ends in a view, or else in a verdict's reward.
    fn step(&mut self, action: ActionId, demonstrated: bool, result: Result<Arc<Features>, f64>) {
        let (frame, reward) = (self.frame.unwrap(), result.as_ref().err().copied().unwrap_or(0.0));
        self.frame = result.ok().map(|view| self.experience.add_frame(view));
        let motion = Motion { velocity: Actions::default()[action].velocity, seconds: SECONDS };
        let step = Interaction { frame, action, reward, next: self.frame, demonstrated };
        self.experience.add_driven(step, Trace { episode: self.episode, motion });
    }

    /// A person drives with keys through some spots, and at the last may be given a reward.
    fn drive(&mut self, walls: &Walls, pose: &mut Pose, spots: &[[f64; 2]], reward: Option<f64>) {
        for (at, &[x, y]) in spots.iter().enumerate() {
            while pose.distance_to(x, y) > 0.1 {
                let turn = wrapped((y - pose.y).atan2(x - pose.x) - pose.heading);
                let action = ActionId(if turn.abs() < 0.2 { 0 } else { 1 + usize::from(turn < 0.0) });
                *pose = moved(*pose, Actions::default()[action].velocity);
                let reward = reward.filter(|_| at + 1 == spots.len() && pose.distance_to(x, y) <= 0.1);
                self.step(action, true, reward.map_or_else(|| Ok(described(walls.render(*pose))), Err));
            }
        }
    }

    fn name(&mut self, name: &str, view: Arc<Features>, was_driven_to: bool) {
        let steps_before = self.experience.interactions().len();
        self.experience.places_mut().push(Place { name: name.into(), view, steps_before, was_driven_to });
    }

    /// By way of its file.
    fn policy(&mut self) -> Arc<Policy> {
        let policy = self.trainer.refine(&self.experience, &mut |_, _| {}).unwrap();
        Arc::new(reread(&policy))
    }
}

fn slipped(pose: Pose, Velocity { linear_x, angular_z, .. }: Velocity) -> Pose {
    moved(pose, Velocity::planar(0.88 * linear_x, 1.1 * angular_z + 0.1 * linear_x))
}

#[derive(Debug, PartialEq)]
enum Stop {
    Arrived,
    Lost,
    NoWay,
    /// Where `interrupts` said.
    Interrupted,
}

/// Lets an actor drive until it stops by itself. `interrupts` is told each action and the pose after it. Returns the metres.
fn let_drive(
    actor: &mut Actor,
    walls: &Walls,
    pose: &mut Pose,
    mut interrupts: impl FnMut(ActionId, Pose) -> bool,
) -> (Stop, f64) {
    let (actions, mut metres) = (Actions::default(), 0.0);
    for _ in 0..300 {
        let found = actor.see(&described(walls.render(*pose)), &actions);
        match found.whereabouts {
            Some(found) if found.is_at_place || found.scale >= 1.0 => return (Stop::Arrived, metres),
            _ if found.has_no_way => return (Stop::NoWay, metres),
            _ if found.assessment.lost => return (Stop::Lost, metres),
            _ => actor.executed(Motion { velocity: found.command, seconds: SECONDS }),
        }
        let before = std::mem::replace(pose, slipped(*pose, found.command));
        metres += before.distance_to(pose.x, pose.y);
        if interrupts(found.action, *pose) {
            return (Stop::Interrupted, metres);
        }
    }
    panic!("it never stopped, and is at {pose:?}")
}
