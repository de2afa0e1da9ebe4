//! What stays put in the picture while the robot moves: its chassis, a gripper, a burnt-in clock. Such things look the
//! same everywhere, so they would make every place familiar and every view the goal.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Features, Keypoint};

/// A picture is this many cells across.
const CELLS: f32 = 40.0;
/// A feature has stayed put if it has moved by under this share of a cell, which allows for a shaking mount,
const SHAKE: f32 = 0.3;
/// grown or shrunk by under this factor, and turned by under this many degrees.
const GROWTH: f32 = 1.15;
const TURN: f32 = 15.0;
/// A picture is also cut into this many parts each way. Two frames are one view if features stay put in
const PARTS: f32 = 4.0;
/// this share of the parts that have any, and not only round the edge.
const SAME_VIEW: f32 = 0.65;
/// A run's fixtures are found among this many of its frames, compared when at least a quarter of the run apart.
const SAMPLE: usize = 40;
const FEWEST_COMPARISONS: usize = 3;
/// A feature that stays put in this share of its comparisons is on a fixture. That spreads through the cells where
/// something does in the second share, as the digits of a clock do.
const MOSTLY: f32 = 0.6;
const SOMETIMES: f32 = 0.05;

/// A camera, a column and a row.
type Cell = (u8, i16, i16);

fn cell_of(point: &Keypoint, [width, height]: [f32; 2]) -> Cell {
    (point.camera, (point.x / width) as i16, (point.y / height) as i16)
}

fn around((camera, column, row): Cell) -> impl Iterator<Item = Cell> {
    let steps = (-1..=1).flat_map(|across| (-1..=1).map(move |down| (across, down)));
    steps.map(move |(across, down)| (camera, column.saturating_add(across), row.saturating_add(down)))
}

/// Which features of `a` are in the same place in `b`. `None` if the two are one view, which says nothing of fixtures.
fn stayed_put(a: &Features, b: &Features, extent: [f32; 2]) -> Option<Vec<usize>> {
    let shake = SHAKE * extent[0] / CELLS;
    let mut others: Vec<&Keypoint> = b.keypoints().iter().collect();
    others.sort_by(|p, q| p.x.total_cmp(&q.x));
    let stays = |point: &Keypoint| {
        let from = others.partition_point(|other| other.x < point.x - shake);
        others[from..].iter().take_while(|other| other.x <= point.x + shake).any(|other| {
            let turned = (other.angle - point.angle).abs();
            other.camera == point.camera
                && (other.y - point.y).abs() <= shake
                && other.size.max(point.size) < GROWTH * other.size.min(point.size)
                && turned.min(360.0 - turned) <= TURN
        })
    };
    let stayed: Vec<usize> = (0..a.len()).filter(|&feature| stays(&a.keypoints()[feature])).collect();

    let part = |point: &Keypoint| cell_of(point, extent.map(|length| length / PARTS));
    let still: BTreeSet<Cell> = stayed.iter().map(|&feature| part(&a.keypoints()[feature])).collect();
    let featured: BTreeSet<Cell> = a.keypoints().iter().chain(b.keypoints()).map(part).collect();
    let is_inner = |&(_, column, row): &Cell| [column, row].iter().all(|at| (1..PARTS as i16 - 1).contains(at));
    let same_view = still.len() as f32 >= SAME_VIEW * featured.len() as f32 && still.iter().any(is_inner);
    (!same_view).then_some(stayed)
}

/// The parts of the picture that fixtures take up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fixtures {
    /// The side of a cell, in pixels.
    cell: f32,
    cells: BTreeSet<Cell>,
}

impl Fixtures {
    /// Features near a fixture describe part of it, so the cells round it count too.
    fn covering(cells: impl IntoIterator<Item = Cell>, cell: f32) -> Self {
        let cells: BTreeSet<Cell> = cells.into_iter().flat_map(around).collect();
        if cells.is_empty() { Self::default() } else { Self { cell, cells } }
    }

    /// What two frames show of fixtures, in pictures of this width and height.
    pub fn between(a: &Features, b: &Features, extent: [f32; 2]) -> Self {
        let (cell, stayed) = (extent[0] / CELLS, stayed_put(a, b, extent).unwrap_or_default());
        Self::covering(stayed.into_iter().map(|feature| cell_of(&a.keypoints()[feature], [cell; 2])), cell)
    }

