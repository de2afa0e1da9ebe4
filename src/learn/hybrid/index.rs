//! The stored views, filed by the leaves that their descriptors reach.
//! New views drop into the leaves that are there, so no tree is regrown for them.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::HybridSettings;
use super::marks::{Mark, Marker};
use crate::experience::{Experience, FrameId};
use crate::forest::{Forest, GrowError, Grower, Job, Recipe, Tree};
use crate::vision::Features;

/// The forest is grown on about this many descriptors or more, and the rest are dropped into its leaves.
const ENOUGH_ROWS: usize = 100_000;

/// The most descriptors read from one leaf. Only a crowd of equal descriptors makes a leaf so large.
const MOST_PER_LEAF: usize = 256;

/// The descriptors in each leaf of one tree.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Shelf {
    /// Where each node's members begin, and then where the last one's end.
    starts: Vec<u32>,
    members: Vec<u32>,
}

impl Shelf {
    fn leaf(&self, node: u32) -> &[u32] {
        &self.members[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }

    /// This shelf with more descriptors, numbered on from the last, in the given leaves.
    fn with(&self, leaves: &[u32]) -> Self {
        let mut added = vec![0; self.starts.len() - 1];
        leaves.iter().for_each(|&leaf| added[leaf as usize] += 1);
        let mut members = Vec::with_capacity(self.members.len() + leaves.len());
        let mut starts = Vec::with_capacity(self.starts.len());
        let mut free = Vec::with_capacity(added.len());
        for (node, added) in (0..).zip(added) {
            starts.push(members.len() as u32);
            members.extend_from_slice(self.leaf(node));
            free.push(members.len());
            members.resize(members.len() + added, 0);
        }
        starts.push(members.len() as u32);
        for (number, &leaf) in (self.members.len() as u32..).zip(leaves) {
            members[free[leaf as usize]] = number;
            free[leaf as usize] += 1;
        }
        Self { starts, members }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Index {
    width: usize,
    forest: Arc<Forest>,
    marker: Marker,
    shelves: Vec<Shelf>,
    /// Each stored descriptor, and its view.
    marks: Vec<(Mark, u32)>,
    /// How many descriptors each view has.
    sizes: Vec<u32>,
}

impl Index {
    /// An empty index whose forest suits `frames`. A random target for each makes the trees tell frames apart.
    pub fn grow(
        experience: &Experience,
        frames: &[FrameId],
        settings: &HybridSettings,
        seed: u64,
        grower: &dyn Grower,
    ) -> Result<Self, GrowError> {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let features: Vec<&Features> = frames.iter().map(|&frame| experience.frame(frame)).collect();
        let rows: usize = features.iter().map(|frame| frame.len()).sum();
        let stride = (rows / ENOUGH_ROWS).clamp(1, (settings.leaf_size / 8).max(1));
        let mut targets = vec![None; experience.frames().len()];
        for frame in frames.iter().step_by(stride) {
            targets[frame.0] = Some(rng.random());
        }
        let recipe = Recipe { trees: settings.trees, min_split: settings.leaf_size / stride, seed };
        let width = experience.descriptor_width();
        let forest = grower.grow(&[Job { frames: experience.frames(), targets, recipe }])?.remove(0);
        let empty = |tree: &Tree| Shelf { starts: vec![0; tree.node_count() + 1], members: Vec::new() };
        let shelves = forest.trees().iter().map(empty).collect();
        let marker = Marker::fit(&features, width, &mut rng);
        Ok(Self { width, forest: Arc::new(forest), marker, shelves, marks: Vec::new(), sizes: Vec::new() })
    }

    /// This index with more views, numbered on from the last.
    pub fn with(&self, views: &[&Features]) -> Self {
        let file = |(tree, shelf): (&Tree, &Shelf)| {
            shelf.with(&views.iter().flat_map(|view| tree.leaves(view.descriptors(), self.width)).collect::<Vec<_>>())
        };
        let shelves = self.forest.trees().par_iter().zip(&self.shelves).map(file).collect();
        let mut marks = Vec::with_capacity(self.marks.len() + views.iter().map(|view| view.len()).sum::<usize>());
        marks.extend_from_slice(&self.marks);
        for (number, view) in (self.sizes.len() as u32..).zip(views) {
            marks.extend(self.marker.marks(view).into_iter().map(|mark| (mark, number)));
        }
        let sizes = self.sizes.iter().copied().chain(views.iter().map(|view| view.len() as u32)).collect();
        Self { width: self.width, forest: self.forest.clone(), marker: self.marker.clone(), shelves, marks, sizes }
    }

    pub fn view_count(&self) -> usize {
        self.sizes.len()
    }

    pub fn is_valid(&self, width: usize) -> bool {
        let fits = |(tree, shelf): (&Tree, &Shelf)| {
            shelf.starts.len() == tree.node_count() + 1
                && shelf.starts.is_sorted()
                && shelf.starts.last().is_some_and(|&end| end as usize == shelf.members.len())
                && shelf.members.iter().all(|&member| (member as usize) < self.marks.len())
        };
        self.width == width
            && self.forest.is_valid(width)
            && self.marker.is_valid(width)
            && self.shelves.len() == self.forest.trees().len()
            && self.forest.trees().iter().zip(&self.shelves).all(fits)
            && self.marks.iter().all(|&(_, view)| (view as usize) < self.sizes.len())
    }

    /// How many descriptors a view has.
    pub fn size(&self, view: u32) -> u32 {
        self.sizes[view as usize]
    }

    /// Shows `visit` each feature in turn, with the stored features that share a leaf with it and their views.
    pub fn for_each_feature(&self, features: &Features, mut visit: impl FnMut(Mark, &[(Mark, u32)])) {
        let leaves: Vec<Vec<u32>> =
            self.forest.trees().iter().map(|tree| tree.leaves(features.descriptors(), self.width)).collect();
        // Each loop only loads, so that the processor can wait for many cache misses at once.
        let shelved = |feature: usize| self.shelves.iter().zip(&leaves).map(move |(shelf, of)| shelf.leaf(of[feature]));
        let crowds: Vec<&[u32]> = (0..features.len()).flat_map(shelved).collect();
        let (mut members, mut mates) = (Vec::new(), Vec::new());
        for (mark, crowds) in self.marker.marks(features).into_iter().zip(crowds.chunks(self.shelves.len())) {
            members.clear();
            crowds
                .iter()
                .for_each(|crowd| members.extend_from_slice(&crowd[crowd.len().saturating_sub(MOST_PER_LEAF)..]));
            mates.clear();
            mates.extend(members.iter().map(|&member: &u32| self.marks[member as usize]));
            visit(mark, &mates);
        }
    }
}
