//! Recognising the goal by sight, from views that were taken there.

use crate::agent::{AgentSettings, StepSync};
use crate::core::parameters::{choice, parameters};
use crate::vision::{Features, Fixtures, align};

/// How many of a run's latest goal views are used.
pub const GOAL_VIEWS: u32 = 24;

parameters! {
    pub struct Likeness {
        /// How large the scene must look, beside the views from the goal. Raise it to stop nearer.
        scale: f64 = 0.97, within(0.2, 5), live();
        /// How many features must agree with a view from the goal.
        min_matches: usize = 12, within(3, 1000), live();
        /// How far aside the scene may have moved, as a share of the picture's width.
        max_shift: f64 = 0.35, within(0, 2), live();
    }
}

choice! {
    pub enum Arrival {
        Auto = "auto",
        Sight = "sight",
        Reward = "reward",
    }
}

parameters! {
    pub struct ArrivalSettings {
        /// In `act` mode, whether the robot stops on seeing the goal, or drives on until a reward ends the episode.
        /// `auto` is by sight, but for a lockstep world that gives rewards.
        by: Arrival = Arrival::Auto, live();
        likeness: Likeness = Likeness::default(), flattened();
    }
}

impl ArrivalSettings {
    pub fn is_by_sight(&self, agent: &AgentSettings) -> bool {
        match self.by {
            Arrival::Auto => agent.step.sync == StepSync::Timed || agent.reward_topics.is_empty(),
            by => by == Arrival::Sight,
        }
    }
}

impl Likeness {
    /// Whether the `features` of a picture of this `extent` show the scene of the goal views, from as near as most that they match.
    pub fn recognises(&self, features: &Features, extent: (u32, u32), goal_views: &[Features]) -> bool {
        let extent = [extent.0 as f32, extent.1 as f32];
        let matched = goal_views
            .iter()
            .filter_map(|view| {
                align(&Fixtures::between(view, features, extent).removed_from(view), features, extent[0].into())
            })
            .filter(|alignment| alignment.matches >= self.min_matches && alignment.shift.abs() <= self.max_shift);
        let (near, far): (Vec<_>, Vec<_>) = matched.partition(|alignment| alignment.scale >= self.scale);
        !near.is_empty() && near.len() >= far.len()
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::FRAC_PI_2;

    use super::*;
    use crate::tasks::Pose;
    use crate::tasks::room::{Walls, photographs};
    use crate::vision::FeatureSettings;

    #[test]
    fn the_goal_is_recognised_only_from_as_near_and_in_the_same_place() {
        let walls = Walls::hung_with(&photographs().unwrap()).unwrap();
        let view =
            |x, y, heading| FeatureSettings::default().perceive(vec![walls.render(Pose { x, y, heading })]).unwrap();
        let goal = [(*view(0.7, 1.3, -FRAC_PI_2).features).clone()];
        let arrived = |x, y, heading| {
            let seen = view(x, y, heading);
            Likeness::default().recognises(&seen.features, seen.extent(0), &goal)
        };
        assert!(arrived(0.7, 1.3, -FRAC_PI_2) && arrived(0.7, 1.1, -FRAC_PI_2) && arrived(0.75, 1.0, -FRAC_PI_2 - 0.1));
        assert!(!arrived(0.7, 1.5, -FRAC_PI_2) && !arrived(0.7, 3.0, -FRAC_PI_2));
        assert!(!arrived(3.3, 1.1, -FRAC_PI_2) && !arrived(0.7, 2.9, FRAC_PI_2));
    }
}
