//! A track with its record: how well the views have borne it out, and how far it has gone since one did.

use super::fix::{Estimate, FEWEST_AGREEING};
use super::map::{Map, Pose, effort};
use super::track::{Look, Track};

pub const MOST_GUESSES: usize = 5;
/// A new guess is this far from its station, in metres and radians, as a standard deviation.
const SCATTER: (f32, f32) = (0.35, 0.4);
/// It is then tried this far, since distant things agree from metres away as well.
const WIDE_SCATTER: f32 = 1.0;
/// A guess scores for each feature that agrees with it beyond chance, and this share of its score lasts to the next view.
const MEMORY: f32 = 0.8;
/// A view confirms a guess if this many features agree.
const CONFIRMING: usize = 9;
/// With this many, there is no need to look elsewhere.
pub const CERTAIN: usize = 30;
/// A guess is given up after this many metres with no view confirmed. Where the taught views were bare too, only a share
/// of the driving counts.
pub const MOST_UNCONFIRMED: f32 = 1.5;
const BARE_SHARE: f32 = 0.3;
/// Further than this many metres from a route, nothing is known of what lies between.
const MOST_ASTRAY: f32 = 1.0;

pub struct Guess {
    pub track: Track,
    pub score: f32,
    /// In metres.
    pub unconfirmed: f32,
    /// It is turning to face its drive. A few features at the edge of a view would place it badly, so only many count.
    pub is_turning: bool,
}

impl Guess {
    pub fn at(map: &Map, station: usize, score: f32) -> Self {
        let estimate = Estimate::near(map.stations[station].at.pose(), SCATTER.0, SCATTER.1);
        Self {
            track: Track { station, estimate, agreeing: Vec::new(), likest: None },
            score,
            unconfirmed: 0.0,
            is_turning: false,
        }
    }

    /// Takes in a step, and the view after it.
    pub fn follow(&mut self, map: &Map, step: &Pose, look: &Look) {
        self.track.advance(step);
        self.weigh(map, look, effort(step));
    }

    fn weigh(&mut self, map: &Map, look: &Look, driven: f32) {
        let reckoned = self.track.estimate;
        self.track.correct(map, look);
        if self.is_turning && !self.is_certain() {
            (self.track.estimate, self.track.agreeing) = (reckoned, Vec::new());
        }
        self.track.settle(map);
        if self.track.likest.is_some_and(|station| !map.view(station).landmarks.is_empty()) {
            self.score = MEMORY * self.score + self.agreeing().saturating_sub(FEWEST_AGREEING) as f32;
        }
        let share = if self.track.likest.is_none_or(|station| map.is_bare(station)) { BARE_SHARE } else { 1.0 };
        self.unconfirmed = if self.is_confirmed() { 0.0 } else { self.unconfirmed + share * driven };
    }

    /// Takes the place that this view alone gives, with the doubt that it leaves, if that fits as well.
    fn look_wider(&mut self, map: &Map, look: &Look) {
        let mut wider = self.track.clone();
        for _ in 0..2 {
            wider.estimate = Estimate::near(wider.estimate.pose, WIDE_SCATTER, SCATTER.1);
            wider.correct(map, look);
            wider.settle(map);
        }
        if wider.agreeing.len() + FEWEST_AGREEING / 2 >= self.agreeing() {
            self.track = wider;
        }
    }

    pub fn agreeing(&self) -> usize {
        self.track.agreeing.len()
    }

    pub fn is_confirmed(&self) -> bool {
        self.agreeing() >= CONFIRMING
    }

    pub fn is_certain(&self) -> bool {
        self.agreeing() >= CERTAIN
    }

    pub fn is_tenable(&self, map: &Map) -> bool {
        self.unconfirmed <= MOST_UNCONFIRMED && self.track.astray(map) <= MOST_ASTRAY
    }
}

/// Each station after the number of its matches with a view, the most first.
pub fn by_matches(map: &Map, look: &Look, stations: impl Iterator<Item = usize>) -> Vec<(usize, usize)> {
    let level_matches = |station| look.matches(map, station).filter(|found| found.is_level()).count();
    let mut ranked = Vec::from_iter(stations.map(|station| (level_matches(station), station)));
    ranked.sort_unstable_by(|a, b| b.cmp(a));
    ranked
}

/// Guesses at those of some `stations` that have the most matches with a view, if it then confirms them.
pub fn search(map: &Map, look: &Look, stations: impl Iterator<Item = usize>) -> Vec<Guess> {
    let likely = by_matches(map, look, stations);
    let mut tried: Vec<usize> = Vec::new();
    for (_, station) in likely.into_iter().take_while(|(count, _)| *count >= CONFIRMING) {
        if tried.len() < MOST_GUESSES && !tried.iter().any(|&other| map.around(other, SCATTER.0).contains(&station)) {
            tried.push(station);
        }
    }
    let mut guesses = Vec::from_iter(tried.into_iter().map(|station| Guess::at(map, station, 0.0)));
    guesses.iter_mut().for_each(|guess| guess.weigh(map, look, 0.0));
    guesses.retain(Guess::is_confirmed);
    guesses.iter_mut().for_each(|guess| guess.look_wider(map, look));
    guesses
}
