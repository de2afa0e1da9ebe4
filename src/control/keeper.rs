//! When the node saves its policy. The steps are safe in the database, and a policy that lacks the latest is quickly
//! brought up to date, so a large one need not be written after each episode.

use std::sync::Arc;
use std::time::Instant;

use super::save_policy;
use crate::learn::{Policy, Trainer};
use crate::store::{KeptPolicy, Policies, RunError};

/// Saving is put off while it would take more than this share of the time,
const SAVING_SHARE: f64 = 0.05;
/// and in a run of over so many steps, until it has grown by this share of the rest. A card wears out with writing.
const SMALL_RUN: usize = 1000;
const SAVING_GROWTH: f64 = 0.02;
/// A saved policy joins the earlier ones once the run has grown by this factor.
const KEEP_GROWTH: f64 = 1.2;

/// The trainer's latest policy.
pub(super) struct Unsaved {
    pub policy: Arc<Policy>,
    pub steps: usize,
    pub digest: u64,
}

pub(super) struct Keeper {
    policies: Policies,
    pub unsaved: Option<Unsaved>,
    /// Those of the policy on the disk, if a trainer can go on from it.
    saved_steps: usize,
    next_save: Instant,
}

impl Keeper {
    pub fn new(policies: Policies, saved_steps: usize) -> Self {
        Self { policies, unsaved: None, saved_steps, next_save: Instant::now() }
    }

    pub fn save(&mut self, trainer: &Trainer, at_once: bool) -> Result<(), RunError> {
        let began = Instant::now();
        let wanted = self.saved_steps as f64 + SAVING_GROWTH * self.saved_steps.saturating_sub(SMALL_RUN) as f64;
        let is_due = |unsaved: &mut Unsaved| at_once || began >= self.next_save && unsaved.steps as f64 >= wanted;
        let Some(Unsaved { policy, steps, digest }) = self.unsaved.take_if(is_due) else { return Ok(()) };
        let is_like = |kept: &KeptPolicy| {
            kept.algorithm == policy.algorithm().name() && (steps as f64) < kept.interactions as f64 * KEEP_GROWTH
        };
        let is_new = !self.policies.kept().last().is_some_and(is_like);
        let mut policy = Policy::clone(&policy);
        policy.bookmark = trainer.bookmark(steps, digest);
        save_policy(&self.policies, &policy, is_new.then_some(steps as u64))?;
        self.saved_steps = if policy.bookmark.is_some() { steps } else { 0 };
        self.next_save = began + began.elapsed().div_f64(SAVING_SHARE);
        Ok(())
    }
}
