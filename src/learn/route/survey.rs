//! Makes a route of a drive. It needs no calibration: the drive's own turns give the focal length, and the way that
//! things stream past gives the camera's tilt.

use rayon::prelude::*;

use super::lens::Lens;
use super::map::{Landmark, Pose, Route, Station, displacement, effort};
use super::pairing::{Pairs, pairs_between};
use super::parallax::{Baseline, Nearness, TURN_DOUBT, best_baseline, sightings};
use crate::core::Motion;
use crate::vision::{Features, Keypoint};

/// Views are kept at least this many metres apart, or this many radians.
const SPACING: (f32, f32) = (0.09, 0.12);
/// A view's things are ranged from the views this many before and after it.
const RANGING: [usize; 3] = [2, 4, 8];
/// How far the sum of several measured turns may be out, in radians.
const CHAIN_DOUBT: f32 = 0.03;
/// Turns are compared over this many views, within which a late camera has caught up.
const CALIBRATION_SPAN: usize = 8;
/// The usual focal length counts as much as one turn of this many radians.
const USUAL_TURN: f32 = 0.2;
/// The robot is level on average, over this many views on either side.
const LEVELLING: usize = 10;
/// Tilts are tried coarsely and then finely: so many each way, so many degrees apart.
const TILT_SEARCHES: [(i8, f32); 2] = [(15, 3.0), (4, 0.5)];
/// Lenses are compared on this many pairs of views that turn, and as many others.
const SAMPLE: usize = 16;
/// A drive makes a route only if this share of its matches fit its motion. They do not if the world jumps from one
/// picture to the next.
const LEAST_FIT: f32 = 0.4;
/// Nor may it seem to turn more than it was told to, by this many radians for each metre, as it does to a side camera.
const MOST_VEER: f32 = 0.25;

/// The views that are kept of a drive, each with the commanded step to the next, or at last to the goal.
pub struct Drive<'a> {
    views: Vec<(&'a Features, Pose)>,
}

impl<'a> Drive<'a> {
    pub fn of(steps: impl Iterator<Item = (&'a Features, Motion)>) -> Self {
        let mut views: Vec<(&Features, Pose)> = Vec::new();
        for (features, motion) in steps {
            match views.last_mut() {
                Some((_, step))
                    if step.translation.vector.norm() < SPACING.0 && step.rotation.angle().abs() < SPACING.1 =>
                {
                    *step *= displacement(motion);
                }
                _ => views.push((features, displacement(motion))),
            }
        }
        Self { views }
    }

    fn pairs(&self, first: usize, second: usize) -> Pairs<'a> {
        pairs_between(self.views[first].0, self.views[second].0)
    }

