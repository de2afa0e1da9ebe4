//! Collisions, as bumpers and a lidar tell of them.

use anyhow::Result;
use r2r::std_msgs::msg::Bool;

use crate::core::{Concern, Health};
use crate::ros::clock::Every;
use crate::ros::node::Node;
use crate::ros::scans::Scans;
use crate::ros::topics::Subscription;
use crate::safety::{self, Blindness};
use crate::settings::RefereeSettings;

/// A collision is shown for this many seconds after the last sign of it,
const SHOWN_SECONDS: f64 = 1.0;
/// and a lidar is missed after this many with no scan.
const SILENT_SECONDS: f64 = 5.0;

pub struct Collisions {
    bumpers: Vec<Subscription<Bool>>,
    scans: Option<Scans>,
    rule: safety::Collisions,
    over: Every,
    silent: Every,
}

impl Collisions {
    pub fn new(node: &mut Node, settings: &RefereeSettings) -> Result<Self> {
        let RefereeSettings { bumper_topics, scan_topic, command_frame, .. } = settings;
        let bumpers = bumper_topics.iter().map(|topic| Subscription::matching(node, topic, 10));
        let mut silent = Every::new(SILENT_SECONDS);
        silent.restart();
        Ok(Self {
            bumpers: bumpers.collect::<Result<_>>()?,
            scans: (!scan_topic.is_empty()).then(|| Scans::new(node, scan_topic, command_frame)).transpose()?,
            rule: safety::Collisions::default(),
            over: Every::new(SHOWN_SECONDS),
            silent,
        })
    }

    /// Whether the latest messages tell of a collision. On an errand the robot waits for what blocks it.
    pub fn happened(
        &mut self,
        node: &mut Node,
        settings: &RefereeSettings,
        health: &Health,
        on_an_errand: bool,
    ) -> bool {
        let (mut cause, seen) = (None, self.seen(node, settings, health));
        for (bumper, topic) in self.bumpers.iter_mut().zip(&settings.bumper_topics) {
            if bumper.take(node).is_some_and(|touching| touching.data) && !(on_an_errand && topic.ends_with("blocked"))
            {
                cause = Some(format!("{} is true", node.resolve(topic)));
            }
        }
        let Some(cause) = seen.or(cause) else {
            if self.over.is_due() {
                health.clear(Concern::Obstacle);
            }
            return false;
        };
        // Several sensors may tell of one collision, and the first is named.
        if health.message(Concern::Obstacle).is_none() {
            health.raise(Concern::Obstacle, format!("collision: {cause}"));
        }
        self.over.restart();
        true
    }

    fn seen(&mut self, node: &mut Node, settings: &RefereeSettings, health: &Health) -> Option<String> {
        let scans = self.scans.as_mut()?;
        let sight = scans.take(node, &settings.guard, health);
        let sight = sight.or_else(|| self.silent.is_due().then_some(Err(Blindness::NoScans)))?;
        self.silent.restart();
        let blindness = sight.as_ref().err().filter(|&&cause| cause != Blindness::Unplaced);
        health.set(Concern::Sight, blindness.map(|cause| format!("collisions go unseen: on {}, {cause}", scans.topic)));
        let place = self.rule.find(&sight.ok()?, settings.collision_distance)?;
        Some(format!("{} shows an obstacle {place}", scans.topic))
    }

    /// The first sensor that cannot be heard, and why.
    pub fn problem(&self, node: &Node) -> Option<String> {
        let scans = self.scans.as_ref().and_then(|scans| scans.problem(node));
        scans.or_else(|| self.bumpers.iter().find_map(|bumper| bumper.mismatch(node)))
    }
}
