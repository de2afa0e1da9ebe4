//! The visual features of one percept: rows of bytes, and where each was found.

use std::slice::ChunksExact;

use ndarray::{Array2, ArrayView2};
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
///
/// ```
/// use visuomotor::vision::{Features, Keypoint};
///
/// let features = Features::new(3, vec![1, 2, 3, 4, 5, 6], vec![Keypoint::default(); 2]).unwrap();
/// assert_eq!((features.len(), features.width()), (2, 3));
/// assert_eq!(features.matrix(), ndarray::array![[1, 2, 3], [4, 5, 6]]);
/// assert_eq!(Features::new(3, vec![1, 2, 3], Vec::new()), None);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Features {
    /// Stored row after row, which the vector kernels rely on.
    descriptors: Array2<u8>,
    keypoints: Vec<Keypoint>,
    /// Other kinds of feature of the same frame, by name.
    others: Vec<(String, Features)>,
}

impl Features {
    /// `None` unless there is one row of `width` bytes for each keypoint.
    pub fn new(width: usize, descriptors: Vec<u8>, keypoints: Vec<Keypoint>) -> Option<Self> {
        let descriptors = Array2::from_shape_vec((keypoints.len(), width), descriptors).ok()?;
        (width > 0).then_some(Self { descriptors, keypoints, others: Vec::new() })
    }

    /// Descriptors that come from no picture. Bytes past the last whole row are dropped.
    pub fn from_rows(width: usize, mut descriptors: Vec<u8>) -> Self {
        let width = width.clamp(1, isize::MAX as usize);
        let count = descriptors.len() / width;
        descriptors.truncate(count * width);
        Self::of_whole_rows(width, descriptors, vec![Keypoint::default(); count])
    }

    pub(super) fn collect<const WIDTH: usize>(found: impl Iterator<Item = (Keypoint, [u8; WIDTH])>) -> Self {
        let (keypoints, rows): (Vec<_>, Vec<_>) = found.unzip();
        Self::of_whole_rows(WIDTH, rows.into_flattened(), keypoints)
    }

    fn of_whole_rows(width: usize, descriptors: Vec<u8>, keypoints: Vec<Keypoint>) -> Self {
        Self::new(width, descriptors, keypoints).expect("the caller made one row for each keypoint")
    }

    /// The features of several cameras as one percept, each row tagged with its camera.
    pub(super) fn of_cameras(cameras: &[Self]) -> Self {
        let width = cameras.first().map_or(0, Self::width) + CAMERA_COLUMNS;
        let (mut descriptors, mut keypoints) = (Vec::new(), Vec::new());
        for (camera, features) in cameras.iter().enumerate() {
            let tag: [u8; CAMERA_COLUMNS] = std::array::from_fn(|column| if column / 2 == camera { 255 } else { 0 });
            for (row, keypoint) in features.rows().zip(&features.keypoints) {
                descriptors.extend(row.iter().chain(&tag));
                keypoints.push(Keypoint { camera: camera as u8, ..*keypoint });
            }
        }
        Self::of_whole_rows(width, descriptors, keypoints)
    }

    /// These features, with those of another `kind` from the same frame.
    pub fn beside(mut self, kind: &str, other: Self) -> Self {
        self.others.push((kind.into(), other));
        self
    }

    pub(super) fn alone(self) -> Self {
        Self { others: Vec::new(), ..self }
    }

    pub(super) fn placed_at(mut self, x: f32, y: f32) -> Self {
        self.keypoints.iter_mut().for_each(|point| (point.x, point.y) = (x, y));
        self
    }

    /// Its keypoints as they lie in a picture that is larger by this factor.
    pub(super) fn magnified(mut self, factor: f32) -> Self {
        for point in &mut self.keypoints {
            (point.x, point.y, point.size) = (factor * point.x, factor * point.y, factor * point.size);
        }
        self
    }

    pub fn others(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.others.iter().map(|(kind, other)| (kind.as_str(), other))
    }

    pub fn other(&self, kind: &str) -> Option<&Self> {
        self.others().find(|(own, _)| *own == kind).map(|(_, other)| other)
    }

    /// Only the features in these places. Other kinds stay whole.
    pub(super) fn only(&self, places: &[usize]) -> Self {
        let keypoints = places.iter().map(|&place| self.keypoints[place]).collect();
        let rows =
            Vec::from_iter(places.iter().map(|&place| &self.descriptors()[place * self.width()..][..self.width()]));
        Self { others: self.others.clone(), ..Self::of_whole_rows(self.width(), rows.concat(), keypoints) }
    }

    pub fn len(&self) -> usize {
        self.keypoints.len()
    }

    pub fn is_empty(&self) -> bool {
        self.keypoints.is_empty()
    }

    /// Only the first so many, which are the strongest.
    pub fn first(&self, most: usize) -> Self {
        self.only(&Vec::from_iter(0..most.min(self.len())))
    }

    /// The memory that it takes, with its other kinds.
    pub fn bytes(&self) -> usize {
        let others: usize = self.others().map(|(_, other)| other.bytes()).sum();
        size_of::<Self>() + self.descriptors.len() + size_of_val(self.keypoints()) + others
    }

    /// Bytes in each descriptor.
    pub fn width(&self) -> usize {
        self.descriptors.ncols()
    }

    /// The descriptors, one in each row.
    pub fn matrix(&self) -> ArrayView2<'_, u8> {
        self.descriptors.view()
    }

    /// All the descriptors, row after row.
    pub fn descriptors(&self) -> &[u8] {
        self.descriptors.as_slice().expect("they are stored row after row")
    }

    pub fn rows(&self) -> ChunksExact<'_, u8> {
        self.descriptors().chunks_exact(self.width())
    }

    pub fn keypoints(&self) -> &[Keypoint] {
        &self.keypoints
    }
}
