//! The `~/go_to` action. It is served through its own services and topics, because r2r's action server leaves a cancelled
//! goal cancelling for ever, and reads freed memory when it is asked for the result of a goal that it does not know.

use std::collections::VecDeque;

use anyhow::Result;
use r2r::ServiceRequest;
use r2r::action_msgs::msg::{GoalInfo, GoalStatus, GoalStatusArray};
use r2r::action_msgs::srv::CancelGoal;
use r2r::visuomotor::action::GoTo;

use super::shared::Shared;
use crate::agent::{Errand, Request};
use crate::control::Event;
use crate::core::Ending;
use crate::ros::clock::Every;
use crate::ros::messages::{stamp_of, time};
use crate::ros::node::{Node, Publisher};
use crate::ros::topics::{Service, queue};
use crate::store::PlaceName;

// The constants of action_msgs/GoalStatus,
const UNKNOWN: i8 = 0;
const EXECUTING: i8 = 2;
const CANCELING: i8 = 3;
const SUCCEEDED: i8 = 4;
const CANCELED: i8 = 5;
const ABORTED: i8 = 6;
// and of action_msgs/CancelGoal.
const ERROR_UNKNOWN_GOAL_ID: i8 = 2;
const ERROR_GOAL_TERMINATED: i8 = 3;

/// The results of this many goals are kept.
const KEPT: usize = 100;
const FEEDBACK_SECONDS: f64 = 0.2;

struct Goal {
    number: u64,
    state: GoalStatus,
    ending: Option<Ending>,
    askers: Vec<ServiceRequest<GoTo::GetResult::Service>>,
}

impl Goal {
    /// As action_msgs/CancelGoal has it: this very goal, any that is no later than the stamp, or with neither, all.
    fn is_meant_by(&self, asked: &GoalInfo) -> bool {
        let own = &self.state.goal_info;
        let has_stamp = stamp_of(&asked.stamp).0 != 0;
        own.goal_id == asked.goal_id
            || if has_stamp { stamp_of(&own.stamp) <= stamp_of(&asked.stamp) } else { !has_id(asked) }
    }

    fn answer_askers(&mut self) {
        let Some(ending) = self.ending else { return };
        let response = GoTo::GetResult::Response {
            status: self.state.status,
            result: GoTo::Result { ending: ending.name().into() },
        };
        self.askers.drain(..).for_each(|asker| drop(asker.respond(response.clone())));
    }
}

fn has_id(info: &GoalInfo) -> bool {
    info.goal_id.uuid.iter().any(|&byte| byte != 0)
}

pub struct GoToServer {
    requests: Service<GoTo::SendGoal::Service>,
    cancels: Service<CancelGoal::Service>,
    results: Service<GoTo::GetResult::Service>,
    feedback: Publisher<GoTo::FeedbackMessage>,
    statuses: Publisher<GoalStatusArray>,
    feedback_due: Every,
    /// The newest is last.
    goals: VecDeque<Goal>,
    published: Vec<GoalStatus>,
}

impl GoToServer {
    pub fn new(node: &mut Node) -> Result<Self> {
        let action = node.resolve("~/go_to");
        let name = |part: &str| format!("{action}/_action/{part}");
        Ok(Self {
            requests: Service::new(node, &name("send_goal"))?,
            cancels: Service::new(node, &name("cancel_goal"))?,
            results: Service::new(node, &name("get_result"))?,
            feedback: node.publisher(&name("feedback"), queue(10))?,
            statuses: node.publisher(&name("status"), queue(1).transient_local())?,
            feedback_due: Every::new(FEEDBACK_SECONDS),
            goals: VecDeque::new(),
            published: Vec::new(),
        })
    }

