//! The right to write to a run folder.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::error::Problem;

/// By their `statfs` numbers. SQLite's write-ahead log shares memory between programs, which these cannot do.
const NETWORK_FILE_SYSTEMS: [(u32, &str); 4] =
    [(0x6969, "NFS"), (0x517B, "SMB"), (0xFF53_4D42, "SMB"), (0xFE53_4D42, "SMB")];

/// Held until the file is dropped.
pub(super) fn lock(folder: &Path) -> Result<File, Problem> {
    let lock = File::open(folder)?;
    let kind = rustix::fs::fstatfs(&lock).map_err(std::io::Error::from)?.f_type as u32;
    if let Some((_, name)) = NETWORK_FILE_SYSTEMS.iter().find(|(number, _)| *number == kind) {
        return Err(Problem::Networked(name));
    }
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => Problem::Busy,
        TryLockError::Error(error) => error.into(),
    })?;
    Ok(lock)
}
