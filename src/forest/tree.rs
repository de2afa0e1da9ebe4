//! One regression tree as a flat array of eight-byte nodes, and the descent of many rows at once.

use std::hint::{black_box, select_unpredictable};

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use crate::core::simd::prefetch;

/// Rows that descend a tree together: few enough to stay in the nearest cache.
pub(super) const BATCH: usize = 256;
/// Once some may have reached their leaves, they go down this many levels at a time.
const STRIDE: u32 = 6;
/// The descents of this many rows fit in the registers.
const GROUP: usize = 8;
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
        assert!(self.is_valid(width), "the rows are narrower than those that the tree was grown from");
        // Many rows need most of the nodes, and memory gives those far more quickly in order.
        let lines = self.nodes.iter().step_by(CACHE_LINE / size_of::<Node>());
        let is_cached = rows.nrows() >= lines.len();
        if is_cached {
            black_box(lines.fold(0, |bits, node| bits | node.payload));
        }
        for batch in packed.as_slice().expect("the standard layout is one slice").chunks(BATCH * width) {
            visit(&self.descend(batch, width, is_cached)[..batch.len() / width]);
        }
    }

    /// Rows that have reached their leaves drop out, and the rest go round again. In a cached tree they go group by
    /// group. Otherwise they go all together, and so wait for memory together.
    fn descend(&self, rows: &[u8], width: usize, is_cached: bool) -> [u32; BATCH] {
        let start = |row: usize| Descent { row: row as u32, bytes: rows.as_ptr().wrapping_add(row * width), at: 0 };
        let (mut descents, mut leaves) = (std::array::from_fn::<_, BATCH, _>(start), [0; BATCH]);
        // Random tests are uneven, so few rows reach a leaf until well below the depth of a balanced tree.
        let (mut count, mut levels) = (rows.len() / width, 1 + 4 * self.nodes.len().ilog2() / 3);
        let mut fetched = if width <= WIDEST_FETCHED { GROUP * width } else { 0 };
        while count > 0 {
            let (grouped, rest) = descents[..count].split_at_mut(if is_cached { count - count % GROUP } else { 0 });
            for (ahead, group) in (GROUPS_AHEAD..).zip(grouped.as_chunks_mut::<GROUP>().0) {
                (0..fetched / CACHE_LINE).for_each(|line| prefetch(rows, ahead * fetched + line * CACHE_LINE));
                self.go_down(group, levels);
            }
            self.go_down(rest, levels);
            let mut kept = 0;
            for place in 0..count {
                let descent = descents[place];
                (descents[kept], leaves[descent.row as usize]) = (descent, descent.at);
                kept += usize::from(!self.nodes[descent.at as usize].is_leaf());
            }
            (count, levels, fetched) = (kept, STRIDE, 0);
        }
        leaves
    }

    #[inline(always)]
    fn go_down(&self, descents: &mut [Descent], levels: u32) {
        for _ in 0..levels {
            for Descent { bytes, at, .. } in &mut *descents {
                // SAFETY: each row is a whole one. `try_from` found the root and every child among the nodes, and no
                // column past `self.width`. Checking those again would double the instructions.
                let (node, byte) = unsafe {
                    let node = self.nodes.get_unchecked(*at as usize);
                    (node, *bytes.add(node.column.into()))
                };
                let child = node.payload.wrapping_add((byte >= node.threshold).into());
                // With no branch to mispredict, a row that has reached its leaf stays there.
                *at = select_unpredictable(node.is_leaf(), *at, child);
                prefetch(&self.nodes, *at as usize);
            }
        }
    }
}

/// A row of a batch, and the node that it has come to.
#[derive(Clone, Copy)]
struct Descent {
    row: u32,
    bytes: *const u8,
    at: u32,
}
