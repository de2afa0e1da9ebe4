//! A taught route: a chain of views, each with what it showed and how far off that was. Poses come of adding up the
//! drive's own steps, so they drift. Only those of neighbours are ever compared.

use std::ops::Range;

use nalgebra::{Isometry2, Vector2};
use serde::{Deserialize, Serialize};

use super::lens::Ray;
use crate::core::Motion;

/// A place and a heading on the floor, in metres and radians.
pub type Pose = Isometry2<f32>;

/// A turn of one radian counts as this many metres along the route.
pub const METRES_PER_RADIAN: f32 = 0.2;

/// In metres. Any further, and sums of squares would overflow.
const FURTHEST: f32 = 1e6;

/// Where a motion takes the robot, from where it stood.
pub fn displacement(Motion { velocity, seconds }: Motion) -> Pose {
    let [ahead, left, turn] =
        [velocity.linear_x, velocity.linear_y, velocity.angular_z].map(|speed| (speed * seconds) as f32);
    Pose::new(Pose::rotation(turn / 2.0) * Vector2::new(ahead, left), turn)
}

/// In metres, with turning counted in.
pub fn effort(step: &Pose) -> f32 {
    step.translation.vector.norm() + METRES_PER_RADIAN * step.rotation.angle().abs()
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Landmark {
    pub ray: Ray,
    /// One over its distance along the floor, and the standard error of that. The far horizon is then simply zero.
    pub nearness: f32,
    pub doubt: f32,
    /// Its keypoint's.
    pub angle: f32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Station {
    /// Its x, y and heading.
    pub(super) coordinates: [f32; 3],
    /// The [`effort`] from the start.
    pub along: f32,
    pub landmarks: Vec<Landmark>,
    /// A row for each landmark.
    pub descriptors: Vec<u8>,
}

impl Station {
    pub fn pose(&self) -> Pose {
        let [x, y, heading] = self.coordinates;
        Pose::new(Vector2::new(x, y), heading)
    }
}

/// The last station is the goal, from which no view is kept.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Route {
    pub stations: Vec<Station>,
}

impl Route {
    /// The stations within so many metres along the route of the given one.
    pub fn around(&self, station: usize, metres: f32) -> Range<usize> {
        let along = self.stations[station].along;
        let from = self.stations.partition_point(|other| other.along < along - metres);
        from.min(station)..self.stations.partition_point(|other| other.along <= along + metres).max(station + 1)
    }

    /// From 0 at the start to 1 at the goal.
    pub fn progress(&self, station: usize) -> f32 {
        self.stations[station].along / self.stations.last().map_or(0.0, |goal| goal.along).max(f32::MIN_POSITIVE)
    }

    pub fn is_valid(&self, width: usize) -> bool {
        let is_sound = |station: &Station| {
            station.descriptors.len() == width * station.landmarks.len()
                && station.coordinates.iter().chain([&station.along]).all(|number| number.abs() < FURTHEST)
        };
        self.stations.len() > 1
            && self.stations.is_sorted_by_key(|station| station.along)
            && self.stations.iter().all(is_sound)
    }
}
