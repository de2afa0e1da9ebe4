//! Visual Approximate Policy Iteration (Jodogne, Briquet and Piater): Algorithm 3, with equation 7 to
//! estimate each policy and the Extra-Trees of equation 8 as its `learn` oracle.

mod policy;

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1};
use policy::ActionValue;
pub use policy::VapiPolicy;
use rayon::prelude::*;

use super::value_function::best_action;
use super::{Iteration, LearnError, Learner, ValueFunction, bounded};
use crate::core::parameters::parameters;
use crate::forest::{Grower, Job, Recipe};
use crate::store::Experience;

parameters! {
    pub struct VapiSettings {
        /// Trees in each action's forest while policies are iterated, when it is only asked about stored frames.
        trees: usize = 3, within(1, 1000);
        /// Trees in each action's last forest, which must judge new frames.
        final_trees: usize = 16, within(1, 1000);
        /// A node with fewer descriptors than this is not split.
        min_split: usize = 5, within(2, 1_000_000);
        /// The most forests grown for each action to estimate one policy.
        sweeps: usize = 4, within(1, 1000);
        /// Learning stops when a new policy moves the values by less than this share of their spread.
        tolerance: f64 = 0.02, within(0, 1);
        /// The most policies tried in one refinement, should the values never settle.
        max_policies: usize = 30, within(1, 10_000);
    }
}

pub struct Vapi {
    settings: VapiSettings,
    discount: f64,
    seed: u64,
    grower: Arc<dyn Grower>,
    /// Where the last refinement ended, and the next one starts.
    latest: Option<Arc<VapiPolicy>>,
}

impl Vapi {
    pub fn new(settings: &VapiSettings, discount: f64, seed: u64, grower: Arc<dyn Grower>) -> Self {
        Self { settings: settings.clone(), discount, seed, grower, latest: None }
    }

    /// Equations 7 and 8: fits r + γ v(s′), where `worth` holds v for each frame.
    ///
    /// Interactions that share a frame and an action are merged into their mean, so that a frame
    /// seen often costs no more rows than another.
    fn learn(&self, experience: &Experience, worth: &[f64], trees: usize) -> Result<VapiPolicy, LearnError> {
        let frames = &Vec::from_iter(experience.frames());
        let mut totals = Array2::<Mean>::default((experience.action_count(), frames.len()));
        let mut means = vec![Mean::default(); experience.action_count()];
        let mut worst = f64::INFINITY;
        for step in experience.interactions() {
            let target = bounded(step.reward) + self.discount * step.next.map_or(0.0, |next| worth[next.0]);
            totals[[step.action.0, step.frame.0]].add(target);
            means[step.action.0].add(target);
            worst = worst.min(target);
        }
        let job = |(action, totals): (usize, ArrayView1<Mean>)| {
            let targets: Vec<_> =
                totals.iter().zip(frames).map(|(total, frame)| total.get().filter(|_| !frame.is_empty())).collect();
            // The same seeds in every sweep, or fresh noise would keep successive values apart for ever.
            let seed = self.seed.rotate_left(8) ^ action as u64;
            let recipe = Recipe { trees, min_split: self.settings.min_split, seed };
            targets.iter().any(Option::is_some).then_some((action, Job { frames, targets, recipe }))
        };
        let (tried, jobs): (Vec<usize>, Vec<Job>) = totals.outer_iter().enumerate().filter_map(job).unzip();

        // An action that was never tried must not look better than one that was.
        let untried = (worst - 0.01 * worst.abs().max(1.0)) as f32;
        let mut actions: Vec<_> =
            means.iter().map(|mean| ActionValue { forest: None, mean: mean.get().unwrap_or(untried) }).collect();
        for (action, forest) in tried.into_iter().zip(self.grower.grow(&jobs)?) {
            actions[action].forest = Some(forest);
        }
        Ok(VapiPolicy { width: experience.descriptor_width(), actions })
    }

