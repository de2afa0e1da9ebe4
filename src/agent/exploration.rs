//! Choosing an action from a policy's assessment: exploring on a schedule, at random, towards what is
//! untried, or on an excursion.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::excursion::{Aim, Excursion, MEAN_STEPS};
use super::footsteps::Footsteps;
use super::{AgentSettings, Mode, Progress, Sight, Strategy};
use crate::core::{ActionId, Actions};
use crate::learn::Assessment;

/// This share of directed exploration stays random, so that one unlucky try does not rule an action out for good.
const STILL_RANDOM: f64 = 0.15;

/// Optimism weighs as much as this many real tries.
const IMAGINED_TRIES: f64 = 0.3;

/// Changes of direction in a row that count as dithering. An even number, so that the robot breaks out the way
/// it first turned: the views behind it all said to come this way.
const DITHERING: u32 = 2;

/// Until a robot that goes by places has succeeded, this share of exploring is done in excursions.
const SEARCHING: f64 = 0.5;

/// An excursion takes no action that falls short of the best by this share of the range of values.
const COSTLY: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice {
    pub action: ActionId,
    /// It is not simply the policy's best action.
    pub explored: bool,
}

pub struct Explorer {
    rng: ChaCha8Rng,
    footsteps: Footsteps,
    excursion: Option<Excursion>,
    /// The lowest and highest value of any view so far.
    range: [f64; 2],
}

impl Explorer {
    /// A resumed run draws new numbers, not those that it began with.
    pub fn new(seed: u64, interactions: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(interactions);
        Self { rng, footsteps: Footsteps::default(), excursion: None, range: [f64::MAX, f64::MIN] }
    }

    pub fn end_episode(&mut self) {
        (self.footsteps, self.excursion) = Default::default();
    }

    pub fn choose<V>(&mut self, settings: &AgentSettings, sight: &Sight<V>, progress: Progress) -> Choice {
        let (actions, assessment) = (&settings.actions, sight.assessment.as_ref());
        for merit in assessment.map(Assessment::merits).unwrap_or_default() {
            self.range = [self.range[0].min(merit), self.range[1].max(merit)];
        }
        self.footsteps.see(actions, sight.unchanged);
        let (action, deliberate) =
            self.on_excursion(actions, assessment).unwrap_or_else(|| self.decide(settings, assessment, progress));
        self.footsteps.take(actions, action, deliberate);
        Choice { action, explored: !deliberate || assessment.is_none_or(|known| action != known.best()) }
    }

    /// An action, and whether it was chosen for its promise and not at random.
    fn decide(
        &mut self,
        settings: &AgentSettings,
        assessment: Option<&Assessment>,
        progress: Progress,
    ) -> (ActionId, bool) {
        let (actions, exploration) = (&settings.actions, &settings.exploration);
        let is_directed = exploration.strategy == Strategy::Directed;
        let tries = assessment.and_then(|known| known.tries.as_deref()).filter(|_| is_directed);
        // A policy with no sense of familiarity counts tries over broad classes, where optimism would end too soon.
        let local_tries = tries.filter(|_| assessment.is_some_and(|known| known.familiarity.is_some()));
        let roaming = match assessment {
            _ if !is_directed || settings.mode == Mode::Act => 0.0,
            None => 1.0,
            Some(known) if known.novelty.is_empty() => 0.0,
            Some(known) if known.goes_by_cues() => 1.0,
            Some(_) if progress.successes == 0 => SEARCHING,
            Some(_) => 0.0,
        };
        // Once it can succeed, such a learner gains most from practice. The others need random steps for longer.
        let progress = if local_tries.is_some() { progress } else { Progress { successes: 0, ..progress } };
        let epsilon = if settings.mode == Mode::Learn { exploration.epsilon(progress) } else { 0.0 };
        // Excursions begin less often than single steps would, so that they take up the same share of the driving.
        let [greedy, single, roams] = [1.0 - epsilon, epsilon * (1.0 - roaming), epsilon * roaming / MEAN_STEPS];
        let draw = self.rng.random::<f64>() * (greedy + single + roams);
        match assessment.filter(|_| draw < greedy) {
            Some(known) if known.goes_by_cues() => return (self.best_onward(actions, known.merits()), true),
            Some(known) => return (self.best_allowed(actions, known.merits(), DITHERING), true),
            None => {}
        }
        if roaming > 0.0 && (assessment.is_none() || draw >= greedy + single) {
            let drawn = self.random(actions, None);
            self.excursion = Some(Excursion::begin(actions, drawn, assessment.is_some(), &mut self.rng));
            return self.on_excursion(actions, assessment).unwrap_or((drawn, false));
        }
        match assessment.zip(local_tries).filter(|_| self.rng.random::<f64>() >= STILL_RANDOM) {
            Some((known, tries)) => {
                let hopes = self.hopes(known, tries, exploration.optimism);
                (self.best_allowed(actions, hopes, 0), true)
            }
            None => (self.random(actions, tries), false),
        }
    }

