//! Adds one drive to the map: its stations, the views that are new, and links to the drives that it comes over.

use std::collections::BTreeSet;

use super::atlas::Routes;
use super::drives::Outing;
use super::map::{BETWEEN_DRIVES, Link, Map, NO_VIEW, Passing, Pose, Proof, Station, effort};
use super::revisit::Revisit;
use super::survey::Survey;
use super::track::{Look, Track};
use crate::core::Verdict;

/// A view adds nothing to one from within so many metres and radians.
const SAME_VIEW: [f32; 2] = [0.25, 0.2];
/// A person's view is kept all the same unless this share of it agrees, so that teaching in other light teaches.
const KNOWN_SHARE: f32 = 0.25;
/// A drive passes the stations within this many metres of where it is.
const PASSED: f32 = 0.15;
/// A failure is held against its last so many metres, and the next so many of the drive that it was following.
const BLAMED: (f32, f32) = (0.2, 0.5);

/// So many new views in a row are new ground, and not just a wobble.
const NEW_GROUND: usize = 4;

/// How a drive is to be joined to the others.
pub struct Joining {
    pub revisit: Revisit,
    /// It goes on from the map's last station, after this turn.
    pub carries_on: Option<Pose>,
    pub passing: Passing,
}

/// Returns the views that it passed.
pub fn weave(routes: &mut Routes, outing: &Outing, survey: &Survey, mut joining: Option<Joining>) -> BTreeSet<usize> {
    let first = routes.map.stations.len();
    let mut along = routes.map.stations.last().map_or(0.0, |last| last.along + BETWEEN_DRIVES);
    let proof = match (outing.demonstrated, joining.as_ref().map(|joining| joining.passing), routes.venture) {
        (true, ..) => Proof::Shown,
        (_, Some(Passing::Rewarded), Some(_)) => Proof::Found,
        _ => Proof::Stray,
    };
    let mut passed: Vec<(f32, usize)> = Vec::new();
    for (view, &pose) in survey.poses.iter().enumerate() {
        let (here, at, step) = (first + view, pose.into(), survey.poses[view.saturating_sub(1)].inv_mul(&pose));
        along += effort(&step);
        let demonstrated = outing.demonstrated;
        routes.map.stations.push(Station { at, along, view: NO_VIEW, viewpoint: at, laid: at, demonstrated, proof });
        if view == survey.drive.views.len() {
            break;
        }
        let features = &*survey.drive.features(view);
        if let Some(Joining { revisit, carries_on, passing }) = &mut joining {
            let turned = carries_on.take().map(|turn| Link {
                from: first - 1,
                to: first,
                offset: turn.into(),
                passing: *passing,
            });
            routes.map.links.extend(turned);
            routes.gazetteer.catch_up(&routes.map, features.width());
            if let Some(track) = revisit.see(routes, &step, &Look::at(features, &routes.lens)) {
                let map = &mut routes.map;
                let offset = track.relative(map.stations[track.station].at).into();
                map.links.push(Link { from: here, to: track.station, offset, passing: *passing });
                let beside = map.around(track.station, PASSED).filter(|_| track.astray(map) <= PASSED);
                passed.extend(beside.map(|station| (along, map.stations[station].view)));
                let is_known = !demonstrated || track.agreeing.len() as f32 >= KNOWN_SHARE * features.len() as f32;
                if let Some((view, viewpoint)) = same_view(map, &track).filter(|_| is_known) {
                    (map.stations[here].view, map.stations[here].viewpoint) = (view, (pose * viewpoint).into());
                    if map.stations[map.views[view].station].demonstrated {
                        map.stations[here].proof = Proof::Shown;
                    }
                    continue;
                }
            }
        }
        routes.map.stations[here].view = routes.map.views.len();
        passed.push((along, routes.map.views.len()));
        routes.map.views.push(survey.ranged(view, here));
    }
    let map = &mut routes.map;
    if outing.verdict != Some(Verdict::Failure) {
        return count_outcome(map, passed, f32::INFINITY);
    }
    let followed = map.links.last().filter(|link| map.around(map.stations.len() - 1, BLAMED.0).contains(&link.from));
    let ahead = followed.into_iter().flat_map(|link| link.to..map.around(link.to, BLAMED.1).end);
    passed.extend(ahead.map(|station| (along, map.stations[station].view)));
    count_outcome(map, passed, along - BLAMED.0)
}

/// Whether the stations from the `first` on go where no earlier drive has.
pub fn breaks_new_ground(map: &Map, first: usize) -> bool {
    let own = Vec::from_iter((first..map.stations.len() - 1).map(|station| map.is_original(station)));
    own.windows(NEW_GROUND.min(own.len())).any(|row| row.iter().all(|&is_new| is_new))
}

/// A stored view that is as good as the track's own, and where it was taken from as the robot sees it.
fn same_view(map: &Map, track: &Track) -> Option<(usize, Pose)> {
    let own = track.likest.map(|station| (station, track.relative(map.stations[station].viewpoint)));
    // A person may have strayed from that drive in the same way before.
    let is_shown = |station: usize| map.stations[station].demonstrated && map.is_original(station);
    let near = map.around(track.station, SAME_VIEW[0]);
    let beside = map.links.iter().filter(|link| near.contains(&link.to) && !link.is_unseen() && is_shown(link.from));
    let beside =
        beside.map(|link| (link.from, track.relative(map.stations[link.to].at) * link.offset.pose().inverse()));
    let views = own.into_iter().chain(beside).map(|(station, seen)| (map.stations[station].view, seen));
    views
        .filter(|(view, _)| *view != NO_VIEW)
        .find(|(_, seen)| seen.translation.vector.norm() <= SAME_VIEW[0] && seen.rotation.angle().abs() <= SAME_VIEW[1])
}

/// Each of the `passed` views comes with how far along the drive was.
fn count_outcome(map: &mut Map, passed: Vec<(f32, usize)>, blamed_from: f32) -> BTreeSet<usize> {
    let blamed = BTreeSet::from_iter(passed.iter().filter(|(along, _)| *along >= blamed_from).map(|(_, view)| *view));
    let passed = BTreeSet::from_iter(passed.into_iter().map(|(_, view)| view).filter(|&view| view != NO_VIEW));
    for &view in &passed {
        let is_blamed = blamed.contains(&view);
        map.views[view].failures += u32::from(is_blamed);
        map.views[view].passes += u32::from(!is_blamed);
    }
    passed
}
