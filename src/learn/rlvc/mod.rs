//! Reinforcement Learning of Visual Classes (Jodogne and Piater, 2005): a tree of "is this feature in the
//! image?" tests, refined wherever the Bellman residuals of a class vary. This file is the loop of section 3.5.

mod candidates;
mod classifier;
mod mapped;
mod policy;
mod prune;
mod settings;
mod shrink;
mod split;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::Arc;

use candidates::Candidates;
use classifier::Classifier;
use mapped::MappedMdp;
pub use policy::{Class, Node, RlvcPolicy};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
pub use settings::{RlvcSettings, SplitRule};
use split::{Sample, Splitter};

use super::{Iteration, LearnError, Learner, ValueFunction};
use crate::store::{Experience, Interaction};

pub struct Rlvc {
    settings: RlvcSettings,
    discount: f64,
    seed: u64,
    rng: ChaCha8Rng,
    candidates: Candidates,
    classifier: Classifier,
}

impl Rlvc {
    pub fn new(settings: &RlvcSettings, discount: f64, seed: u64) -> Self {
        Self {
            settings: settings.clone(),
            discount,
            seed,
            rng: ChaCha8Rng::seed_from_u64(seed),
            candidates: Candidates::default(),
            classifier: Classifier::default(),
        }
    }

    /// As [`Learner::refine`], with the policy's own type.
    pub fn learn(
        &mut self,
        experience: &Experience,
        watch: &mut dyn FnMut(Iteration),
    ) -> Result<RlvcPolicy, LearnError> {
        if experience.interactions().is_empty() {
            return Err(LearnError::NoInteractions);
        }
        if self.candidates.are_outgrown_by(experience) {
            self.candidates = Candidates::draw(experience, &self.settings, &mut self.rng);
            self.classifier = Classifier::single_class(&self.candidates);
        } else {
            self.candidates.extend(experience, &mut self.rng);
            self.classifier.admit(&self.candidates);
        }
        let model = self.remove_aliasing(experience, watch);
        Ok(self.policy(&model))
    }

    /// Steps 2 to 4: solve the mapped MDP and split its aliased classes, until none is left.
    fn remove_aliasing(&mut self, experience: &Experience, watch: &mut dyn FnMut(Iteration)) -> MappedMdp {
        let mut settled = BTreeSet::new();
        let mut frame_values = vec![0.0; experience.frame_count()];
        let mut number = 0;
        loop {
            let model = MappedMdp::solve(experience, &self.classifier, self.discount, &frame_values);
            frame_values = model.frame_values(&self.classifier);
            number += 1;
            watch(Iteration {
                number,
                summary: format!("{} classes", self.classifier.class_count()),
                policy: &|| Arc::new(self.policy(&model)),
            });
            // A class that showed no aliasing is looked at again only when the others have none either.
            if !self.split_classes(experience, &frame_values, &mut settled) {
                settled.clear();
                if !self.split_classes(experience, &frame_values, &mut settled) {
                    return model;
                }
            }
        }
    }

    /// Step 3, for the classes not yet `settled`. Returns whether any was split.
    fn split_classes(&mut self, experience: &Experience, frame_values: &[f64], settled: &mut BTreeSet<usize>) -> bool {
        let target = |step: &Interaction| step.reward + self.discount * step.next.map_or(0.0, |id| frame_values[id.0]);
        let mut samples = vec![Vec::new(); self.classifier.class_count()];
        let mut largest = 0.0_f64;
        for step in experience.interactions() {
            largest = largest.max(target(step).abs());
            let class = self.classifier.class_of(step.frame);
            if !settled.contains(&class) {
                samples[class].push(Sample { frame: step.frame, action: step.action, target: target(step) });
            }
        }
        let splitter = Splitter { settings: &self.settings, candidates: &self.candidates, largest_target: largest };
        let features: Vec<Option<usize>> = samples
            .into_par_iter()
            .enumerate()
            .map(|(class, samples)| splitter.distinctive_feature(samples, self.seed ^ ((class as u64) << 32)))
            .collect();
        settled.extend((0..features.len()).filter(|&class| features[class].is_none()));
        self.classifier.split(&features, &self.candidates);
        features.iter().any(Option::is_some)
    }

    fn policy(&self, model: &MappedMdp) -> RlvcPolicy {
        let classes = shrink::shrunk_classes(self.classifier.nodes(), &model.estimates(), self.settings.shrinkage);
        let (classes, merged_into) = match self.settings.prune {
            true => prune::merge_alike(classes, self.settings.merge_tolerance),
            false => (classes, (0..self.classifier.class_count()).collect()),
        };
        let nodes = prune::needed_tests(self.classifier.nodes(), &merged_into, |id| self.candidates.descriptor(id));
        let (width, squared_radius) = (self.candidates.width(), self.candidates.squared_radius());
        RlvcPolicy { width, squared_radius, nodes, classes, mean_values: shrink::values_for_acting(&model.means()) }
    }
}

impl Learner for Rlvc {
    fn refine(
        &mut self,
        experience: &Experience,
        watch: &mut dyn FnMut(Iteration),
    ) -> Result<Arc<dyn ValueFunction>, LearnError> {
        Ok(Arc::new(self.learn(experience, watch)?))
    }
}
