//! `visuomotor places`.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::Args;
use serde_json::json;

use super::output::{print, print_lines};
use crate::control::{is_current, load_policy, save_policy};
use crate::learn::Routes;
use crate::settings::LearnerSettings;
use crate::store::{PlaceName, Run, RunError, RunWriter};

#[derive(Args)]
pub struct Places {
    run_dir: PathBuf,
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], allow_hyphen_values = true, action = clap::ArgAction::Set)]
    rename: Vec<String>,
    /// The driving that led there is kept
    #[arg(long, value_name = "NAME", allow_hyphen_values = true, conflicts_with = "rename")]
    forget: Option<String>,
    #[arg(long)]
    json: bool,
}

impl Places {
    pub fn run(self) -> Result<()> {
        let run = Run::open(&self.run_dir)?;
        let known = |name: &str| PlaceName::among(name, &run.place_names()?).map_err(|why| anyhow!(why));
        if let [old, new] = &self.rename[..] {
            let (old, new) = (known(old)?, new.parse().map_err(|why: String| anyhow!(why))?);
            edit(&run, |run| run.rename_place(&old, &new), |routes| routes.rename_place(old.as_str(), new.as_str()))?;
        }
        if let Some(name) = self.forget.as_deref().map(known).transpose()? {
            edit(&run, |run| run.forget_place(&name), |routes| routes.forget_place(name.as_str()))?;
        }
        let names = run.place_names()?;
        match self.json {
            true => print(json!(Vec::from_iter(names.iter().map(|name| json!({ "name": name }))))),
            false => print_lines(names),
        }
    }
}

/// A policy that was current is changed too, so that it need not be learned again.
fn edit(
    run: &Run,
    in_run: impl FnOnce(&RunWriter) -> Result<(), RunError>,
    in_routes: impl FnOnce(&mut Routes),
) -> Result<()> {
    let settings = LearnerSettings::of_run(run)?;
    let run = RunWriter::open(run.folder(), &settings.remembered(), &settings.control.storage)?;
    let policy = load_policy(&run, None, &settings.control)
        .ok()
        .filter(|policy| is_current(policy.revision, &run).unwrap_or(false));
    in_run(&run)?;
    let Some(mut policy) = policy else { return Ok(()) };
    if let Some(routes) = policy.routes_mut() {
        in_routes(routes);
    }
    policy.revision = Some(run.revision()?);
    Ok(save_policy(&run.policies(), &policy, None)?)
}
