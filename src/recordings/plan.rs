//! A recording that has been cut into steps, to be stored in a run or replayed to a policy.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;

use super::describe::{Described, Wanted, describe};
use super::recording::Recording;
use super::source::Cut;
use crate::agent::AgentSettings;
use crate::core::{End, Step};
use crate::store::{FrameKey, Intake, PackedFrame, PlaceName, RunWriter};
use crate::vision::{FeatureSettings, Optics, Percept};

/// A replay holds the features of this many steps at once, about 200 MB.
const REPLAYED_AT_ONCE: usize = 8192;
/// A picture with no level above this, out of 255, is dark rather than bare.
const DARK_LEVEL: u8 = 24;

pub struct Plan {
    recording: Recording,
    cut: Cut,
    /// For how many seconds the robot was told to move.
    driven: f64,
}

/// What an import added.
pub struct Stored {
    pub steps: usize,
    pub episodes: usize,
    /// Why it kept under half of the driving, if it did.
    pub shortfall: Option<String>,
}

/// A view that is to have its own features.
fn alone(view: usize) -> (usize, usize) {
    (view, view)
}

impl Plan {
    /// Writes nothing. A recording with no step is refused.
    pub fn new(mut recording: Recording, settings: &AgentSettings) -> Result<Self> {
        let cut = recording.source.cut(settings, &mut recording.skipped);
        let motions = recording.source.motions(settings).into_iter();
        let moving = motions.filter(|motion| !settings.actions.is_drift(motion.velocity));
        let driven = recording.source.unknown_seconds() + moving.map(|motion| motion.seconds).sum::<f64>();
        // With no steps no frame gets decoded, and unreadable frames would be the user's next surprise.
        if cut.steps.is_empty()
            && let Err(error) = recording.first_picture()
        {
            recording.skipped.note(format!("its first frame, which cannot be read: {error:#}"));
        }
        let plan = Self { recording, cut, driven };
        plan.check_for_steps(plan.cut.steps.len()).map(|()| plan)
    }

    /// What was used, and then what was skipped.
    pub fn remarks(&self) -> Vec<String> {
        let skipped = self.recording.skipped.lines().into_iter().map(|line| format!("skipped {line}"));
        self.recording.source.remarks().into_iter().chain(skipped).collect()
    }

    /// Stores every step that the run lacks or, after an error, none. `None` if it lacks none. Either way its
    /// end is given the name of the `place`.
    pub fn store(
        &mut self,
        run: &RunWriter,
        features: &FeatureSettings,
        place: Option<&PlaceName>,
        progress: &ProgressBar,
    ) -> Result<Option<Stored>> {
        run.take_in(|intake| {
            let stored = self.store_steps(run, intake, features, progress)?;
            if let Some(name) = place {
                let last_step = self.cut.steps.last().map(|step| step.next.unwrap_or(step.frame));
                let last = self.cut.ends.last().and_then(|end| end.frame).or(last_step);
                let mut frame = None;
                self.describe(last.into_iter().map(alone), features, progress, Ok, |_, percept, _| {
                    frame = Some(run.add_frame(&percept)?);
                    Ok(())
                })?;
                run.name_end(name, frame.context("its last frame cannot be read")?, stored.is_some())?;
            }
            Ok(stored)
        })
    }

    fn store_steps(
        &mut self,
        run: &RunWriter,
        intake: &Intake,
        features: &FeatureSettings,
        progress: &ProgressBar,
    ) -> Result<Option<Stored>> {
        let (new, known_seconds) = self.steps_new_to(run)?;
        if new.is_empty() {
            return Ok(None);
        }
        let keys = self.store_views(&new, run, intake, features, progress)?;
        let with_keys = |step: &Step<usize>| step.try_map(|view| keys.get(view).copied().ok_or(())).ok();
        let steps: Vec<_> = new.iter().filter_map(with_keys).collect();
        self.check_for_steps(steps.len())?;

        let episodes: BTreeSet<u64> = steps.iter().map(|step| step.episode).collect();
        let numbers: HashMap<u64, u64> = episodes.into_iter().zip(run.next_episode()?..).collect();
        for step in &steps {
            run.add_step(&Step { episode: numbers[&step.episode], ..step.clone() })?;
        }
        for end in &self.cut.ends {
            let Some(&episode) = numbers.get(&end.episode) else { continue };
            run.end_episode(&End { episode, ..end.with_frame(|view| keys.get(view).copied()) })?;
        }
        let kept = known_seconds + steps.iter().map(|step| step.motion.seconds).sum::<f64>();
        let shortfall = (kept < self.driven / 2.0)
            .then(|| format!("kept only {kept:.1} s of {:.1} s of driving, since {}", self.driven, self.why_lost()));
        Ok(Some(Stored { steps: steps.len(), episodes: numbers.len(), shortfall }))
    }

