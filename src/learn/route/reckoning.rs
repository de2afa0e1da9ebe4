//! Where stations lie from each other, by adding up the steps and links of the shortest way between them.

use pathfinding::prelude::dijkstra_reach;

use super::map::{Link, Map, Pose, effort};

/// Shortest ways are found in whole millimetres.
pub fn millimetres(metres: f32) -> u64 {
    u64::from((1000.0 * metres) as u32) + 1
}

/// For each station, all that was measured from it or to it.
pub struct Web(Vec<Vec<Link>>);

/// A station, as seen from another that is so many metres of driving away.
#[derive(Clone, Copy)]
pub struct Reckoned {
    pub pose: Pose,
    pub metres: f32,
}

impl Web {
    pub fn of(map: &Map) -> Self {
        let mut links = vec![Vec::new(); map.stations.len()];
        map.measured().flat_map(|link| [link, link.reversed()]).for_each(|link| links[link.from].push(link));
        Self(links)
    }

    /// `None` for a station that nothing joins to the `origin`.
    pub fn reckon(&self, origin: usize) -> Vec<Option<Reckoned>> {
        let mut found: Vec<Option<Reckoned>> = vec![None; self.0.len()];
        let onward =
            |&from: &usize| self.0[from].iter().map(|link| (link.to, millimetres(effort(&link.offset.pose()))));
        for reached in dijkstra_reach(&origin, onward) {
            let by_parent = |parent: usize| {
                Some(found[parent]?.pose * self.0[parent].iter().find(|link| link.to == reached.node)?.offset.pose())
            };
            let pose = reached.parent.and_then(by_parent).unwrap_or_else(Pose::identity);
            found[reached.node] = Some(Reckoned { pose, metres: reached.total_cost as f32 / 1000.0 });
        }
        found
    }
}
