//! A tiny copy of the picture. It holds the colours and the rough shapes, which local features throw away.

use ndarray::{Array1, ArrayView3, aview1, s};

use super::{Extractor, Features, Picture, VisionError, resize};

pub(super) const COLUMNS: usize = 32;
pub(super) const ROWS: usize = 24;
const WIDTH: usize = ROWS * COLUMNS * 3;
/// Each of its pixels is the mean of many, so a camera's noise moves none by more levels than this.
const NOISE: u8 = 3;
/// Nor does it reach this, even in the dark.
const DARK_NOISE: u8 = 12;
/// Two are alike if they differ by under this share of their contrast. Unrelated views differ by about all of it.
const ALIKE: f32 = 0.45;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Change {
    None,
    Slight,
    Clear,
}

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

    /// The middle of a frame's first picture, as its keypoints measure it.
    pub fn centre(features: &Features) -> Option<[f32; 2]> {
        let point = features.other(Self::KIND)?.keypoints().first()?;
        Some([point.x, point.y]).filter(|_| point.x > 0.0)
    }

    /// Of two thumbnails themselves.
    pub(super) fn are_alike(a: &Features, b: &Features) -> bool {
        let [a, b] = [a, b].map(|thumbnail| aview1(thumbnail.descriptors()).mapv(f32::from));
        let contrast = |levels: &Array1<f32>| {
            let channel = |first| levels.slice(s![first..;3]);
            (0..3).map(|first| (&channel(first) - channel(first).mean().unwrap_or(0.0)).abs().sum()).sum::<f32>()
        };
        (&a - &b).abs().sum() < ALIKE * contrast(&a).min(contrast(&b))
    }

    /// How much differs between two frames.
    pub fn change(a: &Features, b: &Features) -> Option<Change> {
        Some(match Self::of(a)?.iter().zip(Self::of(b)?).map(|(a, b)| a.abs_diff(*b)).max()? {
            ..=NOISE => Change::None,
            DARK_NOISE.. => Change::Clear,
            _ => Change::Slight,
        })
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
