//! Looks for the failures that ROS keeps silent about, and publishes every concern on `/diagnostics`.

use std::sync::atomic::Ordering;

use anyhow::Result;

use super::inputs::Inputs;
use super::shared::{Board, Shared};
use crate::agent::{CLOCK_STOPPED, Mode, StepSync};
use crate::core::Concern;
use crate::ros::clock::Every;
use crate::ros::node::Node;
use crate::ros::reporter::Reporter;
use crate::ros::velocities::VelocityPublisher;
use crate::settings::LearnerSettings;

/// Discovery takes a moment, so nothing is missed until this many seconds have passed.
const GRACE_SECONDS: f64 = 3.0;
/// How long a reset may take before it is worth a message.
const RESET_SECONDS: f64 = 20.0;

pub struct Diagnostics {
    reporter: Reporter,
    base: VelocityPublisher,
    due: Every,
    /// The concerns raised here. The agent raises and clears some of the same ones.
    raised: Vec<Concern>,
    rewards_heard: u64,
    /// Seconds of driving since the last reward, and of waiting for the reset in progress.
    unrewarded: f64,
    resetting: f64,
    checked: f64,
}

fn figures(Board { status, places, .. }: &Board) -> Vec<(&'static str, String)> {
    let Some(status) = status else { return vec![("state", "opening the run".into())] };
    let known = |number: Option<f64>| number.map_or("unknown".into(), |number| format!("{number:.2}"));
    vec![
        ("state", status.state.to_string()),
        ("mode", status.mode.to_string()),
        ("episode", status.episode.number.to_string()),
        ("steps", status.episode.steps.to_string()),
        ("interactions", status.interactions.to_string()),
        ("familiarity", known(status.familiarity)),
        ("progress", known(status.progress)),
        ("seconds left", known(status.seconds_left)),
        ("places", places.join(", ")),
    ]
}

impl Diagnostics {
    pub fn new(node: &mut Node, base: VelocityPublisher) -> Result<Self> {
        let reporter = Reporter::new(node, Concern::ALL.iter().copied().filter(|concern| concern.is_the_learners()))?;
        let (due, checked) = (Every::new(0.5), node.clock.steady());
        Ok(Self { reporter, base, due, raised: Vec::new(), rewards_heard: 0, unrewarded: 0.0, resetting: 0.0, checked })
    }

    pub(super) fn update(&mut self, node: &Node, settings: &LearnerSettings, inputs: &Inputs, shared: &Shared) {
        if !inputs.reset.as_ref().is_some_and(|reset| reset.is_waiting()) {
            self.resetting = 0.0;
        }
        shared.health.set(Concern::Control, shared.motor.problem());
        self.reporter.report(node, &shared.health, || figures(&shared.board()));
        if !self.due.is_due() {
            return;
        }
        let now = node.clock.steady();
        let passed = now - std::mem::replace(&mut self.checked, now);
        let heard = std::mem::replace(&mut self.rewards_heard, inputs.rewards_heard) != inputs.rewards_heard;
        let driving = shared.driving.load(Ordering::Relaxed);
        let is_on_an_errand = shared.board().status.is_some_and(|status| status.errand.is_some());
        let heard = heard || is_on_an_errand || !settings.control.agent.place.is_empty();
        self.unrewarded = if heard { 0.0 } else { self.unrewarded + if driving { passed } else { 0.0 } };
        self.resetting += passed;

        if now > GRACE_SECONDS {
            let found = self.findings(node, settings, inputs);
            let gone = self.raised.iter().filter(|concern| found.iter().all(|(still, _)| still != *concern));
            gone.for_each(|&concern| shared.health.clear(concern));
            self.raised = found.iter().map(|(concern, _)| *concern).collect();
            found.into_iter().for_each(|(concern, message)| shared.health.raise(concern, message));
        }
    }

    fn findings(&self, node: &Node, settings: &LearnerSettings, inputs: &Inputs) -> Vec<(Concern, String)> {
        let agent = &settings.control.agent;
        let timed = agent.step.sync == StepSync::Timed;
        let resetting = inputs.reset.as_ref().is_some_and(|reset| reset.is_waiting());
        // A lockstep world sends nothing until it has been reset.
        let frames_due = timed || self.unrewarded > GRACE_SECONDS && !resetting;
        let camera =
            inputs.cameras.iter().find(|camera| frames_due && !camera.heard).map(|camera| camera.diagnosis(node));
        let clock = (timed && node.clock.stamp().0 == 0).then(|| CLOCK_STOPPED.into());
        let wrong_reward = inputs.reward_mismatch(node).map(|problem| {
            format!("{problem}; reward_topics takes visuomotor/Reward, and scalar_reward_topics std_msgs/Float32")
        });
        let no_reward = (agent.mode == Mode::Learn && self.unrewarded > settings.reward_patience).then(|| {
            format!(
                "no reward for {} s of driving; start the referee, or check reward_topics",
                settings.reward_patience
            )
        });
        let reset = (resetting && self.resetting > RESET_SECONDS).then(|| {
            format!(
                "waiting for the service {}; start it, or correct reset_service",
                node.resolve(&agent.reset_service)
            )
        });
        let findings = [
            (Concern::Camera, camera),
            (Concern::Clock, clock),
            (Concern::Rewards, wrong_reward.or(no_reward)),
            (Concern::Base, self.base.unheard(node, "cmd_vel").filter(|_| timed)),
            (Concern::Odometry, inputs.odometry_problem(node)),
            (Concern::Reset, reset),
            (Concern::Teleop, inputs.teleop.as_ref().and_then(|teleop| teleop.mismatch(node))),
            (
                Concern::Estop,
                inputs.estop_mismatch(node).map(|problem| format!("{problem}, so it cannot stop the robot")),
            ),
        ];
        findings.into_iter().filter_map(|(concern, message)| Some((concern, message?))).collect()
    }
}
