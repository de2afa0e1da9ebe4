//! What RLVC learns: a tree of tests on features, and the action values of each visual class.

use std::any::Any;

use serde::{Deserialize, Serialize};

use crate::core::ActionId;
use crate::learn::{Algorithm, Assessment, Evidence, ValueFunction};
use crate::vision::Features;
use crate::vision::matching::nearest;

/// A node of the tree. The root is the first, and a node comes before its children.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Node<Feature = Vec<u8>> {
    Test { feature: Feature, present: usize, absent: usize },
    Leaf { class: usize },
}

impl<Feature> Node<Feature> {
    pub(super) fn classify(nodes: &[Self], mut shows: impl FnMut(&Feature) -> bool) -> usize {
        let mut at = 0;
        loop {
            match &nodes[at] {
                Self::Test { feature, present, absent } => at = if shows(feature) { *present } else { *absent },
                Self::Leaf { class } => return *class,
            }
        }
    }
}

/// A visual class. Several leaves may share one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Class {
    /// For each action, its value and how many interactions that rests on.
    pub values: Vec<f64>,
    pub tries: Vec<u32>,
}

impl Class {
    pub fn best(&self) -> ActionId {
        Assessment { values: self.values.clone(), ..Assessment::default() }.best()
    }

    pub fn interactions(&self) -> u64 {
        self.tries.iter().copied().map(u64::from).sum()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RlvcPolicy {
    pub(super) width: usize,
    pub(super) squared_radius: u32,
    pub(super) nodes: Vec<Node>,
    pub(super) classes: Vec<Class>,
    pub(super) mean_values: Vec<f64>,
}

impl RlvcPolicy {
    /// The tree of a policy, if RLVC made it.
    pub fn behind(policy: &dyn ValueFunction) -> Option<&Self> {
        (policy as &dyn Any).downcast_ref()
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn classes(&self) -> &[Class] {
        &self.classes
    }

    pub fn test_count(&self) -> usize {
        self.nodes.len() / 2
    }

    /// Which of `features` counts as `feature`, if any does.
    pub fn find(&self, feature: &[u8], features: &Features) -> Option<usize> {
        nearest(feature, features).filter(|near| near.squared_distance <= self.squared_radius).map(|near| near.index)
    }

    /// The class of a percept, and those of its features that the tests on the way found.
    fn classify(&self, features: &Features) -> (&Class, Vec<usize>) {
        let mut found = Vec::new();
        let class =
            Node::classify(&self.nodes, |feature| self.find(feature, features).map(|at| found.push(at)).is_some());
        (&self.classes[class], found)
    }
}

impl ValueFunction for RlvcPolicy {
    fn algorithm(&self) -> Algorithm {
        Algorithm::Rlvc
    }

    fn write(&self, out: &mut dyn std::io::Write) -> postcard::Result<()> {
        postcard::to_io(self, out).map(drop)
    }

    fn is_valid(&self, action_count: usize, descriptor_width: usize) -> bool {
        let are_values = |values: &[f64]| values.len() == action_count && values.iter().all(|value| value.is_finite());
        let mut has_parent = vec![false; self.nodes.len()];
        let mut adopt = |parent: usize, child: usize| {
            child > parent && has_parent.get_mut(child).is_some_and(|had| !std::mem::replace(had, true))
        };
        let is_tree = self.nodes.iter().enumerate().all(|(at, node)| match node {
            Node::Test { feature, present, absent } => {
                feature.len() == descriptor_width && adopt(at, *present) && adopt(at, *absent)
            }
            Node::Leaf { class } => *class < self.classes.len(),
        });
        is_tree
            && self.width == descriptor_width
            && !self.nodes.is_empty()
            && are_values(&self.mean_values)
            && self.classes.iter().all(|class| are_values(&class.values) && class.tries.len() == action_count)
    }

    fn assess(&self, features: &Features) -> Assessment {
        if features.is_empty() {
            return Assessment { values: self.mean_values.clone(), ..Assessment::default() };
        }
        let (class, _) = self.classify(features);
        let tries = class.tries.iter().copied().map(f64::from).collect();
        Assessment { values: class.values.clone(), tries: Some(tries), ..Assessment::default() }
    }

    fn explain(&self, features: &Features) -> Vec<Evidence> {
        let (class, found) = self.classify(features);
        found.into_iter().map(|feature| Evidence { feature, favours: class.best(), weight: 1.0 }).collect()
    }
}
