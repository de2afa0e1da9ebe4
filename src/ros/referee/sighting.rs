//! The goal as a camera sees it: a printed marker, or the scene in a few photographs.

use anyhow::{Context, Result, ensure};

use crate::core::{Concern, Health};
use crate::ros::cameras::Camera;
use crate::ros::clock::Every;
use crate::ros::node::Node;
use crate::settings::{RefereeSettings, Reliability};
use crate::vision::{FeatureSettings, Features, Frame, VisionError, find_markers, read_picture};

/// Looking takes as long as a decision does, so it is not done for every frame.
const LOOK_SECONDS: f64 = 0.1;

pub struct Sighting {
    camera: Camera,
    photos: Vec<Features>,
    due: Every,
}

impl Sighting {
    pub fn new(node: &mut Node, settings: &RefereeSettings) -> Result<Self> {
        let describe = |file: &String| {
            let features = FeatureSettings::default().perceive(vec![read_picture(file.as_ref())?])?.features;
            let wanted = settings.photo.min_matches;
            ensure!(
                features.len() >= wanted,
                "it has {} features, and {wanted} must match; show more detail",
                features.len()
            );
            Ok(Features::clone(&features))
        };
        let photos =
            settings.goal_photos.iter().map(|file| describe(file).with_context(|| format!("goal photo {file}")));
        let camera = Camera::new(node, &settings.goal_camera, Reliability::Auto)?;
        Ok(Self { camera, photos: photos.collect::<Result<_>>()?, due: Every::new(LOOK_SECONDS) })
    }

    pub fn sees_goal(&mut self, node: &mut Node, settings: &RefereeSettings, health: &Health) -> bool {
        let Some(shot) = self.camera.take(node).filter(|_| self.due.is_due()) else { return false };
        let seen = self.shows_goal(shot.frame, settings);
        self.due.restart();
        health
            .set(Concern::Frames, seen.as_ref().err().map(|error| format!("refused a frame on goal_camera: {error}")));
        seen.unwrap_or(false)
    }

    fn shows_goal(&self, frame: Frame, settings: &RefereeSettings) -> Result<bool, VisionError> {
        let picture = frame.decode_whole()?;
        if self.photos.is_empty() {
            let markers = find_markers(&picture)?;
            return Ok(markers
                .iter()
                .any(|marker| marker.id == settings.marker.id && marker.size >= settings.marker.size));
        }
        let seen = FeatureSettings::default().perceive(vec![picture])?;
        Ok(settings.photo.recognises(&seen.features, seen.extent(0), &self.photos))
    }

    pub fn problem(&self, node: &Node) -> Option<String> {
        (!self.camera.heard).then(|| self.camera.diagnosis(node).replace("image_topics", "goal_camera"))
    }
}
