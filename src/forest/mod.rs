//! Regression Extra-Trees (Geurts, Ernst and Wehenkel) on rows of bytes.
//! Learners ask a [`Grower`] for forests, and never grow a tree themselves.

mod grow;
mod job;
mod kernels;
mod split;
#[cfg(test)]
mod tests;
mod tree;

use serde::{Deserialize, Serialize};

pub use job::{GrowError, Grower, Job, Recipe, Threads};
pub use tree::Tree;

/// Trees that answer with the mean of their votes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forest(Vec<Tree>);

impl FromIterator<Tree> for Forest {
    fn from_iter<I: IntoIterator<Item = Tree>>(trees: I) -> Self {
        Self(trees.into_iter().collect())
    }
}

impl Forest {
    pub fn trees(&self) -> &[Tree] {
        &self.0
    }

    /// Whether it is safe to use on rows of `width` bytes. Check any forest that was read from outside.
    pub fn is_valid(&self, width: usize) -> bool {
        !self.0.is_empty() && self.0.iter().all(|tree| tree.is_valid(width))
    }

    /// One prediction for each row of `width` bytes.
    pub fn predict(&self, rows: &[u8], width: usize) -> Vec<f64> {
        let mut predictions = vec![0.0; rows.len() / width];
        let share = 1.0 / self.0.len() as f64;
        // One tree at a time, because waiting for its nodes costs more than reading the rows again.
        for tree in &self.0 {
            for (prediction, leaf) in predictions.iter_mut().zip(tree.leaves(rows, width)) {
                *prediction += share * f64::from(tree.output(leaf));
            }
        }
        predictions
    }
}
