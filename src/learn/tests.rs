//! What every learner must do, checked on a corridor whose optimal values are known.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::core::{ActionId, Actions, Velocity};
use crate::forest::Threads;
use crate::store::{Experience, FrameId, Interaction};
use crate::vision::Features;

const WIDTH: usize = 128;
const PLACES: usize = 5;
const DISCOUNT: f64 = 0.8;
const BACK: usize = 0;
const ON: usize = 1;

/// Each place has its own landmarks, and each view of it shows most of them with a little noise.
pub(super) fn view(place: usize, rng: &mut ChaCha8Rng) -> Features {
    let mut landmarks = ChaCha8Rng::seed_from_u64(place as u64);
    let mut rows = Vec::new();
    for _ in 0..24 {
        let landmark: Vec<u8> = (0..WIDTH).map(|_| landmarks.random_range(0..90)).collect();
        if rng.random_bool(0.9) {
            rows.extend(landmark.iter().map(|value| value + rng.random_range(0..4)));
        }
    }
    Features::from_rows(WIDTH, rows)
}

/// A step costs 1, and going on from the last place ends the episode with 10.
fn step(place: usize, action: usize) -> (f64, Option<usize>) {
    match action {
        BACK => (-1.0, Some(place.saturating_sub(1))),
        _ if place + 1 == PLACES => (10.0, None),
        _ => (-1.0, Some(place + 1)),
    }
}

fn optimal_value(place: usize, action: usize) -> f64 {
    let (reward, next) = step(place, action);
    reward + DISCOUNT * next.map_or(0.0, |next| optimal_value(next, ON))
}

/// Adds random steps.
pub(super) fn wander(experience: &mut Experience, steps: usize, rng: &mut ChaCha8Rng) {
    let mut here: Option<(usize, FrameId)> = None;
    for _ in 0..steps {
        let (place, frame) = here.unwrap_or_else(|| {
            let place = rng.random_range(0..PLACES);
            (place, experience.add_frame(Arc::new(view(place, rng))))
        });
        let action = rng.random_range(0..2);
        let (reward, next) = step(place, action);
        here = next.map(|next| (next, experience.add_frame(Arc::new(view(next, rng)))));
        let next = here.map(|(_, frame)| frame);
        experience.add(Interaction { frame, action: ActionId(action), reward, next, demonstrated: false });
    }
}

pub(super) fn corridor(action_count: usize, steps: usize) -> (Experience, ChaCha8Rng) {
    let (mut experience, mut rng) = (Experience::new(action_count, WIDTH), ChaCha8Rng::seed_from_u64(99));
    wander(&mut experience, steps, &mut rng);
    (experience, rng)
}

pub(super) fn learner(algorithm: Algorithm) -> Box<dyn Learner> {
    LearnSettings { algorithm, discount: DISCOUNT, ..LearnSettings::default() }.new_learner(0)
}

fn learned(algorithm: Algorithm, experience: &Experience) -> Policy {
    let actions = [("back", -0.2), ("on", 0.2), ("run", 0.4)].map(|(name, speed)| (name, Velocity::planar(speed, 0.0)));
    let settings = LearnSettings { algorithm, discount: DISCOUNT, ..LearnSettings::default() };
    let mut trainer =
        Trainer::new(&settings, &Actions::new(&actions[..experience.action_count()]), 0, Arc::new(Threads));
    trainer.refine(experience, &mut |_, _| ()).unwrap()
}

pub(super) fn file_of(policy: &Policy) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_policy(policy, &mut bytes).unwrap();
    bytes
}

/// A policy for the default actions, by way of its file.
pub(super) fn reread(policy: &Policy) -> Policy {
    read_policy(&file_of(policy)[..], 3, WIDTH).unwrap()
}

fn assert_optimal(policy: &dyn ValueFunction, rng: &mut ChaCha8Rng) {
    for place in 0..PLACES {
        let values = policy.assess(&view(place, rng)).values;
        for action in [BACK, ON] {
            let (found, optimal) = (values[action], optimal_value(place, action));
            assert!((found - optimal).abs() < 0.25, "{}: {found} for {optimal} at {place}", policy.algorithm());
        }
    }
}

