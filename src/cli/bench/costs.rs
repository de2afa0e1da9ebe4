//! What a learner costs on a task: time and memory to train, time to take in one more episode, and the delay
//! from a frame to its decision. Times are CPU time, so other programs disturb them little.

use std::sync::Arc;

use anyhow::{Context, Result};
use rustix::time::ClockId;

use super::delays::delays;
use super::measures::{Scores, judge, seconds};
use crate::control::ControlSettings;
use crate::forest::Threads;
use crate::learn::{Policy, Trainer};
use crate::store::Experience;
use crate::tasks::{Database, Experiment, FeatureCache, Stepped};

const EPISODE_STEPS: usize = 50;
/// Episodes driven to time decisions, and the most steps in each.
const TIMED: [u64; 2] = [60, 10];

pub fn costs<E: Experiment<State: Send> + Send>(
    task: &E,
    world: Stepped<E>,
    cache: &mut FeatureCache<E>,
    settings: &ControlSettings,
    interactions: usize,
    seed: u64,
) -> Result<Scores> {
    let database = Database::collect(task, interactions, seed);
    let frames = cache.features(&database.views, drop)?;
    let first = |count: usize| {
        let database = Database::collect(task, count, seed);
        let (actions, width) = (task.actions().count(), settings.features.descriptor_width(1));
        database.experience(actions, width, frames[..database.views.len()].to_vec())
    };
    let bytes: usize = frames.iter().map(|frame| frame.descriptors().len()).sum();
    let trainer = || Trainer::new(&settings.learn, &task.actions(), seed, Arc::new(Threads));
    let (policy, afresh) = timed(&mut trainer(), &first(interactions))?;
    let mut scores = vec![
        ("learning_cpu_seconds", afresh),
        ("descriptor_megabytes", bytes as f64 / 1e6),
        ("peak_memory_ratio", peak_bytes().context("cannot read this process's peak memory")? / bytes as f64),
    ];

    let mut learner = trainer();
    if learner.is_incremental() && interactions > EPISODE_STEPS {
        timed(&mut learner, &first(interactions - EPISODE_STEPS))?;
        let (refined, seconds) = timed(&mut learner, &first(interactions))?;
        let probes = cache.features(&task.probes().iter().map(|probe| probe.view).collect::<Vec<_>>(), drop)?;
        let score = |policy: &Policy| judge(task, policy, &probes).1.last().map_or(f64::NAN, |score| score.1);
        scores.push(("one_more_episode_ratio", seconds / afresh));
        scores.extend([("score_afresh", score(&policy)), ("score_refined", score(&refined))]);
    }
    scores.extend(delays(world, settings, policy, TIMED)?);
    Ok(scores)
}

fn timed(learner: &mut Trainer, experience: &Experience) -> Result<(Arc<Policy>, f64)> {
    let began = seconds(ClockId::ProcessCPUTime);
    Ok((Arc::new(learner.refine(experience, &mut |_, _| ())?), seconds(ClockId::ProcessCPUTime) - began))
}

fn peak_bytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(1024.0 * kibibytes.parse::<f64>().ok()?)
}
