//! A mark against the actions that have ended episodes badly, where there is little to go on. A wall seen from
//! close by is like few stored views, and there a turn is safer than a step forward.

use ndarray::Array1;
use serde::{Deserialize, Serialize};

use super::atlas::quantile;
use super::model::Model;

/// How many tries the mark counts as, in a view whose best match is a typical one. With much more, the robot
/// would turn on the spot for ever in a bare corner.
const TRIES: f64 = 0.02;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Caution {
    /// For each action, the root mean square, over all its tries, of the value that it lost by ending an episode.
    losses: Vec<f32>,
    /// The median likeness of a stored view to its best match.
    typical_likeness: f32,
}

impl Caution {
    pub fn of(model: &Model, values: &Array1<f32>) -> Self {
        let loss = |action: usize| {
            let steps = model.steps.iter().filter(|step| step.action == action);
            let endings = steps.clone().filter(|step| step.next.is_none());
            let squares: f64 = endings.map(|step| f64::from(values[step.view] - step.reward).max(0.0).powi(2)).sum();
            (squares / steps.count().max(1) as f64).sqrt() as f32
        };
        let typical_likeness = quantile(model.views.iter().filter_map(|view| Some(view.alike.first()?.1)), 0.5);
        Self { losses: (0..model.actions).map(loss).collect(), typical_likeness }
    }

    pub fn is_valid(&self, actions: usize) -> bool {
        self.losses.len() == actions && self.losses.iter().chain([&self.typical_likeness]).all(|each| each.is_finite())
    }

    /// Raises the `penalties` of a view whose best match has this `likeness`, the more for fewer `tries`. Recall has
    /// this `share` of the decision.
    pub fn apply(&self, penalties: &mut [f64], tries: &[f64], likeness: f32, share: f64) {
        let doubt = TRIES * (f64::from(self.typical_likeness) / f64::from(likeness.max(f32::MIN_POSITIVE))).powi(2);
        for ((penalty, tries), &loss) in penalties.iter_mut().zip(tries).zip(&self.losses) {
            *penalty += share * f64::from(loss) * doubt / (doubt + tries).max(f64::MIN_POSITIVE);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::atlas::Surroundings;
    use super::super::model::Step;
    use super::*;

    #[test]
    fn an_action_that_has_ended_badly_is_marked_down_most_where_little_is_known() {
        let step = |view, action, reward, next| Step { view, action, reward, next, demonstrated: false };
        let steps = [step(0, 0, 100.0, None), step(1, 0, -20.0, None), step(0, 1, -1.0, Some(1))];
        let views = [1, 0].map(|other| Surroundings { alike: vec![(other, 0.2)], familiarity: None, crowding: 0.0 });
        let caution = Caution::of(
            &Model { steps: &steps, views: &views, actions: 2, discount: 0.9 },
            &Array1::from_elem(2, 50.0),
        );
        let favours_the_risk = |tries: f64, likeness| {
            let mut penalties = [0.0; 2];
            caution.apply(&mut penalties, &[tries; 2], likeness, 1.0);
            50.0 - penalties[0] > 45.0 - penalties[1]
        };
        assert!(favours_the_risk(3.0, 0.2));
        assert!(!favours_the_risk(0.1, 0.2) && !favours_the_risk(3.0, 0.02));
    }
}
