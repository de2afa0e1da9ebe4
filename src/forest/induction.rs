//! The induction of one tree: Algorithm 2 of the V-API paper, with a stack in place of recursion.

use super::kernel::{Kernel, Sample};
use super::split::{Split, Splitter};
use super::tree::{Node, Tree};

/// Rows whose values are fetched before any is moved, so that their cache misses overlap.
const RUN: usize = 128;

/// A tree that is ready to be grown by any kernel.
pub(super) struct Induction<'a> {
    pub samples: Vec<Sample<'a>>,
    pub splitter: Splitter,
    pub min_split: usize,
}

impl Induction<'_> {
    /// Inlined, with all that it calls, so that it is compiled once for each instruction set.
    #[inline(always)]
    pub fn run(mut self, kernel: impl Kernel) -> Tree {
        let mut nodes = vec![Node::default()];
        let mut pending = vec![(0, self.samples.as_mut_slice())];
        let mut polled = Vec::new();
        while let Some((at, samples)) = pending.pop() {
            let mut split = None;
            if samples.len() >= self.min_split {
                self.splitter.poll(samples, &mut polled);
                // A poll can miss the few rows that differ, and then all of them are asked.
                for asked in [polled.as_mut_slice(), &mut *samples] {
                    if split.is_none() && !asked.is_empty() {
                        split = self.splitter.choose(kernel, asked);
                    }
                }
            }
            let Some(split) = split else {
                nodes[at] = Node::leaf(mean_target(samples));
                continue;
            };
            let children = nodes.len();
            nodes[at] = Node::test(split.column, split.threshold, children);
            nodes.extend([Node::default(); 2]);
            let (below, above) = partition(samples, split);
            pending.extend([(children + 1, above), (children, below)]);
        }
        nodes.shrink_to_fit();
        Tree::try_from(nodes).expect("children come after their parent, and targets are finite")
    }
}

#[inline(always)]
fn mean_target(samples: &[Sample]) -> f32 {
    (samples.iter().map(|sample| f64::from(sample.target)).sum::<f64>() / samples.len().max(1) as f64) as f32
}

/// Swaps every time, because a branch on a random test would be mispredicted half the time.
#[inline(always)]
fn partition<'s, 'a>(samples: &'s mut [Sample<'a>], split: Split) -> (&'s mut [Sample<'a>], &'s mut [Sample<'a>]) {
    let mut below = 0;
    let mut values = [0; RUN];
    for start in (0..samples.len()).step_by(RUN) {
        let end = samples.len().min(start + RUN);
        for (value, sample) in values.iter_mut().zip(&samples[start..end]) {
            *value = sample.row[split.column];
        }
        for (place, &value) in (start..end).zip(&values) {
            samples.swap(place, below);
            below += usize::from(value < split.threshold);
        }
    }
    samples.split_at_mut(below)
}
