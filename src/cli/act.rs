//! `visuomotor act`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use rayon::prelude::*;

use super::options::ParameterOptions;
use super::print;
use crate::control::current_policy;
use crate::core::{Motion, Velocity};
use crate::learn::{Destination, Judgement};
use crate::store::{PlaceName, Run};
use crate::vision::read_picture;

/// Pictures are described this many at a time, which bounds the memory.
const BATCH: usize = 256;
/// A spreadsheet takes a cell that starts with one of these for a formula.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

#[derive(Args)]
pub struct Act {
    run_dir: PathBuf,
    /// JPEG or PNG files. For a run of several cameras, give each moment's pictures in the cameras' order
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// The pictures are consecutive frames of one drive, a step apart, and the actor remembers
    #[arg(long)]
    sequence: bool,
    /// Head for this named place, and not for the reward
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    place: Option<String>,
    /// Add the columns linear_x and angular_z: the velocity that would be sent
    #[arg(long)]
    commands: bool,
    #[command(flatten)]
    parameters: ParameterOptions,
}

impl Act {
    pub fn run(self) -> Result<()> {
        let run = Run::open(&self.run_dir)?;
        let settings = self.parameters.for_run(&self.run_dir)?;
        run.check_meaning(&settings.remembered())?;
        let control = &settings.control;
        let places = run.place_names()?;
        let place =
            self.place.as_ref().map(|name| PlaceName::among(name, &places)).transpose().map_err(|why| anyhow!(why))?;
        let destination = place.map_or_else(Destination::default, |name| Destination::Place(name.as_str().into()));
        let policy = Arc::new(current_policy(&run, control, |why| eprintln!("visuomotor: {why}"))?);
        let (actions, cameras) = (&control.agent.actions, control.agent.image_topics.len());
        ensure!(
            self.images.len().is_multiple_of(cameras),
            "the run has {cameras} cameras, so give {cameras} pictures at a time"
        );

        let describe = |files: &[PathBuf]| -> Result<_> {
            let pictures = files.iter().map(|file| read_picture(file).with_context(|| file.display().to_string()));
            let percept = control.features.perceive(pictures.collect::<Result<_>>()?);
            Ok(percept.with_context(|| files[0].display().to_string())?.features)
        };
        let mut table = csv::Writer::from_writer(Vec::new());
        let axes = ["linear_x", "angular_z"].into_iter().filter(|_| self.commands).map(String::from);
        let names = ["image".into(), "action".into()].into_iter().chain(actions.names()).chain(axes);
        table.write_record(names.map(|name| text_cell(&name)))?;
        let mut actor = policy.onlooker();
        for batch in self.images.chunks(BATCH * cameras) {
            let views: Vec<_> = batch.par_chunks(cameras).map(describe).collect();
            for (files, features) in batch.chunks(cameras).zip(views) {
                if !self.sequence {
                    actor = policy.onlooker();
                }
                actor.head_for(destination.clone());
                let Judgement { assessment, action, command, whereabouts, .. } = actor.see(&*features?, actions);
                let stands = self.place.is_some() && whereabouts.is_none_or(|found| found.is_at_place);
                let command = if stands { Velocity::ZERO } else { control.agent.limits.slowed(command) };
                actor.executed(Motion { velocity: command, seconds: control.agent.step.duration });
                let named = [path_cell(&files[0]), text_cell(&actions[action].name)];
                let axes = [command.linear_x, command.angular_z].into_iter().filter(|_| self.commands);
                table.write_record(
                    named.into_iter().chain(assessment.values.into_iter().chain(axes).map(|number| number.to_string())),
                )?;
            }
        }
        print(String::from_utf8(table.into_inner()?)?.trim_end())
    }
}

fn text_cell(text: &str) -> String {
    if text.starts_with(FORMULA_STARTS) { format!("'{text}") } else { text.into() }
}

/// It stays text, and still names the file.
fn path_cell(path: &Path) -> String {
    let text = path.to_string_lossy();
    if text.starts_with(FORMULA_STARTS) { format!("./{text}") } else { text.into() }
}
