//! Simple measures of a thumbnail, each of which a tree can test: the most red in the left third, say, or how far to the
//! right the bright things lie. They say where a thing is, whatever place the robot is in.

use std::ops::Range;

use super::thumbnail::{COLUMNS, ROWS};
use super::{Features, Thumbnail};

/// Brightness, red over green, blue over yellow, and then the strength of edges.
const CHANNELS: usize = 4;
const COLOURS: usize = 3;
/// Added to each level, so that the noise in a dark pixel is no colour.
const DARK: f32 = 16.0;
/// A pixel stands out from its half of the picture when a channel differs from the mean by more than this.
const ORDINARY: f32 = 0.05;

const HALVES: [Range<usize>; 2] = [0..12, 12..24];
/// Each half is read in these columns, which overlap, so that a thing may move a little and stay in one.
const STRIPS: [Range<usize>; 9] = [0..32, 0..16, 16..32, 0..11, 11..21, 21..32, 0..5, 6..26, 27..32];
/// Bands of this height show how near the floor's far edge is.
const BAND: usize = 4;

/// Values lie between about -1 and 1.
type Plane = [[f32; COLUMNS]; ROWS];

/// Bytes in a row of cues.
pub const CUES: usize = 408;

/// The cues of a frame, and those of its image in a mirror. `None` if it carries no thumbnail.
pub fn cues(features: &Features) -> Option<[[u8; CUES]; 2]> {
    let mut planes = planes(features)?;
    let plain = measured(&planes)?;
    planes.as_flattened_mut().iter_mut().for_each(|row| row.reverse());
    Some([plain, measured(&planes)?])
}

fn measured(planes: &[Plane; CHANNELS]) -> Option<[u8; CUES]> {
    let mut found = Vec::with_capacity(CUES);
    for (channel, plane) in planes.iter().enumerate() {
        let is_colour = channel < COLOURS;
        for half in HALVES {
            let columns = Columns::of(&plane[half]);
            STRIPS.into_iter().for_each(|strip| columns.measure(strip, is_colour, &mut found));
        }
        for band in plane.chunks(BAND).map(Columns::of) {
            for (strip, with_extremes) in [(0..32, true), (0..11, false), (11..21, true), (21..32, false)] {
                band.measure(strip, is_colour && with_extremes, &mut found);
            }
        }
        found.extend(plane.chunks(2 * BAND).map(|rows| moment(&Columns::of(rows).means) / (4 * COLUMNS) as f32));
        for top in [0, ROWS / 2].into_iter().filter(|_| is_colour) {
            found.extend([1.0, -1.0].into_iter().flat_map(|sign| standing_out(plane, top, sign)));
        }
    }
    Vec::from_iter(found.into_iter().map(|cue| (128.0 + 127.0 * cue) as u8)).try_into().ok()
}

fn planes(features: &Features) -> Option<[Plane; CHANNELS]> {
    let (pixels, mut planes) = (Thumbnail::of(features)?, [[[0.0; COLUMNS]; ROWS]; CHANNELS]);
    let [light, red_over_green, blue_over_yellow, edges] = &mut planes;
    for (at, pixel) in pixels.as_slice()?.as_chunks::<3>().0.iter().enumerate() {
        let (y, x) = (at / COLUMNS, at % COLUMNS);
        let [red, green, blue] = pixel.map(|level| f32::from(level) + DARK);
        let sum = red + green + blue;
        light[y][x] = 0.5 * (sum / 270.0).ln();
        red_over_green[y][x] = 1.2 * (red - green) / sum;
        blue_over_yellow[y][x] = 1.2 * (blue - red.midpoint(green)) / sum;
    }
    for (y, x) in (0..ROWS).flat_map(|y| (0..COLUMNS).map(move |x| (y, x))) {
        let beside = [light[y][x.max(1) - 1], light[y][(x + 1).min(COLUMNS - 1)]];
        let over_and_under = [light[y.max(1) - 1][x], light[(y + 1).min(ROWS - 1)][x]];
        let apart = |pair: [f32; 2]| (pair[0] - light[y][x]).abs() + (pair[1] - light[y][x]).abs();
        edges[y][x] = (apart(beside) + apart(over_and_under)).sqrt() - 0.7;
    }
    Some(planes)
}