    /// What a run of so many frames shows of fixtures.
    pub fn among(frames: usize, frame: impl Fn(usize) -> Arc<Features>) -> Self {
        let stride = frames.div_ceil(SAMPLE).max(1);
        let sample = Vec::from_iter((0..frames).step_by(stride).map(frame));
        let points = sample.iter().flat_map(|frame| frame.keypoints());
        let extent = points.fold([1.0_f32; 2], |[width, height], point| [width.max(point.x), height.max(point.y)]);
        let cell = extent[0] / CELLS;

        let (mut seeds, mut counts, mut comparisons) = (Vec::new(), BTreeMap::<Cell, usize>::new(), 0);
        for (at, frame) in sample.iter().enumerate() {
            let place = |feature: usize| cell_of(&frame.keypoints()[feature], [cell; 2]);
            let far = sample.iter().enumerate().filter(|(other, _)| 4 * at.abs_diff(*other) >= sample.len());
            let moved: Vec<Vec<usize>> = far.filter_map(|(_, other)| stayed_put(frame, other, extent)).collect();
            let mut times = vec![0; frame.len()];
            for stayed in &moved {
                stayed.iter().for_each(|&feature| times[feature] += 1);
                let cells: BTreeSet<Cell> = stayed.iter().copied().map(place).collect();
                cells.into_iter().for_each(|cell| *counts.entry(cell).or_default() += 1);
            }
            comparisons += moved.len();
            let is_fixed = |&feature: &usize| times[feature] as f32 >= MOSTLY * moved.len() as f32;
            seeds.extend((0..frame.len()).filter(is_fixed).filter(|_| moved.len() >= FEWEST_COMPARISONS).map(place));
        }
        // One frame's luck is no fixture.
        seeds.retain(|seed| counts[seed] as f32 >= MOSTLY / 2.0 * comparisons as f32);
        counts.retain(|_, count| *count as f32 >= SOMETIMES * comparisons as f32);
        let mut found = Vec::new();
        while let Some(cell) = seeds.pop() {
            if counts.remove(&cell).is_some() {
                found.push(cell);
                seeds.extend(around(cell).flat_map(around));
            }
        }
        Self::covering(found, cell)
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// The places of the features that are clear of the fixtures.
    pub fn clear<'a>(&'a self, features: &'a Features) -> impl Iterator<Item = usize> + Clone + 'a {
        let is_clear =
            |&feature: &usize| !self.cells.contains(&cell_of(&features.keypoints()[feature], [self.cell; 2]));
        (0..features.len()).filter(is_clear)
    }

    pub fn removed_from(&self, features: &Features) -> Features {
        features.only(&Vec::from_iter(self.clear(features)))
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn point(x: f32, y: f32, size: f32) -> Keypoint {
        Keypoint { x, y, size, angle: 0.0, camera: 0 }
    }

    /// Frames of a scene that pans by `pan` pixels in each, with whatever `fixed` puts in front of it.
    fn drive(pan: f32, fixed: impl Fn(usize) -> Vec<Keypoint>) -> Vec<Arc<Features>> {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut random = |most: f32| rng.random_range(0.0..most);
        let scene: Vec<Keypoint> = (0..1000).map(|_| point(random(2000.0), random(215.0), 2.0 + random(9.0))).collect();
        let frame = |at: usize| {
            let moved = scene.iter().map(|point| Keypoint { x: point.x - pan * at as f32, ..*point });
            let points: Vec<Keypoint> =
                moved.filter(|point| (0.0..320.0).contains(&point.x)).chain(fixed(at)).collect();
            Arc::new(Features::new(1, vec![0; points.len()], points).unwrap())
        };
        (0..60).map(frame).collect()
    }

    fn among(frames: &[Arc<Features>]) -> Fixtures {
        Fixtures::among(frames.len(), |at| Arc::clone(&frames[at]))
    }

    fn chassis(_: usize) -> Vec<Keypoint> {
        (0..40).map(|bolt| point(8.0 * bolt as f32, 232.0, 3.0)).collect()
    }

    #[test]
    fn a_chassis_is_removed_and_the_scene_is_kept() {
        let frames = drive(20.0, chassis);
        let scenery = among(&frames).removed_from(&frames[7]);
        assert_eq!(scenery.keypoints(), drive(20.0, |_| Vec::new())[7].keypoints());
    }

    #[test]
    fn the_changing_digits_of_a_clock_go_with_its_steady_ones() {
        let digit =
            |place: usize, value: usize| point(10.0 + 12.0 * place as f32, 230.0, 2.0 * 1.3_f32.powi(value as i32));
        let frames = drive(20.0, |at| vec![digit(0, 1), digit(1, 2), digit(2, at % 3), digit(3, at % 7)]);
        let fixtures = among(&frames);
        assert!(frames.iter().all(|frame| fixtures.clear(frame).count() == frame.len() - 4));
    }

    #[test]
    fn neither_a_moving_scene_nor_a_robot_that_stands_still_shows_any() {
        assert!(among(&drive(20.0, |_| Vec::new())).is_empty());
        assert!(among(&drive(0.0, chassis)).is_empty());
    }
}
