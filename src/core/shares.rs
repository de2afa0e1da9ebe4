//! The reading of any velocity as actions. What counts is the path, so a slow drive reads like a fast one.

use super::{ActionId, Actions, Velocity};

/// A velocity with each axis in units of the largest action on it.
type Point = [f64; 6];

/// A velocity further than 60° from every mix of actions is none of them. This is that angle's sine.
const FURTHEST: f64 = 0.87;
/// How much more a mix's wrong direction counts than the distance of its actions.
const DIRECTION_WEIGHT: f64 = 8.0;
/// A smaller share of a mix is rounding, or a hand that is not quite steady.
const LEAST_SHARE: f64 = 0.05;
/// A command under this share of the largest action is a stick at rest.
const DRIFT: f64 = 0.04;

fn dot(a: Point, b: Point) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn distance(a: Point, b: Point) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

fn length(point: Point) -> f64 {
    dot(point, point).sqrt()
}

/// For how long to hold each of `a` and `b` to move most nearly as `wanted` does. `None` if one alone is better.
fn times(wanted: Point, a: Point, b: Point) -> Option<[f64; 2]> {
    let (aa, ab, bb, aw, bw) = (dot(a, a), dot(a, b), dot(b, b), dot(a, wanted), dot(b, wanted));
    let determinant = aa * bb - ab * ab;
    let times = [(aw * bb - bw * ab) / determinant, (bw * aa - aw * ab) / determinant];
    let least = LEAST_SHARE * (times[0] + times[1]);
    (determinant > 1e-9 * aa * bb && times.iter().all(|&time| time > least.max(0.0))).then_some(times)
}

impl Actions {
    fn in_units(&self) -> impl Fn(Velocity) -> Point {
        let speeds = [self.fastest(Velocity::linear_speed), self.fastest(Velocity::angular_speed)];
        // An axis that no action uses is measured like the others of its kind, or else in m/s or rad/s.
        let unit = |axis: usize| [self.fastest(|velocity| velocity.axes()[axis].abs()), speeds[axis / 3], 1.0];
        let units: Point = std::array::from_fn(|axis| unit(axis).into_iter().find(|&unit| unit > 0.0).unwrap_or(1.0));
        move |velocity| std::array::from_fn(|axis| velocity.axes()[axis] / units[axis])
    }

    /// How far apart two velocities are, where the largest action on each axis is one unit.
    pub fn distance(&self, a: Velocity, b: Velocity) -> f64 {
        let in_units = self.in_units();
        distance(in_units(a), in_units(b))
    }

    /// Whether a command is too small to be meant. A stick at rest is seldom at exactly zero.
    pub fn is_drift(&self, command: Velocity) -> bool {
        let in_units = self.in_units();
        let moving = self.iter().map(|(_, action)| length(in_units(action.velocity))).filter(|&size| size > 0.0);
        length(in_units(command)) < moving.map(|size| size / 2.0).fold(DRIFT, f64::min)
    }

    /// The one or two actions that drive the path of `velocity`, with the share of the time that each takes, the
    /// larger first. There are none for standing still, or for a way that no action goes.
    ///
    /// ```
    /// use visuomotor::core::{ActionId, Actions, Velocity};
    ///
    /// let actions = Actions::forward_left_right(0.25, 0.5);
    /// assert_eq!(actions.shares(Velocity::planar(0.7, 0.0)), [(ActionId(0), 1.0)]);
    /// assert_eq!(actions.shares(Velocity::planar(0.375, 0.25)), [(ActionId(0), 0.75), (ActionId(1), 0.25)]);
    /// assert_eq!(actions.shares(Velocity::planar(-0.1, 0.0)), []);
    /// ```
    pub fn shares(&self, velocity: Velocity) -> Vec<(ActionId, f64)> {
        let in_units = self.in_units();
        let wanted = in_units(velocity);
        let usable = self.iter().filter(|(_, action)| velocity.linear_x >= 0.0 || action.velocity.linear_x < 0.0);
        let usable: Vec<_> = usable.map(|(id, action)| (id, action.velocity, in_units(action.velocity))).collect();

        let alone = usable.iter().map(|&(id, _, point)| vec![(id, point, dot(point, wanted) / dot(point, point))]);
        let pairs = usable.iter().enumerate().flat_map(|(at, a)| usable[..at].iter().map(move |b| (b, a)));
        let paired = pairs.filter(|(a, b)| !a.1.opposes(b.1)).filter_map(|(a, b)| {
            times(wanted, a.2, b.2).map(|[first, second]| vec![(a.0, a.2, first), (b.0, b.2, second)])
        });
        let judged = alone.filter(|mix| mix[0].2 > 0.0).chain(paired).filter_map(|mix| {
            let driven = std::array::from_fn(|axis| mix.iter().map(|(_, point, time)| point[axis] * time).sum());
            let (astray, total) =
                (distance(driven, wanted) / length(wanted), mix.iter().map(|part| part.2).sum::<f64>());
            let spread: f64 = mix.iter().map(|&(_, point, time)| distance(point, wanted) * time / total).sum();
            let shares: Vec<_> = mix.into_iter().map(|(id, _, time)| (id, time / total)).collect();
            (astray < FURTHEST).then_some((DIRECTION_WEIGHT * astray + spread, shares))
        });
        let mut shares = judged.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, shares)| shares).unwrap_or_default();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares
    }

    /// `velocity`, with no axis beyond what the actions do on it.
    pub fn bounded(&self, velocity: Velocity) -> Velocity {
        Velocity::from_axes(std::array::from_fn(|axis| {
            let each = || self.iter().map(|(_, action)| action.velocity.axes()[axis]);
            velocity.axes()[axis].clamp(each().fold(0.0, f64::min), each().fold(0.0, f64::max))
        }))
    }

    /// The action with the largest share of `velocity`.
    pub fn nearest(&self, velocity: Velocity) -> Option<ActionId> {
        self.shares(velocity).first().map(|(action, _)| *action)
    }
}

