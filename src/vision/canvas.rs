//! Smooth lines, circles and text on a picture. Places are in pixels, and what falls outside is clipped.

use image::Rgb;
use opencv::core::{Mat, Point, Scalar};
use opencv::imgproc::{self, FILLED, FONT_HERSHEY_SIMPLEX, LINE_AA};
use opencv::prelude::*;

use super::picture::{as_mat, from_mat};
use super::{Picture, VisionError};

/// OpenCV takes places in sixteenths of a pixel when given this shift.
const SHIFT: i32 = 4;
const FONT_SCALE: f64 = 0.5;

type Drawn = Result<(), VisionError>;

pub struct Canvas(Mat);

impl Canvas {
    pub fn over(picture: &Picture) -> Result<Self, VisionError> {
        Ok(Self(as_mat(picture)?.try_clone()?))
    }

    pub fn finish(self) -> Result<Picture, VisionError> {
        from_mat(&self.0)
    }

    pub fn line(&mut self, from: [f64; 2], to: [f64; 2], colour: Rgb<u8>, thickness: i32) -> Drawn {
        Ok(imgproc::line(&mut self.0, fine(from), fine(to), paint(colour), thickness, LINE_AA, SHIFT)?)
    }

    pub fn arrow(&mut self, from: [f64; 2], to: [f64; 2], colour: Rgb<u8>, thickness: i32) -> Drawn {
        Ok(imgproc::arrowed_line(&mut self.0, fine(from), fine(to), paint(colour), thickness, LINE_AA, SHIFT, 0.4)?)
    }

    pub fn circle(&mut self, centre: [f64; 2], radius: f64, colour: Rgb<u8>, thickness: i32) -> Drawn {
        let radius = fine([radius, 0.0]).x;
        Ok(imgproc::circle(&mut self.0, fine(centre), radius, paint(colour), thickness, LINE_AA, SHIFT)?)
    }

    pub fn disc(&mut self, centre: [f64; 2], radius: f64, colour: Rgb<u8>) -> Drawn {
        self.circle(centre, radius, colour, FILLED)
    }

    pub fn block(&mut self, corner: [f64; 2], opposite: [f64; 2], colour: Rgb<u8>) -> Drawn {
        self.outline(corner, opposite, colour, FILLED)
    }

    pub fn outline(&mut self, corner: [f64; 2], opposite: [f64; 2], colour: Rgb<u8>, thickness: i32) -> Drawn {
        Ok(imgproc::rectangle_points(
            &mut self.0,
            fine(corner),
            fine(opposite),
            paint(colour),
            thickness,
            LINE_AA,
            SHIFT,
        )?)
    }

    /// About 12 pixels high, from the left end of its baseline. The font has only ASCII.
    pub fn text(&mut self, text: &str, [x, y]: [f64; 2], colour: Rgb<u8>) -> Drawn {
        let ascii: String =
            text.chars().map(|letter| if letter.is_ascii_graphic() || letter == ' ' { letter } else { '?' }).collect();
        let (start, font) = (Point::new(x as i32, y as i32), FONT_HERSHEY_SIMPLEX);
        Ok(imgproc::put_text(&mut self.0, &ascii, start, font, FONT_SCALE, paint(colour), 1, LINE_AA, false)?)
    }
}

fn fine(place: [f64; 2]) -> Point {
    let [x, y] = place.map(|pixels| (pixels.clamp(-1e5, 1e5) * f64::from(1 << SHIFT)) as i32);
    Point::new(x, y)
}

fn paint(Rgb([red, green, blue]): Rgb<u8>) -> Scalar {
    Scalar::new(red.into(), green.into(), blue.into(), 0.0)
}
