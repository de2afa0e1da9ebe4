//! All that a policy knows of how its world connects.

use serde::{Deserialize, Serialize};

use super::gazetteer::Gazetteer;
use super::lens::Lens;
use super::map::Map;
use super::venture::Venture;

/// A drive that comes within this many metres of a place passes through it.
const THROUGH: f32 = 0.12;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Routes {
    pub(super) lens: Lens,
    pub(super) map: Map,
    pub(super) gazetteer: Gazetteer,
    /// How long a step lasts.
    pub(super) seconds: f64,
    /// The stations at which an episode is likely to begin.
    pub(super) starts: Vec<usize>,
    /// Those at which a person earned the reward.
    pub(super) goals: Vec<usize>,
    /// Each name, with the stations that are at its place. It has none until a drive has been there.
    pub(super) places: Vec<(String, Vec<usize>)>,
    /// What practice is to try next.
    pub(super) venture: Option<Venture>,
}

impl Routes {
    pub(super) fn empty(lens: Lens, seconds: f64) -> Self {
        let (map, gazetteer, starts, goals, places) = Default::default();
        Self { lens, map, gazetteer, seconds, starts, goals, places, venture: None }
    }

    /// Whether some route leads to the reward.
    pub fn has_goal(&self) -> bool {
        !self.goals.is_empty()
    }

    pub fn has_places(&self) -> bool {
        !self.places.is_empty()
    }

    pub fn rename_place(&mut self, old: &str, new: &str) {
        self.places.iter_mut().filter(|(name, _)| name == old).for_each(|(name, _)| *name = new.into());
    }

    pub fn forget_place(&mut self, name: &str) {
        self.places.retain(|(other, _)| other != name);
    }

    pub(super) fn stations_at(&self, place: &str) -> &[usize] {
        self.places.iter().find(|(name, _)| name == place).map_or(&[], |(_, stations)| stations)
    }

    /// The stations at a place, and those of other drives that were seen to pass through it.
    pub(super) fn ends_at(&self, place: &str) -> Vec<usize> {
        let own = self.stations_at(place);
        let through = self.map.links.iter().filter(|link| !link.is_unseen() && link.offset.place().norm() <= THROUGH);
        let others = through.flat_map(|link| [(link.from, link.to), (link.to, link.from)]);
        own.iter().copied().chain(others.filter(|(from, _)| own.contains(from)).map(|(_, to)| to)).collect()
    }

    /// Whether these are `earlier` routes with more added, so that what was known of those still holds.
    pub(super) fn extend(&self, earlier: &Self) -> bool {
        let (own, other) = (&self.map.stations, &earlier.map.stations);
        own.len() >= other.len() && own.iter().zip(other).all(|(own, other)| own.at == other.at)
    }

    pub fn is_valid(&self, width: usize) -> bool {
        let mut stations = self.places.iter().flat_map(|(_, stations)| stations).chain(&self.starts).chain(&self.goals);
        self.lens.is_valid()
            && (1e-3..1e3).contains(&self.seconds)
            && self.map.is_valid(width)
            && self.gazetteer.is_valid(&self.map, width)
            && stations.all(|&station| station < self.map.stations.len())
            && self.venture.is_none_or(|venture| venture.is_valid(&self.map))
    }
}
