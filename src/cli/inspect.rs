//! `visuomotor inspect`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::print;
use crate::control::{is_current, load_policy};
use crate::settings::LearnerSettings;
use crate::store::Run;

/// How many of the latest episodes are listed without `--episodes`.
const LISTED: usize = 10;

#[derive(Args)]
pub struct Inspect {
    run_dir: PathBuf,
    /// List every episode, not just the latest
    #[arg(long)]
    episodes: bool,
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        let run = Run::open(&self.run_dir)?;
        let (settings, episodes, kept) = (LearnerSettings::of_run(&run)?, run.episodes()?, run.policies().kept());
        let interactions: u64 = episodes.iter().map(|episode| episode.steps).sum();
        let demonstrated: u64 = episodes.iter().map(|episode| episode.demonstrated_steps).sum();
        let successes = episodes.iter().filter(|episode| episode.succeeded).count();
        let listed = &episodes[if self.episodes { 0 } else { episodes.len().saturating_sub(LISTED) }..];
        let loaded = run.policies().has_current().then(|| load_policy(&run, None, &settings.control).ok());
        let stale = loaded.iter().flatten().next().map(|policy| is_current(policy, &run)).transpose()? == Some(false);
        let policy = loaded.map(|policy| policy.map_or("damaged", |policy| policy.algorithm().name()));

        if self.json {
            let latest = listed.iter().map(|episode| {
                let ending = episode.ending.map(|ending| ending.name());
                json!({"number": episode.number, "steps": episode.steps, "return": episode.total_reward, "ending": ending})
            });
            let earlier = kept.iter().map(|policy| {
                json!({"number": policy.number, "algorithm": policy.algorithm, "interactions": policy.interactions})
            });
            return print(json!({
                "interactions": interactions,
                "demonstrated": demonstrated,
                "episodes": episodes.len(),
                "successes": successes,
                "frames": run.frame_count()?,
                "places": run.place_names()?,
                "policy": policy,
                "policy_is_stale": stale,
                "kept_policies": earlier.collect::<Vec<_>>(),
                "latest_episodes": latest.collect::<Vec<_>>(),
                "parameters": run.settings()?,
            }));
        }
        let mut lines = vec![
            format!("interactions  {interactions} ({demonstrated} demonstrated)"),
            format!("episodes      {} ({successes} successful)", episodes.len()),
            format!("frames        {}", run.frame_count()?),
            format!("actions       {}", settings.control.agent.actions.names().join(", ")),
            format!(
                "policy        {}{}",
                policy.unwrap_or("none"),
                if stale { ", from before the run last changed" } else { "" }
            ),
        ];
        let places = run.place_names()?;
        lines.extend(places.first().map(|_| format!("places        {}", places.join(", "))));
        lines.extend(listed.first().map(|_| "\nepisode  steps    return  ending".into()));
        lines.extend(listed.iter().map(|episode| {
            let ending = episode.ending.map_or("unfinished", |ending| ending.name());
            format!("{:7}  {:5}  {:8.1}  {ending}", episode.number, episode.steps, episode.total_reward)
        }));
        lines.extend(kept.first().map(|_| "\n policy  interactions  algorithm".into()));
        lines.extend(
            kept.iter().map(|policy| format!("{:7}  {:12}  {}", policy.number, policy.interactions, policy.algorithm)),
        );
        print(lines.join("\n"))
    }
}
