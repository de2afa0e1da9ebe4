//! The stored views, filed by the leaves that their descriptors reach.
//! New views drop into the leaves that are there, so no tree is regrown for them.

use std::hint::select_unpredictable;
use std::ops::Deref;
use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::marks::{Mark, Marker};
use super::settings::HybridSettings;
use super::shelves::{Entry, Pile, Shelf, Shelves};
use crate::core::simd::{accelerated, prefetch};
use crate::forest::{Forest, GrowError, Grower, Job, Recipe};
use crate::vision::Features;

/// The forest is grown on about this many descriptors or more, and the rest are dropped into its leaves.
const ENOUGH_ROWS: usize = 100_000;

/// The most descriptors read from one leaf. Only a crowd of equal descriptors makes a leaf so large.
const MOST_PER_LEAF: usize = 256;

/// A feature reads no further trees once it has this many mates. In such a crowd, each tree gives much the same ones.
const ENOUGH_MATES: usize = 512;
/// The pile is put away once it has this many descriptors, and at once while the shelves have fewer than the second.
const MOST_PILED: usize = 1 << 16;
const FEW_SHELVED: usize = 1 << 18;
/// So many views go down a tree together, while it is in the cache.
const PROBED_TOGETHER: usize = 64;
/// A feature is telling if at most so many of its view's first so many are like it.
const MOST_ALIKE: usize = 6;
const MOST_COMPARED: usize = 100;
/// A view's shift is told from features whose signatures differ in at most this many bits, if there are enough.
const SAME_BITS: u32 = 20;
const FEWEST_SHIFTS: usize = 5;

/// Marks lie all over memory, so each is asked for this many before it is needed.
const LOOK_AHEAD: usize = 48;
const MEMBERS_PER_LINE: usize = 64 / size_of::<u32>();

/// The stored features that are like a given one, with one number for each in every column.
pub struct Matches<'a> {
    pub views: &'a [u32],
    /// How many bits of the signatures differ.
    pub bits: &'a [u32],
    /// See [`Mark::shift`].
    pub shifts: &'a [u32],
    /// The share of its leaves' members that were read. It is small for a patch of bare wall.
    pub coverage: f32,
}

/// All that an index needs of a view, to file it or to look it up.
#[derive(Clone)]
pub struct Probe {
    marks: Vec<Mark>,
    /// By tree, and then by feature.
    leaves: Vec<Vec<u32>>,
}

impl Probe {
    pub fn features(&self) -> usize {
        self.marks.len()
    }

    /// Whether each feature has few like it in its own view. A patch of bare wall has many, and says nothing of the place.
    pub fn telling_features(&self) -> Vec<bool> {
        accelerated(
            #[inline(always)]
            || {
                let mut each = Vec::with_capacity(self.marks.len());
                for mark in &self.marks {
                    let mut alike = 0;
                    for other in self.marks.iter().take(MOST_COMPARED) {
                        alike += usize::from(mark.unlikeness(other) <= SAME_BITS);
                    }
                    each.push(alike <= MOST_ALIKE);
                }
                each
            },
        )
    }