    /// Visits, in order, each step that a person drove, or every step if nobody did. With it come what `keep` makes of
    /// its view, and where a user finds that.
    pub fn replay<T>(
        &mut self,
        features: &FeatureSettings,
        progress: &ProgressBar,
        mut keep: impl FnMut(Percept, &[Optics]) -> Result<T>,
        mut visit: impl FnMut(&Step<usize>, &T, String),
    ) -> Result<()> {
        let by_hand = self.cut.steps.iter().any(Step::is_demonstrated);
        let steps: Vec<_> = self.cut.steps.iter().filter(|step| step.is_demonstrated() == by_hand).cloned().collect();
        let mut visited = 0;
        for part in steps.chunks(REPLAYED_AT_ONCE) {
            let mut kept = HashMap::new();
            self.describe(
                part.iter().map(|step| alone(step.frame)),
                features,
                progress,
                Ok,
                |view, percept, cameras| {
                    kept.insert(view, keep(percept, cameras)?);
                    Ok(())
                },
            )?;
            for (step, view) in part.iter().filter_map(|step| Some((step, kept.get(&step.frame)?))) {
                visit(step, view, self.recording.source.moment(self.cut.views[step.frame][0]));
                visited += 1;
            }
        }
        self.check_for_steps(visited)
    }

    /// Notes them as imported. With them come the seconds of those that the run has already.
    fn steps_new_to(&mut self, run: &RunWriter) -> Result<(Vec<Step<usize>>, f64)> {
        let (mut answers, mut new, mut known_seconds) = (HashMap::new(), Vec::new(), 0.0);
        for step in &self.cut.steps {
            let digest = self.recording.source.digest(self.cut.views[step.frame][0]);
            let is_new = answers.get(&digest).map_or_else(|| run.note_import(&digest), |answer| Ok(*answer))?;
            answers.insert(digest, is_new);
            if is_new {
                new.push(step.clone());
            } else {
                known_seconds += step.motion.seconds;
                self.recording.skipped.count("steps that the run has already".into(), None);
            }
        }
        Ok((new, known_seconds))
    }

    /// The stored frame of each view that these steps or an episode's end use, unless it could not be read.
    fn store_views(
        &mut self,
        steps: &[Step<usize>],
        run: &RunWriter,
        intake: &Intake,
        features: &FeatureSettings,
        progress: &ProgressBar,
    ) -> Result<HashMap<usize, FrameKey>> {
        let of_steps = steps.iter().flat_map(|step| [Some(step.frame), step.next]);
        let (used, leads) = (of_steps.chain(self.cut.ends.iter().map(|end| end.frame)).flatten(), self.cut.leads());
        let used = Vec::from_iter(used.map(|view| (view, leads[view])));
        let (mut keys, mut has_features, mut is_dark) = (HashMap::new(), false, true);
        let pack = |percept: Percept| Ok((PackedFrame::of(&percept)?, percept));
        self.describe(used.into_iter(), features, progress, pack, |view, (packed, percept), cameras| {
            cameras.iter().enumerate().try_for_each(|(camera, optics)| run.note_camera(camera, *optics))?;
            has_features |= !percept.features.is_empty();
            is_dark =
                is_dark && percept.pictures.iter().all(|picture| picture.iter().all(|level| *level <= DARK_LEVEL));
            keys.insert(view, intake.add(packed)?);
            Ok(())
        })?;
        match (has_features || keys.is_empty(), is_dark) {
            (true, _) => Ok(keys),
            (_, true) => {
                bail!("no frame has any feature, since all are nearly black; check the lens cap and the exposure")
            }
            _ => bail!(
                "no frame has any feature, since all are bare or blurred; check the focus, or for a scene with little \
                 texture give --set features.kind=subwindows"
            ),
        }
    }

    /// Each view comes with its [`Wanted::lead`].
    fn describe<T: Send>(
        &mut self,
        views: impl Iterator<Item = (usize, usize)>,
        features: &FeatureSettings,
        progress: &ProgressBar,
        prepare: impl Fn(Percept) -> Result<T> + Sync,
        mut visit: impl FnMut(usize, T, &[Optics]) -> Result<()>,
    ) -> Result<()> {
        let Recording { source, skipped } = &mut self.recording;
        let wanted =
            BTreeMap::from_iter(views.map(|(view, lead)| (view, Wanted { frames: &self.cut.views[view], lead })));
        let cameras = self.cut.views.first().map_or(0, Vec::len);
        let focal_lengths: Vec<_> = (0..cameras).map(|camera| source.focal_length(camera)).collect();
        describe(
            &mut **source,
            &wanted,
            features,
            &prepare,
            progress,
            skipped,
            &mut |Described { view, found, sizes }| {
                let optics = |((width, height), &focal_length)| Optics { width, height, focal_length };
                visit(view, found, &sizes.into_iter().zip(&focal_lengths).map(optics).collect::<Vec<_>>())
            },
        )
    }

    fn why_lost(&self) -> String {
        match self.recording.skipped.lines() {
            lines if !lines.is_empty() => format!("it skipped {}", lines.join("; ")),
            _ if self.driven == 0.0 => "the robot was never told to move".into(),
            _ => "its frames are too few, or its moves shorter than half of step.duration".into(),
        }
    }

    fn check_for_steps(&self, steps: usize) -> Result<()> {
        ensure!(
            steps > 0,
            "it has no whole step, in which the robot moves between two readable frames: {}",
            self.why_lost()
        );
        Ok(())
    }
}
