//! The settings of the episode state machine.

use crate::core::Actions;
use crate::core::parameters::{ParameterError, choice, parameters};
use crate::safety::Limits;
use crate::vision::MAX_CAMERAS;

choice! {
    pub enum Mode {
        Learn = "learn",
        Act = "act",
    }
}

choice! {
    pub enum StepSync {
        Timed = "timed",
        Lockstep = "lockstep",
    }
}

parameters! {
    pub struct StepSettings {
        /// `timed` is for robots and free-running simulators. In `lockstep` a simulator waits for each decision.
        sync: StepSync = StepSync::Timed;
        /// How long each action is held, in seconds.
        duration: f64 = 0.5, within(0.01, 60);
        /// How long the robot then stands still before the frame is taken, in seconds. It suits blur and a slow link.
        settle: f64 = 0.0, within(0, 60), live();
    }
}

parameters! {
    pub struct EpisodeSettings {
        /// An episode is cut short after this many steps, unless a person is driving. A drive to a named place gets as many
        /// for each hundred that its way should take.
        max_steps: u64 = 200, within(1, 1_000_000), live();
        /// In `act` mode, how many unfamiliar views in a row may follow a familiar one before the robot stops.
        unfamiliar_steps: u64 = 2, within(0, 1_000_000), live();
        /// On the way to a named place, how many seconds the robot waits for an obstacle to go before it tries another way.
        blocked_patience: f64 = 10.0, within(0, 3600), live();
    }
}

choice! {
    pub enum Strategy {
        Directed = "directed",
        EpsilonGreedy = "epsilon_greedy",
    }
}

parameters! {
    pub struct ExplorationSettings {
        /// How an exploring step is chosen: towards what is unfamiliar or untried, if the learner can tell, or at random.
        strategy: Strategy = Strategy::Directed, live();
        /// The chance of an exploring step in a new run.
        epsilon_start: f64 = 1.0, within(0, 1), live();
        /// The chance of an exploring step once the schedule has run out.
        epsilon_end: f64 = 0.2, within(0, 1), live();
        /// The chance falls evenly over this many stored interactions, counted from the first that differs in its reward.
        decay_interactions: u64 = 4000, within(1, 100_000_000), live();
        /// With the hybrid's directed exploration, this many successes of the robot's own use up the schedule too.
        decay_successes: u64 = 12, within(1, 100_000_000), live();
        /// Directed exploration hopes that an untried action beats the best by this share of the range of values.
        optimism: f64 = 0.15, within(0, 10), live();
    }
}

parameters! {
    pub struct ResetSettings {
        /// How long the view is left to settle before an episode's first frame, in seconds. Keep it above the camera's delay.
        settle: f64 = 0.5, within(0, 60), live();
        /// After a failure, back up, turn and begin the next episode there. Those moves are not stored.
        back_up: bool = false, live();
        /// How far to back up, in metres.
        back_distance: f64 = 0.2, within(0, 2), live();
        /// The largest turn after backing up, in radians. Each is drawn at random, either way.
        turn_angle: f64 = 1.0, within(0, 3.2), live();
    }
}

parameters! {
    pub struct TeleopSettings {
        /// A person has let go once their commands stop for this long, in seconds. One key press lasts as long.
        timeout: f64 = 0.6, within(0.05, 5), live();
    }
}

parameters! {
    pub struct AgentSettings {
        /// `learn` explores, stores and refines. `act` follows the stored policy and stores nothing. A change ends the episode.
        mode: Mode = Mode::Learn, live();
        /// The named place to which `~/start` and `autostart` go. Empty follows the rewards.
        place: String = String::new(), live();
        /// Begin without waiting for `~/start`. Leave it off on a real robot.
        autostart: bool = false;
        /// Seeds exploration and learning.
        seed: u64 = 0;
        /// The cameras: `sensor_msgs/Image`, or `CompressedImage` for a name that ends in `/compressed`.
        image_topics: Vec<String> = vec!["image".into()];
        /// Topics of `visuomotor/Reward`. Their rewards add up.
        reward_topics: Vec<String> = vec!["reward".into()];
        /// A `std_srvs/Trigger` to call before each episode. With none, each episode waits for `~/start`.
        reset_service: String = String::new();
        step: StepSettings = StepSettings::default();
        episode: EpisodeSettings = EpisodeSettings::default();
        actions: Actions = Actions::default();
        limits: Limits = Limits::default();
        exploration: ExplorationSettings = ExplorationSettings::default();
        reset: ResetSettings = ResetSettings::default();
        teleop: TeleopSettings = TeleopSettings::default();
    }
}

impl AgentSettings {
    /// Checks what no single parameter's bounds can.
    pub fn check(&self) -> Result<(), ParameterError> {
        for (_, action) in self.actions.iter().filter(|_| !self.actions.are_adopted()) {
            let speeds = [
                (action.velocity.linear_speed(), self.limits.linear, "limits.linear", "m/s"),
                (action.velocity.angular_speed(), self.limits.angular, "limits.angular", "rad/s"),
            ];
            if let Some((speed, limit, name, unit)) = speeds.into_iter().find(|(speed, limit, ..)| speed > limit) {
                let problem = format!("is {speed} {unit}, over the limit of {limit}; slow it, or raise {name}");
                return Err(ParameterError::new(format!("actions.{}", action.name), problem));
            }
        }
        let cameras = self.image_topics.len();
        if !(1..=MAX_CAMERAS).contains(&cameras) {
            let problem = format!("lists {cameras} cameras, but must list from 1 to {MAX_CAMERAS}");
            return Err(ParameterError::new("image_topics", problem));
        }
        Ok(())
    }
}
