use super::*;

fn shown(walls: &Walls, spots: &[[f64; 2]]) -> Diary {
    let mut diary = Diary::new();
    diary.begin(described(walls.render(START)));
    diary.drive(walls, &mut { START }, spots, Some(100.0));
    diary
}

/// `verdict` is the reward at a pose that ends the episode.
fn practise(diary: &mut Diary, walls: &Walls, episodes: usize, verdict: impl Fn(Pose) -> Option<f64>) {
    for _ in 0..episodes {
        let mut actor = diary.policy().actor();
        actor.head_for(Destination::Reward { practising: true });
        diary.begin(described(walls.render(START)));
        let_drive(&mut actor, walls, &mut { START }, |action, pose| {
            diary.step(action, false, verdict(pose).map_or_else(|| Ok(described(walls.render(pose))), Err));
            verdict(pose).is_some()
        });
    }
}

/// The metres that it then takes to stop at the goal, touching nothing.
fn tested(diary: &mut Diary, walls: &Walls, [x, y]: [f64; 2], touches: impl Fn(Pose) -> bool) -> f64 {
    let mut pose = START;
    let (stop, metres) = let_drive(&mut diary.policy().actor(), walls, &mut pose, |_, pose| touches(pose));
    assert!(stop == Stop::Arrived && pose.distance_to(x, y) < 0.3, "{stop:?} at {pose:?}");
    metres
}

const DETOUR: [[f64; 2]; 5] = [[1.7, 1.0], [1.7, 2.4], [3.0, 2.4], [3.0, 1.2], [3.0, 0.7]];

#[test]
fn practice_cuts_a_detour_short_but_not_one_that_goes_round_something() {
    let walls = walls();
    for has_a_wall in [false, true] {
        let touches = |pose: Pose| has_a_wall && (2.1..2.6).contains(&pose.x) && pose.y < 2.15;
        let mut diary = shown(&walls, &DETOUR);
        let before = tested(&mut diary, &walls, DETOUR[4], touches);
        practise(&mut diary, &walls, 4, |pose| {
            if touches(pose) { Some(-20.0) } else { (pose.distance_to(3.0, 0.7) < 0.3).then_some(100.0) }
        });
        let after = tested(&mut diary, &walls, DETOUR[4], touches);
        assert!(after < if has_a_wall { 1.05 } else { 0.7 } * before, "{after} m after {before}");
    }
}

#[test]
fn a_short_cut_that_only_just_misses_something_is_not_deployed() {
    let walls = walls();
    let mut diary = shown(&walls, &DETOUR);
    let reward = |pose: Pose| (pose.distance_to(3.0, 0.7) < 0.3).then_some(100.0);
    let halfway = std::cell::Cell::new(START);
    practise(&mut diary, &walls, 1, |pose| {
        halfway.set(if pose.x < 2.35 { pose } else { halfway.get() });
        reward(pose)
    });
    assert!(halfway.get().y < 1.5, "it took no short cut");
    let from_post = |pose: Pose| pose.distance_to(halfway.get().x, halfway.get().y - 0.3);
    practise(&mut diary, &walls, 3, |pose| if from_post(pose) < 0.24 { Some(-20.0) } else { reward(pose) });
    tested(&mut diary, &walls, DETOUR[4], |pose| from_post(pose) < 0.36);
}

#[test]
fn practice_finds_a_way_past_something_new_on_the_route() {
    let (walls, goal) = (walls(), [3.2, 3.2]);
    let touches = |pose: Pose| pose.distance_to(2.0, 2.0) < 0.22;
    let mut diary = shown(&walls, &[goal]);
    practise(&mut diary, &walls, 5, |pose| {
        if touches(pose) { Some(-20.0) } else { (pose.distance_to(3.2, 3.2) < 0.2).then_some(100.0) }
    });
    tested(&mut diary, &walls, goal, touches);
}

#[test]
fn a_lap_that_ends_where_it_began_is_driven_whole() {
    let (walls, lap) = (walls(), [[2.5, 1.0], [2.5, 2.5], [0.7, 2.5], [0.7, 1.0], [1.3, 1.0]]);
    let metres = tested(&mut shown(&walls, &lap), &walls, lap[4], |_| false);
    assert!(metres > 5.5, "{metres}");
}

#[test]
fn a_map_stops_growing_with_routine_drives_and_a_resumed_trainer_keeps_it() {
    let (walls, goal) = (walls(), [2.6, 1.0]);
    let mut diary = shown(&walls, &[goal]);
    let stations = |diary: &mut Diary, episodes| {
        practise(diary, &walls, episodes, |pose| (pose.distance_to(2.6, 1.0) < 0.2).then_some(100.0));
        diary.policy().routes().unwrap().map.stations.len()
    };
    let (few, many) = (stations(&mut diary, 2), stations(&mut diary, 10));
    let (saved, notes) = (diary.policy(), diary.trainer.bookmark(0, 0).unwrap().notes);
    diary.trainer = Diary::new().trainer;
    diary.trainer.resume(&saved, &notes, &diary.experience).unwrap();
    assert!(few < many);
    assert_eq!(stations(&mut diary, 3), many);
    tested(&mut diary, &walls, goal, |_| false);
}
