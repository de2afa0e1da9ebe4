//! The hybrid learner: V-API's forest on raw descriptors says which views are alike, and a small model like
//! RLVC's is solved on them. docs/hybrid.md explains each part.

mod atlas;
mod caution;
mod cues;
mod index;
mod marks;
mod model;
mod policy;
mod recall;
mod settings;
mod solution;
mod steering;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use atlas::{Atlas, Numbering, quantile};
use caution::Caution;
use cues::{CueLearner, Places};
pub(super) use index::Index;
use model::{Model, Step};
use ndarray::Array1;
pub use policy::HybridPolicy;
pub(super) use recall::Search;
pub use settings::HybridSettings;
use solution::Solution;
use steering::{Steering, basis};

use super::{Iteration, LearnError, Learner, ValueFunction, bounded};
use crate::core::Actions;
use crate::forest::Grower;
use crate::store::{Experience, Interaction};

/// The model is solved this many times, each with the context that the last solution gives.
const PASSES: usize = 4;

/// Chance matches alone make a view about this familiar.
const CHANCE_FAMILIARITY: f32 = 0.05;

pub struct Hybrid {
    settings: HybridSettings,
    discount: f32,
    seed: u64,
    grower: Arc<dyn Grower>,
    numbering: Numbering,
    atlas: Option<Atlas>,
    cues: CueLearner,
    steering: Arc<Steering>,
    steered_for: Option<((usize, bool), usize)>,
    /// Where each pass ended last time, and starts next time.
    values: [Array1<f32>; PASSES],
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
        Self {
            settings,
            discount,
            seed,
            grower,
            numbering: Numbering::default(),
            atlas: None,
            cues: CueLearner::new(actions, discount, seed),
            steering: Arc::default(),
            steered_for: None,
            values: Default::default(),
        }
    }

    fn updated_atlas(&mut self, experience: &Experience) -> Result<Atlas, LearnError> {
        self.numbering.extend(experience);
        let views = &self.numbering.views;
        let Some(mut atlas) = self.atlas.take().filter(|atlas| atlas.has_room_for(views.len())) else {
            return Ok(Atlas::draw(experience, views, &self.settings, self.seed, &*self.grower)?);
        };
        atlas.extend(experience, views);
        Ok(atlas)
    }

    fn step(&self, interaction: &Interaction) -> Step {
        let &Interaction { frame, action, reward, next, demonstrated } = interaction;
        let (view, next) = (self.numbering.of_frame[frame.0], next.map(|next| self.numbering.of_frame[next.0]));
        Step { view, action: action.0, reward: bounded(reward) as f32, next, demonstrated }
    }

    fn policy(&self, atlas: &Atlas, model: &Model, solution: Solution) -> Arc<dyn ValueFunction> {
        // Half as familiar as all but a tenth of the stored views are, each judged by the others.
        let unusual = 0.5 * quantile(atlas.views.iter().filter_map(|view| view.familiarity), 0.1);
        Arc::new(HybridPolicy {
            index: atlas.index.clone(),
            search: atlas.search,
            caution: Caution::of(model, &solution.values),
            solution,
            steering: Arc::clone(&self.steering),
            cues: self.cues.policy(),
            imitation: self.settings.imitation as f32,
            lost_below: unusual.max(CHANCE_FAMILIARITY).min(self.settings.lost_below as f32),
            knows_blank: self.settings.lost_below == 0.0 || atlas.views.iter().any(|view| view.familiarity.is_none()),
        })
    }
}

impl Learner for Hybrid {
    fn refine(
        &mut self,
        experience: &Experience,
        watch: &mut dyn FnMut(Iteration),
    ) -> Result<Arc<dyn ValueFunction>, LearnError> {
        if experience.interactions().is_empty() {
            return Err(LearnError::NoInteractions);
        }
        let atlas = self.updated_atlas(experience)?;
        // A redrawn index measures shifts in other units.
        let wanted = (basis(experience), atlas.drawn_for);
        if self.steered_for.replace(wanted) != Some(wanted) {
            self.steering = Arc::new(Steering::of(experience, &self.numbering, &atlas));
        }
        let steps: Vec<Step> = experience.interactions().iter().map(|interaction| self.step(interaction)).collect();
        let model =
            Model { steps: &steps, views: &atlas.views, actions: experience.action_count(), discount: self.discount };
        let mut solution = model.solve(self.values[0].iter().copied(), None);
        for pass in 0..PASSES {
            if pass > 0 {
                let earlier = &self.values[pass];
                let start = earlier.iter().chain(solution.values.iter().skip(earlier.len())).copied();
                solution = model.solve(start, Some(&model.context(&solution.values)));
            }
            self.values[pass] = solution.values.clone();
            if pass + 1 == PASSES {
                self.cues.refine(
                    experience,
                    &Places { numbering: &self.numbering, views: &atlas.views, values: &solution.values },
                );
            }
            let summary = format!("{} views, pass {} of {PASSES}", atlas.views.len(), pass + 1);
            watch(Iteration { number: pass + 1, summary, policy: &|| self.policy(&atlas, &model, solution.clone()) });
        }
        let policy = self.policy(&atlas, &model, solution);
        self.atlas = Some(atlas);
        Ok(policy)
    }

    fn is_incremental(&self) -> bool {
        true
    }
}
