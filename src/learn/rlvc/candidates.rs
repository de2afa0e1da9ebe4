//! The features that a class may be split on, sampled from the stored frames, and the detector F(p, f) of
//! section 2.2. Presence never changes, so it is computed once for each frame and candidate, and kept as bits.

use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::RlvcSettings;
use crate::store::{Experience, FrameId};
use crate::vision::Features;
use crate::vision::matching::Queries;

/// Descriptors are drawn this many at a time, and each batch is checked against those already kept.
const BATCH: usize = 128;
/// How many frames the usual distance between descriptors is measured on.
const CALIBRATION_FRAMES: usize = 64;
/// Under the distance of 510 that its camera's tag puts between a descriptor and any other camera's.
const MAX_RADIUS: f64 = 500.0;

#[derive(Default)]
pub struct Candidates {
    width: usize,
    descriptors: Vec<u8>,
    squared_radius: u32,
    /// For each frame, one bit for each candidate.
    presence: Vec<Vec<u64>>,
    /// How many frames there were at the draw, and how many candidates it asked for.
    drawn_from: usize,
    wanted: usize,
}

impl Candidates {
    pub fn draw(experience: &Experience, settings: &RlvcSettings, rng: &mut ChaCha8Rng) -> Self {
        let radius = (settings.match_ratio * usual_distance(experience, rng)).min(MAX_RADIUS);
        let mut candidates = Self {
            width: experience.descriptor_width(),
            squared_radius: (radius * radius) as u32,
            drawn_from: experience.frame_count(),
            wanted: settings.candidates,
            ..Self::default()
        };
        candidates.extend(experience, rng);
        candidates
    }

    /// Drawing afresh each time that the frames double keeps the total cost in proportion to their number.
    pub fn are_outgrown_by(&self, experience: &Experience) -> bool {
        experience.frame_count() >= 2 * self.drawn_from
    }

    /// Takes in the new frames, and samples them as densely as the frames of the draw.
    pub fn extend(&mut self, experience: &Experience, rng: &mut ChaCha8Rng) {
        let (old_count, new_frames) = (self.count(), self.presence.len()..experience.frame_count());
        self.sample(&described(experience, new_frames.clone()), self.wanted * new_frames.len() / self.drawn_from, rng);
        self.presence.resize(new_frames.end, Vec::new());
        self.detect(experience, 0..new_frames.start, old_count);
        self.detect(experience, new_frames, 0);
    }

    /// A descriptor within half the radius of a candidate would be nearly the same test, and is passed over.
    fn sample(&mut self, frames: &[Arc<Features>], wanted: usize, rng: &mut ChaCha8Rng) {
        let full = self.descriptors.len() + wanted * self.width;
        let available: usize = frames.iter().map(|frame| frame.len()).sum();
        for _ in 0..(4 * wanted.min(available)).div_ceil(BATCH) {
            let batch = random_descriptors(frames, BATCH, rng);
            let distances = Queries::new(self.width, &batch).nearest_distances(&self.descriptors);
            let novel = batch.chunks_exact(self.width).zip(distances).filter(|(_, gap)| *gap > self.squared_radius / 4);
            self.descriptors.extend(novel.flat_map(|(row, _)| row));
            if self.descriptors.len() >= full {
                return self.descriptors.truncate(full);
            }
        }
    }

    /// Looks in `frames` for the candidates from `first` on.
    fn detect(&mut self, experience: &Experience, frames: Range<usize>, first: usize) {
        let queries = Queries::new(self.width, &self.descriptors[first * self.width..]);
        let (words, squared_radius) = (self.count().div_ceil(64), self.squared_radius);
        self.presence[frames.clone()].par_iter_mut().zip(experience.frames_from(frames.start)).for_each(
            |(bits, frame)| {
                bits.resize(words, 0);
                for (candidate, distance) in (first..).zip(queries.nearest_distances(frame.descriptors())) {
                    bits[candidate / 64] |= u64::from(distance <= squared_radius) << (candidate % 64);
                }
            },
        );
    }

    pub fn count(&self) -> usize {
        self.descriptors.len() / self.width
    }

    pub fn frame_count(&self) -> usize {
        self.presence.len()
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn squared_radius(&self) -> u32 {
        self.squared_radius
    }

    pub fn descriptor(&self, candidate: usize) -> Vec<u8> {
        self.descriptors[candidate * self.width..][..self.width].to_vec()
    }

    pub fn is_present(&self, frame: FrameId, candidate: usize) -> bool {
        self.presence[frame.0][candidate / 64] >> (candidate % 64) & 1 == 1
    }

    pub fn for_each_present(&self, frame: FrameId, mut visit: impl FnMut(usize)) {
        for (word, mut bits) in self.presence[frame.0].iter().copied().enumerate() {
            while bits != 0 {
                visit(64 * word + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
    }
}

/// Those of the frames that have features.
fn described(experience: &Experience, frames: Range<usize>) -> Vec<Arc<Features>> {
    frames.map(|frame| experience.frame(FrameId(frame))).filter(|frame| !frame.is_empty()).collect()
}

fn random_descriptors(frames: &[Arc<Features>], count: usize, rng: &mut ChaCha8Rng) -> Vec<u8> {
    let one = |_| frames.choose(rng).and_then(|frame| frame.rows().nth(rng.random_range(0..frame.len())));
    (0..count).filter_map(one).flatten().copied().collect()
}

/// The median distance from a descriptor to the nearest in a frame that does not hold it. Measuring the radius
/// against this lets one setting serve every kind of feature.
fn usual_distance(experience: &Experience, rng: &mut ChaCha8Rng) -> f64 {
    let frames = described(experience, 0..experience.frame_count());
    let queries = Queries::new(experience.descriptor_width(), &random_descriptors(&frames, BATCH, rng));
    let searched = frames.iter().step_by(frames.len().div_ceil(CALIBRATION_FRAMES).max(1));
    let mut distances: Vec<u32> =
        searched.flat_map(|frame| queries.nearest_distances(frame.descriptors())).filter(|&gap| gap > 0).collect();
    distances.sort_unstable();
    distances.get(distances.len() / 2).map_or(0.0, |&median| f64::from(median).sqrt())
}
