//! `visuomotor bench`: one file for each benchmark.

mod campus;
mod costs;
mod decisions;
mod delays;
mod dump;
mod experiment;
mod forest;
mod matching;
mod maze;
mod measures;
mod room;

use clap::Subcommand;

#[derive(Subcommand)]
pub enum Bench {
    /// Learn the room by exploring, then drive from new starts
    Room(room::RoomBench),
    /// The RLVC paper's maze, on any floor picture
    Maze(maze::MazeBench),
    /// The V-API paper's campus, from panoramas or photographs
    Campus(campus::CampusBench),
    /// Time a run's policy from a frame to its decision, beside SIFT alone, and print JSON
    Decisions(decisions::DecisionsBench),
    /// Time growing and querying Extra-Trees on arrays from .npy files
    Forest(forest::ForestBench),
    /// Time finding the two nearest descriptors, on arrays from .npy files
    Matching(matching::MatchingBench),
}

impl Bench {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Room(bench) => bench.run(),
            Self::Maze(bench) => bench.run(),
            Self::Campus(bench) => bench.run(),
            Self::Decisions(bench) => bench.run(),
            Self::Forest(bench) => bench.run(),
            Self::Matching(bench) => bench.run(),
        }
    }
}
