//! The learner's subscriptions and services, turned into events.

use std::sync::atomic::Ordering;

use anyhow::Result;
use r2r::nav_msgs::msg::Odometry;
use r2r::std_msgs::msg::{Bool, Float32};
use r2r::std_srvs::srv::Trigger;
use r2r::visuomotor::msg::Reward as RewardMessage;

use super::shared::Shared;
use crate::agent::{AgentSettings, Mode, Request, Reward, StepSync};
use crate::control::{Event, Shot};
use crate::ros::cameras::Camera;
use crate::ros::clock::Every;
use crate::ros::messages::{pose_of, stamp_of};
use crate::ros::node::Node;
use crate::ros::topics::{Client, Service, Subscription, peers, queue};
use crate::ros::velocities::VelocitySubscription;
use crate::settings::{LearnerSettings, Reliability};

/// Room for a burst of rewards.
const REWARD_DEPTH: usize = 4000;

/// The emergency stop must be heard at once from any publisher, so it listens with every QoS.
struct Estop {
    subscriptions: Vec<Subscription<Bool>>,
    /// Until a latched publisher appears. Asking for its past sooner would make the others log warnings.
    looking_for_latched: Option<Every>,
    engaged: bool,
}

pub struct Inputs {
    pub cameras: Vec<Camera>,
    rewards: Vec<Subscription<RewardMessage>>,
    scalar_rewards: Vec<Subscription<Float32>>,
    pub teleop: Option<VelocitySubscription>,
    withheld: Subscription<Bool>,
    blocked: Subscription<Bool>,
    odometry: Option<Subscription<Odometry>>,
    estop: Estop,
    requests: Vec<(Request, Service<Trigger::Service>)>,
    pub reset: Option<Client<Trigger::Service>>,
    pub rewards_heard: u64,
    timed: bool,
}

impl Estop {
    fn new(node: &mut Node) -> Result<Self> {
        let subscriptions = [queue(10), queue(10).best_effort()].map(|qos| Subscription::fixed(node, "estop", qos));
        let subscriptions = subscriptions.into_iter().collect::<Result<_>>()?;
        Ok(Self { subscriptions, looking_for_latched: Some(Every::new(0.05)), engaged: false })
    }

    fn forward(&mut self, node: &mut Node, shared: &Shared) {
        if self.looking_for_latched.as_mut().is_some_and(Every::is_due)
            && peers(node, "estop").iter().any(|peer| peer.latched)
        {
            self.looking_for_latched = None;
            self.subscriptions.extend(Subscription::fixed(node, "estop", queue(1).transient_local()));
        }
        for Bool { data } in self.subscriptions.iter_mut().filter_map(Subscription::take_waiting) {
            if std::mem::replace(&mut self.engaged, data) != data {
                if data {
                    shared.motor.halt();
                }
                shared.inbox.push(Event::Estop(data));
            }
        }
    }
}

fn reply_to(request: Request, settings: &AgentSettings) -> String {
    match (request, settings.mode) {
        (Request::Start, _) if !settings.place.is_empty() => format!("going to \"{}\"", settings.place),
        (Request::Start, Mode::Learn) => "starting to practise, for the rewards".into(),
        (Request::Start, Mode::Act) => "starting to drive by the policy".into(),
        (Request::Demonstrate, Mode::Learn) => "drive with teleop; each step is stored".into(),
        (Request::Demonstrate, Mode::Act) => "drive with teleop; nothing is stored in act mode".into(),
        (Request::Stop, _) => "stopped until ~/start".into(),
        (Request::EndEpisode, _) => "ending the episode".into(),
    }
}

impl Inputs {
    pub fn new(node: &mut Node, settings: &LearnerSettings) -> Result<Self> {
        let agent = &settings.control.agent;
        let timed = agent.step.sync == StepSync::Timed;
        let reliability = if timed { settings.image_reliability } else { Reliability::Reliable };
        let requests = [
            (Request::Start, "~/start"),
            (Request::Demonstrate, "~/demonstrate"),
            (Request::Stop, "~/stop"),
            (Request::EndEpisode, "~/end_episode"),
        ];
        let requests = requests.into_iter().filter(|(request, _)| timed || *request != Request::Demonstrate);
        let (rewards, scalars) = (agent.reward_topics.iter(), settings.scalar_reward_topics.iter());
        Ok(Self {
            estop: Estop::new(node)?,
            withheld: Subscription::fixed(node, "withheld", queue(10))?,
            blocked: Subscription::fixed(node, "blocked", queue(10))?,
            odometry: (!settings.odometry_topic.is_empty())
                .then(|| Subscription::matching(node, &settings.odometry_topic, 10))
                .transpose()?,
            cameras: agent
                .image_topics
                .iter()
                .map(|topic| Camera::new(node, topic, reliability))
                .collect::<Result<_>>()?,
            rewards: rewards.map(|topic| Subscription::matching(node, topic, REWARD_DEPTH)).collect::<Result<_>>()?,
            scalar_rewards: scalars
                .map(|topic| Subscription::matching(node, topic, REWARD_DEPTH))
                .collect::<Result<_>>()?,
            teleop: timed.then(|| VelocitySubscription::new(node, "teleop", settings.stamped_commands)).transpose()?,
            requests: requests
                .map(|(request, name)| Ok((request, Service::new(node, name)?)))
                .collect::<Result<_>>()?,
            reset: (!agent.reset_service.is_empty()).then(|| Client::new(node, &agent.reset_service)).transpose()?,
            rewards_heard: 0,
            timed,
        })
    }

