//! A run's policies: loading one, telling whether it still stands for the run, and making one that does.

use std::fs::File;
use std::io;
use std::sync::Arc;

use super::{ControlError, ControlSettings};
use crate::forest::{Grower, Threads};
use crate::learn::{Bookmark, LearnError, Policy, Trainer, read_policy, write_policy};
use crate::store::{History, Policies, Run, RunError};

/// To act, a stale policy is only brought up to date if at most one in this many steps is new to it.
const STEPS_FOR_EACH_NEW: usize = 10;

/// A run's current policy, or the earlier one of that `number`, as it is.
pub fn load_policy(run: &Run, number: Option<u64>, settings: &ControlSettings) -> Result<Policy, ControlError> {
    let mut policy = read_policy(run.policies().open(number)?, settings.action_count(), settings.descriptor_width())
        .map_err(|problem| ControlError::Policy { file: run.policies().current_path(), problem })?;
    if policy.revision.is_none() {
        (policy.revision, policy.settings) = (format_one_revision(run, &policy, number)?, settings.shaping());
    }
    Ok(policy)
}

/// In format 1 a revision is a count of interactions, and a policy that was rolled back to equals an earlier one.
fn format_one_revision(run: &Run, policy: &Policy, number: Option<u64>) -> Result<Option<u64>, RunError> {
    let (policies, kept, bytes) = (run.policies(), run.policies().kept(), run.policies().read(number)?);
    let same = kept.iter().rposition(|kept| policies.read(Some(kept.number)).is_ok_and(|other| other == bytes));
    Ok(match same {
        Some(at) if at + 1 < kept.len() => Some(run.format_one_revision()?),
        Some(at) => Some(kept[at].interactions),
        None => policy.function().interactions(),
    })
}

/// Whether the run's steps are still those of a policy's `revision`: those that it was learned from, or was chosen for.
pub fn is_current(revision: Option<u64>, run: &Run) -> Result<bool, RunError> {
    Ok(run.is_export()? || revision == Some(run.revision()?))
}

/// The policy to drive with. A stale one is learned again, in memory, and `when_training` is told so.
pub fn current_policy(
    run: &Run,
    settings: &ControlSettings,
    when_training: impl FnOnce(&str),
) -> Result<Policy, ControlError> {
    let mut policy = load_policy(run, None, settings)?;
    let bookmark = policy.bookmark.take();
    if is_current(policy.revision, run)? {
        return Ok(policy);
    }
    let (mut settings, shaping) = (settings.clone(), std::mem::take(&mut policy.settings));
    settings.learn.algorithm = policy.algorithm();
    let mut announce = Some(when_training);
    let notice =
        "the run has changed since its policy was learned, so it is learned again; `visuomotor train` saves that";
    let trainer = |history: &History| {
        let (mut trainer, steps) = (settings.trainer(Arc::new(Threads)), history.steps().len());
        let recent = bookmark.filter(|bookmark| STEPS_FOR_EACH_NEW * steps.saturating_sub(bookmark.steps) <= steps);
        recent.and_then(|bookmark| resume(&mut trainer, &{ policy }, &bookmark, history));
        trainer
    };
    let (mut fresh, ..) =
        learn(run, &settings, trainer, &mut |_| announce.take().into_iter().for_each(|say| say(notice)))?;
    fresh.settings = shaping;
    Ok(fresh)
}

/// Has the `trainer` go on from a policy, if the `history` still begins with the steps that it was learned from.
pub(super) fn resume(trainer: &mut Trainer, policy: &Policy, bookmark: &Bookmark, history: &History) -> Option<()> {
    (history.digest(bookmark.steps)? == bookmark.digest)
        .then(|| trainer.resume(policy, &bookmark.notes, history.experience()))?
}

/// Learns from everything that the run holds, and returns that too. `watch` is given a few words on each iteration.
pub fn train(
    run: &Run,
    settings: &ControlSettings,
    grower: Arc<dyn Grower>,
    watch: &mut dyn FnMut(&str),
) -> Result<(Policy, History), ControlError> {
    let (mut policy, history, trainer) = learn(run, settings, |_| settings.trainer(grower), watch)?;
    let steps = history.steps().len();
    policy.bookmark = history.digest(steps).and_then(|digest| trainer.bookmark(steps, digest));
    Ok((policy, history))
}

fn learn(
    run: &Run,
    settings: &ControlSettings,
    trainer: impl FnOnce(&History) -> Trainer,
    watch: &mut dyn FnMut(&str),
) -> Result<(Policy, History, Trainer), ControlError> {
    // Read first: if the node adds a step meanwhile, the policy passes for older than it is, and never for newer.
    let revision = Some(run.revision()?);
    let history = run.history(settings.action_count(), settings.descriptor_width())?;
    let (experience, steps) = (history.experience(), history.steps().len());
    if steps > 0 && experience.frames().all(|frame| frame.is_empty()) {
        experience.check()?;
        return Err(ControlError::Featureless(run.folder().into()));
    }
    let mut trainer = trainer(&history);
    let mut policy =
        trainer.refine(experience, &mut |step, _| watch(&step.summary)).map_err(|problem| match problem {
            LearnError::Read(error) => error.into(),
            problem => ControlError::Learn { folder: run.folder().into(), problem },
        })?;
    (policy.settings, policy.revision) = (settings.shaping(), revision);
    Ok((policy, history, trainer))
}

/// Makes it the current policy, and if `kept_as` gives its count of interactions, one of the earlier ones too.
pub fn save_policy(policies: &Policies, policy: &Policy, kept_as: Option<u64>) -> Result<(), RunError> {
    policies.set_current(|file| write_policy(policy, file))?;
    let copy = |file: &mut File| io::copy(&mut File::open(policies.current_path())?, file).map(drop);
    kept_as.map_or(Ok(()), |interactions| policies.keep(policy.algorithm().name(), interactions, copy))
}
