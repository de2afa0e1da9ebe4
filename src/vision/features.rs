//! The visual features of one percept: rows of bytes, and where each was found.

use std::slice::ChunksExact;

use serde::{Deserialize, Serialize};

/// The most cameras that make one percept.
pub const MAX_CAMERAS: usize = 8;

/// Columns that name a feature's camera. Each camera sets two of them to 255, which puts its
/// features further from any other camera's than a match allows, and lets a tree split on it.
pub(super) const CAMERA_COLUMNS: usize = 2 * MAX_CAMERAS;

/// Where a feature lies, in pixels of the resized picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Keypoint {
    pub x: f32,
    pub y: f32,
    /// The diameter of the neighbourhood that was described.
    pub size: f32,
    /// In degrees, clockwise.
    pub angle: f32,
    pub camera: u8,
}

/// One descriptor for each keypoint. There may be none.
#[derive(Clone, Debug, PartialEq)]
pub struct Features {
    width: usize,
    descriptors: Vec<u8>,
    keypoints: Vec<Keypoint>,
}

impl Features {
    /// `None` unless there is one row of `width` bytes for each keypoint.
    pub fn new(width: usize, descriptors: Vec<u8>, keypoints: Vec<Keypoint>) -> Option<Self> {
        (width > 0 && keypoints.len().checked_mul(width) == Some(descriptors.len())).then_some(Self {
            width,
            descriptors,
            keypoints,
        })
    }

    /// Descriptors that come from no picture. Bytes past the last whole row are dropped.
    pub fn from_rows(width: usize, mut descriptors: Vec<u8>) -> Self {
        let width = width.max(1);
        let count = descriptors.len() / width;
        descriptors.truncate(count * width);
        Self { width, descriptors, keypoints: vec![Keypoint::default(); count] }
    }

    pub(super) fn collect<const WIDTH: usize>(found: impl Iterator<Item = (Keypoint, [u8; WIDTH])>) -> Self {
        let (keypoints, rows): (Vec<_>, Vec<_>) = found.unzip();
        Self { width: WIDTH, descriptors: rows.into_flattened(), keypoints }
    }

    /// The features of several cameras as one percept, each row tagged with its camera.
    pub(super) fn of_cameras(cameras: &[Self]) -> Self {
        let width = cameras.first().map_or(0, Self::width) + CAMERA_COLUMNS;
        let mut all = Self::from_rows(width, Vec::new());
        for (camera, features) in cameras.iter().enumerate() {
            let tag: [u8; CAMERA_COLUMNS] = std::array::from_fn(|column| if column / 2 == camera { 255 } else { 0 });
            for (row, keypoint) in features.rows().zip(&features.keypoints) {
                all.descriptors.extend(row.iter().chain(&tag));
                all.keypoints.push(Keypoint { camera: camera as u8, ..*keypoint });
            }
        }
        all
    }

    pub fn len(&self) -> usize {
        self.keypoints.len()
    }

    pub fn is_empty(&self) -> bool {
        self.keypoints.is_empty()
    }

    /// Bytes in each descriptor.
    pub fn width(&self) -> usize {
        self.width
    }

    /// All the descriptors, row after row.
    pub fn descriptors(&self) -> &[u8] {
        &self.descriptors
    }

    pub fn rows(&self) -> ChunksExact<'_, u8> {
        self.descriptors.chunks_exact(self.width)
    }

    pub fn keypoints(&self) -> &[Keypoint] {
        &self.keypoints
    }
}