    /// Keeps only so many features, the strongest.
    pub fn truncate(&mut self, most: usize) {
        self.marks = self.marks.iter().take(most).copied().collect();
        self.leaves.iter_mut().for_each(|leaves| *leaves = leaves.iter().take(most).copied().collect());
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Index {
    pub(super) width: usize,
    pub(super) forest: Arc<Forest>,
    pub(super) marker: Marker,
    pub(super) shelves: Arc<Shelves>,
    pub(super) pile: Arc<Pile>,
    /// How many descriptors each view has.
    pub(super) sizes: Vec<u32>,
}

impl Index {
    /// An empty index whose forest suits so many `views`, which have so many `rows` of descriptors in all. A random target
    /// for each makes the trees tell views apart.
    pub fn grow(
        (views, rows): (usize, usize),
        view: impl Fn(usize) -> Arc<Features> + Sync + Send,
        settings: &HybridSettings,
        seed: u64,
        grower: &dyn Grower,
    ) -> Result<Self, GrowError> {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let stride = (rows / ENOUGH_ROWS).clamp(1, (settings.leaf_size / 8).max(1));
        let frames: Vec<_> = (0..views).into_par_iter().step_by(stride).map(view).collect();
        let targets = frames.iter().map(|_| Some(rng.random())).collect();
        let recipe = Recipe { trees: settings.trees, min_split: settings.leaf_size / stride, seed };
        let forest = Arc::new(grower.grow(&[Job { frames: &frames, targets, recipe }])?.remove(0));
        let by_tree = forest.trees().iter().map(|tree| Shelf::empty(tree.node_count())).collect();
        let (shelves, pile) =
            (Arc::new(Shelves { by_tree, entries: Vec::new() }), Arc::new(Pile::empty(settings.trees)));
        let width = frames.first().map_or(1, |frame| frame.width());
        Ok(Self { width, forest, marker: Marker::fit(&frames, width, &mut rng), shelves, pile, sizes: Vec::new() })
    }

    pub fn probe(&self, features: &Features) -> Probe {
        self.probes_together(&[features]).remove(0)
    }

    fn probes_together(&self, views: &[impl Deref<Target = Features>]) -> Vec<Probe> {
        let mut probes =
            Vec::from_iter(views.iter().map(|view| Probe { marks: self.marker.marks(view), leaves: Vec::new() }));
        for tree in self.forest.trees() {
            probes.iter_mut().zip(views).for_each(|(probe, view)| probe.leaves.push(tree.leaves(view.matrix())));
        }
        probes
    }

    /// Of many views, on the current rayon pool. Only a few are read at a time.
    pub fn probes<T: Sync>(&self, views: &[T], read: impl Fn(&T) -> Arc<Features> + Sync) -> Vec<Probe> {
        let together = |views: &[T]| self.probes_together(&Vec::from_iter(views.iter().map(&read)));
        views.par_chunks(PROBED_TOGETHER).flat_map_iter(together).collect()
    }

    /// This index with more views, numbered on from the last.
    pub fn with(&self, views: &[Probe]) -> Self {
        let piled = self.pile.entries.len() + views.iter().map(Probe::features).sum::<usize>();
        self.filing(views, piled > MOST_PILED)
    }

    /// For one that was made [briefly](Self::briefly_with), and is kept after all.
    pub fn tidied(self) -> Self {
        if self.pile.entries.len() > MOST_PILED { self.filing(&[], true) } else { self }
    }

    /// As [`Self::with`], for one that may soon be dropped, and is not worth copying the shelves for.
    pub fn briefly_with(&self, views: &[Probe]) -> Self {
        self.filing(views, false)
    }

    fn filing(&self, views: &[Probe], shelve: bool) -> Self {
        let numbered = (self.sizes.len() as u32..).zip(views);
        let entries = numbered.flat_map(|(view, probe)| probe.marks.iter().map(move |&mark| Entry { mark, view }));
        let leaves = |tree: usize| views.iter().flat_map(move |view| &view.leaves[tree]).copied();
        let mut index = self.clone();
        index.sizes.extend(views.iter().map(|view| view.features() as u32));
        if shelve || self.shelves.entries.len() < FEW_SHELVED {
            index.shelves = Arc::new(self.shelves.with(&self.pile, entries, leaves));
            index.pile = Arc::new(Pile::empty(self.pile.by_tree.len()));
        } else {
            index.pile = Arc::new(self.pile.with(&self.shelves, entries, leaves));
        }
        index
    }

    pub fn view_count(&self) -> usize {
        self.sizes.len()
    }

    pub fn descriptor_count(&self) -> usize {
        self.shelves.entries.len() + self.pile.entries.len()
    }

    pub fn is_valid(&self, width: usize) -> bool {
        self.width == width
            && self.forest.is_valid(width)
            && self.marker.is_valid(width)
            && self.shelves.is_valid(self.forest.trees().iter().map(|tree| tree.node_count()))
            && self.pile.is_valid(&self.shelves)
            && self
                .shelves
                .entries
                .iter()
                .chain(&self.pile.entries)
                .all(|entry| (entry.view as usize) < self.sizes.len())
    }

    /// How many descriptors a view has.
    pub fn size(&self, view: u32) -> u32 {
        self.sizes[view as usize]
    }

    pub fn marks_of(&self, features: &Features) -> Vec<Mark> {
        self.marker.marks(features)
    }

    /// How far to the right the scene lies among `marks`, beside where a stored view has it. `None` if few match.
    pub fn sideways(&self, marks: &[Mark], view: u32) -> Option<f64> {
        let is_piled = self.pile.entries.first().is_some_and(|first| first.view <= view);
        let stored = if is_piled { &self.pile.entries } else { &self.shelves.entries };
        let stored = &stored[stored.partition_point(|entry| entry.view < view)..];
        let stored = &stored[..stored.partition_point(|entry| entry.view <= view)];
        let shifts = accelerated(
            #[inline(always)]
            || {
                let mut shifts = Vec::new();
                for mark in marks {
                    let mut nearest = (SAME_BITS + 1, i32::MIN);
                    for mate in stored {
                        let bits = mark.unlikeness(&mate.mark);
                        // Few come this near, so the branch is foreseen.
                        if bits <= nearest.0 {
                            nearest = nearest.min((bits, mark.right_of(&mate.mark)));
                        }
                    }
                    shifts.extend((nearest.0 <= SAME_BITS).then_some(nearest.1));
                }
                shifts.sort_unstable();
                shifts
            },
        );
        let middle = &shifts[shifts.len() / 3..shifts.len() - shifts.len() / 3];
        (shifts.len() >= FEWEST_SHIFTS).then(|| f64::from(middle.iter().sum::<i32>()) / middle.len() as f64)
    }

    /// Shows `visit` each feature's matches in turn: the stored features that share a leaf with it, and whose
    /// signatures differ from its own in fewer than `bits_limit` bits.
    pub fn for_each_feature(&self, probe: &Probe, bits_limit: u32, mut visit: impl FnMut(Matches)) {
        let (members, spans) = self.leaf_mates(probe);
        let (shelved, piled) = (&self.shelves.entries[..], &self.pile.entries[..]);
        let [mut views, mut bits, mut shifts] = [(); 3].map(|()| vec![0; ENOUGH_MATES + 2 * MOST_PER_LEAF]);
        let mut start = 0;
        for (mark, (end, coverage)) in probe.marks.iter().zip(spans) {
            let (own, ahead) = (&members[start..end], &members[start + LOOK_AHEAD..]);
            let [views, bits, shifts] = [&mut views, &mut bits, &mut shifts].map(|column| &mut column[..own.len()]);
            let count = accelerated(
                #[inline(always)]
                || {
                    // Written without branches, since whether a mate matches cannot be predicted.
                    let mut count = 0;
                    for (&member, &ahead) in own.iter().zip(ahead) {
                        prefetch(shelved, ahead as usize);
                        let member = member as usize;
                        let (entries, first) =
                            select_unpredictable(member < shelved.len(), (shelved, 0), (piled, shelved.len()));
                        let Entry { mark: mate, view } = &entries[member - first];
                        let unlikeness = mark.unlikeness(mate);
                        (views[count], bits[count], shifts[count]) = (*view, unlikeness, mate.place());
                        count += usize::from(unlikeness < bits_limit);
                    }
                    // A loop of its own, so that it vectorises.
                    for place in &mut shifts[..count] {
                        *place = mark.shift(*place);
                    }
                    count
                },
            );
            visit(Matches { views: &views[..count], bits: &bits[..count], shifts: &shifts[..count], coverage });
            start = end;
        }
    }

    /// The members of every leaf that each feature reaches, then [`LOOK_AHEAD`] zeros; and for each feature, where
    /// its members end and their [`Matches::coverage`].
    fn leaf_mates(&self, probe: &Probe) -> (Vec<u32>, Vec<(usize, f32)>) {
        let mut crowds = vec![[&[][..]; 2]; probe.features() * probe.leaves.len()];
        // Each loop only loads, so that the processor can wait for many cache misses at once.
        for (tree, leaves) in probe.leaves.iter().enumerate() {
            let (shelf, heap) = (&self.shelves.by_tree[tree], &self.pile.by_tree[tree]);
            crowds.chunks_mut(probe.leaves.len()).zip(leaves).for_each(|(own, &leaf)| own[tree][0] = shelf.leaf(leaf));
            crowds.chunks_mut(probe.leaves.len()).zip(leaves).for_each(|(own, &leaf)| own[tree][1] = heap.leaf(leaf));
        }
        let read = |crowd: &&[u32]| crowd.len().min(MOST_PER_LEAF);
        let mut members = Vec::with_capacity(LOOK_AHEAD + crowds.as_flattened().iter().map(read).sum::<usize>());
        let mut spans = Vec::with_capacity(probe.features());
        let mut by_feature = crowds.chunks(probe.leaves.len()).peekable();
        while let Some(crowds) = by_feature.next() {
            for [next, _] in by_feature.peek().copied().unwrap_or_default() {
                (0..read(next)).step_by(MEMBERS_PER_LINE).for_each(|place| prefetch(next, place));
            }
            let (start, mut all) = (members.len(), 0);
            for leaf in crowds {
                if members.len() - start >= ENOUGH_MATES {
                    break;
                }
                let count = leaf[0].len() + leaf[1].len();
                match count.div_ceil(MOST_PER_LEAF) {
                    0 | 1 => leaf.iter().for_each(|part| members.extend_from_slice(part)),
                    // An even sample, and another for each feature, so that no few views stand for the whole crowd.
                    stride => leaf
                        .iter()
                        .for_each(|part| members.extend(part.iter().skip(spans.len() % stride).step_by(stride))),
                }
                all += count;
            }
            spans.push((members.len(), (members.len() - start) as f32 / all.max(1) as f32));
        }
        members.extend([0; LOOK_AHEAD]);
        (members, spans)
    }
}
