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
/// A picture is likely to have that few if fewer pixels than this, of one in four, stand out by so many levels from three
/// of the four that lie so many pixels off. One search then serves for both kinds.
const FEW_CORNERS: usize = 10;
const CORNER: (i16, usize) = (30, 3);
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
        if has_few_corners(grey.data_bytes()?, picture.width() as usize) {
            let (mut found, descriptors) = detect(&grey, self.max_count, FAINT_CONTRAST_THRESHOLD)?;
            let clear = found
                .partition_point(|(_, point)| point.response() * OCTAVE_LAYERS as f32 >= CONTRAST_THRESHOLD as f32);
            if clear < few {
                demote_crowded(&mut found, &grey, few.div_ceil(2));
            }
            if clear < self.max_count {
                return features(&found[..clear.max(few).min(found.len())], &descriptors);
            }
        }
        let clear = strongest(&grey, self.max_count, CONTRAST_THRESHOLD)?;
        if clear.len() < few { strongest(&grey, few, FAINT_CONTRAST_THRESHOLD) } else { Ok(clear) }
    }
}

fn has_few_corners(grey: &[u8], width: usize) -> bool {
    let (levels, reach) = CORNER;
    let is_corner = |&at: &usize| {
        let around = [at - reach * width, at - reach, at + reach, at + reach * width];
        let differences = around.map(|other| i16::from(grey[other]) - i16::from(grey[at]));
        [1, -1].iter().any(|sign| differences.iter().filter(|&difference| sign * difference > levels).count() >= 3)
    };
    let inner = |length: usize| (reach..length.saturating_sub(reach)).step_by(2);
    let pixels = inner(grey.len() / width).flat_map(|y| inner(width).map(move |x| y * width + x));
    pixels.filter(is_corner).nth(FEW_CORNERS - 1).is_none()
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
    features(&strongest, &descriptors)
}

fn features(strongest: &[(usize, KeyPoint)], descriptors: &Mat) -> Result<Features, VisionError> {
    let mut rows = Vec::with_capacity(strongest.len() * WIDTH);
    let mut keypoints = Vec::with_capacity(strongest.len());
    for (row, point) in strongest {
        // The floats are whole numbers from 0 to 255.
        rows.extend(descriptors.at_row::<f32>(*row as i32)?.iter().map(|&bin| bin as u8));
        let (x, y) = (point.pt().x, point.pt().y);
        keypoints.push(Keypoint { x, y, size: point.size(), angle: point.angle(), camera: 0 });
    }
    Features::new(WIDTH, rows, keypoints).ok_or_else(|| VisionError("SIFT returned rows of another width".into()))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::decode_picture;
    use super::*;

    #[test]
    fn one_search_of_a_dim_picture_finds_what_two_would() {
        for (dimmed, is_faint) in [(5, false), (10, true)] {
            let mut dim = decode_picture(include_bytes!("../../worlds/photos/astronaut.jpg")).unwrap();
            dim.iter_mut().for_each(|level| *level /= dimmed);
            let grey = to_grey(&dim).unwrap();
            assert!(has_few_corners(grey.data_bytes().unwrap(), dim.width() as usize));
            let clear = strongest(&grey, 200, CONTRAST_THRESHOLD).unwrap();
            assert_eq!(clear.len() < FEW, is_faint);
            let expected = if is_faint { strongest(&grey, FEW, FAINT_CONTRAST_THRESHOLD).unwrap() } else { clear };
            // Features that are equally strong come in any order.
            let rows = |features: Features| BTreeSet::from_iter(features.rows().map(Vec::from));
            assert_eq!(rows(Sift { max_count: 200 }.describe(&dim).unwrap()), rows(expected));
        }
    }
}
