//! The views that an experience's frames come to, and which are alike. It grows with the experience, and is redrawn
//! only when it has grown by half, so that the total cost stays in proportion to the frames.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::index::{Index, Matches, Probe};
use super::numbering::{Numbering, View};
use super::recall::{Likeness, Recollection, Search};
use super::settings::HybridSettings;
use super::twins::{Conduct, FEATURES_WHEN_FULL, FILLING, Resemblance, Strictness};
use crate::forest::{GrowError, Grower};
use crate::store::{Experience, FrameId};

const REDRAW_GROWTH: f64 = 1.5;
/// It is first drawn for up to this many frames. Others are added this many at a time.
const FIRST_FRAMES: usize = 12_000;
const BATCH: usize = 256;
const SCREENED_FEATURES: usize = 64;
/// Views whose familiarity measures the overlap, which rises from 0 to 1 over this range of their median.
const OVERLAP_SAMPLE: usize = 48;
const OVERLAP_RANGE: [f32; 2] = [0.55, 0.85];

/// What is known of one stored view from the others.
#[derive(Serialize, Deserialize)]
pub struct Surroundings {
    pub alike: Vec<Likeness>,
    /// `None` for a view with no features.
    pub familiarity: Option<f32>,
    pub crowding: f32,
}

/// What an atlas is made from.
pub struct Sources<'a> {
    pub experience: &'a Experience,
    pub conducts: Vec<Option<Conduct>>,
    pub settings: &'a HybridSettings,
    pub seed: u64,
    pub grower: &'a dyn Grower,
}

pub struct Atlas {
    pub numbering: Numbering,
    pub index: Arc<Index>,
    pub search: Search,
    pub views: Vec<Surroundings>,
    /// How many views its forest was grown for.
    pub drawn_for: usize,
}

impl Atlas {
    /// The `earlier` one with every frame that is new, and whether it was drawn again.
    pub fn updated(earlier: Option<Self>, sources: &Sources) -> Result<(Self, bool), GrowError> {
        let (experience, mut was_drawn, mut is_routine) = (sources.experience, earlier.is_none(), false);
        let mut atlas = earlier.map_or_else(|| Self::first(sources), Ok)?;
        while atlas.numbering.of_frame.len() < experience.frame_count() {
            let known = atlas.views.len();
            atlas.numbering.extend(experience, BATCH);
            if is_routine {
                atlas.screen(sources);
            }
            atlas.extend(sources);
            is_routine = 2 * (atlas.views.len() - known) < BATCH;
            if atlas.views.len() as f64 > REDRAW_GROWTH * atlas.drawn_for as f64 && !atlas.is_full() {
                let (redrawn, probes) = Self::indexed(atlas.numbering, sources)?;
                (atlas, was_drawn) = (redrawn.surveyed(&probes), true);
            }
        }
        Ok((atlas, was_drawn))
    }

    /// Frames are quickest to take in all at once, but only a few at a time can be merged.
    fn first(sources: &Sources) -> Result<Self, GrowError> {
        let begin = |frames: usize| {
            let mut numbering = Numbering::default();
            numbering.extend(sources.experience, frames);
            Self::indexed(numbering, sources)
        };
        let mut found = begin(FIRST_FRAMES)?;
        if found.1.len() > BATCH && found.0.repeats_itself(&found.1, sources) {
            found = begin(BATCH)?;
        }
        Ok(found.0.surveyed(&found.1))
    }

    fn is_full(&self) -> bool {
        self.index.descriptor_count() >= FILLING.end
    }

    /// One that has yet to be surveyed, with each view's probe.
    fn indexed(numbering: Numbering, sources: &Sources) -> Result<(Self, Vec<Probe>), GrowError> {
        let (&Sources { experience, settings, seed, grower, .. }, views) = (sources, &numbering.views);
        let size = (views.len(), views.iter().map(|view| view.features).sum());
        let index = Index::grow(size, |view| experience.frame(views[view].frame), settings, seed, grower)?;
        let probes = index.probes(views, |view| experience.frame(view.frame));
        let index = Arc::new(index.with(&probes));

        let plain = Search { overlap: 0.0, keep: settings.neighbours * experience.action_count() };
        let familiarity = |(view, own)| plain.recall_probe(&index, own, Some(view), |_| ()).familiarity;
        let (typical, [low, high]) = (quantile(sample(&probes).map(familiarity), 0.5), OVERLAP_RANGE);
        let search = Search { overlap: ((typical - low) / (high - low)).clamp(0.0, 1.0), ..plain };
        Ok((Self { drawn_for: views.len(), numbering, index, search, views: Vec::new() }, probes))
    }

    fn surveyed(self, probes: &[Probe]) -> Self {
        let look_around = |(view, probe)| self.surroundings(&self.index, view, probe, |_| ());
        Self { views: probes.par_iter().enumerate().map(look_around).collect(), ..self }
    }

    fn surroundings(&self, index: &Index, view: usize, probe: &Probe, watch: impl FnMut(&Matches)) -> Surroundings {
        let Recollection { alike, familiarity, crowding, .. } =
            self.search.recall_probe(index, probe, Some(view as u32), watch);
        Surroundings { alike, familiarity: (probe.features() > 0).then_some(familiarity), crowding }
    }

