//! Values from colours and shapes, for tasks in which the right action depends on a thing and not on the place.

mod audition;
mod forests;
mod novelty;
#[cfg(test)]
mod tests;
mod trajectories;
mod valuer;

use std::sync::Arc;

pub use audition::Places;
use audition::{Audition, Verdict};
use forests::Effort;
use ndarray::{Array2, ArrayView2, Axis, s};
use novelty::{Landmarks, rewarded_by_novelty};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use trajectories::Trajectories;
use valuer::Valuer;

use crate::core::Actions;
use crate::learn::Assessment;
use crate::store::Experience;
use crate::vision::{CUES, Features, cues};

/// Trees need this many steps that the robot chose. A person shows only good actions, and so not what each one gains.
const FEWEST_STEPS: usize = 50;
/// They are grown again when those steps, or their endings, have grown by this factor, so the total cost is near-linear.
const REGROWTH: f64 = 1.15;
const TREES: usize = 16;
/// Steps of policy iteration, for the task and for curiosity, whose reward is never far off.
const ROUNDS: [u64; 2] = [3, 2];

/// What the cues say of a view.
pub struct Appraisal {
    values: Vec<f64>,
    penalties: Vec<f64>,
    trust: f64,
    /// The view is unlike every stored one.
    pub is_strange: bool,
}

impl Appraisal {
    /// Gives the cues their share of an assessment by places, or all of it if none was `recalled`.
    pub fn join(&self, found: &mut Assessment, recalled: bool) {
        let share = if recalled { self.trust } else { 1.0 };
        found.values.iter_mut().zip(&self.values).for_each(|(joint, own)| *joint += share * (own - *joint));
        found.penalties.iter_mut().zip(&self.penalties).for_each(|(joint, own)| *joint += share * own);
        found.by_cues = self.trust;
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CuePolicy {
    /// With the share that they have earned, and what they have seen.
    values: Option<(Valuer, f64, Landmarks)>,
    /// It serves only to explore, so it is saved among the [`CueNotes`].
    #[serde(skip)]
    curiosity: Option<Valuer>,
}

impl CuePolicy {
    /// A view's cues, if it has any use for them.
    pub fn read(&self, features: &Features) -> Option<[[u8; CUES]; 2]> {
        (self.values.is_some() || self.curiosity.is_some()).then(|| cues(features))?
    }

    pub fn appraise(&self, cues: &[[u8; CUES]; 2]) -> Option<Appraisal> {
        let (valuer, trust, landmarks) = self.values.as_ref()?;
        let (values, penalties) = (valuer.values(cues), valuer.penalties.clone());
        Some(Appraisal {
            values,
            penalties,
            trust: *trust,
            is_strange: cues.iter().take(1 + usize::from(valuer.mirrors())).all(|row| landmarks.is_strange(row)),
        })
    }

    /// See [`Assessment::novelty`].
    pub fn novelty(&self, cues: &[[u8; CUES]; 2]) -> Option<Vec<f64>> {
        let curiosity = self.curiosity.as_ref()?;
        let values = curiosity.values(cues);
        Some(values.into_iter().zip(&curiosity.penalties).map(|(value, penalty)| value - penalty).collect())
    }

    pub fn is_valid(&self, actions: usize) -> bool {
        self.values.as_ref().is_none_or(|(valuer, trust, _)| valuer.is_valid(actions) && (0.0..=1.0).contains(trust))
    }
}

/// What a learner needs beside its policy, to go on where it was.
#[derive(Serialize, Deserialize)]
pub struct CueNotes {
    grown_for: [usize; 2],
    curiosity: Option<Valuer>,
}

pub struct CueLearner {
    actions: Actions,
    discount: f32,
    seed: u64,
    /// Each frame's cues, and then its mirror image's.
    rows: Array2<u8>,
    policy: Arc<CuePolicy>,
    /// How many of the robot's own steps that was grown for, and how many of them ended an episode.
    grown_for: [usize; 2],
}

impl CueLearner {
    pub fn new(actions: &Actions, discount: f32, seed: u64) -> Self {
        Self {
            actions: actions.clone(),
            discount,
            seed,
            rows: Array2::zeros((0, CUES)),
            policy: Arc::default(),
            grown_for: [0; 2],
        }
    }

    pub fn policy(&self) -> Arc<CuePolicy> {
        Arc::clone(&self.policy)
    }

    pub fn notes(&self) -> CueNotes {
        CueNotes { grown_for: self.grown_for, curiosity: self.policy.curiosity.clone() }
    }

    pub fn resume(&mut self, policy: &CuePolicy, CueNotes { grown_for, curiosity }: CueNotes) -> Option<()> {
        curiosity.as_ref().is_none_or(|valuer| valuer.is_valid(self.actions.count())).then(|| {
            (self.grown_for, self.policy) =
                (grown_for, Arc::new(CuePolicy { curiosity, values: policy.values.clone() }));
        })
    }

    pub fn refine(&mut self, experience: &Experience, places: &Places) {
        let own = experience.interactions().iter().filter(|step| !step.demonstrated);
        let counts = [own.clone().count(), own.filter(|step| step.next.is_none()).count()];
        let has_grown = counts.iter().zip(self.grown_for).any(|(&now, then)| now as f64 > REGROWTH * then as f64);
        let is_due = counts[0] >= FEWEST_STEPS && has_grown && experience.action_count() == self.actions.count();
        if is_due && self.describe(experience).is_some() {
            self.grown_for = counts;
            self.policy = Arc::new(self.grow(&Trajectories::of(experience, self.discount), places));
        }
    }

    /// `None` if a frame has no cues.
    fn describe(&mut self, experience: &Experience) -> Option<()> {
        let new = experience.frames_from(self.rows.nrows() / 2);
        let new: Vec<[[u8; CUES]; 2]> = new.map(|frame| cues(&frame)).collect::<Option<_>>()?;
        self.rows.append(Axis(0), ArrayView2::from(new.as_flattened())).ok()
    }

    fn grow(&self, steps: &Trajectories, places: &Places) -> CuePolicy {
        let (rows, seed) = (self.rows.view(), self.seed);
        let [for_task, for_curiosity] = ROUNDS.map(|rounds| Effort { trees: TREES, rounds, detail: 1, seed });
        let (landmarks, distances) = Landmarks::among(rows.slice(s![..;2, ..]));
        let Verdict { mirrors, trust } =
            Audition::new(rows, steps, places, seed).verdict(self.actions.mirrored().as_deref());
        CuePolicy {
            values: (trust > 0.0)
                .then(|| (Valuer::grow(rows, steps, &self.actions, mirrors, for_task), trust, landmarks)),
            curiosity: Some(Valuer::grow(
                rows,
                &rewarded_by_novelty(steps, &distances),
                &self.actions,
                true,
                for_curiosity,
            )),
        }
    }
}