#[test]
fn every_learner_recovers_the_optimal_values_and_stops_by_itself() {
    // Enough that even the views which miss a landmark, a class of their own to RLVC, try both actions.
    let (experience, mut rng) = corridor(2, 1200);
    for &algorithm in Algorithm::ALL {
        let mut iterations = 0;
        let policy = learner(algorithm).refine(&experience, &mut |iteration| iterations = iteration.number).unwrap();
        assert_optimal(&*policy, &mut rng);
        assert!((1..15).contains(&iterations), "{algorithm} took {iterations} iterations");
    }
}

#[test]
fn every_learner_carries_on_from_its_last_refinement() {
    for &algorithm in Algorithm::ALL {
        let (mut experience, mut rng) = corridor(2, 3);
        let mut learner = learner(algorithm);
        for steps in [20, 560, 20] {
            learner.refine(&experience, &mut |_| ()).unwrap();
            wander(&mut experience, steps, &mut rng);
        }
        assert_optimal(&*learner.refine(&experience, &mut |_| ()).unwrap(), &mut rng);
    }
}

#[test]
fn a_warm_start_needs_fewer_policies() {
    let (experience, _) = corridor(2, 300);
    let mut learner = learner(Algorithm::Vapi);
    let [cold, warm] = [(); 2].map(|()| {
        let mut policies = 0;
        learner.refine(&experience, &mut |_| policies += 1).unwrap();
        policies
    });
    // Each count includes the last forests.
    assert!(warm == 2 && cold > 3, "{cold} then {warm}");
}

#[test]
fn threads_do_not_change_a_policy() {
    let (experience, _) = corridor(2, 200);
    for &algorithm in Algorithm::ALL {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| file_of(&learned(algorithm, &experience)))
        });
        assert!(one == three, "{algorithm}");
    }
}

#[test]
fn an_action_never_tried_is_never_the_best() {
    let (tried, mut rng) = corridor(3, 200);
    let mut costly = Experience::new(3, WIDTH);
    tried.frames().for_each(|frame| _ = costly.add_frame(frame));
    tried.interactions().iter().for_each(|step| costly.add(Interaction { reward: step.reward - 20.0, ..*step }));
    for &algorithm in Algorithm::ALL {
        let policy = learned(algorithm, &costly);
        for place in 0..PLACES {
            assert_ne!(policy.assess(&view(place, &mut rng)).best(), ActionId(2), "{algorithm}");
        }
    }
}

#[test]
fn frames_with_no_features_get_each_actions_mean_value() {
    let blank = Arc::new(Features::from_rows(WIDTH, Vec::new()));
    let mut experience = Experience::new(2, WIDTH);
    for &algorithm in Algorithm::ALL {
        assert!(matches!(learner(algorithm).refine(&experience, &mut |_| ()), Err(LearnError::NoInteractions)));
    }
    for (action, reward) in [(0, 1.0), (0, 3.0), (1, 7.0)] {
        let frame = experience.add_frame(blank.clone());
        experience.add(Interaction { frame, action: ActionId(action), reward, next: None, demonstrated: false });
    }
    for &algorithm in Algorithm::ALL {
        let policy = learned(algorithm, &experience);
        let values = policy.assess(&blank).values;
        assert!((values[0] - 2.0).abs() < 1e-3 && (values[1] - 7.0).abs() < 1e-3, "{algorithm}: {values:?}");
        assert!(policy.explain(&blank).is_empty());
    }
}

