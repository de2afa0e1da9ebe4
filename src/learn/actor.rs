//! A policy at work: what is remembered through one episode, and the velocity that comes of each view.

use std::sync::Arc;

use super::route::{Destination, Follower, Guidance, Whereabouts};
use super::{Assessment, Policy};
use crate::core::{ActionId, Actions, Chooser, Labeller, Motion, Velocity};
use crate::vision::Features;

/// Where nobody has driven, an action joins a blend when it is within this share of the range of merits from the best.
const NEARLY_BEST: f64 = 0.25;
/// Until a tenth of the tries are its own, a robot has no grounds to leave the way that it was shown.
const MOSTLY_SHOWN: f64 = 0.9;
/// The robot leaves a route's action for one that is worth this share more, once it has tried each so often.
const CLEARLY_BETTER: f64 = 0.15;
const ENOUGH_TRIES: f64 = 2.0;
/// Each step, a blended command goes this share of the way from what was executed to what is wanted.
const RESPONSE: f64 = 0.5;

/// What an actor makes of a view.
#[derive(Clone, Debug)]
pub struct Judgement {
    pub assessment: Assessment,
    /// The best action. Where a person steered between actions, those take turns, so that they add up to that way.
    pub action: ActionId,
    /// Its velocity, or with `actions.blend` one between the actions.
    pub command: Velocity,
    /// Its place along a taught route, if it knows it.
    pub whereabouts: Option<Whereabouts>,
    /// It is following a route or looking for one, or it has nothing else to go by.
    pub by_route: bool,
    /// The routes alone decide, so no other exploring is wanted. This is whose choice that counts as.
    pub guide: Option<Chooser>,
    /// No known way leads to the place that it is heading for.
    pub has_no_way: bool,
}

/// The node, `act`, `score` and the benchmarks all drive through one of these.
pub struct Actor {
    policy: Arc<Policy>,
    /// The episode's latest motion.
    executed: Option<Motion>,
    /// How the camera has moved since its last view.
    moved: Motion,
    labeller: Labeller,
    destination: Destination,
    follower: Option<Follower>,
    /// Its views come of its own commands, so that it can look round.
    drives: bool,
}

impl Policy {
    /// An actor at the start of an episode.
    pub fn actor(self: &Arc<Self>) -> Actor {
        let destination = Destination::default();
        let follower = self.routes.as_ref().map(|routes| Follower::new(routes, &destination));
        Actor {
            policy: Arc::clone(self),
            destination,
            executed: None,
            moved: Motion::default(),
            labeller: Labeller::default(),
            follower,
            drives: true,
        }
    }

    /// An actor that is shown pictures which were taken before.
    pub fn onlooker(self: &Arc<Self>) -> Actor {
        Actor { drives: false, ..self.actor() }
    }
}

impl Actor {
    /// Carries on the same episode with another policy. On other routes it must find itself again.
    pub fn follow(&mut self, policy: &Arc<Policy>) {
        self.policy = Arc::clone(policy);
        self.follower = policy.routes.as_ref().map(|routes| {
            let mut follower = self.follower.take().unwrap_or_else(|| Follower::new(routes, &self.destination));
            follower.take_up(routes);
            follower
        });
    }

    /// Makes it ready for another episode.
    pub fn rest(&mut self) {
        (self.executed, self.moved, self.labeller) = Default::default();
        self.follower.iter_mut().for_each(Follower::rest);
    }

    pub fn head_for(&mut self, destination: Destination) {
        if destination != self.destination {
            self.follower.iter_mut().for_each(|follower| follower.head_for(&destination));
            self.destination = destination;
        }
    }

    /// Something stands in front of the robot, and is not going away.
    pub fn find_another_way(&mut self) {
        self.follower.iter_mut().for_each(Follower::find_another_way);
    }

    /// Tells it what the robot really did since its last view, whoever chose that.
    pub fn executed(&mut self, motion: Motion) {
        self.executed = Some(motion).filter(|motion| motion.seconds > 0.0);
        self.moved(motion);
    }

    /// Tells it afterwards that the camera moved in another way than that.
    pub fn moved(&mut self, motion: Motion) {
        self.moved = motion;
    }

    pub fn see(&mut self, features: &Features, actions: &Actions) -> Judgement {
        let mut assessment = self.policy.assess(features);
        let (moved, scenery) = (std::mem::take(&mut self.moved), self.policy.scenery(features));
        let is_errand = matches!(self.destination, Destination::Place(_));
        let (found, has_no_way) = match self.follower.as_mut().map(|follower| follower.see(&scenery, moved, actions)) {
            Some(Guidance::Way(found)) => (Some(found), false),
            Some(Guidance::Unplaced) => (None, false),
            Some(Guidance::NoWay) | None => (None, is_errand),
        };
        let needs_routes = is_errand || self.policy.needs_routes && self.drives;
        let way = match &found {
            Some(found) => Some((found.action, found.velocity))
                .filter(|_| needs_routes || !has_proved_worse(&assessment, found.action)),
            None if self.drives && !has_no_way && (needs_routes || assessment.lost && self.policy.has_routes()) => {
                let spin = self.follower.as_mut().and_then(|follower| follower.look_round(actions));
                spin.map(|action| (action, actions[action].velocity))
            }
            None => None,
        };
        assessment.searching = found.is_none() && way.is_some();
        assessment.lost = found.is_none() && way.is_none() && (assessment.lost || needs_routes);
        let (action, command) = match way {
            Some((action, velocity)) => {
                assessment.favour(action);
                (action, if actions.blend { velocity } else { actions[action].velocity })
            }
            None => self.by_values(&assessment, actions),
        };
        let is_venturing = found.as_ref().is_some_and(|found| found.is_venturing);
        let guide =
            way.filter(|_| needs_routes).map(|_| if is_venturing { Chooser::Exploration } else { Chooser::Policy });
        let by_route = way.is_some() || needs_routes;
        Judgement { assessment, action, command, whereabouts: found, by_route, guide, has_no_way }
    }

