//! The spots that a person has named.

use std::str::FromStr;
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use super::error::{Problem, within};
use super::reader::count;
use super::{FrameKey, History, Place, Run, RunError, RunWriter};
use crate::vision::Percept;

/// In characters.
const LONGEST_NAME: usize = 200;
/// Each plan, and the report's table of ways, looks at every place.
const MOST_PLACES: u64 = 500;

/// A user's text, in any script. Two ways of typing the same letters are one name.
///
/// ```
/// use visuomotor::store::PlaceName;
///
/// assert_eq!(" Ku\u{308}che ".parse::<PlaceName>()?.as_str(), "Küche");
/// assert!("".parse::<PlaceName>().is_err());
/// # Ok::<(), String>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct PlaceName(String);

impl FromStr for PlaceName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name: String = text.trim().nfc().take(LONGEST_NAME + 1).collect();
        if !(1..=LONGEST_NAME).contains(&name.chars().count()) || name.contains(char::is_control) {
            return Err(format!("a place's name must be one line of 1 to {LONGEST_NAME} characters"));
        }
        Ok(Self(name))
    }
}

impl PlaceName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The one of the `known` names that a text stands for, or else a message that lists them.
    pub fn among(text: &str, known: &[String]) -> Result<Self, String> {
        Some(text.parse::<Self>()?).filter(|name| known.contains(&name.0)).ok_or_else(|| unknown_place(text, known))
    }
}

fn unknown_place(name: &str, known: &[String]) -> String {
    match known {
        [] => format!("there is no place \"{name}\", since none has been named"),
        _ => format!("there is no place \"{name}\"; the places are \"{}\"", known.join("\", \"")),
    }
}

impl Run {
    /// In the order in which they were named, each with its frame.
    pub fn places(&self) -> Result<Vec<(FrameKey, Place)>, RunError> {
        within(&self.folder, || self.stored_places())
    }

    pub(super) fn stored_places(&self) -> Result<Vec<(FrameKey, Place)>, Problem> {
        let mut query = self.database.prepare(
            "SELECT name, frame, (SELECT count(*) FROM interactions WHERE id <= step), driven FROM places ORDER BY rowid",
        )?;
        let rows = query.query_and_then([], |row| {
            let ((key, view), steps_before) = (self.frame(row.get(1)?)?, count(row, 2)? as usize);
            Ok((key, Place { name: row.get(0)?, view: Arc::new(view), steps_before, was_driven_to: row.get(3)? }))
        })?;
        rows.collect()
    }

    /// Each once, in the order in which they were named.
    pub fn place_names(&self) -> Result<Vec<String>, RunError> {
        within(&self.folder, || {
            let mut query = self.database.prepare("SELECT name FROM places GROUP BY name ORDER BY min(rowid)")?;
            let names = query.query_map([], |row| row.get(0))?;
            Ok(names.collect::<Result<_, _>>()?)
        })
    }
}

impl RunWriter {
    /// Gives a name to the spot of a `view`, and takes it from any other, also in this run's `history`. The latest step
    /// may have `led` there.
    pub fn name_place(
        &self,
        name: &PlaceName,
        view: &Percept,
        led: bool,
        history: &mut History,
    ) -> Result<(), RunError> {
        let steps_before = history.steps().len();
        self.atomically(|| {
            self.write(|database| Ok(database.execute("DELETE FROM places WHERE name = ?", [&name.0]).map(drop)?))?;
            self.add_place(&name.0, self.add_frame(view)?, steps_before as u64, led)
        })?;
        let (places, view) = (history.places_mut(), Arc::clone(&view.features));
        places.retain(|place| place.name != name.0);
        places.push(Place { name: name.0.clone(), view, steps_before, was_driven_to: led });
        Ok(())
    }

    /// Adds the end of a recording to the spots of this name. Its steps are the latest if it `is_new`, and otherwise those of
    /// the episode that ended on that frame.
    pub fn name_end(&self, name: &PlaceName, frame: FrameKey, is_new: bool) -> Result<(), RunError> {
        let ended =
            self.ends()?.into_iter().rfind(|end| end.frame == Some(frame)).map(|end| end.episode).filter(|_| !is_new);
        let episodes = self.episodes()?.into_iter().filter(|episode| ended.is_none_or(|ended| episode.number <= ended));
        self.write(|database| {
            Ok(database
                .execute("DELETE FROM places WHERE name = ? AND frame = ?", (&name.0, self.frame_id(frame)?))
                .map(drop)?)
        })?;
        self.add_place(&name.0, frame, episodes.map(|episode| episode.steps).sum(), is_new || ended.is_some())
    }

    pub(super) fn add_place(&self, name: &str, frame: FrameKey, steps_before: u64, led: bool) -> Result<(), RunError> {
        self.write(|database| {
            database.execute(
                "INSERT INTO places SELECT ?, ?, coalesce(max(id), 0), ? FROM (SELECT id FROM interactions ORDER BY id LIMIT ?)",
                (name, self.frame_id(frame)?, led, steps_before as i64),
            )?;
            if self.number("SELECT count(DISTINCT name) FROM places")? > MOST_PLACES {
                return Err(Problem::Refused(format!("it has {MOST_PLACES} places, which is the most; forget one first")));
            }
            self.revise()
        })
    }

    pub fn rename_place(&self, old: &PlaceName, new: &PlaceName) -> Result<(), RunError> {
        let is_taken = self.place_names()?.contains(&new.0);
        self.write(|database| {
            if is_taken {
                return Err(Problem::Refused(format!("it has a place \"{}\" already; forget that one first", new.0)));
            }
            database.execute("UPDATE places SET name = ? WHERE name = ?", (&new.0, &old.0))?;
            self.revise()
        })
    }

    /// The driving stays.
    pub fn forget_place(&self, name: &PlaceName) -> Result<(), RunError> {
        self.write(|database| {
            database.execute("DELETE FROM places WHERE name = ?", [&name.0])?;
            self.revise()
        })
    }

    /// Copies another run's names and their frames, for an export.
    pub fn copy_places(&self, source: &Run) -> Result<(), RunError> {
        source.places()?.into_iter().try_for_each(|(key, place)| {
            self.copy_frame(source, key, &place.view)?;
            self.add_place(&place.name, key, 0, false)
        })
    }
}
