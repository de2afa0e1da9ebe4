//! The cheapest way to a goal from every station, over the drives and the links between them.

use nalgebra::Vector2;
use pathfinding::prelude::dijkstra_reach;

use super::map::{Link, Map, Passing, Pose, Proof, Station, effort};
use super::reckoning::millimetres;
use super::track::Track;

/// What a metre costs beside one that a person drove first: where they repeated it, where the robot drove it, and where
/// it has yet to prove its own way. A copy of a copy must not win by shaving the corners.
const REPEATED: f32 = 1.03;
const OWN: f32 = 1.12;
const UNPROVED: f32 = 3.0;
/// Likewise for the floor between two drives. For a reward, a link spans no more metres of that than the second.
const UNDRIVEN: f32 = 1.6;
const DRIVEN: f32 = 0.2;
/// In metres: what it costs to pass a station at which every drive has failed, to change drives by sight, and unseen.
const FAILING: f32 = 10.0;
const SEEN: f32 = 0.05;
const UNSEEN: f32 = 0.4;
/// A link that was seen leads to a station that is not behind, which may be this many further on.
const MOST_SKIPPED: usize = 4;
/// The robot may still take a link that it has passed by this many metres, or by the second with turns counted in.
const PASSED: (f32, f32) = (0.45, 1.2);
/// An obstacle bars the stations within this many metres, and a link that failed those within the second.
const BARRED: (f32, f32) = (0.45, 1.0);

#[derive(Clone, Debug, PartialEq)]
pub enum Destination {
    /// Where a person earned the reward. While it is `practising`, the robot also tries ways that nobody has driven.
    Reward {
        practising: bool,
    },
    Place(String),
}

impl Default for Destination {
    fn default() -> Self {
        Self::Reward { practising: false }
    }
}

/// What a plan may use.
#[derive(Default)]
pub struct Rules {
    /// A lap that ends where it began is no success for standing still, so a reward allows only links that have earned it.
    pub for_reward: bool,
    pub practising: bool,
    pub turns_on_the_spot: bool,
    pub venture: Option<Link>,
    /// In the layout: where something is in the way, and where turning did not show what it should have.
    pub obstacles: Vec<Vector2<f32>>,
    pub false_turns: Vec<Vector2<f32>>,
}

impl Rules {
    pub fn for_practice(venture: Option<Link>) -> Self {
        Self { for_reward: true, practising: true, venture, ..Self::default() }
    }

    fn is_near(map: &Map, station: usize, spots: &[Vector2<f32>], metres: f32) -> bool {
        spots.iter().any(|spot| (spot - map.stations[station].laid.place()).norm() <= metres)
    }

    fn allow(&self, map: &Map, link: &Link) -> bool {
        let is_usable = match link.passing {
            Passing::Along => true,
            Passing::Rewarded => !self.for_reward || link.offset.place().norm() <= DRIVEN,
            Passing::Seen => !self.for_reward,
            Passing::Reckoned => !self.for_reward && self.turns_on_the_spot,
            Passing::Venture => self.practising,
        };
        is_usable
            && !Self::is_near(map, link.to, &self.obstacles, BARRED.0)
            && !(link.is_unseen() && Self::is_near(map, link.from, &self.false_turns, BARRED.1))
    }

    fn cost(&self, map: &Map, link: &Link) -> f32 {
        let (metres, view) = (effort(&link.offset.pose()), map.view(link.to));
        let Station { demonstrated, proof, .. } = map.stations[link.to];
        let factor = match proof {
            Proof::Shown if demonstrated && map.is_original(link.to) => 1.0,
            Proof::Shown if demonstrated => REPEATED,
            Proof::Shown | Proof::Clear => OWN,
            Proof::Found | Proof::ClearOnTheLeft if self.practising => OWN,
            _ => UNPROVED,
        };
        match link.passing {
            Passing::Along => factor * metres + FAILING * view.failure_rate().powi(2),
            Passing::Seen | Passing::Rewarded => UNDRIVEN * metres + SEEN + FAILING * view.failure_rate().powi(2),
            Passing::Reckoned => metres + UNDRIVEN * link.offset.place().norm() + UNSEEN,
            // It is to be tried, whatever it seems to save.
            Passing::Venture => 0.0,
        }
    }
}

