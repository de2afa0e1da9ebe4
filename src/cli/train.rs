//! `visuomotor train`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Args;

use super::options::ParameterOptions;
use super::{print, progress};
use crate::experience::{Run, RunWriter};
use crate::learn::{Algorithm, encode_policy};

#[derive(Args)]
pub struct Train {
    run_dir: PathBuf,
    /// rlvc, vapi or hybrid [default: the run's]
    #[arg(long, value_name = "NAME")]
    algorithm: Option<Algorithm>,
    /// The result is the same with any number [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=1024))]
    threads: Option<u16>,
    #[command(flatten)]
    parameters: ParameterOptions,
}

impl Train {
    pub fn run(self) -> Result<()> {
        let stored = Run::open(&self.run_dir)?.interaction_count()?;
        ensure!(stored > 0, "run folder {}: it has no interactions to learn from", self.run_dir.display());
        let mut settings = self.parameters.for_run(&self.run_dir)?;
        settings.control.learn.algorithm = self.algorithm.unwrap_or(settings.control.learn.algorithm);
        let control = &settings.control;
        let run = RunWriter::open(&self.run_dir, &settings.remembered(), &control.storage)?;
        let history = run.history(control.action_count(), control.descriptor_width())?;

        let threads = self.threads.map_or(control.refine.threads, usize::from);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let (began, spinner) = (Instant::now(), progress::spinner("learning"));
        let mut learner = control.learn.new_learner(control.agent.seed);
        let policy =
            pool.install(|| learner.refine(history.experience(), &mut |step| spinner.set_message(step.summary)))?;
        drop(spinner);

        let (bytes, algorithm) = (encode_policy(&*policy), control.learn.algorithm);
        let interactions = history.experience().interactions().len() as u64;
        run.policies().set_current(&bytes)?;
        run.policies().keep(&bytes, algorithm.name(), interactions)?;
        print(format!("trained {algorithm} on {interactions} interactions in {:.1} s", began.elapsed().as_secs_f64()))
    }
}
