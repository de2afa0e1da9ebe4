//! The built-in tasks, behind one [`World`] trait, and how a policy is judged on them.

pub mod room;
mod scoring;
mod world;

pub use scoring::{Goal, Scoring};
pub use world::{Outcome, Pose, Verdict, World};
