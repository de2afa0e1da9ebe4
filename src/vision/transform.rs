//! The feature transform: from one picture per camera to the percept that a learner sees.

use std::sync::Arc;

use super::features::CAMERA_COLUMNS;
use super::invariants::ColourInvariants;
use super::percept::{Whole, size_at};
use super::setup::prepare_for_opencv;
use super::sift::Sift;
use super::subwindows::Subwindows;
use super::{Extractor, Features, Percept, Picture, VisionError, resize};
use crate::core::parameters::{choice, parameters};

/// A resized picture may be at most this many times as tall as it is wide, or the reverse.
const MAX_ASPECT: u64 = 16;

choice! {
    pub enum FeatureKind {
        Sift = "sift",
        ColourInvariants = "colour_invariants",
        Subwindows = "subwindows",
    }
}

parameters! {
    pub struct FeatureSettings {
        /// What is extracted from each frame. Choose subwindows for scenes with little texture.
        kind: FeatureKind = FeatureKind::Sift;
        /// Wider frames are shrunk to this many pixels across first.
        width: u32 = 320, within(32, 2048);
        /// Narrower frames are enlarged to that width too, which is slower.
        enlarge: bool = false;
        /// The most features kept from one camera's frame.
        max_count: usize = 200, within(1, 5000);
    }
}

impl FeatureSettings {
    /// Bytes in each descriptor of a percept.
    pub fn descriptor_width(&self, cameras: usize) -> usize {
        let own = self.extractor().width();
        if cameras > 1 { own + CAMERA_COLUMNS } else { own }
    }

    /// Resizes and describes one picture from each camera. The first camera's is also described as a whole.
    pub fn perceive(&self, pictures: Vec<Picture>) -> Result<Percept, VisionError> {
        self.perceive_after(None, pictures)
    }

    /// Likewise, but a lone camera's picture that looks much as it did a moment `earlier` keeps those local features.
    pub fn perceive_after(&self, earlier: Option<&Features>, pictures: Vec<Picture>) -> Result<Percept, VisionError> {
        prepare_for_opencv();
        let pictures = pictures.into_iter().map(|picture| self.resized(picture)).collect::<Result<Vec<_>, _>>()?;
        let whole = pictures.first().map(|first| Whole::of(first, self.width)).transpose()?;
        let describe = |picture: &Picture| {
            self.extractor().describe(picture).map(|found| found.magnified(self.width as f32 / picture.width() as f32))
        };
        let alike = earlier.filter(|earlier| whole.as_ref().is_some_and(|whole| whole.resembles(earlier)));
        let local = match pictures.as_slice() {
            [only] => alike.cloned().map_or_else(|| describe(only), Ok)?,
            several => Features::of_cameras(&several.iter().map(describe).collect::<Result<Vec<_>, _>>()?),
        };
        let features = whole.into_iter().fold(local, Features::with_whole);
        Ok(Percept { pictures, width: self.width, features: Arc::new(features) })
    }

    pub fn resized(&self, picture: Picture) -> Result<Picture, VisionError> {
        let (width, height) = (u64::from(picture.width()), u64::from(picture.height()));
        if width.max(height) > MAX_ASPECT * width.min(height) || width == 0 {
            return Err(VisionError(format!(
                "the picture is {width} × {height}, but no side may be over {MAX_ASPECT} times the other"
            )));
        }
        if picture.width() == self.width || picture.width() < self.width && !self.enlarge {
            return Ok(picture);
        }
        let (width, height) = size_at(&picture, self.width);
        resize(&picture, width, height)
    }

    /// Of the local features.
    pub fn extractor(&self) -> Box<dyn Extractor> {
        prepare_for_opencv();
        let max_count = self.max_count;
        match self.kind {
            FeatureKind::Sift => Box::new(Sift { max_count }),
            FeatureKind::ColourInvariants => Box::new(ColourInvariants { max_count }),
            FeatureKind::Subwindows => Box::new(Subwindows { count: max_count }),
        }
    }
}

