//! A small class tries each action only a few times, and its best action is then often the luckiest.
//! So each action's advantage in a class is drawn towards its advantage in the larger classes above it.

use super::mapped::Estimate;
use super::{Class, Node};

/// The classes of a policy. `estimates` go by class and then by action, and `weight` is how many interactions the
/// class above counts for.
pub fn shrunk_classes(nodes: &[Node<usize>], estimates: &[Vec<Estimate>], weight: f64) -> Vec<Class> {
    let actions = estimates.first().map_or(0, Vec::len);
    // For each node and action, the sum of the advantages of its interactions, and their number.
    let mut totals = vec![Vec::new(); nodes.len()];
    for (at, node) in nodes.iter().enumerate().rev() {
        totals[at] = match *node {
            Node::Leaf { class } => {
                let mean = mean_value(&estimates[class]);
                let tries = estimates[class].iter().map(|estimate| (estimate.value, f64::from(estimate.tries)));
                tries.map(|(value, tries)| (tries * (value - mean), tries)).collect()
            }
            Node::Test { present, absent, .. } => totals[present]
                .iter()
                .zip(&totals[absent])
                .map(|(a, b): (&(f64, f64), _)| (a.0 + b.0, a.1 + b.1))
                .collect(),
        };
    }
    let mut above = vec![vec![0.0; actions]; nodes.len()];
    let mut classes = vec![Class::default(); estimates.len()];
    for (at, node) in nodes.iter().enumerate() {
        let blend = |(&(sum, tries), above): (&(f64, f64), &f64)| (sum + weight * above) / (tries + weight).max(1e-9);
        let advantages: Vec<f64> = totals[at].iter().zip(&above[at]).map(blend).collect();
        match *node {
            Node::Leaf { class } => classes[class] = class_of(&estimates[class], &advantages),
            Node::Test { present, absent, .. } => (above[present], above[absent]) = (advantages.clone(), advantages),
        }
    }
    classes
}

fn mean_value(estimates: &[Estimate]) -> f64 {
    let tries: f64 = estimates.iter().map(|estimate| f64::from(estimate.tries)).sum();
    estimates.iter().map(|estimate| estimate.value * f64::from(estimate.tries)).sum::<f64>() / tries.max(1.0)
}

/// No value moves by more than its standard error, so values that have no noise stay exact.
fn class_of(estimates: &[Estimate], advantages: &[f64]) -> Class {
    let mean = mean_value(estimates);
    let shrunk = |(estimate, advantage): (&Estimate, &f64)| Estimate {
        value: (mean + advantage).max(estimate.value - estimate.error).min(estimate.value + estimate.error),
        ..*estimate
    };
    let estimates: Vec<Estimate> = estimates.iter().zip(advantages).map(shrunk).collect();
    Class { values: values_for_acting(&estimates), tries: estimates.iter().map(|estimate| estimate.tries).collect() }
}

/// An action that was never tried stays below the best one that was.
pub fn values_for_acting(estimates: &[Estimate]) -> Vec<f64> {
    let tried = estimates.iter().filter(|estimate| estimate.tries > 0);
    let best = tried.map(|estimate| estimate.value).reduce(f64::max).unwrap_or(0.0);
    let ceiling = best - 0.05 * best.abs().max(1e-3);
    estimates
        .iter()
        .map(|estimate| if estimate.tries > 0 { estimate.value } else { estimate.value.min(ceiling) })
        .collect()
}
