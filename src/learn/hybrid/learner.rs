//! Refining the hybrid, at a cost in proportion to what is new.

use std::any::Any;
use std::sync::Arc;

use ndarray::Array1;

use super::atlas::{Atlas, Sources, Surroundings, quantile};
use super::caution::Caution;
use super::cues::{CueLearner, CueNotes, Places};
use super::model::{Model, Step};
use super::numbering::Numbering;
use super::policy::HybridPolicy;
use super::settings::HybridSettings;
use super::solution::Solution;
use super::steering::{Steering, basis};
use super::twins::Conduct;
use crate::core::Actions;
use crate::forest::Grower;
use crate::learn::{Iteration, LearnError, Learner, ValueFunction, bounded};
use crate::store::{Experience, Interaction};

/// The model is solved this many times, each with the context that the last solution gives.
const PASSES: usize = 4;
/// That is done whenever one in this many steps is new. In between, the last solution is mended round the new steps.
const STEPS_FOR_EACH_NEW: usize = 200;
/// Chance matches alone make a view about this familiar.
const CHANCE_FAMILIARITY: f32 = 0.05;

/// How far it has got.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Progress {
    /// Counts of steps: at the last refinement, and at the last one that solved the whole model.
    refined: usize,
    solved: usize,
    /// What the whole of the steering was learned from, and what its trail was.
    steered_for: [Option<(usize, bool)>; 2],
    /// Where each pass ended last time, and starts next time.
    values: [Vec<f32>; PASSES],
}

pub struct Hybrid {
    settings: HybridSettings,
    discount: f32,
    seed: u64,
    grower: Arc<dyn Grower>,
    cues: CueLearner,
    progress: Progress,
    latest: Option<(Atlas, Arc<HybridPolicy>)>,
}

impl Hybrid {
    pub fn new(
        settings: &HybridSettings,
        actions: &Actions,
        discount: f64,
        seed: u64,
        grower: Arc<dyn Grower>,
    ) -> Self {
        let (settings, discount) = (settings.clone(), discount as f32);
        let cues = CueLearner::new(actions, discount, seed);
        Self { settings, discount, seed, grower, cues, progress: Progress::default(), latest: None }
    }

    fn steering(
        &mut self,
        experience: &Experience,
        atlas: &Atlas,
        earlier: Option<&HybridPolicy>,
        is_whole: bool,
    ) -> Arc<Steering> {
        let (wanted, [learned, traced]) = (Some(basis(experience)), &mut self.progress.steered_for);
        let is_traced = std::mem::replace(traced, wanted) == wanted;
        match earlier.map(|earlier| &earlier.steering).filter(|_| *learned == wanted || !is_whole) {
            Some(earlier) if is_traced => Arc::clone(earlier),
            Some(earlier) => Arc::new(earlier.retraced(experience, atlas)),
            None => {
                *learned = wanted;
                Arc::new(Steering::of(experience, atlas))
            }
        }
    }

    fn solve(&mut self, model: &Model, mut watch: impl FnMut(&Self, usize, &Solution)) -> Solution {
        let mut solution = model.solve(self.progress.values[0].iter().copied(), None);
        for pass in 0..PASSES {
            if pass > 0 {
                watch(self, pass, &solution);
                let earlier = &self.progress.values[pass];
                let start = earlier.iter().chain(solution.values.iter().skip(earlier.len())).copied();
                solution = model.solve(start, Some(&model.context(&solution.values)));
            }
            self.progress.values[pass] = solution.values.to_vec();
        }
        self.progress.solved = model.steps.len();
        solution
    }

    fn policy(&self, atlas: &Atlas, model: &Model, solution: Solution, steering: &Arc<Steering>) -> Arc<HybridPolicy> {
        // Half as familiar as all but a tenth of the stored views are, each judged by the others.
        let unusual = 0.5 * quantile(atlas.views.iter().filter_map(|view| view.familiarity), 0.1);
        Arc::new(HybridPolicy {
            index: atlas.index.clone(),
            search: atlas.search,
            caution: Caution::of(model, &solution.values),
            solution,
            steering: Arc::clone(steering),
            cues: self.cues.policy(),
            imitation: self.settings.imitation as f32,
            lost_below: unusual.max(CHANCE_FAMILIARITY).min(self.settings.lost_below as f32),
            knows_blank: self.settings.lost_below == 0.0 || atlas.views.iter().any(|view| view.familiarity.is_none()),
        })
    }
}

