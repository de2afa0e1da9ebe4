//! Reading a run folder, which is safe while another program writes to it.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use rusqlite::{Connection, OpenFlags, OptionalExtension, Row};

use super::error::{Problem, damaged, within};
use super::format::DATABASE_FILE;
use super::migration::Layout;
use super::{FrameKey, Policies, RunError, meaning};
use crate::core::parameters::{Leaf, Values};
use crate::core::{End, Ending, Verdict};
use crate::vision::{Features, Optics, Thumbnail, Whole, decode_picture};

/// Leaves out the frames of an import that is under way, or was killed.
const FINISHED_FRAMES: &str =
    "frames WHERE (id > (SELECT value FROM properties WHERE name = 'frames_before_import')) IS NOT TRUE";

pub struct Run {
    pub(super) folder: PathBuf,
    pub(super) database: Connection,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoredEpisode {
    pub number: u64,
    pub steps: u64,
    pub total_reward: f64,
    /// `None` while it is in progress, or if the node was killed during it.
    pub ending: Option<Ending>,
    pub succeeded: bool,
}

pub struct Totals {
    /// Steps that a person drove.
    pub demonstrated: u64,
    pub episodes: u64,
    pub successes: u64,
}

pub(super) fn count(row: &Row, column: usize) -> rusqlite::Result<u64> {
    row.get::<_, u32>(column).map(u64::from)
}

fn choice<T: FromStr<Err = String>>(row: &Row, column: &str) -> Result<Option<T>, Problem> {
    row.get::<_, Option<String>>(column)?.map(|name| name.parse()).transpose().map_err(damaged)
}

fn features(row: &Row) -> Result<Features, Problem> {
    let keypoints = postcard::from_bytes(&row.get::<_, Vec<u8>>("keypoints")?).map_err(damaged)?;
    Features::new(row.get::<_, u32>("width")? as usize, row.get("descriptors")?, keypoints)
        .ok_or_else(|| damaged("a frame's descriptors do not match its keypoints"))
}

impl Run {
    pub fn exists(folder: &Path) -> bool {
        folder.join(DATABASE_FILE).is_file()
    }

