//! Which views add nothing: those that stored ones show already, and in which the same was done, with the same result.
//! The fuller the index, the less alike they need be, so that it stays within a robot's memory.

use std::ops::Range;

use super::index::{Index, Matches, Probe};
use super::recall::KNOWN_BITS;
use crate::core::{ActionId, Verdict};
use crate::learn::bounded;
use crate::store::{Experience, FrameId};

/// In descriptors. Over this range, each pair below goes from its first number to its second.
pub const FILLING: Range<usize> = 2_000_000..3_000_000;
/// A view needs this many twins, since their pool averages the noise away.
const TWINS: [f32; 2] = [6.0, 1.0];
/// A twin has this share of a view's features, each within so many bits, and no further than the last from its place.
/// See [`Matches::shifts`].
const SHARE: f32 = 0.12;
const BITS: u32 = 26;
const SHIFT: [f32; 2] = [32.0, 64.0];
/// Their results differ by at most this. A small sign that decides the reward is then not lost among its surroundings.
const RESULT: [f32; 2] = [0.1, 0.3];
/// A view that is less familiar than this has none, or teaching in other light would leave the robot lost in it.
const FAMILIAR: f32 = 0.4;
/// Fewer features than this may agree by chance.
const FEWEST_SHARED: usize = 8;
/// The views after two twins have this part of that share in common. It keeps apart two doors that look alike.
const SEQUEL: f32 = 0.5;
/// In a full index, a view that is new keeps only so many features.
pub const FEATURES_WHEN_FULL: usize = 32;

/// The first step from a frame, and what came of it.
#[derive(Clone, Copy)]
pub struct Conduct {
    deed: (ActionId, bool, Option<Verdict>),
    /// The discounted return to the end of its episode, as a share of the range of those.
    result: f32,
    pub next: Option<FrameId>,
}

impl Conduct {
    pub fn of_each_frame(experience: &Experience, discount: f64) -> Vec<Option<Self>> {
        let (mut each, mut later) = (vec![None; experience.frame_count()], (None, 0.0));
        let (mut low, mut high) = (0_f32, 0_f32);
        for step in experience.interactions().iter().rev() {
            let result = bounded(step.reward) + if step.next == later.0 { discount * later.1 } else { 0.0 };
            later = (Some(step.frame), result);
            (low, high) = (low.min(result as f32), high.max(result as f32));
            let deed = (step.action, step.demonstrated, step.outcome().verdict);
            each[step.frame.0] = Some(Self { deed, result: result as f32, next: step.next });
        }
        each.iter_mut().flatten().for_each(|conduct| conduct.result /= (high - low).max(f32::MIN_POSITIVE));
        each
    }
}

/// How alike twins must be.
#[derive(Clone, Copy)]
pub struct Strictness(f32);

impl Strictness {
    pub fn for_index_of(descriptors: usize) -> Self {
        Self((descriptors.saturating_sub(FILLING.start) as f32 / FILLING.len() as f32).min(1.0))
    }

    fn between(self, [strict, lax]: [f32; 2]) -> f32 {
        strict + self.0 * (lax - strict)
    }

    pub fn twins(self) -> usize {
        self.between(TWINS).round() as usize
    }

    pub fn are_alike(self, own: Conduct, other: Conduct) -> bool {
        own.deed == other.deed && (own.result - other.result).abs() <= self.between(RESULT)
    }

    pub fn minds_sequels(self) -> bool {
        self.0 < 1.0
    }

    /// Without the cost of recalling the view.
    pub fn glance(self, index: &Index, probe: &Probe) -> Resemblance {
        let mut tally = self.tally(index, index.view_count(), probe);
        index.for_each_feature(probe, BITS + 1, |matches| tally.note(&matches));
        tally.resemblance()
    }

    /// Only the index's first so many views, which are `known`, can make it familiar.
    pub fn tally<'a>(self, index: &'a Index, known: usize, probe: &Probe) -> Tally<'a> {
        let (is_telling, counts) = (probe.telling_features(), vec![(0, 0); index.view_count()]);
        Tally {
            strictness: self,
            index,
            known: known as u32,
            is_telling,
            noted: 0,
            familiar: 0,
            counts,
            views: Vec::new(),
        }
    }
}

/// Counts the features that one view shares with each stored one.
pub struct Tally<'a> {
    strictness: Strictness,
    index: &'a Index,
    known: u32,
    is_telling: Vec<bool>,
    /// Counts of features.
    noted: usize,
    familiar: usize,
    /// For each stored view, how many features had been noted when it was last counted, and its count.
    counts: Vec<(u16, u16)>,
    /// Those with a count.
    views: Vec<u32>,
}

impl Tally<'_> {
    /// For each feature in turn.
    pub fn note(&mut self, matches: &Matches) {
        self.noted += 1;
        let is_known = |(&view, &bits): (&u32, &u32)| view < self.known && bits <= KNOWN_BITS;
        self.familiar += usize::from(matches.views.iter().zip(matches.bits).any(is_known));
        if !self.is_telling[self.noted - 1] {
            return;
        }
        let reach = self.strictness.between(SHIFT) as u32;
        for ((&view, &bits), &shift) in matches.views.iter().zip(matches.bits).zip(matches.shifts) {
            if (bits <= BITS) & (shift <= reach) {
                let (latest, count) = &mut self.counts[view as usize];
                self.views.extend((*count == 0).then_some(view));
                *count += u16::from(std::mem::replace(latest, self.noted as u16) != self.noted as u16);
            }
        }
    }

    pub fn resemblance(self) -> Resemblance {
        let features = self.is_telling.iter().filter(|&&is_telling| is_telling).count();
        let enough = |&view: &u32| {
            let is_cut = self.index.size(view) as usize == FEATURES_WHEN_FULL;
            let comparable = if is_cut { features.min(FEATURES_WHEN_FULL) } else { features };
            (view, f32::from(self.counts[view as usize].1) / (SHARE * comparable as f32).max(FEWEST_SHARED as f32))
        };
        let mut found = Vec::from_iter(self.views.iter().map(enough).filter(|(_, enough)| *enough >= SEQUEL));
        found.sort_unstable_by_key(|(view, _)| *view);
        Resemblance { views: found, is_familiar: self.familiar as f32 >= FAMILIAR * self.noted as f32 }
    }
}

pub struct Resemblance {
    /// In rising order, each with the features that it shares with one view, over the number that a twin needs.
    views: Vec<(u32, f32)>,
    is_familiar: bool,
}

impl Resemblance {
    pub fn twins(&self) -> impl Iterator<Item = (usize, f32)> {
        self.views
            .iter()
            .filter(|(_, enough)| self.is_familiar && *enough >= 1.0)
            .map(|&(view, enough)| (view as usize, enough))
    }

    pub fn includes(&self, view: usize) -> bool {
        self.views.binary_search_by_key(&view, |(view, _)| *view as usize).is_ok()
    }
}
