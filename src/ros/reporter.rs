//! Publishes a node's concerns on `/diagnostics`, a line for each.

use anyhow::Result;
use r2r::diagnostic_msgs::msg::{DiagnosticArray, DiagnosticStatus, KeyValue};

use super::clock::Every;
use super::node::{Node, Publisher};
use super::stamps::header;
use super::topics::queue;
use crate::core::{Concern, Health};

const REPEAT_SECONDS: f64 = 0.5;

pub struct Reporter {
    publisher: Publisher<DiagnosticArray>,
    concerns: Vec<Concern>,
    raised: Vec<bool>,
    due: Every,
}

impl Reporter {
    pub fn new(node: &mut Node, concerns: impl IntoIterator<Item = Concern>) -> Result<Self> {
        let (publisher, concerns) = (node.publisher("/diagnostics", queue(10))?, concerns.into_iter().collect());
        Ok(Self { publisher, concerns, raised: Vec::new(), due: Every::new(REPEAT_SECONDS) })
    }

    /// Publishes regularly, and at once when a concern comes or goes, so that a brief one is not missed.
    /// The node's figures have a line of their own, `status`.
    pub fn report(&mut self, node: &Node, health: &Health, figures: impl FnOnce() -> Vec<(&'static str, String)>) {
        let messages: Vec<_> = self.concerns.iter().map(|&concern| health.message(concern)).collect();
        let before = std::mem::replace(&mut self.raised, messages.iter().map(Option::is_some).collect());
        if !self.due.is_due() && before == self.raised {
            return;
        }
        let line = |name: &str, problem: Option<String>, values| DiagnosticStatus {
            // OK is 0, and WARN is 1.
            level: problem.is_some().into(),
            name: format!("{}: {name}", node.name.trim_start_matches('/')),
            message: problem.unwrap_or_else(|| "ok".into()),
            hardware_id: "visuomotor".into(),
            values,
        };
        let values = figures().into_iter().map(|(key, value)| KeyValue { key: key.into(), value }).collect();
        let concerns =
            self.concerns.iter().zip(messages).map(|(concern, message)| line(concern.name(), message, Vec::new()));
        let status = concerns.chain([line("status", None, values)]).collect();
        self.publisher.send(&DiagnosticArray { header: header(node.clock.stamp(), ""), status });
    }
}
