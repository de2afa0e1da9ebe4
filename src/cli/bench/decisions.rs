//! `visuomotor bench decisions`: what a run's policy adds to the time of a frame.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::json;

use super::delays::delays;
use crate::cli::print;
use crate::control::current_policy;
use crate::core::{Outcome, Velocity};
use crate::settings::LearnerSettings;
use crate::store::Run;
use crate::tasks::{Pose, World};
use crate::vision::{Picture, read_picture};

const EPISODES: u64 = 10;

#[derive(clap::Args)]
pub struct DecisionsBench {
    run_dir: PathBuf,
    /// JPEG or PNG files, a step apart
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
}

/// Shows its pictures in turn, whatever the robot does, and then again.
struct Film {
    pictures: Vec<Picture>,
    at: usize,
}

impl World for Film {
    fn reset(&mut self) {
        self.advance(Velocity::ZERO, 0.0);
    }

    fn advance(&mut self, _: Velocity, _: f64) -> Outcome {
        self.at = (self.at + 1) % self.pictures.len();
        Outcome::default()
    }

    fn view(&self) -> Picture {
        self.pictures[self.at].clone()
    }

    fn pose(&self) -> Pose {
        Pose::default()
    }
}

impl DecisionsBench {
    pub fn run(self) -> Result<()> {
        let run = Run::open(&self.run_dir)?;
        let settings = LearnerSettings::of_run(&run)?.control;
        let policy = Arc::new(current_policy(&run, &settings, |why| eprintln!("visuomotor: {why}"))?);
        let read = |file: &PathBuf| read_picture(file).with_context(|| file.display().to_string());
        let film = Film { pictures: self.images.iter().map(read).collect::<Result<_>>()?, at: 0 };
        let scores = delays(film, &settings, policy, [EPISODES, self.images.len() as u64])?;
        print(json!(std::collections::BTreeMap::from_iter(scores)))
    }
}
