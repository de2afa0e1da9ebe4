//! The policy at work on stored views: sample decisions, and the views where it predicts worst.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use maud::{Markup, html};
use rayon::prelude::*;

use super::album::{Album, image};
use super::widgets::{bar, chip, section, tint};
use crate::learn::{Evidence, Policy};
use crate::report::marks::{Marks, side_by_side};
use crate::store::{FrameId, Interaction};
use crate::vision::Features;

const SAMPLES: usize = 6;
/// Samples are picked from this many frames, spread over the run.
const CONSIDERED: usize = 60;
const PATCHES: usize = 5;
const RESIDUALS: usize = 8;
/// They are sought among this many steps, spread over the run.
const MOST_SEARCHED: usize = 3000;

pub fn samples(album: &Album, policy: &Policy) -> Result<Markup> {
    let (experience, actions) = (album.history.experience(), &album.settings.agent.actions);
    let count = experience.frame_count();
    // Each action's first sample comes before any action's second.
    let mut turns = vec![0; actions.count()];
    let mut considered = Vec::new();
    for frame in (0..count).rev().step_by(count.div_ceil(CONSIDERED)).map(FrameId) {
        let assessment = policy.assess(&experience.frame(frame));
        turns[assessment.best().0] += 1;
        considered.push((turns[assessment.best().0], frame, assessment));
    }
    considered.sort_by_key(|(turn, frame, assessment)| (experience.frame(*frame).is_empty(), *turn, assessment.best()));

    let cards = html! {
        div.cards {
            @for (_, frame, assessment) in considered.iter().take(SAMPLES) {
                @let percept = album.percept(*frame)?;
                @let largest = assessment.values.iter().map(|value| value.abs()).fold(f64::MIN_POSITIVE, f64::max);
                figure {
                    (image(&Marks::of_values(&percept, policy, actions)?.drawn_on(&percept)?, "view", "a stored view, with its features marked")?)
                    figcaption {
                        table {
                            @for ((action, _), value) in actions.iter().zip(&assessment.values) {
                                tr.chosen[action == assessment.best()] {
                                    th { (chip(actions, action)) }
                                    (bar(value / largest, &tint(action)))
                                    td.number { (format!("{value:.2}")) }
                                }
                            }
                        }
                        div.patches {
                            @for evidence in heaviest(policy, &percept.features) {
                                span style=(tint(evidence.favours)) { (album.patch(&percept, evidence.feature)?) }
                            }
                        }
                    }
                }
            }
        }
    };
    let introduction = "What the policy makes of some stored views. Boxes mark the regions that decided: hiding them does most to \
        change its mind. A disc in a box shows the colour that mattered there. A ring marks each feature that it used, in the \
        colour of the action that the feature favours. Under the action values are the patches that weighed most.";
    let caveat = if policy.has_routes() {
        " While it is on a taught route, the robot keeps to that, and not to these values."
    } else {
        ""
    };
    Ok(section("decisions", "Sample decisions", &[introduction, caveat].concat(), cards))
}

fn heaviest(policy: &Policy, features: &Features) -> Vec<Evidence> {
    let mut evidence = policy.explain(features);
    evidence.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    evidence.truncate(PATCHES);
    evidence
}

pub fn largest_residuals(album: &Album, policy: &Policy) -> Result<Markup> {
    let (experience, actions) = (album.history.experience(), &album.settings.agent.actions);
    let steps = experience.interactions().iter().zip(album.history.steps().iter().map(|step| step.episode));
    let mut steps = Vec::from_iter(steps.step_by(experience.interactions().len().div_ceil(MOST_SEARCHED)));
    let frames = BTreeSet::from_iter(steps.iter().flat_map(|(step, _)| step.next.into_iter().chain([step.frame])));
    let assessments: HashMap<_, _> =
        frames.into_par_iter().map(|frame| (frame, policy.assess(&experience.frame(frame)))).collect();
    let best_value = |frame: FrameId| assessments[&frame].values[assessments[&frame].best().0];
    let expected = |step: &Interaction| assessments[&step.frame].values[step.action.0];
    let found = |step: &Interaction| step.reward + album.settings.learn.discount * step.next.map_or(0.0, best_value);
    let residual = |step: &Interaction| (found(step) - expected(step)).abs();
    steps.sort_by(|a, b| residual(b.0).total_cmp(&residual(a.0)));
    let mut shown = HashSet::new();
    steps.retain(|(step, _)| shown.insert(step.frame));

    let cards = html! {
        div.cards.small {
            @for (step, episode) in steps.into_iter().take(RESIDUALS) {
                figure {
                    (image(&side_by_side(&album.percept(step.frame)?, album.settings.features.width)?, "view", "a stored view")?)
                    figcaption {
                        p { (chip(actions, step.action)) " in episode " (episode) }
                        p.note { (format!("expected {:.1}, found {:.1}", expected(step), found(step))) }
                    }
                }
            }
        }
    };
    let introduction = "The views where the reward and the next view's value differ most from what the policy expects. \
        Look here for places that look alike, bare walls, and rewards that came late.";
    Ok(section("residuals", "Largest residuals", introduction, cards))
}
