//! Stores the rows of a CSV file, describing each picture once.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::csv_table::Row;
use crate::control::ControlSettings;
use crate::core::{Chooser, End, Ending, Motion, Outcome, Step};
use crate::store::{FrameKey, Intake, PackedFrame, RunWriter};
use crate::vision::{FeatureSettings, read_picture};

/// Pictures are described this many at a time, which bounds the memory.
const BATCH: usize = 64;

impl Row {
    /// After a terminated step the next picture is its episode's final frame, which may be missing.
    fn next_picture(&self) -> Option<&Path> {
        self.next_image.as_deref().filter(|path| !self.terminated || path.is_file())
    }
}

/// Stores every row or, after any error, none. Returns the number of episodes.
pub fn import_rows(rows: &[Row], run: &RunWriter, settings: &ControlSettings, progress: &ProgressBar) -> Result<u64> {
    run.take_in(|intake| {
        let keys = store_pictures(rows, intake, &settings.features, progress)?;
        let first = run.next_episode()?;
        let mut episode = first;
        for (index, row) in rows.iter().enumerate() {
            let (frame, next) = (keys[row.image.as_path()], row.next_picture().map(|path| keys[path]));
            let Row { action, reward, terminated, truncated, .. } = *row;
            let motion =
                Motion { velocity: settings.agent.actions[action].velocity, seconds: settings.agent.step.duration };
            let chooser = Chooser::Other;
            run.add_step(&Step {
                episode,
                frame,
                motion,
                action,
                chooser,
                reward,
                next: next.filter(|_| !terminated),
            })?;
            let ending = match (terminated, truncated) {
                (true, _) => Ending::Terminated,
                (_, true) => Ending::Truncated,
                _ if index + 1 == rows.len() => Ending::Stopped,
                _ => continue,
            };
            run.end_episode(&End { episode, ending, verdict: Outcome::of(reward, terminated).verdict, frame: next })?;
            episode += 1;
        }
        Ok(episode - first)
    })
}

fn store_pictures<'a>(
    rows: &'a [Row],
    intake: &Intake,
    features: &FeatureSettings,
    progress: &ProgressBar,
) -> Result<HashMap<&'a Path, FrameKey>> {
    let named = |path: &Path, line: usize| format!("line {line}: {}", path.display());
    let mut seen = std::collections::HashSet::new();
    let files =
        rows.iter().flat_map(|row| [Some(row.image.as_path()), row.next_picture()].map(|path| Some((path?, row.line))));
    let files: Vec<(&Path, usize)> = files.flatten().filter(|(path, _)| seen.insert(*path)).collect();
    // A missing file is found now, not after minutes of work.
    files.iter().try_for_each(|&(path, line)| path.metadata().map(drop).with_context(|| named(path, line)))?;

    progress.set_length(files.len() as u64);
    let mut keys = HashMap::new();
    for batch in files.chunks(BATCH) {
        let describe = |&(path, _): &(&Path, usize)| PackedFrame::of(&features.perceive(vec![read_picture(path)?])?);
        for (&(path, line), frame) in batch.iter().zip(batch.par_iter().map(describe).collect::<Vec<_>>()) {
            keys.insert(path, intake.add(frame.with_context(|| named(path, line))?)?);
        }
        progress.inc(batch.len() as u64);
    }
    Ok(keys)
}
