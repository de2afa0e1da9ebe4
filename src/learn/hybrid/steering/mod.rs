//! Steering as a person did with a stick. A route to a goal is followed by its places. A task with no goal is followed
//! by its shape too, and driving that was held out says how far to trust each.

mod reflex;
mod shown;
#[cfg(test)]
mod tests;
mod trail;

use reflex::Reflex;
use serde::{Deserialize, Serialize};
use shown::Shown;
use trail::Trail;

use super::atlas::Atlas;
use super::index::Index;
use super::recall::{POWER, sharpened};
use crate::core::Velocity;
use crate::store::Experience;
use crate::vision::Features;

/// With fewer steps than this, held-out errors would be chance.
const FEWEST_STEPS: usize = 40;
/// The trail and the reflex are compared on at most this many.
const MOST_COMPARED: usize = 400;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Steering {
    trail: Trail,
    /// The views from which a person drove into a failure, in rising order.
    blamed: Vec<u32>,
    reflex: Option<Reflex>,
    /// The trail's share of the velocity, where both give one.
    trust: f64,
}

/// A velocity, and whether the picture's layout had the larger part in it.
pub struct Advice {
    pub velocity: Velocity,
    pub by_layout: bool,
    /// Neither the place nor the layout is familiar, so this is only the best guess.
    pub is_guess: bool,
}

/// The steps that a [`Steering`] rests on, as far as a growing experience can change them.
pub fn basis(experience: &Experience) -> (usize, bool) {
    (experience.steered().count(), experience.interactions().iter().any(|step| step.outcome().is_success()))
}

impl Steering {
    pub fn of(experience: &Experience, atlas: &Atlas) -> Self {
        let ((steps, blamed), (_, has_goal)) = (Shown::all(experience, &atlas.numbering), basis(experience));
        let (trail, parts) = (Trail::of(&steps, &atlas.index), Shown::split(&steps));
        let learned = (!has_goal && steps.len() >= FEWEST_STEPS).then(|| Reflex::learn(&parts)).flatten();
        let Some([tested, reflex]) = learned else { return Self { trail, blamed, reflex: None, trust: 1.0 } };

        let ([rest, held, _], index) = (&parts, &atlas.index);
        let (earlier, mut together, mut apart) = (Trail::of(rest, index), 0.0, 0.0);
        for step in held.iter().step_by(held.len().div_ceil(MOST_COMPARED).max(1)) {
            let features = step.features();
            let weights = Vec::from_iter(sharpened(&atlas.views[step.view as usize].alike, POWER));
            if let Some((recalled, seen)) =
                earlier.steer(index, &features, &weights).zip(tested.respond(&features).map(|seen| seen.velocity))
            {
                together += (recalled.angular_z - seen.angular_z) * (step.motion.velocity.angular_z - seen.angular_z);
                apart += (recalled.angular_z - seen.angular_z).powi(2);
            }
        }
        Self {
            trail,
            blamed,
            reflex: Some(reflex),
            trust: if apart > 0.0 { (together / apart).clamp(0.0, 1.0) } else { 1.0 },
        }
    }

    /// With the trail of a few more steps. They would change the rest little, at a far greater cost.
    pub fn retraced(&self, experience: &Experience, atlas: &Atlas) -> Self {
        let (steps, blamed) = Shown::all(experience, &atlas.numbering);
        Self { trail: Trail::of(&steps, &atlas.index), blamed, reflex: self.reflex.clone(), trust: self.trust }
    }

    pub fn is_valid(&self) -> bool {
        self.trail.is_valid() && self.reflex.as_ref().is_none_or(Reflex::is_valid) && (0.0..=1.0).contains(&self.trust)
    }

    /// `recalled` is the views that are like this one, or `None` if the place is not recognised.
    pub fn advise(&self, index: &Index, features: &Features, recalled: Option<&[(usize, f32)]>) -> Option<Advice> {
        let seen = || self.reflex.as_ref()?.respond(features);
        let Some(recalled) = recalled else {
            return seen().map(|seen| Advice { velocity: seen.velocity, by_layout: true, is_guess: !seen.is_familiar });
        };
        if recalled.first().is_some_and(|&(view, _)| self.blamed.binary_search(&(view as u32)).is_ok()) {
            return None;
        }
        let velocity = self.trail.steer(index, features, recalled)?;
        // At a fork the two may have chosen opposite sides.
        Some(match seen().filter(|seen| seen.is_familiar && !seen.is_fork) {
            Some(seen) => Advice {
                velocity: seen.velocity.towards(velocity, self.trust),
                by_layout: self.trust < 0.5,
                is_guess: false,
            },
            None => Advice { velocity, by_layout: false, is_guess: false },
        })
    }
}
