//! Teach and repeat: drives become a map of routes, on which the robot finds itself and plans its way.
//! docs/routes.md and docs/places.md explain each part.

mod atlas;
mod belief;
mod calibration;
mod chart;
mod crossing;
mod drives;
mod fix;
mod follower;
mod gazetteer;
mod guess;
mod helm;
mod layout;
mod lens;
mod map;
mod pairing;
mod parallax;
mod plan;
mod proof;
mod pursuit;
mod reckoning;
mod revisit;
mod survey;
#[cfg(test)]
mod tests;
mod track;
mod venture;
mod weaver;
mod weaving;

pub use atlas::Routes;
pub use chart::{Chart, Leg, Spot, Stretch, Weakness};
pub use follower::{Follower, Guidance, Whereabouts};
pub use plan::Destination;
pub use weaver::Weaver;
