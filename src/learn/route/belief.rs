//! An episode's memory of where the robot is: a few tracks along the routes, of which one may have earned the lead.

use super::atlas::Routes;
use super::fix::Estimate;
use super::map::{Pose, Route, displacement, effort};
use super::pairing::Pairer;
use super::parallax::{Passage, passage};
use super::track::{FEWEST_AGREEING, Look, Track};
use crate::core::Motion;
use crate::vision::Features;

const MOST_GUESSES: usize = 5;
/// A new guess is this far from its station, in metres and radians, as a standard deviation.
const SCATTER: (f32, f32) = (0.35, 0.4);
/// A guess scores for each feature that agrees with it beyond chance, and this share of its score lasts to the next view.
const MEMORY: f32 = 0.8;
/// The score that takes the lead. A guess at a route's start begins with as much, and needs only to keep it.
const CONVINCING: f32 = 18.0;
/// To take the lead from another, a guess needs this many times its score, so that a look-alike does not.
const OVERTAKING: f32 = 1.6;
/// It needs this much more too: a little if it is within so many metres along the same route, and else a lot.
const NEARBY: f32 = 0.8;
const MARGINS: (f32, f32) = (10.0, 45.0);
/// Guesses within this many metres of each other are one.
const SAME: f32 = 0.2;
/// A view confirms a guess if this many features agree. With fewer than the second count, other places are considered.
const CONFIRMING: usize = 9;
const CERTAIN: usize = 30;
/// The lead is lost after this many metres with no view confirmed. Where the taught views had few landmarks too, only a
/// share of the driving counts.
const MOST_UNCONFIRMED: f32 = 1.5;
const FEW_LANDMARKS: usize = 20;
const BARE_SHARE: f32 = 0.3;
/// Once the views have jumped, it has this many metres left.
const AFTER_A_JUMP: f32 = 0.25;
/// Further than this many metres from a route, nothing is known of what lies between.
const MOST_ASTRAY: f32 = 1.0;

struct Guess {
    route: usize,
    track: Track,
    score: f32,
    /// In metres.
    unconfirmed: f32,
}

impl Guess {
    fn at(routes: &Routes, route: usize, station: usize, score: f32) -> Self {
        let estimate = Estimate::near(routes.routes[route].stations[station].pose(), SCATTER.0, SCATTER.1);
        Self { route, track: Track { station, estimate, agreeing: Vec::new() }, score, unconfirmed: 0.0 }
    }

    fn weigh(&mut self, routes: &Routes, look: &Look, driven: f32) {
        let expected = self.track.correct(&routes.routes[self.route], look);
        if expected > 0 {
            self.score = MEMORY * self.score + self.agreeing().saturating_sub(FEWEST_AGREEING) as f32;
        }
        self.unconfirmed = match self.agreeing() {
            CONFIRMING.. => 0.0,
            _ => self.unconfirmed + driven * if expected < FEW_LANDMARKS { BARE_SHARE } else { 1.0 },
        };
    }

    fn agreeing(&self) -> usize {
        self.track.agreeing.len()
    }

    fn is_tenable(&self, routes: &Routes) -> bool {
        let station = routes.routes[self.route].stations[self.track.station].pose();
        self.unconfirmed <= MOST_UNCONFIRMED
            && self.track.estimate.pose.inv_mul(&station).translation.vector.norm() <= MOST_ASTRAY
    }

    fn overtakes(&self, leader: &Self, routes: &Routes) -> bool {
        let is_near = self.route == leader.route
            && routes.routes[self.route].around(leader.track.station, NEARBY).contains(&self.track.station);
        self.score >= OVERTAKING * leader.score + if is_near { MARGINS.0 } else { MARGINS.1 }
    }

    fn is_same(&self, other: &Self) -> bool {
        let between = self.track.estimate.pose.inv_mul(&other.track.estimate.pose);
        self.route == other.route && effort(&between) < SAME
    }
}

pub struct Belief {
    leader: Option<Guess>,
    rivals: Vec<Guess>,
    latest: Option<Features>,
}

impl Belief {
    pub fn new(routes: &Routes) -> Self {
        let rivals = (0..routes.routes.len()).map(|route| Guess::at(routes, route, 0, CONVINCING)).collect();
        Self { leader: None, rivals, latest: None }
    }

