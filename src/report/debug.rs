//! The debug picture: the frame as the learner sees it, the regions and features that decided, and the
//! value of each action.

use image::imageops;

use super::marks::Marks;
use super::palette::{GREY, INK, WHITE, colour_of};
use crate::core::Actions;
use crate::learn::{Assessment, Judgement, Policy, Whereabouts};
use crate::vision::{Canvas, Percept, Picture, VisionError};

const ROW: u32 = 24;
const PADDING: u32 = 8;

/// The cameras' frames stand side by side, over a bar for each action. `by_route` is the actor's judgement, if it went
/// by a route and not by the values.
pub fn debug_picture(percept: &Percept, policy: &Policy, by_route: Option<&Judgement>, actions: &Actions) -> Picture {
    drawn(percept, policy, by_route, actions).unwrap_or_else(|_| percept.pictures.first().cloned().unwrap_or_default())
}

fn drawn(
    percept: &Percept,
    policy: &Policy,
    by_route: Option<&Judgement>,
    actions: &Actions,
) -> Result<Picture, VisionError> {
    let assessment = by_route.map_or_else(|| policy.assess(&percept.features), |found| found.assessment.clone());
    let marks =
        by_route.map_or_else(|| Marks::of_values(percept, policy, actions), |found| Ok(Marks::of_route(found)))?;
    let frames = marks.drawn_on(percept)?;
    let rows = actions.count() as u32 + 1;
    let mut picture = Picture::from_pixel(frames.width(), frames.height() + rows * ROW + 2 * PADDING, INK);
    imageops::replace(&mut picture, &frames, 0, 0);
    let mut canvas = Canvas::over(&picture)?;
    let top = f64::from(frames.height() + PADDING);
    draw_values(&mut canvas, &assessment, actions, top, frames.width().into())?;
    let mut note = format!("{}, {} features", policy.algorithm(), percept.features.len());
    if let Some(familiarity) = assessment.familiarity {
        note += &format!(", familiarity {familiarity:.2}{}", if assessment.lost { ", LOST" } else { "" });
    }
    if let Some(found) = by_route {
        let along = |found: &Whereabouts| format!(", {:.0}% along the route", 100.0 * found.progress);
        note += &found.whereabouts.as_ref().map_or(", not on a route".into(), along);
    } else if assessment.by_cues > 0.0 {
        note += &format!(", {:.0}% by colour and shape", 100.0 * assessment.by_cues);
    }
    canvas.text(&note, [PADDING.into(), top + f64::from(rows * ROW) - 7.0], GREY)?;
    canvas.finish()
}

/// Bars grow from zero, either way.
fn draw_values(
    canvas: &mut Canvas,
    assessment: &Assessment,
    actions: &Actions,
    top: f64,
    width: f64,
) -> Result<(), VisionError> {
    let values = assessment.values.iter().copied();
    let (low, high) = (values.clone().fold(0.0, f64::min), values.fold(f64::MIN_POSITIVE, f64::max));
    let (left, right) = (150.0, width - 90.0);
    let across = |value: f64| left + (right - left) * (value - low) / (high - low);
    for ((id, action), &value) in actions.iter().zip(&assessment.values) {
        let y = top + id.0 as f64 * f64::from(ROW);
        let (mark, ink) = if id == assessment.best() { (">", WHITE) } else { ("", GREY) };
        canvas.text(mark, [PADDING.into(), y + 17.0], ink)?;
        canvas.text(&format!("{:.13}", action.name), [26.0, y + 17.0], ink)?;
        canvas.block([across(0.0), y + 5.0], [across(value), y + 18.0], colour_of(id))?;
        canvas.text(&format!("{value:.2}"), [right + 12.0, y + 17.0], ink)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::super::marks::WIDTH;
    use super::*;
    use crate::core::ActionId;
    use crate::forest::Threads;
    use crate::learn::{Algorithm, LearnSettings, Trainer};
    use crate::store::{Experience, Interaction};
    use crate::tasks::room::photographs;
    use crate::vision::FeatureSettings;

    #[test]
    fn every_learner_marks_features_in_the_colour_of_the_action_that_they_favour() {
        let settings = FeatureSettings { width: 160, ..FeatureSettings::default() };
        let photographs = photographs().unwrap();
        let percepts = [0, 2].map(|at| settings.perceive(vec![photographs[at].clone()]).unwrap());
        let mut experience = Experience::new(3, settings.descriptor_width(1));
        let frames = percepts.each_ref().map(|percept| experience.add_frame(Arc::clone(&percept.features)));
        for step in 0..60 {
            let (frame, action) = (frames[step % 2], ActionId(step % 3));
            let reward = f64::from(action.0 == frame.0 + 1);
            experience.add(Interaction { frame, action, reward, next: None, demonstrated: false });
        }
        for &algorithm in Algorithm::ALL {
            let settings = LearnSettings { algorithm, ..LearnSettings::default() };
            let mut trainer = Trainer::new(&settings, &Actions::default(), 0, Arc::new(Threads));
            let policy = trainer.refine(&experience, &mut |_, _| {}).unwrap();
            let marks = |view: usize, action: usize| {
                let picture = debug_picture(&percepts[view], &policy, None, &Actions::default());
                assert_eq!(picture.dimensions(), (WIDTH, WIDTH + 4 * ROW + 2 * PADDING));
                picture
                    .pixels()
                    .take((WIDTH * WIDTH) as usize)
                    .filter(|&&pixel| pixel == colour_of(ActionId(action)))
                    .count()
            };
            assert!(marks(0, 1) + marks(1, 2) > 10 * (marks(0, 2) + marks(1, 1)), "{algorithm}");
        }
    }
}