/// Each column's mean, least and greatest, over some rows.
struct Columns {
    means: [f32; COLUMNS],
    least: [f32; COLUMNS],
    most: [f32; COLUMNS],
}

impl Columns {
    fn of(rows: &[[f32; COLUMNS]]) -> Self {
        let [mut sums, mut least, mut most] = [0.0, f32::MAX, f32::MIN].map(|start| [start; COLUMNS]);
        for row in rows {
            for (x, &value) in row.iter().enumerate() {
                (sums[x], least[x], most[x]) = (sums[x] + value, least[x].min(value), most[x].max(value));
            }
        }
        Self { means: sums.map(|sum| sum / rows.len() as f32), least, most }
    }

    fn measure(&self, strip: Range<usize>, with_extremes: bool, found: &mut Vec<f32>) {
        found.push(self.means[strip.clone()].iter().sum::<f32>() / strip.len() as f32);
        if with_extremes {
            found.push(self.least[strip.clone()].iter().copied().fold(f32::MAX, f32::min));
            found.push(self.most[strip].iter().copied().fold(f32::MIN, f32::max));
        }
    }
}

/// The sum of the values, each times its distance from the middle.
fn moment(values: &[f32]) -> f32 {
    let middle = (values.len() - 1) as f32 / 2.0;
    values.iter().enumerate().map(|(at, value)| value * (at as f32 - middle)).sum()
}

/// Of the pixels from row `top` down that are above their mean, or with a negative `sign` below it: how much there is of
/// them, how far to the right they lie, how far to either side, and how low.
fn standing_out(plane: &Plane, top: usize, sign: f32) -> [f32; 4] {
    let mean = Columns::of(&plane[top..]).means.iter().sum::<f32>() / COLUMNS as f32;
    let (mut by_column, mut by_row) = ([0.0; COLUMNS], [0.0; ROWS]);
    for (row, total) in plane.iter().zip(&mut by_row).skip(top) {
        let weights = row.map(|value| (sign * (value - mean) - ORDINARY).max(0.0).powi(2));
        by_column = std::array::from_fn(|x| by_column[x] + weights[x]);
        *total = weights.iter().sum();
    }
    let mass = by_row.iter().sum::<f32>() + 1e-6;
    let (across, down) = (2.0 * moment(&by_column) / COLUMNS as f32, 2.0 * moment(&by_row) / ROWS as f32);
    [
        4.0 * (mass / (ROWS * COLUMNS) as f32).powf(0.25) - 1.0,
        across / mass,
        2.0 * across.abs() / mass - 1.0,
        down / mass,
    ]
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::super::{FeatureSettings, Picture};
    use super::*;

    fn with_box(left: u32, mirrored: bool) -> [u8; CUES] {
        let is_box = |x, y| (left..left + 12).contains(&x) && (40..52).contains(&y);
        let picture = Picture::from_fn(96, 72, |x, y| Rgb(if is_box(x, y) { [255, 0, 0] } else { [110; 3] }));
        cues(&FeatureSettings::default().perceive(vec![picture]).unwrap().features).unwrap()[usize::from(mirrored)]
    }

    #[test]
    fn some_cue_follows_a_thing_across_the_picture_and_a_mirror_is_foreseen() {
        let rows = [0, 21, 42, 63, 84].map(|left| with_box(left, false));
        assert!((0..CUES).any(|cue| rows.windows(2).all(|pair| pair[1][cue] > pair[0][cue].saturating_add(40))));
        assert_eq!(with_box(21, true), rows[3]);
    }
}
