//! The world's side of lockstep, for the built-in simulator and Gazebo alike.

use std::time::Duration;

use anyhow::Result;
use r2r::nav_msgs::msg::Odometry;
use r2r::sensor_msgs::msg::Image;
use r2r::std_srvs::srv::Trigger;
use r2r::visuomotor::msg::{Decision, Reward};

use super::clock::Every;
use super::messages;
use super::node::{Node, Publisher};
use super::topics::{Service, Subscription, queue};
use crate::core::{Outcome, Stamp, Velocity};
use crate::report::Paths;
use crate::tasks::Pose;
use crate::vision::RawImage;

pub const RESET: &str = "the robot is at a new start";
const REPEAT_SECONDS: f64 = 0.5;

/// How things stand after a step or a reset.
pub struct Scene {
    pub image: RawImage,
    pub pose: Pose,
    pub outcome: Outcome,
}

/// A world that stands still between steps.
pub trait Stage {
    fn reset(&mut self) -> Result<Scene>;
    fn step(&mut self, command: Velocity) -> Result<Scene>;
}

pub struct LockstepWorld {
    images: Publisher<Image>,
    rewards: Publisher<Reward>,
    poses: Publisher<Odometry>,
    decisions: Subscription<Decision>,
    resets: Service<Trigger::Service>,
    /// What is waiting for an answer.
    offer: Option<(Image, Reward)>,
    stamp: Stamp,
    repeat: Every,
}

impl LockstepWorld {
    pub fn new(node: &mut Node) -> Result<Self> {
        Ok(Self {
            images: node.publisher("image", queue(2))?,
            rewards: node.publisher("reward", queue(2))?,
            poses: node.publisher("odom", queue(100))?,
            decisions: Subscription::fixed(node, "learner/decision", queue(10))?,
            resets: Service::new(node, "reset")?,
            offer: None,
            stamp: Stamp(0),
            repeat: Every::new(REPEAT_SECONDS),
        })
    }

    /// Serves until a signal comes. `idle` is called after each spin.
    pub fn serve(
        mut self,
        node: &mut Node,
        stage: &mut impl Stage,
        paths: &mut Paths,
        mut idle: impl FnMut(),
    ) -> Result<()> {
        while node.spin(Duration::from_millis(50)) {
            idle();
            let mut scene = None;
            self.resets.trigger(|| {
                paths.begin();
                scene.insert(stage.reset()).as_ref().map(|_| RESET.into()).map_err(ToString::to_string)
            });
            let decision = self.decisions.take_waiting().filter(|decision| scene.is_none() && self.awaits(decision));
            match scene.or_else(|| decision.map(|decision| stage.step(messages::velocity_of(&decision.command)))) {
                Some(scene) => self.present(node, scene?, paths),
                None if self.repeat.is_due() => self.publish(),
                None => {}
            }
        }
        Ok(())
    }

    fn awaits(&self, decision: &Decision) -> bool {
        let answers =
            |(image, reward): &(Image, Reward)| image.header.stamp == decision.header.stamp && !reward.terminated;
        self.offer.as_ref().is_some_and(answers) && messages::velocity_of(&decision.command).is_finite()
    }

    fn present(&mut self, node: &Node, Scene { image, pose, outcome }: Scene, paths: &mut Paths) {
        // The time of day, so that stamps go on rising even when this node is restarted.
        self.stamp = node.clock.stamp().max(Stamp(self.stamp.0 + 1));
        self.offer = Some((
            messages::image(messages::header(self.stamp, "camera"), image),
            messages::reward(self.stamp, outcome),
        ));
        self.publish();
        self.poses.send(&messages::odometry(self.stamp, pose));
        self.repeat.restart();
        paths.extend(pose, outcome.verdict);
    }

    fn publish(&self) {
        if let Some((image, reward)) = &self.offer {
            self.rewards.send(reward);
            self.images.send(image);
        }
    }
}
