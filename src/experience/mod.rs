//! Interactions, the actions that they name, and the run folder that keeps them.

mod actions;
mod history;
mod interactions;
mod run;
mod velocity;

pub use actions::{Action, ActionId, Actions};
pub use history::{Ending, FrameKey, History, MAX_REWARD, Step, is_usable_reward};
pub use interactions::{Experience, FrameId, Interaction};
pub use run::{KeptPolicy, Policies, Run, RunError, RunWriter, StorageSettings, StoredEpisode};
pub use velocity::Velocity;
