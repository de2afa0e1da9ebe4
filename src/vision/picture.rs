//! Pictures: reading, resizing and compressing them, within stated limits.

use std::io::Cursor;
use std::path::Path;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Rgb};
use opencv::boxed_ref::BoxedRef;
use opencv::core::{Mat, Size, Vec3b};
use opencv::imgproc;
use opencv::prelude::*;

use super::VisionError;

pub type Picture = image::RgbImage;

/// The largest picture accepted, a little over 8K video.
pub const MAX_PIXELS: u64 = 40_000_000;

/// The largest compressed picture accepted.
pub const MAX_FILE_BYTES: u64 = 128 << 20;

const JPEG_QUALITY: u8 = 90;

pub(super) fn check_size(width: u32, height: u32) -> Result<(), VisionError> {
    match u64::from(width) * u64::from(height) {
        0 => Err(VisionError(format!("the picture is empty ({width} × {height})"))),
        1..=MAX_PIXELS => Ok(()),
        _ => Err(VisionError(format!("the picture is {width} × {height}, over the limit of {MAX_PIXELS} pixels"))),
    }
}

fn check_length(bytes: u64) -> Result<(), VisionError> {
    if bytes > MAX_FILE_BYTES {
        return Err(VisionError(format!("the picture takes {bytes} bytes, over the limit of {MAX_FILE_BYTES}")));
    }
    Ok(())
}

/// Reads a JPEG or PNG file.
pub fn read_picture(path: &Path) -> Result<Picture, VisionError> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(VisionError("it is not a file".into()));
    }
    check_length(metadata.len())?;
    decode_picture(&std::fs::read(path)?)
}

/// Decodes JPEG or PNG, told apart by content, and turns it upright. Size is checked first.
pub fn decode_picture(bytes: &[u8]) -> Result<Picture, VisionError> {
    check_length(bytes.len() as u64)?;
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    if reader.format().is_none() {
        return Err(VisionError(format!("its {} bytes are neither JPEG nor PNG", bytes.len())));
    }
    if reader.format() == Some(ImageFormat::Jpeg) && !has_end_of_image(bytes) {
        return Err(VisionError(format!("the JPEG is cut off after {} bytes", bytes.len())));
    }
    let mut decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    check_size(width, height)?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    if picture.color().bytes_per_pixel() == picture.color().channel_count() {
        return Ok(picture.into_rgb8());
    }
    let wide = picture.into_rgb16();
    Picture::from_raw(wide.width(), wide.height(), narrowed(&wide, 3))
        .ok_or_else(|| VisionError("too few pixels".into()))
}

/// Samples of 16 bits as bytes. Sensors of 10, 12 or 14 bits leave the top ones empty, and no message says so.
pub(super) fn narrowed(samples: &[u16], channels: usize) -> Vec<u8> {
    // Alpha is full whatever the sensor.
    let colours = samples.chunks_exact(channels).flat_map(|pixel| &pixel[..channels.min(3)]);
    let bits = (u16::BITS - colours.fold(0, |bits, sample| bits | sample).leading_zeros()).next_multiple_of(2).max(8);
    samples.iter().map(|sample| (sample >> (bits - 8)) as u8).collect()
}

/// The decoder would paint the missing part of a cut-off JPEG grey, and report nothing.
fn has_end_of_image(jpeg: &[u8]) -> bool {
    jpeg.windows(2).rev().any(|marker| marker == [0xFF, 0xD9])
}

pub fn encode_jpeg(picture: &Picture) -> Result<Vec<u8>, VisionError> {
    let mut bytes = Vec::new();
    let [width, height] = [picture.width(), picture.height()].map(|side| u16::try_from(side).unwrap_or(0));
    let encoder = jpeg_encoder::Encoder::new(&mut bytes, JPEG_QUALITY);
    encoder
        .encode(picture, width, height, jpeg_encoder::ColorType::Rgb)
        .map_err(|error| VisionError(error.to_string()))?;
    Ok(bytes)
}

pub fn resize(picture: &Picture, width: u32, height: u32) -> Result<Picture, VisionError> {
    check_size(width, height)?;
    let method = if width < picture.width() { imgproc::INTER_AREA } else { imgproc::INTER_LINEAR };
    let mut resized = Mat::default();
    imgproc::resize(&as_mat(picture)?, &mut resized, Size::new(width as i32, height as i32), 0.0, 0.0, method)?;
    from_mat(&resized)
}

/// Bilinear, with pixel centres at half-integers.
#[inline]
pub fn sample(picture: &Picture, x: f32, y: f32) -> Rgb<u8> {
    let between = |at: f32, length: u32| {
        let at = (at - 0.5).clamp(0.0, (length - 1) as f32);
        (at as u32, (at as u32 + 1).min(length - 1), at - (at as u32) as f32)
    };
    let ((x0, x1, across), (y0, y1, down)) = (between(x, picture.width()), between(y, picture.height()));
    let (rows, mut colour) = ([[picture[(x0, y0)], picture[(x1, y0)]], [picture[(x0, y1)], picture[(x1, y1)]]], [0; 3]);
    let blend = |from: f32, to: f32, share: f32| from + (to - from) * share;
    // A plain loop, since `array::from_fn` is not inlined here.
    for (channel, value) in colour.iter_mut().enumerate() {
        let along = |[left, right]: [Rgb<u8>; 2]| blend(left[channel].into(), right[channel].into(), across);
        *value = (blend(along(rows[0]), along(rows[1]), down) + 0.5) as u8;
    }
    Rgb(colour)
}

/// The same pixels, for OpenCV, in RGB order.
pub(super) fn as_mat(picture: &Picture) -> Result<BoxedRef<'_, Mat>, VisionError> {
    Ok(Mat::new_rows_cols_with_bytes::<Vec3b>(picture.height() as i32, picture.width() as i32, picture.as_raw())?)
}

pub(super) fn from_mat(rgb: &impl MatTraitConst) -> Result<Picture, VisionError> {
    Picture::from_raw(rgb.cols() as u32, rgb.rows() as u32, rgb.data_bytes()?.to_vec())
        .ok_or_else(|| VisionError("OpenCV did not return a colour picture".into()))
}

pub(super) fn to_grey(picture: &Picture) -> Result<Mat, VisionError> {
    let mut grey = Mat::default();
    imgproc::cvt_color_def(&as_mat(picture)?, &mut grey, imgproc::COLOR_RGB2GRAY)?;
    Ok(grey)
}
