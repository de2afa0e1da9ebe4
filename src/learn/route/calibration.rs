//! Finds the lens from a drive: its own turns give the focal length, and the way that things stream past gives the
//! camera's tilt.

use rayon::prelude::*;

use super::lens::Lens;
use super::map::Pose;
use super::pairing::Pairs;
use super::parallax::{TURN_DOUBT, best_baseline, sightings};
use super::survey::{Drive, RANGING, SPACING};

/// Turns are compared over this many views, within which a late camera has caught up.
const CALIBRATION_SPAN: usize = 8;
/// The usual focal length counts as much as one turn of this many radians.
const USUAL_TURN: f32 = 0.2;
/// Tilts are tried coarsely and then finely: so many each way, so many degrees apart.
const TILT_SEARCHES: [(i8, f32); 2] = [(15, 3.0), (4, 0.5)];
/// The focal length is found from at most this many views.
const MOST_VIEWS: usize = 5000;
/// Lenses are compared on this many pairs of views that turn, and as many others.
const SAMPLE: usize = 16;

/// The middle shift of the matches, which needs no good lens. Where things repeat, false matches make it too small.
fn rough_turn(lens: &Lens, pairs: &Pairs, step: &Pose) -> f32 {
    let mut shifts = Vec::from_iter(pairs.iter().map(|(_, a, b)| lens.ray(a).bearing - lens.ray(b).bearing));
    shifts.sort_by(f32::total_cmp);
    if shifts.len() < CALIBRATION_SPAN { step.rotation.angle() } else { shifts[shifts.len() / 2] }
}

fn fitted_turn(lens: &Lens, pairs: &Pairs, step: &Pose) -> f32 {
    best_baseline(lens, &sightings([lens; 2], pairs), step, TURN_DOUBT).0.step.rotation.angle()
}

impl Drive<'_> {
    /// The lens that suits it best.
    pub fn calibrate(&self, centre: [f32; 2]) -> Lens {
        let neighbours: Vec<Pairs> = self.neighbours().take(MOST_VIEWS).collect();
        let mut lens = (0..3).fold(Lens::usual(centre), |lens, _| self.focused(lens, &neighbours, rough_turn));
        for (most, degrees) in TILT_SEARCHES {
            // The least change comes first, and wins a tie.
            let changes = (0..=most).flat_map(|at| [at, -at]).map(|at| (f32::from(at) * degrees).to_radians());
            lens =
                self.best_of(changes.map(|change| Lens { tilt: lens.tilt + change, ..lens }).collect()).unwrap_or(lens);
            lens = self.focused(lens, &neighbours, fitted_turn);
        }
        lens
    }

    fn focused(&self, lens: Lens, neighbours: &[Pairs], turn: fn(&Lens, &Pairs, &Pose) -> f32) -> Lens {
        let turns = neighbours
            .iter()
            .zip(&self.views)
            .map(|(pairs, (_, step))| (step.rotation.angle(), turn(&lens, pairs, step)));
        let (mut together, mut commanded) = (USUAL_TURN.powi(2), USUAL_TURN.powi(2));
        for span in Vec::from_iter(turns).windows(CALIBRATION_SPAN.min(neighbours.len()).max(1)) {
            let sums = span.iter().fold((0.0, 0.0), |sums, turn| (sums.0 + turn.0, sums.1 + turn.1));
            together += sums.0 * sums.1 / span.len() as f32;
            commanded += sums.0 * sums.0 / span.len() as f32;
        }
        Lens { focal_length: lens.focal_length * (together / commanded).clamp(0.5, 2.0), ..lens }
    }

    /// Of some `lenses`, the one with which most matches fit. The first wins a tie.
    fn best_of(&self, lenses: Vec<Lens>) -> Option<Lens> {
        // A tilted camera's picture rolls as the robot turns, and streams from off its middle as the robot drives.
        let turning = Vec::from_iter(
            (0..self.views.len()).filter(|&view| self.views[view].1.rotation.angle().abs() >= SPACING.1),
        );
        let spread = |views: Vec<usize>, apart: usize| {
            let stride = views.len().div_ceil(SAMPLE).max(1);
            views.into_iter().step_by(stride).map(move |first| first..first + apart)
        };
        let spans = spread(turning, 1).chain(spread(Vec::from_iter(0..self.views.len()), RANGING[1]));
        let sample = Vec::from_iter(spans.filter(|span| span.end < self.views.len()).map(|span| {
            let step = self.views[span.clone()].iter().fold(Pose::identity(), |so_far, (_, step)| so_far * step);
            (self.pairs(span.start, span.end), step)
        }));
        let support = |lens: Lens| {
            let each = sample
                .iter()
                .map(|(pairs, step)| best_baseline(&lens, &sightings([&lens; 2], pairs), step, TURN_DOUBT / 2.0).1);
            (each.sum::<f32>(), lens)
        };
        let supports: Vec<(f32, Lens)> = lenses.into_par_iter().map(support).collect();
        supports.into_iter().rev().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, lens)| lens)
    }
}
