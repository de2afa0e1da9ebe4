//! Driving by the routes: following a planned way, looking round for it, or giving it up.

use std::f64::consts::TAU;
use std::sync::Arc;

use nalgebra::{Point2, Vector2};

use super::atlas::Routes;
use super::belief::Belief;
use super::chart::Spot;
use super::crossing::Crossing;
use super::guess::Guess;
use super::helm::{Gait, Helm};
use super::map::{Coordinates, Link, Passing};
use super::plan::{Destination, Plan, Rules, Way};
use super::pursuit::Pursuit;
use crate::core::{ActionId, Actions, Motion, Velocity};
use crate::vision::{Features, Keypoint};

/// It looks round by this many radians before it gives up: a little over once, so that it sees the first view again.
const LOOK_ROUND: f64 = 1.15 * TAU;
/// It changes drives this many metres before the link: one that was seen, and one that it must turn for.
const CHANGING: (f32, f32) = (0.3, 0.1);
const MOST_CHANGES: usize = 4;
/// What blocks the robot is taken to stand around a spot this many metres ahead.
const OBSTACLE_AHEAD: f32 = 0.68;

/// Where the robot is along its way, and how to keep to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Whereabouts {
    /// From 0 at the start to 1 at the goal.
    pub progress: f64,
    pub seconds_left: f64,
    /// How large the goal's scene looks from here, beside how it looked from the goal. Zero until the robot is near.
    pub scale: f64,
    /// It is at the named place that it was heading for.
    pub is_at_place: bool,
    /// It is trying a way that nobody has driven.
    pub is_venturing: bool,
    /// The view's features that agree on this place.
    pub agreeing: Vec<Keypoint>,
    pub action: ActionId,
    /// For `actions.blend`.
    pub velocity: Velocity,
    /// On the [`Chart`](super::Chart): the x, y and heading of the robot and then of its other guesses, and its way.
    pub guesses: Vec<[f32; 3]>,
    pub way: Vec<Spot>,
}

pub enum Guidance {
    /// It does not know where it is.
    Unplaced,
    /// No known way leads to the place from here.
    NoWay,
    Way(Whereabouts),
}

pub struct Follower {
    routes: Arc<Routes>,
    belief: Belief,
    destination: Destination,
    rules: Rules,
    /// Made when it is needed.
    plan: Option<Plan>,
    crossing: Option<Crossing>,
    helm: Helm,
    /// In radians, since it last knew where it was.
    looked_round: f64,
    /// The dearest that its way has been.
    whole_cost: f32,
}

impl Follower {
    pub fn new(routes: &Arc<Routes>, destination: &Destination) -> Self {
        Self {
            routes: Arc::clone(routes),
            belief: Belief::default(),
            destination: destination.clone(),
            rules: Rules::default(),
            plan: None,
            crossing: None,
            helm: Helm::default(),
            looked_round: 0.0,
            whole_cost: 0.0,
        }
    }

    /// Begins afresh, but for where it believes itself to be.
    pub fn head_for(&mut self, destination: &Destination) {
        *self = Self { belief: std::mem::take(&mut self.belief), ..Self::new(&self.routes, destination) };
    }

    /// Between episodes. Among named places one errand follows another, so there it remembers where it is.
    pub fn rest(&mut self) {
        self.head_for(&self.destination.clone());
        match self.routes.has_places() {
            true => self.belief.rest(),
            false => self.belief = Belief::default(),
        }
    }

    /// On routes that are not these with more added, it must find itself again.
    pub fn take_up(&mut self, routes: &Arc<Routes>) {
        match Arc::ptr_eq(routes, &self.routes) {
            true => {}
            false if routes.extend(&self.routes) => (self.routes, self.plan) = (Arc::clone(routes), None),
            false => *self = Self::new(routes, &self.destination),
        }
    }

    /// Something stands in front of it, and is not going away.
    pub fn find_another_way(&mut self) {
        let ahead = |leader: &Guess| (leader.track.laid(&self.routes.map) * Point2::new(OBSTACLE_AHEAD, 0.0)).coords;
        self.rules.obstacles.extend(self.belief.leader.as_ref().map(ahead));
        (self.plan, self.crossing) = (None, None);
    }

