//! From a run's experience to a policy: what every learner needs done for it, before and after.

use std::borrow::Cow;
use std::sync::Arc;

use super::route::Weaver;
use super::{Algorithm, BlankStretch, Iteration, LearnError, LearnSettings, Learner, Policy, ValueFunction};
use crate::core::Actions;
use crate::core::parameters::Values;
use crate::forest::Grower;
use crate::store::{Experience, Interaction};
use crate::vision::{Features, Fixtures};

/// Fixtures are looked for again each time that the frames have grown by this factor.
const SURVEY_GROWTH: f64 = 1.5;
/// A person drove with a stick if one in this many of their steps lies between actions.
const BETWEEN_ACTIONS: usize = 10;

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
    /// How many frames the fixtures were found among.
    surveyed: usize,
    /// Each frame without the fixtures.
    scenery: Vec<Arc<Features>>,
    weaver: Weaver,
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
            surveyed: 0,
            scenery: Vec::new(),
            weaver: Weaver::default(),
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
        let mut lesson = Cow::Borrowed(experience);
        if !self.fixtures.is_empty() {
            let new = experience.frames()[self.scenery.len()..].iter();
            self.scenery.extend(new.map(|frame| Arc::new(self.fixtures.removed_from(frame))));
            lesson = Cow::Owned(experience.with_frames(self.scenery.clone()));
            let places = lesson.to_mut().places_mut();
            places.iter_mut().for_each(|place| place.view = Arc::new(self.fixtures.removed_from(&place.view)));
        }
        let imitates = self.settings.algorithm == Algorithm::Hybrid && self.settings.hybrid.imitation > 0.0;
        let routes = self.weaver.routes(&lesson, imitates);
        let needs_routes = routes.is_some() && self.weaver.is_all_of(&lesson) && self.settings.hybrid.lost_below > 0.0;
        if self.was_driven_with_keys(experience) {
            lesson.to_mut().forget_steering();
        }
        let longest_blank = BlankStretch::longest_crossed(&lesson, &self.actions);
        if self.settings.algorithm != Algorithm::Hybrid {
            self.contrasts(experience).for_each(|contrast| lesson.to_mut().add(contrast));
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
        };
        let function = self.learner.refine(&lesson, &mut |step| watch(&step, &|| policy((step.policy)())))?;
        Ok(policy(function))
    }

    /// Then the actions say all that the velocities do.
    fn was_driven_with_keys(&self, experience: &Experience) -> bool {
        let steered = experience.steered();
        let between = steered.iter().filter(|(_, motion)| self.actions.shares(motion.velocity).len() > 1);
        !steered.is_empty() && between.count() < steered.len().div_ceil(BETWEEN_ACTIONS)
    }

    /// A learner has taken in the frames as they were, so other fixtures need a new one.
    fn survey(&mut self, experience: &Experience) {
        let frames = experience.frames();
        if frames.len() as f64 > SURVEY_GROWTH * self.surveyed as f64 {
            self.surveyed = frames.len();
            let found = Fixtures::among(frames);
            if found != self.fixtures {
                (self.fixtures, self.scenery, self.weaver) = (found, Vec::new(), Weaver::default());
                self.learner = self.settings.new_learner_with(&self.actions, self.seed, Arc::clone(&self.grower));
            }
        }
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
