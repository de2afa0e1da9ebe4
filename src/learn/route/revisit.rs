//! Notices where a drive that is being added comes over an earlier one. A false link would be a wormhole between two
//! places that look alike, so a match counts only if the driving between the two bears it out.

use super::atlas::Routes;
use super::guess::{Guess, search};
use super::map::{Map, Pose};
use super::reckoning::{Reckoned, Web};
use super::track::{Look, Track};

/// The latest so many metres of a drive are no revisit.
const RECENT: f32 = 1.5;
/// An unlinked view is compared with this many stored ones.
const SEARCHED: usize = 24;
/// How many features must agree, and what share of the view's: to go on along a drive, to find one where the driving
/// says that it is, and to find one that nothing joins to this drive yet.
const FOLLOWING: (usize, f32) = (12, 0.08);
const FINDING: (usize, f32) = (20, 0.15);
const JOINING: (usize, f32) = (25, 0.25);
/// A link spans at most this many metres, and is known to within the second.
const LONGEST_LINK: f32 = 0.5;
const MOST_DOUBT: f32 = 0.22;
/// How far the driving may be out, in metres and in radians: always, and for each metre between the two.
const PLACE_DRIFT: [f32; 2] = [0.4, 0.08];
const HEADING_DRIFT: [f32; 2] = [0.25, 0.02];
/// The driving is reckoned again after this many stations.
const RECKONING_LASTS: usize = 10;

#[derive(Default)]
pub struct Revisit {
    guess: Option<Guess>,
    /// From a recent station of this drive.
    reckoning: Option<(usize, Vec<Option<Reckoned>>)>,
}

fn is_firm(guess: &Guess, map: &Map, look: &Look, (count, share): (usize, f32)) -> bool {
    guess.agreeing() >= count.max((share * look.features.len() as f32) as usize)
        && guess.track.astray(map) <= LONGEST_LINK
        && guess.track.estimate.metres() <= MOST_DOUBT
}

/// The station that a single view is from, if it shows that plainly.
pub fn recognise(routes: &Routes, look: &Look) -> Option<usize> {
    let stations = routes.gazetteer.stations_like(&routes.map, look.features, SEARCHED);
    let firm =
        search(&routes.map, look, stations).into_iter().filter(|guess| is_firm(guess, &routes.map, look, JOINING));
    firm.max_by_key(Guess::agreeing).map(|guess| guess.track.station)
}

impl Revisit {
    /// For a drive that is known to begin near this station.
    pub fn from(map: &Map, station: usize) -> Self {
        Self { guess: Some(Guess::at(map, station, 0.0)), reckoning: None }
    }

    /// Takes in the step to the map's newest station, and the view from there. Returns where that is on an earlier drive.
    pub fn see(&mut self, routes: &Routes, step: &Pose, look: &Look) -> Option<Track> {
        let (map, here) = (&routes.map, routes.map.stations.len() - 1);
        let recent = map.around(here, RECENT);
        self.guess.iter_mut().for_each(|guess| guess.follow(map, step, look));
        self.guess.take_if(|guess| !guess.is_tenable(map) || recent.contains(&guess.track.station));
        if let Some(guess) = self.guess.as_ref().filter(|guess| is_firm(guess, map, look, FOLLOWING)) {
            return Some(guess.track.clone());
        }
        let stations = routes.gazetteer.stations_like(map, look.features, SEARCHED);
        let mut stations = Vec::from_iter(stations.filter(|station| !recent.contains(station)));
        // Were it there, it would have stood near that station and faced about the same way.
        let slack = [LONGEST_LINK, look.lens.field()];
        stations.retain(|&station| self.bears_out(map, station, &Pose::identity(), slack) != Some(false));
        let mut found = search(map, look, stations.into_iter());
        found.retain(|guess| {
            let station = guess.track.station;
            match self.bears_out(map, station, &guess.track.relative(map.stations[station].at), [0.0; 2]) {
                Some(agrees) => agrees && !recent.contains(&station) && is_firm(guess, map, look, FINDING),
                None => is_firm(guess, map, look, JOINING),
            }
        });
        let best = found.into_iter().max_by_key(Guess::agreeing)?;
        self.reckoning = None;
        Some(self.guess.insert(best).track.clone())
    }

    /// Whether the driving has a `station` where it is `seen` from the newest one. `None` if nothing joins the two.
    fn bears_out(&mut self, map: &Map, station: usize, seen: &Pose, slack: [f32; 2]) -> Option<bool> {
        let here = map.stations.len() - 1;
        self.reckoning.take_if(|(origin, _)| here - *origin >= RECKONING_LASTS);
        let (origin, all) = self.reckoning.get_or_insert_with(|| (here, Web::of(map).reckon(here)));
        // One that is newer than the reckoning is too recent.
        let Some(found) = all.get(station) else { return Some(false) };
        let Reckoned { pose, metres } = (*found)?;
        let expected = map.stations[here].at.pose().inv_mul(&map.stations[*origin].at.pose()) * pose;
        let (error, allowed) = (seen.inv_mul(&expected), |[always, by_metre]: [f32; 2]| always + by_metre * metres);
        Some(
            error.translation.vector.norm() <= slack[0] + allowed(PLACE_DRIFT)
                && error.rotation.angle().abs() <= slack[1] + allowed(HEADING_DRIFT),
        )
    }
}