    fn by_values(&mut self, assessment: &Assessment, actions: &Actions) -> (ActionId, Velocity) {
        let outgrown = assessment.shown.is_some() && followed(assessment).is_none();
        let steering = assessment.steering.filter(|_| !outgrown).map(|way| actions.bounded(way));
        if actions.blend {
            let wanted = steering.unwrap_or_else(|| blended(assessment, actions));
            let command = smoothed(self.executed.map(|motion| motion.velocity), wanted);
            (actions.nearest(command).unwrap_or(assessment.best()), command)
        } else {
            let action = steering.and_then(|way| self.labeller.label(actions, way)).unwrap_or(assessment.best());
            (action, actions[action].velocity)
        }
    }
}

/// Whether the robot has tried both this action and the best one here, and found the best one clearly better.
fn has_proved_worse(assessment: &Assessment, action: ActionId) -> bool {
    let own_share = 1.0 - assessment.shown.iter().flatten().sum::<f64>();
    let (best, values) = (assessment.best(), &assessment.values);
    let is_tried =
        |action: ActionId| assessment.tries.as_ref().is_some_and(|tries| own_share * tries[action.0] >= ENOUGH_TRIES);
    is_tried(action) && is_tried(best) && values[best.0] - values[action.0] > CLEARLY_BETTER * values[best.0].abs()
}

/// What a person did here, unless the robot has tried more for itself, and knows better.
fn followed(assessment: &Assessment) -> Option<&Vec<f64>> {
    let best = assessment.best().0;
    let agrees = |shown: &[f64]| shown.iter().all(|&share| share <= 2.0 * shown[best]);
    assessment.shown.as_ref().filter(|shown| agrees(shown) || shown.iter().sum::<f64>() > MOSTLY_SHOWN)
}

/// The mean of the actions that go the same way as the best, by their support. Left and right round an obstacle are
/// two plans, and their mean is neither.
fn blended(assessment: &Assessment, actions: &Actions) -> Velocity {
    let (best, merits) = (assessment.best(), assessment.merits());
    let margin = NEARLY_BEST * (merits[best.0] - merits.iter().copied().fold(f64::INFINITY, f64::min));
    let by_merit =
        || merits.iter().map(|merit| 1.0 - (merits[best.0] - merit) / margin.max(f64::MIN_POSITIVE)).collect();
    let shown = followed(assessment).filter(|shown| shown[best.0] > 0.0);
    let weights: Vec<f64> = shown.cloned().unwrap_or_else(by_merit);
    let mut mean = Motion { velocity: actions[best].velocity, seconds: 0.0 };
    for (id, action) in actions.iter().filter(|(_, action)| !action.velocity.opposes(actions[best].velocity)) {
        mean.add(action.velocity, weights[id.0]);
    }
    mean.velocity
}

/// A change of direction starts from rest on that axis, so that it never passes for going straight on.
fn smoothed(executed: Option<Velocity>, wanted: Velocity) -> Velocity {
    let (from, to) = (executed.unwrap_or(wanted).axes(), wanted.axes());
    let from = std::array::from_fn(|axis| if from[axis] * to[axis] < 0.0 { 0.0 } else { from[axis] });
    Velocity::from_axes(from).towards(wanted, RESPONSE)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turn(values: [f64; 3], shown: Option<[f64; 3]>) -> f64 {
        let arc = |turn| Velocity::planar(0.2, turn);
        let actions = Actions::new(&[("left", arc(0.5)), ("forward", arc(0.0)), ("right", arc(-0.5))]);
        let assessment = Assessment { values: values.into(), shown: shown.map(Vec::from), ..Assessment::default() };
        blended(&assessment, &actions).angular_z
    }

    #[test]
    fn actions_that_agree_are_blended_and_two_ways_round_an_obstacle_are_not() {
        assert_eq!(turn([9.0, 9.0, 0.0], None), 0.25);
        assert_eq!(turn([1.0, 0.0, 0.0], Some([0.75, 0.25, 0.0])), 0.375);
        assert_eq!(turn([9.0, -20.0, 9.0], None), 0.5);
        assert_eq!(turn([1.0, 0.0, 1.0], Some([0.5, 0.0, 0.5])), 0.5);
    }

    #[test]
    fn a_command_changes_by_degrees_and_never_lingers_between_left_and_right() {
        let next = |before, wanted| smoothed(Some(Velocity::planar(0.2, before)), Velocity::planar(0.2, wanted));
        assert_eq!([next(0.0, 0.5), next(-0.5, 0.5)], [Velocity::planar(0.2, 0.25); 2]);
    }
}
