//! Features kept on disk between benchmark runs, since extracting them takes longer than learning from them.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use rayon::prelude::*;
use rusqlite::{Connection, OptionalExtension};

use super::experiment::{Experiment, ViewId};
use crate::vision::{FeatureSettings, Features, Keypoint, VisionError};

/// Views described between two writes.
const BATCH: usize = 128;

pub struct FeatureCache<'a, E> {
    task: &'a E,
    settings: &'a FeatureSettings,
    database: Connection,
}

impl<'a, E: Experiment> FeatureCache<'a, E> {
    /// With no `folder`, nothing outlives the cache. Each set of pictures and settings has a file of its own.
    pub fn open(folder: Option<&Path>, task: &'a E, settings: &'a FeatureSettings) -> anyhow::Result<Self> {
        let database = match folder {
            None => Connection::open_in_memory()?,
            Some(folder) => {
                // One view's features stand for the code that draws and describes all of them.
                let sample = describe(task, settings, ViewId(0))?;
                let name = blake3::Hasher::new()
                    .update(task.fingerprint().as_bytes())
                    .update(format!("{settings:?}").as_bytes())
                    .update(sample.descriptors())
                    .finalize();
                let path = folder.join(format!("{}.db", &name.to_hex()[..24]));
                let opened = std::fs::create_dir_all(folder).map_err(anyhow::Error::from).and_then(|()| {
                    let database = Connection::open(&path)?;
                    database.busy_timeout(Duration::from_secs(60))?;
                    database.pragma_update(None, "synchronous", "off")?;
                    Ok(database)
                });
                opened.with_context(|| format!("cannot keep features in {}", path.display()))?
            }
        };
        database.execute("CREATE TABLE IF NOT EXISTS features (view INTEGER PRIMARY KEY, data BLOB NOT NULL)", [])?;
        Ok(Self { task, settings, database })
    }

    /// The features of each view. `progress` is told how many more are ready.
    pub fn features(&mut self, views: &[ViewId], progress: impl Fn(usize)) -> anyhow::Result<Vec<Arc<Features>>> {
        let (task, settings) = (self.task, self.settings);
        let mut all = Vec::with_capacity(views.len());
        for batch in views.chunks(BATCH) {
            let kept = batch.iter().map(|&view| self.read(view)).collect::<rusqlite::Result<Vec<_>>>()?;
            let described = batch.par_iter().zip(&kept).map(|(&view, kept)| match kept {
                Some(features) => Ok(features.clone()),
                None => describe(task, settings, view),
            });
            let described = described.collect::<Result<Vec<_>, _>>()?;
            let transaction = self.database.transaction()?;
            for ((view, features), _) in batch.iter().zip(&described).zip(kept).filter(|(_, kept)| kept.is_none()) {
                let data = postcard::to_stdvec(&(features.descriptors(), features.keypoints()))?;
                transaction.execute("INSERT OR REPLACE INTO features VALUES (?, ?)", (view.0 as i64, data))?;
            }
            transaction.commit()?;
            all.extend(described);
            progress(batch.len());
        }
        Ok(all)
    }

    /// An entry that cannot be read counts as missing.
    fn read(&self, view: ViewId) -> rusqlite::Result<Option<Arc<Features>>> {
        let mut query = self.database.prepare_cached("SELECT data FROM features WHERE view = ?")?;
        let data: Option<Vec<u8>> = query.query_row([view.0 as i64], |row| row.get(0)).optional()?;
        Ok(data.and_then(|data| {
            let (descriptors, keypoints) = postcard::from_bytes::<(&[u8], Vec<Keypoint>)>(&data).ok()?;
            Features::new(self.settings.descriptor_width(1), descriptors.to_vec(), keypoints).map(Arc::new)
        }))
    }
}

fn describe(task: &impl Experiment, settings: &FeatureSettings, view: ViewId) -> Result<Arc<Features>, VisionError> {
    Ok(settings.perceive(vec![task.render(view)?])?.features)
}

#[cfg(test)]
mod tests {
    use super::super::maze::Maze;
    use super::*;

    #[test]
    fn features_are_read_back_for_the_same_settings_only() {
        let (folder, maze) = (tempfile::tempdir().unwrap(), Maze::on(None).unwrap());
        let views = [maze.probes()[777].view];
        let [many, few] = [30, 10].map(|max_count| FeatureSettings { max_count, ..FeatureSettings::default() });
        let open = |settings| FeatureCache::open(Some(folder.path()), &maze, settings).unwrap();
        let extracted = open(&many).features(&views, drop).unwrap();
        assert_eq!(open(&many).read(views[0]).unwrap().as_ref(), extracted.first());
        assert_eq!(open(&few).read(views[0]).unwrap(), None);
    }
}
