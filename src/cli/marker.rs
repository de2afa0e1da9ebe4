//! `visuomotor marker`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use crate::vision::draw_marker;

/// At 200 dots an inch, this fills the width of a sheet of A4.
const CELL_PIXELS: u32 = 200;

#[derive(Args)]
pub struct Marker {
    /// The PNG file to write
    file: PathBuf,
    /// The referee's `marker.id`
    #[arg(long, default_value_t = 0)]
    id: usize,
}

impl Marker {
    pub fn run(self) -> Result<()> {
        let picture = draw_marker(self.id, CELL_PIXELS).context("--id must be from 0 to 49")?;
        picture.save(&self.file).with_context(|| self.file.display().to_string())
    }
}
