//! The episode state machine, exploration and the stop rules. It is pure: events and the time go
//! in and commands come out, so every timing fault can be tested with no robot.

mod bearings;
mod errand;
mod excursion;
mod exploration;
mod footsteps;
mod ledger;
mod lockstep;
mod machine;
mod progress;
mod protocol;
mod settings;
#[cfg(test)]
mod tests;
mod timed;

pub use machine::{Agent, Status};
pub use progress::Progress;
pub use protocol::*;
pub use settings::*;
