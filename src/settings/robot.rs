//! The settings of the nodes that stand beside the learner on a real robot.

use super::Settings;
use crate::control::Likeness;
use crate::core::parameters::parameters;
use crate::safety::Footprint;
use crate::tasks::{Goal, Scoring};

parameters! {
    pub struct MarkerSettings {
        /// The number of the goal's marker, from ArUco's `DICT_4X4_50`. `visuomotor marker` draws it.
        id: usize = 0, within(0, 49);
        /// The robot has arrived when the marker is this tall, as a share of the picture's width.
        size: f64 = 0.2, within(0.02, 1), live();
    }
}

parameters! {
    pub struct JoystickSettings {
        /// A topic of `sensor_msgs/Joy`.
        topic: String = "joy".into();
        /// The button that means success.
        success_button: usize = 3, within(0, 63), live();
        /// The button that means failure.
        failure_button: usize = 1, within(0, 63), live();
    }
}

parameters! {
    pub struct RefereeSettings {
        /// Take the time from `/clock`.
        use_sim_time: bool = false;
        rewards: Scoring = Scoring::default();
        /// The learner's decisions. Each costs `rewards.step`.
        decision_topic: String = "learner/decision".into();
        /// The learner's status. While it heads for a named place, `blocked` is no collision.
        status_topic: String = "learner/status".into();
        /// `Odometry`, `PoseStamped`, `PoseWithCovarianceStamped` or `Pose`. Being inside `goal` is success.
        pose_topic: String = String::new();
        goal: Goal = Goal::default();
        /// Topics of `std_msgs/Bool`, on which true is a collision. The watchdog publishes `blocked`.
        bumper_topics: Vec<String> = vec!["bumper".into(), "blocked".into()];
        /// A topic of `LaserScan`. Anything within `collision_distance` is a collision.
        scan_topic: String = String::new();
        /// In metres from the lidar. What is too near for the lidar to measure is a collision too.
        collision_distance: f64 = 0.18, within(0.01, 10), live();
        /// The robot's frame, in which `/tf_static` places the lidar.
        command_frame: String = "base_link".into();
        guard: Footprint = Footprint::default();
        /// A camera in which to look for the goal: for `goal_photos` if there are any, or else for the marker.
        goal_camera: String = String::new();
        marker: MarkerSettings = MarkerSettings::default();
        /// Files of pictures that this camera took at the goal.
        goal_photos: Vec<String> = Vec::new();
        photo: Likeness = Likeness { scale: 0.9, ..Likeness::default() };
        joystick: JoystickSettings = JoystickSettings::default();
    }
}

impl Settings for RefereeSettings {
    const PROGRAM: &'static str = "referee";
    const BORROWED: Option<(&str, &[&str])> =
        Some(("watchdog", &["command_frame", "guard.radius", "guard.lidar_x", "guard.lidar_yaw"]));

    fn check(&self) -> Result<(), crate::core::parameters::ParameterError> {
        if !self.goal_photos.is_empty() && self.goal_camera.is_empty() {
            return Err(crate::core::parameters::ParameterError::new("goal_camera", "must be set to use goal_photos"));
        }
        Ok(())
    }
}

parameters! {
    pub struct ConsoleSettings {
        /// Take the time from `/clock`.
        use_sim_time: bool = false;
        /// The learner's node name.
        learner: String = "learner".into();
        /// The referee's node name.
        referee: String = "referee".into();
    }
}

impl Settings for ConsoleSettings {
    const PROGRAM: &'static str = "console";
}
