//! A view's frames, marked with what decided in them.

use image::imageops;

use super::attention::{Deciding, deciding_regions};
use super::palette::{INK, WHITE, colour_of};
use crate::core::{ActionId, Actions};
use crate::learn::{Judgement, Policy};
use crate::vision::{Canvas, Keypoint, Percept, Picture, VisionError, resize};

/// Smaller frames are enlarged to about this width, so that the marks and any text stay sharp.
pub(super) const WIDTH: u32 = 640;
/// In pixels: how far a box lies within its region, and the radius of the disc that shows its colour.
const INSET: f64 = 4.0;
const SWATCH: f64 = 8.0;
/// The features that agree on a place along a route all count alike.
const AGREEING_WEIGHT: f64 = 0.3;

pub(super) struct Marks {
    taken: ActionId,
    boxes: Vec<Deciding>,
    /// Each with the action that it favours, and its weight from 0 to 1.
    rings: Vec<(Keypoint, ActionId, f64)>,
}

impl Marks {
    pub fn of_values(percept: &Percept, policy: &Policy, actions: &Actions) -> Result<Self, VisionError> {
        let (assessment, mut evidence) = (policy.assess(&percept.features), policy.explain(&percept.features));
        evidence.retain(|part| part.weight > 0.0);
        evidence.sort_by(|a, b| a.weight.total_cmp(&b.weight));
        let (heaviest, points) = (evidence.last().map_or(0.0, |part| part.weight), percept.features.keypoints());
        Ok(Self {
            taken: assessment.steering.and_then(|way| actions.nearest(way)).unwrap_or(assessment.best()),
            boxes: deciding_regions(percept, policy)?,
            rings: evidence.iter().map(|part| (points[part.feature], part.favours, part.weight / heaviest)).collect(),
        })
    }

    pub fn of_route(found: &Judgement) -> Self {
        let agreeing = found.whereabouts.iter().flat_map(|whereabouts| &whereabouts.agreeing);
        Self {
            taken: found.action,
            boxes: Vec::new(),
            rings: agreeing.map(|&point| (point, found.action, AGREEING_WEIGHT)).collect(),
        }
    }

    /// The frames side by side. A dot marks every feature.
    pub fn drawn_on(&self, percept: &Percept) -> Result<Picture, VisionError> {
        let zoom = WIDTH.div_ceil(percept.width * percept.pictures.len().max(1) as u32);
        let mut canvas = Canvas::over(&side_by_side(percept, zoom * percept.width)?)?;
        let on_canvas = |camera: usize, [x, y]: [f64; 2]| {
            [x + camera as f64 * f64::from(percept.width), y].map(|at| at * f64::from(zoom))
        };
        let place = |point: &Keypoint| on_canvas(point.camera.into(), [point.x.into(), point.y.into()]);
        for point in percept.features.keypoints() {
            canvas.disc(place(point), 2.2, INK)?;
            canvas.disc(place(point), 1.2, WHITE)?;
        }
        for (point, favours, weight) in &self.rings {
            canvas.circle(place(point), 3.0 + 10.0 * weight, INK, 4)?;
            canvas.circle(place(point), 3.0 + 10.0 * weight, colour_of(*favours), 2)?;
        }
        for &Deciding { region, weight, colour } in &self.boxes {
            let [left, top, width, height] = region.within(percept.extent(region.camera)).map(f64::from);
            let corner = on_canvas(region.camera, [left, top]).map(|at| at + INSET);
            let opposite = on_canvas(region.camera, [left + width, top + height]).map(|at| at - INSET);
            let thickness = 1 + (3.0 * weight) as i32;
            canvas.outline(corner, opposite, INK, thickness + 2)?;
            canvas.outline(corner, opposite, colour_of(self.taken), thickness)?;
            if let Some(colour) = colour {
                let centre = corner.map(|at| at + 2.0 * SWATCH);
                canvas.disc(centre, SWATCH + 2.0, WHITE)?;
                canvas.disc(centre, SWATCH, colour)?;
            }
        }
        canvas.finish()
    }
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
