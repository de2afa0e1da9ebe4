//! Which of a large map's views are worth comparing a new one with. It files them in the hybrid's own kind of index.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::map::{Map, NO_VIEW, View};
use crate::forest::Threads;
use crate::learn::hybrid::{HybridSettings, Index, Search};
use crate::vision::Features;

/// Views are filed this many at a time. Until then, each is always worth comparing with.
const BATCH: usize = 24;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Gazetteer {
    index: Option<Arc<Index>>,
    /// How many views its forest was grown for. It is grown again for twice as many.
    grown_for: usize,
}

impl Gazetteer {
    fn filed(&self) -> usize {
        self.index.as_ref().map_or(0, |index| index.view_count())
    }

    pub fn catch_up(&mut self, map: &Map, width: usize) {
        if map.views.len() < self.filed() + BATCH {
            return;
        }
        let features = |view: &View| Arc::new(Features::from_rows(width, view.descriptors.to_vec()));
        if map.views.len() >= 2 * self.grown_for {
            let size = (map.views.len(), map.views.iter().map(|view| view.landmarks.len()).sum());
            let grown = Index::grow(size, |view| features(&map.views[view]), &HybridSettings::default(), 0, &Threads);
            (self.index, self.grown_for) = (grown.ok().map(Arc::new), map.views.len());
        }
        let new = &map.views[self.filed()..];
        self.index = self.index.as_ref().map(|index| Arc::new(index.with(&index.probes(new, features))));
    }

    /// The stations of about so many views. In a map with no more than that, of all.
    pub fn stations_like(&self, map: &Map, features: &Features, most: usize) -> impl Iterator<Item = usize> {
        let index = self.index.as_ref().filter(|_| map.views.len() > most);
        let alike = index.map(|index| Search { overlap: 0.0, keep: most }.recall(index, features).alike);
        let unfiled = index.map_or(0, |index| index.view_count())..map.views.len();
        let views = alike.into_iter().flatten().map(|(view, _)| view as usize).chain(unfiled);
        views.filter(|&view| view != NO_VIEW).map(|view| map.views[view].station)
    }

    pub fn is_valid(&self, map: &Map, width: usize) -> bool {
        self.filed() <= map.views.len() && self.index.as_ref().is_none_or(|index| index.is_valid(width))
    }
}
