//! Lays all the drives out on one floor, by least squares on their steps and links. A camera cannot recognise a corridor
//! from its other end, so only this shows where a way out and a way back pass through one spot.

use std::collections::HashMap;

use nalgebra::Vector2;
use ndarray::Array1;

use super::map::{Link, Map, Passing, Pose, effort};
use super::reckoning::Web;
use crate::core::wrapped;

/// The variance of a step's heading and of its place, in rad² and m²: what any step has, and what each metre adds.
const HEADING_NOISE: [f32; 2] = [1e-5, 3e-4];
const PLACE_NOISE: [f32; 2] = [1e-4, 2e-3];
/// A link counts as a step of this many metres, and a step with a bare view as this many times its length.
const LINK_METRES: f32 = 5.0;
const BARE_DOUBT: f32 = 10.0;
/// The share by which all turns may be out together, since the lens was found from wheels that slip.
const TURN_SCALE_DOUBT: f64 = 0.05;
const MOST_ITERATIONS: usize = 3000;
/// Drives that nothing joins are laid side by side, this many metres apart.
const MARGIN: f32 = 2.0;

/// Stations within this many metres are in one spot, unless they are within the second along one drive.
const ONE_SPOT: f32 = 0.5;
const ONE_STRETCH: f32 = 1.0;
/// Views that face within this many radians of each other would have been linked by sight.
const SAME_WAY: f64 = 0.6;
/// A station is linked with at most this many other stretches.
const MOST_MEETINGS: usize = 4;

/// Differences between pairs of numbers, each with the weight that it is given.
struct Springs<'a> {
    links: &'a [Link],
    weights: Array1<f64>,
    count: usize,
}

impl<'a> Springs<'a> {
    fn of(map: &Map, links: &'a [Link], [least, by_metre]: [f32; 2]) -> Self {
        let metres = |link: &Link| match link.passing {
            Passing::Along => effort(&link.offset.pose()) * if map.is_bare(link.from) { BARE_DOUBT } else { 1.0 },
            _ => LINK_METRES,
        };
        let weights = links.iter().map(|link| f64::from(least + by_metre * metres(link)).recip()).collect();
        Self { links, weights, count: map.stations.len() }
    }

    fn differences(&self, numbers: &Array1<f64>) -> Array1<f64> {
        self.links.iter().map(|link| numbers[link.to] - numbers[link.from]).collect()
    }

    fn forces(&self, stretches: &Array1<f64>) -> Array1<f64> {
        let mut forces = Array1::zeros(self.count);
        for (link, force) in self.links.iter().zip(stretches * &self.weights) {
            forces[link.to] += force;
            forces[link.from] -= force;
        }
        forces
    }

    /// The numbers whose differences are nearest to those `wanted`, by conjugate gradients.
    fn relax(&self, wanted: impl Fn(&Link) -> f32) -> (Array1<f64>, Array1<f64>) {
        let wanted: Array1<f64> = self.links.iter().map(wanted).map(f64::from).collect();
        let (mut numbers, mut residual) = (Array1::zeros(self.count), self.forces(&wanted));
        let (mut direction, mut size) = (residual.clone(), residual.dot(&residual));
        for _ in 0..MOST_ITERATIONS {
            if size < 1e-4 {
                break;
            }
            let pushed = self.forces(&self.differences(&direction));
            let stride = size / direction.dot(&pushed);
            numbers.scaled_add(stride, &direction);
            residual.scaled_add(-stride, &pushed);
            let before = std::mem::replace(&mut size, residual.dot(&residual));
            direction = direction * (size / before) + &residual;
        }
        let misfits = wanted - self.differences(&numbers);
        (numbers, misfits)
    }
}

/// Gives each station its place in the layout, and links those that then meet. A way may end at a `named` one.
pub fn lay_out(map: &mut Map, named: &[usize]) {
    let (web, links) = (Web::of(map), Vec::from_iter(map.measured()));
    let (mut poses, mut parts) = (vec![None; map.stations.len()], Vec::new());
    while let Some(root) = poses.iter().position(Option::is_none) {
        let joined = web.reckon(root).into_iter().enumerate().filter_map(|(at, found)| Some((at, found?.pose)));
        parts.push(Vec::from_iter(joined.inspect(|&(at, pose)| poses[at] = Some(pose)).map(|(at, _)| at)));
    }
    let poses = relaxed(map, &links, poses.into_iter().flatten().collect());
    let mut edge = None;
    for part in parts {
        let pose = |station: usize| poses[part[0]].inv_mul(&poses[station]);
        let xs = || part.iter().map(|&station| pose(station).translation.x);
        let shift = edge.map_or(0.0, |edge| edge + MARGIN - xs().fold(0.0, f32::min));
        part.iter()
            .for_each(|&station| map.stations[station].laid = (Pose::translation(shift, 0.0) * pose(station)).into());
        edge = Some(shift + xs().fold(0.0, f32::max));
    }
    map.links.retain(|link| link.passing != Passing::Reckoned);
    let meetings = meetings(map, named);
    map.links.extend(meetings);
}

