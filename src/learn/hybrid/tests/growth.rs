//! A run that grows long: merging, mending and resuming.

use rand::RngExt;

use super::super::twins::{FEATURES_WHEN_FULL, FILLING};
use super::*;
use crate::learn::tests::{file_of, reread};
use crate::learn::{LearnSettings, Policy, Trainer};

fn action_at(place: usize) -> usize {
    [0, 0, 1, 0, 2][place % 5]
}

fn repeat_route(experience: &mut Experience, drives: usize, rng: &mut ChaCha8Rng) {
    for _ in 0..drives {
        drive(experience, (0..30).map(|place| (view(place, rng), action_at(place))).collect(), 100.0, true);
    }
}

fn trainer() -> Trainer {
    Trainer::new(&LearnSettings::default(), &Actions::default(), 0, Arc::new(Threads))
}

fn refined(trainer: &mut Trainer, experience: &Experience) -> Policy {
    trainer.refine(experience, &mut |_, _| ()).unwrap()
}

#[test]
fn ten_times_the_drives_of_one_route_need_under_three_times_the_policy() {
    let (mut experience, rng, mut live) = (Experience::new(3, WIDTH), &mut ChaCha8Rng::seed_from_u64(0), trainer());
    let [few, many] = [10, 90].map(|drives| {
        let each = (0..drives).map(|_| {
            repeat_route(&mut experience, 1, rng);
            refined(&mut live, &experience)
        });
        [each.last().unwrap(), refined(&mut trainer(), &experience)]
    });
    for (few, many) in few.iter().zip(&many) {
        assert!(file_of(many).len() < 3 * file_of(few).len(), "{} for {}", file_of(many).len(), file_of(few).len());
        assert!((0..30).all(|place| many.assess(&view(place, rng)).best() == ActionId(action_at(place))));
        assert_eq!(many.function().interactions(), Some(3000), "every step still counts");
    }
}

#[test]
fn a_well_known_route_that_has_partly_changed_is_still_learned_anew() {
    let (mut experience, rng, mut live) = (Experience::new(3, WIDTH), &mut ChaCha8Rng::seed_from_u64(0), trainer());
    let changed = |place: usize, rng: &mut ChaCha8Rng| {
        let rows = [place, place + 100, place + 200, place + 300].map(|part| view(part, rng).descriptors().to_vec());
        Features::from_rows(WIDTH, rows.concat())
    };
    repeat_route(&mut experience, 20, rng);
    assert!(refined(&mut live, &experience).assess(&changed(7, rng)).lost);
    drive(&mut experience, (0..30).map(|place| (changed(place, rng), action_at(place))).collect(), 100.0, true);
    assert!(!refined(&mut live, &experience).assess(&changed(7, rng)).lost);
}

#[test]
fn a_long_run_learns_from_its_next_episode_without_solving_everything_again() {
    let ((mut experience, mut rng), mut passes) = (corridor(2, 3000), 0);
    let mut learner = Hybrid::new(&HybridSettings::default(), &Actions::default(), 0.8, 0, Arc::new(Threads));
    let before = learner.refine(&experience, &mut |_| ()).unwrap();
    drive(&mut experience, (7..10).map(|place| (view(place, &mut rng), 1)).collect(), 50.0, false);
    let after = learner.refine(&experience, &mut |_| passes += 1).unwrap();

    let (new, known) = (view(7, &mut rng), view(2, &mut rng));
    assert!(passes == 1 && before.assess(&new).lost && !after.assess(&new).lost);
    assert!((after.assess(&new).values[1] - (-1.0 - 0.8 + 0.64 * 50.0)).abs() < 1.0, "{:?}", after.assess(&new));
    assert!((after.assess(&known).values[1] - before.assess(&known).values[1]).abs() < 0.05);
}

#[test]
fn a_trainer_that_resumes_learns_what_one_that_never_stopped_does() {
    let ((mut experience, mut rng), mut unbroken) = (corridor(3, 1000), trainer());
    let (saved, notes) = (reread(&refined(&mut unbroken, &experience)), unbroken.bookmark(0, 0).unwrap().notes);
    wander(&mut experience, 2, &mut rng);
    let mut resumed = trainer();
    resumed.resume(&saved, &notes, &experience).unwrap();
    for steps in [0, 100] {
        wander(&mut experience, steps, &mut rng);
        assert!(file_of(&refined(&mut resumed, &experience)) == file_of(&refined(&mut unbroken, &experience)));
    }

    let other = LearnSettings { discount: 0.5, ..LearnSettings::default() };
    assert!(
        Trainer::new(&other, &Actions::default(), 0, Arc::new(Threads)).resume(&saved, &notes, &experience).is_none()
    );
}

#[test]
fn damaged_notes_are_refused_or_do_no_harm() {
    let ((mut experience, mut rng), mut first) = (corridor(3, 12), trainer());
    let (saved, sound) = (refined(&mut first, &experience), first.bookmark(0, 0).unwrap().notes);
    wander(&mut experience, 2, &mut rng);
    let accepted = (0..1000).filter(|_| {
        let (mut notes, mut resumed) = (sound.clone(), trainer());
        notes[rng.random_range(0..sound.len())] = rng.random();
        resumed.resume(&saved, &notes, &experience).map(|()| refined(&mut resumed, &experience)).is_some()
    });
    assert!((1..1000).contains(&accepted.count()));
}

#[test]
fn a_full_index_still_learns_new_places_with_fewer_features_each() {
    const FEATURES: usize = 200;
    let scene = |seed: usize| {
        let mut rows = vec![0; FEATURES * 32];
        ChaCha8Rng::seed_from_u64(seed as u64).fill(&mut rows[..]);
        Features::from_rows(32, rows)
    };
    let (mut experience, frames) = (Experience::new(2, 32), FILLING.end / FEATURES + 2000);
    (0..frames).for_each(|at| drive(&mut experience, vec![(scene(at), 0)], at as f64, true));
    let function = learned(&HybridSettings { trees: 1, ..HybridSettings::default() }, 0.9, &experience);
    let policy: &HybridPolicy = (&*function as &dyn std::any::Any).downcast_ref().unwrap();

    assert!(policy.index.descriptor_count() < FILLING.end + 256 * FEATURES + 2000 * FEATURES_WHEN_FULL);
    for at in [0, frames / 2, frames - 1000, frames - 1] {
        let found = policy.assess(&scene(at));
        assert!((found.values[0] - at as f64).abs() < 0.01 * frames as f64 && !found.lost, "{found:?} at {at}");
    }
}
