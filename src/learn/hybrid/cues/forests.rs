//! Trees grown on returns, so that the reward decides which cues matter: one forest for the value of a view, and one
//! for what each action gains over that.

use ndarray::{Array1, Array2, ArrayView2, Axis, aview1};
use serde::{Deserialize, Serialize};

use super::trajectories::Trajectories;
use crate::forest::{Forest, Recipe};
use crate::vision::CUES;

/// The share of later surprises that count towards an action's gain. The view's value takes them all, since what the
/// camera cannot see, such as a charge that is running down, shows only in the end.
const TRACE: f32 = 0.5;
/// The share of an action's estimated regret that is believed. The best of several noisy gains flatters.
const REGRET: f32 = 0.5;
/// A node is split if it has this many steps, and this share of them all. A gain is far smaller than its noise.
const VALUE_NODES: (usize, f32) = (20, 0.005);
const GAIN_NODES: (usize, f32) = (120, 0.01);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Forests {
    value: Forest,
    gains: Vec<Forest>,
    /// The root mean square of the steps' gains.
    pub noise: f32,
}

/// How much work to spend.
#[derive(Clone, Copy)]
pub struct Effort {
    pub trees: usize,
    /// Each round is a step of policy iteration.
    pub rounds: u64,
    /// Nodes are split until they are this many times smaller than usual.
    pub detail: usize,
    pub seed: u64,
}

impl Forests {
    pub fn grow(rows: ArrayView2<u8>, steps: &Trajectories, Effort { trees, rounds, detail, seed }: Effort) -> Self {
        let table = rows.as_slice().expect("cues are stored row after row");
        let grow = |targets: &[f32], action: Option<usize>, (least, share): (usize, f32), round: u64| {
            let taken = steps.moves.iter().zip(targets).filter(|(step, _)| action.is_none_or(|own| own == step.action));
            let examples = Vec::from_iter(taken.map(|(step, &target)| (&table[step.row * CUES..][..CUES], target)));
            let min_split = (least + (share * steps.moves.len() as f32) as usize) / detail;
            Forest::grow(&examples, Recipe { trees, min_split, seed: seed.wrapping_add(round) })
        };
        let (mut returns, mut regrets) = (steps.returns(), Array2::zeros((rows.nrows(), steps.actions)));
        let mut round = 0;
        loop {
            let value = grow(&returns, None, VALUE_NODES, round);
            let values = value.predict(rows).mapv(|value| value as f32);
            let gains = steps.gains(values.view(), &regrets, TRACE);
            let forests = Self {
                value,
                gains: (0..steps.actions).map(|action| grow(&gains, Some(action), GAIN_NODES, round)).collect(),
                noise: aview1(&gains).mapv(f64::from).pow2().mean().unwrap_or_default().sqrt() as f32,
            };
            round += 1;
            if round >= rounds {
                return forests;
            }
            let expected = forests.gains(rows).mapv(|gain| gain as f32);
            let best = expected.fold_axis(Axis(1), f32::MIN, |best, &gain| gain.max(*best));
            regrets = REGRET * (best.insert_axis(Axis(1)) - expected);
            let (ceiling, gains) = (steps.ceiling(), steps.gains(values.view(), &regrets, 1.0));
            let improved = steps
                .moves
                .iter()
                .zip(gains)
                .map(|(step, gain)| values[step.row] + gain + regrets[[step.row, step.action]]);
            returns = improved.map(|value| value.min(ceiling)).collect();
        }
    }

    /// By row and action.
    pub fn gains(&self, rows: ArrayView2<u8>) -> Array2<f64> {
        let each: Vec<Array1<f64>> = self.gains.iter().map(|forest| forest.predict(rows)).collect();
        Array2::from_shape_fn((rows.nrows(), each.len()), |(row, action)| each[action][row])
    }

    /// The expected return, by row and action.
    pub fn values(&self, rows: ArrayView2<u8>) -> Array2<f64> {
        self.gains(rows) + self.value.predict(rows).insert_axis(Axis(1))
    }

    pub fn is_valid(&self, actions: usize) -> bool {
        let mut forests = self.gains.iter().chain([&self.value]);
        self.gains.len() == actions && self.noise.is_finite() && forests.all(|forest| forest.is_valid(CUES))
    }
}