    /// Takes in a view, and the motion since the last.
    pub fn see(&mut self, features: &Features, motion: Motion, actions: &Actions) -> Guidance {
        let routes = Arc::clone(&self.routes);
        let is_errand = matches!(self.destination, Destination::Place(_));
        match &self.destination {
            Destination::Place(name) if routes.stations_at(name).is_empty() => return Guidance::NoWay,
            Destination::Reward { .. } if !routes.has_goal() => return Guidance::Unplaced,
            _ => {}
        }
        let plan = self.plan.take().unwrap_or_else(|| self.new_plan(actions));
        if let Some(leader) = &mut self.belief.leader {
            leader.is_turning = self.crossing.as_ref().is_some_and(Crossing::is_busy);
        }
        match self.crossing.as_ref().is_some_and(Crossing::is_venturing) {
            true => self.belief.reckon(&routes, features, motion),
            false => {
                self.belief.see(&routes, features, motion, &|station| is_errand || plan.cost_from(station).is_some())
            }
        }
        if let Some(failed) = self.crossing.take_if(|_| self.belief.leader.is_none()) {
            self.rules.false_turns.push(failed.origin);
            return Guidance::Unplaced;
        }
        let way = self.way_by(&plan);
        let first = way.as_ref().and_then(|way| routes.map.back_from(way.stations[0].0).last()).filter(|_| !is_errand);
        let costs = [first.and_then(|first| plan.cost_from(first)), way.as_ref().map(|way| way.cost)];
        (self.whole_cost, self.plan) = (costs.into_iter().flatten().fold(self.whole_cost, f32::max), Some(plan));
        match way {
            Some(way) => self.keep_to(&way, features, Gait { actions, seconds: routes.seconds }, is_errand),
            None if is_errand && self.belief.leader.is_some() => Guidance::NoWay,
            None => Guidance::Unplaced,
        }
    }

    /// The slowest turn on the spot, until the robot has been all the way round.
    pub fn look_round(&mut self, actions: &Actions) -> Option<ActionId> {
        let (spin, rate) = actions.spin()?;
        self.looked_round += rate * self.routes.seconds;
        (self.looked_round <= LOOK_ROUND).then_some(spin)
    }

    fn new_plan(&mut self, actions: &Actions) -> Plan {
        let Self { routes, rules, .. } = self;
        (rules.turns_on_the_spot, rules.venture) =
            (actions.spin().is_some(), routes.venture.map(|venture| venture.link));
        match &self.destination {
            Destination::Place(name) => Plan::to(&routes.ends_at(name), &routes.map, rules),
            &Destination::Reward { practising } => {
                (rules.for_reward, rules.practising) = (true, practising);
                Plan::to(&routes.goals, &routes.map, rules)
            }
        }
    }

    /// The leader's way, once it has gone over the links that it has come to.
    fn way_by(&mut self, plan: &Plan) -> Option<Way> {
        let (map, leader) = (&self.routes.map, self.belief.leader.as_mut()?);
        self.crossing.take_if(|crossing| crossing.is_over(map, leader));
        let mut way = match &self.crossing {
            // With nothing to correct it, looking back could lead it over the same link for ever.
            Some(crossing) => {
                leader.track.station = leader.track.station.max(crossing.to);
                plan.way_from(map, leader.track.station).or_else(|| plan.way_from(map, crossing.to))?
            }
            None => plan.way_near(map, leader.track.station)?,
        };
        for _ in 0..MOST_CHANGES {
            let within = |link: &Link| if link.is_unseen() { CHANGING.1 } else { CHANGING.0 };
            let is_busy = self.crossing.as_ref().is_some_and(Crossing::is_busy);
            let Some(link) = way.change_within(map, &leader.track, within).filter(|_| !is_busy) else { break };
            let via = self.routes.venture.filter(|_| link.passing == Passing::Venture).and_then(|venture| venture.via);
            self.crossing = Crossing::begin(map, leader, &link, via)
                .or(self.crossing.take().map(|earlier| earlier.led_on_to(link.to)));
            let settled = plan.way_near(map, leader.track.station).filter(|_| self.crossing.is_none());
            way = settled.or_else(|| plan.way_from(map, link.to))?;
        }
        Some(way)
    }

    fn keep_to(&mut self, way: &Way, features: &Features, gait: Gait, is_errand: bool) -> Guidance {
        let (map, Some(leader)) = (&self.routes.map, &self.belief.leader) else { return Guidance::Unplaced };
        let pursuit = Pursuit { map, way, track: &leader.track, gait, is_errand };
        let detour = self.crossing.as_mut().and_then(|crossing| crossing.aim(map, leader, gait.step()));
        if detour.is_none() && pursuit.has_overshot() {
            self.looked_round = LOOK_ROUND;
            return Guidance::Unplaced;
        }
        self.looked_round = 0.0;
        let aside = Vector2::y() * if self.rules.practising { way.berth(map) } else { 0.0 };
        let (action, velocity) = self.helm.steer(gait, detour.unwrap_or_else(|| pursuit.aim() + aside));
        let guesses = [leader].into_iter().chain(&self.belief.rivals);
        Guidance::Way(Whereabouts {
            progress: (1.0 - way.cost / self.whole_cost.max(f32::MIN_POSITIVE)).into(),
            seconds_left: gait.seconds_for(way),
            scale: if detour.is_some() || is_errand { 0.0 } else { pursuit.scale() },
            is_at_place: detour.is_none() && pursuit.is_at_place(),
            is_venturing: self.crossing.as_ref().is_some_and(Crossing::is_venturing),
            agreeing: leader
                .track
                .agreeing
                .iter()
                .filter_map(|&feature| features.keypoints().get(feature))
                .copied()
                .collect(),
            action,
            velocity,
            guesses: guesses.map(|guess| Coordinates::from(guess.track.laid(map)).0).collect(),
            way: way.stations.iter().map(|(station, _)| map.stations[*station].laid.place().into()).collect(),
        })
    }
}
