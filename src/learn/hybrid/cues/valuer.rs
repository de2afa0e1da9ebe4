//! Forests put to use: what each action is worth in one view.

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::forests::{Effort, Forests};
use super::trajectories::Trajectories;
use crate::core::Actions;
use crate::vision::CUES;

/// An action that stays on the spot must gain this share of the noise more than one that travels. Where the trees know
/// nothing, noise alone would otherwise keep the robot turning to and fro.
const LINGERING: f64 = 0.15;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Valuer {
    forests: Forests,
    /// What each action becomes in a mirror, if it has learned from mirrored driving.
    twins: Option<Vec<usize>>,
    pub penalties: Vec<f64>,
}

impl Valuer {
    pub fn grow(rows: ArrayView2<u8>, steps: &Trajectories, actions: &Actions, mirrors: bool, effort: Effort) -> Self {
        let twins = actions.mirrored().filter(|_| mirrors);
        let forests = Forests::grow(rows, &steps.doubled(twins.as_deref()), effort);
        let penalties = actions
            .iter()
            .map(|(_, action)| f64::from(!action.velocity.travels()) * LINGERING * f64::from(forests.noise));
        Self {
            penalties: penalties.collect(),
            forests,
            twins: twins.map(|twins| twins.iter().map(|twin| twin.0).collect()),
        }
    }

    /// From the cues of a view and of its mirror image, which gives a second opinion.
    pub fn values(&self, cues: &[[u8; CUES]; 2]) -> Vec<f64> {
        let values = self.forests.values(ArrayView2::from(cues));
        let of = |action: usize| match &self.twins {
            Some(twins) => values[[0, action]].midpoint(values[[1, twins[action]]]),
            None => values[[0, action]],
        };
        (0..values.ncols()).map(of).collect()
    }

    pub fn mirrors(&self) -> bool {
        self.twins.is_some()
    }

    pub fn is_valid(&self, actions: usize) -> bool {
        self.forests.is_valid(actions)
            && self.penalties.iter().all(|&penalty| (penalty as f32).is_finite())
            && self
                .twins
                .as_ref()
                .is_none_or(|twins| twins.len() == actions && twins.iter().all(|&twin| twin < actions))
    }
}
