//! Whether more driving would help: policies learned from more and more of a run's demonstrations, each scored on the
//! same demonstrations, which none of them has seen.

use std::collections::HashMap;
use std::sync::Arc;

use super::score::{Exam, Score, mean_steering};
use super::{LearnError, Trainer};
use crate::core::{Actions, Motion, Step};
use crate::safety::Limits;
use crate::store::{Experience, FrameId, History, Interaction, Trace};

/// With fewer demonstrated steps than this, the figures would be chance.
const FEWEST_STEPS: usize = 40;
/// One part in this many is held out.
const PARTS_FOR_EACH_HELD: usize = 5;
/// Whole episodes are held out if there are this many, and none is over half of the driving. Otherwise the driving is
/// cut into `STRETCHES`.
const FEWEST_EPISODES: usize = 3;
const STRETCHES: usize = 10;
/// Steps this near to a held-out stretch, in seconds, show almost the same views, so they are not learned from.
const MARGIN_SECONDS: f64 = 1.0;
/// The shares of the remaining driving that are learned from.
const SHARES: [f64; 3] = [0.25, 0.5, 1.0];
/// These bound the work for a run of any size. Steps are scored in pieces, in which the actor remembers.
const MOST_LEARNED: usize = 1000;
const MOST_SCORED: usize = 500;
const PIECE_STEPS: usize = 10;
/// More driving is worth while if the last doubling took this share off the error.
const WORTHWHILE_GAIN: f64 = 0.05;

type Demonstration<'a> = &'a Step<FrameId>;

/// The minutes of driving that a policy learned from, and its score. The least driving comes first.
pub struct HeldOut(pub Vec<(f64, Score)>);

impl HeldOut {
    /// `None` for a run with too few demonstrations, or with places, where the right command depends on the errand.
    pub fn measure(
        history: &History,
        actions: &Actions,
        limits: &Limits,
        new_trainer: impl Fn() -> Trainer,
    ) -> Result<Option<Self>, LearnError> {
        let steps: Vec<Demonstration> = history.steps().iter().filter(|step| step.is_demonstrated()).collect();
        let (rest, held) = split(&steps);
        if steps.len() < FEWEST_STEPS || rest.is_empty() || !history.experience().places().is_empty() {
            return Ok(None);
        }
        let mut curve = Vec::new();
        for share in SHARES {
            let learned = &rest[..(share * rest.len() as f64).ceil() as usize];
            let lesson = thinned(learned, rest.len().div_ceil(MOST_LEARNED), history.experience());
            let policy = Arc::new(new_trainer().refine(&lesson, &mut |_, _| {})?);
            let mut exam = Exam::new(&policy, actions, limits);
            let pieces = held.chunks(PIECE_STEPS).step_by(held.len().div_ceil(MOST_SCORED));
            for drive in pieces.flat_map(|piece| piece.chunk_by(is_followed_by)) {
                exam.begin_drive();
                drive.iter().for_each(|step| exam.ask(&history.experience().frame(step.frame), step.motion));
            }
            let minutes = learned.iter().map(|step| step.motion.seconds).sum::<f64>() / 60.0;
            curve.push((minutes, Score::of(&exam.answers, mean_steering(learned.iter().copied(), limits))));
        }
        history.experience().check()?;
        Ok(Some(Self(curve)))
    }

    /// What the end of the curve says, in a sentence.
    pub fn advice(&self) -> &'static str {
        match self.0[..] {
            [.., (_, half), (_, all)]
                if all.steering_rms < (1.0 - WORTHWHILE_GAIN) * half.steering_rms
                    || all.lost_share < half.lost_share - WORTHWHILE_GAIN =>
            {
                "It is still improving, so more driving should help."
            }
            _ => "Twice the driving made little difference, so more of the same is unlikely to help.",
        }
    }
}

fn is_followed_by(step: &Demonstration, next: &Demonstration) -> bool {
    step.episode == next.episode && step.next == Some(next.frame)
}

