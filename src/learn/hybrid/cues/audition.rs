//! Which predicts episodes that it has not seen: recalled places, cues, or cues with mirrored driving?

use ndarray::{Array1, ArrayView2};

use super::super::atlas::{Numbering, Surroundings};
use super::super::recall::{Likeness, POWER, TRUSTED_LIKENESS, sharpened};
use super::forests::{Effort, Forests};
use super::trajectories::{Move, Trajectories};
use crate::core::ActionId;

const FOLDS: usize = 3;
/// Long episodes are cut up, so that there are at least this many parts to share among the folds.
const PARTS: usize = 6;
const TREES: usize = 6;
/// Mirrored driving doubles the experience, so it is used unless it adds this many standard errors to the parts' errors.
const MIRROR_DOUBT: f64 = 2.0;
/// A test that rests on a few rewards is mostly chance. What is presumed before it counts as this many.
const PRIOR_REWARDS: f64 = 8.0;
/// A smaller share of the values would change hardly any decision.
const LEAST_SHARE: f64 = 0.05;

/// What the recall of places knows.
pub struct Places<'a> {
    pub numbering: &'a Numbering,
    pub views: &'a [Surroundings],
    pub values: &'a Array1<f32>,
}

impl Places<'_> {
    fn view(&self, row: usize) -> usize {
        self.numbering.of_frame[row / 2]
    }
}

pub struct Audition<'a> {
    rows: ArrayView2<'a, u8>,
    steps: &'a Trajectories,
    places: &'a Places<'a>,
    seed: u64,
    /// Each view is in the fold of the part that first saw it, so that no picture is both learned and tested.
    first_parts: Vec<Option<usize>>,
    returns: Array1<f64>,
}

pub struct Verdict {
    pub mirrors: bool,
    /// The cues' share of the values.
    pub trust: f64,
}

fn parts(steps: &Trajectories) -> impl Iterator<Item = &[Move]> {
    steps.episodes().flat_map(|episode| episode.chunks(steps.moves.len().div_ceil(PARTS)))
}

impl<'a> Audition<'a> {
    pub fn new(rows: ArrayView2<'a, u8>, steps: &'a Trajectories, places: &'a Places, seed: u64) -> Self {
        let mut first_parts = vec![None; places.views.len()];
        for (place, step) in
            parts(steps).enumerate().flat_map(|(place, part)| part.iter().map(move |step| (place, step)))
        {
            first_parts[places.view(step.row)].get_or_insert(place);
        }
        Self { rows, steps, places, seed, first_parts, returns: steps.returns().into_iter().map(f64::from).collect() }
    }

    /// `twins` is what each action becomes in a mirror.
    pub fn verdict(&self, twins: Option<&[ActionId]>) -> Verdict {
        let plain = self.by_cues(None);
        let doubled = twins.map(|_| self.by_cues(twins)).filter(|doubled| !self.is_worse(doubled, &plain));
        let mirrors = doubled.is_some();
        // The trees are grown on returns, and recall solves for values. Either alone would favour its own side.
        let solved = self.steps.moves.iter().map(|step| {
            let later = step.next.map_or(0.0, |next| self.places.values[self.places.view(next)]);
            f64::from(step.reward + self.steps.discount * later)
        });
        let earned =
            share_of(&doubled.unwrap_or(plain), &self.by_places(), &(Array1::from_iter(solved) + &self.returns));
        let moves = &self.steps.moves;
        let rewards = moves.chunk_by(|a, b| a.next.is_some() && a.reward == b.reward).count() as f64 / 2.0;
        let share = (rewards * earned + PRIOR_REWARDS * self.presumption()) / (rewards + PRIOR_REWARDS);
        let share = share * (1.0 - self.repeated());
        // Most goes to the better one, since the other's errors would swamp the small differences between actions.
        let trust = share.powi(2) / (share.powi(2) + (1.0 - share).powi(2));
        Verdict { mirrors, trust: if trust >= LEAST_SHARE { trust } else { 0.0 } }
    }

