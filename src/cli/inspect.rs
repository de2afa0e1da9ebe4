//! `visuomotor inspect`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::print;
use crate::control::{is_current, load_policy};
use crate::learn::{Algorithm, PolicyHead};
use crate::settings::LearnerSettings;
use crate::store::{Run, Totals};

/// How many of the latest episodes are listed without `--episodes`.
const LISTED: u32 = 10;
/// Of a larger policy only the two ends are read, so that a long run is as quick to inspect as a short one.
const MOST_CHECKED_BYTES: u64 = 16 << 20;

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
        let (settings, kept) = (LearnerSettings::of_run(&run)?, run.policies().kept());
        let (interactions, Totals { demonstrated, episodes, successes }) = (run.interaction_count()?, run.totals()?);
        let listed = run.latest_episodes(if self.episodes { u32::MAX } else { LISTED })?;
        let found = run.policies().has_current().then(|| policy_of(&run, &settings));
        let stale = found.flatten().map(|(_, revision)| is_current(revision, &run)).transpose()? == Some(false);
        let policy = found.map(|found| found.map_or("damaged", |(algorithm, _)| algorithm.name()));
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
                "episodes": episodes,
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
            format!("episodes      {episodes} ({successes} successful)"),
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

/// The current one's algorithm and revision. `None` if it is damaged.
fn policy_of(run: &Run, settings: &LearnerSettings) -> Option<(Algorithm, Option<u64>)> {
    let file = run.policies().open(None).ok()?;
    if file.metadata().ok()?.len() > MOST_CHECKED_BYTES
        && let Some(head) = PolicyHead::read(file)
    {
        return Some((head.algorithm, head.revision));
    }
    load_policy(run, None, &settings.control).ok().map(|policy| (policy.algorithm(), policy.revision))
}
