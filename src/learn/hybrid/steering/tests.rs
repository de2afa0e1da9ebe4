use std::sync::Arc;

use image::Rgb;
use image::imageops::replace;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::core::{ActionId, Actions, Labeller, Motion, Velocity};
use crate::forest::Threads;
use crate::learn::{LearnSettings, Policy, Trainer};
use crate::store::{Experience, Interaction, Trace};
use crate::tasks::Pose;
use crate::tasks::room::{Walls, photographs};
use crate::vision::{FeatureSettings, Features, Picture};

fn describe(picture: Picture) -> Arc<Features> {
    FeatureSettings { width: 160, ..FeatureSettings::default() }.perceive(vec![picture]).unwrap().features
}

/// One drive, of views and the turn rate from each. It ends with a verdict if there is a `last_reward`.
fn taught(drive: impl Iterator<Item = (Picture, f64)>, last_reward: Option<f64>) -> Arc<Policy> {
    let (actions, mut labeller) = (Actions::default(), Labeller::default());
    let mut experience = Experience::new(actions.count(), 128);
    let drive: Vec<_> = drive.map(|(picture, turn)| (experience.add_frame(describe(picture)), turn)).collect();
    for (at, &(frame, turn)) in drive.iter().enumerate() {
        let (velocity, next) = (Velocity::planar(0.2, turn), drive.get(at + 1).map(|next| next.0));
        let Some(reward) = next.map_or(last_reward, |_| Some(0.0)) else { break };
        let action = labeller.label(&actions, velocity).unwrap();
        let step = Interaction { frame, action, reward, next, demonstrated: true };
        experience.add_driven(step, Trace { episode: 0, motion: Motion { velocity, seconds: 0.5 } });
    }
    let mut trainer = Trainer::new(&LearnSettings::default(), &actions, 0, Arc::new(Threads));
    Arc::new(trainer.refine(&experience, &mut |_, _| {}).unwrap())
}

fn turn(policy: &Policy, picture: Picture) -> Option<f64> {
    Some(policy.assess(&describe(picture)).steering?.angular_z)
}

/// Across the room, weaving a little.
fn crossing(walls: &Walls, last_reward: Option<f64>) -> Arc<Policy> {
    let heading = |step: i32| 0.06 * f64::from(step).sin();
    let pose = |step| Pose { x: 0.6 + 0.1 * f64::from(step), y: 2.0, heading: heading(step) };
    taught((0..20).map(|step| (walls.render(pose(step)), 2.0 * (heading(step + 1) - heading(step)))), last_reward)
}

#[test]
fn a_robot_that_faces_aside_turns_back_though_it_was_never_shown_how() {
    let walls = Walls::hung_with(&photographs().unwrap()).unwrap();
    let (policy, actions) = (crossing(&walls, None), Actions::default());
    let view = |heading| walls.render(Pose { x: 1.5, y: 2.0, heading });
    assert!(turn(&policy, view(0.35)).unwrap() < -0.15 && turn(&policy, view(-0.35)).unwrap() > 0.15);

    let (mut actor, seen) = (policy.actor(), describe(view(-0.35)));
    let taken = Vec::from_iter((0..10).map(|_| actor.see(&seen, &actions).action));
    assert!(taken.contains(&ActionId(0)) && taken.contains(&ActionId(1)) && !taken.contains(&ActionId(2)));
}

#[test]
fn the_way_into_a_crash_is_not_followed() {
    let walls = Walls::hung_with(&photographs().unwrap()).unwrap();
    let at_the_end = describe(walls.render(Pose { x: 2.5, y: 2.0, heading: 0.0 }));
    assert!(crossing(&walls, Some(100.0)).assess(&at_the_end).steering.is_some());
    assert_eq!(crossing(&walls, Some(-20.0)).assess(&at_the_end).steering, None);
}

/// A pale lane that bends to the left by `bend`, on gravel that is never the same twice.
fn lane(bend: f64, rng: &mut ChaCha8Rng) -> Picture {
    let gravel = Vec::from_iter((0..40 * 30).map(|_| rng.random_range(0..90_u8)));
    Picture::from_fn(160, 120, |x, y| {
        let far = 1.0 - f64::from(y) / 120.0;
        let on_lane = (f64::from(x) - 80.0 + 70.0 * bend * far * far).abs() < 50.0 - 35.0 * far;
        Rgb([gravel[(y / 4 * 40 + x / 4) as usize] + if on_lane { 150 } else { 20 }; 3])
    })
}

#[test]
fn a_lane_is_followed_by_its_shape_either_way_round_and_a_room_is_no_lane() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let left_bends = (0..100).map(|step| 0.5 + 0.5 * (0.4 * f64::from(step)).sin());
    let policy = taught(left_bends.map(|bend| (lane(bend, &mut rng), 0.4 * bend)), None);
    for bend in [0.8, 0.0, -0.8] {
        let judged = policy.assess(&describe(lane(bend, &mut rng)));
        assert!(!judged.lost && (judged.steering.unwrap().angular_z - 0.4 * bend).abs() < 0.12, "{bend}: {judged:?}");
    }
    let room = Walls::hung_with(&photographs().unwrap()).unwrap().render(Pose { x: 1.0, y: 2.0, heading: 0.0 });
    assert!(policy.assess(&describe(room)).lost && policy.assess(&describe(Picture::new(160, 120))).lost);
}

#[test]
fn left_and_right_round_an_obstacle_do_not_average_to_straight_on() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let blocked = |rng: &mut ChaCha8Rng| {
        let mut picture = lane(0.0, rng);
        replace(&mut picture, &Picture::new(70, 60), 45, 40);
        picture
    };
    let drive = (0..150).map(|step| match (step % 5, 0.9 * (0.4 * f64::from(step)).sin()) {
        (0, _) => (blocked(&mut rng), if step % 10 == 0 { 0.3 } else { -0.3 }),
        (_, bend) => (lane(bend, &mut rng), 0.4 * bend),
    });
    let policy = taught(drive, None);
    assert!((0..5).all(|_| turn(&policy, blocked(&mut rng)).unwrap().abs() > 0.2));
    assert!(turn(&policy, lane(0.0, &mut rng)).unwrap().abs() < 0.12);
}
