//! The control loop's side of ROS: what it publishes, and what it logs.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::Result;
use r2r::visuomotor::msg;

use super::markers::Markers;
use super::painter::Painter;
use super::shared::Shared;
use crate::agent::{Episode, Request, State, Status};
use crate::control::{Control, Decision, Event, Robot};
use crate::core::{Actions, Ending, Now, Stamp, Velocity};
use crate::learn::Policy;
use crate::ros::clock::{Clock, Every};
use crate::ros::messages::{header, twist};
use crate::ros::node::{Node, Publisher};
use crate::ros::topics::queue;
use crate::settings::LearnerSettings;

/// The log's mean return is over this many episodes.
const RECENT_EPISODES: usize = 20;

pub struct Outputs {
    shared: Arc<Shared>,
    clock: Clock,
    actions: Actions,
    decisions: Publisher<msg::Decision>,
    episodes: Publisher<msg::Episode>,
    statuses: Publisher<msg::Status>,
    painter: Painter,
    markers: Markers,
    status: Option<Status>,
    status_due: Every,
    log_due: Every,
    returns: VecDeque<f64>,
}

impl Outputs {
    pub(super) fn new(node: &mut Node, settings: &LearnerSettings, shared: Arc<Shared>) -> Result<Self> {
        Ok(Self {
            shared,
            clock: node.clock.clone(),
            actions: settings.control.agent.actions.clone(),
            decisions: node.publisher("~/decision", queue(10))?,
            episodes: node.publisher("~/episode", queue(100).transient_local())?,
            statuses: node.publisher("~/status", queue(1).transient_local())?,
            markers: Markers::new(node.publisher("~/markers", queue(1).transient_local())?),
            painter: Painter::new(node.publisher("~/debug_image", queue(1))?, settings.control.agent.actions.clone()),
            status: None,
            status_due: Every::new(0.2),
            log_due: Every::new(3.0),
            returns: VecDeque::new(),
        })
    }

    pub(super) fn shared(&self) -> Arc<Shared> {
        Arc::clone(&self.shared)
    }

    pub fn report(&mut self, control: &Control) {
        let (status, outline) = (control.status(), |status: Status| (status.state, status.mode, status.errand));
        let changed = self.status.replace(status).is_none_or(|earlier| outline(earlier) != outline(status));
        let mut board = self.shared.board();
        board.status = Some(status);
        control.places().clone_into(&mut board.places);
        drop(board);
        control
            .policy()
            .iter()
            .filter_map(|policy| policy.routes())
            .for_each(|routes| self.markers.show_routes(routes));
        self.shared.driving.store(!matches!(status.state, State::Stopped | State::Waiting), Ordering::Relaxed);
        if changed && status.state == State::Waiting {
            tracing::info!("waiting for ~/start or ~/demonstrate");
        }
        if self.status_due.is_due() || changed {
            self.statuses.send(&msg::Status {
                header: header(self.clock.stamp(), ""),
                state: status.state.name().into(),
                episode: status.episode.number,
                steps: status.episode.steps,
                total_reward: status.episode.total_reward,
                familiarity: status.familiarity.unwrap_or(f64::NAN),
                progress: status.progress.unwrap_or(f64::NAN),
                interactions: status.interactions,
                mode: status.mode.name().into(),
                places: control.places().into(),
                place: control.place().unwrap_or_default().into(),
                seconds_left: status.seconds_left.unwrap_or(f64::NAN),
                action_names: self.actions.names(),
                action_commands: self.actions.iter().map(|(_, action)| twist(action.velocity)).collect(),
            });
        }
    }
}

impl Robot for Outputs {
    fn next_event(&mut self) -> (Event, Now) {
        let (event, now) = self.shared.inbox.pop();
        match event {
            Event::Estop(true) | Event::Request(Request::Stop) => self.shared.motor.halt_noted(),
            Event::Tick => self.shared.motor.keep_going(),
            _ => {}
        }
        (event, now)
    }

    fn drive(&mut self, velocity: Velocity) {
        self.shared.motor.drive(velocity);
    }

    fn call_reset(&mut self) {
        self.shared.driving.store(true, Ordering::SeqCst);
        self.shared.reset_wanted.store(true, Ordering::SeqCst);
    }

    fn announce(&mut self, decision: &Decision, policy: Option<&Policy>) {
        let view = &decision.view;
        let header = header(view.header.stamp, &view.header.frame_id);
        self.decisions.send(&msg::Decision {
            header: header.clone(),
            action: decision.action.0 as u32,
            name: self.actions[decision.action].name.clone(),
            command: twist(decision.command),
            values: decision.values.clone(),
            explored: decision.explored,
            familiarity: decision.familiarity.unwrap_or(f64::NAN),
        });
        self.painter.offer(header, view, policy);
        self.markers.show_robot(view.by_route.as_ref().and_then(|found| found.whereabouts.as_ref()));
    }

    fn odometry(&self, stamp: Stamp) -> Option<[f64; 3]> {
        self.shared.board().odometry.at(stamp)
    }

    fn errand_ended(&mut self, number: u64, ending: Ending) {
        self.shared.board().endings.push((number, ending));
    }

    fn episode_ended(&mut self, Episode { number, steps, total_reward }: Episode, ending: Ending) {
        let header = header(self.clock.stamp(), "");
        self.episodes.send(&msg::Episode { header, number, steps, total_reward, ending: ending.name().into() });
        self.returns.push_front(total_reward);
        self.returns.truncate(RECENT_EPISODES);
        if self.log_due.is_due() {
            let (count, stored) = (self.returns.len(), self.status.map_or(0, |status| status.interactions));
            let mean = self.returns.iter().sum::<f64>() / count as f64;
            let stored = if stored > 0 { format!("; {stored} interactions") } else { String::new() };
            tracing::info!(
                "episode {number}: {ending} after {steps} steps, return {total_reward:.0} (last {count}: {mean:.0}){stored}"
            );
        }
    }
}
