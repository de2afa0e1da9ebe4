//! Which view each of an experience's frames counts as.

use std::collections::HashMap;
use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::core::short_digest;
use crate::store::{Experience, FrameId};
use crate::vision::Features;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct View {
    /// The frame that stands for it.
    pub frame: FrameId,
    pub features: usize,
    digest: u64,
}

/// Equal frames are one view, but frames with no features stay apart, since nothing says that they show the same.
#[derive(Default, Serialize, Deserialize)]
pub struct Numbering {
    pub views: Vec<View>,
    /// The view of each frame.
    pub of_frame: Vec<usize>,
    /// For each frame, whether it is only like its view.
    pub is_merged: Vec<bool>,
    #[serde(skip)]
    by_digest: HashMap<u64, usize>,
}

fn digest(features: &Features) -> u64 {
    let places = Vec::from_iter(features.keypoints().iter().flat_map(|point| [point.x, point.y]));
    short_digest(blake3::Hasher::new().update(features.descriptors()).update(bytemuck::cast_slice(&places)))
}

impl Numbering {
    /// Numbers up to so many more frames.
    pub fn extend(&mut self, experience: &Experience, most: usize) {
        let first = self.of_frame.len();
        let new = experience.frames_from(first).take(most).enumerate();
        let new =
            new.map(|(at, found)| View { frame: FrameId(first + at), features: found.len(), digest: digest(&found) });
        for own in new.collect::<Vec<_>>() {
            let unused = self.views.len();
            let view = if own.features == 0 { unused } else { *self.by_digest.entry(own.digest).or_insert(unused) };
            self.views.extend((view == unused).then_some(own));
            self.of_frame.push(view);
            self.is_merged.push(false);
        }
    }

    /// Gives each of the last views up for its twin, if it has one. Returns the new number of each that is kept.
    pub fn merge(&mut self, twins: &[Option<usize>]) -> Vec<Option<usize>> {
        let first = self.views.len() - twins.len();
        let (first_frame, mut numbers) = (self.views.get(first).map_or(usize::MAX, |view| view.frame.0), Vec::new());
        for (view, twin) in self.views.split_off(first).into_iter().zip(twins) {
            numbers.push(twin.is_none().then_some(self.views.len()));
            self.by_digest.remove(&view.digest);
            self.views.extend(twin.is_none().then_some(view));
        }
        for (view, is_merged) in self.of_frame.iter_mut().zip(&mut self.is_merged).skip(first_frame) {
            let twin = view.checked_sub(first).and_then(|at| twins[at]);
            let kept = twin.unwrap_or(*view);
            *view = kept.checked_sub(first).and_then(|at| numbers[at]).unwrap_or(kept);
            *is_merged |= twin.is_some();
        }
        self.file(first..self.views.len());
        numbers
    }

    fn file(&mut self, views: Range<usize>) {
        self.by_digest.extend(views.map(|view| (self.views[view].digest, view)));
    }

    /// One that was read from a file, if it suits an experience of so many frames.
    pub fn checked(mut self, frames: usize) -> Option<Self> {
        self.file(0..self.views.len());
        let is_sound = self.of_frame.len() <= frames
            && self.is_merged.len() == self.of_frame.len()
            && self.of_frame.iter().all(|&view| view < self.views.len())
            && self.views.iter().all(|view| view.frame.0 < self.of_frame.len() && view.features < u32::MAX as usize);
        is_sound.then_some(self)
    }
}
