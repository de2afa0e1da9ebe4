//! Which of a large map's views are worth comparing a new one with. It files them in the hybrid's own kind of index.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::map::{Map, NO_VIEW, View};
use crate::forest::Threads;
use crate::learn::hybrid::{HybridSettings, Index, Search};
use crate::store::Experience;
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
            let mut all = Experience::new(0, width);
            let frames = Vec::from_iter(map.views.iter().map(|view| all.add_frame(features(view))));
            self.index = Index::grow(&all, &frames, &HybridSettings::default(), 0, &Threads).ok().map(Arc::new);
            self.grown_for = map.views.len();
        }
        let new = Vec::from_iter(map.views[self.filed()..].iter().map(features));
        self.index =
            self.index.as_ref().map(|index| Arc::new(index.with(&Vec::from_iter(new.iter().map(|view| &**view)))));
    }

    /// The stations of about so many views. In a map with no more than that, of all.
    pub fn stations_like(&self, map: &Map, features: &Features, most: usize) -> impl Iterator<Item = usize> {
        let index = self.index.as_ref().filter(|_| map.views.len() > most);
        let alike = index.map(|index| Search { overlap: 0.0, keep: most }.recall(index, features, None).alike);
        let unfiled = index.map_or(0, |index| index.view_count())..map.views.len();
        let views = alike.into_iter().flatten().map(|(view, _)| view as usize).chain(unfiled);
        views.filter(|&view| view != NO_VIEW).map(|view| map.views[view].station)
    }

    pub fn is_valid(&self, map: &Map, width: usize) -> bool {
        self.filed() <= map.views.len() && self.index.as_ref().is_none_or(|index| index.is_valid(width))
    }
}
