//! Keeping to a route by heading for a point a little way along it.

use nalgebra::{Point2, Vector2};

use super::map::{Route, displacement};
use super::track::Track;
use crate::core::{ActionId, Actions, Motion, Velocity};

/// The point is this many metres ahead, or this many steps if that is further.
const LOOK_AHEAD: (f32, f32) = (0.35, 3.0);
/// The robot turns on the spot, if it can, while the point lies more than this many radians aside.
const SHARP: f32 = 0.7;
/// A step that turns fully towards the point is worth this many that drive straight at it.
const TURN_WORTH: f32 = 1.7;
/// A blended command would face the point after this many seconds, or steps if that is longer.
const TURN_TIME: (f64, f64) = (0.8, 1.6);
/// The goal is reached along the last so many metres of the route, from no further than this to either side.
const APPROACH: f32 = 0.3;
const MOST_ASIDE: f32 = 0.45;
/// The scene at the goal is taken to lie between these distances, in metres.
const DEPTHS: (f32, f32) = (1.0, 3.0);

/// A robot on a route.
pub struct Pursuit<'a> {
    pub route: &'a Route,
    pub track: &'a Track,
    /// How long a step lasts.
    pub seconds: f64,
}

fn fastest(actions: &Actions, of: fn(Velocity) -> f64) -> f64 {
    actions.iter().map(|(_, action)| of(action.velocity)).fold(f64::MIN_POSITIVE, f64::max)
}

impl Pursuit<'_> {
    fn places(&self) -> impl DoubleEndedIterator<Item = Vector2<f32>> + Clone {
        self.route.stations.iter().map(|station| station.pose().translation.vector)
    }

    /// The goal, and the direction in which it was reached.
    fn goal(&self) -> (Vector2<f32>, Vector2<f32>) {
        let goal = self.places().next_back().unwrap_or_default();
        let way = self.places().rev().map(|place| goal - place).find(|way| way.norm() >= APPROACH);
        (goal, way.map_or(Vector2::x(), |way| way.normalize()))
    }

    /// Near the goal: how far it still is, in metres, which is negative beyond it, and how far the robot is to one side.
    fn last_stretch(&self) -> Option<[f32; 2]> {
        let is_near = self.route.around(self.track.station, 2.0 * APPROACH).end == self.route.stations.len();
        let (goal, way) = self.goal();
        let offset = goal - self.track.estimate.pose.translation.vector;
        is_near.then(|| [offset.dot(&way), offset.perp(&way).abs()])
    }

    /// How large the goal's scene looks from here, beside how it looked from the goal. Zero until the robot is near.
    pub fn scale(&self) -> f64 {
        let last_seen = self.route.stations.iter().rev().find(|station| !station.landmarks.is_empty());
        let nearness = last_seen.map_or(0.0, |seen| {
            seen.landmarks.iter().map(|each| each.nearness).sum::<f32>() / seen.landmarks.len() as f32
        });
        let depth = nearness.recip().max(DEPTHS.0).min(DEPTHS.1);
        self.last_stretch()
            .filter(|[_, aside]| *aside <= MOST_ASIDE)
            .map_or(0.0, |[ahead, _]| (depth / (depth + ahead).max(APPROACH)).into())
    }

    pub fn has_overshot(&self) -> bool {
        self.last_stretch().is_some_and(|[ahead, _]| ahead < -MOST_ASIDE)
    }

    /// The point to head for, as the robot sees it. Beyond the goal the route goes straight on.
    fn aim(&self, actions: &Actions) -> Point2<f32> {
        let reach = LOOK_AHEAD.0.max(LOOK_AHEAD.1 * (fastest(actions, Velocity::linear_speed) * self.seconds) as f32);
        let (pose, (goal, way)) = (self.track.estimate.pose, self.goal());
        let from = self.route.stations[self.track.station].pose().translation.vector;
        let beyond = (goal - from).norm() - reach - (pose.translation.vector - goal).dot(&way).max(0.0);
        let aim = self.places().skip(self.track.station).find(|place| (place - from).norm() >= reach);
        pose.inverse_transform_point(&aim.unwrap_or(goal - way * beyond).into())
    }

    /// The action that gets furthest with the point in view, and a velocity between the actions that heads for it.
    pub fn steer(&self, actions: &Actions) -> (ActionId, Velocity) {
        let (aim, bearing) = (self.aim(actions), |point: Point2<f32>| point.y.atan2(point.x));
        let (speed, turn) = (fastest(actions, Velocity::linear_speed), fastest(actions, Velocity::angular_speed));
        let worth = |velocity: Velocity| {
            let after = displacement(Motion { velocity, seconds: self.seconds }).inverse_transform_point(&aim);
            let is_apt = bearing(aim).abs() <= SHARP || !velocity.travels() && velocity.angular_z as f32 * aim.y > 0.0;
            let gain = -after.coords.norm() - TURN_WORTH * (speed / turn).min(1e3) as f32 * bearing(after).abs();
            (is_apt && !velocity.is_zero(), gain)
        };
        let ranked = actions.iter().map(|(id, action)| (id, worth(action.velocity)));
        let best =
            ranked.max_by(|(_, a), (_, b)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map_or(ActionId(0), |(id, _)| id);

        let slowest = actions.iter().map(|(_, action)| action.velocity.linear_x.max(0.0)).fold(speed, f64::min);
        let forward = (speed * f64::from(1.0 - bearing(aim).abs() / SHARP)).max(slowest);
        let rate = f64::from(bearing(aim)) / TURN_TIME.0.max(TURN_TIME.1 * self.seconds);
        (best, actions.bounded(Velocity::planar(forward, rate)))
    }
}
