//! Changes to a run other than adding steps: noting an import, dropping episodes, and redoing it with other features.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::error::{Problem, within};
use super::{FrameId, FrameKey, History, PackedFrame, Run, RunError, RunWriter};
use crate::vision::{FeatureSettings, VisionError, decode_picture};

/// Frames are described again this many at a time, which bounds the memory.
const BATCH: usize = 64;

impl RunWriter {
    /// Remembers a recording by its digest. Returns false if the run has it already.
    pub fn note_import(&self, digest: &[u8]) -> Result<bool, RunError> {
        within(&self.folder, || Ok(self.database.execute("INSERT OR IGNORE INTO imports VALUES (?)", [digest])? == 1))
    }

    /// Erases episodes, the places named in them, and the frames that only they used. Their numbers are not used again. Returns how many
    /// interactions went. If any range holds no episode, nothing is deleted.
    pub fn drop_episodes(&self, ranges: &[RangeInclusive<u32>]) -> Result<usize, RunError> {
        let stored = self.episodes()?;
        let drop_all = || {
            let mut dropped = 0;
            for range in ranges {
                let (first, last) = (*range.start(), *range.end());
                if !stored.iter().any(|episode| (first.into()..=last.into()).contains(&episode.number)) {
                    let which = if first == last { first.to_string() } else { format!("from {first} to {last}") };
                    return Err(Problem::Refused(format!(
                        "it has no episode {which}; `visuomotor inspect --episodes` lists them"
                    )));
                }
                self.database.execute(
                    "DELETE FROM places WHERE driven AND step IN (SELECT id FROM interactions WHERE episode BETWEEN ? AND ?)",
                    (first, last),
                )?;
                dropped +=
                    self.database.execute("DELETE FROM interactions WHERE episode BETWEEN ? AND ?", (first, last))?;
                self.database.execute(
                    "UPDATE episodes SET ending = NULL, verdict = NULL, final_frame = NULL WHERE id BETWEEN ? AND ?",
                    (first, last),
                )?;
            }
            let used =
                "SELECT frame FROM interactions UNION SELECT next_frame FROM interactions WHERE next_frame NOT NULL
                        UNION SELECT final_frame FROM episodes WHERE final_frame NOT NULL UNION SELECT frame FROM places";
            self.database.execute_batch(&format!(
                "CREATE TEMP TABLE unused AS SELECT id FROM frames EXCEPT SELECT * FROM ({used});
                 DELETE FROM pictures WHERE frame IN unused;
                 DELETE FROM other_features WHERE frame IN unused;
                 DELETE FROM frames WHERE id IN unused;
                 DROP TABLE unused"
            ))?;
            self.revise().map(|()| dropped)
        };
        // Otherwise each frame that goes is looked for in every step.
        within(&self.folder, || Ok(self.database.pragma_update(None, "foreign_keys", false)?))?;
        let dropped = self.atomically(|| within(&self.folder, drop_all))?;
        within(&self.folder, || {
            self.empty_journal()?;
            if self.number("PRAGMA auto_vacuum")? == 0 {
                // Format 1 may have left copies anywhere in the file. In memory, a new one would be as large as the run.
                self.database.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA temp_store = FILE; VACUUM")?;
            }
            self.database.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
            self.empty_journal().map(|()| dropped)
        })
    }

    /// Until this is done, the file and its journal hold the pages as they were.
    fn empty_journal(&self) -> Result<(), Problem> {
        match self.number("PRAGMA wal_checkpoint(TRUNCATE)")? {
            0 => Ok(()),
            _ => Err(Problem::Refused(
                "the episodes are dropped, but their pictures stay in its file until the program that reads it has ended".into(),
            )),
        }
    }

    /// Fills this run with the `history` of `source`, whose stored pictures are described again with `features`.
    /// `progress` is told how many more frames are done.
    pub fn redo(
        &self,
        source: &Run,
        history: &History,
        features: &FeatureSettings,
        progress: impl Fn(usize),
    ) -> Result<(), RunError> {
        let experience = history.experience();
        let (ends, places) = (source.ends()?, source.places()?);
        let old_keys = (0..experience.frame_count()).map(|frame| history.key(FrameId(frame)));
        let old_keys: Vec<FrameKey> =
            old_keys.chain(ends.iter().filter_map(|end| end.frame)).chain(places.iter().map(|(key, _)| *key)).collect();
        let describe = |jpegs: &Vec<Vec<u8>>| -> Result<PackedFrame, VisionError> {
            PackedFrame::of(
                &features.perceive(jpegs.iter().map(|jpeg| decode_picture(jpeg)).collect::<Result<_, _>>()?)?,
            )
        };
        self.take_in(|intake| {
            let first = old_keys.first().map(|&key| source.pictures(key)).transpose()?;
            self.copy_cameras(source, first.map_or(0, |pictures| pictures.len()))?;
            let mut new_keys = HashMap::new();
            for batch in old_keys.chunks(BATCH) {
                let stored = batch.iter().map(|&key| source.pictures(key)).collect::<Result<Vec<_>, _>>()?;
                let frames: Vec<_> =
                    within(&source.folder, || Ok(stored.par_iter().map(describe).collect::<Result<_, _>>()?))?;
                for (&key, frame) in batch.iter().zip(frames) {
                    new_keys.insert(key, intake.add(frame)?);
                }
                progress(batch.len());
            }
            history
                .steps()
                .iter()
                .try_for_each(|step| self.add_step(&step.map(|&frame| new_keys[&history.key(frame)])))?;
            ends.iter().try_for_each(|end| self.end_episode(&end.with_frame(|key| new_keys.get(key).copied())))?;
            for (key, place) in &places {
                self.add_place(&place.name, new_keys[key], place.steps_before as u64, place.was_driven_to)?;
            }
            within(&self.folder, || {
                let mut imports = source.database.prepare("SELECT digest FROM imports")?;
                for digest in imports.query_map([], |row| row.get::<_, Vec<u8>>(0))? {
                    self.database.execute("INSERT OR IGNORE INTO imports VALUES (?)", [digest?])?;
                }
                Ok(())
            })
        })
    }
}
