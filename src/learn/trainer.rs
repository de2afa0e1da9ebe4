//! From a run's experience to a policy: what every learner needs done for it, before and after.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::blank::is_blank;
use super::route::Weaver;
use super::{Algorithm, BlankStretch, Bookmark, Iteration, LearnError, LearnSettings, Learner, Policy, ValueFunction};
use crate::core::Actions;
use crate::core::parameters::{Parameter, Values};
use crate::forest::Grower;
use crate::store::{Experience, FrameId, Interaction};
use crate::vision::{Features, Fixtures};

/// Fixtures are looked for again each time that the frames have grown by this factor.
const SURVEY_GROWTH: f64 = 1.5;
/// A person drove with a stick if one in this many of their steps lies between actions.
const BETWEEN_ACTIONS: usize = 10;
/// That is judged on at most this many.
const MOST_JUDGED: usize = 2000;

/// What it has found in the frames so far.
#[derive(Default, Serialize, Deserialize)]
struct Findings {
    /// How many frames the fixtures were found among.
    surveyed: usize,
    /// For each frame, once the fixtures are left out.
    is_blank: Vec<bool>,
    weaver: Weaver,
}

/// ```
/// use std::sync::Arc;
///
/// use visuomotor::core::{ActionId, Actions};
/// use visuomotor::forest::Threads;
/// use visuomotor::learn::{LearnSettings, Trainer};
/// use visuomotor::store::{Experience, Interaction};
/// use visuomotor::vision::Features;
///
/// // One view, in which only turning left pays.
/// let (actions, view) = (Actions::default(), Arc::new(Features::from_rows(16, (0..=255).collect())));
/// let mut experience = Experience::new(actions.count(), 16);
/// let frame = experience.add_frame(Arc::clone(&view));
/// for (action, reward) in [(0, -5.0), (1, 10.0), (2, -5.0)] {
///     experience.add(Interaction { frame, action: ActionId(action), reward, next: None, demonstrated: false });
/// }
/// let mut trainer = Trainer::new(&LearnSettings::default(), &actions, 0, Arc::new(Threads));
/// let policy = Arc::new(trainer.refine(&experience, &mut |_, _| {})?);
/// assert_eq!(policy.actor().see(&view, &actions).command, actions[ActionId(1)].velocity);
/// # Ok::<(), visuomotor::learn::LearnError>(())
/// ```
pub struct Trainer {
    settings: LearnSettings,
    actions: Actions,
    seed: u64,
    grower: Arc<dyn Grower>,
    learner: Box<dyn Learner>,
    fixtures: Fixtures,
    findings: Findings,
    /// Each frame without the fixtures, for a learner that reads them all each time.
    held: Vec<Arc<Features>>,
}

impl Trainer {
    pub fn new(settings: &LearnSettings, actions: &Actions, seed: u64, grower: Arc<dyn Grower>) -> Self {
        let learner = settings.new_learner_with(actions, seed, Arc::clone(&grower));
        let (settings, actions) = (settings.clone(), actions.clone());
        Self {
            settings,
            actions,
            seed,
            grower,
            learner,
            fixtures: Fixtures::default(),
            findings: Findings::default(),
            held: Vec::new(),
        }
    }

    /// See [`Learner::is_incremental`].
    pub fn is_incremental(&self) -> bool {
        self.learner.is_incremental()
    }

    /// As [`Learner::refine`]. `watch` is also given a way to the policy so far.
    pub fn refine(
        &mut self,
        experience: &Experience,
        watch: &mut dyn FnMut(&Iteration, &dyn Fn() -> Policy),
    ) -> Result<Policy, LearnError> {
        self.survey(experience);
        let mut lesson = experience.without(&self.fixtures);
        if !self.is_incremental() {
            lesson = lesson.holding(&mut self.held);
        }
        let Findings { is_blank: blanks, weaver, .. } = &mut self.findings;
        blanks.par_extend(lesson.frames_from(blanks.len()).map(|frame| is_blank(frame.len())));
        let longest_blank = BlankStretch::longest_crossed(&lesson, blanks, &self.actions);
        let imitates = self.settings.algorithm == Algorithm::Hybrid && self.settings.hybrid.imitation > 0.0;
        let routes = weaver.routes(&lesson, imitates);
        let needs_routes = routes.is_some() && weaver.is_all_of(&lesson) && self.settings.hybrid.lost_below > 0.0;
        if self.was_driven_with_keys(experience) {
            lesson.forget_traces();
        }
        if self.settings.algorithm != Algorithm::Hybrid {
            self.contrasts(experience).for_each(|contrast| lesson.add(contrast));
        }
        let (fixtures, routes) = (&self.fixtures, &routes);
        let policy = |function: Arc<dyn ValueFunction>| Policy {
            function,
            fixtures: fixtures.clone(),
            longest_blank,
            routes: routes.clone(),
            needs_routes,
            settings: Values::new(),
            revision: None,
            bookmark: None,
        };
        let learned = self.learner.refine(&lesson, &mut |step| watch(&step, &|| policy((step.policy)()))).map(policy);
        // It has taken a frame that could not be read for a blank one.
        experience.check().inspect_err(|_| self.begin_again(Fixtures::default(), 0))?;
        learned
    }

