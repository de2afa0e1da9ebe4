//! `visuomotor import`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::options::ParameterOptions;
use super::{print, progress};
use crate::experience::RunWriter;
use crate::recordings::{import_rows, read_rows};

#[derive(Args)]
pub struct Import {
    /// A CSV file with the columns image, action, reward, next_image, terminated and, optionally, truncated
    source: PathBuf,
    /// Made if it does not exist
    run_dir: PathBuf,
    #[command(flatten)]
    parameters: ParameterOptions,
}

impl Import {
    pub fn run(self) -> Result<()> {
        let settings = self.parameters.for_run(&self.run_dir)?;
        let control = &settings.control;
        let rows = read_rows(&self.source, &control.agent.actions)?;
        let cameras = control.agent.image_topics.len();
        ensure!(cameras == 1, "a CSV file has one picture for each frame, but image_topics lists {cameras} cameras");
        let run = RunWriter::open(&self.run_dir, &settings.remembered(), &control.storage)?;
        let episodes = import_rows(&rows, &run, &control.features, &progress::bar("describing", 0))
            .with_context(|| self.source.display().to_string())?;
        let total = run.interaction_count()?;
        print(format!("imported {} interactions in {episodes} episodes; the run holds {total}", rows.len()))
    }
}
