//! The robot's memory of where it is: a few guesses along the routes, of which one may have earned the lead.

use super::atlas::Routes;
use super::guess::{CERTAIN, Guess, MOST_GUESSES, MOST_UNCONFIRMED, by_matches, search};
use super::map::{Map, Pose, displacement, effort};
use super::parallax::{Passage, passage, same_spot};
use super::track::Look;
use crate::core::Motion;
use crate::vision::Features;

/// The score that takes the lead. A guess at a likely start begins with as much, and needs only to keep it.
const CONVINCING: f32 = 18.0;
/// To take the lead from another, a guess needs this many times its score, so that a look-alike does not.
const OVERTAKING: f32 = 1.6;
/// It needs this much more too: a little if it is within so many metres of the leader, and else a lot.
const NEARBY: f32 = 0.8;
const MARGINS: (f32, f32) = (10.0, 45.0);
/// In poor light a look-alike may well score more than the true place. So a distant guess needs this much more for each
/// confirmed metre that the robot has come, up to so many, unless the views have jumped.
const TENURE: (f32, f32) = (25.0, 5.0);
/// Guesses within this many metres of each other are one.
const SAME: f32 = 0.2;
/// While the leader is not certain, the view is compared with so many stored ones.
const SEARCHED: usize = 160;
/// Once it is, only so many rivals are followed.
const RIVALS_WHEN_CERTAIN: usize = 2;
/// Once the views have jumped, a guess has this many metres left.
const AFTER_A_JUMP: f32 = 0.25;

#[derive(Default)]
pub struct Belief {
    pub leader: Option<Guess>,
    pub rivals: Vec<Guess>,
    trail: Option<Trail>,
    latest: Option<Features>,
    /// An episode is under way. Between two, the robot may be carried.
    is_awake: bool,
}

/// Where the latest leader has the robot, carried on by reckoning once that is lost.
#[derive(Clone, Copy)]
struct Trail {
    /// In the layout.
    pose: Pose,
    /// In metres.
    confirmed: f32,
}

impl Belief {
    pub fn rest(&mut self) {
        self.is_awake = false;
    }

    /// Takes in a view, and the motion since the last. It looks for itself only at stations that are `of_use`.
    pub fn see(&mut self, routes: &Routes, features: &Features, motion: Motion, of_use: &dyn Fn(usize) -> bool) {
        let (map, look) = (&routes.map, Look::at(features, &routes.lens));
        if !std::mem::replace(&mut self.is_awake, true) {
            self.wake(routes, &look);
        }
        let step = self.step_to(routes, features, motion).unwrap_or_else(|| {
            for guess in self.rivals.iter_mut().chain(&mut self.leader) {
                (guess.score, guess.unconfirmed) = (0.0, guess.unconfirmed.max(MOST_UNCONFIRMED - AFTER_A_JUMP));
            }
            self.trail.iter_mut().for_each(|trail| trail.confirmed = 0.0);
            displacement(motion)
        });
        self.rivals.iter_mut().chain(&mut self.leader).for_each(|guess| guess.follow(map, &step, &look));
        self.leader.take_if(|leader| !leader.is_tenable(map));
        self.extend_trail(map, &step);
        // Guesses that were there first have the first chance.
        self.promote(map);
        let is_certain = self.leader.as_ref().is_some_and(Guess::is_certain);
        if !is_certain {
            let stations = routes.gazetteer.stations_like(map, features, SEARCHED);
            self.rivals.extend(search(map, &look, stations.filter(|&station| of_use(station))));
            self.promote(map);
        }
        self.rivals.retain(|rival| rival.is_tenable(map));
        self.rivals.sort_by(|a, b| b.score.total_cmp(&a.score));
        let most = if is_certain { RIVALS_WHEN_CERTAIN } else { MOST_GUESSES };
        for rival in std::mem::take(&mut self.rivals) {
            let is_same = |other: &Guess| {
                map.around(other.track.station, NEARBY).contains(&rival.track.station)
                    && effort(&other.track.estimate.pose.inv_mul(&rival.track.estimate.pose)) < SAME
            };
            let is_new = !self.rivals.iter().chain(&self.leader).any(is_same);
            self.rivals.extend((is_new && self.rivals.len() < most).then_some(rival));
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
    fn wake(&mut self, routes: &Routes, look: &Look) {
        let has_stayed =
            self.latest.as_ref().and_then(|before| same_spot(&routes.lens, before, look.features)).is_some();
        if self.leader.is_none() || !has_stayed {
            let before = self.leader.take().map(|leader| leader.track.station);
            let mut likely = by_matches(&routes.map, look, before.into_iter().chain(routes.starts.iter().copied()));
            // Many drives may begin in one spot, and only so many of them would be followed.
            if likely.get(RIVALS_WHEN_CERTAIN).is_some_and(|&(matches, _)| matches >= 2 * CERTAIN) {
                likely.truncate(1 + RIVALS_WHEN_CERTAIN);
            }
            self.rivals = likely.iter().map(|&(_, station)| Guess::at(&routes.map, station, CONVINCING)).collect();
            (self.latest, self.trail) = (None, None);
        }
    }

    fn extend_trail(&mut self, map: &Map, step: &Pose) {
        let confirmed = self.trail.map_or(0.0, |trail| trail.confirmed);
        self.trail = match &self.leader {
            Some(leader) => {
                let gained = if leader.is_confirmed() { step.translation.vector.norm() } else { 0.0 };
                Some(Trail { pose: leader.track.laid(map), confirmed: (confirmed + gained).min(TENURE.1) })
            }
            None => self.trail.map(|trail| Trail { pose: trail.pose * step, confirmed }),
        };
    }

    fn promote(&mut self, map: &Map) {
        let may_lead = |rival: &Guess| {
            let is_far = |trail: &Trail| effort(&trail.pose.inv_mul(&rival.track.laid(map))) > NEARBY;
            let far = self.trail.filter(is_far);
            let needed = far.map_or(0.0, |trail| TENURE.0 * trail.confirmed)
                + self.leader.as_ref().map_or(CONVINCING, |leader| {
                    OVERTAKING * leader.score + if far.is_some() { MARGINS.1 } else { MARGINS.0 }
                });
            rival.score >= needed && rival.agreeing() > 0 && rival.is_tenable(map)
        };
        let able = self.rivals.iter().enumerate().filter(|(_, rival)| may_lead(rival));
        if let Some((best, _)) = able.max_by(|a, b| a.1.score.total_cmp(&b.1.score)) {
            self.leader = Some(self.rivals.swap_remove(best));
            self.extend_trail(map, &Pose::identity());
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
