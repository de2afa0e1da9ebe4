//! The offline commands. Results go to standard output and progress to standard error.

mod bench;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Teach a robot a visual task from its camera and a reward.
#[derive(Parser)]
#[command(name = "visuomotor", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Measure a learner on a built-in task, or time a kernel
    #[command(subcommand)]
    Bench(bench::Bench),
}

pub fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Bench(bench) => bench.run(),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("visuomotor: {error:#}");
            ExitCode::FAILURE
        }
    }
}
