//! One guess at where the robot is along a drive, moved by what was executed and corrected by each view.

use nalgebra::{Matrix3, Vector3};

use super::fix::{Estimate, Match, fix};
use super::lens::Lens;
use super::map::{Coordinates, Link, METRES_PER_RADIAN, Map, Pose, effort};
use super::pairing::Pairer;
use crate::vision::Features;

/// In metres along the route: how far its station may move in a step, and how far off a station may be to be compared.
const REACH: f32 = 1.2;
/// A view is compared with this many stations. They are at least this far apart, so that they show different things.
const COMPARED: usize = 5;
const APART: f32 = 0.2;
/// No more are compared once there are this many matches for each feature. They would only repeat what is known.
const AMPLE_MATCHES: f32 = 1.2;
/// A station that faces a radian away is as poor to compare with as one this many metres off.
const METRES_PER_RADIAN_OF_VIEW: f32 = 1.5;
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

impl<'a> Look<'a> {
    pub fn at(features: &'a Features, lens: &'a Lens) -> Self {
        Self { lens, features, pairer: Pairer::of(features) }
    }

    pub fn matches(&self, map: &Map, station: usize) -> impl Iterator<Item = Match> {
        let (view, pose) = (map.view(station), map.stations[station].viewpoint.pose());
        let pairs = self.pairer.pairs(&view.descriptors, |mate| view.landmarks[mate].angle);
        let points = self.features.keypoints();
        pairs
            .into_iter()
            .map(move |(own, mate)| Match::new(own, self.lens.ray(&points[own]), view.landmarks[mate], &pose))
    }
}

#[derive(Clone, Debug)]
pub struct Track {
    /// The nearest.
    pub station: usize,
    /// In the frame of that station's drive.
    pub estimate: Estimate,
    /// The latest view's features that agreed on it. There are none if too few did.
    pub agreeing: Vec<usize>,
    /// The station whose view was best placed to compare that one with, if any faced this way.
    pub likest: Option<usize>,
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

    /// Something in its drive's frame, as the robot sees it.
    pub fn relative(&self, other: Coordinates) -> Pose {
        self.estimate.pose.inv_mul(&other.pose())
    }

    /// In metres, from its station.
    pub fn astray(&self, map: &Map) -> f32 {
        self.relative(map.stations[self.station].at).translation.vector.norm()
    }

    /// Where it is in the layout.
    pub fn laid(&self, map: &Map) -> Pose {
        let station = &map.stations[self.station];
        station.laid.pose() * self.relative(station.at).inverse()
    }

    fn separation(&self, other: Coordinates, metres_per_radian: f32) -> f32 {
        let between = self.relative(other);
        between.translation.vector.norm() + metres_per_radian * between.rotation.angle().abs()
    }

    pub fn correct(&mut self, map: &Map, look: &Look) {
        let viewpoint = |station: usize| map.stations[station].viewpoint;
        let faces_this_way =
            |station: &usize| self.relative(viewpoint(*station)).rotation.angle().abs() < look.lens.field();
        let near = map.around(self.station, REACH).filter(faces_this_way);
        let mut near = Vec::from_iter(near.map(|at| (self.separation(viewpoint(at), METRES_PER_RADIAN_OF_VIEW), at)));
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut compared: Vec<usize> = Vec::new();
        for (_, station) in near {
            let is_apart = |other: &usize| (map.stations[*other].along - map.stations[station].along).abs() >= APART;
            if compared.len() < COMPARED && compared.iter().all(is_apart) {
                compared.push(station);
            }
        }
        let mut matches = Vec::new();
        for &station in &compared {
            if (matches.len() as f32) < AMPLE_MATCHES * look.features.len() as f32 {
                matches.extend(look.matches(map, station));
            }
        }
        let found = fix(&self.estimate, &matches, look.lens.noise());
        self.estimate = found.as_ref().map_or(self.estimate, |found| found.estimate);
        (self.agreeing, self.likest) =
            (found.map(|found| found.agreeing).unwrap_or_default(), compared.first().copied());
    }

    /// Takes the nearest station for its own.
    pub fn settle(&mut self, map: &Map) {
        let separation = |station: &usize| self.separation(map.stations[*station].at, METRES_PER_RADIAN);
        let nearest = map.around(self.station, REACH).min_by(|a, b| separation(a).total_cmp(&separation(b)));
        self.station = nearest.unwrap_or(self.station);
    }

    /// Goes over to another drive, by a link that may be out by so many metres and radians.
    pub fn cross(&mut self, map: &Map, link: &Link, [metres, radians]: [f32; 2]) {
        let target = self.relative(map.stations[link.from].at) * link.offset.pose();
        let pose = map.stations[link.to].at.pose() * target.inverse();
        let heading = self.estimate.spread.m33.sqrt().hypot(radians);
        (self.station, self.estimate) = (link.to, Estimate::near(pose, self.estimate.metres().hypot(metres), heading));
    }
}
