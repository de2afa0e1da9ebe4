//! `visuomotor bench room`: learn by the agent's own exploration, then drive from new starts.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, anyhow};
use clap::Args;
use serde_json::json;
use statrs::statistics::Statistics;

use crate::cli::options::ParameterOptions;
use crate::cli::{print, progress};
use crate::control::ControlSettings;
use crate::learn::Algorithm;
use crate::settings::{LearnerSettings, from_text};
use crate::tasks::room::{Room, Walls, scripted_driver};
use crate::tasks::{Session, TaskSettings, count_successes};
use crate::vision::FeatureKind;

#[derive(Args)]
pub struct RoomBench {
    /// rlvc, vapi or hybrid
    #[arg(long, value_name = "NAME")]
    algorithm: Option<Algorithm>,
    /// The kind of features
    #[arg(long, value_name = "KIND")]
    features: Option<FeatureKind>,
    /// How many to learn from, demonstrations included
    #[arg(long, value_name = "N", default_value_t = 5000, value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    interactions: u64,
    /// Episodes that a scripted driver shows first
    #[arg(long, value_name = "N", default_value_t = 0)]
    demonstrations: u16,
    /// How many runs, each with the next seed
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    seeds: u16,
    /// How many new starts each policy is tested from
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u16).range(1..))]
    starts: u16,
    /// `flat` for plain colours, or a folder of photographs [default: the built-in ones]
    #[arg(long)]
    walls: Option<String>,
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    parameters: ParameterOptions,
}

impl RoomBench {
    pub fn run(self) -> Result<()> {
        let room: LearnerSettings =
            from_text(include_str!("../../../config/room.yaml")).map_err(|error| anyhow!(error))?;
        let mut settings = self.parameters.laid_over(&room)?.control;
        settings.learn.algorithm = self.algorithm.unwrap_or(settings.learn.algorithm);
        settings.features.kind = self.features.unwrap_or(settings.features.kind);
        settings.stop_after.interactions = self.interactions;
        let task = TaskSettings { pictures: self.walls.clone().unwrap_or_default(), ..TaskSettings::default() };
        let walls = Arc::new(task.walls()?);

        let began = Instant::now();
        let mut successes = Vec::new();
        for _ in 0..self.seeds {
            successes.push(self.success(&settings, &walls)?);
            settings.agent.seed += 1;
        }
        let (algorithm, mean, spread) =
            (settings.learn.algorithm, (&successes).mean(), (&successes).population_std_dev());
        if self.json {
            return print(json!({
                "task": "room",
                "algorithm": algorithm.name(),
                "features": settings.features.kind.name(),
                "interactions": self.interactions,
                "success": {"mean": mean, "spread": spread, "by_seed": successes},
                "seconds": began.elapsed().as_secs_f64(),
            }));
        }
        let each: Vec<String> = successes.iter().map(|share| format!("{:.0}%", 100.0 * share)).collect();
        print(format!(
            "room, {algorithm}, {} interactions: success {:.1}% ± {:.1} ({})",
            self.interactions,
            100.0 * mean,
            100.0 * spread,
            each.join(", ")
        ))
    }

    fn success(&self, settings: &ControlSettings, walls: &Arc<Walls>) -> Result<f64> {
        let seed = settings.agent.seed;
        let bar = progress::bar(&format!("seed {seed}"), self.interactions);
        let mut room = Room::new(Arc::clone(walls), seed);
        let mut session = Session::new(&mut room, settings, None)?;
        for _ in 0..self.demonstrations {
            session.demonstrate(scripted_driver)?;
        }
        session.run(|control| bar.set_position(control.status().interactions))?;
        session.control.refine_now();
        // Another stream of random numbers than any run learns from.
        let mut test_room = Room::new(Arc::clone(walls), !seed);
        let count = count_successes(&mut test_room, settings, session.control.policy(), self.starts.into())?;
        Ok(count as f64 / f64::from(self.starts))
    }
}
