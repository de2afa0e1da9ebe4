//! The learners, and the policies and actors that come of them.

mod actor;
mod algorithm;
mod blank;
#[cfg(test)]
pub(crate) mod box_world;
mod catalogue;
mod held_out;
pub mod hybrid;
mod learner;
mod policy;
mod policy_file;
pub mod rlvc;
mod route;
mod score;
#[cfg(test)]
mod tests;
mod trainer;
mod value_function;
pub mod vapi;

pub use actor::{Actor, Judgement};
pub use algorithm::Algorithm;
pub use blank::BlankStretch;
pub use catalogue::LearnSettings;
pub use held_out::HeldOut;
use learner::bounded;
pub use learner::{Iteration, LearnError, Learner};
pub use policy::{Bookmark, Policy};
pub use policy_file::{PolicyFileError, PolicyHead, read_policy, write_policy};
pub use route::{Chart, Destination, Leg, Routes, Spot, Stretch, Weakness, Whereabouts};
pub use score::{Answer, Exam, Score, mean_steering};
pub use trainer::Trainer;
pub use value_function::{Assessment, Evidence, ValueFunction};
