//! What the loop remembers: its steps, on disk and at hand, and the policy learned from them.

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError};

use super::keeper::Keeper;
use super::policies::resume;
use super::refiner::{Lesson, Refiner};
use super::{ControlError, ControlSettings, GOAL_VIEWS, View, current_policy, is_current, load_policy};
use crate::agent::{Mode, Progress};
use crate::core::parameters::Values;
use crate::core::{End, Health, Outcome, Step};
use crate::learn::{Policy, Trainer};
use crate::store::{History, PlaceName, Run, RunError, RunWriter};
use crate::vision::{Features, Optics, Percept};

enum Source {
    Fixed(Option<Arc<Policy>>),
    Refined(Refiner),
}

/// Whether the policy knows all that a person has taught.
enum Homework {
    Done,
    Owed,
    Begun(Receiver<()>),
}

pub(super) struct Memory {
    history: History,
    source: Source,
    homework: Homework,
    pub places: Vec<String>,
    pub first_episode: u64,
    /// Without the policy's fixtures.
    pub goal_views: Vec<Features>,
    /// Each camera as it was taught, once it has been.
    pub cameras: Vec<Option<Optics>>,
    // Last, so that the folder stays locked until the refiner has gone.
    run: Option<RunWriter>,
}

fn goal_views(run: &Run, policy: Option<&Policy>) -> Result<Vec<Features>, RunError> {
    let scenery = |features: Features| policy.map(|policy| policy.scenery(&features).into_owned()).unwrap_or(features);
    Ok(run.goal_views(GOAL_VIEWS)?.into_iter().map(|(.., features)| scenery(features)).collect())
}

fn trainer(settings: &ControlSettings) -> Result<Trainer, ControlError> {
    Ok(settings.trainer(settings.cluster.grower_with_fallback()?))
}

impl Memory {
    pub fn fleeting(
        settings: &ControlSettings,
        policy: Option<Arc<Policy>>,
        health: &Health,
    ) -> Result<Self, ControlError> {
        let source = match settings.agent.mode {
            Mode::Act => Source::Fixed(policy),
            Mode::Learn => {
                Source::Refined(Refiner::start(settings, trainer(settings)?, policy, None, None, health.clone())?)
            }
        };
        let history = History::new(settings.action_count(), settings.descriptor_width());
        let (places, goal_views, cameras) = Default::default();
        Ok(Self { history, source, homework: Homework::Done, places, first_episode: 1, goal_views, cameras, run: None })
    }

    pub fn open(
        settings: &ControlSettings,
        folder: &Path,
        parameters: &Values,
        health: &Health,
    ) -> Result<Self, ControlError> {
        if settings.agent.mode == Mode::Act {
            let run = Run::open(folder)?;
            run.check_meaning(parameters)?;
            let policy = Arc::new(current_policy(&run, settings, |why| tracing::warn!("{why}"))?);
            let (goal_views, places) = (goal_views(&run, Some(&policy))?, run.place_names()?);
            if !settings.agent.place.is_empty() {
                PlaceName::among(&settings.agent.place, &places).map_err(ControlError::Place)?;
            }
            let cameras = run.cameras(settings.agent.image_topics.len())?;
            return Ok(Self { goal_views, cameras, places, ..Self::fleeting(settings, Some(policy), health)? });
        }
        let run = RunWriter::open(folder, parameters, &settings.storage)?;
        run.check_room()?;
        let history = run.history(settings.action_count(), settings.descriptor_width())?;
        let loaded = run.policies().has_current().then(|| load_policy(&run, None, settings)).transpose();
        let mut policy = loaded.unwrap_or_else(|_| {
            tracing::warn!("the policy file is damaged, and is being rebuilt from the database");
            None
        });
        let learned_from = match &policy {
            Some(policy) if policy.algorithm() == settings.learn.algorithm && is_current(policy.revision, &run)? => {
                Some((history.steps().len(), run.revision()?))
            }
            _ => None,
        };
        let (mut trainer, bookmark) = (trainer(settings)?, policy.as_mut().and_then(|policy| policy.bookmark.take()));
        let resumed = policy
            .as_ref()
            .zip(bookmark)
            .filter(|(policy, mark)| resume(&mut trainer, policy, mark, &history).is_some());
        let keeper = Keeper::new(run.policies(), resumed.map_or(0, |(_, bookmark)| bookmark.steps));
        // With every episode dropped, nothing stands behind the old policy.
        let policy = policy.filter(|_| !history.steps().is_empty()).map(Arc::new);
        let source =
            Source::Refined(Refiner::start(settings, trainer, policy, learned_from, Some(keeper), health.clone())?);
        let (first_episode, cameras) = (run.next_episode()?, run.cameras(settings.agent.image_topics.len())?);
        let (homework, places) =
            (if learned_from.is_some() { Homework::Done } else { Homework::Owed }, run.place_names()?);
        let mut memory =
            Self { history, source, homework, places, first_episode, goal_views: Vec::new(), cameras, run: Some(run) };
        memory.refine(settings)?;
        Ok(memory)
    }

    /// It holds the run's lock, and so can store.
    pub fn is_writing(&self) -> bool {
        self.run.is_some()
    }

