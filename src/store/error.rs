//! What can be wrong with a run folder.

use std::path::{Path, PathBuf};

use super::format::{DATABASE_FILE, FORMAT_VERSION};

#[derive(Debug, thiserror::Error)]
#[error("run folder {}: {problem}", folder.display())]
pub struct RunError {
    folder: PathBuf,
    problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("there is no run here")]
    Missing,
    #[error("{DATABASE_FILE} is another program's database")]
    Foreign,
    #[error("its format is version {0}, and this program reads up to version {FORMAT_VERSION}; upgrade visuomotor")]
    Version(i32),
    #[error("another program is writing to it")]
    Busy,
    #[error(
        "it is on {0}, where SQLite cannot write safely; work on a local disk, and copy the folder when it is closed"
    )]
    Networked(&'static str),
    #[error("it is an export, which is read-only; drive it with mode:=act, and learn in the run that it came from")]
    Export,
    #[error("{0}")]
    Refused(String),
    #[error("it has reached its limit of {0} MB; raise storage.max_megabytes to store more")]
    Full(u64),
    #[error("{DATABASE_FILE} is damaged: {0}")]
    Damaged(String),
    #[error("{DATABASE_FILE}: {0}")]
    Database(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Vision(#[from] crate::vision::VisionError),
}

/// Does `work`, and names the folder in its error.
pub(super) fn within<T>(folder: &Path, work: impl FnOnce() -> Result<T, Problem>) -> Result<T, RunError> {
    work().map_err(|problem| RunError { folder: folder.to_owned(), problem })
}

pub(super) fn damaged(error: impl ToString) -> Problem {
    Problem::Damaged(error.to_string())
}
