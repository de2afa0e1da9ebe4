//! The routes as a person is shown them: stretches and places on one floor, and the ways from place to place.

use super::atlas::Routes;
use super::map::{Link, Map, Passing};
use super::plan::{Plan, Rules, Way};

/// A way that comes within this many metres of a third place is two legs.
const PASSING_BY: f32 = 0.5;
/// A leg is weak if it has this many metres on end with next to nothing to recognise.
const LONG_BARE: f32 = 1.0;
/// Turning within this many metres of either end is no weakness, since the place itself is there to be recognised.
const AT_THE_ENDS: f32 = 0.6;

/// In metres, from where the first drive began.
pub type Spot = [f32; 2];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Weakness {
    /// Drives have ended badly on it.
    Failures,
    /// The camera has too little to recognise.
    Bare,
    /// It turns onto a drive that is only reckoned to be there.
    Reckoned,
}

pub struct Stretch {
    pub ends: [Spot; 2],
    pub weakness: Option<Weakness>,
}

/// The way from one place straight to another.
pub struct Leg {
    pub from: String,
    pub to: String,
    pub metres: f32,
    pub way: Vec<Spot>,
    pub weakness: Option<(Weakness, Spot)>,
}

pub struct Chart {
    pub stretches: Vec<Stretch>,
    /// Those that a drive has been to.
    pub places: Vec<(String, Spot)>,
}

fn spot(map: &Map, station: usize) -> Spot {
    map.stations[station].laid.place().into()
}

fn weakness(map: &Map, link: &Link) -> Option<Weakness> {
    match link.passing {
        Passing::Along if map.view(link.from).failure_rate() > 0.25 => Some(Weakness::Failures),
        Passing::Along => map.is_bare(link.from).then_some(Weakness::Bare),
        _ => link.is_unseen().then_some(Weakness::Reckoned),
    }
}

/// Its worst weakness, and where that is.
fn weakest(map: &Map, way: &Way) -> Option<(Weakness, Spot)> {
    let (mut along, length) = (0.0, way.metres());
    let found = way.links.chunk_by(|a, b| weakness(map, a) == weakness(map, b)).filter_map(|links| {
        let metres: f32 = links.iter().map(|link| link.offset.place().norm()).sum();
        along += metres;
        let matters = |weakness: &Weakness| match weakness {
            Weakness::Failures => true,
            Weakness::Bare => metres >= LONG_BARE,
            Weakness::Reckoned => along - metres > AT_THE_ENDS && length - along > AT_THE_ENDS,
        };
        Some((weakness(map, &links[0]).filter(matters)?, spot(map, links[links.len() / 2].from)))
    });
    found.min_by_key(|(weakness, _)| *weakness as u8)
}

impl Routes {
    pub fn chart(&self) -> Chart {
        let map = &self.map;
        let steps = (0..map.stations.len())
            .filter(|&station| map.is_original(station))
            .filter_map(|station| map.onward(station));
        let stretch = |link: Link| Stretch {
            ends: [link.from, link.to].map(|end| spot(map, end)),
            weakness: weakness(map, &link),
        };
        let places =
            self.places.iter().filter_map(|(name, stations)| Some((name.clone(), spot(map, *stations.first()?))));
        Chart { stretches: steps.map(stretch).collect(), places: places.collect() }
    }

    /// The legs between neighbouring places, and each pair of places with no known way from the first to the second.
    pub fn legs(&self, turns_on_the_spot: bool) -> (Vec<Leg>, Vec<(String, String)>) {
        let (map, rules) = (&self.map, Rules { turns_on_the_spot, ..Rules::default() });
        let (mut legs, mut missing) = (Vec::new(), Vec::new());
        for (to, _) in &self.places {
            let plan = Plan::to(&self.ends_at(to), map, &rules);
            for (from, stations) in self.places.iter().filter(|(from, _)| from != to) {
                let ways = stations.iter().filter_map(|&station| plan.way_near(map, station));
                let Some(way) = ways.min_by(|a, b| a.cost.total_cmp(&b.cost)) else {
                    missing.push((from.clone(), to.clone()));
                    continue;
                };
                let place = |station: usize| map.stations[station].laid.place();
                let mut others =
                    self.places.iter().filter(|(name, _)| name != from && name != to).flat_map(|(_, all)| all);
                if !others
                    .any(|&other| way.stations.iter().any(|(own, _)| (place(*own) - place(other)).norm() <= PASSING_BY))
                {
                    let (metres, weakness) = (way.metres(), weakest(map, &way));
                    let way = way.stations.iter().map(|(station, _)| spot(map, *station)).collect();
                    legs.push(Leg { from: from.clone(), to: to.clone(), metres, way, weakness });
                }
            }
        }
        (legs, missing)
    }
}