/// The steps to learn from, and those held out.
fn split<'a>(steps: &[Demonstration<'a>]) -> (Vec<Demonstration<'a>>, Vec<Demonstration<'a>>) {
    let mut parts: Vec<&[Demonstration]> = steps.chunk_by(|a, b| a.episode == b.episode).collect();
    if parts.len() < FEWEST_EPISODES || parts.iter().any(|episode| 2 * episode.len() > steps.len()) {
        parts = steps.chunks(steps.len().div_ceil(STRETCHES).max(1)).collect();
    }
    // From the third, so that even three episodes spare one.
    let is_held = |place: usize| place % PARTS_FOR_EACH_HELD == FEWEST_EPISODES - 1;
    let marked =
        parts.iter().enumerate().flat_map(|(place, part)| part.iter().map(move |step| (*step, is_held(place))));
    let marked: Vec<_> = marked.collect();
    let mut is_near = vec![false; marked.len()];
    for places in [Vec::from_iter(0..marked.len()), Vec::from_iter((0..marked.len()).rev())] {
        let (mut margin, mut episode) = (0.0, 0);
        for place in places {
            let (step, held) = marked[place];
            is_near[place] |= held || margin > 0.0 && step.episode == episode;
            (margin, episode) =
                if held { (MARGIN_SECONDS, step.episode) } else { (margin - step.motion.seconds, episode) };
        }
    }
    let rest = marked.iter().zip(is_near).filter(|(_, is_near)| !is_near).map(|((step, _), _)| *step).collect();
    (rest, marked.into_iter().filter(|(_, held)| *held).map(|(step, _)| step).collect())
}

/// Each `stride` steps in a row become one, with the first one's view and action.
fn thinned(steps: &[Demonstration], stride: usize, all: &Experience) -> Experience {
    let (mut lesson, mut ids) = (Experience::new(all.action_count(), all.descriptor_width()), HashMap::new());
    for joined in steps.chunk_by(is_followed_by).flat_map(|drive| drive.chunks(stride)) {
        let mut id = |frame: FrameId| *ids.entry(frame).or_insert_with(|| lesson.add_frame(all.frame(frame)));
        let (frame, next) = (id(joined[0].frame), joined[joined.len() - 1].next.map(id));
        let reward = joined.iter().map(|step| step.reward).sum();
        let mut motion = Motion::default();
        joined.iter().for_each(|step| motion.add(step.motion.velocity, step.motion.seconds));
        let step = Interaction { frame, action: joined[0].action, reward, next, demonstrated: true };
        lesson.add_driven(step, Trace { episode: joined[0].episode, motion });
    }
    lesson
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::{ActionId, Chooser, Velocity};

    /// The frames learned from and those held out, of a hundred half-second steps in episodes of this length.
    fn frames_split(episode_steps: usize) -> [Vec<usize>; 2] {
        let step = |at: usize| Step {
            episode: (at / episode_steps) as u64,
            frame: FrameId(at),
            motion: Motion { velocity: Velocity::planar(0.2, 0.0), seconds: 0.5 },
            action: ActionId(0),
            chooser: Chooser::Person,
            reward: 0.0,
            next: Some(FrameId(at + 1)),
        };
        let steps: Vec<_> = (0..100).map(step).collect();
        <[_; 2]>::from(split(&Vec::from_iter(&steps))).map(|part| part.iter().map(|step| step.frame.0).collect())
    }

    #[test]
    fn whole_episodes_are_held_out_or_else_stretches_with_a_margin() {
        assert_eq!(frames_split(25), [Vec::from_iter((0..50).chain(75..100)), Vec::from_iter(50..75)]);
        let (rest, held) = ((0..18).chain(32..68).chain(82..100), (20..30).chain(70..80));
        assert_eq!(frames_split(100), [Vec::from_iter(rest), Vec::from_iter(held)]);
    }
}