#[test]
fn a_policy_survives_its_file_and_a_wrong_file_is_named() {
    let (experience, mut rng) = corridor(2, 60);
    for &algorithm in Algorithm::ALL {
        let policy = learned(algorithm, &experience);
        let mut bytes = file_of(&policy);
        let (read, seen) = (read_policy(&bytes[..], 2, WIDTH).unwrap(), view(1, &mut rng));
        assert_eq!((read.algorithm(), read.assess(&seen)), (algorithm, policy.assess(&seen)));

        let refusal = |bytes: &[u8], actions, width| read_policy(bytes, actions, width).err().unwrap();
        assert!(matches!(refusal(&bytes, 3, WIDTH), PolicyFileError::Unfit { .. }));
        assert!(matches!(refusal(&bytes, 2, 64), PolicyFileError::Unfit { .. }));
        assert_eq!(refusal(&bytes[..bytes.len() - 1], 2, WIDTH), PolicyFileError::Damaged);
        assert_eq!(refusal(&bytes[1..], 2, WIDTH), PolicyFileError::NotAPolicy);
        bytes[18] = 9;
        assert_eq!(refusal(&bytes, 2, WIDTH), PolicyFileError::Version(9));
    }
}

#[test]
fn damage_that_passes_the_checksum_never_gives_a_policy_that_misbehaves() {
    let (experience, mut rng) = corridor(2, 12);
    for &algorithm in Algorithm::ALL {
        let (sound, seen) = (file_of(&learned(algorithm, &experience)), view(1, &mut rng));
        let mut accepted = 0;
        for _ in 0..1500 {
            let mut bytes = sound[..sound.len() - 4].to_vec();
            let place = rng.random_range(0..bytes.len());
            bytes[place] = rng.random();
            bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
            if let Ok(policy) = read_policy(&bytes[..], 2, WIDTH) {
                let values = policy.assess(&seen).values;
                assert!(values.len() == 2 && values.iter().all(|value| value.is_finite()), "{algorithm}");
                assert!(policy.explain(&seen).iter().all(|evidence| evidence.weight >= 0.0), "{algorithm}");
                accepted += 1;
            }
        }
        assert!((1..1500).contains(&accepted), "{algorithm} accepted {accepted}");
    }
}

#[test]
fn every_learner_imitates_driving_that_earned_nothing() {
    let (mut experience, mut rng) = (Experience::new(2, WIDTH), ChaCha8Rng::seed_from_u64(0));
    let shown = |place: usize| ActionId([ON, BACK, ON, ON, BACK][place % PLACES]);
    let frames: Vec<_> = (0..300).map(|at| experience.add_frame(Arc::new(view(at % PLACES, &mut rng)))).collect();
    for (at, pair) in frames.windows(2).enumerate() {
        experience.add(Interaction {
            frame: pair[0],
            action: shown(at),
            reward: 0.0,
            next: Some(pair[1]),
            demonstrated: true,
        });
    }
    for &algorithm in Algorithm::ALL {
        let policy = learned(algorithm, &experience);
        assert!((0..PLACES).all(|place| policy.assess(&view(place, &mut rng)).best() == shown(place)), "{algorithm}");
    }
}

#[test]
fn only_blank_stretches_that_were_crossed_are_remembered() {
    let (mut experience, mut rng) = corridor(2, 20);
    let blank = Features::from_rows(WIDTH, Vec::new());
    for (length, crossed) in [(4, true), (30, false), (2, true)] {
        let views =
            std::iter::repeat_n(blank.clone(), length).chain([if crossed { view(0, &mut rng) } else { blank.clone() }]);
        let frames: Vec<_> = views.map(|view| experience.add_frame(Arc::new(view))).collect();
        for pair in frames.windows(2) {
            experience.add(Interaction {
                frame: pair[0],
                action: ActionId(ON),
                reward: -1.0,
                next: Some(pair[1]),
                demonstrated: false,
            });
        }
    }
    for &algorithm in Algorithm::ALL {
        let policy = read_policy(&file_of(&learned(algorithm, &experience))[..], 2, WIDTH).unwrap();
        assert_eq!(Policy::blankness(Some(&policy), &blank), Some(BlankStretch { travelling: 4, turning: 0 }));
        assert_eq!(Policy::blankness(Some(&policy), &view(1, &mut rng)), None);
    }
}
