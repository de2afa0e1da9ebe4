//! The run folder: one SQLite database, and the policies learned from it.
//! docs/run-folder.md gives the format.

mod archive;
mod bag_database;
mod editing;
mod error;
mod experience;
mod feature_file;
mod format;
mod history;
mod intake;
mod lock;
mod meaning;
mod migration;
mod places;
mod policies;
mod reader;
mod steps;
#[cfg(test)]
mod tests;
mod unfinished;
mod writer;

pub use bag_database::BagDatabase;
pub use error::RunError;
pub use experience::{Experience, FrameId, Interaction, Place, Trace};
pub use feature_file::FeatureFile;
pub use history::{FrameKey, History};
pub use intake::{Intake, PackedFrame};
pub use meaning::gives_meaning;
pub use places::PlaceName;
pub use policies::{KeptPolicy, Policies};
pub use reader::{Run, StoredEpisode, Totals};
pub use writer::{RunWriter, StorageSettings};
