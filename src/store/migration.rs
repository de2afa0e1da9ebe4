//! Earlier formats. A reader sees one in today's shape and leaves its file alone. A writer upgrades it, in one
//! transaction, so a kill leaves either format whole.

use rusqlite::Connection;

use super::error::Problem;
use super::format::{APPLICATION_ID, FORMAT_VERSION, FRAME_TABLES, TRAJECTORY_TABLES};

/// In the order in which they refer to each other.
const UPGRADED_TABLES: [&str; 3] = ["episodes", "interactions", "properties"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    Empty,
    FormatOne,
    Current,
}

impl Layout {
    /// Fails if the database is not one that this version reads. Otherwise it can be read in today's shape afterwards.
    pub fn find(database: &Connection, has_policy: bool) -> Result<Self, Problem> {
        database.pragma_update(None, "temp_store", "MEMORY")?;
        // One snapshot, in case a writer upgrades it meanwhile.
        let transaction = database.unchecked_transaction()?;
        let pragma = |name| database.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
        let layout = match (pragma("application_id")?, pragma("user_version")?) {
            (APPLICATION_ID, FORMAT_VERSION) => Self::Current,
            (APPLICATION_ID, 1) => Self::FormatOne,
            (APPLICATION_ID, version) => return Err(Problem::Version(version)),
            (0, 0) if pragma("schema_version")? == 0 => Self::Empty,
            _ => return Err(Problem::Foreign),
        };
        if layout == Self::FormatOne {
            transaction.execute_batch(include_str!("format_1.sql"))?;
            // Format 1 does not mark an export, but nothing else has a policy and has never had an episode.
            let mark = "INSERT INTO properties SELECT 'export', ? AND NOT EXISTS (SELECT 1 FROM main.episodes)";
            transaction.execute(mark, [has_policy])?;
        }
        transaction.commit()?;
        Ok(layout)
    }

    /// Call it within a transaction.
    pub fn make_current(self, database: &Connection) -> Result<(), Problem> {
        match self {
            Self::Current => return Ok(()),
            Self::Empty => database.execute_batch(&[FRAME_TABLES, TRAJECTORY_TABLES].concat())?,
            Self::FormatOne => {
                database.execute_batch(
                    "DROP VIEW temp.goal_views; DROP TABLE temp.cameras; DROP TABLE temp.other_features;
                     DROP TABLE temp.places;
                     DROP TABLE main.goal_views; DROP TABLE main.interactions; DROP TABLE main.episodes",
                )?;
                database.execute_batch(TRAJECTORY_TABLES)?;
                for table in UPGRADED_TABLES {
                    database.execute_batch(&format!(
                        "INSERT INTO main.{table} SELECT * FROM temp.{table}; DROP TABLE temp.{table}"
                    ))?;
                }
            }
        }
        database.pragma_update(None, "application_id", APPLICATION_ID)?;
        Ok(database.pragma_update(None, "user_version", FORMAT_VERSION)?)
    }
}
