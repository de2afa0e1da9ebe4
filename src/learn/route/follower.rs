//! Repeating a taught route through one episode: following it, looking round for it, or giving it up.

use std::f64::consts::TAU;
use std::sync::Arc;

use super::atlas::Routes;
use super::belief::Belief;
use super::pursuit::Pursuit;
use crate::core::{ActionId, Actions, Motion, Velocity};
use crate::vision::{Features, Keypoint};

/// It looks round by this many radians before it gives up: a little over once, so that it sees the first view again.
const LOOK_ROUND: f64 = 1.15 * TAU;

/// Where the robot is along a route, and how to keep to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Whereabouts {
    /// From 0 at the start to 1 at the goal.
    pub progress: f64,
    /// How large the goal's scene looks from here, beside how it looked from the goal. Zero until the robot is near.
    pub scale: f64,
    /// The view's features that agree on this place.
    pub agreeing: Vec<Keypoint>,
    pub action: ActionId,
    /// For `actions.blend`.
    pub velocity: Velocity,
}

pub struct Follower {
    pub routes: Arc<Routes>,
    belief: Belief,
    /// In radians, since it last knew where it was.
    looked_round: f64,
}

impl Follower {
    pub fn new(routes: &Arc<Routes>) -> Self {
        Self { routes: Arc::clone(routes), belief: Belief::new(routes), looked_round: 0.0 }
    }

    /// Takes in a view, and the motion since the last. `None` if it does not know its place.
    pub fn see(&mut self, features: &Features, motion: Motion, actions: &Actions) -> Option<Whereabouts> {
        self.belief.see(&self.routes, features, motion);
        let (route, track) = self.belief.place(&self.routes)?;
        let pursuit = Pursuit { route, track, seconds: self.routes.seconds };
        if pursuit.has_overshot() {
            self.looked_round = LOOK_ROUND;
            return None;
        }
        self.looked_round = 0.0;
        let (action, velocity) = pursuit.steer(actions);
        let agreeing = track.agreeing.iter().map(|&feature| features.keypoints()[feature]).collect();
        Some(Whereabouts {
            progress: route.progress(track.station).into(),
            scale: pursuit.scale(),
            agreeing,
            action,
            velocity,
        })
    }

    /// The slowest turn on the spot, until the robot has been all the way round.
    pub fn look_round(&mut self, actions: &Actions) -> Option<ActionId> {
        let spins = actions.iter().filter(|(_, action)| !action.velocity.travels() && action.velocity.angular_z != 0.0);
        let (id, spin) = spins.min_by(|a, b| a.1.velocity.angular_speed().total_cmp(&b.1.velocity.angular_speed()))?;
        self.looked_round += spin.velocity.angular_speed() * self.routes.seconds;
        (self.looked_round <= LOOK_ROUND).then_some(id)
    }
}