    /// Makes ready to act on all that has been stored.
    pub fn begin_acting(&mut self) -> Result<(), RunError> {
        if let Some(run) = &self.run {
            (self.goal_views, self.homework) = (goal_views(run, self.policy().as_deref())?, Homework::Owed);
        }
        Ok(())
    }

    /// Whether the policy knows all that a person has taught. If not, that is being learned.
    pub fn catch_up(&mut self, settings: &ControlSettings) -> Result<bool, RunError> {
        if let Homework::Owed = self.homework {
            self.refine(settings)?;
            self.homework = match &self.source {
                Source::Refined(refiner) => Homework::Begun(refiner.report(false)),
                Source::Fixed(_) => Homework::Done,
            };
        }
        if matches!(&self.homework, Homework::Begun(report) if report.try_recv() != Err(TryRecvError::Empty)) {
            self.homework = Homework::Done;
        }
        Ok(matches!(self.homework, Homework::Done))
    }

    /// The latest stored step led there if it is of this `episode`.
    pub fn name_place(&mut self, name: &PlaceName, view: &Percept, episode: u64) -> Result<(), ControlError> {
        let run = self
            .run
            .as_ref()
            .ok_or_else(|| ControlError::Place("nothing is stored in act mode; set mode to learn".into()))?;
        let led = self.history.steps().last().is_some_and(|step| step.episode == episode);
        run.name_place(name, view, led, &mut self.history)?;
        (self.places, self.homework) = (run.place_names()?, Homework::Owed);
        Ok(())
    }

    pub fn interactions(&self) -> u64 {
        self.history.steps().len() as u64
    }

    pub fn progress(&self) -> Progress {
        let mut progress = Progress::default();
        for step in self.history.experience().interactions() {
            progress.count(step.outcome(), step.demonstrated);
        }
        progress
    }

    pub fn policy(&self) -> Option<Arc<Policy>> {
        match &self.source {
            Source::Fixed(policy) => policy.clone(),
            Source::Refined(refiner) => refiner.policy(),
        }
    }

    pub fn record(&mut self, step: &Step<Arc<View>>) -> Result<(), RunError> {
        let seen = step.map(|view| &view.percept);
        if let Some(run) = &self.run {
            for (camera, (taught, &now)) in self.cameras.iter_mut().zip(&step.frame.cameras).enumerate() {
                if taught.is_none_or(|taught| taught.focal_length.is_none() && now.focal_length.is_some()) {
                    run.note_camera(camera, now)?;
                    *taught = Some(now);
                }
            }
            run.record(&seen, &mut self.history)?;
        } else {
            self.history.record(&seen);
        }
        if step.is_demonstrated() {
            self.homework = Homework::Owed;
        }
        Ok(())
    }

    pub fn amend(&mut self, late: Outcome) -> Result<(), RunError> {
        self.run.iter().try_for_each(|run| run.amend(late))?;
        self.history.amend(late);
        Ok(())
    }

    /// The final frame is described only if there is a run to keep it in.
    pub fn end_episode<F>(&self, end: &End<F>, describe: impl FnOnce(&F) -> Option<Percept>) -> Result<(), RunError> {
        let has_steps = self.history.steps().last().is_some_and(|step| step.episode == end.episode);
        let Some(run) = self.run.as_ref().filter(|_| has_steps) else { return Ok(()) };
        // The verdict first, which must not wait for vision or for room.
        run.end_episode(&end.with_frame(|_| None))?;
        let Some(percept) = end.frame.as_ref().and_then(describe) else { return Ok(()) };
        run.atomically(|| {
            let key = run.add_frame(&percept)?;
            run.end_episode(&end.with_frame(|_| Some(key)))
        })
    }

    pub fn refine_if_due(&mut self, settings: &ControlSettings) -> Result<(), RunError> {
        match &self.source {
            Source::Refined(refiner) if refiner.is_due(self.history.steps().len(), &settings.refine) => {
                self.refine(settings)
            }
            _ => Ok(()),
        }
    }

    /// Returns at once. Does nothing if nothing is new.
    pub fn refine(&mut self, settings: &ControlSettings) -> Result<(), RunError> {
        let revision = self.run.as_ref().map_or(Ok(0), |run| run.revision())?;
        if let Source::Refined(refiner) = &mut self.source
            && refiner.is_behind(self.history.steps().len(), revision)
        {
            refiner.refine(Lesson {
                experience: self.history.snapshot(),
                digest: self.history.digest(self.history.steps().len()).unwrap_or_default(),
                revision,
                settings: settings.shaping(),
            });
        }
        Ok(())
    }

    pub fn wait(&mut self) {
        if let Source::Refined(refiner) = &self.source {
            refiner.wait(false);
        }
    }

    /// A learner for which it is quick takes in the last steps too.
    pub fn close(mut self, settings: &ControlSettings) -> Result<(), RunError> {
        if matches!(&self.source, Source::Refined(refiner) if refiner.is_incremental()) {
            self.refine(settings)?;
        }
        if let Source::Refined(refiner) = &self.source {
            refiner.wait(true);
        }
        Ok(())
    }
}
