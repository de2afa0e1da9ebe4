//! Cuts an experience into drives: stretches of steps that follow on from each other.

use std::ops::Range;

use super::lens::Lens;
use super::map::Pose;
use super::parallax::{Passage, passage};
use super::survey::Drive;
use crate::core::Verdict;
use crate::store::{Experience, Interaction, Trace};

/// A drive, and what came of it.
pub struct Outing<'a> {
    pub drive: Drive<'a>,
    pub steps: Range<usize>,
    /// A person drove all of it.
    pub demonstrated: bool,
    pub verdict: Option<Verdict>,
    /// How long a step lasted, on average.
    pub seconds: f64,
}

/// Of those `steps` whose motion is known, and in order. A pause or a lost frame breaks the chain of steps, but the robot
/// is still where it was. With `by_episode`, no drive outlasts its episode.
pub fn outings<'a>(
    experience: &'a Experience,
    steps: impl Iterator<Item = usize>,
    lens: &Lens,
    by_episode: bool,
) -> Vec<Outing<'a>> {
    let traced =
        Vec::from_iter(steps.filter_map(|at| Some((at, &experience.interactions()[at], experience.trace(at)?))));
    let follows = |step: &Interaction, following: &Interaction, same_episode: bool| {
        let is_near = |next| match passage(
            lens,
            &experience.frame(next),
            &experience.frame(following.frame),
            &Pose::identity(),
        ) {
            Passage::Seen(_) => true,
            Passage::Unknown => same_episode,
            Passage::Broken => false,
        };
        (same_episode || !by_episode) && step.next.is_some_and(|next| next == following.frame || is_near(next))
    };
    let drives = traced.chunk_by(|a, b| follows(a.1, b.1, a.2.episode == b.2.episode && a.0 + 1 == b.0));
    let outing = |steps: &[(usize, &Interaction, Trace)]| {
        let (first, last) = (steps.first()?, steps.last()?);
        Some(Outing {
            drive: Drive::of(experience, steps.iter().map(|(_, step, trace)| (step.frame, trace.motion))),
            steps: first.0..last.0 + 1,
            demonstrated: steps.iter().all(|(_, step, _)| step.demonstrated),
            verdict: last.1.outcome().verdict,
            seconds: steps.iter().map(|(.., trace)| trace.motion.seconds).sum::<f64>() / steps.len() as f64,
        })
    };
    drives.filter_map(outing).collect()
}
