//! A small decision process whose states are the stored views, each pooling the steps taken in views like it.
//! Pooling only averages, so value iteration converges.

use ndarray::{Array1, Array2, Axis};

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

/// Some views to solve for, with the steps from them.
struct Region<'a> {
    views: Vec<usize>,
    steps: Vec<&'a Step>,
    /// For each of their records in turn, the views whose targets for its action it averages, and their shares.
    shares: Vec<(u32, f32)>,
    ends: Vec<usize>,
}

impl Model<'_> {
    /// Value iteration from the values of `start`, and zero for the views past its end. Views of unlike `context` are pooled less.
    pub fn solve(&self, start: impl Iterator<Item = f32>, context: Option<&Array1<f32>>) -> Solution {
        let values = start.chain(std::iter::repeat(0.0)).take(self.views.len()).collect();
        let (records, means) = (Array2::default((self.views.len(), self.actions)), Array1::zeros(self.actions));
        self.settle(Solution { records, values, means, worst: 0.0 }, &vec![true; self.views.len()], context)
    }

    /// Brings a solution for the steps before the `first` up to date, in the views of the others and in those like them.
    /// Further off, the new steps make little difference.
    pub fn mend(&self, earlier: &Solution, first: usize, context: &Array1<f32>) -> Solution {
        let mut is_open = Vec::from_iter((0..self.views.len()).map(|view| view >= earlier.values.len()));
        for step in &self.steps[first..] {
            let alike = self.views[step.view].alike.iter().map(|(other, _)| *other as usize);
            alike.chain([step.view]).for_each(|view| is_open[view] = true);
        }
        let (mut solution, new) = (earlier.clone(), self.views.len() - earlier.values.len());
        let is_whole = solution.records.append(Axis(0), Array2::default((new, self.actions)).view());
        is_whole.expect("a solution has a record for each action");
        solution.values = self.widened(&earlier.values);
        self.settle(solution, &is_open, Some(context))
    }

    /// With a value for each view that is new: that of the known one most like it.
    pub fn widened(&self, values: &Array1<f32>) -> Array1<f32> {
        let mean = values.mean().unwrap_or_default();
        let guess = |view: &Surroundings| {
            view.alike.iter().find_map(|(other, _)| values.get(*other as usize)).map_or(mean, |value| *value)
        };
        values.iter().copied().chain(self.views[values.len()..].iter().map(guess)).collect()
    }

    fn settle(&self, mut solution: Solution, is_open: &[bool], context: Option<&Array1<f32>>) -> Solution {
        let views = Vec::from_iter((0..is_open.len()).filter(|&view| is_open[view]));
        let steps = Vec::from_iter(self.steps.iter().filter(|step| is_open[step.view]));
        views.iter().for_each(|&view| solution.records.row_mut(view).fill(Record::default()));
        for step in &steps {
            solution.records[step.slot()].tries += 1;
            solution.records[step.slot()].demonstrated += u32::from(step.demonstrated);
        }
        let region =
            self.pooled(Region { views, steps, shares: Vec::new(), ends: Vec::new() }, &solution.records, context);
        let mut targets = solution.records.map(|record| record.target);
        for _ in 0..MOST_SWEEPS {
            if self.sweep(&region, &mut targets, &mut solution) {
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

    fn pooled<'a>(
        &self,
        mut region: Region<'a>,
        records: &Array2<Record>,
        context: Option<&Array1<f32>>,
    ) -> Region<'a> {
        for &view in &region.views {
            let Surroundings { alike, crowding, .. } = &self.views[view];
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
                region.shares.extend(counted.map(|(other, weight)| (other, weight / mass)));
                region.ends.push(region.shares.len());
            }
        }
        region
    }

    /// One Bellman backup of each view of the region. Returns whether the values have settled.
    fn sweep(&self, region: &Region, targets: &mut Array2<f32>, solution: &mut Solution) -> bool {
        let Solution { records, values, means, worst } = solution;
        region.views.iter().for_each(|&view| targets.row_mut(view).fill(0.0));
        let mut by_action = vec![(0.0, 0.0); self.actions];
        for step in &region.steps {
            let target = step.reward + self.discount * step.next.map_or(0.0, |next| values[next]);
            targets[step.slot()] += target / records[step.slot()].tries as f32;
            by_action[step.action] = (by_action[step.action].0 + f64::from(target), by_action[step.action].1 + 1.0);
        }
        let tried = region.steps.iter().map(|step| targets[step.slot()]);
        let (low, high) = tried.fold((f32::MAX, f32::MIN), |(low, high), target| (low.min(target), high.max(target)));
        let mut mean = means.mean().unwrap_or_default();
        if region.steps.len() == self.steps.len() {
            let of_action = |&(sum, count): &(f64, f64)| if count > 0.0 { (sum / count) as f32 } else { below(low) };
            (*worst, *means) = (low, by_action.iter().map(of_action).collect());
            mean = (by_action.iter().map(|(sum, _)| sum).sum::<f64>() / self.steps.len() as f64) as f32;
        }
        *worst = low.min(*worst);

        let (low, mut start, mut change) = (*worst, 0, 0f32);
        for (&view, ends) in region.views.iter().zip(region.ends.chunks(self.actions)) {
            let mut best = None;
            for (action, (targets, &end)) in targets.columns().into_iter().zip(ends).enumerate() {
                let pool = &region.shares[std::mem::replace(&mut start, end)..end];
                // What the shares leave of the whole is the imagined step of `DOUBT`.
                let pooled =
                    low + pool.iter().map(|&(other, share)| share * (targets[other as usize] - low)).sum::<f32>();
                let record = &mut records[[view, action]];
                (record.target, record.pooled) = (targets[view], pooled);
                best = if pool.is_empty() { best } else { Some(pooled.max(best.unwrap_or(low))) };
            }
            // A view that nothing is known of, such as the last of an episode cut short, is taken for an average one.
            let new = best.unwrap_or(mean);
            change = change.max((new - std::mem::replace(&mut values[view], new)).abs());
        }
        change <= PRECISION * (1.0 - self.discount) * high.abs().max(low.abs())
    }
}
