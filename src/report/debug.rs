//! The debug picture: the frame as the learner sees it, the regions and features that decided, and the
//! value of each action.

use image::imageops;

use super::attention::{Deciding, deciding_regions};
use super::palette::{GREY, INK, WHITE, colour_of};
use crate::core::Actions;
use crate::learn::{Assessment, Policy};
use crate::vision::{Canvas, Percept, Picture, VisionError, resize};

/// Smaller frames are enlarged to about this width, so that the marks and the text stay sharp.
const WIDTH: u32 = 640;
const ROW: u32 = 24;
const PADDING: u32 = 8;
/// In pixels: how far a box lies within its region, and the radius of the disc that shows its colour.
const INSET: f64 = 4.0;
const SWATCH: f64 = 8.0;

/// The cameras' frames stand side by side, over a bar for each action.
pub fn debug_picture(percept: &Percept, policy: &Policy, actions: &Actions) -> Picture {
    drawn(percept, policy, actions).unwrap_or_else(|_| percept.pictures.first().cloned().unwrap_or_default())
}

fn drawn(percept: &Percept, policy: &Policy, actions: &Actions) -> Result<Picture, VisionError> {
    let assessment = policy.assess(&percept.features);
    let frames = marked_frames(percept, policy, actions, WIDTH)?;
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
    if assessment.by_cues > 0.0 {
        note += &format!(", {:.0}% by colour and shape", 100.0 * assessment.by_cues);
    }
    canvas.text(&note, [PADDING.into(), top + f64::from(rows * ROW) - 7.0], GREY)?;
    canvas.finish()
}

/// Each camera's frame at this width.
pub(super) fn side_by_side(percept: &Percept, each: u32) -> Result<Picture, VisionError> {
    let size = |camera| (each, (percept.extent(camera).1 * each / percept.width).max(1));
    let height = (0..percept.pictures.len()).map(|camera| size(camera).1).fold(1, u32::max);
    let mut frames = Picture::from_pixel(each * percept.pictures.len().max(1) as u32, height, INK);
    for (camera, picture) in percept.pictures.iter().enumerate() {
        let (width, height) = size(camera);
        imageops::replace(&mut frames, &resize(picture, width, height)?, camera as i64 * i64::from(each), 0);
    }
    Ok(frames)
}

/// The frames side by side, at least `width` across. A box marks each region that decided. A ring marks each feature
/// that the policy used, the larger the more it weighed, and a dot marks each of the others.
pub(super) fn marked_frames(
    percept: &Percept,
    policy: &Policy,
    actions: &Actions,
    width: u32,
) -> Result<Picture, VisionError> {
    let zoom = width.div_ceil(percept.width * percept.pictures.len().max(1) as u32);
    let mut canvas = Canvas::over(&side_by_side(percept, zoom * percept.width)?)?;
    let on_canvas = |camera: usize, [x, y]: [f64; 2]| {
        [x + camera as f64 * f64::from(percept.width), y].map(|at| at * f64::from(zoom))
    };
    let place = |feature: usize| {
        let keypoint = percept.features.keypoints()[feature];
        on_canvas(keypoint.camera.into(), [keypoint.x.into(), keypoint.y.into()])
    };
    let assessment = policy.assess(&percept.features);
    let taken = assessment.steering.and_then(|way| actions.nearest(way)).unwrap_or(assessment.best());
    for Deciding { region, weight, colour } in deciding_regions(percept, policy)? {
        let [left, top, width, height] = region.within(percept.extent(region.camera)).map(f64::from);
        let ([left, top], [right, bottom]) =
            (on_canvas(region.camera, [left, top]), on_canvas(region.camera, [left + width, top + height]));
        let (corner, opposite) = ([left + INSET, top + INSET], [right - INSET, bottom - INSET]);
        let thickness = 1 + (3.0 * weight) as i32;
        canvas.outline(corner, opposite, INK, thickness + 2)?;
        canvas.outline(corner, opposite, colour_of(taken), thickness)?;
        if let Some(colour) = colour {
            let centre = corner.map(|at| at + 2.0 * SWATCH);
            canvas.disc(centre, SWATCH + 2.0, WHITE)?;
            canvas.disc(centre, SWATCH, colour)?;
        }
    }
    for feature in 0..percept.features.len() {
        canvas.disc(place(feature), 2.2, INK)?;
        canvas.disc(place(feature), 1.2, WHITE)?;
    }
    let mut evidence = policy.explain(&percept.features);
    evidence.sort_by(|a, b| a.weight.total_cmp(&b.weight));
    let heaviest = evidence.last().map_or(0.0, |evidence| evidence.weight);
    for evidence in evidence.iter().filter(|evidence| evidence.weight > 0.0) {
        let radius = 3.0 + 10.0 * evidence.weight / heaviest;
        canvas.circle(place(evidence.feature), radius, INK, 4)?;
        canvas.circle(place(evidence.feature), radius, colour_of(evidence.favours), 2)?;
    }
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
                let picture = debug_picture(&percepts[view], &policy, &Actions::default());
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
