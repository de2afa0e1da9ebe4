//! From a camera's bytes to visual features. This is the only module that names OpenCV.

mod alignment;
mod canvas;
mod cues;
mod error;
mod extractor;
mod features;
mod fixtures;
mod frame;
mod invariants;
mod layout;
mod marker;
pub mod matching;
mod optics;
mod percept;
mod picture;
mod sift;
mod subwindows;
mod thumbnail;
mod traits;
mod transform;

pub use alignment::align;
pub use canvas::Canvas;
pub use cues::{CUES, cues};
pub use error::VisionError;
pub use extractor::Extractor;
pub use features::{Features, Keypoint, MAX_CAMERAS};
pub use fixtures::Fixtures;
pub use frame::{Frame, RawImage};
pub use layout::Layout;
pub use marker::{Marker, draw_marker, find_markers};
pub use optics::Optics;
pub use percept::{Cover, Percept, Region, Whole};
pub use picture::{MAX_FILE_BYTES, MAX_PIXELS, Picture, decode_picture, encode_jpeg, read_picture, resize, sample};
pub use thumbnail::{Change, Thumbnail};
pub use traits::Traits;
pub use transform::{FeatureKind, FeatureSettings};
