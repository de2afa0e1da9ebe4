//! `visuomotor bench`: one file for each benchmark.

use clap::Subcommand;

#[derive(Subcommand)]
pub enum Bench {}

impl Bench {
    pub fn run(self) -> anyhow::Result<()> {
        match self {}
    }
}
