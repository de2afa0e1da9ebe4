//! Notices where a drive that is being added comes over an earlier one. A false link would be a wormhole between two
//! places that look alike, so a match counts only if the driving between the two bears it out.

use super::atlas::Routes;
use super::fix::Estimate;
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
const PLACE_DRIFT: [f32; 2] = [0.25, 0.05];
const HEADING_DRIFT: [f32; 2] = [0.25, 0.02];
/// The driving is reckoned again after this many stations.
const RECKONING_LASTS: usize = 10;

#[derive(Default)]
pub struct Revisit {
    guess: Option<Guess>,
    /// From a recent station of this drive.
    reckoning: Option<(usize, Vec<Option<Reckoned>>)>,
}

/// How far the driving may be out after so many metres, in metres and radians.
fn drift_over(metres: f32) -> [f32; 2] {
    [PLACE_DRIFT, HEADING_DRIFT].map(|[always, by_metre]| always + by_metre * metres)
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
        let may_be_near = |Reckoned { pose, metres }: Reckoned| {
            let [drift, turn] = drift_over(metres);
            pose.translation.vector.norm() <= LONGEST_LINK + drift
                && pose.rotation.angle().abs() <= look.lens.field() + turn
        };
        stations.retain(|&station| self.reckoned(map, station).is_some_and(|found| found.is_none_or(may_be_near)));
        let found = search(map, look, stations.into_iter()).into_iter().filter_map(|mut guess| {
            let Some(Reckoned { pose, metres }) = self.reckoned(map, guess.track.station)? else {
                return Some(guess).filter(|guess| is_firm(guess, map, look, JOINING));
            };
            // Where things repeat or lie far off, other spots fit nearly as well, so it starts from where the driving says.
            let (at, [drift, turn]) = (map.stations[guess.track.station].at.pose(), drift_over(metres));
            guess.track.estimate = Estimate::near(at * pose.inverse(), drift / 2.0, turn / 2.0);
            guess.track.settle(map);
            guess.track.correct(map, look);
            guess.track.settle(map);
            Some(guess).filter(|guess| !recent.contains(&guess.track.station) && is_firm(guess, map, look, FINDING))
        });
        let best = found.max_by_key(Guess::agreeing)?;
        self.reckoning = None;
        Some(self.guess.insert(best).track.clone())
    }

    /// A station as the driving has it from the newest one, if anything joins the two. `None` if it is too new to say.
    fn reckoned(&mut self, map: &Map, station: usize) -> Option<Option<Reckoned>> {
        let here = map.stations.len() - 1;
        self.reckoning.take_if(|(origin, _)| here - *origin >= RECKONING_LASTS);
        let (origin, all) = self.reckoning.get_or_insert_with(|| (here, Web::of(map).reckon(here)));
        let since = map.stations[here].at.pose().inv_mul(&map.stations[*origin].at.pose());
        Some(all.get(station)?.map(|found| Reckoned { pose: since * found.pose, ..found }))
    }
}
