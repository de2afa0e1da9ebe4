//! `visuomotor export` and `visuomotor rollback`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::print;
use crate::control::{GOAL_VIEWS, current_policy, load_policy, save_policy};
use crate::learn::{Policy, write_policy};
use crate::settings::LearnerSettings;
use crate::store::{Run, RunWriter};

#[derive(Args)]
pub struct Export {
    run_dir: PathBuf,
    /// It must not hold a run already
    out_dir: PathBuf,
    /// An earlier policy, by the number that `inspect` shows [default: the current one]
    #[arg(long, value_name = "NUMBER")]
    policy: Option<u64>,
}

impl Export {
    pub fn run(self) -> Result<()> {
        let run = Run::open(&self.run_dir)?;
        let settings = LearnerSettings::of_run(&run)?;
        ensure!(!Run::exists(&self.out_dir), "{} holds a run already; choose a new folder", self.out_dir.display());
        let mut policy = match self.policy {
            None => current_policy(&run, &settings.control, |why| eprintln!("visuomotor: {why}"))?,
            chosen => load_policy(&run, chosen, &settings.control)?,
        };
        policy.bookmark = None;
        let exported = RunWriter::open(&self.out_dir, &settings.remembered(), &settings.control.storage)?;
        exported.copy_cameras(&run, settings.control.agent.image_topics.len())?;
        exported.copy_goal_views(&run, GOAL_VIEWS)?;
        exported.copy_places(&run)?;
        save_policy(&exported.policies(), &policy, None)?;
        let views = exported.goal_views(GOAL_VIEWS)?.len();
        exported.seal()?;
        let places = Some(run.place_names()?.len()).filter(|count| *count > 0).map(|count| format!(", {count} places"));
        print(format!(
            "exported the {} policy{} and {views} views from the goal to {}",
            policy.algorithm(),
            places.unwrap_or_default(),
            self.out_dir.display()
        ))
    }
}

#[derive(Args)]
pub struct Rollback {
    run_dir: PathBuf,
    /// The policy's number, which `inspect` shows
    number: u64,
}

impl Rollback {
    pub fn run(self) -> Result<()> {
        let settings = LearnerSettings::of_run(&Run::open(&self.run_dir)?)?;
        let run = RunWriter::open(&self.run_dir, &settings.remembered(), &settings.control.storage)?;
        let (policies, load) = (run.policies(), |number| load_policy(&run, number, &settings.control));
        let mut chosen = load(Some(self.number))?;
        // So that this can be undone in the same way.
        if let Ok(current) = load(None) {
            let values = |policy: &Policy| {
                let mut hasher = blake3::Hasher::new();
                policy.function().write(&mut hasher).map(|()| hasher.finalize()).ok()
            };
            let own = values(&current);
            if !policies
                .kept()
                .iter()
                .rev()
                .any(|kept| load(Some(kept.number)).is_ok_and(|other| values(&other) == own))
            {
                policies
                    .keep(current.algorithm().name(), run.interaction_count()?, |file| write_policy(&current, file))?;
            }
        }
        chosen.revision = Some(run.revision()?);
        save_policy(&policies, &chosen, None)?;
        print(format!("policy {} is now the current one, until the run next changes", self.number))
    }
}
