//! What two views from known places say of the turn between them, and of how near each thing is.

use nalgebra::{Rotation3, Vector3};

use super::lens::Lens;
use super::map::Pose;
use super::pairing::{Pairs, pairs_between};
use crate::vision::{Change, Features, Thumbnail};

/// Before it is measured, a thing is taken to be about this near, give or take as much. Nothing is nearer than the last.
pub const USUAL_NEARNESS: f32 = 0.35;
const MOST_NEARNESS: f32 = 4.0;
/// A match is wrong if it is out by this many times the lens's noise.
const TOLERANCE: f32 = 2.0;
/// How far the turn of a step may be from the one commanded, in radians. A late camera makes it large.
pub const TURN_DOUBT: f32 = 0.35;
/// Two views with this many features each where they should overlap, and with no turn that enough matches agree on, are not one step apart.
const RICH: usize = 60;
/// The most that the robot rocks, in radians either way.
pub const MOST_NOD: f32 = 0.05;
/// The turn and the nod are refined by these strides in turn, in units of the noise.
const CLIMB: [f32; 8] = [2.0, 2.0, 1.0, 1.0, 0.5, 0.5, 0.25, 0.25];
/// Two views are from one spot if this share of their features fit a mere turn.
const SAME_SPOT: f32 = 0.3;
/// A turn is told from at least this many matches.
const FEWEST_MATCHES: f32 = 6.0;

/// One thing's directions from the first view and from the second.
pub struct Sighting([Vector3<f32>; 2]);

/// Sums of least squares for one thing's nearness, in units of the lens's noise.
#[derive(Clone, Copy, Default)]
pub struct Nearness {
    weight: f32,
    sum: f32,
}

impl Nearness {
    pub fn join(&mut self, other: Self) {
        (self.weight, self.sum) = (self.weight + other.weight, self.sum + other.sum);
    }

    /// With its standard error.
    pub fn estimate(self) -> (f32, f32) {
        let weight = self.weight + USUAL_NEARNESS.powi(-2);
        (((self.sum + 1.0 / USUAL_NEARNESS) / weight).clamp(0.0, MOST_NEARNESS), weight.sqrt().recip())
    }
}

pub fn sightings(lenses: [&Lens; 2], pairs: &Pairs) -> Vec<Sighting> {
    pairs
        .iter()
        .map(|(_, first, second)| Sighting([lenses[0].ray(first).vector(), lenses[1].ray(second).vector()]))
        .collect()
}

/// The second view's pose, as seen from the first.
#[derive(Clone, Copy)]
pub struct Baseline {
    pub step: Pose,
    /// How much further down it looks, in radians. A robot rocks as it starts and stops.
    pub nod: f32,
    rotation: Rotation3<f32>,
    noise: f32,
}

impl Baseline {
    fn new(lens: &Lens, step: Pose, nod: f32) -> Self {
        Self { step, nod, rotation: Rotation3::from_euler_angles(0.0, nod, step.rotation.angle()), noise: lens.noise() }
    }

    /// How much more it would have to turn and to nod, for a thing of the usual nearness to be seen so.
    fn shortfall(&self, Sighting([first, second]): &Sighting) -> (f32, f32) {
        let (expected, seen) =
            (first - USUAL_NEARNESS * self.step.translation.vector.push(0.0), self.rotation * second);
        (
            seen.xy().perp(&expected.xy()).atan2(seen.xy().dot(&expected.xy())),
            seen.z - expected.z / expected.xy().norm(),
        )
    }

    /// How near the thing is, and how well the sighting fits, from 0 to 1. `None` if it does not.
    pub fn measure(&self, Sighting([first, second]): &Sighting) -> Option<(Nearness, f32)> {
        // `first - nearness × offset` lies along the second ray.
        let second = self.rotation * second / self.noise;
        let (seen, per_nearness) = (first.cross(&second), self.step.translation.vector.push(0.0).cross(&second));
        let found = Nearness { weight: per_nearness.norm_squared(), sum: seen.dot(&per_nearness) };
        let misfit = (seen - found.estimate().0 * per_nearness).norm_squared() / TOLERANCE.powi(2);
        (misfit < 1.0).then_some((found, 1.0 - misfit))
    }
}

