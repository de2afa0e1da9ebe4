//! Why the loop, or a command on a run's policy, cannot go on.

use std::path::PathBuf;

use crate::learn::{LearnError, PolicyFileError};
use crate::store::RunError;

#[derive(Debug, thiserror::Error)]
pub enum ControlError {
    #[error(transparent)]
    Run(#[from] RunError),
    #[error("{}: {problem}; `visuomotor train` rebuilds it", file.display())]
    Policy { file: PathBuf, problem: PolicyFileError },
    #[error("run folder {}: {problem}", folder.display())]
    Learn { folder: PathBuf, problem: LearnError },
    #[error(
        "run folder {}: no frame has any features; check the camera and the light, or try `--features subwindows`",
        .0.display()
    )]
    Featureless(PathBuf),
    #[error("{0}")]
    Place(String),
    #[error("could not start refining: {0}")]
    Threads(String),
    #[error("cluster.url: {0}")]
    Cluster(#[from] crate::forest::GrowError),
}