    pub fn open(folder: &Path) -> Result<Self, RunError> {
        within(folder, || {
            if !Self::exists(folder) {
                return Err(Problem::Missing);
            }
            // Opened for writing where that is allowed, so that SQLite can clear its side files away.
            let database = Connection::open_with_flags(folder.join(DATABASE_FILE), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
            if Layout::find(&database, Policies::of(folder).has_current())? == Layout::Empty {
                return Err(Problem::Missing);
            }
            database.pragma_update(None, "query_only", true)?;
            Ok(Self { folder: folder.to_owned(), database })
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn policies(&self) -> Policies {
        Policies::of(&self.folder)
    }

    /// The parameters that it was last written with.
    pub fn settings(&self) -> Result<Values, RunError> {
        within(&self.folder, || self.stored_settings())
    }

    pub(super) fn stored_settings(&self) -> Result<Values, Problem> {
        let mut query = self.database.prepare("SELECT name, value FROM settings")?;
        let rows = query.query_and_then([], |row| {
            Ok((row.get(0)?, serde_json::from_str(&row.get::<_, String>(1)?).map_err(damaged)?))
        })?;
        let mut settings: Values = rows.collect::<Result<_, Problem>>()?;
        // Format 1 always enlarged.
        if settings.contains_key("features.width") {
            settings.entry("features.enlarge".into()).or_insert(true.to_value());
        }
        Ok(settings)
    }

    /// Refuses parameters under which the stored interactions would mean something else.
    pub fn check_meaning(&self, settings: &Values) -> Result<(), RunError> {
        within(&self.folder, || meaning::check_same(&self.stored_settings()?, settings))
    }

    pub(super) fn number(&self, query: &str) -> Result<u64, Problem> {
        Ok(self.database.query_row(query, [], |row| count(row, 0))?)
    }

    pub(super) fn property(&self, name: &str) -> Result<u64, Problem> {
        let value = self.database.query_row("SELECT value FROM properties WHERE name = ?", [name], |row| count(row, 0));
        Ok(value.optional()?.unwrap_or(0))
    }

    /// A number that rises with every change to the steps or the places.
    pub fn revision(&self) -> Result<u64, RunError> {
        within(&self.folder, || self.property("revision"))
    }

    /// The last revision that a program of format 1 wrote.
    pub fn format_one_revision(&self) -> Result<u64, RunError> {
        within(&self.folder, || self.property("format_1_revision"))
    }

    /// Whether it holds anything that its settings give meaning to.
    pub fn has_begun(&self) -> Result<bool, RunError> {
        within(&self.folder, || self.is_in_use())
    }

    pub(super) fn is_in_use(&self) -> Result<bool, Problem> {
        Ok(self.number(&format!("SELECT EXISTS (SELECT 1 FROM {FINISHED_FRAMES})"))? > 0
            || self.policies().has_current())
    }

    pub fn is_export(&self) -> Result<bool, RunError> {
        within(&self.folder, || Ok(self.property("export")? > 0))
    }

    /// A camera as it was taught, once it has been. Where none was noted, the latest picture gives its shape.
    pub fn camera(&self, camera: usize) -> Result<Option<Optics>, RunError> {
        within(&self.folder, || {
            let noted = "SELECT width, height, focal_length FROM cameras WHERE camera = ?";
            let optics = |row: &Row| Ok(Optics { width: row.get(0)?, height: row.get(1)?, focal_length: row.get(2)? });
            if let Some(noted) = self.database.query_row(noted, [camera as i64], optics).optional()? {
                return Ok(Some(noted));
            }
            let latest = "SELECT jpeg FROM pictures WHERE camera = ? ORDER BY frame DESC";
            let jpeg: Option<Vec<u8>> =
                self.database.query_row(latest, [camera as i64], |row| row.get(0)).optional()?;
            let picture = jpeg.map(|jpeg| decode_picture(&jpeg)).transpose()?;
            Ok(picture.map(|picture| Optics { width: picture.width(), height: picture.height(), focal_length: None }))
        })
    }

    /// Each of the first `count` cameras. See [`Self::camera`].
    pub fn cameras(&self, count: usize) -> Result<Vec<Option<Optics>>, RunError> {
        (0..count).map(|camera| self.camera(camera)).collect()
    }

    pub fn interaction_count(&self) -> Result<u64, RunError> {
        within(&self.folder, || self.number("SELECT count(*) FROM interactions"))
    }

    pub fn frame_count(&self) -> Result<u64, RunError> {
        within(&self.folder, || self.number(&format!("SELECT count(*) FROM {FINISHED_FRAMES}")))
    }

    pub fn next_episode(&self) -> Result<u64, RunError> {
        within(&self.folder, || self.number("SELECT coalesce(max(id), 0) + 1 FROM episodes"))
    }

    pub fn totals(&self) -> Result<Totals, RunError> {
        within(&self.folder, || {
            let begun = "FROM episodes WHERE EXISTS (SELECT 1 FROM interactions WHERE episode = episodes.id)";
            Ok(Totals {
                demonstrated: self.number("SELECT count(*) FROM interactions WHERE chooser = 'person'")?,
                episodes: self.number(&format!("SELECT count(*) {begun}"))?,
                successes: self.number(&format!("SELECT count(*) {begun} AND verdict = 'success'"))?,
            })
        })
    }

    pub fn episodes(&self) -> Result<Vec<StoredEpisode>, RunError> {
        self.latest_episodes(u32::MAX)
    }

    /// The oldest first.
    pub fn latest_episodes(&self, most: u32) -> Result<Vec<StoredEpisode>, RunError> {
        within(&self.folder, || {
            let mut query = self.database.prepare(
                "SELECT * FROM (
                     SELECT episode, count(*), total(reward), ending, verdict
                     FROM interactions JOIN episodes ON episodes.id = episode GROUP BY episode ORDER BY episode DESC LIMIT ?
                 ) ORDER BY episode",
            )?;
            let rows = query.query_and_then([most], |row| {
                Ok(StoredEpisode {
                    number: count(row, 0)?,
                    steps: count(row, 1)?,
                    total_reward: row.get(2)?,
                    ending: choice(row, "ending")?,
                    succeeded: choice(row, "verdict")? == Some(Verdict::Success),
                })
            })?;
            rows.collect()
        })
    }

    /// How each episode that has ended did so.
    pub fn ends(&self) -> Result<Vec<End<FrameKey>>, RunError> {
        within(&self.folder, || {
            let mut query = self.database.prepare(
                "SELECT episodes.id, ending, verdict, key FROM episodes LEFT JOIN frames ON frames.id = final_frame",
            )?;
            let rows = query.query_and_then([], |row| {
                let (episode, verdict) = (count(row, 0)?, choice(row, "verdict")?);
                let frame = row.get::<_, Option<_>>("key")?.map(FrameKey);
                Ok(choice(row, "ending")?.map(|ending| End { episode, ending, verdict, frame }))
            })?;
            rows.filter_map(Result::transpose).collect()
        })
    }

    /// With every kind of feature that it has.
    pub(super) fn frame(&self, id: i64) -> Result<(FrameKey, Features), Problem> {
        let mut frames = self.database.prepare_cached("SELECT * FROM frames WHERE id = ?")?;
        let mut others = self.database.prepare_cached("SELECT * FROM other_features WHERE frame = ?")?;
        let (key, found) = frames.query_row([id], |row| Ok((FrameKey(row.get("key")?), features(row))))?;
        let (mut found, mut more) = (found?, others.query([id])?);
        while let Some(row) = more.next()? {
            found = found.beside(&row.get::<_, String>("kind")?, features(row)?);
        }
        // Format 1 has only the pictures.
        if found.other(Thumbnail::KIND).is_none() {
            let mut first = self.database.prepare_cached("SELECT jpeg FROM pictures WHERE frame = ? AND camera = 0")?;
            let picture = decode_picture(&first.query_row([id], |row| row.get::<_, Vec<u8>>(0))?)?;
            found = found.with_whole(Whole::of(&picture, picture.width())?);
        }
        Ok((key, found))
    }

    /// A frame's JPEG pictures, one for each camera.
    pub fn pictures(&self, frame: FrameKey) -> Result<Vec<Vec<u8>>, RunError> {
        within(&self.folder, || {
            let mut query = self
                .database
                .prepare_cached("SELECT jpeg FROM pictures JOIN frames ON id = frame WHERE key = ? ORDER BY camera")?;
            let rows = query.query_map([frame.0], |row| row.get(0))?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }

    /// What the robot saw as its latest successful episodes ended, by episode.
    pub fn goal_views(&self, most: u32) -> Result<Vec<(u64, FrameKey, Features)>, RunError> {
        within(&self.folder, || {
            let mut query = self.database.prepare(
                "SELECT episode, frames.* FROM goal_views JOIN frames ON id = frame ORDER BY 1 DESC LIMIT ?",
            )?;
            let rows =
                query.query_and_then([most], |row| Ok((count(row, 0)?, FrameKey(row.get("key")?), features(row)?)))?;
            rows.collect()
        })
    }
}
