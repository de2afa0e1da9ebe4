//! A commanded velocity.

use crate::core::parameters::parameters;

parameters! {
    #[derive(Copy)]
    pub struct Velocity {
        /// Forwards, in m/s.
        linear_x: f64 = 0.0;
        /// To the left, in m/s.
        linear_y: f64 = 0.0;
        /// Upwards, in m/s.
        linear_z: f64 = 0.0;
        /// Roll, in rad/s.
        angular_x: f64 = 0.0;
        /// Pitch, in rad/s.
        angular_y: f64 = 0.0;
        /// Turning left, in rad/s.
        angular_z: f64 = 0.0;
    }
}

impl Velocity {
    pub const ZERO: Self = Self::planar(0.0, 0.0);

    pub const fn planar(forward: f64, turn: f64) -> Self {
        Self::from_axes([forward, 0.0, 0.0, 0.0, 0.0, turn])
    }

    pub const fn from_axes([linear_x, linear_y, linear_z, angular_x, angular_y, angular_z]: [f64; 6]) -> Self {
        Self { linear_x, linear_y, linear_z, angular_x, angular_y, angular_z }
    }

    pub fn axes(self) -> [f64; 6] {
        [self.linear_x, self.linear_y, self.linear_z, self.angular_x, self.angular_y, self.angular_z]
    }

    pub fn is_zero(self) -> bool {
        self == Self::ZERO
    }

    pub fn is_finite(self) -> bool {
        self.axes().iter().all(|axis| axis.is_finite())
    }

    pub fn linear_speed(self) -> f64 {
        self.linear_x.hypot(self.linear_y).hypot(self.linear_z)
    }

    pub fn angular_speed(self) -> f64 {
        self.angular_x.hypot(self.angular_y).hypot(self.angular_z)
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self::from_axes(self.axes().map(|axis| axis * factor))
    }

    /// This velocity, moved by a `share` of the way to `other`.
    pub fn towards(self, other: Self, share: f64) -> Self {
        let (from, to) = (self.axes(), other.axes());
        Self::from_axes(std::array::from_fn(|axis| from[axis] + (to[axis] - from[axis]) * share))
    }

    pub fn travels(self) -> bool {
        self.linear_speed() > 0.0
    }

    /// With left and right swapped.
    pub fn mirrored(self) -> Self {
        Self { linear_y: -self.linear_y, angular_x: -self.angular_x, angular_z: -self.angular_z, ..self }
    }

    /// Whether the two go opposite ways on any axis.
    pub fn opposes(self, other: Self) -> bool {
        self.axes().into_iter().zip(other.axes()).any(|(own, other)| own * other < 0.0)
    }
}

/// A mean velocity, and for how many seconds it was driven.
///
/// ```
/// use visuomotor::core::{Motion, Velocity};
///
/// let mut motion = Motion::default();
/// motion.add(Velocity::planar(0.25, 0.0), 0.75);
/// motion.add(Velocity::planar(0.25, 1.0), 0.25);
/// assert_eq!(motion, Motion { velocity: Velocity::planar(0.25, 0.25), seconds: 1.0 });
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Motion {
    pub velocity: Velocity,
    pub seconds: f64,
}

impl Motion {
    pub fn add(&mut self, velocity: Velocity, seconds: f64) {
        if seconds > 0.0 {
            self.seconds += seconds;
            self.velocity = self.velocity.towards(velocity, seconds / self.seconds);
        }
    }
}