    fn fold(&self, step: &Move) -> Option<usize> {
        self.fold_of_view(self.places.view(step.row))
    }

    fn fold_of_view(&self, view: usize) -> Option<usize> {
        self.first_parts[view].map(|part| part % FOLDS)
    }

    /// The views of other folds that are like a step's own.
    fn others(&self, step: &Move) -> impl Iterator<Item = Likeness> {
        let alike = self.places.views[self.places.view(step.row)].alike.iter().copied();
        alike.filter(|(other, _)| self.fold_of_view(*other as usize) != self.fold(step))
    }

    /// The cues' share before any reward: that of the steps which the robot chose itself, in a place that it could not
    /// recall from another episode.
    fn presumption(&self) -> f64 {
        let is_recalled =
            |step: &Move| self.others(step).next().is_some_and(|(_, likeness)| likeness >= TRUSTED_LIKENESS);
        self.steps.moves.iter().filter(|step| !step.demonstrated && !is_recalled(step)).count() as f64
            / self.steps.moves.len() as f64
    }

    /// The share of steps whose very picture had come up in an earlier part. Recall has nothing to guess there.
    fn repeated(&self) -> f64 {
        let first_part = |step: &Move| self.first_parts[self.places.view(step.row)];
        let each = parts(self.steps)
            .enumerate()
            .map(|(place, part)| part.iter().filter(|step| first_part(step) != Some(place)).count());
        each.sum::<usize>() as f64 / self.steps.moves.len() as f64
    }

    /// Each step's return, as trees of the other folds expect it.
    fn by_cues(&self, twins: Option<&[ActionId]>) -> Array1<f64> {
        let values = Vec::from_iter((0..FOLDS).map(|fold| {
            let rest = self.steps.with(self.steps.moves.iter().copied().filter(|step| self.fold(step) != Some(fold)));
            Forests::grow(self.rows, &rest.doubled(twins), Effort { trees: TREES, rounds: 1, seed: self.seed })
                .values(self.rows)
        }));
        self.steps
            .moves
            .iter()
            .map(|step| values[self.fold(step).unwrap_or_default()][[step.row, step.action]])
            .collect()
    }

    /// The value of the views of other folds that each step's view recalls.
    fn by_places(&self) -> Array1<f64> {
        let values = self.places.values;
        let mean = values.mean().unwrap_or_default();
        let recalled = |step: &Move| {
            let others = Vec::from_iter(self.others(step));
            let weighed = sharpened(&others, POWER).map(|(other, weight)| (weight * values[other], weight));
            weighed.reduce(|a, b| (a.0 + b.0, a.1 + b.1)).map_or(mean, |(sum, weight)| sum / weight)
        };
        self.steps.moves.iter().map(recalled).map(f64::from).collect()
    }

    /// Steps of one part err together, so it is the parts that are counted.
    fn is_worse(&self, found: &Array1<f64>, other: &Array1<f64>) -> bool {
        let mut excess = ((found - &self.returns).pow2() - (other - &self.returns).pow2()).into_iter();
        let by_part = Array1::from_iter(parts(self.steps).map(|part| excess.by_ref().take(part.len()).sum::<f64>()));
        by_part.sum() > MIRROR_DOUBT * by_part.pow2().sum().sqrt()
    }
}

/// The first predictor's share of the two weights that fit `truth` best. A half if neither is of use.
fn share_of(first: &Array1<f64>, second: &Array1<f64>, truth: &Array1<f64>) -> f64 {
    let correlation = |a: &Array1<f64>, b: &Array1<f64>| {
        let [a, b] = [a, b].map(|values| values - values.mean().unwrap_or_default());
        a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt().max(f64::MIN_POSITIVE)
    };
    let (own, other, shared) = (correlation(first, truth), correlation(second, truth), correlation(first, second));
    let [own, other] = [own - other * shared, other - own * shared].map(|weight| weight.max(f64::EPSILON));
    own / (own + other)
}
