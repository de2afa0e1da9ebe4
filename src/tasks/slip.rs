//! The error of wheels on a real floor, without which replaying the commands would be enough.

use rand::{Rng, RngExt};

use crate::core::Velocity;

/// Shares by which speeds and turn rates are out, and radians of veer for each metre.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slip {
    speed: f64,
    turn: f64,
    veer: f64,
}

impl Slip {
    /// Each error is at most `most`, either way.
    pub fn draw(most: f64, rng: &mut impl Rng) -> Self {
        let [speed, turn, veer] = [(); 3].map(|()| most * rng.random_range(-1.0..=1.0));
        Self { speed, turn, veer }
    }

    pub fn applied_to(self, command: Velocity) -> Velocity {
        let angular_z = (1.0 + self.turn) * command.angular_z + self.veer * command.linear_x;
        Velocity { linear_x: (1.0 + self.speed) * command.linear_x, angular_z, ..command }
    }
}
