//! Steering as a person did with a stick: their velocity in the recalled views, and a turn towards the way that they
//! faced there. Without that turn, small errors add up until the robot has left all that it was shown.

use serde::{Deserialize, Serialize};

use super::super::atlas::quantile;
use super::super::index::Index;
use super::shown::Shown;
use crate::core::{Motion, Velocity};
use crate::vision::Features;

/// How many recalled views have a say.
const VIEWS: usize = 8;
/// An error of heading is made good in one step and this many seconds. Any faster, and a late camera makes it weave.
const RECOVERY_SECONDS: f64 = 0.7;
/// How the picture moves when the robot turns is measured on this many steps,
const SAMPLE: usize = 200;
/// and counts only if turns and shifts correlate this well. A camera that looks down sees no shift.
const LEAST_CORRELATION: f64 = 0.4;
/// Turn rates this far apart, as a share of the fastest, are two plans, whose mean is neither.
const AGREEMENT: f64 = 0.35;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trail {
    /// Views in rising order, each with the axes of the velocity that was first driven from it.
    driven: Vec<(u32, [f64; 6])>,
    /// The turn rate for each unit of [`Index::sideways`].
    gain: f64,
    fastest_turn: f64,
}

impl Trail {
    pub fn of(steps: &[Shown], index: &Index) -> Self {
        // Short steps may share a view, whose features are those of the first.
        let stays = Vec::from_iter(steps.chunk_by(|a, b| a.view == b.view));
        let turns = stays.iter().step_by(stays.len().div_ceil(SAMPLE).max(1)).filter_map(|stay| {
            let shift = index.sideways(&index.marks_of(&*stay.last()?.next_features()?), stay[0].view)?;
            Some((stay.iter().map(|step| step.motion.velocity.angular_z * step.motion.seconds).sum(), shift))
        });
        let seconds = f64::from(quantile(steps.iter().map(|step| step.motion.seconds as f32), 0.5));
        let gain = -radians_per_shift(&Vec::from_iter(turns)) / (seconds + RECOVERY_SECONDS);
        let mut driven: Vec<_> = steps.iter().map(|step| (step.view, step.motion.velocity.axes())).collect();
        driven.sort_by_key(|(view, _)| *view);
        driven.dedup_by_key(|(view, _)| *view);
        let fastest_turn = steps.iter().map(|step| step.motion.velocity.angular_z.abs()).fold(0.0, f64::max);
        Self { driven, gain, fastest_turn }
    }

    pub fn is_valid(&self) -> bool {
        let numbers = self.driven.iter().flat_map(|(_, axes)| axes).chain([&self.gain, &self.fastest_turn]);
        numbers.into_iter().all(|&number| (number as f32).is_finite())
    }

    /// `weights` are the recalled views, the most alike first. `None` if none is on the trail.
    pub fn steer(&self, index: &Index, features: &Features, weights: &[(usize, f32)]) -> Option<Velocity> {
        let on_trail = weights.iter().filter_map(|&(view, weight)| {
            let at = self.driven.binary_search_by_key(&view, |(view, _)| *view as usize).ok()?;
            Some((self.driven[at], f64::from(weight)))
        });
        let marks = std::cell::LazyCell::new(|| index.marks_of(features));
        let corrected = on_trail.take(VIEWS).map(|((view, axes), weight)| {
            let mut velocity = Velocity::from_axes(axes);
            velocity.angular_z += self.gain * index.sideways(&marks, view).unwrap_or(0.0);
            (velocity, weight)
        });
        let mut plans: Vec<(Velocity, f64)> = corrected.collect();
        plans.sort_by(|a, b| a.0.angular_z.total_cmp(&b.0.angular_z));
        let mut below = plans.iter().map(|(_, weight)| weight).sum::<f64>() / 2.0;
        let &(median, _) = plans.iter().find(|(_, weight)| {
            below -= weight;
            below <= 0.0
        })?;
        let mut mean = Motion { velocity: median, seconds: 0.0 };
        for (velocity, weight) in plans {
            if (velocity.angular_z - median.angular_z).abs() <= AGREEMENT * self.fastest_turn {
                mean.add(velocity, weight);
            }
        }
        Some(mean.velocity)
    }
}

/// From pairs of a turn and the shift that came of it. Zero if the one does not explain the other.
fn radians_per_shift(turns: &[(f64, f64)]) -> f64 {
    let sum = |of: fn(&(f64, f64)) -> f64| turns.iter().map(of).sum::<f64>();
    let (turned, shifted, together) = (sum(|p| p.0 * p.0), sum(|p| p.1 * p.1), sum(|p| p.0 * p.1));
    if together.abs() > LEAST_CORRELATION * (turned * shifted).sqrt() { turned / together } else { 0.0 }
}