fn step(interaction: &Interaction, numbering: &Numbering) -> Step {
    let &Interaction { frame, action, reward, next, demonstrated } = interaction;
    let (view, next) = (numbering.of_frame[frame.0], next.map(|next| numbering.of_frame[next.0]));
    Step { view, action: action.0, reward: bounded(reward) as f32, next, demonstrated }
}

impl Learner for Hybrid {
    fn refine(
        &mut self,
        experience: &Experience,
        watch: &mut dyn FnMut(Iteration),
    ) -> Result<Arc<dyn ValueFunction>, LearnError> {
        let count = experience.interactions().len();
        if count == 0 {
            return Err(LearnError::NoInteractions);
        }
        let conducts = Conduct::of_each_frame(experience, self.discount.into());
        let sources =
            Sources { experience, conducts, settings: &self.settings, seed: self.seed, grower: &*self.grower };
        let (atlas, earlier) = self.latest.take().unzip();
        let (atlas, was_drawn) = Atlas::updated(atlas, &sources)?;
        // A redrawn index measures shifts in other units.
        let earlier = earlier.filter(|_| !was_drawn);
        let is_whole = earlier.is_none() || (count - self.progress.solved).max(1) * STEPS_FOR_EACH_NEW >= count;
        let steering = self.steering(experience, &atlas, earlier.as_deref(), is_whole);

        let steps = Vec::from_iter(experience.interactions().iter().map(|each| step(each, &atlas.numbering)));
        let model =
            Model { steps: &steps, views: &atlas.views, actions: experience.action_count(), discount: self.discount };
        let mut report = |learner: &Self, pass: usize, solution: &Solution| {
            let summary = format!("{} views, pass {pass} of {PASSES}", atlas.views.len());
            watch(Iteration {
                number: pass,
                summary,
                policy: &|| learner.policy(&atlas, &model, solution.clone(), &steering),
            });
        };
        let solution = match earlier.filter(|_| !is_whole) {
            Some(earlier) => {
                let context = model.context(&model.widened(&Array1::from(self.progress.values[PASSES - 2].clone())));
                // A late reward may have changed the last step that it knew.
                model.mend(&earlier.solution, self.progress.refined.saturating_sub(1), &context)
            }
            None => self.solve(&model, &mut report),
        };
        self.cues
            .refine(experience, &Places { numbering: &atlas.numbering, views: &atlas.views, values: &solution.values });
        report(self, PASSES, &solution);

        let policy = self.policy(&atlas, &model, solution, &steering);
        (self.progress.refined, self.latest) = (count, Some((atlas, Arc::clone(&policy))));
        Ok(policy)
    }

    fn is_incremental(&self) -> bool {
        true
    }

    fn notes(&self) -> Option<Vec<u8>> {
        let (Atlas { numbering, views, drawn_for, .. }, _) = self.latest.as_ref()?;
        postcard::to_stdvec(&(&self.progress, numbering, views, drawn_for, self.cues.notes())).ok()
    }

    fn resume(&mut self, function: Arc<dyn ValueFunction>, notes: &[u8], experience: &Experience) -> Option<()> {
        let policy: Arc<HybridPolicy> = (function as Arc<dyn Any + Send + Sync>).downcast().ok()?;
        let (progress, numbering, views, drawn_for, cues): (Progress, Numbering, Vec<Surroundings>, usize, CueNotes) =
            postcard::from_bytes(notes).ok()?;
        let (numbering, count) = (numbering.checked(experience.frame_count())?, policy.index.view_count());
        let is_known = |&(other, likeness): &(u32, f32)| (other as usize) < count && likeness.is_normal();
        let is_sound = [views.len(), numbering.views.len()] == [count; 2]
            && views.iter().all(|view| view.alike.iter().all(is_known) && (0.0..=1.0).contains(&view.crowding))
            && progress
                .values
                .iter()
                .all(|values| values.len() <= count && values.iter().all(|value| value.is_finite()))
            && [progress.solved, progress.refined, experience.interactions().len()].is_sorted();
        is_sound.then(|| self.cues.resume(&policy.cues, cues))??;
        let atlas = Atlas { numbering, index: Arc::clone(&policy.index), search: policy.search, views, drawn_for };
        (self.progress, self.latest) = (progress, Some((atlas, policy)));
        Some(())
    }
}
