//! Features kept on disk between benchmark runs, since extracting them takes longer than learning from them.

use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use rayon::prelude::*;

use super::experiment::{Experiment, ViewId};
use crate::store::FeatureFile;
use crate::vision::{FeatureSettings, Features, VisionError};

/// Views described between two writes.
const BATCH: usize = 128;

pub struct FeatureCache<'a, E> {
    task: &'a E,
    settings: &'a FeatureSettings,
    file: FeatureFile,
}

impl<'a, E: Experiment> FeatureCache<'a, E> {
    /// With no `folder`, nothing outlives the cache. Each set of pictures and settings has a file of its own.
    pub fn open(folder: Option<&Path>, task: &'a E, settings: &'a FeatureSettings) -> anyhow::Result<Self> {
        let width = settings.descriptor_width(1);
        let file = match folder {
            None => FeatureFile::open(None, width)?,
            Some(folder) => {
                // The version and one view's features stand for the code that draws and describes all of them.
                let sample = describe(task, settings, ViewId(0))?;
                let name = blake3::Hasher::new()
                    .update(env!("CARGO_PKG_VERSION").as_bytes())
                    .update(task.fingerprint().as_bytes())
                    .update(format!("{settings:?}").as_bytes())
                    .update(sample.descriptors())
                    .update(&Vec::from_iter(sample.others().flat_map(|(_, other)| other.descriptors()).copied()))
                    .finalize();
                let path = folder.join(format!("{}.db", &name.to_hex()[..24]));
                let made = std::fs::create_dir_all(folder).map_err(anyhow::Error::from);
                let opened = made.and_then(|()| FeatureFile::open(Some(&path), width));
                opened.with_context(|| format!("cannot keep features in {}", path.display()))?
            }
        };
        Ok(Self { task, settings, file })
    }

    /// The features of each view. `progress` is told how many more are ready.
    pub fn features(&mut self, views: &[ViewId], progress: impl Fn(usize)) -> anyhow::Result<Vec<Arc<Features>>> {
        let (task, settings) = (self.task, self.settings);
        let mut all = Vec::with_capacity(views.len());
        for batch in views.chunks(BATCH) {
            let kept = batch.iter().map(|view| self.file.read(view.0)).collect::<anyhow::Result<Vec<_>>>()?;
            let missing: Vec<usize> = (0..batch.len()).filter(|&at| kept[at].is_none()).collect();
            let described = batch.par_iter().zip(kept).map(|(&view, kept)| match kept {
                Some(features) => Ok(Arc::new(features)),
                None => describe(task, settings, view),
            });
            let described = described.collect::<Result<Vec<_>, _>>()?;
            self.file.write(missing.into_iter().map(|at| (batch[at].0, &*described[at])))?;
            all.extend(described);
            progress(batch.len());
        }
        Ok(all)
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
        assert_eq!(open(&many).file.read(views[0].0).unwrap().as_ref(), Some(&*extracted[0]));
        assert_eq!(open(&few).file.read(views[0].0).unwrap(), None);
    }
}
