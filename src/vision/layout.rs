//! The layout of a whole picture: which way its edges run, and what colour it has, in each cell of a grid. It shows
//! the shape of a lane or a floor, which local features throw away, and changes little with the light.

use std::f32::consts::SQRT_2;

use ndarray::{Array2, Array3, ArrayView2, Axis, s};

use super::{Extractor, Features, Picture, VisionError, resize};

/// The picture is shrunk to this many pixels, and cut into so many cells.
pub(super) const PIXELS: (usize, usize) = (96, 72);
const COLUMNS: usize = 8;
const ROWS: usize = 12;
/// A cell has the strength of its gradients towards the right, down, left, up and the four diagonals, and then its
/// redness and blueness.
const DIRECTIONS: usize = 8;
const CHANNELS: usize = DIRECTIONS + 2;
/// The channel that each one becomes in a mirror.
const MIRRORED: [usize; CHANNELS] = [2, 1, 0, 3, 5, 4, 7, 6, 8, 9];
const WIDTH: usize = ROWS * COLUMNS * CHANNELS;
/// Added to a level before its logarithm is taken, and to the gradients round a cell, so that noise stays small.
const DARK: f32 = 8.0;
const FLAT: f32 = 0.1;
const LEVELS_PER_UNIT: f32 = 200.0;

/// One descriptor for the picture.
pub struct Layout;

impl Layout {
    /// The name under which a frame carries it.
    pub const KIND: &str = "layout";

    /// The descriptor of the mirrored picture.
    pub fn mirrored(descriptor: &[u8]) -> Vec<u8> {
        let cells = descriptor.chunks(COLUMNS * CHANNELS).flat_map(|row| row.as_chunks::<CHANNELS>().0.iter().rev());
        cells.flat_map(|cell| MIRRORED.map(|channel| cell[channel])).collect()
    }
}

impl Extractor for Layout {
    fn width(&self) -> usize {
        WIDTH
    }

    fn describe(&self, picture: &Picture) -> Result<Features, VisionError> {
        let small = resize(picture, PIXELS.0 as u32, PIXELS.1 as u32)?;
        let (edges, colours) = (edges(&small), colours(&small));
        let strength = edges.sum_axis(Axis(2));
        let cells = Array3::from_shape_fn((ROWS, COLUMNS, CHANNELS), |(row, column, channel)| {
            let level = match channel.checked_sub(DIRECTIONS) {
                None => {
                    LEVELS_PER_UNIT
                        * (edges[(row, column, channel)] / (around(strength.view(), row, column) + FLAT)).sqrt()
                }
                Some(colour) => 128.0 + LEVELS_PER_UNIT * colours[colour][(row, column)],
            };
            level.round() as u8
        });
        Ok(Features::from_rows(WIDTH, cells.into_iter().collect()))
    }
}

fn cell_of(x: usize, y: usize) -> (usize, usize) {
    (y * ROWS / PIXELS.1, x * COLUMNS / PIXELS.0)
}

const PIXELS_PER_CELL: f32 = (PIXELS.0 * PIXELS.1 / (ROWS * COLUMNS)) as f32;

/// The mean over a cell and its neighbours.
fn around(cells: ArrayView2<f32>, row: usize, column: usize) -> f32 {
    let near = cells.slice(s![row.max(1) - 1..ROWS.min(row + 2), column.max(1) - 1..COLUMNS.min(column + 2)]);
    near.mean().unwrap_or_default()
}

/// Gradients of the logarithm, which a brighter light leaves alone, each split between its two nearest directions.
fn edges(small: &Picture) -> Array3<f32> {
    let light = Array2::from_shape_fn((PIXELS.1, PIXELS.0), |(y, x)| {
        (small[(x as u32, y as u32)].0.map(f32::from).iter().sum::<f32>() / 3.0 + DARK).ln()
    });
    let mut edges = Array3::zeros((ROWS, COLUMNS, DIRECTIONS));
    for y in 1..PIXELS.1 - 1 {
        for x in 1..PIXELS.0 - 1 {
            let (right, down) = (light[(y, x + 1)] - light[(y, x - 1)], light[(y + 1, x)] - light[(y - 1, x)]);
            let straight =
                if right.abs() > down.abs() { 2 * usize::from(right < 0.0) } else { 1 + 2 * usize::from(down < 0.0) };
            let diagonal = [[4, 5], [7, 6]][usize::from(down < 0.0)][usize::from(right < 0.0)];
            let (row, column) = cell_of(x, y);
            edges[(row, column, straight)] += (right.abs() - down.abs()).abs();
            edges[(row, column, diagonal)] += SQRT_2 * right.abs().min(down.abs());
        }
    }
    edges / PIXELS_PER_CELL
}

/// Each cell's red and blue beside its green, less the picture's median, which takes out the colour of the light.
fn colours(small: &Picture) -> [Array2<f32>; 2] {
    let mut means = Array2::from_elem((ROWS, COLUMNS), [DARK; 3]);
    for (x, y, pixel) in small.enumerate_pixels() {
        let mean = &mut means[cell_of(x as usize, y as usize)];
        mean.iter_mut().zip(pixel.0).for_each(|(mean, level)| *mean += f32::from(level) / PIXELS_PER_CELL);
    }
    [0, 2].map(|channel| {
        let chroma = means.mapv(|mean| (mean[channel] / mean[1]).ln());
        let median =
            *Vec::from_iter(chroma.iter().copied()).select_nth_unstable_by(ROWS * COLUMNS / 2, f32::total_cmp).1;
        chroma - median
    })
}

#[cfg(test)]
mod tests {
    use image::imageops::flip_horizontal;

    use super::super::decode_picture;
    use super::*;

    #[test]
    fn a_mirror_is_foreseen_and_a_dimmer_light_changes_less_than_a_mirror_does() {
        let picture = decode_picture(include_bytes!("../../worlds/photos/astronaut.jpg")).unwrap();
        let layout = |picture: &Picture| Layout.describe(picture).unwrap().descriptors().to_vec();
        let apart = |a: &[u8], b: &[u8]| a.iter().zip(b).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>();
        let mut dim = picture.clone();
        dim.iter_mut().for_each(|level| *level /= 2);
        let [plain, dim, flipped] = [&picture, &dim, &flip_horizontal(&picture)].map(layout);
        assert!(50 * apart(&Layout::mirrored(&plain), &flipped) < apart(&plain, &flipped));
        assert!(5 * apart(&plain, &dim) < apart(&plain, &flipped));
    }
}
