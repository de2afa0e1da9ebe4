use super::*;

/// Names each spot that has a name, as it comes to it.
fn toured(walls: &Walls, spots: &[([f64; 2], &str)]) -> (Diary, Pose) {
    let (mut diary, mut pose) = (Diary::new(), START);
    diary.name("dock", described(walls.render(pose)), false);
    diary.begin(described(walls.render(pose)));
    for &(spot, name) in spots {
        diary.drive(walls, &mut pose, &[spot], None);
        if !name.is_empty() {
            diary.name(name, described(walls.render(pose)), true);
        }
    }
    (diary, pose)
}

fn send(actor: &mut Actor, name: &str, walls: &Walls, pose: &mut Pose) -> (Stop, f64) {
    actor.rest();
    actor.head_for(Destination::Place(name.into()));
    let_drive(actor, walls, pose, |_, _| false)
}

#[test]
fn after_one_tour_it_takes_ways_that_nobody_drove_whole_and_turns_round_where_that_is_shorter() {
    let (walls, fork) = (walls(), ([2.0, 1.0], ""));
    let arms = [([3.0, 1.0], "east"), fork, ([2.0, 2.0], "hall"), ([2.0, 3.0], "north"), fork, ([1.0, 1.0], "")];
    let (mut diary, mut pose) = toured(&walls, &arms);
    let mut actor = diary.policy().actor();
    let errands =
        [("north", [2.0, 3.0], 3.0), ("east", [3.0, 1.0], 3.0), ("hall", [2.0, 2.0], 2.0), ("dock", [1.0, 1.0], 2.0)];
    for (name, [x, y], shortest) in errands {
        let (stop, metres) = send(&mut actor, name, &walls, &mut pose);
        assert!(
            stop == Stop::Arrived && pose.distance_to(x, y) < 0.35 && metres < 1.2 * shortest,
            "{name}: {stop:?} {metres} {pose:?}"
        );
    }
    assert_eq!(send(&mut actor, "dock", &walls, &mut pose), (Stop::Arrived, 0.0));
}

#[test]
fn a_place_with_no_known_way_is_refused_before_it_moves_and_one_more_drive_mends_that() {
    let walls = walls();
    let (mut diary, mut pose) = toured(&walls, &[([3.0, 1.0], ""), ([3.0, 2.5], "end")]);
    let (policy, before) = (diary.policy(), pose);
    assert_eq!((send(&mut policy.actor(), "dock", &walls, &mut pose).0, pose), (Stop::NoWay, before));
    assert_eq!(policy.routes().unwrap().legs(true).1, [("end".to_owned(), "dock".to_owned())]);

    diary.begin(described(walls.render(pose)));
    diary.drive(&walls, &mut pose, &[[1.0, 2.5], [1.0, 1.0], [1.6, 1.0]], None);
    let policy = diary.policy();
    assert!(policy.routes().unwrap().legs(true).1.is_empty());
    pose = before;
    assert_eq!(send(&mut policy.actor(), "dock", &walls, &mut pose).0, Stop::Arrived);
    assert!(pose.distance_to(START.x, START.y) < 0.35, "{pose:?}");
}

#[test]
fn a_blocked_way_is_left_for_another_until_there_is_none() {
    let (walls, ring) = (walls(), [[3.0, 1.0], [3.0, 3.0], [1.0, 3.0], [1.0, 1.0]]);
    let back = ring.iter().rev().skip(1).chain([&[1.0, 1.0]]).map(|&spot| (spot, ""));
    let there = ring.iter().zip(["corner", "", "", ""]).map(|(&spot, name)| (spot, name));
    let (mut diary, _) = toured(&walls, &Vec::from_iter(there.chain(back)));
    let policy = diary.policy();
    for is_blocked_twice in [false, true] {
        let (mut actor, mut pose) = (policy.actor(), START);
        actor.head_for(Destination::Place("corner".into()));
        assert_eq!(let_drive(&mut actor, &walls, &mut pose, |_, pose| pose.x > 1.7).0, Stop::Interrupted);
        actor.find_another_way();
        let (stop, metres) =
            let_drive(&mut actor, &walls, &mut pose, |_, pose| is_blocked_twice && pose.y > 2.5 && pose.x > 1.7);
        if is_blocked_twice {
            actor.find_another_way();
            assert_eq!(
                (stop, let_drive(&mut actor, &walls, &mut pose, |_, _| false)),
                (Stop::Interrupted, (Stop::NoWay, 0.0))
            );
        } else {
            assert!(
                stop == Stop::Arrived && metres > 5.0 && pose.distance_to(3.0, 1.0) < 0.35,
                "{stop:?} {metres} {pose:?}"
            );
        }
    }
}

#[test]
fn walls_that_look_alike_make_no_wormhole_and_laps_that_repeat_add_few_views() {
    let walls = Walls::hung_with(&photographs().unwrap()[..3]).unwrap();
    let lap = [([3.0, 1.0], ""), ([3.0, 3.0], "far"), ([1.0, 3.0], ""), ([1.0, 1.0], "")];
    let (mut diary, mut pose) = toured(&walls, &lap);
    let one_lap = diary.policy().routes().unwrap().map.views.len();
    diary.begin(described(walls.render(pose)));
    diary.drive(&walls, &mut pose, &lap.map(|(spot, _)| spot).repeat(2), None);
    let policy = diary.policy();
    let routes = policy.routes().unwrap();
    let metres = Vec::from_iter(routes.legs(true).0.iter().map(|leg| leg.metres));
    assert!(metres.len() == 2 && metres.iter().all(|metres| (3.5..4.5).contains(metres)), "{metres:?}");
    assert!(routes.map.views.len() < one_lap * 3 / 2, "{} views after {one_lap}", routes.map.views.len());
}

#[test]
fn a_routine_drive_is_laid_where_laying_out_everything_would_put_it() {
    let (walls, mut diary, mut pose) = (walls(), Diary::new(), START);
    let lap = [[2.5, 1.0], [2.5, 2.5], [1.0, 2.5], [1.0, 1.0], [2.0, 1.0]];
    diary.begin(described(walls.render(pose)));
    diary.drive(&walls, &mut pose, &lap, None);
    diary.name("dock", described(walls.render(pose)), true);
    let first = diary.policy().routes().unwrap().map.stations.len();
    diary.begin(described(walls.render(pose)));
    diary.drive(&walls, &mut pose, &lap[..2], None);

    let whole = diary.policy().routes().unwrap().map.clone();
    let mut quick = whole.clone();
    quick.stations[first..].iter_mut().for_each(|station| station.laid = Default::default());
    quick.links.retain(|link| !link.is_unseen());
    super::super::layout::lay_beside(&mut quick, first).unwrap();
    let apart = whole.stations.iter().zip(&quick.stations).map(|(a, b)| (a.laid.place() - b.laid.place()).norm());
    assert!(whole.stations.len() > first + 10 && apart.fold(0.0, f32::max) < 0.15);
}
