mod growth;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::core::{ActionId, Actions};
use crate::forest::{Forest, GrowError, Grower, Job, Threads};
use crate::learn::tests::{corridor, view, wander};
use crate::learn::{Iteration, Learner, ValueFunction};
use crate::store::{Experience, Interaction};
use crate::vision::Features;

const WIDTH: usize = 128;

fn learned(settings: &HybridSettings, discount: f64, experience: &Experience) -> Arc<dyn ValueFunction> {
    Hybrid::new(settings, &Actions::default(), discount, 0, Arc::new(Threads)).refine(experience, &mut |_| ()).unwrap()
}

/// Adds an episode that takes each action in its frame, at a cost of 1, and ends with `last_reward`.
fn drive(experience: &mut Experience, route: Vec<(Features, usize)>, last_reward: f64, demonstrated: bool) {
    let route: Vec<_> =
        route.into_iter().map(|(seen, action)| (experience.add_frame(Arc::new(seen)), action)).collect();
    for (at, &(frame, action)) in route.iter().enumerate() {
        let next = route.get(at + 1).map(|following| following.0);
        let reward = if next.is_some() { -1.0 } else { last_reward };
        experience.add(Interaction { frame, action: ActionId(action), reward, next, demonstrated });
    }
}

fn blank() -> Features {
    Features::from_rows(WIDTH, Vec::new())
}

#[test]
fn a_strange_view_is_lost_and_a_known_one_is_not() {
    let (experience, mut rng) = corridor(2, 200);
    let policy = learned(&HybridSettings::default(), 0.8, &experience);
    let (known, strange) = (policy.assess(&view(2, &mut rng)), policy.assess(&view(77, &mut rng)));
    assert!(!known.lost && known.familiarity > Some(0.9) && known.tries.unwrap().iter().all(|&tries| tries > 0.1));
    assert!(strange.lost && strange.familiarity < Some(0.1) && strange.tries.unwrap().iter().all(|&tries| tries < 0.1));
    assert!(policy.assess(&blank()).lost, "no stored view was blank, so the lens may be covered");

    let trusting = learned(&HybridSettings { lost_below: 0.0, ..HybridSettings::default() }, 0.8, &experience);
    assert!(!trusting.assess(&view(77, &mut rng)).lost && !trusting.assess(&blank()).lost);
}

#[test]
fn demonstrations_alone_teach_a_long_route_with_bare_stretches() {
    let (mut experience, rng) = (Experience::new(3, WIDTH), &mut ChaCha8Rng::seed_from_u64(0));
    let (action_at, is_bare) = (|place: usize| [0, 0, 1, 0, 2][place % 5], |place: usize| place % 10 == 3);
    for _ in 0..3 {
        let route = (0..100).map(|place| (if is_bare(place) { blank() } else { view(place, rng) }, action_at(place)));
        drive(&mut experience, route.collect(), 100.0, true);
    }
    let policy = learned(&HybridSettings::default(), 0.99, &experience);
    for place in (0..100).filter(|&place| !is_bare(place)) {
        let assessment = policy.assess(&view(place, rng));
        let delay = 0.99f64.powi(99 - place as i32);
        let (found, true_return) = (assessment.values[action_at(place)], 100.0 * delay - (1.0 - delay) / 0.01);
        assert_eq!(assessment.best(), ActionId(action_at(place)), "at {place}");
        assert!((found - true_return).abs() < 5.0, "{found} for {true_return} at {place}");
    }
    assert!(!policy.assess(&blank()).lost);
}

#[test]
fn a_demonstration_is_followed_until_the_robot_knows_better() {
    let best_after = |own_tries| {
        let (mut experience, rng) = (Experience::new(2, WIDTH), &mut ChaCha8Rng::seed_from_u64(0));
        let seen = view(0, rng);
        drive(&mut experience, vec![(view(1, rng), 0)], 0.0, false);
        (0..3).for_each(|_| drive(&mut experience, vec![(seen.clone(), 0)], 10.0, true));
        (0..own_tries).for_each(|_| drive(&mut experience, vec![(seen.clone(), 1)], 12.0, false));
        learned(&HybridSettings::default(), 0.9, &experience).assess(&view(0, rng)).best().0
    };
    assert_eq!([best_after(1), best_after(40)], [0, 1]);
}

#[test]
fn departing_from_a_demonstration_is_a_penalty_and_leaves_the_value_alone() {
    let (mut experience, rng) = (Experience::new(2, WIDTH), &mut ChaCha8Rng::seed_from_u64(0));
    let seen = view(0, rng);
    drive(&mut experience, vec![(view(1, rng), 0)], 0.0, false);
    (0..3).for_each(|_| drive(&mut experience, vec![(seen.clone(), 0)], 10.0, true));
    drive(&mut experience, vec![(seen.clone(), 1)], 12.0, false);
    let policy = learned(&HybridSettings::default(), 0.9, &experience);
    let found = policy.assess(&view(0, rng));
    assert!((found.values[0] - 10.0).abs() < 0.1 && (found.values[1] - 12.0).abs() < 0.1, "{found:?}");
    assert_eq!((found.best(), found.shown), (ActionId(0), Some(vec![0.75, 0.0])));
    assert_eq!(policy.assess(&view(1, rng)).shown, None);
}

