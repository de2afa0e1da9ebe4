//! One guess at where the robot is along a route, moved by what was executed and corrected by each view.

use nalgebra::{Matrix3, Vector3};

use super::fix::{Estimate, Match, fix};
use super::lens::Lens;
use super::map::{METRES_PER_RADIAN, Pose, Route, Station, effort};
use super::pairing::Pairer;
use crate::vision::Features;

/// In metres along the route: how far its station may move in a step, and how far off a station may be to be compared.
const REACH: f32 = 1.2;
/// A view is compared with this many stations. They are at least this far apart, so that they show different things.
const COMPARED: usize = 5;
const APART: f32 = 0.2;
/// A station that faces a radian away is as poor to compare with as one this many metres off.
const METRES_PER_RADIAN_OF_VIEW: f32 = 1.5;
/// Fewer features than this may agree by chance.
pub const FEWEST_AGREEING: usize = 5;
/// The variance that a metre of driving adds to the place and to the heading, in m² and rad².
const DRIFT: (f32, f32) = (0.006, 0.004);
/// What any step adds, since the robot may slip or be held back, and the route's own poses drift.
const JOLT: (f32, f32) = (0.0002, 0.0003);
/// The share of a turn by which the heading may be out.
const TURN_ERROR: f32 = 0.15;

/// A view, ready to be compared with stations.
pub struct Look<'a> {
    pub lens: &'a Lens,
    pub features: &'a Features,
    pub pairer: Pairer<'a>,
}

impl Look<'_> {
    pub fn matches(&self, station: &Station) -> impl Iterator<Item = Match> {
        let pairs = self.pairer.pairs(&station.descriptors, |mate| station.landmarks[mate].angle);
        let (points, pose) = (self.features.keypoints(), station.pose());
        pairs
            .into_iter()
            .map(move |(own, mate)| Match::new(own, self.lens.ray(&points[own]), station.landmarks[mate], &pose))
    }
}

#[derive(Clone, Debug)]
pub struct Track {
    /// The nearest.
    pub station: usize,
    pub estimate: Estimate,
    /// The latest view's features that agreed on it. There are none if too few did.
    pub agreeing: Vec<usize>,
}

impl Track {
    pub fn advance(&mut self, step: &Pose) {
        let Estimate { pose, spread } = &mut self.estimate;
        let (moved, turned) = (*pose * step.translation.vector, step.rotation.angle());
        let by_heading = Matrix3::new(1.0, 0.0, -moved.y, 0.0, 1.0, moved.x, 0.0, 0.0, 1.0);
        let (place, heading) =
            (JOLT.0 + DRIFT.0 * effort(step), JOLT.1 + DRIFT.1 * moved.norm() + (TURN_ERROR * turned).powi(2));
        *spread = by_heading * *spread * by_heading.transpose()
            + Matrix3::from_diagonal(&Vector3::new(place, place, heading));
        *pose *= step;
        pose.rotation.renormalize();
    }

    fn separation(&self, station: &Station, metres_per_radian: f32) -> f32 {
        let between = self.estimate.pose.inv_mul(&station.pose());
        between.translation.vector.norm() + metres_per_radian * between.rotation.angle().abs()
    }

    /// Returns how many landmarks the best-placed station has, which is zero if none faces this way.
    pub fn correct(&mut self, route: &Route, look: &Look) -> usize {
        let faces_this_way = |station: &&Station| {
            self.estimate.pose.rotation.angle_to(&station.pose().rotation).abs() < look.lens.field()
        };
        let mut near = Vec::from_iter(route.stations[route.around(self.station, REACH)].iter().filter(faces_this_way));
        near.sort_by(|a, b| {
            self.separation(a, METRES_PER_RADIAN_OF_VIEW).total_cmp(&self.separation(b, METRES_PER_RADIAN_OF_VIEW))
        });
        let mut compared: Vec<&Station> = Vec::new();
        for station in near {
            if compared.len() < COMPARED && compared.iter().all(|other| (other.along - station.along).abs() >= APART) {
                compared.push(station);
            }
        }
        let matches = Vec::from_iter(compared.iter().flat_map(|station| look.matches(station)));
        let found =
            fix(&self.estimate, &matches, look.lens.noise()).filter(|found| found.agreeing.len() >= FEWEST_AGREEING);
        self.estimate = found.as_ref().map_or(self.estimate, |found| found.estimate);
        let separation = |station: &usize| self.separation(&route.stations[*station], METRES_PER_RADIAN);
        self.station = route
            .around(self.station, REACH)
            .min_by(|a, b| separation(a).total_cmp(&separation(b)))
            .unwrap_or(self.station);
        self.agreeing = found.map(|found| found.agreeing).unwrap_or_default();
        compared.first().map_or(0, |station| station.landmarks.len())
    }
}
