//! Which predicts episodes that it has not seen: recalled places, cues, or cues with mirrored driving?

use ndarray::{Array1, ArrayView2};

use super::super::atlas::Surroundings;
use super::super::numbering::Numbering;
use super::super::recall::{Likeness, POWER, TRUSTED_LIKENESS, sharpened};
use super::forests::{Effort, Forests};
use super::trajectories::{Move, Trajectories};
use crate::core::ActionId;

const FOLDS: usize = 3;
/// Long episodes are cut up, so that there are at least this many parts to share among the folds.
const PARTS: usize = 6;
const TREES: usize = 8;
/// Its trees are finer than a policy's, or their own coarseness would pass for a fault of the mirror.
const DETAIL: usize = 3;
/// Mirrored driving doubles the experience, so it is used unless it adds this many standard errors to the parts' errors.
const MIRROR_DOUBT: f64 = 2.0;
/// That must also come to this share of the returns' variance.
const MIRROR_COST: f64 = 0.05;
/// A test that rests on a few rewards is mostly chance. What is presumed before it counts as this many.
const PRIOR_REWARDS: f64 = 8.0;
/// Recall keeps its whole share if its preferences correlate this well between folds. An action that like views have
/// hardly tried is drawn towards no preference, by this weight.
const RELIABLE: f64 = 0.2;
const INDIFFERENCE: f32 = 0.1;
/// A smaller share of the values is only noise.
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
        let solved = self.steps.moves.iter().map(|step| f64::from(self.solved(step)));
        let [own, other] =
            weights_of(&doubled.unwrap_or(plain), &self.by_places(), &(Array1::from_iter(solved) + &self.returns));
        let moves = &self.steps.moves;
        let rewards = moves.chunk_by(|a, b| a.next.is_some() && a.reward == b.reward).count() as f64 / 2.0;
        // Where neither predicts better than chance would, the test leaves the presumption as it was.
        let (chance, presumed) = (rewards.sqrt().recip(), self.presumption());
        let earned = (own + chance * presumed) / (own + other + chance);
        let share = (rewards * earned + PRIOR_REWARDS * presumed) / (rewards + PRIOR_REWARDS);
        let repeated = self.repeated();
        let by_places = (1.0 - share * (1.0 - repeated)) * self.reliability().max(repeated);
        // Most goes to the better one, since the other's errors would swamp the small differences between actions.
        let trust = (1.0 - by_places).powi(2) / ((1.0 - by_places).powi(2) + by_places.powi(2));
        Verdict { mirrors, trust: if trust.min(1.0 - trust) < LEAST_SHARE { trust.round() } else { trust } }
    }

    /// A step's reward, and what recall makes of the view that followed.
    fn solved(&self, step: &Move) -> f32 {
        step.reward + self.steps.discount * step.next.map_or(0.0, |next| self.places.values[self.places.view(next)])
    }

    /// From 0 to 1: whether an action that recall finds good in a view is so in like views of other folds. Its values can
    /// be right while its preferences are only the luck of single episodes.
    fn reliability(&self) -> f64 {
        let gain = |step: &Move| self.solved(step) - self.places.values[self.places.view(step.row)];
        let mut taken = vec![Vec::new(); self.places.views.len()];
        self.steps.moves.iter().for_each(|step| taken[self.places.view(step.row)].push((step.action, gain(step))));
        let pairs = self.steps.moves.iter().filter_map(|step| {
            let others = Vec::from_iter(self.others(step));
            let steps = sharpened(&others, POWER)
                .flat_map(|(other, weight)| taken[other].iter().map(move |&(action, gain)| (action, gain, weight)));
            let steps = Vec::from_iter(steps);
            let same = steps.iter().filter(|(action, ..)| *action == step.action);
            let usual = weighted_mean(steps.iter().map(|&(_, gain, weight)| (gain, weight)))?;
            let preferred =
                weighted_mean(same.map(|&(_, gain, weight)| (gain - usual, weight)).chain([(0.0, INDIFFERENCE)]))?;
            Some((f64::from(gain(step)), f64::from(preferred)))
        });
        let (found, expected): (Vec<f64>, Vec<f64>) = pairs.unzip();
        // It has the benefit of the doubt, by three standard errors.
        let doubt = 3.0 / (found.len() as f64).sqrt();
        ((correlation(&found.into(), &expected.into()) + doubt) / RELIABLE).clamp(0.0, 1.0)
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
        let is_repeated = |step: &Move, part: usize| {
            self.first_parts[self.places.view(step.row)] != Some(part) && !self.places.numbering.is_merged[step.row / 2]
        };
        let each = parts(self.steps)
            .enumerate()
            .map(|(place, part)| part.iter().filter(|step| is_repeated(step, place)).count());
        each.sum::<usize>() as f64 / self.steps.moves.len() as f64
    }

    /// Each step's return, as trees of the other folds expect it.
    fn by_cues(&self, twins: Option<&[ActionId]>) -> Array1<f64> {
        let values = Vec::from_iter((0..FOLDS).map(|fold| {
            let rest = self.steps.with(self.steps.moves.iter().copied().filter(|step| self.fold(step) != Some(fold)));
            Forests::grow(
                self.rows,
                &rest.doubled(twins),
                Effort { trees: TREES, rounds: 1, detail: DETAIL, seed: self.seed },
            )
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
            weighted_mean(sharpened(&others, POWER).map(|(other, weight)| (values[other], weight))).unwrap_or(mean)
        };
        self.steps.moves.iter().map(recalled).map(f64::from).collect()
    }

    /// Steps of one part err together, so it is the parts that are counted.
    fn is_worse(&self, found: &Array1<f64>, other: &Array1<f64>) -> bool {
        let mut excess = ((found - &self.returns).pow2() - (other - &self.returns).pow2()).into_iter();
        let by_part = Array1::from_iter(parts(self.steps).map(|part| excess.by_ref().take(part.len()).sum::<f64>()));
        let all = self.returns.var(0.0) * self.returns.len() as f64;
        by_part.sum() > (MIRROR_DOUBT * by_part.pow2().sum().sqrt()).max(MIRROR_COST * all)
    }
}

/// The weights with which two predictors fit `truth` best, up to a common factor. Neither is negative.
fn weights_of(first: &Array1<f64>, second: &Array1<f64>, truth: &Array1<f64>) -> [f64; 2] {
    let (own, other, shared) = (correlation(first, truth), correlation(second, truth), correlation(first, second));
    [own - other * shared, other - own * shared].map(|weight| weight.max(0.0))
}

/// Zero if either never changes.
fn correlation(a: &Array1<f64>, b: &Array1<f64>) -> f64 {
    let [a, b] = [a, b].map(|values| values - values.mean().unwrap_or_default());
    a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt().max(f64::MIN_POSITIVE)
}

/// Of values and their weights.
fn weighted_mean(values: impl Iterator<Item = (f32, f32)>) -> Option<f32> {
    let sums = values.map(|(value, weight)| (value * weight, weight)).reduce(|a, b| (a.0 + b.0, a.1 + b.1));
    sums.map(|(sum, weight)| sum / weight)
}
