//! SIFT keypoints and descriptors, from OpenCV.

use opencv::core::{KeyPoint, Mat, Ptr, Vector, no_array};
use opencv::prelude::*;
opencv::opencv_branch_5! { use opencv::features::SIFT; }
opencv::not_opencv_branch_5! { use opencv::features2d::SIFT; }

use super::picture::to_grey;
use super::{Extractor, Features, Keypoint, Picture, VisionError};

const WIDTH: usize = 128;

const OCTAVE_LAYERS: i32 = 3;
const CONTRAST_THRESHOLD: f64 = 0.04;
/// A dim or hazy picture with fewer features than this is searched again, for as many fainter ones.
const FEW: usize = 25;
/// Any lower, and a camera's noise would give features.
const FAINT_CONTRAST_THRESHOLD: f64 = 0.02;
const EDGE_THRESHOLD: f64 = 10.0;
const SIGMA: f64 = 1.6;
/// A chassis at the picture's edge may have more contrast than all the scene. So the strip along each edge, this share
/// of the picture deep, gets at most half of the features, unless there are no others.
const STRIP: f32 = 1.0 / 6.0;

/// `SIFT::create` gained a sixth argument in OpenCV 4.8. This calls whichever form was bound.
trait Constructor<const ARGUMENTS: usize> {
    fn keeping(self, count: i32, contrast: f64) -> opencv::Result<Ptr<SIFT>>;
}

impl<F: Fn(i32, i32, f64, f64, f64) -> opencv::Result<Ptr<SIFT>>> Constructor<5> for F {
    fn keeping(self, count: i32, contrast: f64) -> opencv::Result<Ptr<SIFT>> {
        self(count, OCTAVE_LAYERS, contrast, EDGE_THRESHOLD, SIGMA)
    }
}

impl<F: Fn(i32, i32, f64, f64, f64, bool) -> opencv::Result<Ptr<SIFT>>> Constructor<6> for F {
    fn keeping(self, count: i32, contrast: f64) -> opencv::Result<Ptr<SIFT>> {
        self(count, OCTAVE_LAYERS, contrast, EDGE_THRESHOLD, SIGMA, false)
    }
}

/// At most `max_count` features, the strongest first.
pub struct Sift {
    pub max_count: usize,
}

impl Extractor for Sift {
    fn width(&self) -> usize {
        WIDTH
    }

    fn describe(&self, picture: &Picture) -> Result<Features, VisionError> {
        let (grey, few) = (to_grey(picture)?, FEW.min(self.max_count));
        let clear = strongest(&grey, self.max_count, CONTRAST_THRESHOLD)?;
        if clear.len() < few { strongest(&grey, few, FAINT_CONTRAST_THRESHOLD) } else { Ok(clear) }
    }
}

/// Each keypoint with its row of the descriptors, the strongest first. A `count` of 0 keeps all.
fn detect(grey: &Mat, count: usize, contrast: f64) -> opencv::Result<(Vec<(usize, KeyPoint)>, Mat)> {
    let (mut found, mut descriptors) = (Vector::<KeyPoint>::new(), Mat::default());
    let mut sift = SIFT::create.keeping(count as i32, contrast)?;
    sift.detect_and_compute_def(grey, &no_array(), &mut found, &mut descriptors)?;
    let mut found: Vec<(usize, KeyPoint)> = found.into_iter().enumerate().collect();
    found.sort_by(|a, b| b.1.response().total_cmp(&a.1.response()));
    Ok((found, descriptors))
}

/// Moves those beyond their strip's `share` to the end, and says whether there were any.
fn demote_crowded(points: &mut Vec<(usize, KeyPoint)>, grey: &Mat, share: usize) -> bool {
    let mut taken = [0; 4];
    let crowded = points.extract_if(.., |(_, point)| {
        let (x, y) = (point.pt().x / grey.cols() as f32, point.pt().y / grey.rows() as f32);
        let strips = taken.iter_mut().zip([x, 1.0 - x, y, 1.0 - y]).filter(|(_, depth)| *depth < STRIP);
        strips.fold(false, |over, (count, _)| {
            *count += 1;
            over || *count > share
        })
    });
    let crowded: Vec<_> = crowded.collect();
    let any = !crowded.is_empty();
    points.extend(crowded);
    any
}

fn strongest(grey: &Mat, max_count: usize, contrast: f64) -> Result<Features, VisionError> {
    let (mut strongest, mut descriptors) = detect(grey, max_count, contrast)?;
    let share = max_count.div_ceil(2);
    if strongest.len() >= max_count && demote_crowded(&mut strongest, grey, share) {
        (strongest, descriptors) = detect(grey, 0, contrast)?;
        demote_crowded(&mut strongest, grey, share);
    }
    // OpenCV keeps every keypoint that ties with the weakest, so it can return too many.
    strongest.truncate(max_count);

    let mut rows = Vec::with_capacity(strongest.len() * WIDTH);
    let mut keypoints = Vec::with_capacity(strongest.len());
    for (row, point) in strongest {
        // The floats are whole numbers from 0 to 255.
        rows.extend(descriptors.at_row::<f32>(row as i32)?.iter().map(|&bin| bin as u8));
        let (x, y) = (point.pt().x, point.pt().y);
        keypoints.push(Keypoint { x, y, size: point.size(), angle: point.angle(), camera: 0 });
    }
    Features::new(WIDTH, rows, keypoints).ok_or_else(|| VisionError("SIFT returned rows of another width".into()))
}
