//! A camera topic, raw or compressed.

use anyhow::Result;
use r2r::WrappedTypesupport;
use r2r::sensor_msgs::msg::{CompressedImage, Image};

use super::messages::header_of;
use super::node::Node;
use super::topics::{Subscription, queue};
use crate::agent::Shot;
use crate::settings::Reliability;
use crate::vision::{Frame, RawImage};

enum Frames {
    Raw(Subscription<Image>),
    Compressed(Subscription<CompressedImage>),
}

pub struct Camera {
    topic: String,
    frames: Frames,
    pub heard: bool,
}

fn subscribe<T: WrappedTypesupport + 'static>(
    node: &mut Node,
    topic: &str,
    reliability: Reliability,
) -> Result<Subscription<T>> {
    match reliability {
        Reliability::Auto => Subscription::matching(node, topic, 1),
        Reliability::Reliable => Subscription::fixed(node, topic, queue(1)),
        Reliability::BestEffort => Subscription::fixed(node, topic, queue(1).best_effort()),
    }
}

impl Camera {
    pub fn new(node: &mut Node, topic: &str, reliability: Reliability) -> Result<Self> {
        let frames = match [topic, &node.resolve(topic)].iter().any(|name| name.ends_with("/compressed")) {
            true => Frames::Compressed(subscribe(node, topic, reliability)?),
            false => Frames::Raw(subscribe(node, topic, reliability)?),
        };
        Ok(Self { topic: topic.into(), frames, heard: false })
    }

    pub fn take(&mut self, node: &mut Node) -> Option<Shot> {
        let (header, frame) = match &mut self.frames {
            Frames::Raw(subscription) => {
                let Image { header, height, width, encoding, is_bigendian, step, data } = subscription.take(node)?;
                (header, Frame::Raw(RawImage { width, height, encoding, is_bigendian: is_bigendian != 0, step, data }))
            }
            Frames::Compressed(subscription) => {
                let CompressedImage { header, format, data } = subscription.take(node)?;
                (header, Frame::Compressed { format, data })
            }
        };
        self.heard = true;
        Some(Shot { header: header_of(header), frame })
    }

    /// Why no frame has come, and how to mend it.
    pub fn diagnosis(&self, node: &Node) -> String {
        let (mismatch, published) = match &self.frames {
            Frames::Raw(subscription) => (subscription.mismatch(node), subscription.has_publisher(node)),
            Frames::Compressed(subscription) => (subscription.mismatch(node), subscription.has_publisher(node)),
        };
        let topic = node.resolve(&self.topic);
        match (mismatch, published) {
            (Some(qos), true) => {
                format!("no frames: {qos}; set image_reliability to auto, or make the publisher reliable")
            }
            (Some(kind), false) => {
                format!("no frames: {kind}; only a name that ends in /compressed is read as compressed")
            }
            (None, true) if matches!(self.frames, Frames::Compressed(_)) => {
                format!("no frames on {topic}, though it has a publisher; check the camera's driver and the link")
            }
            (None, true) => {
                format!("no frames on {topic}, though it has a publisher; if they are large, use {topic}/compressed")
            }
            (None, false) => {
                format!("no frames: nobody publishes {topic}; start the camera, or name its topic in image_topics")
            }
        }
    }
}
