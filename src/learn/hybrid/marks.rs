//! A feature cut down to what matching needs: a 128-bit signature of its descriptor, and its place in the picture.

use std::hint::select_unpredictable;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::vision::{Features, Keypoint};

const BITS: usize = 128;

/// Descriptors that a [`Marker`] is fitted to.
const SAMPLE: usize = 2048;
/// More equal descriptors than this count as one, or a bare wall would draw every threshold to its own colour.
const CROWD: usize = SAMPLE / 32;

/// A place is coded so that the furthest sampled keypoint lies this far from the corner.
const EXTENT: f32 = 240.0;

#[derive(Clone, Copy, Debug, Deserialize, Pod, Zeroable)]
#[repr(C)]
pub struct Mark {
    signature: [u8; BITS / 8],
    x: u8,
    y: u8,
    /// In sixteenths of an octave.
    size: u8,
    camera: u8,
}

impl Mark {
    /// How many bits of the signatures differ.
    #[inline(always)]
    pub fn unlikeness(&self, other: &Self) -> u32 {
        let bits = (u128::from_le_bytes(self.signature) ^ u128::from_le_bytes(other.signature)).count_ones();
        select_unpredictable(self.camera == other.camera, bits, BITS as u32)
    }

    #[inline(always)]
    pub fn right_of(&self, other: &Self) -> i32 {
        i32::from(self.x) - i32::from(other.x)
    }

    /// Where it lies and how large it is, as one number.
    #[inline(always)]
    pub fn place(&self) -> u32 {
        u32::from_le_bytes([self.x, self.y, self.size, self.camera])
    }

    /// How far it has moved and grown from another picture's `place`. Crossing the picture is [`EXTENT`].
    #[inline(always)]
    pub fn shift(&self, place: u32) -> u32 {
        let apart = |own: u8, byte: u32| u32::from(own).abs_diff(place >> (8 * byte) & 0xff);
        let (across, down, grown) = (apart(self.x, 0), apart(self.y, 1), apart(self.size, 2));
        across.max(down) + across.min(down) / 2 + 2 * grown
    }
}

/// Each bit of a signature says whether one column lies above a threshold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Marker {
    tests: Vec<(u32, u8)>,
    units_per_pixel: f32,
}

impl Marker {
    /// Thresholds are quantiles of the columns, so each bit tells much whatever the kind of feature.
    pub fn fit(frames: &[Arc<Features>], width: usize, rng: &mut ChaCha8Rng) -> Self {
        let seen: Vec<&Arc<Features>> = frames.iter().filter(|frame| !frame.is_empty()).collect();
        let mut draw = || -> (&[u8], Keypoint) {
            let frame = seen[rng.random_range(0..seen.len())];
            let row = rng.random_range(0..frame.len());
            (&frame.descriptors()[row * width..][..width], frame.keypoints()[row])
        };
        let sample: Vec<_> = (0..if seen.is_empty() { 0 } else { SAMPLE }).map(|_| draw()).collect();
        let mut rows: Vec<&[u8]> = sample.iter().map(|(row, _)| *row).collect();
        rows.sort_unstable();
        let groups = rows.chunk_by(|a, b| a == b);
        let thinned: Vec<_> = groups.flat_map(|equal| if equal.len() > CROWD { &equal[..1] } else { equal }).collect();
        let sorted = |column: usize| {
            let mut values: Vec<u8> = thinned.iter().map(|row| row[column]).collect();
            values.sort_unstable();
            (column, values)
        };
        let mut columns: Vec<_> =
            (0..width).map(sorted).filter(|(_, values)| values.first() != values.last()).collect();
        columns.shuffle(rng);
        let rounds = BITS.div_ceil(columns.len().max(1));
        let test = |(bit, (column, values)): (usize, &(usize, Vec<u8>))| {
            let quantile = ((bit / columns.len()) as f64 + rng.random_range(0.25..0.75)) / rounds as f64;
            (*column as u32, values[(quantile * values.len() as f64) as usize].min(values[values.len() - 1] - 1))
        };
        let tests = columns.iter().cycle().take(BITS).enumerate().map(test).collect();
        let extent = sample.iter().map(|(_, point)| point.x.max(point.y)).fold(1.0, f32::max);
        Self { tests, units_per_pixel: EXTENT / extent }
    }

    pub fn is_valid(&self, width: usize) -> bool {
        self.tests.len() <= BITS && self.tests.iter().all(|&(column, _)| (column as usize) < width)
    }

    pub fn marks(&self, features: &Features) -> Vec<Mark> {
        let mark = |(row, point): (&[u8], &Keypoint)| {
            let mut signature = [0; BITS / 8];
            for (byte, tests) in signature.iter_mut().zip(self.tests.chunks(8)) {
                *byte = tests.iter().fold(0, |bits, &(column, top)| bits << 1 | u8::from(row[column as usize] > top));
            }
            let [x, y] = [point.x, point.y].map(|pixels| (pixels * self.units_per_pixel) as u8);
            Mark { signature, x, y, size: (16.0 * point.size.log2()) as u8, camera: point.camera }
        };
        features.rows().zip(features.keypoints()).map(mark).collect()
    }
}