    /// What another trainer needs beside the latest policy, to go on from there. That was learned from so many `steps`,
    /// which have this `digest`.
    pub fn bookmark(&self, steps: usize, digest: u64) -> Option<Bookmark> {
        let notes = [postcard::to_stdvec(&(self.recipe(), &self.findings)).ok()?, self.learner.notes()?].concat();
        Some(Bookmark { steps, digest, notes })
    }

    /// Goes on from a `policy` and its `notes`, of an experience that this one extends. `None` if they were made with other
    /// settings, or are damaged. It then learns from the start.
    pub fn resume(&mut self, policy: &Policy, notes: &[u8], experience: &Experience) -> Option<()> {
        let ((recipe, mut findings), rest): ((String, Findings), _) = postcard::take_from_bytes(notes).ok()?;
        findings.weaver = findings.weaver.resumed(policy.routes.as_ref(), experience)?;
        let is_sound = recipe == self.recipe() && findings.is_blank.len() <= experience.frame_count();
        is_sound.then(|| self.learner.resume(Arc::clone(&policy.function), rest, experience))??;
        (self.fixtures, self.findings) = (policy.fixtures.clone(), findings);
        Some(())
    }

    /// All that decides what it learns from a run. The actions cannot change within one.
    fn recipe(&self) -> String {
        serde_json::json!([self.settings.algorithm.name(), self.settings.discount, self.settings.hybrid.values()])
            .to_string()
    }

    /// Then the actions say all that the velocities do.
    fn was_driven_with_keys(&self, experience: &Experience) -> bool {
        let judged = experience.steered().step_by(experience.steered().count().div_ceil(MOST_JUDGED).max(1));
        let is_between = Vec::from_iter(judged.map(|(_, motion)| self.actions.shares(motion.velocity).len() > 1));
        is_between.iter().filter(|&&is| is).count() < is_between.len().div_ceil(BETWEEN_ACTIONS)
    }

    /// A learner has taken in the frames as they were, so other fixtures need a new one.
    fn survey(&mut self, experience: &Experience) {
        let frames = experience.frame_count();
        if frames as f64 > SURVEY_GROWTH * self.findings.surveyed as f64 {
            self.findings.surveyed = frames;
            let found = Fixtures::among(frames, |frame| experience.frame(FrameId(frame)));
            if found != self.fixtures {
                self.begin_again(found, frames);
            }
        }
    }

    fn begin_again(&mut self, fixtures: Fixtures, surveyed: usize) {
        let fresh = Self::new(&self.settings, &self.actions, self.seed, Arc::clone(&self.grower));
        *self = Self { fixtures, findings: Findings { surveyed, ..Findings::default() }, ..fresh };
    }

    /// RLVC and V-API learn only from differences in reward. So where a person drove for none, each other action is
    /// taken to lead to the same view, at a cost of its squared distance from the person's.
    fn contrasts<'a>(&'a self, experience: &'a Experience) -> impl Iterator<Item = Interaction> + 'a {
        let shown = experience.interactions().iter().filter(|step| step.demonstrated && step.reward == 0.0);
        shown.filter(|step| step.next.is_some()).flat_map(|step| {
            self.actions.iter().filter(|(action, _)| *action != step.action).map(|(action, other)| {
                let reward = -self.actions.distance(other.velocity, self.actions[step.action].velocity).powi(2);
                Interaction { action, reward, demonstrated: false, ..*step }
            })
        })
    }
}
