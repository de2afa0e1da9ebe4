//! The map of routes, the robot's belief and its planned way, as markers for RViz and Foxglove.

use std::sync::Arc;

use r2r::geometry_msgs::msg::{Point, Vector3};
use r2r::std_msgs::msg::ColorRGBA;
use r2r::visualization_msgs::msg::{Marker, MarkerArray};

use crate::core::Stamp;
use crate::learn::{Chart, Routes, Spot, Whereabouts};
use crate::ros::messages::header;
use crate::ros::node::Publisher;

/// The map has its own frame, which no transform joins to the robot's.
const FRAME: &str = "visuomotor_map";

// The constants of visualization_msgs/Marker.
const SPHERE: i32 = 2;
const LINE_STRIP: i32 = 4;
const LINE_LIST: i32 = 5;
const TEXT: i32 = 9;
const DELETE_ALL: i32 = 3;

const GREY: [f32; 3] = [0.6, 0.63, 0.68];
const ORANGE: [f32; 3] = [0.9, 0.6, 0.0];
const BLUE: [f32; 3] = [0.2, 0.6, 0.9];
const GREEN: [f32; 3] = [0.0, 0.75, 0.5];
const WHITE: [f32; 3] = [1.0; 3];

fn point([x, y]: Spot, z: f64) -> Point {
    Point { x: x.into(), y: y.into(), z }
}

fn marker(group: &str, id: usize, shape: i32, size: f64, [r, g, b]: [f32; 3]) -> Marker {
    let (header, color) = (header(Stamp(0), FRAME), ColorRGBA { r, g, b, a: 1.0 });
    let mut marker = Marker { header, ns: group.into(), id: id as i32, type_: shape, color, ..Marker::default() };
    marker.pose.orientation.w = 1.0;
    // RViz warns of a size that a shape does not use.
    let [x, y, z] =
        [shape != TEXT, shape == SPHERE, matches!(shape, SPHERE | TEXT)].map(|is_used| size * f64::from(is_used));
    Marker { scale: Vector3 { x, y, z }, ..marker }
}

/// `None` for one with no length, of which RViz would warn.
fn line(look: Marker, height: f64, spots: impl Iterator<Item = Spot>) -> Option<Marker> {
    Some(Marker { points: spots.map(|spot| point(spot, height)).collect(), ..look })
        .filter(|line| line.points.len() > 1)
}

fn of_chart(Chart { stretches, places }: Chart) -> Vec<Marker> {
    let lines = [("routes", GREY, false), ("weak", ORANGE, true)].into_iter().filter_map(|(group, colour, is_weak)| {
        let ends =
            stretches.iter().filter(|stretch| stretch.weakness.is_some() == is_weak).flat_map(|stretch| stretch.ends);
        line(marker(group, 0, LINE_LIST, 0.04, colour), 0.0, ends)
    });
    let places = places.into_iter().enumerate().flat_map(|(id, (text, spot))| {
        let (mut ball, mut label) =
            (marker("places", id, SPHERE, 0.3, BLUE), Marker { text, ..marker("names", id, TEXT, 0.35, WHITE) });
        (ball.pose.position, label.pose.position) = (point(spot, 0.0), point([spot[0], spot[1] + 0.4], 0.3));
        [ball, label]
    });
    [Marker { action: DELETE_ALL, ..marker("", 0, SPHERE, 1.0, WHITE) }]
        .into_iter()
        .chain(lines)
        .chain(places)
        .collect()
}

/// The robot is an arrowhead, and its other guesses are thinner ones.
fn of_robot(Whereabouts { guesses, way, .. }: &Whereabouts) -> impl Iterator<Item = Marker> {
    let arrows = guesses.iter().enumerate().filter_map(|(id, &[x, y, heading])| {
        let corners = [(0.2, 2.4), (0.25, 0.0), (0.2, -2.4_f32)].into_iter();
        let spots = corners.map(|(out, turn)| [x + out * (heading + turn).cos(), y + out * (heading + turn).sin()]);
        line(
            if id == 0 {
                marker("belief", id, LINE_STRIP, 0.07, WHITE)
            } else {
                marker("belief", id, LINE_STRIP, 0.02, GREY)
            },
            0.2,
            spots,
        )
    });
    arrows.chain(line(marker("way", 0, LINE_STRIP, 0.08, GREEN), 0.05, way.iter().copied()))
}

pub struct Markers {
    publisher: Publisher<MarkerArray>,
    drawn: Option<Arc<Routes>>,
    chart: Vec<Marker>,
}

impl Markers {
    pub fn new(publisher: Publisher<MarkerArray>) -> Self {
        Self { publisher, drawn: None, chart: Vec::new() }
    }

    pub fn show_routes(&mut self, routes: &Arc<Routes>) {
        if self.drawn.as_ref().is_none_or(|drawn| !Arc::ptr_eq(drawn, routes)) {
            (self.drawn, self.chart) = (Some(Arc::clone(routes)), of_chart(routes.chart()));
            self.publisher.send(&MarkerArray { markers: self.chart.clone() });
        }
    }

    /// Each message is the whole picture, so that the latest is all that a new viewer needs.
    pub fn show_robot(&self, whereabouts: Option<&Whereabouts>) {
        if self.drawn.is_some() && self.publisher.has_listeners() {
            let robot = whereabouts.into_iter().flat_map(of_robot);
            self.publisher.send(&MarkerArray { markers: self.chart.iter().cloned().chain(robot).collect() });
        }
    }
}
