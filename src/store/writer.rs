//! Writing to a run folder. Each write is one transaction, so a kill loses only that write.

use std::fs::File;
use std::ops::Deref;
use std::path::Path;

use rusqlite::{Connection, OptionalExtension, params};

use super::error::{Problem, damaged, within};
use super::format::DATABASE_FILE;
use super::lock::lock;
use super::migration::Layout;
use super::unfinished::undo_unfinished;
use super::{FrameKey, Run, RunError, meaning};
use crate::core::parameters::{Values, parameters};
use crate::core::{End, Ending, Outcome, Step, Verdict};
use crate::vision::{Features, Optics, Percept};

parameters! {
    pub struct StorageSettings {
        /// The largest that the run's database may grow. There the robot stops, and nothing is deleted.
        max_megabytes: u64 = 16_384, within(1, 1_000_000);
    }
}

/// The one writer of a run folder. It can read it too.
pub struct RunWriter {
    run: Run,
    max_megabytes: u64,
    /// The folder itself, locked. The system lets go of it however the process ends.
    _lock: File,
}

impl Deref for RunWriter {
    type Target = Run;

    fn deref(&self) -> &Run {
        &self.run
    }
}

impl RunWriter {
    /// Fails as [`Self::open`] would for an export, or for a run that another program is writing to.
    pub fn check_free(run: &Run) -> Result<(), RunError> {
        within(&run.folder, || {
            if run.property("export")? > 0 { Err(Problem::Export) } else { lock(&run.folder).map(drop) }
        })
    }

    /// Makes the run, or resumes it if `settings` give its interactions the same meaning. A run of an earlier
    /// format is upgraded, and an export is refused.
    pub fn open(folder: &Path, settings: &Values, storage: &StorageSettings) -> Result<Self, RunError> {
        within(folder, || {
            std::fs::create_dir_all(folder)?;
            let lock = lock(folder)?;
            let run = Run { folder: folder.to_owned(), database: Connection::open(folder.join(DATABASE_FILE))? };
            let layout = Layout::find(&run.database, run.policies().has_current())?;
            if layout != Layout::Empty {
                if run.property("export")? > 0 {
                    return Err(Problem::Export);
                }
                if run.is_in_use()? {
                    meaning::check_same(&run.stored_settings()?, settings)?;
                }
            }
            if layout == Layout::Empty {
                // So that room can be given back without writing the whole file again.
                run.database.pragma_update(None, "auto_vacuum", "INCREMENTAL")?;
            }
            run.database.pragma_update(None, "journal_mode", "WAL")?;
            // Whatever is deleted or moved is zeroed, so that dropped pictures are gone.
            run.database.pragma_update(None, "secure_delete", true)?;
            run.database.pragma_update(None, "synchronous", "NORMAL")?;
            let transaction = run.database.unchecked_transaction()?;
            layout.make_current(&transaction)?;
            if run.stored_settings()? != *settings {
                transaction.execute("DELETE FROM settings", [])?;
                for (name, value) in settings {
                    let json = serde_json::to_string(value).map_err(damaged)?;
                    transaction.execute("INSERT INTO settings VALUES (?, ?)", (name, json))?;
                }
            }
            transaction.commit()?;
            undo_unfinished(&run)?;
            Ok(Self { run, max_megabytes: storage.max_megabytes, _lock: lock })
        })
    }

