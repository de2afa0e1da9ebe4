//! What practice on a route tries: a way past a spot where it keeps failing, or else a short cut. One that works is a
//! drive like any other, which later plans can use.

use nalgebra::{Point2, Translation2, Vector2};
use serde::{Deserialize, Serialize};

use super::map::{Coordinates, Landmark, Link, Map, Passing, View};
use super::plan::{Plan, Rules};

/// A short cut is at most this many metres long. It saves this share of its length, and so many metres more.
const LONGEST_CUT: f32 = 5.0;
const LEAST_SAVING: (f32, f32) = (0.15, 0.3);
/// Nothing is tried within this many metres of either end of the way.
const MARGIN: f32 = 0.6;
/// Only every so many stations begin or end a short cut.
const STRIDE: usize = 2;
/// A way past a spot leaves so many metres before it, is widest and rejoins so far after it, and swings out by the last.
const SIDESTEP: [f32; 4] = [0.6, 0.6, 1.6, 0.6];
/// Two ventures whose points are all within this many metres are the same.
const SAME: f32 = 0.6;
/// A venture keeps this many metres from where over this share of the drives have failed.
const FROM_FAILURES: f32 = 0.4;
const OFTEN: f32 = 0.3;
/// It passes fewer than this many landmarks within so many metres,
const MOST_LANDMARKS: (usize, f32) = (5, 0.25);
/// of those that are ranged to within this share, and lie from level with the camera to so many metres above it.
const RANGED: f32 = 0.2;
const HEADROOM: f32 = 0.6;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Venture {
    pub link: Link,
    /// A spot to pass on the way, as seen from where the link begins.
    pub via: Option<Coordinates>,
}

/// The stations of a way, each with the metres from its start.
type Course = [(usize, f32)];

impl Venture {
    /// The most promising one that has not been `tried`, on the best way from `start`.
    pub fn next(map: &Map, goals: &[usize], start: usize, tried: &[Self]) -> Option<Self> {
        let way = Plan::to(goals, map, &Rules::for_practice(None)).way_from(map, start)?;
        let course = Vec::from_iter(way.links.iter().scan(0.0, |metres, link| {
            *metres += link.offset.place().norm();
            Some((link.to, *metres))
        }));
        let is_new = |venture: &Self| {
            let points = venture.points(map);
            let is_same = |other: &Self| points.iter().zip(other.points(map)).all(|(a, b)| (a - b).norm() <= SAME);
            !tried.iter().any(is_same)
        };
        let failed = map.views.iter().filter(|view| view.failure_rate() > OFTEN);
        let failures = Vec::from_iter(failed.map(|view| map.stations[view.station].laid.place()));
        let things = Vec::from_iter(map.views.iter().flat_map(|view| things_in(map, view)));
        let seems_clear = |venture: &Self| {
            let [from, _, to] = venture.points(map);
            let within = |spots: &[Vector2<f32>], metres: f32| {
                spots.iter().filter(|spot| distance(**spot, from, to) <= metres).count()
            };
            within(&failures, FROM_FAILURES) == 0 && within(&things, MOST_LANDMARKS.1) < MOST_LANDMARKS.0
        };
        let sidestep = sidesteps(map, &course).into_iter().flatten().find(is_new);
        sidestep.or_else(|| way.is_proved(map).then(|| short_cuts(map, &course).filter(is_new).find(seems_clear))?)
    }

    /// Its start, middle and end, in the layout.
    fn points(&self, map: &Map) -> [Vector2<f32>; 3] {
        let [from, to] = [self.link.from, self.link.to].map(|station| map.stations[station].laid);
        let via = self.via.map(|via| (from.pose() * via.pose()).translation.vector);
        [from.place(), via.unwrap_or((from.place() + to.place()) / 2.0), to.place()]
    }

    pub fn is_valid(&self, map: &Map) -> bool {
        map.holds(&self.link) && self.via.is_none_or(Coordinates::is_valid)
    }
}

/// To either side of the first spot at which most drives fail.
fn sidesteps(map: &Map, course: &Course) -> Option<[Venture; 2]> {
    let (_, spot) = course.iter().find(|(station, _)| map.view(*station).failure_rate() > 0.5)?;
    let at = |metres: f32| course[course.partition_point(|(_, along)| *along < spot + metres).min(course.len() - 1)].0;
    let [before, widest, after, aside] = SIDESTEP;
    let (link, middle) = (
        map.laid_link(at(-before), at(after), Passing::Venture),
        map.laid_link(at(-before), at(widest), Passing::Venture),
    );
    let via = |side: f32| (middle.offset.pose() * Translation2::new(0.0, side * aside)).into();
    Some([1.0, -1.0].map(|side| Venture { link, via: Some(via(side)) }))
}

/// The best first: those that save much, and much for their length.
fn short_cuts(map: &Map, course: &Course) -> impl Iterator<Item = Venture> {
    let length = course.last().map_or(0.0, |(_, metres)| *metres);
    let ends =
        Vec::from_iter(course.iter().filter(|(_, along)| (MARGIN..length - MARGIN).contains(along)).step_by(STRIDE));
    let pairs = ends.iter().enumerate().flat_map(|(at, from)| ends[at + 1..].iter().map(move |to| (**from, **to)));
    let mut cuts = Vec::from_iter(pairs.filter_map(|((from, left), (to, rejoined))| {
        let (chord, round) =
            ((map.stations[to].laid.place() - map.stations[from].laid.place()).norm(), rejoined - left);
        let pays = chord <= LONGEST_CUT && round - chord >= LEAST_SAVING.0 * chord + LEAST_SAVING.1;
        pays.then(|| ((round - chord).powi(2) / round, from, to))
    }));
    cuts.sort_by(|a, b| b.0.total_cmp(&a.0));
    cuts.into_iter().map(|(_, from, to)| Venture { link: map.laid_link(from, to, Passing::Venture), via: None })
}

/// Where a view's landmarks that the robot could run into lie, in the layout.
fn things_in(map: &Map, view: &View) -> impl Iterator<Item = Vector2<f32>> {
    let pose = map.stations[view.station].laid.pose();
    let is_in_the_way = |Landmark { ray, nearness, doubt, .. }: &&Landmark| {
        *doubt <= RANGED * nearness && (0.0..HEADROOM * nearness).contains(&ray.slope)
    };
    view.landmarks
        .iter()
        .filter(is_in_the_way)
        .map(move |each| (pose * Point2::from(each.ray.vector().xy() / each.nearness)).coords)
}

/// From a spot to the straight stretch between two others.
fn distance(spot: Vector2<f32>, from: Vector2<f32>, to: Vector2<f32>) -> f32 {
    let share = (spot - from).dot(&(to - from)) / (to - from).norm_squared().max(f32::MIN_POSITIVE);
    (spot - from.lerp(&to, share.clamp(0.0, 1.0))).norm()
}
