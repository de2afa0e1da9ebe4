//! Teach and repeat: one drive to the goal becomes a route, on which the robot finds itself and to which it keeps.
//! docs/routes.md explains each part.

mod atlas;
mod belief;
mod fix;
mod follower;
mod lens;
mod map;
mod pairing;
mod parallax;
mod pursuit;
mod survey;
#[cfg(test)]
mod tests;
mod track;

pub use atlas::Routes;
pub use follower::{Follower, Whereabouts};
