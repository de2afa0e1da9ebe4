//! The built-in tasks, behind one [`World`] trait, and how a policy is judged on them.

mod cache;
pub mod campus;
mod catalogue;
mod experiment;
mod known_mdp;
pub mod maze;
pub mod room;
mod scoring;
mod session;
mod slip;
mod split;
mod starts;
mod stepped;
mod world;

pub use cache::FeatureCache;
pub use catalogue::{Task, TaskSettings};
pub use experiment::{Database, Experiment, ViewId, assess_all};
pub use scoring::{Goal, Scoring};
pub use session::{Session, count_successes};
pub use slip::Slip;
pub use split::Split;
pub use starts::Starts;
pub use stepped::Stepped;
pub use world::{Pose, World};
