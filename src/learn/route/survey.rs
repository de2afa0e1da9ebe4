//! Measures a drive: its true turns, and how far off the things in its views are.

use std::sync::Arc;

use rayon::prelude::*;

use super::lens::Lens;
use super::map::{Landmark, Pose, View, displacement, effort};
use super::pairing::{Pairs, pairs_between};
use super::parallax::{Baseline, Nearness, TURN_DOUBT, best_baseline, sightings};
use crate::core::Motion;
use crate::store::{Experience, FrameId};
use crate::vision::{Features, Keypoint};

/// Views are kept at least this many metres apart, or this many radians.
pub const SPACING: (f32, f32) = (0.09, 0.12);
/// A view's things are ranged from the views this many before and after it.
pub const RANGING: [usize; 3] = [2, 4, 8];
/// How far the sum of several measured turns may be out, in radians.
const CHAIN_DOUBT: f32 = 0.03;
/// The robot is level on average, over this many views on either side.
const LEVELLING: usize = 10;
/// A drive makes a route only if this share of its matches fit its motion. They do not if the world jumps from one
/// picture to the next.
const LEAST_FIT: f32 = 0.4;
/// Nor may it seem to turn more than it was told to, by this many radians for each metre, as it does to a side camera.
const MOST_VEER: f32 = 0.25;

/// The views that are kept of a drive, each with the commanded step to the next, or at last to its end.
pub struct Drive<'a> {
    experience: &'a Experience,
    pub views: Vec<(FrameId, Pose)>,
    /// How many steps came before each.
    pub steps_before: Vec<usize>,
}

/// A drive whose pictures bear out its motion.
pub struct Survey<'a> {
    pub drive: &'a Drive<'a>,
    lenses: Vec<Lens>,
    /// Of each view, and then of the drive's end.
    pub poses: Vec<Pose>,
}

impl<'a> Drive<'a> {
    pub fn of(experience: &'a Experience, steps: impl Iterator<Item = (FrameId, Motion)>) -> Self {
        let mut views: Vec<(FrameId, Pose)> = Vec::new();
        let mut steps_before = Vec::new();
        for (before, (frame, motion)) in steps.enumerate() {
            match views.last_mut() {
                Some((_, step))
                    if step.translation.vector.norm() < SPACING.0 && step.rotation.angle().abs() < SPACING.1 =>
                {
                    *step *= displacement(motion);
                }
                _ => {
                    views.push((frame, displacement(motion)));
                    steps_before.push(before);
                }
            }
        }
        Self { experience, views, steps_before }
    }

    pub fn features(&self, view: usize) -> Arc<Features> {
        self.experience.frame(self.views[view].0)
    }

    pub fn pairs(&self, first: usize, second: usize) -> Pairs {
        pairs_between(&self.features(first), &self.features(second))
    }

    /// For each view but the last, the pairs with the next.
    pub fn neighbours(&self) -> impl IndexedParallelIterator<Item = Pairs> {
        (1..self.views.len()).into_par_iter().map(|view| self.pairs(view - 1, view))
    }

    /// How far it travelled, in metres.
    pub fn length(&self) -> f32 {
        self.views.iter().map(|(_, step)| step.translation.vector.norm()).sum()
    }

    /// Likewise, with turning counted in.
    pub fn effort(&self) -> f32 {
        self.views.iter().map(|(_, step)| effort(step)).sum()
    }

    /// `None` if its pictures do not bear out its motion.
    pub fn survey(&'a self, lens: &Lens) -> Option<Survey<'a>> {
        let measure = |(pairs, (_, step)): (Pairs, &(_, Pose))| {
            (best_baseline(lens, &sightings([lens; 2], &pairs), step, TURN_DOUBT), pairs.len())
        };
        let (steps, matches): (Vec<(Baseline, f32)>, Vec<usize>) =
            self.neighbours().zip(&self.views).map(measure).unzip();
        let fitting: f32 = steps.iter().map(|(_, support)| support).sum();
        let excess = steps
            .iter()
            .zip(&self.views)
            .map(|((seen, _), (_, commanded))| commanded.rotation.angle_to(&seen.step.rotation));
        let veers = excess.sum::<f32>().abs() > TURN_DOUBT + MOST_VEER * self.effort();
        if veers || fitting <= LEAST_FIT * matches.iter().sum::<usize>() as f32 {
            return None;
        }
        let lenses = rocked(lens, steps.iter().map(|(baseline, _)| baseline.nod));
        let steps = steps.iter().map(|(baseline, _)| &baseline.step).chain(self.views.last().map(|(_, step)| step));
        let mut poses = vec![Pose::identity()];
        steps.for_each(|step| poses.push(poses[poses.len() - 1] * step));
        Some(Survey { drive: self, lenses, poses })
    }
}

impl Survey<'_> {
    /// The things in a view that another view has seen too, as the view of that `station`.
    pub fn ranged(&self, view: usize, station: usize) -> View {
        let (features, lens) = (self.drive.features(view), &self.lenses[view]);
        let others = [1].iter().chain(&RANGING).flat_map(|&apart| [view.wrapping_sub(apart), view + apart]);
        let measures = |other: usize| {
            let (pairs, step) = (self.drive.pairs(view, other), self.poses[view].inv_mul(&self.poses[other]));
            let sightings = sightings([lens, &self.lenses[other]], &pairs);
            let baseline = best_baseline(lens, &sightings, &step, CHAIN_DOUBT).0;
            let measure = |((own, ..), sighting): (&(usize, _, _), _)| Some((*own, baseline.measure(sighting)?.0));
            Vec::from_iter(pairs.iter().zip(&sightings).filter_map(measure))
        };
        let others = Vec::from_iter(others.filter(|&other| other < self.drive.views.len()));
        let mut found: Vec<Option<Nearness>> = vec![None; features.len()];
        for (own, nearness) in others.into_par_iter().flat_map_iter(measures).collect::<Vec<_>>() {
            found[own].get_or_insert_default().join(nearness);
        }
        let landmark = |((found, point), row): ((Option<Nearness>, &Keypoint), _)| {
            let (nearness, doubt) = found?.estimate();
            Some((Landmark { ray: lens.ray(point), nearness, doubt, angle: point.angle }, row))
        };
        let (landmarks, rows): (Vec<_>, Vec<&[u8]>) =
            found.into_iter().zip(features.keypoints()).zip(features.rows()).filter_map(landmark).unzip();
        View { station, landmarks: landmarks.into(), descriptors: rows.concat().into(), passes: 0, failures: 0 }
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
