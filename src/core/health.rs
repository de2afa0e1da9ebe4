//! What is wrong just now. A concern is logged when it arises, not each time that it is noticed.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::parameters::choice;

choice! {
    /// Something that can go wrong without a sound. Each is a line of `/diagnostics`.
    #[derive(PartialOrd, Ord)]
    pub enum Concern {
        Commands = "commands",
        Lidar = "lidar",
        Sight = "scans",
        Mounting = "lidar mounting",
        Obstacle = "obstacle",
        Control = "control loop",
        Camera = "camera",
        Frames = "frames",
        Features = "features",
        Clock = "clock",
        Rewards = "rewards",
        RewardValues = "reward values",
        Base = "base",
        Odometry = "odometry",
        Reset = "reset",
        Teleop = "teleop",
        Estop = "emergency stop",
        Lost = "familiarity",
        Way = "way",
        Learning = "learning",
        /// Why the robot gave up, until it is started again.
        Stop = "stop",
    }
}

impl Concern {
    /// The rest are only the watchdog's and the referee's.
    pub fn is_the_learners(self) -> bool {
        !matches!(self, Self::Commands | Self::Lidar | Self::Sight | Self::Mounting | Self::Obstacle)
    }
}

/// The same message is not logged again this soon, so that a flickering fault does not flood the log.
const QUIET: Duration = Duration::from_secs(30);

struct Entry {
    message: String,
    logged: Instant,
    active: bool,
}

/// Clones share their contents.
#[derive(Clone, Default)]
pub struct Health(Arc<Mutex<BTreeMap<Concern, Entry>>>);

impl Health {
    pub fn raise(&self, concern: Concern, message: impl Into<String>) {
        let message = message.into();
        let mut entries = self.entries();
        // Messages that differ only in their numbers tell of the same fault.
        let words = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
        match entries.get_mut(&concern) {
            Some(said) if words(&said.message) == words(&message) && (said.active || said.logged.elapsed() < QUIET) => {
                (said.message, said.active) = (message, true);
            }
            _ => {
                tracing::warn!("{message}");
                entries.insert(concern, Entry { message, logged: Instant::now(), active: true });
            }
        }
    }

    pub fn clear(&self, concern: Concern) {
        self.entries().entry(concern).and_modify(|entry| entry.active = false);
    }

    /// Raises a concern if there is a message, and clears it if there is none.
    pub fn set(&self, concern: Concern, message: Option<String>) {
        match message {
            Some(message) => self.raise(concern, message),
            None => self.clear(concern),
        }
    }

    pub fn message(&self, concern: Concern) -> Option<String> {
        self.entries().get(&concern).filter(|entry| entry.active).map(|entry| entry.message.clone())
    }

    fn entries(&self) -> MutexGuard<'_, BTreeMap<Concern, Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
