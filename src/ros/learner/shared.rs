//! What the learner's two threads share.

use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::odometry::Readings;
use crate::agent::Status;
use crate::control::Inbox;
use crate::core::{Ending, Health};
use crate::ros::motor::Motor;

pub struct Shared {
    pub inbox: Inbox,
    pub motor: Motor,
    pub health: Health,
    pub reset_wanted: AtomicBool,
    pub driving: AtomicBool,
    pub closing: AtomicBool,
    pub board: Mutex<Board>,
}

/// What each thread has to tell the other.
#[derive(Default)]
pub struct Board {
    /// `None` until the run is open.
    pub status: Option<Status>,
    pub places: Vec<String>,
    /// The errands that have ended, by number.
    pub endings: Vec<(u64, Ending)>,
    pub odometry: Readings,
}

impl Shared {
    pub fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
