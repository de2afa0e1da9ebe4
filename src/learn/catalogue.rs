//! The learners that a user can choose among, and their settings.

use std::sync::Arc;

use super::hybrid::{Hybrid, HybridSettings};
use super::rlvc::{Rlvc, RlvcSettings};
use super::vapi::{Vapi, VapiSettings};
use super::{Algorithm, Learner};
use crate::core::Actions;
use crate::core::parameters::parameters;
use crate::forest::{Grower, Threads};

parameters! {
    pub struct LearnSettings {
        /// The learner. docs/algorithms.md says which to choose.
        algorithm: Algorithm = Algorithm::Hybrid;
        /// What a reward is worth for each step that it is delayed. Use about 1 - 1 / (steps to the goal).
        discount: f64 = 0.95, within(0, 0.999);
        rlvc: RlvcSettings = RlvcSettings::default();
        vapi: VapiSettings = VapiSettings::default();
        hybrid: HybridSettings = HybridSettings::default();
    }
}

impl LearnSettings {
    /// A learner of the default actions, that grows its forests on this machine.
    pub fn new_learner(&self, seed: u64) -> Box<dyn Learner> {
        self.new_learner_with(&Actions::default(), seed, Arc::new(Threads))
    }

    /// A learner that asks `grower` for its forests.
    pub fn new_learner_with(&self, actions: &Actions, seed: u64, grower: Arc<dyn Grower>) -> Box<dyn Learner> {
        match self.algorithm {
            Algorithm::Rlvc => Box::new(Rlvc::new(&self.rlvc, self.discount, seed)),
            Algorithm::Vapi => Box::new(Vapi::new(&self.vapi, self.discount, seed, grower)),
            Algorithm::Hybrid => Box::new(Hybrid::new(&self.hybrid, actions, self.discount, seed, grower)),
        }
    }
}
