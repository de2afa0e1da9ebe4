//! Any bytes with a correct checksum give a refusal, or a policy that is safe to use.

#![no_main]

use std::sync::Arc;

use visuomotor::core::{ActionId, Actions};
use visuomotor::forest::Threads;
use visuomotor::learn::{Algorithm, LearnSettings, Trainer, read_policy, write_policy};
use visuomotor::store::{Experience, Interaction};
use visuomotor::vision::Features;

const ACTIONS: usize = 2;
const WIDTH: usize = 16;

fn view(place: usize, rows: usize) -> Features {
    Features::from_rows(WIDTH, (0..rows * WIDTH).map(|at| ((at * at + 1) * (place + 1) * 97 % 251) as u8).collect())
}

/// Puts a small policy of each algorithm in the current folder, which is the corpus.
fn seed() {
    let mut experience = Experience::new(ACTIONS, WIDTH);
    let frames: Vec<_> = (0..3).map(|place| experience.add_frame(Arc::new(view(place, 4)))).collect();
    for step in 0..120 {
        let (place, action) = (step % 3, step % ACTIONS);
        let (reward, next) = ((place * action) as f64, frames.get(place + action).copied());
        experience.add(Interaction {
            frame: frames[place],
            action: ActionId(action),
            reward,
            next,
            demonstrated: false,
        });
    }
    for &algorithm in Algorithm::ALL {
        let settings = LearnSettings { algorithm, ..LearnSettings::default() };
        let mut trainer = Trainer::new(&settings, &Actions::default(), 0, Arc::new(Threads));
        let (policy, mut bytes) =
            (trainer.refine(&experience, &mut |_, _| {}).expect("there are interactions"), Vec::new());
        write_policy(&policy, &mut bytes).expect("a vector never fills up");
        std::fs::write(algorithm.name(), &bytes[..bytes.len() - 4]).expect("the corpus can be written");
    }
}

libfuzzer_sys::fuzz_target!(init: seed(), |bytes: &[u8]| {
    let file = [bytes, &crc32fast::hash(bytes).to_le_bytes()].concat();
    let Ok(policy) = read_policy(&file[..], ACTIONS, WIDTH) else { return };
    for features in [view(0, 0), view(1, 4), view(7, 9)] {
        let values = policy.assess(&features).values;
        assert!(values.len() == ACTIONS && values.iter().all(|value| value.is_finite()));
        assert!(policy.explain(&features).iter().all(|part| part.feature < features.len() && part.favours.0 < ACTIONS));
    }
});