    pub fn serve(&mut self, node: &Node, shared: &Shared, is_estopped: bool) {
        let endings = std::mem::take(&mut shared.board().endings);
        endings.into_iter().for_each(|(number, ending)| self.end(number, ending));
        self.cancel(shared);
        // Goals wait until the run is open, and its names are known.
        let Some(status) = shared.board().status else { return };
        self.accept(node, shared, is_estopped);
        if let Some(asker) = self.results.take() {
            match self.goals.iter_mut().find(|goal| goal.state.goal_info.goal_id == asker.message.goal_id) {
                Some(goal) => {
                    goal.askers.push(asker);
                    goal.answer_askers();
                }
                None => drop(asker.respond(GoTo::GetResult::Response { status: UNKNOWN, ..Default::default() })),
            }
        }
        let current = self.goals.back().filter(|goal| goal.ending.is_none() && status.errand == Some(goal.number));
        if let Some(goal) = current.filter(|_| self.feedback_due.is_due()) {
            let [seconds_left, familiarity] =
                [status.seconds_left, status.familiarity].map(|known| known.unwrap_or(f64::NAN));
            let goal_id = goal.state.goal_info.goal_id.clone();
            self.feedback
                .send(&GoTo::FeedbackMessage { goal_id, feedback: GoTo::Feedback { seconds_left, familiarity } });
        }
        self.publish_changes();
    }

    /// Its clients must not wait for ever on a node that has ended.
    pub fn close(&mut self) {
        let open = Vec::from_iter(self.goals.iter().filter(|goal| goal.ending.is_none()).map(|goal| goal.number));
        open.into_iter().for_each(|number| self.end(number, Ending::Stopped));
        self.publish_changes();
    }

    fn accept(&mut self, node: &Node, shared: &Shared, is_estopped: bool) {
        let Some(request) = self.requests.take() else { return };
        let goal_info = GoalInfo { goal_id: request.message.goal_id.clone(), stamp: time(node.clock.stamp()) };
        let place = match self.goals.iter().any(|goal| goal.state.goal_info.goal_id == goal_info.goal_id) {
            true => Err("its id has been used already".into()),
            false if is_estopped => Err("the emergency stop is engaged; release it first".into()),
            false => PlaceName::among(&request.message.goal.place, &shared.board().places),
        };
        let answered =
            request.respond(GoTo::SendGoal::Response { accepted: place.is_ok(), stamp: goal_info.stamp.clone() });
        match (place, answered) {
            (Ok(place), Ok(())) => {
                let number = self.goals.back().map_or(0, |latest| latest.number + 1);
                let state = GoalStatus { goal_info, status: EXECUTING };
                self.goals.push_back(Goal { number, state, ending: None, askers: Vec::new() });
                self.goals.drain(..self.goals.len().saturating_sub(KEPT));
                tracing::info!("going to \"{}\"", place.as_str());
                shared.inbox.push(Event::GoTo(Errand { number, place: place.as_str().into() }));
            }
            (Ok(_), Err(_)) => tracing::warn!("dropped a goal, since its client has gone"),
            (Err(why), _) => tracing::warn!("rejected a goal: {why}"),
        }
    }

    fn cancel(&mut self, shared: &Shared) {
        self.cancels.answer(|CancelGoal::Request { goal_info }| {
            let (newest, mut goals_canceling) = (self.goals.back().map(|goal| goal.number), Vec::new());
            for goal in self.goals.iter_mut().filter(|goal| goal.ending.is_none() && goal.is_meant_by(goal_info)) {
                // An older one is being pre-empted already.
                if Some(goal.number) == newest {
                    shared.motor.halt();
                    shared.inbox.push(Event::Request(Request::Stop));
                }
                goal.state.status = CANCELING;
                goals_canceling.push(goal.state.goal_info.clone());
            }
            let return_code = match self.goals.iter().any(|goal| goal.state.goal_info.goal_id == goal_info.goal_id) {
                _ if !goals_canceling.is_empty() || !has_id(goal_info) => 0,
                true => ERROR_GOAL_TERMINATED,
                false => ERROR_UNKNOWN_GOAL_ID,
            };
            CancelGoal::Response { return_code, goals_canceling }
        });
    }

    fn end(&mut self, number: u64, ending: Ending) {
        let Some(goal) = self.goals.iter_mut().find(|goal| goal.number == number) else { return };
        goal.state.status = match ending {
            Ending::Arrived => SUCCEEDED,
            _ if goal.state.status == CANCELING => CANCELED,
            _ => ABORTED,
        };
        goal.ending = Some(ending);
        goal.answer_askers();
    }

    fn publish_changes(&mut self) {
        if !self.goals.iter().map(|goal| &goal.state).eq(&self.published) {
            self.published = self.goals.iter().map(|goal| goal.state.clone()).collect();
            self.statuses.send(&GoalStatusArray { status_list: self.published.clone() });
        }
    }
}