/// The link, led on along its drive until it does not go backwards. Hopping between parallel drives could otherwise make
/// a way that the robot would have to reverse along.
fn forwards(map: &Map, link: Link) -> Option<Link> {
    let onward = |link: &Link| {
        let next = map.onward(link.to)?;
        Some(Link { to: next.to, offset: (link.offset.pose() * next.offset.pose()).into(), ..*link })
    };
    std::iter::successors(Some(link), onward).take(MOST_SKIPPED + 1).find(|link| link.offset.0[0] >= -0.01)
}

pub struct Plan {
    /// For each station with a way: its cost in metres, and its first link, which a goal lacks.
    ways: Vec<Option<(f32, Option<Link>)>>,
}

/// The stations to pass, each with its pose in the frame of the robot's own drive.
pub struct Way {
    pub stations: Vec<(usize, Pose)>,
    /// From each to the next.
    pub links: Vec<Link>,
    pub cost: f32,
}

impl Plan {
    pub fn to(goals: &[usize], map: &Map, rules: &Rules) -> Self {
        let both_ways = |link: &Link| match link.is_unseen() {
            true => [Some(*link), None],
            false => [*link, link.reversed()].map(|link| forwards(map, link)),
        };
        let steps = (0..map.stations.len()).filter_map(|station| map.onward(station));
        let links = steps.chain(map.links.iter().flat_map(both_ways).flatten()).chain(rules.venture);
        let mut arriving = vec![Vec::new(); map.stations.len()];
        for link in links.filter(|link| rules.allow(map, link)) {
            arriving[link.to].push((millimetres(rules.cost(map, &link)), link));
        }
        // The search runs backwards, from a node that stands for all the goals.
        let earlier = |node: &Option<usize>| match node {
            Some(station) => Vec::from_iter(arriving[*station].iter().map(|(cost, link)| (Some(link.from), *cost))),
            None => goals.iter().map(|&goal| (Some(goal), 0)).collect(),
        };
        let mut ways = vec![None; map.stations.len()];
        for reached in dijkstra_reach(&None, earlier) {
            let Some(station) = reached.node else { continue };
            let links = reached.parent.flatten().into_iter().flat_map(|next| &arriving[next]);
            let link =
                links.filter(|(_, link)| link.from == station).min_by_key(|(cost, _)| *cost).map(|(_, link)| *link);
            ways[station] = Some((reached.total_cost as f32 / 1000.0, link));
        }
        Self { ways }
    }

    pub fn cost_from(&self, station: usize) -> Option<f32> {
        Some(self.ways[station]?.0)
    }

    pub fn way_from(&self, map: &Map, station: usize) -> Option<Way> {
        let first_link = |station: usize| self.ways[station]?.1;
        let links = Vec::from_iter(std::iter::successors(first_link(station), |link| first_link(link.to)));
        let mut stations = vec![(station, map.stations[station].at.pose())];
        links.iter().for_each(|link| stations.push((link.to, stations[stations.len() - 1].1 * link.offset.pose())));
        Some(Way { stations, links, cost: self.cost_from(station)? })
    }

    /// From a station, or from one just behind it if the way from there is clearly better.
    pub fn way_near(&self, map: &Map, here: usize) -> Option<Way> {
        let place = |station: usize| map.stations[station].at.place();
        let cost = |station: usize| {
            let back = (place(station) - place(here)).norm();
            let reluctance = if station == here { 0.0 } else { 2.0 * back + SEEN };
            self.cost_from(station).filter(|_| back <= PASSED.0).map(|cost| (cost + reluctance, station))
        };
        let (_, entry) =
            (map.around(here, PASSED.1).start..=here).filter_map(cost).min_by(|a, b| a.0.total_cmp(&b.0))?;
        self.way_from(map, entry)
    }
}

impl Way {
    pub fn metres(&self) -> f32 {
        self.links.iter().map(|link| link.offset.place().norm()).sum()
    }

    /// Its first link to another drive, if that is within so many metres along this one from the robot.
    pub fn change_within(&self, map: &Map, track: &Track, metres: impl Fn(&Link) -> f32) -> Option<Link> {
        let link = self.links.iter().find(|link| link.passing != Passing::Along)?;
        let (here, from, metres) = (&map.stations[track.station], &map.stations[link.from], metres(link));
        // It must turn for an unseen link anyway. Waiting for this drive's own turn on the spot would carry it past.
        let is_on_the_spot = link.is_unseen()
            && from.along - here.along <= PASSED.1
            && (from.at.place() - here.at.place()).norm() <= metres
            && track.relative(from.at).translation.x <= metres;
        (from.along - here.along <= metres || is_on_the_spot).then_some(*link)
    }
}