    /// Section 3.3: the value function of the policy that is greedy for `table`, starting from `table`.
    fn estimate(&self, experience: &Experience, table: &Table) -> Result<VapiPolicy, LearnError> {
        let (policy, mut worth) = greedy(table);
        for _ in 1..self.settings.sweeps {
            let q = self.learn(experience, &worth, self.settings.trees)?;
            let frames = experience.frames_from(0).zip(&policy);
            let next: Vec<f64> = frames.map(|(frame, &action)| q.actions[action].of(&frame)).collect();
            if relative_change(worth.iter(), next.iter()) <= self.settings.tolerance / self.settings.sweeps as f64 {
                return Ok(q);
            }
            worth = next;
        }
        self.learn(experience, &worth, self.settings.trees)
    }
}

impl Learner for Vapi {
    fn refine(
        &mut self,
        experience: &Experience,
        watch: &mut dyn FnMut(Iteration),
    ) -> Result<Arc<dyn ValueFunction>, LearnError> {
        if experience.interactions().is_empty() {
            return Err(LearnError::NoInteractions);
        }
        // The table stands in for the forests, which are as large as the descriptors.
        let mut table = match self.latest.take() {
            Some(q) => tabulate(&q, experience),
            None => {
                let nothing = vec![0.0; experience.frame_count()];
                tabulate(&self.learn(experience, &nothing, self.settings.trees)?, experience)
            }
        };
        let mut number = 0;
        while number < self.settings.max_policies {
            number += 1;
            let q = Arc::new(self.estimate(experience, &table)?);
            let earlier = std::mem::replace(&mut table, tabulate(&q, experience));
            let change = relative_change(earlier.iter(), table.iter());
            let summary = format!("policy {number} moved the values by {:.1}% of their spread", 100.0 * change);
            watch(Iteration { number, summary, policy: &|| q.clone() });
            if change <= self.settings.tolerance {
                break;
            }
        }
        let (_, worth) = greedy(&table);
        let q = Arc::new(self.learn(experience, &worth, self.settings.final_trees)?);
        watch(Iteration { number: number + 1, summary: "grew the last forests".into(), policy: &|| q.clone() });
        self.latest = Some(q.clone());
        Ok(q)
    }
}

/// Q, by stored frame and then by action.
type Table = Array2<f64>;

fn tabulate(q: &VapiPolicy, experience: &Experience) -> Table {
    let mut table = Table::zeros((experience.frame_count(), q.actions.len()));
    // One action at a time, so that its forest stays in the cache.
    for (mut column, action) in table.columns_mut().into_iter().zip(&q.actions) {
        column.assign(&Array1::from_vec(experience.frames_from(0).map(|frame| action.of(&frame)).collect()));
    }
    table
}

/// Each frame's best action, and its value.
fn greedy(table: &Table) -> (Vec<usize>, Vec<f64>) {
    let best = |values: ArrayView1<f64>| {
        let action = best_action(&values.to_vec()).0;
        (action, values[action])
    };
    table.outer_iter().map(best).unzip()
}

/// The root mean square of the change, over the range of the new values. The paper takes the largest
/// change, but regrown trees always move some one frame by more than any useful threshold.
fn relative_change<'a, I: ExactSizeIterator<Item = &'a f64> + Clone>(old: I, new: I) -> f64 {
    let squares: f64 = old.zip(new.clone()).map(|(old, new)| (old - new).powi(2)).sum();
    let (low, high) = new.clone().fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value)));
    let spread = (high - low).max(0.01 * high.abs()).max(f64::MIN_POSITIVE);
    (squares / new.len() as f64).sqrt() / spread
}

#[derive(Clone, Copy, Default)]
struct Mean {
    sum: f64,
    count: u32,
}

impl Mean {
    fn add(&mut self, value: f64) {
        self.sum += value;
        self.count += 1;
    }

    fn get(self) -> Option<f32> {
        (self.count > 0).then(|| (self.sum / f64::from(self.count)) as f32)
    }
}