/// Lays the stations from the `first` on by their links to earlier ones, and moves no other. `None` if the first has none.
pub fn lay_beside(map: &mut Map, first: usize) -> Option<()> {
    let own = map.links.iter().rev().take_while(|link| link.from.max(link.to) >= first);
    let arriving = own.map(|link| if link.to > link.from { *link } else { link.reversed() });
    let by_station: HashMap<usize, Link> = arriving.map(|link| (link.to, link)).collect();
    for station in first..map.stations.len() {
        let link = by_station.get(&station).copied().or_else(|| map.onward(station.checked_sub(1)?))?;
        map.stations[station].laid = (map.stations[link.from].laid.pose() * link.offset.pose()).into();
    }
    Some(())
}

/// Headings first, and then places. Each is a linear problem once the poses are nearly right.
fn relaxed(map: &Map, links: &[Link], rough: Vec<Pose>) -> Vec<Pose> {
    let springs = Springs::of(map, links, HEADING_NOISE);
    let heading = |station: usize| rough[station].rotation.angle();
    let (turns, misfits) =
        springs.relax(|link| wrapped(heading(link.from) + link.offset.0[2] - heading(link.to)) as f32);
    let (by_scale, scale_misfits) =
        springs.relax(|link| if link.passing == Passing::Along { link.offset.0[2] } else { 0.0 });
    let weighed = &scale_misfits * &springs.weights;
    let scale = -weighed.dot(&misfits) / (weighed.dot(&scale_misfits) + TURN_SCALE_DOUBT.powi(-2));
    let turns = turns + scale * by_scale;
    let turned = |at: usize| Pose::new(rough[at].translation.vector, heading(at) + turns[at] as f32);

    let springs = Springs::of(map, links, PLACE_NOISE);
    let gap =
        |link: &Link| (turned(link.from) * link.offset.pose()).translation.vector - rough[link.to].translation.vector;
    let [xs, ys] = [0, 1].map(|axis| springs.relax(|link| gap(link)[axis]).0);
    (0..rough.len()).map(|at| Pose::translation(xs[at] as f32, ys[at] as f32) * turned(at)).collect()
}

/// From each original station, a link to the nearest one of each other stretch that passes through its spot, and
/// to any `named` one there.
fn meetings(map: &Map, named: &[usize]) -> Vec<Link> {
    let place = |station: usize| map.stations[station].laid.place();
    let cell = |station: usize| (place(station) / ONE_SPOT).map(|cells| cells.floor() as i32);
    let originals = Vec::from_iter((0..map.stations.len()).filter(|&station| map.is_original(station)));
    let mut grid: HashMap<Vector2<i32>, Vec<usize>> = HashMap::new();
    originals.iter().for_each(|&station| grid.entry(cell(station)).or_default().push(station));
    let meet = |&from: &usize| {
        let metres = |to: usize| (place(to) - place(from)).norm();
        let is_unseen = |to: usize| {
            wrapped(map.stations[to].laid.0[2] - map.stations[from].laid.0[2]).abs() > SAME_WAY
                || map.is_bare(from) && map.is_bare(to)
        };
        let cells =
            (-1..=1).flat_map(|x| (-1..=1).map(move |y| cell(from).zip_map(&Vector2::new(x, y), i32::saturating_add)));
        let stretch = map.around(from, ONE_STRETCH);
        let near = cells.filter_map(|cell| grid.get(&cell)).flatten().copied();
        let mut near =
            Vec::from_iter(near.filter(|&to| metres(to) <= ONE_SPOT && !stretch.contains(&to) && is_unseen(to)));
        near.sort_unstable();
        let nearer = |a: &usize, b: &usize| metres(*a).total_cmp(&metres(*b));
        let mut nearest =
            Vec::from_iter(near.chunk_by(|a, b| b - a <= 2).filter_map(|run| run.iter().copied().min_by(nearer)));
        nearest.sort_by(nearer);
        let named = named.iter().copied().filter(|&to| metres(to) <= ONE_SPOT && !stretch.contains(&to));
        Vec::from_iter(
            nearest.into_iter().take(MOST_MEETINGS).chain(named).map(|to| map.laid_link(from, to, Passing::Reckoned)),
        )
    };
    originals.iter().flat_map(meet).collect()
}
