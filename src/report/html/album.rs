//! A run's stored frames, whole or in patches, as images inside the page.

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, html};

use crate::control::ControlSettings;
use crate::store::{FrameId, History, Run};
use crate::vision::{FeatureKind, Percept, Picture, decode_picture, encode_jpeg, sample};

const PATCH_PIXELS: u32 = 56;

pub struct Album<'a> {
    pub run: &'a Run,
    pub history: &'a History,
    pub settings: &'a ControlSettings,
}

impl Album<'_> {
    pub fn percept(&self, frame: FrameId) -> Result<Percept> {
        let stored = self.run.pictures(self.history.key(frame))?;
        let pictures = stored.iter().map(|jpeg| decode_picture(jpeg)).collect::<Result<_, _>>();
        let features = self.history.experience().frame(frame);
        Ok(Percept {
            pictures: pictures.context("a stored frame is damaged")?,
            width: self.settings.features.width,
            features,
        })
    }

    /// The part of the picture that one feature describes, upright.
    pub fn patch(&self, percept: &Percept, feature: usize) -> Result<Markup> {
        let keypoint = percept.features.keypoints()[feature];
        let picture = percept.pictures.get(usize::from(keypoint.camera)).context("a stored frame lacks a camera")?;
        let side = match self.settings.features.kind {
            FeatureKind::Subwindows => keypoint.size,
            FeatureKind::ColourInvariants => 2.0 * keypoint.size,
            FeatureKind::Sift => (6.0 * keypoint.size).max(24.0),
        };
        let scale = picture.width() as f32 / percept.width as f32;
        let offset = |pixel: u32| ((pixel as f32 + 0.5) / PATCH_PIXELS as f32 - 0.5) * side;
        let patch = Picture::from_fn(PATCH_PIXELS, PATCH_PIXELS, |x, y| {
            sample(picture, scale * (keypoint.x + offset(x)), scale * (keypoint.y + offset(y)))
        });
        image(&patch, "patch", "the image patch of a feature")
    }
}

pub fn image(picture: &Picture, class: &str, description: &str) -> Result<Markup> {
    Ok(html! { img class=(class) alt=(description) src=(embedded(&encode_jpeg(picture)?)); })
}

pub fn embedded(jpeg: &[u8]) -> String {
    format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(jpeg))
}
