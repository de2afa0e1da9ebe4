//! The robot's pose, in whichever of the usual message types its topic has.

use anyhow::Result;
use r2r::WrappedTypesupport;
use r2r::geometry_msgs::msg::{Pose as PoseMessage, PoseStamped, PoseWithCovarianceStamped};
use r2r::nav_msgs::msg::Odometry;

use crate::ros::clock::Every;
use crate::ros::messages::pose_of;
use crate::ros::node::Node;
use crate::ros::topics::{Subscription, kind_of, peers};
use crate::tasks::Pose;

type Reader = Box<dyn FnMut(&mut Node) -> Option<Pose>>;

pub struct Poses {
    topic: String,
    reader: Option<Reader>,
    looking: Every,
}

impl Poses {
    pub fn new(topic: &str) -> Self {
        Self { topic: topic.into(), reader: None, looking: Every::new(0.1) }
    }

    pub fn take(&mut self, node: &mut Node) -> Result<Option<Pose>> {
        if self.reader.is_none() && self.looking.is_due() {
            self.try_reading(node, |message: &Odometry| &message.pose.pose)?;
            self.try_reading(node, |message: &PoseStamped| &message.pose)?;
            self.try_reading(node, |message: &PoseWithCovarianceStamped| &message.pose.pose)?;
            self.try_reading(node, |message: &PoseMessage| message)?;
        }
        Ok(self.reader.as_mut().and_then(|read| read(node)))
    }

    fn try_reading<T: WrappedTypesupport + 'static>(
        &mut self,
        node: &mut Node,
        pose: fn(&T) -> &PoseMessage,
    ) -> Result<()> {
        if self.reader.is_none() && peers(node, &self.topic).iter().any(|peer| peer.kind == kind_of::<T>()) {
            let mut subscription = Subscription::<T>::matching(node, &self.topic, 10)?;
            self.reader = Some(Box::new(move |node| Some(pose_of(pose(&subscription.take(node)?)))));
        }
        Ok(())
    }

    pub fn problem(&self, node: &Node) -> Option<String> {
        let topic = node.resolve(&self.topic);
        self.reader.is_none().then(|| format!("nobody publishes a pose or odometry on {topic}; correct pose_topic"))
    }
}