/// The step with its turn changed by about `reach` at most, and with a nod, to suit the sightings; and how many then fit.
/// It stays as it is if too few do.
pub fn best_baseline(lens: &Lens, sightings: &[Sighting], step: &Pose, reach: f32) -> (Baseline, f32) {
    let tried = |[turn, nod]: [f32; 2]| {
        let baseline = Baseline::new(
            lens,
            Pose::new(Pose::rotation(turn / 2.0) * step.translation.vector, step.rotation.angle() + turn),
            nod,
        );
        (
            [turn, nod],
            baseline,
            sightings.iter().filter_map(|sighting| Some(baseline.measure(sighting)?.1)).sum::<f32>(),
        )
    };
    let commanded = tried([0.0; 2]);
    let shortfalls = sightings.iter().map(|sighting| commanded.1.shortfall(sighting));
    let mut shortfalls =
        Vec::from_iter(shortfalls.filter(|(turn, nod)| turn.abs() <= reach + MOST_NOD && nod.abs() <= 2.0 * MOST_NOD));
    let crowd = densest(&mut shortfalls, |(turn, _)| *turn, 4.0 * TOLERANCE * lens.noise());
    let turn = crowd.get(crowd.len() / 2).map_or(0.0, |(turn, _)| *turn);
    let crowd = densest(crowd, |(_, nod)| *nod, 2.0 * TOLERANCE * lens.noise());
    let voted = tried([turn, crowd.get(crowd.len() / 2).map_or(0.0, |(_, nod)| *nod)]);
    let better = |best: (_, _, f32), other: (_, _, f32)| if other.2 > best.2 { other } else { best };
    let (_, baseline, support) = CLIMB.iter().fold(better(commanded, voted), |best, stride| {
        let ([turn, nod], stride) = (best.0, stride * lens.noise());
        [[turn - stride, nod], [turn + stride, nod], [turn, nod - stride], [turn, nod + stride]]
            .map(tried)
            .into_iter()
            .fold(best, better)
    });
    (if support >= FEWEST_MATCHES { baseline } else { commanded.1 }, support)
}

/// Sorts the items, and returns the most that lie within `width` of each other.
pub fn densest<T>(items: &mut [T], of: impl Fn(&T) -> f32, width: f32) -> &mut [T] {
    items.sort_unstable_by(|a, b| of(a).total_cmp(&of(b)));
    let mut end = 0;
    let spans = items.iter().enumerate().map(|(first, item)| {
        end = end.max(first);
        end += items[end..].iter().take_while(|other| of(other) <= of(item) + width).count();
        first..end
    });
    let span = spans.max_by_key(ExactSizeIterator::len).unwrap_or_default();
    &mut items[span]
}

/// What two views in a row say of the step between them.
pub enum Passage {
    /// With its turn as they show it.
    Seen(Pose),
    /// They show too little.
    Unknown,
    /// The robot was carried, or something came between.
    Broken,
}

pub fn passage(lens: &Lens, before: &Features, after: &Features, step: &Pose) -> Passage {
    let (seen, support) = best_baseline(lens, &sightings([lens; 2], &pairs_between(before, after)), step, TURN_DOUBT);
    let shared = |view: &Features, turn: f32| {
        view.keypoints().iter().filter(|point| (lens.ray(point).bearing - turn).abs() < lens.field() / 2.0).count()
    };
    let turn = step.rotation.angle();
    let should_overlap = shared(before, turn).min(shared(after, -turn)) >= RICH && turn.abs() < lens.field() / 2.0;
    match support {
        FEWEST_MATCHES.. => Passage::Seen(seen.step),
        _ if should_overlap => Passage::Broken,
        _ => Passage::Unknown,
    }
}

/// The turn between two views, if they were taken from one spot. Far things would agree from anywhere near, so it asks
/// for more than [`passage`] does.
pub fn same_spot(lens: &Lens, before: &Features, after: &Features) -> Option<Pose> {
    let sightings = sightings([lens; 2], &pairs_between(before, after));
    let (seen, support) = best_baseline(lens, &sightings, &Pose::identity(), TURN_DOUBT);
    let enough = (SAME_SPOT * before.len().max(after.len()) as f32).max(2.0 * FEWEST_MATCHES);
    (support >= enough || Thumbnail::change(before, after).is_some_and(|change| change < Change::Clear))
        .then_some(seen.step)
}
