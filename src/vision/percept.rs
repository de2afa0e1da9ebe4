//! What the robot saw at one moment, and what it would have seen with a part of that hidden.

use std::sync::Arc;

use image::{GenericImageView, Pixel, Rgb, imageops};

use super::layout::PIXELS;
use super::{Extractor, Features, Keypoint, Layout, Picture, Thumbnail, VisionError, encode_jpeg, resize};

/// A picture is cut into this many regions across, and this many down.
const GRID: [u32; 2] = [4, 3];

#[derive(Clone, Debug)]
pub struct Percept {
    /// One for each camera, at most `width` across.
    pub pictures: Vec<Picture>,
    /// Keypoints are measured as if each picture were this many pixels across.
    pub width: u32,
    pub features: Arc<Features>,
}

/// One cell of a grid over a camera's picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    pub camera: usize,
    cell: [u32; 2],
}

impl Region {
    /// Its left, top, width and height in a picture of this size.
    pub fn within(self, (width, height): (u32, u32)) -> [u32; 4] {
        let edges = |axis: usize, length: u32| [0, 1].map(|side| (self.cell[axis] + side) * length / GRID[axis]);
        let ([left, right], [top, bottom]) = (edges(0, width), edges(1, height));
        [left, top, right - left, bottom - top]
    }

    pub fn cover(self, picture: &mut Picture, cover: Cover) {
        let (median, [left, top, width, height]) = (median_colour(picture), self.within(picture.dimensions()));
        for place in (top..top + height).flat_map(|y| (left..left + width).map(move |x| (x, y))) {
            picture[place] = match cover {
                Cover::All => median,
                Cover::Colour => {
                    let brighter = f32::from(picture[place].to_luma()[0]) - f32::from(median.to_luma()[0]);
                    median.map(|level| (f32::from(level) + brighter) as u8)
                }
            };
        }
    }

    /// The colour in it that is least like the picture's median.
    pub fn boldest_colour(self, picture: &Picture) -> Option<Rgb<u8>> {
        let (median, [left, top, width, height]) = (median_colour(picture), self.within(picture.dimensions()));
        let boldness = |colour: &Rgb<u8>| {
            let [red, green, blue] = [0, 1, 2].map(|channel| i32::from(colour[channel]) - i32::from(median[channel]));
            red.max(green).max(blue) - red.min(green).min(blue)
        };
        imageops::crop_imm(picture, left, top, width, height).pixels().map(|(.., colour)| colour).max_by_key(boldness)
    }
}

/// What of a region is hidden behind the picture's median colour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cover {
    All,
    /// Its light and shade stay.
    Colour,
}

fn median_colour(picture: &Picture) -> Rgb<u8> {
    Rgb(std::array::from_fn(|channel| {
        let mut levels = Vec::from_iter(picture.pixels().map(|pixel| pixel[channel]));
        let middle = levels.len() / 2;
        *levels.select_nth_unstable(middle).1
    }))
}

/// The kinds of feature that describe the first camera's whole picture.
pub struct Whole {
    layout: Features,
    thumbnail: Features,
}

impl Whole {
    /// Their keypoints are measured as if the picture were `width` across.
    pub fn of(picture: &Picture, width: u32) -> Result<Self, VisionError> {
        let (small, (width, height)) = (shrunk(picture)?, size_at(picture, width));
        let thumbnail = Thumbnail.describe(&small)?.placed_at(width as f32 / 2.0, height as f32 / 2.0);
        Ok(Self { layout: Layout.describe(&small)?, thumbnail })
    }

    pub(super) fn resembles(&self, frame: &Features) -> bool {
        frame.other(Thumbnail::KIND).is_some_and(|other| Thumbnail::are_alike(&self.thumbnail, other))
    }
}

impl Features {
    /// These features, with those of the `whole` picture in place of any other kinds.
    pub fn with_whole(self, whole: Whole) -> Self {
        self.alone().beside(Layout::KIND, whole.layout).beside(Thumbnail::KIND, whole.thumbnail)
    }
}

fn shrunk(picture: &Picture) -> Result<Picture, VisionError> {
    resize(picture, PIXELS.0 as u32, PIXELS.1 as u32)
}

/// The size of a picture that has been resized to `width`.
pub(super) fn size_at(picture: &Picture, width: u32) -> (u32, u32) {
    let own = u64::from(picture.width().max(1));
    (width, ((u64::from(picture.height()) * u64::from(width) + own / 2) / own) as u32)
}

impl Percept {
    /// The size that a camera's keypoints are measured in.
    pub fn extent(&self, camera: usize) -> (u32, u32) {
        self.pictures.get(camera).map_or((self.width, self.width), |picture| size_at(picture, self.width))
    }

    /// Its pictures, as a run stores them.
    pub fn jpegs(&self) -> Result<Vec<Vec<u8>>, VisionError> {
        self.pictures.iter().map(encode_jpeg).collect()
    }

    pub fn regions(&self) -> impl Iterator<Item = Region> + use<> {
        let cells = (0..GRID[1]).flat_map(|row| (0..GRID[0]).map(move |column| [column, row]));
        (0..self.pictures.len()).flat_map(move |camera| cells.clone().map(move |cell| Region { camera, cell }))
    }

    /// Its features if a region were hidden. Local features there are dropped, and are not looked for again.
    pub fn hiding(&self, region: Region, cover: Cover) -> Result<Features, VisionError> {
        let [left, top, width, height] = region.within(self.extent(region.camera)).map(|pixels| pixels as f32);
        let is_hidden = |point: &Keypoint| {
            cover == Cover::All
                && usize::from(point.camera) == region.camera
                && (left..left + width).contains(&point.x)
                && (top..top + height).contains(&point.y)
        };
        let all = self.with_first_picture(|small| {
            if region.camera == 0 {
                region.cover(small, cover)
            }
        })?;
        let points = all.keypoints();
        Ok(all.only(&Vec::from_iter((0..points.len()).filter(|&at| !is_hidden(&points[at])))))
    }

    /// Its features, with the whole of its first picture described again after an `edit`.
    pub fn with_first_picture(&self, edit: impl FnOnce(&mut Picture)) -> Result<Features, VisionError> {
        let features = Features::clone(&self.features);
        let Some(first) = self.pictures.first() else { return Ok(features) };
        let mut small = shrunk(first)?;
        edit(&mut small);
        Ok(features.with_whole(Whole::of(&small, self.width)?))
    }
}
