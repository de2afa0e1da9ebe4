//! `visuomotor drop`.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::print;
use super::report::REPORT_FILE;
use crate::settings::LearnerSettings;
use crate::store::{Run, RunWriter};

#[derive(Args)]
pub struct DropEpisodes {
    run_dir: PathBuf,
    /// Numbers as `inspect` lists them, or ranges such as 7-12
    #[arg(required = true, value_name = "EPISODE", value_delimiter = ',', value_parser = episodes)]
    episodes: Vec<RangeInclusive<u32>>,
}

fn episodes(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.parse(), last.parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("expected a number, or a range such as 7-12"),
    }
}

impl DropEpisodes {
    pub fn run(self) -> Result<()> {
        let settings = LearnerSettings::of_run(&Run::open(&self.run_dir)?)?;
        let run = RunWriter::open(&self.run_dir, &settings.remembered(), &settings.control.storage)?;
        let (named, dropped) = (run.place_names()?, run.drop_episodes(&self.episodes)?);
        // It may show their pictures.
        match std::fs::remove_file(self.run_dir.join(REPORT_FILE)) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => return Err(error.into()),
            _ => {}
        }
        let (left, kept) = (run.interaction_count()?, run.place_names()?);
        for name in named.iter().filter(|name| !kept.contains(name)) {
            print(format!("forgot the place \"{name}\", which was named in them"))?;
        }
        print(format!(
            "dropped {dropped} interactions; the run holds {left}. `visuomotor train` makes a policy without them"
        ))
    }
}
