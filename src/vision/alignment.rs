//! How one view of a scene lies over another, for a camera that stays upright.

use super::matching::two_nearest;
use super::{Features, Keypoint};

/// Lowe's test: a match must be this much nearer than the runner-up.
const RATIO: f64 = 0.8;
/// How far a match may lie from where an alignment puts it, as a share of the picture's width.
const TOLERANCE: f32 = 0.025;
/// Alignments are proposed by pairs among this many matches.
const PROPOSERS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Alignment {
    /// How many matched features agree with it.
    pub matches: usize,
    /// Above 1, the scene looks larger than in the reference.
    pub scale: f64,
    /// How far the reference's middle has moved to the right, as a share of the picture's width.
    pub shift: f64,
}

type Match = (Keypoint, Keypoint);

/// `to = scale × from + offset`.
#[derive(Clone, Copy)]
struct Zoom {
    scale: f32,
    offset: [f32; 2],
}

impl Zoom {
    /// The least-squares fit. `None` if the points are too close together to show a scale.
    fn fitting(matches: &[Match], tolerance: f32) -> Option<Self> {
        let mean = |of: fn(&Match) -> f32| matches.iter().map(of).sum::<f32>() / matches.len() as f32;
        let (from, to) = ([mean(|m| m.0.x), mean(|m| m.0.y)], [mean(|m| m.1.x), mean(|m| m.1.y)]);
        let (mut spread, mut together) = (0.0, 0.0);
        for (a, b) in matches {
            spread += (a.x - from[0]).powi(2) + (a.y - from[1]).powi(2);
            together += (a.x - from[0]) * (b.x - to[0]) + (a.y - from[1]) * (b.y - to[1]);
        }
        let scale = together / spread;
        (spread > matches.len() as f32 * (2.0 * tolerance).powi(2) && scale > 0.1)
            .then(|| Self { scale, offset: [0, 1].map(|axis| to[axis] - scale * from[axis]) })
    }

    fn explains(self, (from, to): &Match, tolerance: f32) -> bool {
        (self.scale * from.x + self.offset[0] - to.x).hypot(self.scale * from.y + self.offset[1] - to.y) < tolerance
    }
}

/// The alignment that most matches agree with, in pictures `width` pixels across. Only the first
/// camera counts.
pub fn align(reference: &Features, view: &Features, width: f64) -> Option<Alignment> {
    let tolerance = TOLERANCE * width as f32;
    let matches: Vec<Match> = two_nearest(reference, view)
        .iter()
        .zip(reference.keypoints())
        .filter_map(|(neighbours, &from)| Some((from, view.keypoints()[neighbours.distinctive(RATIO)?.index])))
        .filter(|(from, _)| from.camera == 0)
        .collect();
    let proposers = &matches[..matches.len().min(PROPOSERS)];
    let pairs = proposers.iter().enumerate().flat_map(|(index, a)| proposers[..index].iter().map(move |b| [*a, *b]));
    let best = pairs
        .filter_map(|pair| Zoom::fitting(&pair, tolerance))
        .max_by_key(|zoom| matches.iter().filter(|found| zoom.explains(found, tolerance)).count())?;
    let agreeing: Vec<Match> = matches.into_iter().filter(|found| best.explains(found, tolerance)).collect();
    let Zoom { scale, offset } = Zoom::fitting(&agreeing, tolerance)?;
    let shift = (f64::from(scale) - 1.0) / 2.0 + f64::from(offset[0]) / width;
    Some(Alignment { matches: agreeing.len(), scale: scale.into(), shift })
}
