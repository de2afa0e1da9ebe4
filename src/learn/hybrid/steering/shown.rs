//! The steps that a person steered and that are worth imitating.

use std::sync::Arc;

use super::super::numbering::Numbering;
use crate::core::Motion;
use crate::store::{Experience, FrameId};
use crate::vision::Features;

/// So many seconds before a failure are not to be imitated.
const BLAME_SECONDS: f64 = 3.0;
/// The driving is cut into this many stretches, of which these are held out,
const STRETCHES: usize = 10;
const HELD_OUT: [usize; 2] = [2, 7];
/// with this share of a stretch on either side, which shows almost the same views.
const MARGIN: f64 = 0.1;

#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub view: u32,
    pub motion: Motion,
    experience: &'a Experience,
    frame: FrameId,
    next: Option<FrameId>,
}

impl<'a> Shown<'a> {
    /// With the views of the other steps, which led to failure, in rising order.
    pub fn all(experience: &'a Experience, numbering: &Numbering) -> (Vec<Self>, Vec<u32>) {
        let (mut blame, mut later, mut all, mut blamed) = (0.0, None, Vec::new(), Vec::new());
        for (step, motion) in experience.steered().rev() {
            let step = experience.interactions()[step];
            blame = match step.next {
                None if !step.outcome().is_success() => BLAME_SECONDS,
                next if next.is_some() && next == later => blame - motion.seconds,
                _ => 0.0,
            };
            later = Some(step.frame);
            let view = numbering.of_frame[step.frame.0] as u32;
            if blame > 0.0 {
                // A view that only stands in for this one is not to blame.
                blamed.extend((!numbering.is_merged[step.frame.0]).then_some(view));
            } else {
                all.push(Self { view, motion, experience, frame: step.frame, next: step.next });
            }
        }
        all.reverse();
        blamed.sort_unstable();
        blamed.dedup();
        (all, blamed)
    }

    pub fn features(&self) -> Arc<Features> {
        self.experience.frame(self.frame)
    }

    pub fn next_features(&self) -> Option<Arc<Features>> {
        Some(self.experience.frame(self.next?))
    }

    /// The steps to learn from, those to test on, and those in between.
    pub fn split(steps: &[Self]) -> [Vec<Self>; 3] {
        let mut parts = [const { Vec::new() }; 3];
        for (place, step) in steps.iter().enumerate() {
            let along = (STRETCHES * place) as f64 / steps.len() as f64;
            let near = |reach: f64| HELD_OUT.iter().any(|&held| (along - held as f64 - 0.5).abs() < reach);
            parts[if near(0.5) { 1 } else { 2 * usize::from(near(0.5 + MARGIN)) }].push(*step);
        }
        parts
    }
}
