//! The nodes: topics, parameters and services. This is the only module that names r2r.

mod arguments;
pub mod camera_check;
mod cameras;
mod clock;
pub mod console;
#[cfg(feature = "gazebo")]
pub mod gazebo;
pub mod learner;
mod lockstep_world;
mod logging;
mod messages;
mod node;
mod parameters;
pub mod referee;
pub mod simulator;
mod topics;
mod velocities;
pub mod watchdog;
