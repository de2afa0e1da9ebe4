//! The hybrid's policy: recall the stored views like this one, and pool what each action gained in them.

use std::collections::HashMap;
use std::sync::Arc;

use ndarray::{Array1, Axis};
use serde::{Deserialize, Serialize};

use super::caution::Caution;
use super::cues::CuePolicy;
use super::index::Index;
use super::recall::{POWER, Recollection, Search, Vote, sharpened};
use super::solution::{Record, Solution, below};
use super::steering::Steering;
use crate::learn::{Algorithm, Assessment, Evidence, ValueFunction};
use crate::vision::Features;

/// How many tries a view's pooled value counts as. It speaks for actions that only the view's neighbours took.
const POOLED_TRIES: f64 = 0.5;

/// Where cues decide, strange ones mean that the robot is lost, unless the view is at least this familiar.
const KNOWN_PLACE: f64 = 0.35;
/// Another building may have the same colours, so it is also lost if it has this many features and knows hardly any.
const TELLING_FEATURES: usize = 50;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HybridPolicy {
    pub(super) index: Arc<Index>,
    pub(super) search: Search,
    pub(super) solution: Solution,
    pub(super) caution: Caution,
    pub(super) imitation: f32,
    /// A view less familiar than this is not recognised.
    pub(super) lost_below: f32,
    /// Some stored view had no features.
    pub(super) knows_blank: bool,
    pub(super) steering: Arc<Steering>,
    pub(super) cues: Arc<CuePolicy>,
}

impl HybridPolicy {
    /// An assessment, and whether the picture as a whole had a larger part in it than the recalled views.
    fn judge(&self, features: &Features, recalled: &Recollection) -> (Assessment, bool) {
        let weights = Vec::from_iter(sharpened(&recalled.alike, POWER));
        let mut found = if weights.is_empty() { self.guess() } else { self.pool(&weights) };
        let cues = self.cues.read(features);
        let appraisal = cues.as_ref().and_then(|cues| self.cues.appraise(cues));
        appraisal.iter().for_each(|appraisal| appraisal.join(&mut found, !weights.is_empty()));
        if let Some((&(_, likeness), tries)) = recalled.alike.first().zip(found.tries.as_ref()) {
            self.caution.apply(&mut found.penalties, tries, likeness, 1.0 - found.by_cues);
        }
        let familiarity = f64::from(recalled.familiarity);
        // Even a strange view has a best match, whose tries should not count in full.
        found.tries.iter_mut().flatten().for_each(|tries| *tries *= familiarity);
        let is_strange = recalled.familiarity < self.lost_below;
        let lost = match appraisal.filter(|_| found.goes_by_cues()) {
            Some(appraisal) => {
                let is_foreign = features.len() >= TELLING_FEATURES && recalled.familiarity < self.lost_below / 2.0;
                is_foreign || self.lost_below > 0.0 && appraisal.is_strange && familiarity < KNOWN_PLACE
            }
            None if features.is_empty() => !self.knows_blank,
            None => is_strange,
        };
        let advice = self.steering.advise(&self.index, features, Some(&weights[..]).filter(|_| !is_strange));
        let by_whole_picture = advice.as_ref().map_or(found.goes_by_cues(), |advice| advice.by_layout);
        let is_advised = advice.as_ref().is_some_and(|advice| !advice.is_guess);
        let steering = advice.map(|advice| advice.velocity);
        // What a strange view happens to recall says nothing against the layout's advice.
        found.shown.take_if(|_| lost && steering.is_some());
        let (familiarity, novelty) =
            (Some(familiarity), cues.and_then(|cues| self.cues.novelty(&cues)).unwrap_or_default());
        (Assessment { familiarity, novelty, lost: lost && !is_advised, steering, ..found }, by_whole_picture)
    }

