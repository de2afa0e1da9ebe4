//! The settings of the `gazebo_world` node.

use super::Settings;
use crate::agent::StepSettings;
use crate::core::parameters::{ParameterError, parameters};
use crate::tasks::{Goal, Scoring, Starts};

parameters! {
    pub struct GazeboNames {
        /// The world's name in its SDF file. Empty takes the only one that is running.
        world: String = String::new();
        /// The robot's model.
        model: String = "robot".into();
        /// The Gazebo topic of its camera.
        camera: String = "/robot/camera".into();
        /// The Gazebo topic of its true pose, from an OdometryPublisher.
        odometry: String = "/robot/odometry".into();
        /// The Gazebo topic of its contact sensor, if it has one.
        contacts: String = "/robot/contacts".into();
        /// The Gazebo topic of its lidar, if it has one.
        lidar: String = "/robot/scan".into();
        /// The Gazebo topic of its velocity commands.
        commands: String = "/robot/cmd_vel".into();
        /// How long to wait for Gazebo to come up, in seconds.
        patience: f64 = 120.0, within(1, 3600);
    }
}

parameters! {
    pub struct LinkSettings {
        /// In timed steps, hold each frame back for this many seconds, as wifi would.
        delay: f64 = 0.0, within(0, 5), live();
        /// Vary that delay by up to this many seconds either way.
        jitter: f64 = 0.0, within(0, 5), live();
        /// Lose this share of the frames.
        loss: f64 = 0.0, within(0, 1), live();
    }
}

parameters! {
    pub struct GazeboSettings {
        gazebo: GazeboNames = GazeboNames::default();
        /// Seeds the starts.
        seed: u64 = 0;
        step: StepSettings = StepSettings::default();
        /// Expect `cmd_vel` as `TwistStamped`.
        stamped_commands: bool = false;
        /// In timed steps, the camera's ROS topic. A name that ends in `/compressed` gets JPEG.
        image_topic: String = "image".into();
        /// Has no effect: this node is the one that publishes `/clock`.
        use_sim_time: bool = false;
        starts: Starts = Starts::default();
        goal: Goal = Goal::default();
        rewards: Scoring = Scoring::default();
        /// In timed steps, how many times faster than real time Gazebo may run. Lockstep runs flat out.
        time_scale: f64 = 1.0, within(0.01, 100);
        /// In lockstep, first time this many bare steps with SIFT, and on exit compare the served steps with them.
        benchmark_steps: u32 = 0;
        /// As on a real floor, the wheels err by up to this share, in a new way after each reset.
        slip: f64 = 0.0, within(0, 0.5);
        link: LinkSettings = LinkSettings::default();
        /// A PNG file in which the latest 50 paths are drawn when the node exits.
        paths_picture: String = String::new();
    }
}

impl Settings for GazeboSettings {
    const PROGRAM: &'static str = "gazebo_world";

    fn check(&self) -> Result<(), ParameterError> {
        self.starts.check(&self.goal)
    }
}