#[cfg(test)]
mod tests {
    use image::Rgb;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::super::{align, decode_picture};
    use super::*;

    fn photograph() -> Picture {
        decode_picture(include_bytes!("../../worlds/photos/astronaut.jpg")).unwrap()
    }

    #[test]
    fn every_kind_is_repeatable_and_keeps_to_its_limits() {
        for &kind in FeatureKind::ALL {
            let settings = FeatureSettings { kind, width: 200, max_count: 50, enlarge: false };
            let percept = settings.perceive(vec![photograph()]).unwrap();
            assert_eq!(percept.pictures[0].dimensions(), (200, 200));
            assert_eq!((percept.features.len(), percept.features.width()), (50, settings.descriptor_width(1)));
            assert_eq!(percept.features, settings.perceive(vec![photograph()]).unwrap().features);
        }
    }

    #[test]
    fn a_blank_frame_has_no_sift_features_and_is_no_error() {
        assert!(FeatureSettings::default().perceive(vec![Picture::new(320, 240)]).unwrap().features.is_empty());
    }

    #[test]
    fn a_dim_frame_has_sift_features_and_a_cameras_noise_has_none() {
        let count = |picture| FeatureSettings::default().perceive(vec![picture]).unwrap().features.len();
        let mut dim = photograph();
        dim.iter_mut().for_each(|level| *level /= 10);
        assert!(count(dim) >= 20);
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        assert_eq!(count(Picture::from_fn(320, 240, |_, _| Rgb([rng.random_range(114..=126); 3]))), 0);
    }

    #[test]
    fn the_same_view_in_another_camera_gives_other_descriptors() {
        let settings = FeatureSettings::default();
        let blank = Picture::new(64, 48);
        let front = settings.perceive(vec![photograph(), blank.clone()]).unwrap().features;
        let rear = settings.perceive(vec![blank, photograph()]).unwrap().features;
        assert_eq!((front.width(), front.len()), (settings.descriptor_width(2), 200));
        assert!(front.rows().zip(rear.rows()).all(|(a, b)| a[..128] == b[..128] && a[128..] != b[128..]));
        assert!(rear.keypoints().iter().all(|keypoint| keypoint.camera == 1));
    }

    #[test]
    fn a_small_frame_is_not_enlarged_and_its_features_lie_where_a_large_ones_do() {
        let settings = FeatureSettings::default();
        let [small, large] =
            [160, 320].map(|side| settings.perceive(vec![resize(&photograph(), side, side).unwrap()]).unwrap());
        assert_eq!((small.pictures[0].width(), small.extent(0)), (160, (320, 320)));
        let alignment = align(&large.features, &small.features, 320.0).unwrap();
        assert!((alignment.scale - 1.0).abs() < 0.01 && alignment.shift.abs() < 0.01, "{alignment:?}");
    }

    #[test]
    fn local_features_are_kept_only_for_a_picture_that_looks_much_the_same() {
        let settings = FeatureSettings::default();
        let from =
            |left| image::imageops::crop_imm(&resize(&photograph(), 400, 400).unwrap(), left, 0, 320, 240).to_image();
        let earlier = settings.perceive(vec![from(0)]).unwrap().features;
        for (left, is_kept) in [(3, true), (60, false)] {
            let own = settings.perceive(vec![from(left)]).unwrap().features;
            let found = settings.perceive_after(Some(&earlier), vec![from(left)]).unwrap().features;
            assert_ne!(own.descriptors(), earlier.descriptors());
            assert_eq!(found.descriptors(), if is_kept { &earlier } else { &own }.descriptors());
            assert!(found.others().eq(own.others()));
        }
    }

    #[test]
    fn a_sliver_is_refused_before_it_is_enlarged() {
        let error = FeatureSettings::default().perceive(vec![Picture::new(1, 10_000)]).unwrap_err();
        assert!(error.to_string().contains("1 × 10000"));
    }
}