    /// Keeps everything that `work` writes, or none of it if `work` fails.
    pub fn atomically<T, E: From<RunError>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let run = |statements| within(&self.folder, || Ok(self.database.execute_batch(statements)?));
        run("SAVEPOINT work")?;
        let result = work().and_then(|value| Ok(run("RELEASE work").map(|()| value)?));
        // On a full disk SQLite may have rolled back already.
        if result.is_err() && !self.database.is_autocommit() {
            run("ROLLBACK TO work; RELEASE work")?;
        }
        result
    }

    pub(super) fn stored_bytes(&self) -> Result<u64, Problem> {
        Ok((self.number("PRAGMA page_count")? - self.number("PRAGMA freelist_count")?)
            * self.number("PRAGMA page_size")?)
    }

    /// Fails once the database has reached its size limit.
    pub fn check_room(&self) -> Result<(), RunError> {
        within(&self.folder, || {
            if self.stored_bytes()? >= self.max_megabytes * 1_000_000 {
                Err(Problem::Full(self.max_megabytes))
            } else {
                Ok(())
            }
        })
    }

    /// Stores a frame, unless the run has it already.
    pub fn add_frame(&self, percept: &Percept) -> Result<FrameKey, RunError> {
        Ok(self.put_frame(percept)?.0)
    }

    /// Likewise, and returns its row too.
    pub(super) fn put_frame(&self, percept: &Percept) -> Result<(FrameKey, i64), RunError> {
        let key = FrameKey::of(percept);
        Ok((key, self.insert_frame(key, &percept.features, || within(&self.folder, || Ok(percept.jpegs()?)))?))
    }

    /// Returns its row. The `pictures` are asked for only if it is new.
    pub(super) fn insert_frame(
        &self,
        key: FrameKey,
        features: &Features,
        pictures: impl FnOnce() -> Result<Vec<Vec<u8>>, RunError>,
    ) -> Result<i64, RunError> {
        if let Some(row) = within(&self.folder, || self.frame_id(key))? {
            return Ok(row);
        }
        self.check_room()?;
        let pictures = pictures()?;
        self.write(|database| {
            let keypoints = |features: &Features| postcard::to_stdvec(features.keypoints()).map_err(damaged);
            let frame = database
                .prepare_cached("INSERT INTO frames (key, width, keypoints, descriptors) VALUES (?, ?, ?, ?)")?
                .insert((key.0, features.width() as i64, keypoints(features)?, features.descriptors()))?;
            for (kind, other) in features.others() {
                let mut insert = database.prepare_cached("INSERT INTO other_features VALUES (?, ?, ?, ?, ?)")?;
                insert.execute((frame, kind, other.width() as i64, keypoints(other)?, other.descriptors()))?;
            }
            for (camera, jpeg) in (0..).zip(pictures) {
                database.prepare_cached("INSERT INTO pictures VALUES (?, ?, ?)")?.execute((frame, camera, jpeg))?;
            }
            Ok(frame)
        })
    }

    /// Stores a step between frames that are stored already.
    pub fn add_step(&self, step: &Step<FrameKey>) -> Result<(), RunError> {
        self.check_room()?;
        self.write(|database| {
            let Step { episode, frame, motion, action, chooser, reward, next } =
                step.try_map(|&key| self.frame_id(key))?;
            let [x, y, z, roll, pitch, yaw] = motion.velocity.axes();
            database.prepare_cached("INSERT OR IGNORE INTO episodes (id) VALUES (?)")?.execute([episode as i64])?;
            let (episode, action, next, chooser) = (episode as i64, action.0 as i64, next.flatten(), chooser.name());
            database
                .prepare_cached("INSERT INTO interactions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
                .execute(params![
                episode,
                frame,
                action,
                reward,
                next,
                chooser,
                motion.seconds,
                x,
                y,
                z,
                roll,
                pitch,
                yaw
            ])?;
            self.revise()
        })
    }

    /// Gives the latest step a late outcome, as [`Step::amend`] does. The frame that a verdict displaces is its
    /// episode's final one, until that is given a better.
    pub fn amend(&self, late: Outcome) -> Result<(), RunError> {
        self.write(|database| {
            let latest = "interactions.id = (SELECT max(id) FROM interactions)";
            if late.verdict.is_some() {
                database.execute_batch(&format!(
                    "UPDATE episodes SET final_frame = next_frame FROM interactions WHERE episodes.id = episode AND {latest};
                     UPDATE interactions SET next_frame = NULL WHERE {latest}"
                ))?;
            }
            database.execute(&format!("UPDATE interactions SET reward = reward + ? WHERE {latest}"), [late.reward])?;
            self.revise()
        })
    }

    pub(super) fn revise(&self) -> Result<(), Problem> {
        let raise = "INSERT INTO properties VALUES ('revision', 1) ON CONFLICT DO UPDATE SET value = value + 1";
        Ok(self.database.prepare_cached(raise)?.execute([]).map(drop)?)
    }

    /// Its frame must be stored already. An episode with no stored step leaves no trace.
    pub fn end_episode(&self, end: &End<FrameKey>) -> Result<(), RunError> {
        self.write(|database| {
            let frame = end.frame.map(|key| self.frame_id(key)).transpose()?.flatten();
            database.execute(
                "UPDATE episodes SET ending = ?1, verdict = ?2, final_frame = coalesce(
                   ?3, final_frame, (SELECT next_frame FROM interactions WHERE episode = ?4 ORDER BY id DESC)
                 ) WHERE id = ?4",
                (end.ending.name(), end.verdict.map(Verdict::name), frame, end.episode as i64),
            )?;
            Ok(())
        })
    }

    /// Remembers what a camera takes in, or refuses it if the run was taught with another.
    pub fn note_camera(&self, camera: usize, optics: Optics) -> Result<(), RunError> {
        let taught = self.camera(camera)?;
        self.write(|database| {
            if let Some(difference) = taught.and_then(|taught| optics.difference(&taught)) {
                return Err(Problem::Refused(format!("this is another camera: {difference}")));
            }
            database.execute(
                "INSERT INTO cameras VALUES (?, ?, ?, ?)
                 ON CONFLICT DO UPDATE SET focal_length = coalesce(focal_length, excluded.focal_length)",
                (camera as i64, optics.width, optics.height, optics.focal_length),
            )?;
            Ok(())
        })
    }

    /// Takes another run's `cameras` as its own.
    pub fn copy_cameras(&self, source: &Run, cameras: usize) -> Result<(), RunError> {
        (0..cameras)
            .try_for_each(|camera| source.camera(camera)?.map_or(Ok(()), |optics| self.note_camera(camera, optics)))
    }

    pub(super) fn copy_frame(&self, source: &Run, key: FrameKey, features: &Features) -> Result<(), RunError> {
        self.insert_frame(key, features, || source.pictures(key)).map(drop)
    }

    /// Copies another run's latest goal views into this one.
    pub fn copy_goal_views(&self, source: &Run, most: u32) -> Result<(), RunError> {
        for (episode, key, features) in source.goal_views(most)? {
            self.copy_frame(source, key, &features)?;
            self.write(|database| {
                Ok(database.execute("INSERT INTO episodes (id) VALUES (?)", [episode as i64]).map(drop)?)
            })?;
            let verdict = Some(Verdict::Success);
            self.end_episode(&End { episode, ending: Ending::Terminated, verdict, frame: Some(key) })?;
        }
        Ok(())
    }

    /// Closes the run as an export: nothing may write to it, and it opens on a read-only file system, where WAL mode
    /// cannot.
    pub fn seal(self) -> Result<(), RunError> {
        let seal = "INSERT INTO properties VALUES ('export', 1); PRAGMA journal_mode = DELETE";
        within(&self.folder, || Ok(self.database.execute_batch(seal)?))
    }

    pub(super) fn write<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Problem>) -> Result<T, RunError> {
        self.atomically(|| within(&self.folder, || work(&self.database)))
    }

    pub(super) fn frame_id(&self, key: FrameKey) -> Result<Option<i64>, Problem> {
        let mut query = self.database.prepare_cached("SELECT id FROM frames WHERE key = ?")?;
        Ok(query.query_row([key.0], |row| row.get(0)).optional()?)
    }
}
