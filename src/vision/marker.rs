//! ArUco markers of the dictionary `DICT_4X4_50`: drawing them, and finding them in a picture.
//! OpenCV's own detector is a contributed module, which robots' builds often lack.

use image::Rgb;
use opencv::core::{Mat, Point, Point2f, Size, Vector};
use opencv::imgproc;
use opencv::prelude::*;
opencv::opencv_branch_5! { use opencv::geometry; }
opencv::not_opencv_branch_5! { use opencv::imgproc as geometry; }

use super::picture::to_grey;
use super::{Picture, VisionError, resize};

/// Each marker's 4 × 4 cells, row by row from the highest bit. A set bit is white.
#[rustfmt::skip]
const PATTERNS: [u16; 50] = [
    0xB532, 0x0F9A, 0x332D, 0x9946, 0x549E, 0x79CD, 0x9E2E, 0xC4F2, 0xFEDA, 0xCF56,
    0xF991, 0x11A7, 0x0EB7, 0x2A0F, 0x24B1, 0x263E, 0x4665, 0x6600, 0x6C5E, 0x76AF,
    0x868B, 0xB02B, 0xCCD5, 0xDD82, 0xFE47, 0x9471, 0xACE4, 0xA554, 0x2123, 0x346F,
    0x4415, 0x57B2, 0x9ECF, 0xF0CB, 0x08AE, 0x0929, 0x1875, 0x04FF, 0x0DF6, 0x1C5A,
    0x1718, 0x2A28, 0x328C, 0x38B2, 0x24E8, 0x2EEB, 0x2D3F, 0x4B64, 0x502E, 0x5013,
];

/// Cells across a marker, with its black border.
const CELLS: i32 = 6;
const PIXELS_PER_CELL: i32 = 6;
/// Larger pictures are shrunk to this width first.
const SEARCH_WIDTH: u32 = 640;
/// Black and white cells must differ by at least this much, out of 255.
const CONTRAST: u8 = 40;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Marker {
    pub id: usize,
    /// Its longest side, which a slanting view does not shorten, as a share of the picture's width.
    pub size: f64,
}

fn is_white(pattern: u16, row: i32, column: i32) -> bool {
    (1..CELLS - 1).contains(&row) && (1..CELLS - 1).contains(&column) && pattern >> (20 - 4 * row - column) & 1 == 1
}

/// A marker with a white margin one cell wide. `None` if the dictionary has no such number.
pub fn draw_marker(id: usize, cell_pixels: u32) -> Option<Picture> {
    let (pattern, side) = (*PATTERNS.get(id)?, (CELLS as u32 + 2) * cell_pixels);
    Some(Picture::from_fn(side, side, |x, y| {
        let [row, column] = [y, x].map(|pixel| (pixel / cell_pixels) as i32 - 1);
        let in_margin = !(0..CELLS).contains(&row) || !(0..CELLS).contains(&column);
        Rgb([if in_margin || is_white(pattern, row, column) { 255 } else { 0 }; 3])
    }))
}

/// The largest of each number that the picture shows.
pub fn find_markers(picture: &Picture) -> Result<Vec<Marker>, VisionError> {
    let width = picture.width().min(SEARCH_WIDTH);
    let height = (u64::from(picture.height()) * u64::from(width) / u64::from(picture.width().max(1))).max(1);
    let grey = to_grey(&resize(picture, width, height as u32)?)?;
    let (mut dark, mut outlines) = (Mat::default(), Vector::<Vector<Point>>::new());
    let (method, kind) = (imgproc::ADAPTIVE_THRESH_MEAN_C, imgproc::THRESH_BINARY_INV);
    imgproc::adaptive_threshold(&grey, &mut dark, 255.0, method, kind, 21, 7.0)?;
    imgproc::find_contours_def(&dark, &mut outlines, imgproc::RETR_LIST, imgproc::CHAIN_APPROX_SIMPLE)?;

    let mut markers = Vec::new();
    for outline in outlines {
        let (perimeter, mut corners) = (geometry::arc_length(&outline, true)?, Vector::<Point>::new());
        geometry::approx_poly_dp(&outline, &mut corners, 0.03 * perimeter, true)?;
        if perimeter < f64::from(8 * CELLS) || corners.len() != 4 || !geometry::is_contour_convex(&corners)? {
            continue;
        }
        let mut clockwise: Vec<Point2f> = corners.iter().map(|at| Point2f::new(at.x as f32, at.y as f32)).collect();
        if geometry::contour_area(&corners, true)? < 0.0 {
            clockwise.reverse();
        }
        if let Some(id) = read(&grey, &clockwise)? {
            let longest = (0..4).map(|side| (clockwise[side] - clockwise[(side + 1) % 4]).norm()).fold(0.0, f64::max);
            markers.push(Marker { id, size: longest / f64::from(width) });
        }
    }
    // A near marker's thick border has an inner outline too, which reads as the same marker.
    markers.sort_by(|a, b| a.id.cmp(&b.id).then(b.size.total_cmp(&a.size)));
    markers.dedup_by_key(|marker| marker.id);
    Ok(markers)
}

