//! The search for stored views like a given one. Each feature ranks the views that share a leaf with it,
//! and votes for the nearest few by their lead over the rest, so a common feature says little.

use super::index::{Index, Matches, Probe};
use crate::vision::Features;

/// Distances are counted in this many parts of a bit.
const PARTS: u32 = 16;
/// Signatures that differ in this many bits are no match at all,
const CHANCE_BITS: u32 = 40;
/// and in at most this many, the same thing seen again.
pub const KNOWN_BITS: u32 = 16;
/// What a unit of shift adds to a distance where views overlap fully, up to about half the picture.
const PARTS_PER_SHIFT: f32 = 6.0;
const LONGEST_SHIFT: u32 = 128;
/// A feature votes for this many views, or for twice as many where views overlap fully.
const VOTES: f32 = 8.0;
/// A feature is crowded if the best view that it cannot vote for is nearer than this, shift included.
const CROWDED_BITS: u32 = 52;

/// How steeply the weights of a new view's matches fall. That is more than within the model, because a new view has
/// no context to sort out its neighbours.
pub const POWER: f32 = 4.0;

/// A weaker match may well be of another place.
pub const TRUSTED_LIKENESS: f32 = 0.1;

/// A stored view, and how like the given one it is.
pub type Likeness = (u32, f32);

/// One feature's support for one stored view.
#[derive(Clone, Copy, Debug)]
pub struct Vote {
    pub feature: u32,
    pub view: u32,
    pub weight: f32,
}

#[derive(Default)]
pub struct Recollection {
    pub votes: Vec<Vote>,
    /// The most alike first.
    pub alike: Vec<Likeness>,
    /// The share of features that have been seen before.
    pub familiarity: f32,
    /// The share of features that are crowded, where views overlap.
    pub crowding: f32,
}

/// How a search is made.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Search {
    /// From 0, where stored views only glimpse the same things, to 1, where they show much the same.
    /// Then what a view shows no longer tells it from its neighbours, and where it shows it must.
    pub overlap: f32,
    /// The most views returned.
    pub keep: usize,
}

impl Search {
    pub fn recall(self, index: &Index, features: &Features) -> Recollection {
        self.recall_probe(index, &index.probe(features), None, |_| ())
    }

    /// `except` leaves one stored view out. Each feature's matches are also shown to `watch`.
    pub fn recall_probe(
        self,
        index: &Index,
        probe: &Probe,
        except: Option<u32>,
        mut watch: impl FnMut(&Matches),
    ) -> Recollection {
        let per_shift = (PARTS_PER_SHIFT * self.overlap).round() as u32;
        let most_votes = (VOTES * (1.0 + self.overlap)) as usize;
        let mut votes = Vec::with_capacity(probe.features() * most_votes);
        let mut nearest = vec![u32::MAX; index.view_count()];
        let mut ranked: Vec<(u32, u32)> = Vec::new();
        let (mut feature, mut known, mut crowded) = (0, 0, 0);
        index.for_each_feature(probe, CHANCE_BITS, |matches| {
            watch(&matches);
            let Matches { views, bits, shifts, coverage } = matches;
            ranked.resize(views.len(), (0, 0));
            let (mut count, mut fewest_bits) = (0, u32::MAX);
            let (nearest, slots) = (nearest.as_mut_slice(), ranked.as_mut_slice());
            for ((&view, &bits), &shift) in views.iter().zip(bits).zip(shifts) {
                if Some(view) == except {
                    continue;
                }
                let so_far = nearest[view as usize];
                nearest[view as usize] = so_far.min(PARTS * bits + per_shift * shift.min(LONGEST_SHIFT));
                // No branch, since whether a view has been met already cannot be predicted.
                slots[count].1 = view;
                count += usize::from(so_far == u32::MAX);
                fewest_bits = fewest_bits.min(bits);
            }
            ranked.truncate(count);
            for (distance, view) in &mut ranked {
                *distance = std::mem::replace(&mut nearest[*view as usize], u32::MAX);
            }
            let mut rest = PARTS * CHANCE_BITS + per_shift * LONGEST_SHIFT;
            if count > most_votes {
                rest = ranked.select_nth_unstable(most_votes).1.0 + PARTS;
            }
            let weight = |distance: u32| coverage * ((rest - distance) as f32 / rest as f32).powi(2);
            let leaders = ranked.iter().filter(|(distance, _)| *distance < rest);
            votes.extend(leaders.map(|&(distance, view)| Vote { feature, view, weight: weight(distance) }));
            known += u32::from(fewest_bits <= KNOWN_BITS);
            crowded += u32::from(rest < PARTS * CROWDED_BITS);
            feature += 1;
        });
        let share = |count: u32| count as f32 / probe.features().max(1) as f32;
        let alike = self.count(index, &votes, probe.features());
        Recollection { votes, alike, familiarity: share(known), crowding: share(crowded) * self.overlap }
    }

    /// A view's likeness is its votes, over the geometric mean of the two counts of features.
    fn count(self, index: &Index, votes: &[Vote], features: usize) -> Vec<Likeness> {
        let mut totals = vec![0.0; index.view_count()];
        votes.iter().for_each(|vote| totals[vote.view as usize] += vote.weight);
        let likeness = |vote: &Vote| {
            let total = std::mem::take(&mut totals[vote.view as usize]);
            let size = || (index.size(vote.view).max(1) as f32 * features as f32).sqrt();
            (total > 0.0).then(|| (vote.view, total / size()))
        };
        let mut alike: Vec<Likeness> = votes.iter().filter_map(likeness).collect();
        let order = |a: &Likeness, b: &Likeness| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        if alike.len() > self.keep {
            alike.select_nth_unstable_by(self.keep, order);
            alike.truncate(self.keep);
        }
        alike.sort_unstable_by(order);
        alike.shrink_to_fit();
        alike
    }
}

/// Weights that fall steeply from the best match, which gets one.
pub fn sharpened(alike: &[Likeness], power: f32) -> impl Iterator<Item = (usize, f32)> {
    let best = alike.first().map_or(1.0, |best| best.1);
    alike.iter().map(move |&(view, likeness)| (view as usize, (likeness / best).powf(power)))
}
