//! From a place in the picture to a direction from the robot.

use nalgebra::Vector3;
use serde::{Deserialize, Serialize};

use crate::vision::Keypoint;

/// A pinhole camera that faces forwards.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Lens {
    /// In pixels.
    pub centre: [f32; 2],
    pub focal_length: f32,
    /// In radians, downwards.
    pub tilt: f32,
}

/// The direction in which a feature was seen.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Ray {
    /// In radians, to the left.
    pub bearing: f32,
    /// How far it rises for each metre along the floor.
    pub slope: f32,
}

impl Ray {
    /// Ahead, to the left and up, for each metre along the floor.
    pub fn vector(self) -> Vector3<f32> {
        let (sin, cos) = self.bearing.sin_cos();
        Vector3::new(cos, sin, self.slope)
    }
}

impl Lens {
    /// A level camera that takes in about 60°, as most do.
    pub fn usual(centre: [f32; 2]) -> Self {
        Self { centre, focal_length: 1.7 * centre[0], tilt: 0.0 }
    }

    pub fn is_valid(&self) -> bool {
        self.centre[0] > 0.0
            && (0.01..100.0).contains(&(self.centre[0] / self.focal_length))
            && (self.centre[1] + self.tilt).is_finite()
    }

    pub fn ray(&self, point: &Keypoint) -> Ray {
        let (left, up, (sin, cos)) = (self.centre[0] - point.x, self.centre[1] - point.y, self.tilt.sin_cos());
        let (ahead, up) = (self.focal_length * cos + up * sin, up * cos - self.focal_length * sin);
        Ray { bearing: left.atan2(ahead), slope: up / ahead.hypot(left) }
    }

    /// The angle from one side of the picture to the other.
    pub fn field(&self) -> f32 {
        2.0 * self.centre[0].atan2(self.focal_length)
    }

    /// How far a feature's direction may be out, in radians. The robot rocks, too.
    pub fn noise(&self) -> f32 {
        0.015 * self.centre[0] / self.focal_length
    }
}
