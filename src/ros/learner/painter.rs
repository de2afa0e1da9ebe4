//! Draws and publishes the debug image on a thread of its own, since that takes a dozen times as long as a decision.

use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

use r2r::sensor_msgs::msg::Image;
use r2r::std_msgs::msg::Header;

use crate::control::View;
use crate::core::Actions;
use crate::learn::Policy;
use crate::report::debug_picture;
use crate::ros::messages::image;
use crate::ros::node::Publisher;

type Subject = (Header, Arc<View>, Option<Policy>);

pub(super) struct Painter {
    images: Publisher<Image>,
    worker: Option<(SyncSender<Subject>, JoinHandle<()>)>,
}

impl Painter {
    pub fn new(images: Publisher<Image>, actions: Actions) -> Self {
        let ((subjects, waiting), publisher) = (sync_channel::<Subject>(1), images.clone());
        let thread = std::thread::spawn(move || {
            for (header, view, policy) in waiting {
                let drawn =
                    policy.map(|policy| debug_picture(&view.percept, &policy, view.by_route.as_ref(), &actions));
                if let Some(picture) = drawn.or_else(|| view.percept.pictures.first().cloned()) {
                    publisher.send(&image(header, picture.into()));
                }
            }
        });
        Self { images, worker: Some((subjects, thread)) }
    }

    /// The view is skipped if nobody is listening, or if another is waiting to be drawn.
    pub fn offer(&self, header: Header, view: &Arc<View>, policy: Option<&Policy>) {
        if let Some((subjects, _)) = self.worker.as_ref().filter(|_| self.images.has_listeners()) {
            let _ = subjects.try_send((header, Arc::clone(view), policy.cloned()));
        }
    }
}

impl Drop for Painter {
    /// It must not be publishing while ROS shuts down.
    fn drop(&mut self) {
        if let Some((subjects, thread)) = self.worker.take() {
            drop(subjects);
            let _ = thread.join();
        }
    }
}