    /// As [`Self::decide`], while an excursion lasts. It ends before a step that is futile, or known to be costly.
    fn on_excursion(&mut self, actions: &Actions, assessment: Option<&Assessment>) -> Option<(ActionId, bool)> {
        let mut excursion = self.excursion.take()?;
        let (action, deliberate) = match excursion.step()? {
            Aim::Hold(action) => (action, false),
            Aim::Novelty => (self.best_onward(actions, assessment?.novelty.clone()), true),
        };
        let is_costly = assessment.is_some_and(|known| -known.lead(action) > COSTLY * (self.range[1] - self.range[0]));
        self.excursion = Some(excursion).filter(|_| !is_costly && !self.footsteps.is_futile(actions, action));
        self.excursion.as_ref().map(|_| (action, deliberate))
    }

    /// Each value, drawn towards one above the best by as much as the action is untried in views like this.
    fn hopes(&mut self, known: &Assessment, tries: &[f64], optimism: f64) -> Vec<f64> {
        let merits = known.merits();
        let best = merits[known.best().0];
        let bonus = optimism * (self.range[1] - self.range[0]).max(1e-3 * best.abs()).max(1e-9);
        let hope = |(value, tries): (&f64, &f64)| {
            // The jitter breaks ties between actions that are all untried.
            let dream = best + bonus * self.rng.random_range(0.99..1.0);
            (tries * value + IMAGINED_TRIES * dream) / (tries + IMAGINED_TRIES)
        };
        merits.iter().zip(tries).map(hope).collect()
    }

    /// Turning on the spot shows nothing of other places, so actions that travel count double. With `tries`,
    /// those that have been tried less count for more.
    fn random(&mut self, actions: &Actions, tries: Option<&[f64]>) -> ActionId {
        let all: Vec<_> = actions.iter().filter(|(id, _)| !self.footsteps.is_futile(actions, *id)).collect();
        let drawn = all.choose_weighted(&mut self.rng, |(id, action)| {
            let tried = tries.map_or(0.0, |tries| tries[id.0]);
            (1.0 + f64::from(action.velocity.travels())) / (1.0 + tried).sqrt()
        });
        drawn.map_or(ActionId(0), |(id, _)| *id)
    }

    /// The best action that does not change direction more than `most_reversals` times in a row. Exploring is
    /// allowed none, since it has just seen what lies behind.
    fn best_allowed(&self, actions: &Actions, values: Vec<f64>, most_reversals: u32) -> ActionId {
        best_except(values, |action| self.footsteps.dithers(actions, action, most_reversals))
    }

    /// The best action that is neither futile nor a reversal. Cues cannot tell that the robot has just been in a view.
    fn best_onward(&self, actions: &Actions, values: Vec<f64>) -> ActionId {
        best_except(values, |action| {
            self.footsteps.dithers(actions, action, 0) || self.footsteps.is_futile(actions, action)
        })
    }
}

fn best_except(mut values: Vec<f64>, is_barred: impl Fn(ActionId) -> bool) -> ActionId {
    values.iter_mut().enumerate().filter(|(id, _)| is_barred(ActionId(*id))).for_each(|(_, value)| *value = f64::MIN);
    Assessment { values, ..Assessment::default() }.best()
}
