//! Teach a robot a visual task from its camera and a reward, on its own CPU.
//!
//! docs/architecture.md explains how the modules fit together.

pub mod cli;
pub mod experience;
pub mod forest;
pub mod learn;
pub mod parameters;
pub mod report;
pub mod tasks;
pub mod vision;
