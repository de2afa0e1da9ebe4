//! Which action heads for a point.

use nalgebra::Point2;

use super::map::displacement;
use super::plan::Way;
use crate::core::{ActionId, Actions, Motion, Velocity};

/// The robot turns on the spot, if it can, while the point lies more than this many radians aside.
const SHARP: f32 = 0.7;
/// A step that turns fully towards the point is worth this many that drive straight at it.
const TURN_WORTH: f32 = 1.7;
/// A blended command would face the point after this many seconds, or steps if that is longer.
const TURN_TIME: (f64, f64) = (0.8, 1.6);
/// After changing the way that it spins this often on one spot, it drives on. Where it aims may depend on how it faces.
const MOST_REVERSALS: u32 = 2;

/// How a robot can move.
#[derive(Clone, Copy)]
pub struct Gait<'a> {
    pub actions: &'a Actions,
    /// How long a step lasts.
    pub seconds: f64,
}

impl Gait<'_> {
    /// In m/s and rad/s.
    fn fastest(self) -> [f64; 2] {
        [Velocity::linear_speed, Velocity::angular_speed].map(|of| self.actions.fastest(of).max(1e-9))
    }

    /// The most metres and radians in one step.
    pub fn step(self) -> [f32; 2] {
        self.fastest().map(|speed| (speed * self.seconds) as f32)
    }

    pub fn seconds_for(self, way: &Way) -> f64 {
        let [speed, turn] = self.fastest();
        let turned: f32 = way.links.iter().map(|link| link.offset.0[2].abs()).sum();
        f64::from(way.metres()) / speed + f64::from(turned) / turn
    }
}

#[derive(Default)]
pub struct Helm {
    /// The rate of its latest action, if that was on the spot.
    spin: f64,
    reversals: u32,
}

impl Helm {
    /// The action that gets furthest with the point in view, and a velocity between the actions that heads for it.
    pub fn steer(&mut self, gait: Gait, aim: Point2<f32>) -> (ActionId, Velocity) {
        let (actions, [speed, turn], bearing) =
            (gait.actions, gait.fastest(), |point: Point2<f32>| point.y.atan2(point.x));
        let worth = |velocity: Velocity| {
            let after = displacement(Motion { velocity, seconds: gait.seconds }).inverse_transform_point(&aim);
            let is_apt = bearing(aim).abs() <= SHARP || !velocity.travels() && velocity.angular_z as f32 * aim.y > 0.0;
            let gain = -after.coords.norm() - TURN_WORTH * (speed / turn).min(1e3) as f32 * bearing(after).abs();
            match self.reversals >= MOST_REVERSALS {
                true => (velocity.linear_x > 0.0, gain),
                false => (is_apt && !velocity.is_zero(), gain),
            }
        };
        let ranked = actions.iter().map(|(id, action)| (id, worth(action.velocity)));
        let best =
            ranked.max_by(|(_, a), (_, b)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map_or(ActionId(0), |(id, _)| id);
        let spin = if actions[best].velocity.travels() { 0.0 } else { actions[best].velocity.angular_z };
        let has_reversed = spin * std::mem::replace(&mut self.spin, spin) < 0.0;
        self.reversals = if spin == 0.0 { 0 } else { self.reversals + u32::from(has_reversed) };

        let slowest = actions.iter().map(|(_, action)| action.velocity.linear_x.max(0.0)).fold(speed, f64::min);
        let forward = (speed * f64::from(1.0 - bearing(aim).abs() / SHARP)).max(slowest);
        let rate = f64::from(bearing(aim)) / TURN_TIME.0.max(TURN_TIME.1 * gait.seconds);
        (best, actions.bounded(Velocity::planar(forward, rate)))
    }
}
