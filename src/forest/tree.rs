//! One regression tree as a flat array of eight-byte nodes, and the descent of many rows at once.

use std::hint::select_unpredictable;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use crate::core::simd::prefetch;

/// Rows that descend a tree together: few enough to stay in the nearest cache.
pub(super) const BATCH: usize = 1 << u8::BITS;
/// Rows go down in step, in groups of one of these sizes.
const NARROW: usize = 8;
const WIDE: usize = 32;
/// A group goes down so many levels at first, and then so many at a time. Few rows reach a leaf any sooner.
const STRIDES: [usize; 2] = [16, 6];
/// Rows are fetched this many groups before they are needed, unless they are so wide that most bytes are never tested.
const GROUPS_AHEAD: usize = 3;
const WIDEST_FETCHED: usize = 256;
const CACHE_LINE: usize = 64;

/// A test `row[column] >= threshold`, or a leaf. No test has a threshold of zero, so that marks a leaf.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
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

/// The root comes first, and children come after their parent. The descent relies on that, so it is checked on reading.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Node>")]
pub struct Tree {
    nodes: Vec<Node>,
    /// Of the narrowest row that it can test.
    #[serde(skip)]
    width: usize,
}

impl TryFrom<Vec<Node>> for Tree {
    type Error = &'static str;

    fn try_from(nodes: Vec<Node>) -> Result<Self, Self::Error> {
        let is_sound = |(at, node): (usize, &Node)| match node.is_leaf() {
            true => f32::from_bits(node.payload).is_finite(),
            false => (at + 1..nodes.len() - 1).contains(&(node.payload as usize)),
        };
        let last_column = nodes.iter().map(|node| node.column).max().filter(|_| nodes.iter().enumerate().all(is_sound));
        Ok(Self { width: usize::from(last_column.ok_or("a tree does not lead every row to a number")?) + 1, nodes })
    }
}

impl Tree {
    /// Every leaf's number is below this.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Whether rows of `width` bytes have every column that it tests.
    pub fn is_valid(&self, width: usize) -> bool {
        self.width <= width
    }

    /// The mean target of the rows that a leaf was grown from.
    pub fn output(&self, leaf: u32) -> f32 {
        f32::from_bits(self.nodes[leaf as usize].payload)
    }

    /// The leaf that each row reaches.
    pub fn leaves(&self, rows: ArrayView2<u8>) -> Vec<u32> {
        let mut all = Vec::with_capacity(rows.nrows());
        self.visit_leaves(rows, |leaves| all.extend_from_slice(leaves));
        all
    }

    /// Likewise, a batch at a time, while those leaves are still in the cache.
    pub(super) fn visit_leaves(&self, rows: ArrayView2<u8>, mut visit: impl FnMut(&[u32])) {
        let (packed, width) = (rows.as_standard_layout(), rows.ncols());
        // Many rows bring the tree into the cache, and then a group that fits in registers is quickest. One frame's rows
        // find it in memory, and a wide group waits for more nodes at once.
        let is_cold = (NARROW + 1..size_of_val(&self.nodes[..]) / CACHE_LINE).contains(&rows.nrows());
        let descend = if is_cold { Self::descend::<WIDE> } else { Self::descend::<NARROW> };
        for batch in packed.as_slice().expect("the standard layout is one slice").chunks(BATCH * width) {
            visit(&descend(self, batch, width)[..batch.len() / width]);
        }
    }

    /// Rows that have reached their leaves drop out, and the rest go round again.
    fn descend<const GROUP: usize>(&self, rows: &[u8], width: usize) -> [u32; BATCH] {
        assert!(self.is_valid(width), "the rows are narrower than those that the tree was grown from");
        let (mut leaves, mut count, mut is_first) = ([0; BATCH], rows.len() / width, true);
        let mut descending: [u8; BATCH] = std::array::from_fn(|row| row as u8);
        let fetched = if width <= WIDEST_FETCHED { GROUP * width } else { 0 };
        while count > 0 {
            let (filled, last) = (count.next_multiple_of(GROUP), descending[count - 1]);
            descending[count..filled].fill(last);
            for (ahead, group) in (GROUPS_AHEAD..).zip(descending[..filled].as_chunks::<GROUP>().0) {
                let own = group.map(|row| rows.as_ptr().wrapping_add(usize::from(row) * width));
                let mut places = group.map(|row| leaves[usize::from(row)]);
                if is_first {
                    (0..fetched / CACHE_LINE).for_each(|line| prefetch(rows, ahead * fetched + line * CACHE_LINE));
                }
                for _ in 0..STRIDES[usize::from(!is_first)] {
                    for (row, at) in own.iter().zip(&mut places) {
                        // SAFETY: each row is a whole one. `try_from` found the root and every child among the nodes,
                        // and no column past `self.width`. Checking those again would double the instructions.
                        let (node, byte) = unsafe {
                            let node = self.nodes.get_unchecked(*at as usize);
                            (node, *row.add(node.column.into()))
                        };
                        let child = node.payload.wrapping_add((byte >= node.threshold).into());
                        // With no branch to mispredict, a row that has reached its leaf stays there.
                        *at = select_unpredictable(node.is_leaf(), *at, child);
                        prefetch(&self.nodes, *at as usize);
                    }
                }
                for (&row, at) in group.iter().zip(places) {
                    leaves[usize::from(row)] = at;
                }
            }
            let mut kept = 0;
            for place in 0..count {
                let row = descending[place];
                descending[kept] = row;
                kept += usize::from(!self.nodes[leaves[usize::from(row)] as usize].is_leaf());
            }
            (count, is_first) = (kept, false);
        }
        leaves
    }
}
