//! A floor plan of the routes and places, as SVG.

use maud::{Markup, html};
use nalgebra::Vector2;

use crate::learn::{Chart, Leg, Spot};

/// In pixels: the most room for the routes, the margin around them, and a place's picture.
const ROOM: [f32; 2] = [600.0, 520.0];
const MARGIN: f32 = 130.0;
const PICTURE: [f32; 2] = [104.0, 78.0];
/// The height of the strip below, which holds the scale.
const SCALE_BAR: f32 = 28.0;
/// A picture stands this far from its place, in the emptiest of so many directions.
const REACH: f32 = 74.0;
const DIRECTIONS: u8 = 12;
/// With more places than this, their pictures would hide the routes.
const MOST_PICTURES: usize = 10;

const BLUE: &str = "#0072b2";
const ORANGE: &str = "#e69f00";

/// `pictures` has the source of each name's.
pub fn drawing(chart: &Chart, legs: &[Leg], pictures: &[(&str, String)]) -> Markup {
    let spots = || chart.stretches.iter().flat_map(|stretch| stretch.ends).map(|[x, y]| Vector2::new(x, -y));
    let least = spots().reduce(|a, b| a.inf(&b)).unwrap_or_default();
    let extent = spots().reduce(|a, b| a.sup(&b)).unwrap_or_default() - least;
    let scale = (ROOM[0] / extent.x.max(3.0)).min(ROOM[1] / extent.y.max(3.0));
    let at = |[x, y]: Spot| ((Vector2::new(x, -y) - least) * scale).add_scalar(MARGIN).map(f32::round);
    let path = |spots: &[Spot]| {
        format!("M{}", String::from_iter(spots.iter().map(|&spot| format!("{},{} ", at(spot).x, at(spot).y))))
    };
    let size = (extent * scale).add_scalar(2.0 * MARGIN).map(f32::round);

    let mut taken = Vec::from_iter(chart.stretches.iter().map(|stretch| at(stretch.ends[0])));
    let has_pictures = chart.places.len() <= MOST_PICTURES;
    let labels = Vec::from_iter(chart.places.iter().map(|(name, spot)| {
        let around = (0..DIRECTIONS).map(|turn| std::f32::consts::TAU * f32::from(turn) / f32::from(DIRECTIONS));
        let around = around
            .map(|angle| at(*spot) + Vector2::new(angle.cos(), angle.sin()) * if has_pictures { REACH } else { 16.0 });
        let room = |centre: &Vector2<f32>| taken.iter().map(|other| (other - centre).norm()).fold(f32::MAX, f32::min);
        let centre = around.max_by(|a, b| room(a).total_cmp(&room(b))).unwrap_or_default().map(f32::round);
        taken.extend(
            [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]]
                .map(|[x, y]| centre + Vector2::new(x * PICTURE[0], y * PICTURE[1]) / 2.0),
        );
        (name, at(*spot), centre, pictures.iter().find(|(other, _)| has_pictures && other == name))
    }));
    html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox=(format!("0 0 {} {}", size.x, size.y + SCALE_BAR)) font-family="sans-serif"
            font-size="15" fill="none" stroke-linecap="round" stroke-linejoin="round" role="img" {
            title { "A plan of the routes and places" }
            rect width="100%" height="100%" fill="white" {}
            path d=(String::from_iter(chart.stretches.iter().map(|stretch| path(&stretch.ends)))) stroke="#cdd3db" stroke-width="9" {}
            @for leg in legs { path d=(path(&leg.way)) stroke=(BLUE) stroke-width="2" {} }
            @for (_, spot) in legs.iter().filter_map(|leg| leg.weakness) {
                circle cx=(at(spot).x) cy=(at(spot).y) r="14" stroke=(ORANGE) stroke-width="3" {}
            }
            @for (name, spot, centre, picture) in labels {
                @if let Some((_, source)) = picture {
                    line x1=(spot.x) y1=(spot.y) x2=(centre.x) y2=(centre.y) stroke="#5b6472" {}
                    image href=(source) x=(centre.x - PICTURE[0] / 2.0) y=(centre.y - PICTURE[1] / 2.0) width=(PICTURE[0]) height=(PICTURE[1]) {}
                }
                circle cx=(spot.x) cy=(spot.y) r="7" fill=(BLUE) stroke="white" stroke-width="2" {}
                text x=(centre.x) y=(centre.y + picture.map_or(5.0, |_| PICTURE[1] / 2.0 + 15.0)) text-anchor="middle" fill="#16191f"
                    stroke="white" stroke-width="3" paint-order="stroke" { (name) }
            }
            path d=(format!("M16,{} h{scale:.0}", size.y + SCALE_BAR - 8.0)) stroke="#5b6472" stroke-width="2" {}
            text x="16" y=(size.y + SCALE_BAR - 14.0) fill="#5b6472" { "1 m" }
        }
    }
}
