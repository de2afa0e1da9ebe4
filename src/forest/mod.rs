//! Regression Extra-Trees (Geurts, Ernst and Wehenkel) on rows of bytes.
//! Learners ask a [`Grower`] for their large forests, so that other machines can grow them.

mod grow;
mod induction;
mod job;
mod kernel;
mod kernels;
mod split;
#[cfg(test)]
mod tests;
mod tree;

use ndarray::{Array1, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use grow::Recipe;
pub use job::{GrowError, Grower, Job, Threads};
pub use tree::Tree;

/// Trees that answer with the mean of their votes.
///
/// ```
/// use ndarray::array;
/// use visuomotor::forest::{Forest, Recipe};
///
/// let examples: [(&[u8], f32); 3] = [(&[10, 7], -1.0), (&[20, 7], -1.0), (&[200, 7], 3.0)];
/// let recipe = Recipe { trees: 4, min_split: 2, seed: 0 };
/// let forest = Forest::grow(&examples, recipe);
/// assert_eq!(forest.predict(array![[0, 0], [255, 0]].view()), array![-1.0, 3.0]);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forest(Vec<Tree>);

impl FromIterator<Tree> for Forest {
    fn from_iter<I: IntoIterator<Item = Tree>>(trees: I) -> Self {
        Self(trees.into_iter().collect())
    }
}

impl Forest {
    /// Grows its trees on the current rayon pool. It is for few rows: a [`Grower`] takes the forests that are costly.
    pub fn grow(examples: &[(&[u8], f32)], recipe: Recipe) -> Self {
        Self(
            (0..recipe.trees)
                .into_par_iter()
                .map(|index| Tree::grow(examples.iter().copied(), recipe, index))
                .collect(),
        )
    }

    pub fn trees(&self) -> &[Tree] {
        &self.0
    }

    /// Whether it is safe to use on rows of `width` bytes. Check any forest that was read from outside.
    pub fn is_valid(&self, width: usize) -> bool {
        !self.0.is_empty() && self.0.iter().all(|tree| tree.is_valid(width))
    }

    /// One prediction for each row.
    pub fn predict(&self, rows: ArrayView2<u8>) -> Array1<f64> {
        let mut predictions = vec![0.0; rows.nrows()];
        let share = 1.0 / self.0.len() as f64;
        // One tree at a time, because waiting for its nodes costs more than reading the rows again.
        for tree in &self.0 {
            let mut sums = predictions.chunks_mut(tree::BATCH);
            tree.visit_leaves(rows, |leaves| {
                for (sum, &leaf) in sums.next().unwrap_or_default().iter_mut().zip(leaves) {
                    *sum += share * f64::from(tree.output(leaf));
                }
            });
        }
        predictions.into()
    }
}
