//! The pruning that the paper leaves to future work. Classes that choose the same action and have nearly the
//! same values are merged, and a test whose two answers lead to the same class is dropped.

use std::cmp::Reverse;

use super::{Class, Node};

/// The merged classes, and the one that each of `classes` became. No image changes its greedy action.
pub fn merge_alike(classes: Vec<Class>, tolerance: f64) -> (Vec<Class>, Vec<usize>) {
    let values = classes.iter().flat_map(|class| class.values.iter().copied());
    let reach = tolerance * (values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min));
    let mut best_known_first: Vec<usize> = (0..classes.len()).collect();
    best_known_first.sort_by_key(|&class| Reverse(classes[class].interactions()));

    let mut merged: Vec<Class> = Vec::new();
    let mut merged_into = vec![0; classes.len()];
    for index in best_known_first {
        let class = &classes[index];
        let alike = merged.iter().enumerate().filter(|(_, other)| other.best() == class.best());
        let nearest = alike.map(|(at, other)| (at, distance(class, other))).min_by(|a, b| a.1.total_cmp(&b.1));
        merged_into[index] = match nearest {
            Some((at, distance)) if distance <= reach => {
                absorb(&mut merged[at], class);
                at
            }
            _ => {
                merged.push(class.clone());
                merged.len() - 1
            }
        };
    }
    (merged, merged_into)
}

/// The root mean square difference in value, over the interactions of `class`.
fn distance(class: &Class, other: &Class) -> f64 {
    let gaps = class.values.iter().zip(&other.values).map(|(own, other)| own - other);
    let squares: f64 = gaps.zip(&class.tries).map(|(gap, &tries)| gap * gap * f64::from(tries)).sum();
    (squares / class.interactions().max(1) as f64).sqrt()
}

/// One weight serves every action, so that the action on which the two agree stays the best.
fn absorb(into: &mut Class, class: &Class) {
    let share = class.interactions() as f64 / (into.interactions() + class.interactions()).max(1) as f64;
    for (value, other) in into.values.iter_mut().zip(&class.values) {
        *value += share * (other - *value);
    }
    for (tries, other) in into.tries.iter_mut().zip(&class.tries) {
        *tries += other;
    }
}

/// The tree with its classes renamed by `merged_into`, less the tests that then make no difference.
pub fn needed_tests(nodes: &[Node<usize>], merged_into: &[usize], descriptor: impl Fn(usize) -> Vec<u8>) -> Vec<Node> {
    let mut only_class = vec![None; nodes.len()];
    for (at, node) in nodes.iter().enumerate().rev() {
        only_class[at] = match *node {
            Node::Leaf { class } => Some(merged_into[class]),
            Node::Test { present, absent, .. } => {
                only_class[present].filter(|_| only_class[present] == only_class[absent])
            }
        };
    }
    let (mut kept, mut pruned) = (vec![0], Vec::new());
    while let Some(&at) = kept.get(pruned.len()) {
        pruned.push(match (&nodes[at], only_class[at]) {
            (&Node::Test { feature, present, absent }, None) => {
                kept.extend([present, absent]);
                Node::Test { feature: descriptor(feature), present: kept.len() - 2, absent: kept.len() - 1 }
            }
            (_, class) => Node::Leaf { class: class.unwrap_or_default() },
        });
    }
    pruned
}
