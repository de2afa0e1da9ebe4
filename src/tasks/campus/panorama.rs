//! Snapshots from an equirectangular panorama, with the unsteady aim, exposure, blur and noise of a hand-held camera.

use std::f32::consts::{PI, TAU};

use image::codecs::jpeg::JpegEncoder;
use image::{Rgb, imageops};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::vision::{Picture, VisionError, decode_picture, sample};

/// A share of the full range.
const NOISE: f32 = 0.015;
const JPEG_QUALITY: u8 = 85;

/// A 4:3 view, aimed roughly `heading` degrees to the left of the panorama's middle.
pub fn snapshot(panorama: &Picture, heading: f32, width: u32, rng: &mut ChaCha8Rng) -> Result<Picture, VisionError> {
    let [yaw, pitch, roll] = [25.0_f32, 10.0, 8.0].map(|most| rng.random_range(-most..most));
    let sharp = project(panorama, [heading + yaw, pitch, roll], rng.random_range(50.0..75.0), width);
    let (gamma, gain): (f32, f32) = (rng.random_range(0.7..1.4), rng.random_range(0.7..1.2));
    let exposed: [f32; 256] = std::array::from_fn(|level| gain * (level as f32 / 255.0).powf(gamma));
    let mut view = imageops::blur(&sharp, rng.random_range(0.3..1.2));
    for level in view.iter_mut() {
        let noisy = exposed[usize::from(*level)] + NOISE * rng.sample::<f32, _>(StandardNormal);
        *level = (255.0 * noisy + 0.5) as u8;
    }
    let mut jpeg = Vec::new();
    view.write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY))?;
    decode_picture(&jpeg)
}

/// Angles are in degrees.
fn project(panorama: &Picture, [yaw, pitch, roll]: [f32; 3], field_of_view: f32, width: u32) -> Picture {
    let height = width * 3 / 4;
    let focal = width as f32 / 2.0 / (field_of_view.to_radians() / 2.0).tan();
    let turned = |[a, b]: [f32; 2], (sin, cos): (f32, f32)| [a * cos - b * sin, a * sin + b * cos];
    let [pitch, roll] = [pitch, roll].map(|angle| angle.to_radians().sin_cos());
    Picture::from_fn(width, height, |column, row| -> Rgb<u8> {
        let from_centre = [column as f32 + 0.5 - width as f32 / 2.0, row as f32 + 0.5 - height as f32 / 2.0];
        let [right, down] = turned(from_centre, roll);
        let [down, ahead] = turned([down, focal], pitch);
        let around = (0.5 + (right.atan2(ahead) - yaw.to_radians()) / TAU).rem_euclid(1.0);
        let below = 0.5 + (down / (right * right + ahead * ahead).sqrt()).atan() / PI;
        sample(panorama, around * panorama.width() as f32, below * panorama.height() as f32)
    })
}

/// A made-up panorama: overlapping discs cut from `photographs`, each turned and tinted in its own way.
pub fn collage(photographs: &[Picture], rng: &mut ChaCha8Rng) -> Picture {
    const WIDTH: i32 = 1600;
    let mut panorama = Picture::from_pixel(WIDTH as u32, WIDTH as u32 / 2, Rgb([128; 3]));
    for _ in 0..1500 {
        let source = &photographs[rng.random_range(0..photographs.len())];
        let from = [source.width(), source.height()].map(|length| rng.random_range(0.1..0.9) * length as f32);
        let (x, y) = (rng.random_range(0..WIDTH), rng.random_range(WIDTH / 10..WIDTH * 4 / 10));
        let (radius, (sin, cos)) = (rng.random_range(8..32), rng.random_range(0.0..TAU).sin_cos());
        let tint: [u8; 3] = rng.random();
        let square = (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx: i32| (dx, dy)));
        for (dx, dy) in square.filter(|(dx, dy)| dx * dx + dy * dy <= radius * radius) {
            let (across, down) = (dx as f32 * cos - dy as f32 * sin, dx as f32 * sin + dy as f32 * cos);
            let cut = sample(source, from[0] + across, from[1] + down);
            let tinted = Rgb(std::array::from_fn(|channel| cut[channel].midpoint(tint[channel])));
            panorama[((x + dx).rem_euclid(WIDTH) as u32, (y + dy) as u32)] = tinted;
        }
    }
    panorama
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turning_left_looks_further_left_in_the_panorama() {
        let degrees = Picture::from_fn(360, 180, |x, y| Rgb([(x / 2) as u8, y as u8, 0]));
        let centre = |angles| project(&degrees, angles, 60.0, 64)[(32, 24)].0;
        assert_eq!(centre([0.0, 0.0, 0.0]), [90, 90, 0]);
        assert_eq!(centre([90.0, 0.0, 0.0]), [45, 90, 0]);
        assert_eq!(centre([0.0, 20.0, 0.0]), [90, 70, 0]);
    }
}
