//! The one loop: it carries out the agent's commands, stores steps and schedules refining.
//! The node, the benchmarks and the tests all drive the agent through it.

mod arrival;
mod cycle;
mod error;
mod eyes;
mod inbox;
mod keeper;
mod memory;
mod odometer;
mod policies;
mod refiner;
mod robot;
mod settings;
#[cfg(test)]
mod tests;

pub use arrival::{GOAL_VIEWS, Likeness};
pub use cycle::Control;
pub use error::ControlError;
pub use eyes::FEW_FEATURES;
pub use inbox::Inbox;
pub use policies::{current_policy, is_current, load_policy, save_policy, train};
pub use robot::{Decision, Event, Header, Robot, Shot, View};
pub use settings::{ControlSettings, StopAfter, shapes_decisions};
