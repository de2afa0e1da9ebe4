//! One regression tree as a flat array of eight-byte nodes, and the descent of many rows at once.

use serde::{Deserialize, Serialize};

/// A test `row[column] >= threshold`, or a leaf. No test has a threshold of zero, so that marks a leaf.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Node {
    column: u16,
    threshold: u8,
    /// A test's child for rows that fail it, which the other child follows; or the bits of a leaf's output.
    payload: u32,
}

impl Node {
    pub fn test(column: usize, threshold: u8, children: usize) -> Self {
        Self { column: column as u16, threshold, payload: children as u32 }
    }

    pub fn leaf(output: f32) -> Self {
        Self { column: 0, threshold: 0, payload: output.to_bits() }
    }

    fn is_leaf(self) -> bool {
        self.threshold == 0
    }
}

/// The root comes first, and children come after their parent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tree(pub(super) Vec<Node>);

impl Tree {
    /// Every leaf's number is below this.
    pub fn node_count(&self) -> usize {
        self.0.len()
    }

    /// Whether every row of `width` bytes reaches a leaf with a finite output.
    pub fn is_valid(&self, width: usize) -> bool {
        let sound = |(at, node): (usize, &Node)| {
            let leads_on = (at + 1..self.0.len() - 1).contains(&(node.payload as usize));
            usize::from(node.column) < width
                && if node.is_leaf() { f32::from_bits(node.payload).is_finite() } else { leads_on }
        };
        !self.0.is_empty() && self.0.iter().enumerate().all(sound)
    }

    /// The mean target of the rows that a leaf was grown from.
    pub fn output(&self, leaf: u32) -> f32 {
        f32::from_bits(self.0[leaf as usize].payload)
    }

    /// The leaf that each row of `width` bytes reaches.
    ///
    /// All rows descend one level before any descends the next. The loop then has no branch to
    /// mispredict, and the processor waits for many nodes at once.
    pub fn leaves(&self, rows: &[u8], width: usize) -> Vec<u32> {
        let count = rows.len() / width;
        let mut leaves = vec![0; count];
        let mut descending: Vec<(u32, u32)> = (0..count as u32).map(|row| (row, 0)).collect();
        while !descending.is_empty() {
            let mut kept = 0;
            for place in 0..descending.len() {
                let (row, at) = descending[place];
                let node = self.0[at as usize];
                let passes = rows[row as usize * width + usize::from(node.column)] >= node.threshold;
                leaves[row as usize] = at;
                descending[kept] = (row, node.payload.wrapping_add(u32::from(passes)));
                kept += usize::from(!node.is_leaf());
            }
            descending.truncate(kept);
        }
        leaves
    }
}
