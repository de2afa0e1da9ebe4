//! The words that every other module uses: velocities, steps, time, parameters and the CPU's instructions.

mod actions;
mod angle;
#[cfg(feature = "learning")]
pub mod bulk;
#[cfg(feature = "learning")]
mod digest;
mod health;
mod outcome;
pub mod parameters;
mod shares;
pub mod simd;
mod step;
mod time;
mod velocity;

pub use actions::{Action, ActionId, Actions};
pub use angle::{direction, wrapped};
#[cfg(feature = "learning")]
pub use digest::short_digest;
pub use health::{Concern, Health};
pub use outcome::{Ending, MAX_REWARD, Outcome, Verdict, is_usable_reward};
pub use shares::Labeller;
pub use step::{Chooser, End, Step};
pub use time::{Now, Stamp};
pub use velocity::{Motion, Velocity};
