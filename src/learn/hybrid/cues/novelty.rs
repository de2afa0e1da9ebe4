//! How unlike the stored views a row of cues is.

use ndarray::ArrayView2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::super::atlas::quantile;
use super::trajectories::{Move, Trajectories};
use crate::core::simd::accelerated;
use crate::vision::CUES;
use crate::vision::matching::squared_distance;

const LANDMARKS: usize = 256;
/// A frame is not compared with those this near to it in time, which show almost the same.
const APART: usize = 10;
/// A view is strange when it is this many times as far from every landmark as all but one in a hundred stored ones are.
const REACH: f32 = 1.3;
/// For curiosity, a success is worth views this much newer than usual, for ever, and a failure views with nothing new.
const SUCCESS: f32 = 3.0;
const FAILURE: f32 = -1.0;

/// The cues of some stored frames, spread over the run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Landmarks {
    rows: Vec<u8>,
    reach: f32,
}

impl Landmarks {
    /// With each frame's distance from them. `frames` has the cues of one in each row.
    pub fn among(frames: ArrayView2<u8>) -> (Self, Vec<f32>) {
        let stride = frames.nrows().div_ceil(LANDMARKS).max(1);
        let rows: Vec<u8> = frames.rows().into_iter().step_by(stride).flatten().copied().collect();
        let distance = |frame: usize| {
            let others = rows.chunks(CUES).enumerate().filter(|(at, _)| (at * stride).abs_diff(frame) >= APART);
            nearest(&frames.row(frame).to_vec(), others.map(|(_, landmark)| landmark))
        };
        let distances: Vec<f32> = (0..frames.nrows()).into_par_iter().map(distance).collect();
        (Self { rows, reach: REACH * quantile(distances.iter().copied(), 0.99) }, distances)
    }

    pub fn is_strange(&self, row: &[u8]) -> bool {
        nearest(row, self.rows.chunks(CUES)) > self.reach
    }
}

fn nearest<'a>(row: &[u8], landmarks: impl Iterator<Item = &'a [u8]>) -> f32 {
    let least = accelerated(
        #[inline(always)]
        || {
            let mut least = u32::MAX;
            for landmark in landmarks {
                least = least.min(squared_distance(row, landmark));
            }
            least
        },
    );
    (least as f32).sqrt()
}

/// The same steps, each rewarded by how new its next view is.
pub fn rewarded_by_novelty(steps: &Trajectories, distances: &[f32]) -> Trajectories {
    let usual = (distances.iter().sum::<f32>() / distances.len() as f32).max(1.0);
    steps.with(steps.moves.iter().map(|step| {
        let ending = if step.reward > 0.0 { SUCCESS } else { FAILURE } / (1.0 - steps.discount);
        Move { reward: step.next.map_or(ending, |next| distances[next / 2] / usual - 1.0), ..*step }
    }))
}