    /// For each view but the last, the pairs with the next.
    fn neighbours(&self) -> Vec<Pairs<'a>> {
        (1..self.views.len()).into_par_iter().map(|view| self.pairs(view - 1, view)).collect()
    }

    /// How far it travelled, in metres.
    pub fn length(&self) -> f32 {
        self.views.iter().map(|(_, step)| step.translation.vector.norm()).sum()
    }

    /// The lens that suits it best.
    pub fn calibrate(&self, centre: [f32; 2]) -> Lens {
        let neighbours = self.neighbours();
        let mut lens = (0..3).fold(Lens::usual(centre), |lens, _| self.focused(lens, &neighbours));
        for (most, degrees) in TILT_SEARCHES {
            // The least change comes first, and wins a tie.
            let changes = (0..=most).flat_map(|at| [at, -at]).map(|at| (f32::from(at) * degrees).to_radians());
            lens =
                self.best_of(changes.map(|change| Lens { tilt: lens.tilt + change, ..lens }).collect()).unwrap_or(lens);
            lens = self.focused(lens, &neighbours);
        }
        lens
    }

    fn focused(&self, lens: Lens, neighbours: &[Pairs]) -> Lens {
        let turns = neighbours.iter().zip(&self.views).map(|(pairs, (_, step))| {
            let mut shifts = Vec::from_iter(pairs.iter().map(|(_, a, b)| lens.ray(a).bearing - lens.ray(b).bearing));
            shifts.sort_by(f32::total_cmp);
            let commanded = step.rotation.angle();
            (commanded, if shifts.len() < CALIBRATION_SPAN { commanded } else { shifts[shifts.len() / 2] })
        });
        let (mut together, mut commanded) = (USUAL_TURN.powi(2), USUAL_TURN.powi(2));
        for span in Vec::from_iter(turns).windows(CALIBRATION_SPAN.min(neighbours.len()).max(1)) {
            let sums = span.iter().fold((0.0, 0.0), |sums, turn| (sums.0 + turn.0, sums.1 + turn.1));
            together += sums.0 * sums.1 / span.len() as f32;
            commanded += sums.0 * sums.0 / span.len() as f32;
        }
        Lens { focal_length: lens.focal_length * (together / commanded).clamp(0.5, 2.0), ..lens }
    }

    /// Of some `lenses`, the one with which most matches fit. The first wins a tie.
    fn best_of(&self, lenses: Vec<Lens>) -> Option<Lens> {
        // A tilted camera's picture rolls as the robot turns, and streams from off its middle as the robot drives.
        let turning = Vec::from_iter(
            (0..self.views.len()).filter(|&view| self.views[view].1.rotation.angle().abs() >= SPACING.1),
        );
        let spread = |views: Vec<usize>, apart: usize| {
            let stride = views.len().div_ceil(SAMPLE).max(1);
            views.into_iter().step_by(stride).map(move |first| first..first + apart)
        };
        let spans = spread(turning, 1).chain(spread(Vec::from_iter(0..self.views.len()), RANGING[1]));
        let sample = Vec::from_iter(spans.filter(|span| span.end < self.views.len()).map(|span| {
            let step = self.views[span.clone()].iter().fold(Pose::identity(), |so_far, (_, step)| so_far * step);
            (self.pairs(span.start, span.end), step)
        }));
        let support = |lens: Lens| {
            let each = sample
                .iter()
                .map(|(pairs, step)| best_baseline(&lens, &sightings([&lens; 2], pairs), step, TURN_DOUBT / 2.0).1);
            (each.sum::<f32>(), lens)
        };
        let supports: Vec<(f32, Lens)> = lenses.into_par_iter().map(support).collect();
        supports.into_iter().rev().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, lens)| lens)
    }

    /// `None` if its pictures do not bear out its motion.
    pub fn survey(&self, lens: &Lens) -> Option<Route> {
        let neighbours = self.neighbours();
        let measure = |(pairs, (_, step)): (&Pairs, &(_, Pose))| {
            best_baseline(lens, &sightings([lens; 2], pairs), step, TURN_DOUBT)
        };
        let steps: Vec<(Baseline, f32)> = neighbours.par_iter().zip(&self.views).map(measure).collect();
        let fitting: f32 = steps.iter().map(|(_, support)| support).sum();
        let excess = steps
            .iter()
            .zip(&self.views)
            .map(|((seen, _), (_, commanded))| commanded.rotation.angle_to(&seen.step.rotation));
        let veers = excess.sum::<f32>().abs()
            > TURN_DOUBT + MOST_VEER * self.views.iter().map(|(_, step)| effort(step)).sum::<f32>();
        if veers || fitting <= LEAST_FIT * neighbours.iter().map(Vec::len).sum::<usize>() as f32 {
            return None;
        }
        let lenses = rocked(lens, steps.iter().map(|(baseline, _)| baseline.nod));
        let steps = steps.iter().map(|(baseline, _)| &baseline.step).chain(self.views.last().map(|(_, step)| step));
        let mut chain = vec![(Pose::identity(), 0.0)];
        chain.extend(steps.scan(chain[0], |(pose, along), step| {
            (*pose, *along) = (*pose * step, *along + effort(step));
            Some((*pose, *along))
        }));
        let station = |(view, &(pose, along)): (usize, &(Pose, f32))| {
            let (landmarks, rows): (Vec<_>, Vec<_>) = self.landmarks(&lenses, view, &chain).into_iter().unzip();
            let coordinates = [pose.translation.x, pose.translation.y, pose.rotation.angle()];
            Station { coordinates, along, landmarks, descriptors: rows.concat() }
        };
        Some(Route { stations: chain.par_iter().enumerate().map(station).collect() })
    }

    /// The things in a view that another view has seen too, each with its descriptor.
    fn landmarks(&self, lenses: &[Lens], view: usize, chain: &[(Pose, f32)]) -> Vec<(Landmark, &'a [u8])> {
        let Some(&(features, _)) = self.views.get(view) else { return Vec::new() };
        let lens = &lenses[view];
        let mut found: Vec<Option<Nearness>> = vec![None; features.len()];
        let others = [1].iter().chain(&RANGING).flat_map(|&apart| [view.wrapping_sub(apart), view + apart]);
        for other in others.filter(|&other| other < self.views.len()) {
            let pairs = self.pairs(view, other);
            let (sightings, step) = (sightings([lens, &lenses[other]], &pairs), chain[view].0.inv_mul(&chain[other].0));
            let baseline = best_baseline(lens, &sightings, &step, CHAIN_DOUBT).0;
            for ((own, ..), sighting) in pairs.iter().zip(&sightings) {
                baseline
                    .measure(sighting)
                    .into_iter()
                    .for_each(|(nearness, _)| found[*own].get_or_insert_default().join(nearness));
            }
        }
        let landmark = |((found, point), row): ((Option<Nearness>, &Keypoint), _)| {
            let (nearness, doubt) = found?.estimate();
            Some((Landmark { ray: lens.ray(point), nearness, doubt, angle: point.angle }, row))
        };
        found.into_iter().zip(features.keypoints()).zip(features.rows()).filter_map(landmark).collect()
    }
}

/// The lens as it was tilted in each view, from the nods between them.
fn rocked(lens: &Lens, nods: impl Iterator<Item = f32>) -> Vec<Lens> {
    let sums = Vec::from_iter([0.0].into_iter().chain(nods).scan(0.0, |sum, nod| {
        *sum += nod;
        Some(*sum)
    }));
    let tilted = |(view, sum): (usize, &f32)| {
        let around = &sums[view.saturating_sub(LEVELLING)..sums.len().min(view + LEVELLING + 1)];
        Lens { tilt: lens.tilt + sum - around.iter().sum::<f32>() / around.len() as f32, ..*lens }
    };
    sums.iter().enumerate().map(tilted).collect()
}