#[test]
fn laps_with_no_rewards_are_imitated() {
    let (mut experience, rng) = (Experience::new(3, WIDTH), &mut ChaCha8Rng::seed_from_u64(0));
    let action_at = |place: usize| [2, 2, 1, 2, 0][place % 5];
    let mut frame = experience.add_frame(Arc::new(view(0, rng)));
    for step in 0..80 {
        // The driver slips on one lap of the four.
        let action = ActionId(if step / 20 == 1 { (action_at(step) + 1) % 3 } else { action_at(step) });
        let next = experience.add_frame(Arc::new(view((step + 1) % 20, rng)));
        experience.add(Interaction { frame, action, reward: 0.0, next: Some(next), demonstrated: true });
        frame = next;
    }
    let policy = learned(&HybridSettings::default(), 0.95, &experience);
    for place in 0..20 {
        let found = policy.assess(&view(place, rng));
        assert_eq!((found.best(), &found.values), (ActionId(action_at(place)), &vec![0.0; 3]), "at {place}");
        assert!((0.5..0.95).contains(&found.shown.unwrap()[action_at(place)]), "at {place}");
    }
    assert_eq!(policy.assess(&blank()).best(), ActionId(2), "the commonest action");
}

#[test]
fn bare_wall_does_not_favour_the_last_views_that_showed_it() {
    let (mut experience, rng) = (Experience::new(2, WIDTH), &mut ChaCha8Rng::seed_from_u64(0));
    let mut before_a_wall =
        |place| Features::from_rows(WIDTH, [view(place, rng).descriptors(), &[90; 60 * WIDTH]].concat());
    // Only the first place rewards the first action.
    for place in 0..40 {
        for action in 0..2 {
            let reward = if (place == 0) == (action == 0) { 10.0 } else { 0.0 };
            drive(&mut experience, vec![(before_a_wall(place), action)], reward, false);
        }
    }
    let policy = learned(&HybridSettings::default(), 0.9, &experience);
    assert_eq!([0, 1].map(|place| policy.assess(&before_a_wall(place)).best().0), [0, 1]);
    let bare = policy.assess(&Features::from_rows(WIDTH, vec![90; 60 * WIDTH]));
    assert!(!bare.lost && bare.best() == ActionId(1), "{bare:?}");
}

#[test]
fn value_does_not_leak_between_two_places_that_look_alike() {
    // Both routes pass a door, place 0. Only the first route goes on to a reward.
    let (mut experience, rng) = (Experience::new(2, WIDTH), &mut ChaCha8Rng::seed_from_u64(0));
    for _ in 0..10 {
        for (places, reward) in [([1, 0, 2], 100.0), ([3, 0, 4], 0.0)] {
            drive(&mut experience, places.map(|place| (view(place, rng), 0)).into(), reward, false);
        }
    }
    let (starts, mut gaps) = ([1, 3].map(|place| view(place, rng)), Vec::new());
    let mut watch = |iteration: Iteration| {
        let [good, bad] = starts.each_ref().map(|start| (iteration.policy)().assess(start).values[0]);
        gaps.push(good - bad);
    };
    Hybrid::new(&HybridSettings::default(), &Actions::default(), 0.9, 0, Arc::new(Threads))
        .refine(&experience, &mut watch)
        .unwrap();
    // The true gap is 81.
    assert!(gaps[0] < 40.0 && gaps[gaps.len() - 1] > 65.0, "{gaps:?}");
}

#[test]
fn the_forest_is_regrown_only_when_the_views_have_grown_by_half() {
    struct Counting(AtomicUsize);
    impl Grower for Counting {
        fn grow(&self, jobs: &[Job]) -> Result<Vec<Forest>, GrowError> {
            self.0.fetch_add(1, Ordering::Relaxed);
            Threads.grow(jobs)
        }
    }
    let (grower, (mut experience, mut rng)) = (Arc::new(Counting(AtomicUsize::new(0))), corridor(2, 0));
    let mut learner = Hybrid::new(&HybridSettings::default(), &Actions::default(), 0.8, 0, grower.clone());
    let forests = [0..100, 100..120, 120..140, 140..180].map(|places| {
        drive(&mut experience, places.map(|place| (view(place, &mut rng), 0)).collect(), 1.0, false);
        learner.refine(&experience, &mut |_| ()).unwrap();
        grower.0.load(Ordering::Relaxed)
    });
    assert_eq!(forests, [1, 1, 1, 2]);
}

#[test]
fn a_new_place_is_learned_without_regrowing_the_forest() {
    let (mut experience, mut rng) = corridor(2, 100);
    let mut learner = Hybrid::new(&HybridSettings::default(), &Actions::default(), 0.8, 0, Arc::new(Threads));
    assert!(learner.refine(&experience, &mut |_| ()).unwrap().assess(&view(9, &mut rng)).lost);
    for (action, reward) in [(0, 6.0), (1, 2.0)] {
        drive(&mut experience, vec![(view(9, &mut rng), action)], reward, false);
    }
    let found = learner.refine(&experience, &mut |_| ()).unwrap().assess(&view(9, &mut rng));
    assert!(!found.lost && (found.values[0] - 6.0).abs() < 0.3 && (found.values[1] - 2.0).abs() < 0.3, "{found:?}");
}

#[test]
fn only_the_features_that_were_recognised_explain_a_decision() {
    let (experience, mut rng) = corridor(2, 200);
    let (known, clutter) = (view(3, &mut rng), view(55, &mut rng));
    let both = Features::from_rows(WIDTH, [known.descriptors(), clutter.descriptors()].concat());
    let evidence = learned(&HybridSettings::default(), 0.8, &experience).explain(&both);
    assert!(evidence.len() > known.len() / 2);
    assert!(evidence.iter().all(|part| part.feature < known.len() && part.favours == ActionId(1)), "{evidence:?}");
}
