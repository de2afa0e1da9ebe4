//! The settings of the `learner` node, which the offline commands share.

use std::path::{Path, PathBuf};

use super::Settings;
use crate::agent::{Mode, StepSync};
use crate::control::{ControlSettings, shapes_decisions};
use crate::core::parameters::{Parameter, ParameterError, Values, choice, parameters};
use crate::learn::PolicyHead;
use crate::store::{Run, gives_meaning};

/// These say how one launch goes, not what the run is, so the run does not remember them.
const NOT_REMEMBERED: [&str; 7] = ["run_dir", "mode", "place", "autostart", "use_sim_time", "stop_after.", "cluster."];

choice! {
    pub enum Reliability {
        Auto = "auto",
        Reliable = "reliable",
        BestEffort = "best_effort",
    }
}

parameters! {
    pub struct LearnerSettings {
        /// The run folder, which is resumed if it exists. Empty is `visuomotor/default` under `ROS_HOME`.
        run_dir: String = String::new();
        /// Take the time from `/clock`.
        use_sim_time: bool = false;
        /// Send `cmd_vel`, and expect `teleop`, as `TwistStamped` rather than `Twist`.
        stamped_commands: bool = false;
        /// The `frame_id` of stamped commands.
        command_frame: String = "base_link".into();
        /// The QoS reliability for cameras. `auto` matches the publisher's.
        image_reliability: Reliability = Reliability::Auto;
        /// Topics of `std_msgs/Float32`, which add to the reward.
        scalar_reward_topics: Vec<String> = Vec::new();
        /// Wheel odometry, as `nav_msgs/Odometry`. On a route, its changes over a step stand in for what was commanded.
        odometry_topic: String = String::new();
        /// Driving for this many seconds with no reward gets a warning.
        reward_patience: f64 = 120.0, within(0.1, 86_400), live();
        control: ControlSettings = ControlSettings::default(), flattened();
    }
}

impl Settings for LearnerSettings {
    const PROGRAM: &'static str = "learner";

    fn check(&self) -> Result<(), ParameterError> {
        let agent = &self.control.agent;
        agent.check()?;
        if agent.step.sync == StepSync::Lockstep && agent.reset_service.is_empty() {
            return Err(ParameterError::new("reset_service", "must be set when step.sync is lockstep"));
        }
        let rewards = [&agent.reward_topics[..], &self.scalar_reward_topics].concat();
        for (name, topics) in [("image_topics", &agent.image_topics), ("reward_topics", &rewards)] {
            if let Some((_, twice)) = topics.iter().enumerate().find(|(index, topic)| topics[..*index].contains(topic))
            {
                return Err(ParameterError::new(name, format!("has {twice:?} twice")));
            }
        }
        Ok(())
    }
}

impl LearnerSettings {
    /// The settings that a run remembers.
    pub fn of_run(run: &Run) -> anyhow::Result<Self> {
        Self::taking(run, run.settings()?)
    }

    /// What the node's parameters are laid over. A run that has begun supplies those that give its steps their meaning,
    /// and in `act` mode its policy supplies all that shape its decisions.
    pub fn base_for(folder: &Path, mode: Mode) -> anyhow::Result<Self> {
        // Whoever opens the run says what is wrong with it.
        let Ok(run) = Run::open(folder) else { return Ok(Self::default()) };
        if !run.has_begun()? {
            return Ok(Self::default());
        }
        let mut values = run.settings()?;
        values.retain(|name, _| if mode == Mode::Act { shapes_decisions(name) } else { gives_meaning(name) });
        if let (Mode::Act, Ok(file)) = (mode, run.policies().open(None)) {
            values.extend(PolicyHead::read(file).into_iter().flat_map(|head| head.settings));
        }
        Self::taking(&run, values)
    }

    fn taking(run: &Run, values: Values) -> anyhow::Result<Self> {
        let settings = Self::default().with(values).and_then(|mut settings| {
            settings.control.agent.actions = settings.control.agent.actions.adopted();
            settings.check().map(|()| settings)
        });
        settings.map_err(|error| anyhow::anyhow!("run folder {}: its stored {error}", run.folder().display()))
    }

    /// What a run remembers of these settings.
    pub fn remembered(&self) -> Values {
        let mut values = self.values();
        values.retain(|name, _| !NOT_REMEMBERED.iter().any(|fleeting| name.starts_with(fleeting)));
        values
    }

    pub fn run_folder(&self) -> PathBuf {
        let home = || std::env::home_dir().unwrap_or_default();
        match self.run_dir.strip_prefix("~/") {
            Some(inside_home) => home().join(inside_home),
            None if !self.run_dir.is_empty() => self.run_dir.clone().into(),
            None => std::env::var_os("ROS_HOME")
                .map_or_else(|| home().join(".ros"), PathBuf::from)
                .join("visuomotor/default"),
        }
    }
}
