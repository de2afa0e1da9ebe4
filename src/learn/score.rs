//! How nearly a policy steers as a driver did, on views that the driver saw.

use std::sync::Arc;

use super::{Actor, Judgement, Policy};
use crate::core::{Actions, Motion, Step, Velocity};
use crate::safety::Limits;
use crate::vision::Features;

/// Of bad moments within this many seconds of each other, only the worst is named.
const APART_SECONDS: f64 = 2.0;

/// Turn rates are shares of `limits.angular`, with left positive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Answer {
    pub driver: f64,
    pub policy: f64,
    pub lost: bool,
    /// How many seconds of driving came before it.
    seconds: f64,
}

/// Errors are roots of mean squares, as shares of `limits.angular`.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Score {
    pub frames: usize,
    pub steering_rms: f64,
    /// The error of a command that never changes.
    pub constant_rms: f64,
    pub lost_share: f64,
}

fn steering(velocity: Velocity, limits: &Limits) -> f64 {
    limits.slowed(velocity).angular_z / limits.angular
}

/// The constant that fits these steps best, which is all that a policy without a camera could learn from them.
pub fn mean_steering<'a, F: 'a>(steps: impl Iterator<Item = &'a Step<F>>, limits: &Limits) -> f64 {
    let all: Vec<f64> = steps.map(|step| steering(step.motion.velocity, limits)).collect();
    all.iter().sum::<f64>() / all.len().max(1) as f64
}

/// Shows an actor a driver's views, in order.
pub struct Exam<'a> {
    policy: &'a Arc<Policy>,
    actions: &'a Actions,
    limits: &'a Limits,
    actor: Actor,
    seconds: f64,
    pub answers: Vec<Answer>,
}

impl<'a> Exam<'a> {
    pub fn new(policy: &'a Arc<Policy>, actions: &'a Actions, limits: &'a Limits) -> Self {
        Self { policy, actions, limits, actor: policy.onlooker(), seconds: 0.0, answers: Vec::new() }
    }

    /// The next view is the first of another drive.
    pub fn begin_drive(&mut self) {
        self.actor = self.policy.onlooker();
    }

    /// The actor is told that its own command was executed. Told the driver's, it could do well by repeating that.
    pub fn ask(&mut self, features: &Features, driven: Motion) {
        let Judgement { assessment, command, .. } = self.actor.see(features, self.actions);
        self.actor.executed(Motion { velocity: self.limits.slowed(command), ..driven });
        self.actor.moved(driven);
        let [driver, policy] = [driven.velocity, command].map(|velocity| steering(velocity, self.limits));
        self.answers.push(Answer { driver, policy, lost: assessment.lost, seconds: self.seconds });
        self.seconds += driven.seconds;
    }

    /// The places in `answers` of the largest errors, the largest first.
    pub fn worst(&self, most: usize) -> Vec<usize> {
        let error = |place: &usize| (self.answers[*place].policy - self.answers[*place].driver).abs();
        let mut places: Vec<usize> = (0..self.answers.len()).filter(|place| error(place) > 0.0).collect();
        places.sort_by(|a, b| error(b).total_cmp(&error(a)));
        let mut worst: Vec<usize> = Vec::new();
        for place in places {
            let is_apart =
                |other: &usize| (self.answers[*other].seconds - self.answers[place].seconds).abs() >= APART_SECONDS;
            if worst.len() < most && worst.iter().all(is_apart) {
                worst.push(place);
            }
        }
        worst
    }
}

impl Score {
    /// A lost view counts with the command that the policy would have guessed.
    pub fn of(answers: &[Answer], constant: f64) -> Self {
        let mean = |of: &dyn Fn(&Answer) -> f64| answers.iter().map(of).sum::<f64>() / answers.len().max(1) as f64;
        Self {
            frames: answers.len(),
            steering_rms: mean(&|answer| (answer.policy - answer.driver).powi(2)).sqrt(),
            constant_rms: mean(&|answer| (constant - answer.driver).powi(2)).sqrt(),
            lost_share: mean(&|answer| f64::from(u8::from(answer.lost))),
        }
    }
}

impl std::fmt::Display for Score {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { frames, steering_rms, constant_rms, lost_share } = self;
        let lost = 100.0 * lost_share;
        write!(
            f,
            "steering error {steering_rms:.3}, against {constant_rms:.3} for a constant; lost in {lost:.0}% of {frames} frames"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_roots_of_mean_squares() {
        let answer = |driver, policy, lost| Answer { driver, policy, lost, seconds: 0.0 };
        let answers =
            [answer(1.0, 0.0, true), answer(0.0, 0.0, false), answer(0.0, 0.0, false), answer(1.0, 1.0, false)];
        assert_eq!(
            Score::of(&answers, -1.0),
            Score { frames: 4, steering_rms: 0.5, constant_rms: 2.5_f64.sqrt(), lost_share: 0.25 }
        );
    }
}
