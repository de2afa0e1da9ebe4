//! `visuomotor bench room`: learn by the agent's own exploration, then drive from new starts.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde_json::json;
use statrs::statistics::Statistics;

use crate::cli::options::ParameterOptions;
use crate::cli::{print, progress};
use crate::control::ControlSettings;
use crate::learn::{Algorithm, Policy};
use crate::report::HidingTest;
use crate::settings::{LearnerSettings, from_text};
use crate::tasks::room::{Room, Walls, scripted_driver};
use crate::tasks::{Session, Split, TaskSettings, World, count_successes};
use crate::vision::{FeatureKind, Percept, VisionError};

/// Views of each room on which a policy is asked whether it is lost, or what decided.
const NEW_VIEWS: u32 = 200;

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
    /// `tuning` to choose settings on, or `reporting` for figures to quote
    #[arg(long, value_name = "NAME", default_value_t = Split::Reporting)]
    split: Split,
    /// How many runs, each with the next seed
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    seeds: u16,
    /// How many new starts each policy is tested from
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u16).range(1..))]
    starts: u16,
    /// `flat` for plain colours, or a folder of photographs [default: the built-in ones]
    #[arg(long)]
    walls: Option<String>,
    /// Also report how often the policy is lost, at home and in a room hung with these: `flat`, or a folder
    #[arg(long, value_name = "WALLS")]
    strange_walls: Option<String>,
    /// Also report how often hiding the regions that are said to decide changes the action, and how often others do
    #[arg(long)]
    hiding: bool,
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
        let walls = Arc::new(task.walls()?.for_split(self.split));

        let mut rooms = Vec::new();
        if let Some(pictures) = self.strange_walls.clone() {
            let strange = Arc::new(TaskSettings { pictures, ..TaskSettings::default() }.walls()?);
            rooms = vec![("lost_at_home", Arc::clone(&walls), 0.0), ("lost_elsewhere", strange, 0.0)];
        }

        let began = Instant::now();
        let (mut successes, mut hiding) = (Vec::new(), HidingTest::default());
        for _ in 0..self.seeds {
            let (success, policy) = self.success(&settings, &walls)?;
            successes.push(success);
            for (_, walls, mean) in &mut rooms {
                for seen in self.new_views(&settings, walls) {
                    let is_lost = policy.assess(&seen?.features).lost;
                    *mean += f64::from(is_lost) / f64::from(NEW_VIEWS * u32::from(self.seeds));
                }
            }
            let rng = &mut ChaCha8Rng::seed_from_u64(settings.agent.seed);
            for seen in self.new_views(&settings, &walls).take_while(|_| self.hiding) {
                hiding.add(&seen?, &policy, &settings.features, rng)?;
            }
            settings.agent.seed += 1;
        }
        let mut shares = Vec::from_iter(rooms.iter().map(|(name, _, mean)| (*name, *mean)));
        let changed = [
            ("changed_by_hiding_deciding_regions", hiding.by_deciding),
            ("changed_by_hiding_others", hiding.by_others),
        ];
        shares.extend(
            changed
                .into_iter()
                .filter(|_| self.hiding)
                .map(|(name, count)| (name, f64::from(count) / f64::from(hiding.views.max(1)))),
        );
        let (algorithm, mean, spread) =
            (settings.learn.algorithm, (&successes).mean(), (&successes).population_std_dev());
        if self.json {
            let mut summary = json!({
                "task": "room",
                "split": self.split.name(),
                "algorithm": algorithm.name(),
                "features": settings.features.kind.name(),
                "interactions": self.interactions,
                "success": {"mean": mean, "spread": spread, "by_seed": successes},
                "seconds": began.elapsed().as_secs_f64(),
            });
            shares.iter().for_each(|(name, mean)| summary[name] = json!(mean));
            return print(summary);
        }
        let each: Vec<String> = successes.iter().map(|share| format!("{:.0}%", 100.0 * share)).collect();
        let more = shares.iter().map(|(name, mean)| format!(", {} {:.1}%", name.replace('_', " "), 100.0 * mean));
        print(format!(
            "room, {algorithm}, {} interactions: success {:.1}% ± {:.1} ({}){}",
            self.interactions,
            100.0 * mean,
            100.0 * spread,
            each.join(", "),
            String::from_iter(more)
        ))
    }

    fn success(&self, settings: &ControlSettings, walls: &Arc<Walls>) -> Result<(f64, Arc<Policy>)> {
        let seed = self.split.world_seed(settings.agent.seed);
        let bar = progress::bar(&format!("seed {}", settings.agent.seed), self.interactions);
        let mut room = Room::new(Arc::clone(walls), seed);
        let mut session = Session::new(&mut room, settings, None)?;
        for _ in 0..self.demonstrations {
            session.demonstrate(scripted_driver)?;
        }
        session.run(|control| bar.set_position(control.status().interactions))?;
        session.control.refine_now()?;
        // Another stream of random numbers than any run learns from.
        let mut test_room = Room::new(Arc::clone(walls), !seed);
        let count = count_successes(&mut test_room, settings, session.control.policy(), self.starts.into())?;
        Ok((count as f64 / f64::from(self.starts), session.control.policy().context("nothing was learned")?))
    }

    /// The views from new starts.
    fn new_views(
        &self,
        settings: &ControlSettings,
        walls: &Arc<Walls>,
    ) -> impl Iterator<Item = Result<Percept, VisionError>> + use<> {
        let (mut room, features) =
            (Room::new(Arc::clone(walls), !self.split.world_seed(settings.agent.seed)), settings.features.clone());
        (0..NEW_VIEWS).map(move |_| {
            room.reset();
            features.perceive(vec![room.view()])
        })
    }
}
