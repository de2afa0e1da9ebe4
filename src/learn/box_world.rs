//! For tests: a red box on a floor, before a wall whose pattern says nothing of where the box is.

use std::sync::Arc;

use image::Rgb;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{LearnSettings, Policy, Trainer};
use crate::core::{ActionId, Actions};
use crate::forest::Threads;
use crate::store::{Experience, Interaction};
use crate::vision::{FeatureSettings, Percept, Picture};

pub const RED: Rgb<u8> = Rgb([220, 20, 20]);
pub const FORWARD: ActionId = ActionId(0);
pub const LEFT: ActionId = ActionId(1);
pub const RIGHT: ActionId = ActionId(2);

#[derive(Clone, Copy, Debug)]
pub struct Scene {
    /// In turns to the right, up to two either way.
    pub bearing: i32,
    /// In steps, from one to three.
    pub distance: i32,
    wall: u64,
}

/// A step's reward, and the next scene unless it ended the episode.
type Rule = fn(Scene, ActionId) -> (f64, Option<Scene>);

impl Scene {
    pub fn anywhere(rng: &mut ChaCha8Rng) -> Self {
        Self { bearing: rng.random_range(-2..=2), distance: rng.random_range(1..=3), wall: rng.random() }
    }

    /// Reaching the box is worth 1. Driving past it, or turning until it is out of sight, ends the episode too.
    pub fn approach(self, action: ActionId) -> (f64, Option<Self>) {
        let next = match action {
            FORWARD if self.bearing != 0 => return (0.0, None),
            FORWARD => Self { distance: self.distance - 1, ..self },
            _ => Self { bearing: self.bearing + if action == LEFT { 1 } else { -1 }, ..self },
        };
        (f64::from(next.distance == 0), Some(next).filter(|next| next.distance > 0 && next.bearing.abs() <= 2))
    }

    pub fn picture(self) -> Picture {
        let rng = &mut ChaCha8Rng::seed_from_u64(self.wall);
        let blocks: [[u8; 12]; 4] = std::array::from_fn(|_| std::array::from_fn(|_| rng.random_range(60..200)));
        let half = 10 - 2 * self.distance;
        Picture::from_fn(96, 72, |x, y| match blocks.get(y as usize / 8) {
            Some(row) => Rgb([row[x as usize / 8]; 3]),
            None if (x as i32 - 48 - 18 * self.bearing).abs() < half && (y as i32 - 58).abs() < half => RED,
            None => Rgb([110; 3]),
        })
    }

    pub fn percept(self) -> Percept {
        FeatureSettings::default().perceive(vec![self.picture()]).unwrap()
    }
}

/// From a thousand random steps.
pub fn learned(start: fn(&mut ChaCha8Rng) -> Scene, rule: Rule) -> Policy {
    let (mut experience, rng) = (Experience::new(3, 128), &mut ChaCha8Rng::seed_from_u64(0));
    while experience.interactions().len() < 1000 {
        let first = start(rng);
        let mut at = Some((first, experience.add_frame(first.percept().features)));
        while let Some((scene, frame)) = at {
            let action = ActionId(rng.random_range(0..3));
            let (reward, next) = rule(scene, action);
            at = next.map(|next| (next, experience.add_frame(next.percept().features)));
            experience.add(Interaction {
                frame,
                action,
                reward,
                next: at.map(|(_, frame)| frame),
                demonstrated: false,
            });
        }
    }
    let mut trainer = Trainer::new(&LearnSettings::default(), &Actions::default(), 0, Arc::new(Threads));
    trainer.refine(&experience, &mut |_, _| {}).unwrap()
}
