//! A way that the robot has found may have missed something by a hair. So practice drives it again a little to the left,
//! and then to the right. What it runs into then counts against that way.

use super::map::Map;
use super::plan::Way;

/// How far to each side, in metres.
pub const BERTH: f32 = 0.16;
/// The side is chosen by this many stations ahead, since a drive is not noticed at every one.
const AHEAD: usize = 9;
/// A way is still being proved while more than this many of its metres are unproved.
const LEFT_OVER: f32 = 1.0;

/// How many metres to the left of a station the robot has yet to pass, if it must.
pub fn side_to_try(map: &Map, station: usize) -> Option<f32> {
    let view = map.view(station);
    let side = [BERTH, -BERTH].get(view.passes.saturating_sub(1) as usize).copied();
    side.filter(|_| !map.stations[station].demonstrated && !map.stations[view.station].demonstrated)
}

impl Way {
    /// How many metres to the left of it practice should now keep.
    pub fn berth(&self, map: &Map) -> f32 {
        let ahead = self.stations.iter().take(AHEAD);
        let mut sides = Vec::from_iter(ahead.map(|(station, _)| side_to_try(map, *station).unwrap_or(0.0)));
        sides.sort_by(f32::total_cmp);
        sides[sides.len() / 2]
    }

    pub fn is_proved(&self, map: &Map) -> bool {
        let unproved = self.links.iter().filter(|link| side_to_try(map, link.to).is_some());
        unproved.map(|link| link.offset.place().norm()).sum::<f32>() <= LEFT_OVER
    }
}