    /// Passes on what the last spin brought: stops first, and rewards ahead of the frames that end their steps.
    pub fn forward(&mut self, node: &mut Node, shared: &Shared, settings: &AgentSettings) {
        self.estop.forward(node, shared);
        for (request, service) in &mut self.requests {
            service.trigger(|| {
                match request {
                    Request::Stop => shared.motor.halt(),
                    _ if self.estop.engaged => return Err("the emergency stop is engaged; release it first".into()),
                    _ => {}
                }
                shared.inbox.push(Event::Request(*request));
                Ok(reply_to(*request, settings))
            });
        }
        if let Some(command) = self.teleop.as_mut().and_then(|teleop| teleop.take(node)) {
            shared.inbox.push(Event::Teleop(command));
        }
        if self.withheld.take_waiting().is_some_and(|withheld| withheld.data) {
            shared.inbox.push(Event::Withheld);
        }
        if self.blocked.take_waiting().is_some_and(|blocked| blocked.data) {
            shared.inbox.push(Event::Blocked);
        }
        if let Some(Odometry { header, pose, .. }) = self.odometry.as_mut().and_then(|topic| topic.take(node)) {
            shared.board().odometry.add(stamp_of(&header.stamp), pose_of(&pose.pose));
        }
        self.forward_rewards(node, shared);
        for (camera, subscription) in self.cameras.iter_mut().enumerate() {
            if let Some(shot) = subscription.take(node) {
                // A world in lockstep may repeat a picture, and cannot tear one.
                let traits = shot.traits.clone().filter(|_| self.timed);
                shared.inbox.push(Shot { traits, ..shot }.into_event(camera));
            }
        }
        if let Some(reset) = &mut self.reset {
            if shared.reset_wanted.swap(false, Ordering::Relaxed) {
                reset.call(Trigger::Request {});
            } else if !shared.driving.load(Ordering::Relaxed) {
                // A reset that was still waiting for its service must not happen after a stop.
                reset.cancel();
            }
            reset.take_outcome().into_iter().for_each(|outcome| shared.inbox.push(Event::ResetDone(outcome)));
        }
    }

    fn forward_rewards(&mut self, node: &mut Node, shared: &Shared) {
        let mut push = |reward, source| {
            self.rewards_heard += 1;
            shared.inbox.push(Event::Reward { reward, source });
        };
        for (topic, subscription) in self.rewards.iter_mut().enumerate() {
            if let Some(RewardMessage { header, reward, terminated, truncated }) = subscription.take(node) {
                push(Reward { value: reward, terminated, truncated }, Some((topic, stamp_of(&header.stamp))));
            }
        }
        for Float32 { data } in self.scalar_rewards.iter_mut().filter_map(|subscription| subscription.take(node)) {
            push(Reward { value: data.into(), ..Reward::default() }, None);
        }
    }

    pub fn is_estopped(&self) -> bool {
        self.estop.engaged
    }

    /// Why there is no odometry, if some was asked for.
    pub fn odometry_problem(&self, node: &Node) -> Option<String> {
        let unheard = self.odometry.as_ref().filter(|topic| !topic.has_publisher(node))?;
        let why = unheard.mismatch(node).unwrap_or_else(|| "nobody publishes odometry_topic".into());
        Some(format!("{why}, so the robot goes by its commands"))
    }

    pub fn reward_mismatch(&self, node: &Node) -> Option<String> {
        let scalars = self.scalar_rewards.iter().map(|topic| topic.mismatch(node));
        self.rewards.iter().map(|topic| topic.mismatch(node)).chain(scalars).flatten().next()
    }

    pub fn estop_mismatch(&self, node: &Node) -> Option<String> {
        // The best-effort subscription hears every QoS, so only a wrong type is left.
        self.estop.subscriptions.get(1)?.mismatch(node)
    }
}