/// The number of the marker within these corners. Every cell must be right, as a false goal teaches harm.
fn read(grey: &Mat, corners: &[Point2f]) -> Result<Option<usize>, VisionError> {
    let side = CELLS * PIXELS_PER_CELL;
    let square = [(0, 0), (side, 0), (side, side), (0, side)].map(|(x, y)| Point2f::new(x as f32, y as f32));
    let transform =
        geometry::get_perspective_transform_def(&Vector::from_slice(corners), &Vector::from_slice(&square))?;
    let mut flat = Mat::default();
    imgproc::warp_perspective_def(grey, &mut flat, &transform, Size::new(side, side))?;
    let pixels = flat.data_bytes()?;
    let centre = |cell: i32| cell * PIXELS_PER_CELL + PIXELS_PER_CELL / 2;
    let cells = || (0..CELLS).flat_map(|row| (0..CELLS).map(move |column| (row, column)));
    let shade = |(row, column)| pixels[(centre(row) * side + centre(column)) as usize];
    let (darkest, lightest) = cells().map(shade).fold((255, 0), |(low, high), shade| (shade.min(low), shade.max(high)));
    let shows = |pattern: u16, turns: usize| {
        cells().all(|(row, column)| {
            let turned = (0..turns).fold((row, column), |(row, column), _| (column, CELLS - 1 - row));
            (shade(turned) > darkest.midpoint(lightest)) == is_white(pattern, row, column)
        })
    };
    Ok(PATTERNS.iter().position(|&pattern| lightest - darkest >= CONTRAST && (0..4).any(|turns| shows(pattern, turns))))
}

#[cfg(test)]
mod tests {
    use image::imageops;

    use super::*;
    use crate::tasks::Pose;
    use crate::tasks::room::{Walls, photographs};

    #[test]
    fn every_marker_is_found_whichever_way_up() {
        for id in 0..PATTERNS.len() {
            let upright = draw_marker(id, 10).unwrap();
            for picture in [imageops::rotate90(&upright), imageops::rotate180(&upright), upright] {
                let found = find_markers(&picture).unwrap();
                assert!(
                    matches!(found[..], [marker] if marker.id == id && (marker.size - 0.75).abs() < 0.03),
                    "{id}: {found:?}"
                );
            }
        }
    }

    #[test]
    fn a_marker_among_photographs_grows_as_it_nears_and_nothing_else_is_one() {
        let mut pictures = photographs().unwrap();
        assert!(pictures.iter().all(|photograph| find_markers(photograph).unwrap().is_empty()));
        pictures[1] = draw_marker(7, 40).unwrap();
        let walls = Walls::hung_with(&pictures).unwrap();
        let size = |x, y, heading| find_markers(&walls.render(Pose { x, y, heading })).unwrap()[0].size;
        let (near, far, slanting) = (size(2.0, 1.7, -1.57), size(2.0, 3.4, -1.57), size(3.5, 2.0, -2.2));
        assert!((near / far - 2.0).abs() < 0.1 && far < slanting && slanting < near, "{near} {far} {slanting}");
    }
}
