//! Keeping to a way by heading for a point a little further along it, and telling when it has been driven.

use nalgebra::{Point2, Vector2};

use super::helm::Gait;
use super::map::{Map, Pose, effort};
use super::plan::Way;
use super::track::Track;

/// The point is this many metres ahead, or this many steps if that is further.
const LOOK_AHEAD: (f32, f32) = (0.35, 3.0);
/// The goal is reached along the last so many metres of the route, from no further than this to either side.
const APPROACH: f32 = 0.3;
const MOST_ASIDE: f32 = 0.45;
/// A named place is reached from this many metres, once the robot is level with it.
const AT_A_PLACE: f32 = 0.22;
/// The scene at the goal is taken to lie between these distances, in metres.
const DEPTHS: (f32, f32) = (1.0, 3.0);

/// A robot on a way.
pub struct Pursuit<'a> {
    pub map: &'a Map,
    pub way: &'a Way,
    pub track: &'a Track,
    pub gait: Gait<'a>,
    /// The way ends at a named place, which is a spot. A reward may lie a little beyond where it was given.
    pub is_errand: bool,
}

impl Pursuit<'_> {
    /// As far as the robot can follow it without turning to look.
    fn ahead(&self) -> &[(usize, Pose)] {
        let seen = self.way.links.iter().take_while(|link| !link.is_unseen()).count();
        &self.way.stations[..=seen]
    }

    /// Where that ends, and the direction in which that station was reached.
    fn end(&self) -> (Vector2<f32>, Vector2<f32>) {
        let &(station, pose) = &self.ahead()[self.ahead().len() - 1];
        let own = self.map.stations[station].at.pose();
        let earlier = self
            .map
            .back_from(station)
            .map(|earlier| own.inverse_transform_point(&self.map.stations[earlier].at.place().into()));
        let way = earlier.map(|place| -place.coords).find(|way| way.norm() >= APPROACH);
        (pose.translation.vector, pose * way.map_or(Vector2::x(), |way| way.normalize()))
    }

    /// Near the goal: how far it still is, in metres, which is negative beyond it, and how far the robot is to one side.
    fn last_stretch(&self) -> Option<[f32; 2]> {
        let left: f32 = self.way.links.iter().map(|link| effort(&link.offset.pose())).sum();
        let (goal, way) =
            (left <= 2.0 * APPROACH && self.ahead().len() == self.way.stations.len()).then(|| self.end())?;
        let offset = goal - self.track.estimate.pose.translation.vector;
        Some([offset.dot(&way), offset.perp(&way).abs()])
    }

    /// How large the goal's scene looks from here, beside how it looked from the goal. Zero until the robot is near.
    pub fn scale(&self) -> f64 {
        let Some([ahead, _]) = self.last_stretch().filter(|[_, aside]| *aside <= MOST_ASIDE) else { return 0.0 };
        let mut views =
            self.map.back_from(self.way.stations[self.way.links.len()].0).map(|station| self.map.view(station));
        let nearness = views.find(|view| !view.landmarks.is_empty()).map_or(0.0, |seen| {
            seen.landmarks.iter().map(|each| each.nearness).sum::<f32>() / seen.landmarks.len() as f32
        });
        let depth = nearness.recip().max(DEPTHS.0).min(DEPTHS.1);
        (depth / (depth + ahead).max(APPROACH)).into()
    }

    pub fn is_at_place(&self) -> bool {
        let [stride, _] = self.gait.step();
        let is_there = |[ahead, aside]: [f32; 2]| {
            ahead.hypot(aside) <= if ahead <= stride / 2.0 { AT_A_PLACE.max(stride) } else { stride }
        };
        self.is_errand && self.last_stretch().is_some_and(is_there)
    }

    pub fn has_overshot(&self) -> bool {
        !self.is_errand && self.last_stretch().is_some_and(|[ahead, _]| ahead < -MOST_ASIDE)
    }

    /// The point to head for, as the robot sees it. Beyond its end a way goes straight on, unless that is a named place.
    pub fn aim(&self) -> Point2<f32> {
        let (reach, pose) = (LOOK_AHEAD.0.max(LOOK_AHEAD.1 * self.gait.step()[0]), self.track.estimate.pose);
        let from = self.map.stations[self.track.station].at.place();
        // The way may begin a little behind.
        let onward = self.ahead().iter().skip(self.track.station.saturating_sub(self.way.stations[0].0));
        let aim = onward.map(|(_, pose)| pose.translation.vector).find(|place| (place - from).norm() >= reach);
        let beyond_the_end = || {
            let (end, way) = self.end();
            let offset = end - pose.translation.vector;
            match self.is_errand && self.last_stretch().is_some() {
                // Through the spot, since a step may be longer than what is left.
                true => end + offset * (reach / offset.norm().max(1e-3) - 1.0).max(0.0),
                false => end + way * (reach - (end - from).norm() + (-offset.dot(&way)).max(0.0)),
            }
        };
        pose.inverse_transform_point(&aim.unwrap_or_else(beyond_the_end).into())
    }
}
