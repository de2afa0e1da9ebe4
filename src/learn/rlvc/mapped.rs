//! The mapped MDP of section 3.3: the interactions seen through the classifier, with relative frequencies for
//! probabilities, and its optimal Q function by value iteration.

use super::Class;
use super::classifier::Classifier;
use crate::experience::Experience;

/// Value iteration ends when no value moves by more than this share of the largest.
const PRECISION: f64 = 1e-7;
const MAX_SWEEPS: usize = 2000;

/// What followed one action in one class.
#[derive(Clone, Default)]
struct Outcomes {
    /// η(V, a).
    tries: u32,
    total_reward: f64,
    /// Each next class, and how often it came. Steps that terminated are left out.
    next: Vec<(usize, u32)>,
}

pub struct MappedMdp {
    action_count: usize,
    discount: f64,
    /// Class by class, then action by action.
    outcomes: Vec<Outcomes>,
    class_values: Vec<f64>,
}

impl MappedMdp {
    /// Starts from `frame_values`, those of the previous classifier.
    pub fn solve(experience: &Experience, classifier: &Classifier, discount: f64, frame_values: &[f64]) -> Self {
        let action_count = experience.action_count();
        let mut outcomes = vec![Outcomes::default(); classifier.class_count() * action_count];
        let mut transitions = Vec::with_capacity(experience.interactions().len());
        for step in experience.interactions() {
            let pair = classifier.class_of(step.frame) * action_count + step.action.0;
            outcomes[pair].tries += 1;
            outcomes[pair].total_reward += step.reward;
            transitions.extend(step.next.map(|next| (pair, classifier.class_of(next))));
        }
        transitions.sort_unstable();
        for same in transitions.chunk_by(|a, b| a == b) {
            outcomes[same[0].0].next.push((same[0].1, same.len() as u32));
        }
        let mut class_values = vec![0.0; classifier.class_count()];
        for (&class, &value) in classifier.frame_classes().iter().zip(frame_values) {
            class_values[class] = value;
        }
        let mut model = Self { action_count, discount, outcomes, class_values };
        model.iterate_values();
        model
    }

    fn iterate_values(&mut self) {
        for _ in 0..MAX_SWEEPS {
            let (mut change, mut largest) = (0.0_f64, 0.0_f64);
            for class in 0..self.class_values.len() {
                let value = self.action_values(class).flatten().reduce(f64::max).unwrap_or(0.0);
                change = change.max((value - self.class_values[class]).abs());
                largest = largest.max(value.abs());
                self.class_values[class] = value;
            }
            if change <= PRECISION * largest {
                return;
            }
        }
    }

    fn outcomes_in(&self, class: usize) -> &[Outcomes] {
        &self.outcomes[class * self.action_count..][..self.action_count]
    }

    fn total_return(&self, outcomes: &Outcomes) -> f64 {
        let later: f64 = outcomes.next.iter().map(|&(class, count)| f64::from(count) * self.class_values[class]).sum();
        outcomes.total_reward + self.discount * later
    }

    /// Equation 1. An action never tried in the class has no value: counting it as zero would make it the
    /// favourite wherever rewards are negative.
    fn action_values(&self, class: usize) -> impl Iterator<Item = Option<f64>> {
        let value = |outcomes: &Outcomes| self.total_return(outcomes) / f64::from(outcomes.tries);
        self.outcomes_in(class).iter().map(move |outcomes| (outcomes.tries > 0).then(|| value(outcomes)))
    }

    pub fn frame_values(&self, classifier: &Classifier) -> Vec<f64> {
        classifier.frame_classes().iter().map(|&class| self.class_values[class]).collect()
    }

    /// What a policy says of an action that was never tried: a little less than of any that was.
    fn untried_value(&self) -> f64 {
        let values = (0..self.class_values.len()).flat_map(|class| self.action_values(class)).flatten();
        let lowest = values.reduce(f64::min).unwrap_or(0.0);
        lowest - 1e-3 * lowest.abs().max(1e-3)
    }

    pub fn classes(&self) -> Vec<Class> {
        let untried = self.untried_value();
        let class = |class| Class {
            values: self.action_values(class).map(|value| value.unwrap_or(untried)).collect(),
            tries: self.outcomes_in(class).iter().map(|outcomes| outcomes.tries).collect(),
        };
        (0..self.class_values.len()).map(class).collect()
    }

    /// Each action's mean value over the interactions that took it.
    pub fn mean_values(&self) -> Vec<f64> {
        let mean = |action| {
            let all = self.outcomes.iter().skip(action).step_by(self.action_count);
            match all.clone().map(|outcomes| f64::from(outcomes.tries)).sum::<f64>() {
                0.0 => self.untried_value(),
                tries => all.map(|outcomes| self.total_return(outcomes)).sum::<f64>() / tries,
            }
        };
        (0..self.action_count).map(mean).collect()
    }
}
