//! A way that the robot has found may have missed something by a hair. So practice drives it again a little to the left,
//! and then to the right. What it runs into then counts against that way.

use super::map::{Map, Proof};
use super::plan::Way;

/// How far to each side, in metres.
const BERTH: f32 = 0.16;
/// It keeps to the side from so many stations before.
const LEAD_IN: usize = 4;
/// A way is still being proved while more than this many of its metres are unproved.
const LEFT_OVER: f32 = 0.5;
/// A failure is held against what was being proved within this many metres, as the driving has it.
const BLAMED: f32 = 0.8;

impl Proof {
    /// How many metres to the left the robot has yet to pass, and what that would show.
    fn trial(self) -> Option<(f32, Self)> {
        match self {
            Self::Found => Some((BERTH, Self::ClearOnTheLeft)),
            Self::ClearOnTheLeft => Some((-BERTH, Self::Clear)),
            _ => None,
        }
    }
}

impl Way {
    /// How many metres to the left of it practice should now keep.
    pub fn berth(&self, map: &Map) -> f32 {
        let trial = self.stations.iter().take(LEAD_IN).find_map(|(station, _)| map.stations[*station].proof.trial());
        trial.map_or(0.0, |(aside, _)| aside)
    }

    pub fn is_proved(&self, map: &Map) -> bool {
        let unproved = self.links.iter().filter(|link| map.stations[link.to].proof.trial().is_some());
        unproved.map(|link| link.offset.place().norm()).sum::<f32>() <= LEFT_OVER
    }

    /// Practice has driven all of it, or has failed after so many metres. This goes by the plan and not by sight, since
    /// a revisit is not noticed everywhere.
    pub fn note_trial(&self, map: &mut Map, failed_after: Option<f32>) {
        let mut metres = 0.0;
        for link in &self.links {
            metres += link.offset.place().norm();
            let station = &mut map.stations[link.to];
            match (station.proof.trial(), failed_after, map.views.get_mut(station.view)) {
                (Some((_, shown)), None, _) => station.proof = shown,
                (Some(_), Some(failure), Some(view)) if (metres - failure).abs() <= BLAMED => view.failures += 1,
                _ => {}
            }
        }
    }
}
