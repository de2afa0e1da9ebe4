//! A small decision process whose states are the stored views, each pooling the steps taken in views like it.
//! Pooling only averages, so value iteration converges.

use ndarray::{Array1, Array2};

use super::atlas::{Surroundings, quantile};
use super::recall::{TRUSTED_LIKENESS, sharpened};
use super::solution::{Record, Solution, below};

/// Likeness is raised to the first power in an empty region and the second in a crowded one, where a wider
/// pool averages noise away and still holds only true neighbours.
const POWERS: [f32; 2] = [3.5, 1.5];

/// A view with no trusted match counts its own steps for more than its neighbours', up to this limit.
const MOST_OWN_WEIGHT: f32 = 100.0;

/// Each pool holds this much of an imagined step with the worst outcome on record. Otherwise one chance match would
/// speak in full for an action that no truly similar view has tried, and value would leap along a long route.
const DOUBT: f32 = 1e-3;

/// Views count as different places when their contexts differ by this share of the range of values.
const CONTEXT_WIDTH: f32 = 0.15;

/// A step with less than this share of a pool is left out of it.
const NEGLIGIBLE: f32 = 1e-6;

/// Sweeps end when the values are within this share of their size from the fixed point.
const PRECISION: f32 = 1e-3;
const MOST_SWEEPS: usize = 3000;

/// An interaction between views.
pub struct Step {
    pub view: usize,
    pub action: usize,
    pub reward: f32,
    pub next: Option<usize>,
    pub demonstrated: bool,
}

impl Step {
    fn slot(&self) -> [usize; 2] {
        [self.view, self.action]
    }
}

pub struct Model<'a> {
    pub steps: &'a [Step],
    pub views: &'a [Surroundings],
    pub actions: usize,
    pub discount: f32,
}

/// For each record in turn, the views whose targets for its action it averages, and their shares.
struct Pools {
    shares: Vec<(u32, f32)>,
    ends: Vec<usize>,
}

impl Model<'_> {
    /// Value iteration from the values of `start`, and zero for the views past its end. Views of unlike `context` are pooled less.
    pub fn solve(&self, start: impl Iterator<Item = f32>, context: Option<&Array1<f32>>) -> Solution {
        let values = start.chain(std::iter::repeat(0.0)).take(self.views.len()).collect();
        let mut records = Array2::<Record>::default((self.views.len(), self.actions));
        for step in self.steps {
            records[step.slot()].tries += 1;
            records[step.slot()].demonstrated += u32::from(step.demonstrated);
        }
        let pools = self.pools(&records, context);
        let mut solution = Solution { records, values, means: Array1::zeros(self.actions), worst: 0.0 };
        for _ in 0..MOST_SWEEPS {
            if self.sweep(&pools, &mut solution) {
                break;
            }
        }
        solution
    }

    /// Where each view stands in the task, judged by the values of the views just before and after it in time.
    ///
    /// Two views can look alike and be far apart: two doors, or the two sides of a glass wall. Pooling them
    /// leaks value from one to the other. What came before and after them tells them apart.
    pub fn context(&self, values: &Array1<f32>) -> Array1<f32> {
        let mut around = vec![(0.0, 0.0); values.len()];
        for (from, to) in self.steps.iter().filter_map(|step| Some((step.view, step.next?))).filter(|(a, b)| a != b) {
            for (view, other) in [(from, to), (to, from)] {
                around[view] = (around[view].0 + values[other], around[view].1 + 1.0);
            }
        }
        let [low, high] = [0.01, 0.99].map(|share| quantile(values.iter().copied(), share));
        // Values that differ by little more than their own error tell nothing.
        let width = CONTEXT_WIDTH * (high - low).max(0.1 * high.abs()).max(f32::MIN_POSITIVE.sqrt());
        around
            .iter()
            .zip(values)
            .map(|(&(sum, count), &own)| if count > 0.0 { sum / count } else { own } / width)
            .collect()
    }

    fn pools(&self, records: &Array2<Record>, context: Option<&Array1<f32>>) -> Pools {
        let mut pools = Pools { shares: Vec::new(), ends: Vec::with_capacity(records.len()) };
        for (view, Surroundings { alike, crowding, .. }) in self.views.iter().enumerate() {
            let agreement =
                |other: usize| context.map_or(1.0, |context| (-0.5 * (context[other] - context[view]).powi(2)).exp());
            let own = alike.first().map_or(1.0, |best| (TRUSTED_LIKENESS / best.1).powi(4)).clamp(1.0, MOST_OWN_WEIGHT);
            let others = sharpened(alike, POWERS[0] + crowding * (POWERS[1] - POWERS[0]));
            let weights: Vec<_> =
                others.map(|(other, weight)| (other, weight * agreement(other))).chain([(view, own)]).collect();
            for records in records.columns() {
                let pool = weights.iter().map(|&(other, weight)| (other as u32, weight * records[other].tries as f32));
                let mass = DOUBT + pool.clone().map(|(_, weight)| weight).sum::<f32>();
                let counted = pool.filter(|(_, weight)| *weight > NEGLIGIBLE * mass);
                pools.shares.extend(counted.map(|(other, weight)| (other, weight / mass)));
                pools.ends.push(pools.shares.len());
            }
        }
        pools
    }

    /// One Bellman backup of every view. Returns whether the values have settled.
    fn sweep(&self, pools: &Pools, solution: &mut Solution) -> bool {
        let Solution { records, values, means, worst } = solution;
        let mut targets = Array2::<f32>::zeros(records.dim());
        let mut by_action = vec![(0.0, 0.0); self.actions];
        for step in self.steps {
            let target = step.reward + self.discount * step.next.map_or(0.0, |next| values[next]);
            targets[step.slot()] += target / records[step.slot()].tries as f32;
            by_action[step.action] = (by_action[step.action].0 + f64::from(target), by_action[step.action].1 + 1.0);
        }
        let tried = self.steps.iter().map(|step| targets[step.slot()]);
        let (low, high) = tried.fold((f32::MAX, f32::MIN), |(low, high), target| (low.min(target), high.max(target)));
        *worst = low;
        *means =
            by_action.iter().map(|&(sum, count)| if count > 0.0 { (sum / count) as f32 } else { below(low) }).collect();
        let mean = (by_action.iter().map(|(sum, _)| sum).sum::<f64>() / self.steps.len() as f64) as f32;

        let (mut start, mut change) = (0, 0f32);
        for (view, value) in values.iter_mut().enumerate() {
            let mut best = None;
            for (action, targets) in targets.columns().into_iter().enumerate() {
                let end = pools.ends[view * self.actions + action];
                let pool = &pools.shares[std::mem::replace(&mut start, end)..end];
                // What the shares leave of the whole is the imagined step of `DOUBT`.
                let pooled =
                    low + pool.iter().map(|&(other, share)| share * (targets[other as usize] - low)).sum::<f32>();
                let record = &mut records[[view, action]];
                (record.target, record.pooled) = (targets[view], pooled);
                best = if pool.is_empty() { best } else { Some(pooled.max(best.unwrap_or(low))) };
            }
            // A view that nothing is known of, such as the last of an episode cut short, is taken for an average one.
            let new = best.unwrap_or(mean);
            change = change.max((new - std::mem::replace(value, new)).abs());
        }
        change <= PRECISION * (1.0 - self.discount) * high.abs().max(low.abs())
    }
}
