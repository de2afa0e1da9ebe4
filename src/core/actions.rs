//! The named velocities that a policy chooses among.

use std::ops::Index;

use super::Velocity;
use crate::core::parameters::{About, Declaration, Parameter, ParameterError, Values};

const MAX_ACTIONS: usize = 64;

/// An action's place in `actions.names`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ActionId(pub usize);

#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    pub name: String,
    pub velocity: Velocity,
}

/// Two or more actions with distinct names.
#[derive(Clone, Debug)]
pub struct Actions {
    list: Vec<Action>,
    /// Commands may lie between the actions.
    pub blend: bool,
    adopted: bool,
}

impl PartialEq for Actions {
    fn eq(&self, other: &Self) -> bool {
        self.list == other.list && self.blend == other.blend
    }
}

impl Default for Actions {
    fn default() -> Self {
        Self::forward_left_right(0.2, 0.6)
    }
}

impl Index<ActionId> for Actions {
    type Output = Action;

    fn index(&self, id: ActionId) -> &Action {
        &self.list[id.0]
    }
}

impl Actions {
    pub fn new(actions: &[(&str, Velocity)]) -> Self {
        let list = actions.iter().map(|&(name, velocity)| Action { name: name.into(), velocity }).collect();
        Self { list, blend: false, adopted: false }
    }

    pub fn forward_left_right(speed: f64, turn: f64) -> Self {
        Self::new(&[
            ("forward", Velocity::planar(speed, 0.0)),
            ("left", Velocity::planar(0.0, turn)),
            ("right", Velocity::planar(0.0, -turn)),
        ])
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (ActionId, &Action)> {
        self.list.iter().enumerate().map(|(index, action)| (ActionId(index), action))
    }

    pub fn names(&self) -> Vec<String> {
        self.list.iter().map(|action| action.name.clone()).collect()
    }

    /// Letter case does not matter.
    pub fn named(&self, name: &str) -> Option<ActionId> {
        self.iter().find(|(_, action)| action.name.eq_ignore_ascii_case(name)).map(|(id, _)| id)
    }

    /// The most that any action has of some measure of a velocity.
    pub fn fastest(&self, of: impl Fn(Velocity) -> f64) -> f64 {
        self.list.iter().map(|action| of(action.velocity)).fold(0.0, f64::max)
    }

    /// The slowest turn on the spot, and its rate.
    pub fn spin(&self) -> Option<(ActionId, f64)> {
        let spins = self.iter().filter(|(_, action)| !action.velocity.travels() && action.velocity.angular_z != 0.0);
        spins.map(|(id, action)| (id, action.velocity.angular_speed())).min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// What each action becomes in a mirror, if every one has such a twin.
    pub fn mirrored(&self) -> Option<Vec<ActionId>> {
        let twin = |(id, action): (ActionId, &Action)| {
            let wanted = action.velocity.mirrored();
            [(id, action)].into_iter().chain(self.iter()).find(|(_, other)| other.velocity == wanted).map(|(id, _)| id)
        };
        self.iter().map(twin).collect()
    }

    /// Marks these as a run's own. They are slowed to the limits, where actions that a user names are refused.
    pub fn adopted(self) -> Self {
        Self { adopted: true, ..self }
    }

    pub fn are_adopted(&self) -> bool {
        self.adopted
    }
}

fn blend_about() -> About {
    About::new("Command velocities between the actions, which change smoothly. Only actions that agree are blended.")
}

fn names_about() -> About {
    About::new("The actions, in order. Each is then given a velocity under its name.")
}

impl Parameter for Actions {
    fn declare(&self, name: &str, about: About, declared: &mut Vec<Declaration>) {
        self.names().declare(&format!("{name}.names"), names_about(), declared);
        self.blend.declare(&format!("{name}.blend"), blend_about(), declared);
        for action in &self.list {
            action.velocity.declare(&format!("{name}.{}", action.name), about, declared);
        }
    }

    fn assign(&mut self, name: &str, about: About, given: &mut Values) -> Result<(), ParameterError> {
        self.blend.assign(&format!("{name}.blend"), blend_about(), given)?;
        let names_parameter = format!("{name}.names");
        let mut names = self.names();
        names.assign(&names_parameter, names_about(), given)?;
        let refuse = |problem: String| Err(ParameterError::new(&names_parameter, problem));
        if !(2..=MAX_ACTIONS).contains(&names.len()) {
            return refuse(format!("lists {} actions, but must list from 2 to {MAX_ACTIONS}", names.len()));
        }

        let mut actions = Self::new(&[]);
        for action in names {
            if action == "names" || action.contains('.') || action.chars().any(char::is_control) {
                return refuse(format!("has {action:?}, which cannot be part of a parameter's name"));
            }
            if actions.named(&action).is_some() {
                return refuse(format!("has {action:?} twice"));
            }
            let group = format!("{name}.{action}");
            let mut velocity = self.named(&action).map_or(Velocity::ZERO, |id| self[id].velocity);
            // A velocity is given whole: its other axes are zero, not what they were before.
            if given.keys().any(|key| key.strip_prefix(&group).is_some_and(|rest| rest.starts_with('.'))) {
                velocity = Velocity::ZERO;
                velocity.assign(&group, about, given)?;
            } else if self.named(&action).is_none() {
                return refuse(format!("has {action:?}, which needs a velocity, such as {group}.linear_x"));
            }
            actions.list.push(Action { name: action, velocity });
        }
        self.adopted &= self.list == actions.list;
        self.list = actions.list;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::parameters::{Leaf, Value};

    fn assigned(names: &[&str], axes: &[(&str, f64)]) -> Result<Actions, ParameterError> {
        let names: Vec<String> = names.iter().map(ToString::to_string).collect();
        let mut given = Values::from([("actions.names".into(), names.to_value())]);
        given.extend(axes.iter().map(|&(name, speed)| (format!("actions.{name}"), Value::Float(speed))));
        let mut actions = Actions::default();
        actions.assign("actions", About::default(), &mut given).map(|()| actions)
    }

    #[test]
    fn a_velocity_given_in_part_is_zero_elsewhere() {
        let actions = assigned(&["forward", "left"], &[("left.linear_y", 0.1)]).unwrap();
        assert_eq!(actions[ActionId(0)].velocity, Velocity::planar(0.2, 0.0));
        assert_eq!(actions[ActionId(1)].velocity, Velocity { linear_y: 0.1, ..Velocity::ZERO });
    }

    #[test]
    fn unusable_action_lists_are_refused() {
        assert!(assigned(&["forward"], &[]).is_err());
        assert!(assigned(&["left", "Left"], &[]).unwrap_err().problem.contains("twice"));
        assert!(assigned(&["left", "back"], &[]).unwrap_err().problem.contains("actions.back.linear_x"));
    }
}
