use image::Rgb;

use super::*;
use crate::vision::sample;

/// Of the room's camera, in pixels.
const FOCAL_LENGTH: f32 = 277.1;
/// Three sides of a square, with keys: each action, and for how many steps.
const LESSON: [(usize, usize); 5] = [(0, 20), (1, 5), (0, 20), (1, 5), (0, 15)];

fn taught(camera: &dyn Fn(Pose) -> Picture) -> (Arc<Policy>, Pose) {
    let (mut diary, mut pose) = (Diary::new(), START);
    let steps = Vec::from_iter(LESSON.into_iter().flat_map(|(action, steps)| vec![ActionId(action); steps]));
    diary.begin(described(camera(pose)));
    for (at, &action) in steps.iter().enumerate() {
        pose = moved(pose, Actions::default()[action].velocity);
        diary.step(action, true, if at + 1 < steps.len() { Ok(described(camera(pose))) } else { Err(100.0) });
    }
    (diary.policy(), pose)
}

/// Drives on wheels that slip, until the robot takes itself to have arrived or to be lost. `world` gives the picture at
/// each step, and may move the robot.
fn repeated(
    policy: &Arc<Policy>,
    mut pose: Pose,
    blend: bool,
    world: &dyn Fn(usize, &mut Pose) -> Picture,
) -> Result<Pose, Pose> {
    let (mut actor, mut actions) = (policy.actor(), Actions::default());
    actions.blend = blend;
    for step in 0..160 {
        let found = actor.see(&described(world(step, &mut pose)), &actions);
        if found.whereabouts.as_ref().is_some_and(|whereabouts| whereabouts.scale >= 1.0) {
            return Ok(pose);
        } else if found.assessment.lost {
            return Err(pose);
        }
        assert!(blend || found.assessment.best() == found.action);
        actor.executed(Motion { velocity: found.command, seconds: SECONDS });
        pose = slipped(pose, found.command);
    }
    panic!("it never stopped, and is at {pose:?}")
}

fn assert_at(goal: Pose, ended: Result<Pose, Pose>) {
    assert!(ended.is_ok_and(|pose| pose.distance_to(goal.x, goal.y) < 0.2), "{ended:?} is not {goal:?}");
}

#[test]
fn one_drive_is_repeated_from_beside_its_start_and_from_its_middle_facing_backwards() {
    let walls = walls();
    let (policy, goal) = taught(&|pose| walls.render(pose));
    let (beside, backwards) = (Pose { x: 0.8, y: 1.3, heading: 0.3 }, Pose { x: 3.0, y: 2.0, heading: -1.5 });
    for (start, blend) in [(beside, false), (beside, true), (backwards, false)] {
        assert_at(goal, repeated(&policy, start, blend, &|_, pose| walls.render(*pose)));
    }
}

#[test]
fn a_bare_stretch_is_crossed_and_a_robot_that_is_carried_finds_itself_again() {
    let walls = walls();
    let (policy, goal) = taught(&|pose| walls.render(pose));
    let bare =
        |step, pose: &mut Pose| if (17..27).contains(&step) { Picture::new(320, 240) } else { walls.render(*pose) };
    assert_at(goal, repeated(&policy, START, false, &bare));
    let carried = |step, pose: &mut Pose| {
        *pose = if step == 5 { Pose { x: 2.7, y: 3.1, heading: 2.8 } } else { *pose };
        assert!(step < 35, "it has not gone straight on to the goal");
        walls.render(*pose)
    };
    assert_at(goal, repeated(&policy, START, false, &carried));
}

#[test]
fn walls_that_are_all_the_same_are_told_apart_by_what_came_before() {
    let walls = Walls::hung_with(&photographs().unwrap()[..1]).unwrap();
    let (policy, goal) = taught(&|pose| walls.render(pose));
    assert_at(goal, repeated(&policy, Pose { y: 1.15, ..START }, false, &|_, pose| walls.render(*pose)));
}

#[test]
fn in_another_room_it_looks_round_and_stops_where_it_stands() {
    let mut pictures = photographs().unwrap();
    pictures.iter_mut().for_each(image::imageops::flip_vertical_in_place);
    let (home, other) = (walls(), Walls::hung_with(&pictures).unwrap());
    let (policy, _) = taught(&|pose| home.render(pose));
    let stopped = repeated(&policy, START, false, &|_, pose| other.render(*pose)).unwrap_err();
    assert!(stopped.distance_to(START.x, START.y) == 0.0 && stopped.heading.abs() > 6.2, "{stopped:?}");
}

#[test]
fn the_lens_is_found_from_the_drive_and_a_camera_that_faces_sideways_makes_no_route() {
    let (walls, (sin, cos)) = (walls(), 0.2_f32.sin_cos());
    // The middle of the room's own picture, magnified, and looking upwards.
    let narrow_and_tilted = |pose| {
        let level = walls.render(pose);
        Picture::from_fn(320, 240, |x, y| {
            let (right, down) = (x as f32 - 159.5, y as f32 - 119.5);
            let (ahead, down) = (400.0 * cos + down * sin, down * cos - 400.0 * sin);
            let (x, y) = (160.0 + FOCAL_LENGTH * right / ahead, 120.0 + FOCAL_LENGTH * down / ahead);
            if y < 0.0 { Rgb([128; 3]) } else { sample(&level, x, y) }
        })
    };
    let lens = taught(&narrow_and_tilted).0.routes().unwrap().lens;
    assert!((lens.focal_length - 400.0).abs() < 30.0 && (lens.tilt + 0.2).abs() < 0.04, "{lens:?}");
    let sideways = |pose: Pose| walls.render(Pose { heading: pose.heading - 1.57, ..pose });
    assert!(taught(&sideways).0.routes().is_none());
}
