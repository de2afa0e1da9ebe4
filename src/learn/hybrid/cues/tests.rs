use image::Rgb;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::trajectories::{Move, Trajectories};
use crate::core::ActionId;
use crate::learn::box_world::{FORWARD, LEFT, RIGHT, Scene, learned};
use crate::learn::tests::reread;
use crate::learn::{Assessment, Policy};
use crate::vision::FeatureSettings;

/// What a policy makes of forty scenes, before walls that it has never seen.
fn new_scenes(policy: &Policy) -> Vec<(Scene, Assessment)> {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let scenes = (0..40).map(|_| Scene::anywhere(rng));
    scenes.map(|scene| (scene, policy.assess(&scene.percept().features))).collect()
}

fn towards_the_box(scene: &Scene) -> ActionId {
    [LEFT, FORWARD, RIGHT][(scene.bearing.signum() + 1) as usize]
}

#[test]
fn a_thing_is_approached_wherever_it_stands_and_only_another_world_is_strange() {
    let policy = reread(&learned(Scene::anywhere, Scene::approach));
    for (scene, found) in new_scenes(&policy) {
        assert!(found.best() == towards_the_box(&scene) && found.goes_by_cues() && !found.lost, "{scene:?}: {found:?}");
    }
    let mut elsewhere = Scene::anywhere(&mut ChaCha8Rng::seed_from_u64(2)).picture();
    image::imageops::flip_vertical_in_place(&mut elsewhere);
    elsewhere.pixels_mut().for_each(|pixel| *pixel = Rgb([pixel[0] / 2, pixel[1], pixel[2] / 2]));
    assert!(policy.assess(&FeatureSettings::default().perceive(vec![elsewhere]).unwrap().features).lost);
}

#[test]
fn what_was_learned_on_one_side_serves_on_the_other() {
    let on_the_left = |rng: &mut ChaCha8Rng| {
        let mut scene = Scene::anywhere(rng);
        scene.bearing = -scene.bearing.abs();
        scene
    };
    let policy = learned(on_the_left, |scene, action| {
        let (reward, next) = scene.approach(action);
        (reward, next.filter(|_| scene.bearing != 0 || action == FORWARD))
    });
    let on_the_right = new_scenes(&policy).into_iter().filter(|(scene, _)| scene.bearing > 0);
    let (right, wrong): (Vec<_>, Vec<_>) = on_the_right.partition(|(_, found)| found.best() == RIGHT && !found.lost);
    assert!(right.len() > 3 * wrong.len(), "{} right, and {wrong:?}", right.len());
}

#[test]
fn the_mirror_is_put_away_where_only_left_is_right() {
    let policy = learned(Scene::anywhere, |scene, action| {
        (f64::from(action == if scene.distance == 1 { LEFT } else { FORWARD }), None)
    });
    for (scene, found) in new_scenes(&policy).iter().filter(|(scene, _)| scene.distance == 1) {
        assert!(found.goes_by_cues() && found.values[LEFT.0] > found.values[RIGHT.0] + 0.5, "{scene:?}: {found:?}");
    }
}

#[test]
fn no_sum_of_regrets_makes_a_step_worth_more_than_the_goal() {
    let step = |at: usize| Move {
        row: at,
        action: 0,
        reward: f32::from(at == 49),
        next: Some(at + 1).filter(|_| at < 49),
        demonstrated: false,
    };
    let steps = Trajectories { moves: (0..50).map(step).collect(), actions: 1, discount: 0.9 };
    let gains =
        |regret| steps.gains(ndarray::Array1::zeros(50).view(), &ndarray::Array2::from_elem((50, 1), regret), 1.0);
    assert_eq!(gains(0.0), steps.returns());
    assert!(gains(0.5).iter().all(|&gain| (0.89..=1.0).contains(&gain)));
}