    /// Whether most of its views have twins to spare.
    fn repeats_itself(&self, probes: &[Probe], sources: &Sources) -> bool {
        let (strictness, conduct) =
            (Strictness::for_index_of(0), |view: usize| sources.conducts[self.numbering.views[view].frame.0]);
        let twins = |(view, probe): (u32, &Probe)| {
            let is_alike =
                |other| conduct(view as usize).zip(conduct(other)).is_some_and(|(a, b)| strictness.are_alike(a, b));
            strictness.glance(&self.index, probe).twins().filter(|(other, _)| is_alike(*other)).count() as f32
        };
        quantile(sample(probes).map(twins), 0.5) > strictness.twins() as f32
    }

    /// Where most new views add nothing, their strongest features will show that, at less cost.
    fn screen(&mut self, sources: &Sources) {
        let strongest = |view: &View| Arc::new(sources.experience.frame(view.frame).first(SCREENED_FEATURES));
        let probes = self.index.probes(&self.numbering.views[self.views.len()..], strongest);
        let strictness = Strictness::for_index_of(self.index.descriptor_count());
        let resemblances: Vec<_> = probes.par_iter().map(|probe| strictness.glance(&self.index, probe)).collect();
        self.numbering.merge(&self.twins(&resemblances, strictness, sources));
    }

    /// Takes in the views that have been numbered since. Likeness is mutual, so older views learn of them too.
    fn extend(&mut self, sources: &Sources) {
        let first = self.views.len();
        let mut probes = self.index.probes(&self.numbering.views[first..], |view| sources.experience.frame(view.frame));
        let (trial, strictness) =
            (self.index.briefly_with(&probes), Strictness::for_index_of(self.index.descriptor_count()));
        let look_around = |(place, probe): (usize, &Probe)| {
            let mut tally = strictness.tally(&trial, first, probe);
            (self.surroundings(&trial, first + place, probe, |matches| tally.note(matches)), tally.resemblance())
        };
        let (found, resemblances): (Vec<_>, Vec<_>) = probes.par_iter().enumerate().map(look_around).unzip();
        let twins = self.twins(&resemblances, strictness, sources);
        let numbers = self.numbering.merge(&twins);

        for (mut own, view) in found.into_iter().zip(&numbers).filter_map(|(own, view)| Some((own, (*view)? as u32))) {
            let renumbered =
                |other: u32| (other as usize).checked_sub(first).map_or(Some(other), |at| Some(numbers[at]? as u32));
            own.alike =
                own.alike.into_iter().filter_map(|(other, likeness)| Some((renumbered(other)?, likeness))).collect();
            for &(older, likeness) in own.alike.iter().filter(|(other, _)| (*other as usize) < first) {
                let alike = &mut self.views[older as usize].alike;
                alike.insert(alike.partition_point(|other| other.1 >= likeness), (view, likeness));
                alike.truncate(self.search.keep);
            }
            self.views.push(own);
        }
        probes = probes.into_iter().zip(twins).filter(|(_, twin)| twin.is_none()).map(|(probe, _)| probe).collect();
        if self.is_full() {
            probes.iter_mut().for_each(|probe| probe.truncate(FEATURES_WHEN_FULL));
        }
        if probes.len() == numbers.len() && !self.is_full() {
            self.index = Arc::new(trial.tidied());
        } else if !probes.is_empty() {
            self.index = Arc::new(self.index.with(&probes));
        }
    }

    /// For each of the newest views, the earlier one that can stand for it, if one can.
    fn twins(&self, new: &[Resemblance], strictness: Strictness, sources: &Sources) -> Vec<Option<usize>> {
        let (first, Numbering { views, of_frame, .. }) = (self.views.len(), &self.numbering);
        let conduct = |view: &View| sources.conducts[view.frame.0];
        let view_of = |frame: Option<FrameId>| of_frame.get(frame?.0).copied();
        let leads_on_alike = |own: Conduct, other: Conduct| {
            let sequel = view_of(own.next).and_then(|next| new.get(next.checked_sub(first)?));
            !strictness.minds_sequels()
                || sequel.zip(view_of(other.next)).is_none_or(|(own, other)| own.includes(other))
        };
        let mut twins: Vec<Option<usize>> = Vec::with_capacity(new.len());
        for (view, resemblance) in (first..).zip(new) {
            let is_kept = |other: usize| other < view && other.checked_sub(first).is_none_or(|at| twins[at].is_none());
            let did_the_same = |other: usize| {
                let is_like = |own: Conduct| {
                    conduct(&views[other])
                        .is_some_and(|other| strictness.are_alike(own, other) && leads_on_alike(own, other))
                };
                conduct(&views[view]).is_none_or(is_like)
            };
            let able = Vec::from_iter(resemblance.twins().filter(|&(other, _)| is_kept(other) && did_the_same(other)));
            let best = able.iter().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|_| able.len() >= strictness.twins());
            twins.push(best.map(|(twin, _)| *twin));
        }
        twins
    }
}

/// Some views that have features, each with its number.
fn sample(probes: &[Probe]) -> impl Iterator<Item = (u32, &Probe)> {
    (0..).zip(probes).step_by(probes.len().div_ceil(OVERLAP_SAMPLE)).filter(|(_, probe)| probe.features() > 0)
}

/// Zero if there are no values.
pub fn quantile(values: impl Iterator<Item = f32>, share: f32) -> f32 {
    let mut values: Vec<f32> = values.collect();
    match values.len() {
        0 => 0.0,
        count => *values.select_nth_unstable_by((share * count as f32) as usize, f32::total_cmp).1,
    }
}
