//! The room task: find one corner of a square room hung with photographs.

mod walls;

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
pub use walls::{SIDE, Walls, photographs};

use super::{Goal, Pose, Scoring, Starts, World};
use crate::core::{ActionId, Actions, Outcome, Velocity, wrapped};
use crate::vision::Picture;

/// Nearer a wall than this is a collision.
pub const CLEARANCE: f64 = 0.3;
/// A drive succeeds if it reaches the goal in this many steps.
pub const MAX_STEPS: usize = 40;
pub const STEP_SECONDS: f64 = 0.5;

/// Standard deviations over one step of driving, in metres, and of turning, in radians.
const DRIVE_NOISE: f64 = 0.02;
const TURN_NOISE: f64 = 0.03;

/// 0.3 m forwards, or 30° either way, in one step.
pub fn actions() -> Actions {
    Actions::forward_left_right(0.6, 1.047)
}

/// What a person who can see the goal would do: face it, then drive. It stands in for demonstrations.
pub fn scripted_driver(pose: Pose) -> Velocity {
    let (goal, actions) = (Goal::default(), actions());
    let off_course = wrapped((goal.y - pose.y).atan2(goal.x - pose.x) - pose.heading);
    let action = match off_course {
        ..-0.3 => 2,
        0.3.. => 1,
        _ => 0,
    };
    actions[ActionId(action)].velocity
}

pub struct Room {
    walls: Arc<Walls>,
    pose: Pose,
    rng: ChaCha8Rng,
}

impl Room {
    pub fn new(walls: Arc<Walls>, seed: u64) -> Self {
        let mut room = Self { walls, pose: Pose::default(), rng: ChaCha8Rng::seed_from_u64(seed) };
        room.reset();
        room
    }

    /// Variance grows with time, so a step has the same noise however finely it is cut.
    fn noisy(&mut self, speed: f64, seconds: f64, deviation: f64) -> f64 {
        if speed == 0.0 {
            return 0.0;
        }
        speed * seconds + self.rng.sample::<f64, _>(StandardNormal) * deviation * (seconds / STEP_SECONDS).sqrt()
    }
}

impl World for Room {
    fn reset(&mut self) {
        self.pose = Starts::default().draw(&Goal::default(), &mut self.rng);
    }

    fn advance(&mut self, command: Velocity, seconds: f64) -> Outcome {
        let distance = self.noisy(command.linear_x, seconds, DRIVE_NOISE);
        let turn = self.noisy(command.angular_z, seconds, TURN_NOISE);
        let (sin, cos) = (self.pose.heading + turn / 2.0).sin_cos();
        let inside = |coordinate: f64| coordinate.clamp(0.05, SIDE - 0.05);
        let (x, y) = (inside(self.pose.x + distance * cos), inside(self.pose.y + distance * sin));
        self.pose = Pose { x, y, heading: self.pose.heading + turn };
        let to_wall = x.min(y).min(SIDE - x).min(SIDE - y);
        Scoring::default().score(seconds / STEP_SECONDS, Goal::default().contains(self.pose), to_wall < CLEARANCE)
    }

    fn view(&self) -> Picture {
        self.walls.render(self.pose)
    }

    fn pose(&self) -> Pose {
        self.pose
    }

    fn is_continuous(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::Verdict;

    fn room_at(x: f64, y: f64, heading: f64) -> Room {
        Room { pose: Pose { x, y, heading }, ..Room::new(Arc::new(Walls::flat_colours()), 0) }
    }

    #[test]
    fn a_step_is_scored_by_where_it_ends() {
        let forward = Velocity::planar(0.6, 0.0);
        let outcome = |mut room: Room| room.advance(forward, STEP_SECONDS);
        assert_eq!(outcome(room_at(2.0, 2.0, 0.0)), Outcome { reward: -1.0, verdict: None });
        assert_eq!(outcome(room_at(2.6, 3.2, 0.0)), Outcome { reward: 100.0, verdict: Some(Verdict::Success) });
        assert_eq!(
            outcome(room_at(0.5, 2.0, std::f64::consts::PI)),
            Outcome { reward: -20.0, verdict: Some(Verdict::Failure) }
        );
    }

    #[test]
    fn starts_keep_away_from_the_walls_and_the_goal() {
        let mut room = room_at(2.0, 2.0, 0.0);
        for _ in 0..500 {
            room.reset();
            let pose = room.pose();
            assert!([pose.x, pose.y].iter().all(|coordinate| (0.5..=3.5).contains(coordinate)));
            assert!(pose.distance_to(3.2, 3.2) >= 0.7);
        }
    }

    #[test]
    fn turning_left_moves_the_view_to_the_right() {
        let edge = |room: Room| {
            let view = room.view();
            (0..320).position(|x| view[(x, 120)] != view[(0, 120)]).unwrap()
        };
        assert!(edge(room_at(2.0, 2.0, 0.1)) > edge(room_at(2.0, 2.0, 0.0)) + 20);
    }
}