/// Gives each step of a drive one action. Steps between two actions get each in turn, by its share, so the actions
/// add up to the path that was driven. Always taking the nearest would straighten every gentle bend.
#[derive(Clone, Debug, Default)]
pub struct Labeller {
    /// By action, the shares so far less the steps that it was given.
    owed: Vec<f64>,
}

impl Labeller {
    /// `None` where [`Actions::shares`] has none.
    pub fn label(&mut self, actions: &Actions, velocity: Velocity) -> Option<ActionId> {
        let shares = actions.shares(velocity);
        self.owed.resize(actions.count(), 0.0);
        shares.iter().for_each(|(action, share)| self.owed[action.0] += share);
        let (action, _) = shares.into_iter().rev().max_by(|a, b| self.owed[a.0.0].total_cmp(&self.owed[b.0.0]))?;
        self.owed[action.0] -= 1.0;
        Some(action)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arcs() -> Actions {
        let arc = |turn| Velocity::planar(0.2, turn);
        Actions::new(&[("forward", arc(0.0)), ("left", arc(0.25)), ("hard_left", arc(0.5)), ("right", arc(-0.5))])
    }

    fn labels(actions: &Actions, forward: f64, turn: f64) -> Vec<usize> {
        let mut labeller = Labeller::default();
        (0..10).filter_map(|_| Some(labeller.label(actions, Velocity::planar(forward, turn))?.0)).collect()
    }

    #[test]
    fn an_action_is_itself_at_any_speed_and_reversing_is_none() {
        for actions in [Actions::default(), arcs()] {
            for (id, action) in actions.iter() {
                for factor in [0.2, 1.0, 3.5] {
                    assert_eq!(actions.shares(action.velocity.scaled(factor)), [(id, 1.0)], "{action:?} {factor}");
                }
            }
            for (forward, turn) in [(0.0, 0.0), (-0.2, 0.0), (-0.02, 0.6), (f64::NAN, 0.0), (f64::INFINITY, 0.0)] {
                assert_eq!(actions.nearest(Velocity::planar(forward, turn)), None, "{forward}, {turn}");
            }
        }
    }

    #[test]
    fn the_labels_of_an_arc_add_up_to_its_bend() {
        let count = |labels: &[usize], action| labels.iter().filter(|&&label| label == action).count();
        let (among_spins, among_arcs) = (labels(&Actions::default(), 0.2, 0.4), labels(&arcs(), 0.2, 0.325));
        assert_eq!([0, 1].map(|action| count(&among_spins, action)), [6, 4]);
        assert_eq!([1, 2].map(|action| count(&among_arcs, action)), [7, 3]);
        assert_eq!(labels(&Actions::default(), 0.2, 0.004), [0; 10]);
    }

    #[test]
    fn of_two_speeds_the_nearer_is_taken_and_the_slower_is_no_drift() {
        let actions = Actions::new(&[("creep", Velocity::planar(0.005, 0.0)), ("run", Velocity::planar(0.2, 0.0))]);
        assert_eq!([0.03, 0.15].map(|speed| labels(&actions, speed, 0.0)[0]), [0, 1]);
        assert!(!actions.is_drift(Velocity::planar(0.005, 0.0)));
        assert!(Actions::default().is_drift(Velocity::planar(0.002, 0.004)));
    }
}
