//! Going over to an unseen drive, on a map that is made up.

use super::super::crossing::Crossing;
use super::super::fix::{Estimate, Match, fix};
use super::super::guess::{CERTAIN, Guess};
use super::super::lens::Ray;
use super::super::map::{Coordinates, Landmark, Link, Map, Passing, Pose, Proof, Station};
use super::super::plan::{Plan, Rules};
use super::super::track::Look;
use super::{Diary, START, described, walls};

const LINK: Link = Link { from: 4, to: 5, offset: Coordinates([0.1, 0.0, 1.2]), passing: Passing::Reckoned };

/// One drive comes along and turns on the spot. Another leaves from there.
fn map() -> Map {
    let first = [
        [0.0, 0.0, 0.0, 0.0],
        [1.0, 0.0, 0.0, 1.0],
        [1.0, 0.0, 0.3, 1.06],
        [1.0, 0.0, 0.6, 1.12],
        [1.0, 0.0, 0.9, 1.18],
    ];
    let station = |[x, y, heading, along]: [f32; 4]| {
        let at = Coordinates([x, y, heading]);
        Station { at, along, view: 0, viewpoint: at, laid: at, demonstrated: true, proof: Proof::Shown }
    };
    let stations = first.into_iter().chain([[0.0, 0.0, 0.0, 12.0], [1.0, 0.0, 0.0, 13.0]]).map(station).collect();
    Map { stations, links: vec![LINK], ..Map::default() }
}

#[test]
fn it_leaves_a_drive_that_turns_on_the_spot_as_soon_as_it_is_level_with_that_spot() {
    let map = map();
    let plan = Plan::to(&[6], &map, &Rules { turns_on_the_spot: true, ..Rules::default() });
    let changes_at = |x| {
        let mut track = Guess::at(&map, 1, 0.0).track;
        track.estimate.pose = Pose::translation(x, 0.0);
        plan.way_from(&map, 1).unwrap().change_within(&map, &track, |_| 0.1).is_some()
    };
    assert_eq!([0.7, 0.95].map(changes_at), [false, true]);
}

#[test]
fn a_crossing_is_over_once_the_other_drive_is_recognised_or_another_guess_leads() {
    let map = map();
    let mut leader = Guess::at(&map, LINK.from, 0.0);
    let crossing = Crossing::begin(&map, &mut leader, &LINK, None).unwrap();
    let mut is_over = |station, agreeing| {
        (leader.track.station, leader.track.agreeing) = (station, Vec::from_iter(0..agreeing));
        crossing.is_over(&map, &leader)
    };
    assert_eq!([is_over(LINK.to, 3), is_over(LINK.to, 12), is_over(1, 3)], [false, true, true]);
}

#[test]
fn a_few_matches_correct_a_heading_a_little_and_only_many_correct_it_much() {
    let prior = Estimate::near(Pose::identity(), 0.3, 0.25);
    let heading_by = |count: usize, turn: f32| {
        let matches = Vec::from_iter((0..count).map(|feature| {
            let seen = Ray { bearing: feature as f32 / count as f32 - 0.5, slope: 0.1 };
            let ray = Ray { bearing: seen.bearing + turn, ..seen };
            Match::new(feature, seen, Landmark { ray, nearness: 0.1, doubt: 0.02, angle: 0.0 }, &Pose::identity())
        }));
        fix(&prior, &matches, 0.01).map(|found| (10.0 * found.estimate.pose.rotation.angle()).round() / 10.0)
    };
    assert_eq!([heading_by(6, 0.2), heading_by(6, 0.9), heading_by(30, 0.9)], [Some(0.2), None, Some(0.9)]);
}

#[test]
fn while_it_turns_to_face_a_drive_only_a_plain_view_of_that_places_it() {
    let (walls, mut diary, mut pose) = (walls(), Diary::new(), START);
    diary.begin(described(walls.render(pose)));
    diary.drive(&walls, &mut pose, &[[3.0, 1.0], [3.0, 2.0]], Some(1.0));
    let policy = diary.policy();
    let routes = policy.routes().unwrap();
    let agreeing = |heading: f64, is_turning| {
        let view = described(walls.render(crate::tasks::Pose { heading, ..START }));
        let mut guess = Guess { is_turning, ..Guess::at(&routes.map, 0, 0.0) };
        guess.follow(&routes.map, &Pose::rotation(heading as f32), &Look::at(&view, &routes.lens));
        guess.agreeing()
    };
    let while_turning = Vec::from_iter((0..20).map(|at| [false, true].map(|is| agreeing(f64::from(at) / 20.0, is))));
    assert!(while_turning.iter().any(|&[usual, _]| (5..CERTAIN).contains(&usual)), "{while_turning:?}");
    assert!(while_turning.iter().all(|&[usual, wary]| wary == if usual < CERTAIN { 0 } else { usual }));
    assert!(while_turning[0][1] >= CERTAIN);
}
