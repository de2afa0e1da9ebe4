//! Steps between rows of cues, and what came of each in the long run.

use ndarray::{Array1, Array2, ArrayView1};

use super::super::atlas::quantile;
use crate::core::{ActionId, Outcome};
use crate::learn::bounded;
use crate::store::Experience;

/// The horizon is at most this many times that of `discount`.
const MOST_STRETCH: f32 = 3.0;

/// A frame's cues are in row `2 × frame`, and those of its mirror image in the next.
#[derive(Clone, Copy)]
pub struct Move {
    pub row: usize,
    pub action: usize,
    pub reward: f32,
    pub next: Option<usize>,
    pub demonstrated: bool,
}

#[derive(Clone)]
pub struct Trajectories {
    /// In the order in which they were driven.
    pub moves: Vec<Move>,
    pub actions: usize,
    pub discount: f32,
}

impl Trajectories {
    pub fn of(experience: &Experience, discount: f32) -> Self {
        let moves = experience.interactions().iter().map(|step| Move {
            row: 2 * step.frame.0,
            action: step.action.0,
            reward: bounded(step.reward) as f32,
            next: step.next.map(|next| 2 * next.0),
            demonstrated: step.demonstrated,
        });
        let steps = Self { moves: moves.collect(), actions: experience.action_count(), discount };
        Self { discount: steps.reaching_discount().clamp(discount, discount.powf(MOST_STRETCH.recip())), ..steps }
    }

    /// While nothing has succeeded, a failure is the only lesson, and its cause may lie anywhere in its episode. This
    /// discount reaches back over a usual one.
    fn reaching_discount(&self) -> f32 {
        let ending = |episode: &[Move]| episode.last().map(|last| Outcome::of(last.reward.into(), last.next.is_none()));
        if self.episodes().filter_map(ending).any(Outcome::is_success) {
            return 0.0;
        }
        let failed = self.episodes().filter(|episode| ending(episode).is_some_and(|last| last.verdict.is_some()));
        1.0 - quantile(failed.map(|episode| episode.len() as f32), 0.5).max(1.0).recip()
    }

    pub fn with(&self, moves: impl Iterator<Item = Move>) -> Self {
        Self { moves: moves.collect(), ..*self }
    }

    /// These, and then the same in a mirror, where each action becomes its twin.
    pub fn doubled(&self, twins: Option<&[ActionId]>) -> Self {
        let mirrored = self.moves.iter().filter_map(|step| {
            Some(Move {
                row: step.row + 1,
                action: twins?[step.action].0,
                next: step.next.map(|next| next + 1),
                ..*step
            })
        });
        self.with(self.moves.iter().copied().chain(mirrored))
    }

    pub fn episodes(&self) -> impl Iterator<Item = &[Move]> {
        self.moves.chunk_by(|step, following| step.next == Some(following.row))
    }

    /// The value of earning the mean reward for ever.
    pub fn mean_value(&self) -> f32 {
        let rewards = Array1::from_iter(self.moves.iter().map(|step| step.reward));
        rewards.mean().unwrap_or_default() / (1.0 - self.discount)
    }

    /// No return can be greater.
    pub fn ceiling(&self) -> f32 {
        let best = |step: &Move| if step.next.is_some() { step.reward / (1.0 - self.discount) } else { step.reward };
        self.moves.iter().map(best).fold(f32::MIN, f32::max)
    }

    /// Each step's discounted return. An episode that was cut short goes on as an average one.
    pub fn returns(&self) -> Vec<f32> {
        let (mean, mut returns) = (self.mean_value(), Vec::with_capacity(self.moves.len()));
        for episode in self.episodes() {
            let first = returns.len();
            returns.extend(episode.iter().rev().scan(mean, |later, step| {
                *later = step.reward + self.discount * step.next.map_or(0.0, |_| *later);
                Some(*later)
            }));
            returns[first..].reverse();
        }
        returns
    }

    /// How much more each step gained than its row's value: its own surprise, and those of later steps, which fade by
    /// `trace` at each. A later step's `regrets`, by row and action, are given back, as if it had been chosen well.
    pub fn gains(&self, values: ArrayView1<f32>, regrets: &Array2<f32>, trace: f32) -> Vec<f32> {
        let (ceiling, mut gains) = (self.ceiling(), Vec::with_capacity(self.moves.len()));
        for episode in self.episodes() {
            let first = gains.len();
            gains.extend(episode.iter().rev().scan(0.0, |later, step| {
                let surprise =
                    step.reward + self.discount * step.next.map_or(0.0, |next| values[next]) - values[step.row];
                let gain = surprise + self.discount * trace * *later;
                // Regrets are noisy, and a sum of many would otherwise make the goal itself look a poor place.
                *later = (gain + regrets[[step.row, step.action]]).min(ceiling - values[step.row]);
                Some(gain)
            }));
            gains[first..].reverse();
        }
        gains
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::store::Interaction;
    use crate::vision::Features;

    /// Each episode is its length and its last reward.
    fn discount_for(episodes: &[(usize, f64)]) -> f32 {
        let mut experience = Experience::new(1, 1);
        let frame = experience.add_frame(Arc::new(Features::from_rows(1, Vec::new())));
        for &(length, last) in episodes {
            let step = Interaction { frame, action: ActionId(0), reward: 0.0, next: Some(frame), demonstrated: false };
            (1..length).for_each(|_| experience.add(step));
            experience.add(Interaction { reward: last, next: None, ..step });
        }
        Trajectories::of(&experience, 0.9).discount
    }

    #[test]
    fn the_horizon_reaches_back_over_a_failed_episode_until_something_succeeds() {
        assert_eq!(discount_for(&[(20, -1.0); 3]), 0.95);
        assert_eq!(discount_for(&[(4, -1.0); 3]), 0.9);
        assert!((0.96..0.97).contains(&discount_for(&[(500, -1.0); 3])));
        assert_eq!(discount_for(&[(20, -1.0), (20, -1.0), (20, 1.0)]), 0.9);
    }
}
