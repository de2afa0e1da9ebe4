//! Which stored descriptors lie in each leaf of each tree.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::marks::Mark;
use crate::core::bulk;

/// A stored descriptor.
#[derive(Clone, Copy, Debug, Deserialize, Pod, Zeroable)]
#[repr(C)]
pub struct Entry {
    pub mark: Mark,
    pub view: u32,
}

/// Of one tree.
#[derive(Debug, Serialize, Deserialize)]
pub struct Shelf {
    /// Where each node's members begin, and then where the last one's end.
    #[serde(with = "bulk")]
    pub starts: Vec<u32>,
    #[serde(with = "bulk")]
    pub members: Vec<u32>,
}

impl Shelf {
    pub fn empty(nodes: usize) -> Self {
        Self { starts: vec![0; nodes + 1], members: Vec::new() }
    }

    pub fn leaf(&self, node: u32) -> &[u32] {
        &self.members[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }

    /// This shelf with more members, each after its leaf.
    fn with(&self, more: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut added = vec![0; self.starts.len() - 1];
        more.clone().for_each(|(leaf, _)| added[leaf as usize] += 1);
        let mut members = Vec::with_capacity(self.members.len() + added.iter().sum::<usize>());
        let (mut starts, mut free) = (Vec::with_capacity(self.starts.len()), Vec::with_capacity(added.len()));
        for (node, added) in (0..).zip(added) {
            starts.push(members.len() as u32);
            members.extend_from_slice(self.leaf(node));
            free.push(members.len());
            members.resize(members.len() + added, 0);
        }
        starts.push(members.len() as u32);
        for (leaf, member) in more {
            members[free[leaf as usize]] = member;
            free[leaf as usize] += 1;
        }
        Self { starts, members }
    }
}

/// Most of the descriptors. They are quick to look up, but adding to them copies them all.
#[derive(Debug, Serialize, Deserialize)]
pub struct Shelves {
    pub by_tree: Vec<Shelf>,
    #[serde(with = "bulk")]
    pub entries: Vec<Entry>,
}

impl Shelves {
    /// These with the pile put away, and then `more`, whose leaves are given for each tree.
    pub fn with<L: Iterator<Item = u32> + Clone>(
        &self,
        pile: &Pile,
        more: impl Iterator<Item = Entry>,
        leaves: impl Fn(usize) -> L + Sync,
    ) -> Self {
        let first = (self.entries.len() + pile.entries.len()) as u32;
        let file =
            |(tree, (shelf, heap)): (usize, (&Shelf, &Heap))| shelf.with(heap.pairs().chain(leaves(tree).zip(first..)));
        let by_tree = self.by_tree.par_iter().zip(&pile.by_tree).enumerate().map(file).collect();
        let mut entries = Vec::with_capacity(first as usize + leaves(0).count());
        entries.extend(self.entries.iter().chain(&pile.entries).copied().chain(more));
        Self { by_tree, entries }
    }

    pub fn is_valid(&self, nodes: impl ExactSizeIterator<Item = usize>) -> bool {
        let fits = |(shelf, nodes): (&Shelf, usize)| {
            shelf.starts.len() == nodes + 1
                && shelf.starts.is_sorted()
                && shelf.starts.last().is_some_and(|&end| end as usize == shelf.members.len())
                && shelf.members.iter().copied().max().is_none_or(|last| (last as usize) < self.entries.len())
        };
        self.by_tree.len() == nodes.len() && self.by_tree.iter().zip(nodes).all(fits)
    }
}

/// Of one tree: leaves in rising order, and the member in each.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<(u32, u32)>", into = "Vec<(u32, u32)>")]
pub struct Heap {
    leaves: Vec<u32>,
    members: Vec<u32>,
    /// Where the leaves begin that have each value of their upper bits. There are about as many values as leaves.
    directory: Vec<u32>,
    lower_bits: u32,
}

impl From<Vec<(u32, u32)>> for Heap {
    fn from(mut pairs: Vec<(u32, u32)>) -> Self {
        // This sort only merges what is in order already.
        pairs.sort_by_key(|(leaf, _)| *leaf);
        let (leaves, members): (Vec<u32>, _) = pairs.into_iter().unzip();
        let lower_bits = leaves.last().map_or(0, |last| (last / leaves.len() as u32).max(1).ilog2());
        let mut directory = Vec::new();
        (0..).zip(&leaves).for_each(|(at, leaf)| directory.resize((leaf >> lower_bits) as usize + 1, at));
        Self { leaves, members, directory, lower_bits }
    }
}

impl From<Heap> for Vec<(u32, u32)> {
    fn from(heap: Heap) -> Self {
        heap.pairs().collect()
    }
}

impl Heap {
    pub fn leaf(&self, node: u32) -> &[u32] {
        let Some(&near) = self.directory.get((node >> self.lower_bits) as usize) else { return &[] };
        let start = near as usize + self.leaves[near as usize..].iter().take_while(|&&leaf| leaf < node).count();
        &self.members[start..][..self.leaves[start..].iter().take_while(|&&leaf| leaf == node).count()]
    }

    fn pairs(&self) -> impl Iterator<Item = (u32, u32)> + Clone {
        self.leaves.iter().copied().zip(self.members.iter().copied())
    }
}

/// The latest descriptors, numbered on from the shelves'. Adding to them costs the same however many are shelved.
#[derive(Debug, Serialize, Deserialize)]
pub struct Pile {
    pub by_tree: Vec<Heap>,
    #[serde(with = "bulk")]
    pub entries: Vec<Entry>,
}

impl Pile {
    pub fn empty(trees: usize) -> Self {
        Self { by_tree: vec![Heap::default(); trees], entries: Vec::new() }
    }

    /// See [`Shelves::with`].
    pub fn with<L: Iterator<Item = u32>>(
        &self,
        shelves: &Shelves,
        more: impl Iterator<Item = Entry>,
        leaves: impl Fn(usize) -> L + Sync,
    ) -> Self {
        let first = (shelves.entries.len() + self.entries.len()) as u32;
        let heaped =
            |(tree, heap): (usize, &Heap)| Vec::from_iter(heap.pairs().chain(leaves(tree).zip(first..))).into();
        let by_tree = self.by_tree.par_iter().enumerate().map(heaped).collect();
        Self { by_tree, entries: self.entries.iter().copied().chain(more).collect() }
    }

    pub fn is_valid(&self, shelves: &Shelves) -> bool {
        let fits = |(heap, shelf): (&Heap, &Shelf)| {
            let is_known = |(leaf, member): (u32, u32)| {
                (leaf as usize + 1) < shelf.starts.len()
                    && (member as usize) < shelves.entries.len() + self.entries.len()
            };
            heap.pairs().all(is_known)
        };
        self.by_tree.len() == shelves.by_tree.len() && self.by_tree.iter().zip(&shelves.by_tree).all(fits)
    }
}
