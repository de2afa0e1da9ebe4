//! Adding many frames at once. In one transaction they would go through the write-ahead log, and so be written twice
//! and need twice the room. Here they go straight to the file in batches, and count only once the steps are in.

use std::cell::Cell;
use std::sync::Arc;

use super::error::within;
use super::unfinished::{FINISH, mark_unfinished, undo_unfinished};
use super::{FrameKey, RunError, RunWriter};
use crate::vision::{Features, Percept, VisionError};

/// A batch stays in memory until it is this large, so readers wait only while it is written.
const BATCH_BYTES: u64 = 16 << 20;

/// A frame with all the work done that needs no database, which any thread can do.
pub struct PackedFrame {
    key: FrameKey,
    features: Arc<Features>,
    jpegs: Vec<Vec<u8>>,
}

impl PackedFrame {
    pub fn of(percept: &Percept) -> Result<Self, VisionError> {
        Ok(Self { key: FrameKey::of(percept), features: Arc::clone(&percept.features), jpegs: percept.jpegs()? })
    }
}

pub struct Intake<'a> {
    run: &'a RunWriter,
    /// While the run is at this one, no step or place has been added.
    revision: u64,
    written_bytes: Cell<u64>,
}

impl Intake<'_> {
    /// Stores it, unless the run has it already.
    pub fn add(&self, PackedFrame { key, features, jpegs }: PackedFrame) -> Result<FrameKey, RunError> {
        self.run.insert_frame(key, &features, || Ok(jpegs))?;
        within(&self.run.folder, || {
            let bytes = self.run.stored_bytes()?;
            if bytes >= self.written_bytes.get() + BATCH_BYTES && self.run.property("revision")? == self.revision {
                self.written_bytes.set(bytes);
                self.run.database.execute_batch("COMMIT; BEGIN")?;
            }
            Ok(key)
        })
    }
}

impl RunWriter {
    /// Keeps everything that `work` writes, or none of it if `work` fails. It should add its frames before its steps.
    pub fn take_in<T, E: From<RunError>>(&self, work: impl FnOnce(&Intake) -> Result<T, E>) -> Result<T, E> {
        let run = |statements: &str| within(&self.folder, || Ok(self.database.execute_batch(statements)?));
        let written_bytes = Cell::new(within(&self.folder, || self.stored_bytes())?);
        let intake = Intake { run: self, revision: self.revision()?, written_bytes };
        // This is refused while another program has the run open. The batches then go through the log.
        _ = run("PRAGMA journal_mode = DELETE");
        run("PRAGMA cache_spill = OFF; BEGIN")?;
        let result = within(&self.folder, || mark_unfinished(self)).map_err(E::from).and_then(|()| work(&intake));
        let result = result.and_then(|value| Ok(run(&format!("{FINISH}; COMMIT")).map(|()| value)?));
        if result.is_err() {
            // On a full disk SQLite has rolled back already. What cannot be undone now is left to the next writer.
            _ = run("ROLLBACK");
            _ = undo_unfinished(self);
        }
        // So is this, if a reader is in the way.
        _ = run("PRAGMA cache_spill = ON; PRAGMA journal_mode = WAL");
        result
    }
}
