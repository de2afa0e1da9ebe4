//! The offline commands. Results go to standard output and progress to standard error.

mod act;
mod bench;
mod cluster;
mod deploy;
mod drop;
mod import;
mod inspect;
mod marker;
mod options;
mod output;
mod parameters;
mod places;
mod progress;
mod report;
mod score;
mod train;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use output::print;

/// Teach a robot a visual task from its camera and a reward.
#[derive(Parser)]
#[command(name = "visuomotor", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Add recorded interactions to a run
    Import(import::Import),
    /// Learn a policy from everything that a run holds
    Train(train::Train),
    /// Replay recordings to the policy, and compare its steering with the driver's
    Score(score::Score),
    /// Print the policy's action and values for each picture, as CSV
    Act(act::Act),
    /// Say what a run holds
    Inspect(inspect::Inspect),
    /// List a run's named places, or rename or forget one
    Places(places::Places),
    /// Write report.html in a run folder: how the run went, and what the policy looks at
    Report(report::Report),
    /// Delete episodes from a run
    Drop(drop::DropEpisodes),
    /// Copy the policy and its settings into a small run folder for `mode: act`
    Export(deploy::Export),
    /// Make an earlier policy the current one
    Rollback(deploy::Rollback),
    /// Grow trees for learners on other machines
    Worker(cluster::Worker),
    /// Draw an ArUco marker to print and put at the goal
    Marker(marker::Marker),
    /// Print the reference page of every parameter
    Parameters(parameters::Parameters),
    /// Measure a learner on a built-in task, or time a kernel
    #[command(subcommand)]
    Bench(bench::Bench),
}

pub fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Import(import) => import.run(),
        Command::Train(train) => train.run(),
        Command::Score(score) => score.run(),
        Command::Act(act) => act.run(),
        Command::Inspect(inspect) => inspect.run(),
        Command::Places(places) => places.run(),
        Command::Report(report) => report.run(),
        Command::Drop(episodes) => episodes.run(),
        Command::Export(export) => export.run(),
        Command::Rollback(rollback) => rollback.run(),
        Command::Worker(worker) => worker.run(),
        Command::Marker(marker) => marker.run(),
        Command::Parameters(parameters) => parameters.run(),
        Command::Bench(bench) => bench.run(),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("visuomotor: {}", format!("{error:#}").replace(char::is_control, " "));
            ExitCode::FAILURE
        }
    }
}
