//! A run's frames, read from its database when they are wanted. All of a long run's would not fit in memory.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use quick_cache::Weighter;
use quick_cache::sync::Cache;

use super::error::{damaged, within};
use super::experience::FrameSource;
use super::{Run, RunError};
use crate::vision::Features;

/// Some 4,000 frames with the default features.
const CACHED_BYTES: u64 = 128 << 20;
const CACHED_FRAMES: usize = 4000;

#[derive(Clone)]
struct ByBytes;

impl Weighter<i64, Arc<Features>> for ByBytes {
    fn weight(&self, _: &i64, features: &Arc<Features>) -> u64 {
        features.bytes() as u64
    }
}

pub(super) struct Archive {
    folder: PathBuf,
    descriptor_width: usize,
    /// Each thread that reads needs a connection to itself.
    idle: Mutex<Vec<Run>>,
    cache: Cache<i64, Arc<Features>, ByBytes>,
    fault: Mutex<Option<RunError>>,
}

impl Archive {
    pub fn of(folder: &Path, descriptor_width: usize) -> Self {
        let (idle, fault) = Default::default();
        let cache = Cache::with_weighter(CACHED_FRAMES, CACHED_BYTES, ByBytes);
        Self { folder: folder.to_owned(), descriptor_width, idle, cache, fault }
    }

    fn load(&self, row: i64) -> Result<Arc<Features>, RunError> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let run = spare.map_or_else(|| Run::open(&self.folder), Ok)?;
        let features = within(&self.folder, || match run.frame(row)? {
            (_, found) if found.width() == self.descriptor_width => Ok(Arc::new(found)),
            _ => Err(damaged(format!("frame {row} has features of another kind"))),
        });
        idle().push(run);
        features
    }
}

impl FrameSource for Archive {
    fn read(&self, row: i64) -> Arc<Features> {
        self.cache.get_or_insert_with(&row, || self.load(row)).unwrap_or_else(|error| {
            self.fault.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
            Arc::new(Features::from_rows(self.descriptor_width, Vec::new()))
        })
    }

    fn take_fault(&self) -> Option<RunError> {
        self.fault.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}
