//! A tiny copy of the picture. It holds the colours and the rough shapes, which local features throw away.

use ndarray::ArrayView3;

use super::{Extractor, Features, Picture, VisionError, resize};

pub(super) const COLUMNS: usize = 32;
pub(super) const ROWS: usize = 24;
const WIDTH: usize = ROWS * COLUMNS * 3;
/// Each of its pixels is the mean of many, so a camera's noise moves none by more levels than this.
const NOISE: u8 = 3;

/// One descriptor for the picture.
pub struct Thumbnail;

impl Thumbnail {
    /// The name under which a frame carries it.
    pub const KIND: &str = "thumbnail";

    /// A frame's own, by row, column and channel.
    pub(super) fn of(features: &Features) -> Option<ArrayView3<'_, u8>> {
        let bytes = features.other(Self::KIND)?.descriptors();
        ArrayView3::from_shape((ROWS, COLUMNS, 3), bytes).ok()
    }

    /// Whether nothing has moved between two frames.
    pub fn is_same(a: &Features, b: &Features) -> bool {
        let both = Self::of(a).zip(Self::of(b));
        both.is_some_and(|(a, b)| a.iter().zip(b).all(|(a, b)| a.abs_diff(*b) <= NOISE))
    }
}

impl Extractor for Thumbnail {
    fn width(&self) -> usize {
        WIDTH
    }

    fn describe(&self, picture: &Picture) -> Result<Features, VisionError> {
        Ok(Features::from_rows(WIDTH, resize(picture, COLUMNS as u32, ROWS as u32)?.into_raw()))
    }
}