    /// What can be said of a view like those of `weights`.
    ///
    /// What is pooled is an action's gain over its own view's value. Neighbours lie nearer to or further from
    /// the goal, and that would otherwise swamp the difference between actions tried in different ones.
    fn pool(&self, weights: &[(usize, f32)]) -> Assessment {
        let (views, weights): (Vec<usize>, Vec<f64>) =
            weights.iter().map(|&(view, weight)| (view, f64::from(weight))).unzip();
        let (weights, records) = (Array1::from(weights), self.solution.records.select(Axis(0), &views));
        let own = self.solution.values.select(Axis(0), &views).mapv(f64::from);
        let (value, own) = (weights.dot(&own) / weights.sum(), own.insert_axis(Axis(1)));
        let table = |of: fn(&Record) -> f64| records.map(of);

        let counts = table(|record| record.tries.into());
        let gains = &counts * (table(|record| record.target.into()) - &own)
            + POOLED_TRIES * (table(|record| record.pooled.into()) - &own);
        let (tries, shown) = (weights.dot(&counts), weights.dot(&table(|record| record.demonstrated.into())));
        let stake = (value - f64::from(below(self.solution.worst))).max(0.0);
        Assessment {
            values: (value + weights.dot(&gains) / (&tries + POOLED_TRIES * weights.sum())).to_vec(),
            penalties: self.departures(&shown, &tries, stake),
            shown: (shown.sum() > 0.0).then(|| (&shown / tries.sum()).to_vec()),
            tries: Some(tries.to_vec()),
            ..Assessment::default()
        }
    }

    /// Departing from what a person did risks the `stake`. That fades as the robot's own tries outnumber theirs.
    fn departures(&self, shown: &Array1<f64>, tries: &Array1<f64>, stake: f64) -> Vec<f64> {
        let (most_shown, all_tries) =
            (shown.fold(0.0, |most, &count| count.max(most)), tries.sum().max(f64::MIN_POSITIVE));
        shown.iter().map(|shown| f64::from(self.imitation) * stake * ((most_shown - shown) / all_tries)).collect()
    }

    /// A view like no stored one gets each action's mean value. Where those tie, as with no rewards, the action
    /// that a person took most wins.
    fn guess(&self) -> Assessment {
        let Solution { records, means, worst, .. } = &self.solution;
        let totals = |of: fn(&Record) -> u32| records.map(|record| f64::from(of(record))).sum_axis(Axis(0));
        let (shown, tries) = (totals(|record| record.demonstrated), totals(|record| record.tries));
        Assessment {
            values: means.iter().copied().map(f64::from).collect(),
            penalties: self.departures(&shown, &tries, f64::from(worst - below(*worst))),
            tries: Some(vec![0.0; means.len()]),
            ..Assessment::default()
        }
    }
}

impl ValueFunction for HybridPolicy {
    fn algorithm(&self) -> Algorithm {
        Algorithm::Hybrid
    }

    fn write(&self, out: &mut dyn std::io::Write) -> postcard::Result<()> {
        postcard::to_io(self, out).map(drop)
    }

    fn interactions(&self) -> Option<u64> {
        Some(self.solution.records.iter().map(|record| u64::from(record.tries)).sum())
    }

    fn is_valid(&self, action_count: usize, descriptor_width: usize) -> bool {
        let Solution { records, values, means, worst } = &self.solution;
        let numbers = records.iter().flat_map(|record| [&record.target, &record.pooled]).chain(values).chain(means);
        self.index.is_valid(descriptor_width)
            && (0.0..=1.0).contains(&self.search.overlap)
            && action_count > 0
            && self.steering.is_valid()
            && self.cues.is_valid(action_count)
            && self.caution.is_valid(action_count)
            && means.len() == action_count
            && values.len() == self.index.view_count()
            && records.iter().all(|record| record.demonstrated <= record.tries)
            && numbers.chain([&below(*worst), &self.imitation, &self.lost_below]).all(|number| number.is_finite())
    }

    fn assess(&self, features: &Features) -> Assessment {
        self.judge(features, &self.search.recall(&self.index, features)).0
    }

    /// A feature weighs what its votes gave to recalled views in which the chosen action leads. Where the picture as a
    /// whole decided, none does.
    fn explain(&self, features: &Features) -> Vec<Evidence> {
        let recalled = self.search.recall(&self.index, features);
        let (found, by_whole_picture) = self.judge(features, &recalled);
        if by_whole_picture {
            return Vec::new();
        }
        let favours = found.best();
        let lead_in =
            |(view, weight): (usize, f32)| (view, f64::from(weight) * self.pool(&[(view, 1.0)]).lead(favours));
        let leads: HashMap<usize, f64> = sharpened(&recalled.alike, POWER).map(lead_in).collect();
        let evidence = |votes: &[Vote]| {
            let each = votes.iter().filter_map(|vote| Some(f64::from(vote.weight) * leads.get(&(vote.view as usize))?));
            let weight = each.sum();
            (weight > 0.0).then_some(Evidence { feature: votes[0].feature as usize, favours, weight })
        };
        recalled.votes.chunk_by(|a, b| a.feature == b.feature).filter_map(evidence).collect()
    }
}
