//! V-API's state-action value function (section 3.4 of its paper): a forest for each action, whose
//! predictions are averaged over a frame's descriptors.

use ndarray::Array1;
use serde::{Deserialize, Serialize};

use crate::core::ActionId;
use crate::forest::Forest;
use crate::learn::{Algorithm, Assessment, Evidence, ValueFunction};
use crate::vision::Features;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ActionValue {
    /// `None` if the action has never been tried in a frame with features.
    pub forest: Option<Forest>,
    /// The value wherever the forest has nothing to go on.
    pub mean: f32,
}

impl ActionValue {
    fn votes(&self, features: &Features) -> Array1<f64> {
        match &self.forest {
            Some(forest) => forest.predict(features.matrix()),
            None => Array1::from_elem(features.len(), self.mean.into()),
        }
    }

    pub fn of(&self, features: &Features) -> f64 {
        match features.len() {
            0 => self.mean.into(),
            count => self.votes(features).iter().sum::<f64>() / count as f64,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VapiPolicy {
    pub(super) width: usize,
    pub(super) actions: Vec<ActionValue>,
}

impl ValueFunction for VapiPolicy {
    fn algorithm(&self) -> Algorithm {
        Algorithm::Vapi
    }

    fn write(&self, out: &mut dyn std::io::Write) -> postcard::Result<()> {
        postcard::to_io(self, out).map(drop)
    }

    fn is_valid(&self, action_count: usize, descriptor_width: usize) -> bool {
        let sound = |action: &ActionValue| {
            action.mean.is_finite() && action.forest.iter().all(|forest| forest.is_valid(self.width))
        };
        self.width == descriptor_width && self.actions.len() == action_count && self.actions.iter().all(sound)
    }

    fn assess(&self, features: &Features) -> Assessment {
        Assessment { values: self.actions.iter().map(|action| action.of(features)).collect(), ..Assessment::default() }
    }

    /// Each feature favours the action that it values most, by its lead over the next best.
    fn explain(&self, features: &Features) -> Vec<Evidence> {
        let votes: Vec<Array1<f64>> = self.actions.iter().map(|action| action.votes(features)).collect();
        let evidence = |feature: usize| {
            let mut ranked: Vec<(usize, f64)> = votes.iter().map(|votes| votes[feature]).enumerate().collect();
            ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
            let [(action, best), (_, second)] = *ranked.first_chunk()?;
            Some(Evidence { feature, favours: ActionId(action), weight: best - second })
        };
        (0..features.len()).filter_map(evidence).collect()
    }
}
