//! Interactions, the actions that they name, and the run folder that keeps them.

mod actions;
mod interactions;
mod velocity;

pub use actions::{Action, ActionId, Actions};
pub use interactions::{Experience, FrameId, Interaction};
pub use velocity::Velocity;
