//! The robot's memory of where it is: a few guesses along the routes, of which one may have earned the lead.

use super::atlas::Routes;
use super::guess::{Guess, MOST_GUESSES, MOST_UNCONFIRMED, search};
use super::map::{Map, Pose, displacement, effort};
use super::parallax::{Passage, passage, same_spot};
use super::track::Look;
use crate::core::Motion;
use crate::vision::Features;

/// The score that takes the lead. A guess at a likely start begins with as much, and needs only to keep it.
const CONVINCING: f32 = 18.0;
/// To take the lead from another, a guess needs this many times its score, so that a look-alike does not.
const OVERTAKING: f32 = 1.6;
/// It needs this much more too: a little if it is within so many metres along the same route, and else a lot.
const NEARBY: f32 = 0.8;
const MARGINS: (f32, f32) = (10.0, 45.0);
/// Guesses within this many metres of each other are one.
const SAME: f32 = 0.2;
/// While fewer features than this agree with the leader, the view is compared with so many stored ones.
const CERTAIN: usize = 30;
const SEARCHED: usize = 160;
/// Once the views have jumped, a guess has this many metres left.
const AFTER_A_JUMP: f32 = 0.25;

#[derive(Default)]
pub struct Belief {
    pub leader: Option<Guess>,
    pub rivals: Vec<Guess>,
    latest: Option<Features>,
    /// An episode is under way. Between two, the robot may be carried.
    is_awake: bool,
}

fn is_near(map: &Map, one: &Guess, other: &Guess) -> bool {
    map.around(other.track.station, NEARBY).contains(&one.track.station)
}

impl Belief {
    pub fn rest(&mut self) {
        self.is_awake = false;
    }

    /// Takes in a view, and the motion since the last. It looks for itself only at stations that are `of_use`.
    pub fn see(&mut self, routes: &Routes, features: &Features, motion: Motion, of_use: &dyn Fn(usize) -> bool) {
        if !std::mem::replace(&mut self.is_awake, true) {
            self.wake(routes, features);
        }
        let (map, look) = (&routes.map, Look::at(features, &routes.lens));
        let step = self.step_to(routes, features, motion).unwrap_or_else(|| {
            for guess in self.rivals.iter_mut().chain(&mut self.leader) {
                (guess.score, guess.unconfirmed) = (0.0, guess.unconfirmed.max(MOST_UNCONFIRMED - AFTER_A_JUMP));
            }
            displacement(motion)
        });
        self.rivals.iter_mut().chain(&mut self.leader).for_each(|guess| guess.follow(map, &step, &look));
        self.leader.take_if(|leader| !leader.is_tenable(map));
        // Guesses that were there first have the first chance.
        self.promote(map);
        if self.leader.as_ref().is_none_or(|leader| leader.agreeing() < CERTAIN) {
            let stations = routes.gazetteer.stations_like(map, features, SEARCHED);
            self.rivals.extend(search(map, &look, stations.filter(|&station| of_use(station))));
            self.promote(map);
        }
        self.rivals.retain(|rival| rival.is_tenable(map));
        self.rivals.sort_by(|a, b| b.score.total_cmp(&a.score));
        for rival in std::mem::take(&mut self.rivals) {
            let is_same = |other: &Guess| {
                is_near(map, &rival, other)
                    && effort(&other.track.estimate.pose.inv_mul(&rival.track.estimate.pose)) < SAME
            };
            let is_new = !self.rivals.iter().chain(&self.leader).any(is_same);
            self.rivals.extend((is_new && self.rivals.len() < MOST_GUESSES).then_some(rival));
        }
    }

    /// As [`Self::see`], on floor that nobody has driven. The leader keeps the station that it is heading for, and is
    /// given up if the views jump.
    pub fn reckon(&mut self, routes: &Routes, features: &Features, motion: Motion) {
        self.rivals.clear();
        let step = self.step_to(routes, features, motion);
        self.leader = self.leader.take().zip(step).map(|(mut leader, step)| {
            leader.track.advance(&step);
            leader.track.correct(&routes.map, &Look::at(features, &routes.lens));
            leader
        });
    }

    /// It is where it was, if its view is the same. Otherwise that is just one of the likely starts.
    fn wake(&mut self, routes: &Routes, features: &Features) {
        let has_stayed = self.latest.as_ref().and_then(|before| same_spot(&routes.lens, before, features)).is_some();
        if self.leader.is_none() || !has_stayed {
            let before = self.leader.take().map(|leader| leader.track.station);
            let likely = before.into_iter().chain(routes.starts.iter().copied());
            self.rivals = likely.map(|station| Guess::at(&routes.map, station, CONVINCING)).collect();
            self.latest = None;
        }
    }

    fn promote(&mut self, map: &Map) {
        let may_lead = |rival: &Guess| {
            let needed = self.leader.as_ref().map_or(CONVINCING, |leader| {
                OVERTAKING * leader.score + if is_near(map, rival, leader) { MARGINS.0 } else { MARGINS.1 }
            });
            rival.score >= needed && rival.agreeing() > 0 && rival.is_tenable(map)
        };
        let able = self.rivals.iter().enumerate().filter(|(_, rival)| may_lead(rival));
        if let Some((best, _)) = able.max_by(|a, b| a.1.score.total_cmp(&b.1.score)) {
            self.leader = Some(self.rivals.swap_remove(best));
        }
    }

    /// The commanded step, as the view before and this one bear it out. `None` if they are not one step apart.
    fn step_to(&mut self, routes: &Routes, features: &Features, motion: Motion) -> Option<Pose> {
        let commanded = displacement(motion);
        match self.latest.replace(features.clone()).map(|before| passage(&routes.lens, &before, features, &commanded)) {
            Some(Passage::Seen(step)) => Some(step),
            Some(Passage::Broken) => None,
            Some(Passage::Unknown) | None => Some(commanded),
        }
    }
}
