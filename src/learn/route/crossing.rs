//! Going over to a drive that the robot cannot see from where it is: it gets there by reckoning, turns to face the way
//! that the drive went, and must then recognise it.

use nalgebra::{Point2, Vector2};

use super::guess::{Guess, MOST_UNCONFIRMED};
use super::map::{Coordinates, Link, Map, Passing};

/// How far a link may be out, in metres and radians: one that was seen, and one that was not.
const SEEN_DOUBT: [f32; 2] = [0.06, 0.03];
const UNSEEN_DOUBT: [f32; 2] = [0.3, 0.2];
/// A spot is reached from this many metres, and a heading from this many radians.
const REACHED: (f32, f32) = (0.25, 0.25);
/// Once it has turned, it may go about this many metres before it recognises anything.
const BLIND: f32 = 0.9;
/// A leader that is over this many metres along from where the link led is a rival that has taken over.
const TAKEN_OVER: f32 = 2.5;

pub struct Crossing {
    /// Where it began, in the layout.
    pub origin: Vector2<f32>,
    /// The station that it leads to.
    pub to: usize,
    /// The spots still to be reached, in the frame of the other drive, with the next one last.
    spots: Vec<Point2<f32>>,
    /// For how many more metres it tries to reach them.
    patience: f32,
    has_faced: bool,
}

impl Crossing {
    /// Moves the leader over a link. There is nothing more to do if that one was seen.
    pub fn begin(map: &Map, leader: &mut Guess, link: &Link, via: Option<Coordinates>) -> Option<Self> {
        leader.track.cross(map, link, if link.is_unseen() { UNSEEN_DOUBT } else { SEEN_DOUBT });
        if !link.is_unseen() {
            leader.track.settle(map);
            return None;
        }
        leader.unconfirmed = MOST_UNCONFIRMED - BLIND;
        leader.track.agreeing.clear();
        let end = map.stations[link.to].at.pose();
        let via = via.map(|via| end * link.offset.pose().inverse() * Point2::from(via.place()));
        let spots = [end.translation.vector.into()].into_iter().chain(via).filter(|_| link.passing == Passing::Venture);
        let (origin, patience) = (map.stations[link.from].laid.place(), 2.0 * (1.0 + link.offset.place().norm()));
        Some(Self { origin, to: link.to, spots: spots.collect(), patience, has_faced: false })
    }

    /// It goes on to a third drive before it has recognised anything.
    pub fn led_on_to(self, to: usize) -> Self {
        Self { to, ..self }
    }

    /// It is on floor that nobody has driven.
    pub fn is_venturing(&self) -> bool {
        !self.spots.is_empty()
    }

    /// It has yet to get there, or to turn.
    pub fn is_busy(&self) -> bool {
        !self.has_faced
    }

    pub fn is_over(&self, map: &Map, leader: &Guess) -> bool {
        let was_replaced = !map.around(self.to, TAKEN_OVER).contains(&leader.track.station);
        !self.is_venturing() && (leader.is_confirmed() || was_replaced)
    }

    /// Where to head, as the robot sees it, unless it is now for the route to say. A `step` goes so many metres or radians.
    pub fn aim(&mut self, map: &Map, leader: &Guess, step: [f32; 2]) -> Option<Point2<f32>> {
        let seen = |spot: &Point2<f32>| leader.track.estimate.pose.inverse_transform_point(spot);
        self.patience -= step[0];
        self.spots.pop_if(|spot| seen(spot).coords.norm() <= REACHED.0.max(step[0]) || self.patience < 0.0);
        if let Some(spot) = self.spots.last() {
            return Some(seen(spot));
        }
        let turn = leader.track.relative(map.stations[leader.track.station].at).rotation.angle();
        self.has_faced |= turn.abs() <= REACHED.1.max(0.6 * step[1]);
        (!self.has_faced).then(|| Point2::new(0.0, turn.signum()))
    }
}
