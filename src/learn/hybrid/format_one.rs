//! The hybrid's policy as a file of format 1 holds it.

use std::sync::Arc;

use serde::Deserialize;

use super::caution::Caution;
use super::index::Index;
use super::marks::Marker;
use super::policy::HybridPolicy;
use super::recall::Search;
use super::shelves::{Entry, Pile, Shelf, Shelves};
use super::solution::Solution;
use crate::forest::Forest;

#[derive(Deserialize)]
pub struct FormatOne {
    width: usize,
    forest: Arc<Forest>,
    marker: Marker,
    shelves: Vec<(Vec<u32>, Vec<u32>)>,
    entries: Vec<Entry>,
    sizes: Vec<u32>,
    search: Search,
    solution: Solution,
    caution: Caution,
    imitation: f32,
    lost_below: f32,
    knows_blank: bool,
}

impl From<FormatOne> for HybridPolicy {
    fn from(old: FormatOne) -> Self {
        let FormatOne {
            width,
            forest,
            marker,
            entries,
            sizes,
            search,
            solution,
            caution,
            imitation,
            lost_below,
            knows_blank,
            ..
        } = old;
        let by_tree = Vec::from_iter(old.shelves.into_iter().map(|(starts, members)| Shelf { starts, members }));
        let (pile, shelves) = (Arc::new(Pile::empty(by_tree.len())), Arc::new(Shelves { by_tree, entries }));
        let (index, (steering, cues)) =
            (Arc::new(Index { width, forest, marker, shelves, pile, sizes }), Default::default());
        Self { index, search, solution, caution, imitation, lost_below, knows_blank, steering, cues }
    }
}