    /// Where the robot is, if it knows.
    pub fn place<'a>(&self, routes: &'a Routes) -> Option<(&'a Route, &Track)> {
        self.leader.as_ref().map(|leader| (&routes.routes[leader.route], &leader.track))
    }

    /// Takes in a view, and the motion since the last.
    pub fn see(&mut self, routes: &Routes, features: &Features, motion: Motion) {
        let step = self.step_to(routes, features, displacement(motion));
        let look = Look { lens: &routes.lens, features, pairer: Pairer::of(features) };
        for guess in self.rivals.iter_mut().chain(&mut self.leader) {
            guess.track.advance(&step);
            guess.weigh(routes, &look, effort(&step));
        }
        self.leader.take_if(|leader| !leader.is_tenable(routes));
        // Guesses that were there first have the first chance.
        self.promote(routes);
        if self.leader.as_ref().is_none_or(|leader| leader.agreeing() < CERTAIN) {
            self.rivals.extend(search(routes, &look));
            self.promote(routes);
        }
        self.rivals.retain(|rival| rival.is_tenable(routes));
        self.rivals.sort_by(|a, b| b.score.total_cmp(&a.score));
        for rival in std::mem::take(&mut self.rivals) {
            let is_new = !self.rivals.iter().chain(&self.leader).any(|other| other.is_same(&rival));
            self.rivals.extend((is_new && self.rivals.len() < MOST_GUESSES).then_some(rival));
        }
    }

    fn promote(&mut self, routes: &Routes) {
        let may_lead = |rival: &Guess| {
            let is_ahead =
                self.leader.as_ref().map_or(rival.score >= CONVINCING, |leader| rival.overtakes(leader, routes));
            is_ahead && rival.agreeing() > 0 && rival.is_tenable(routes)
        };
        let able = self.rivals.iter().enumerate().filter(|(_, rival)| may_lead(rival));
        if let Some((best, _)) = able.max_by(|a, b| a.1.score.total_cmp(&b.1.score)) {
            self.leader = Some(self.rivals.swap_remove(best));
        }
    }

    /// The commanded step, as the view before and this one bear it out.
    fn step_to(&mut self, routes: &Routes, features: &Features, commanded: Pose) -> Pose {
        match self.latest.replace(features.clone()).map(|before| passage(&routes.lens, &before, features, &commanded)) {
            Some(Passage::Seen(step)) => return step,
            Some(Passage::Broken) => {
                for guess in self.rivals.iter_mut().chain(&mut self.leader) {
                    (guess.score, guess.unconfirmed) = (0.0, guess.unconfirmed.max(MOST_UNCONFIRMED - AFTER_A_JUMP));
                }
            }
            Some(Passage::Unknown) | None => {}
        }
        commanded
    }
}

/// Guesses at the stations that have the most matches with a view, of those that it then confirms.
fn search(routes: &Routes, look: &Look) -> Vec<Guess> {
    let stations = routes
        .routes
        .iter()
        .enumerate()
        .flat_map(|(route, each)| each.stations.iter().enumerate().map(move |(at, station)| (route, at, station)));
    let mut likely = Vec::from_iter(
        stations
            .map(|(route, at, station)| (look.matches(station).filter(|found| found.is_level()).count(), route, at)),
    );
    likely.sort_unstable_by(|a, b| b.cmp(a));
    let mut tried: Vec<(usize, usize)> = Vec::new();
    for (_, route, at) in likely.into_iter().take_while(|(count, ..)| *count >= CONFIRMING) {
        let is_near = |&(own, other): &(usize, usize)| {
            own == route && routes.routes[route].around(other, SCATTER.0).contains(&at)
        };
        if tried.len() < MOST_GUESSES && !tried.iter().any(is_near) {
            tried.push((route, at));
        }
    }
    let mut guesses = Vec::from_iter(tried.into_iter().map(|(route, at)| Guess::at(routes, route, at, 0.0)));
    guesses.iter_mut().for_each(|guess| guess.weigh(routes, look, 0.0));
    guesses.retain(|guess| guess.agreeing() >= CONFIRMING);
    guesses
}
