//! The `referee` node: rewards from what the robot's own topics say, or from a person.

mod collisions;
mod poses;
mod sighting;

use anyhow::Result;
use collisions::Collisions;
use poses::Poses;
use r2r::sensor_msgs::msg::Joy;
use r2r::std_srvs::srv::Trigger;
use r2r::visuomotor::msg::{Decision, Status};
use sighting::Sighting;

use super::clock::Every;
use super::messages::reward;
use super::node::{Node, TICK};
use super::parameters::Parameters;
use super::program;
use super::reporter::Reporter;
use super::topics::{Service, Subscription, queue};
use crate::core::{Concern, Health};
use crate::settings::RefereeSettings;

const CONCERNS: [Concern; 5] =
    [Concern::Rewards, Concern::Frames, Concern::Sight, Concern::Mounting, Concern::Obstacle];
/// A verdict that still holds is repeated this often, in seconds. The learner drops those between episodes.
const REPEAT_SECONDS: f64 = 0.1;

pub fn main() -> ! {
    program::run(serve)
}

/// What the latest messages say has happened.
#[derive(Default)]
struct Findings {
    arrived: bool,
    failed: bool,
    /// A person said so, and will not say it again.
    by_hand: bool,
}

struct Sensors {
    poses: Option<Poses>,
    sighting: Option<Sighting>,
    collisions: Collisions,
    statuses: Subscription<Status>,
    is_on_an_errand: bool,
    joystick: Option<Subscription<Joy>>,
    buttons: Vec<i32>,
    success: Service<Trigger::Service>,
    failure: Service<Trigger::Service>,
}

fn optional<T>(topic: &str, subscribe: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
    (!topic.is_empty()).then(|| subscribe(topic)).transpose()
}

impl Sensors {
    fn new(node: &mut Node, settings: &RefereeSettings) -> Result<Self> {
        Ok(Self {
            collisions: Collisions::new(node, settings)?,
            statuses: Subscription::fixed(node, &settings.status_topic, queue(1))?,
            is_on_an_errand: false,
            poses: optional(&settings.pose_topic, |topic| Ok(Poses::new(topic)))?,
            sighting: optional(&settings.goal_camera, |_| Sighting::new(node, settings))?,
            joystick: optional(&settings.joystick.topic, |topic| Subscription::matching(node, topic, 10))?,
            buttons: Vec::new(),
            success: Service::new(node, "~/success")?,
            failure: Service::new(node, "~/failure")?,
        })
    }

    fn read(&mut self, node: &mut Node, settings: &RefereeSettings, health: &Health) -> Result<Findings> {
        let mut found = Findings::default();
        for (service, verdict) in [(&mut self.success, &mut found.arrived), (&mut self.failure, &mut found.failed)] {
            service.trigger(|| {
                *verdict = true;
                Ok("the reward has been sent".into())
            });
        }
        if let Some(Joy { buttons, .. }) = self.joystick.as_mut().and_then(|joystick| joystick.take(node)) {
            let is_down = |buttons: &[i32], button: usize| buttons.get(button).is_some_and(|&state| state != 0);
            let pressed = |button| is_down(&buttons, button) && !is_down(&self.buttons, button);
            found.arrived |= pressed(settings.joystick.success_button);
            found.failed |= pressed(settings.joystick.failure_button);
            self.buttons = buttons;
        }
        found.by_hand = found.arrived || found.failed;

        if let Some(poses) = &mut self.poses {
            found.arrived |= poses.take(node)?.is_some_and(|pose| settings.goal.contains(pose));
        }
        found.arrived |= self.sighting.as_mut().is_some_and(|sighting| sighting.sees_goal(node, settings, health));
        self.statuses.take_waiting().into_iter().for_each(|status| self.is_on_an_errand = !status.place.is_empty());
        found.failed |= self.collisions.happened(node, settings, health, self.is_on_an_errand);
        Ok(found)
    }

    /// The first sensor that cannot be heard, and why.
    fn problem(&self, node: &Node) -> Option<String> {
        let poses = self.poses.as_ref().and_then(|poses| poses.problem(node));
        poses.or_else(|| self.collisions.problem(node)).or_else(|| self.sighting.as_ref()?.problem(node))
    }
}

fn serve(node: &mut Node, parameters: &mut Parameters<RefereeSettings>) -> Result<()> {
    node.use_sim_time(parameters.current.use_sim_time)?;
    let mut sensors = Sensors::new(node, &parameters.current)?;
    let mut decisions = Subscription::<Decision>::fixed(node, &parameters.current.decision_topic, queue(100))?;
    let (rewards, mut reporter) = (node.publisher("reward", queue(100))?, Reporter::new(node, CONCERNS)?);
    let (health, mut repeat, mut check) = (Health::default(), Every::new(REPEAT_SECONDS), Every::new(5.0));
    let (mut verdicts, mut is_undecided) = ([0_u64; 2], false);
    check.restart();
    while node.spin(TICK) {
        parameters.answer();
        let settings = &parameters.current;
        if decisions.take_waiting().is_some() {
            rewards.send(&reward(node.clock.stamp(), settings.rewards.score(1.0, false, false)));
            // An episode is under way, so the next verdict is news, however soon it comes.
            (repeat, is_undecided) = (Every::new(REPEAT_SECONDS), true);
        }
        let Findings { arrived, failed, by_hand } = sensors.read(node, settings, &health)?;
        if (arrived || failed) && (std::mem::take(&mut is_undecided) || by_hand) {
            verdicts[usize::from(failed)] += 1;
        }
        if (arrived || failed) && (repeat.is_due() || by_hand) {
            rewards.send(&reward(node.clock.stamp(), settings.rewards.score(0.0, arrived, failed)));
        }
        if check.is_due() {
            health.set(Concern::Rewards, sensors.problem(node));
        }
        reporter.report(node, &health, || {
            vec![("successes", verdicts[0].to_string()), ("failures", verdicts[1].to_string())]
        });
    }
    Ok(())
}
