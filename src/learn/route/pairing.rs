//! Which features of two views may be the same thing. Geometry then sorts out which really are.

use crate::vision::matching::Queries;
use crate::vision::{Features, Keypoint};

/// A match must be this much nearer than the runner-up. It is lax, since other light makes all distances larger.
const RATIO: f64 = 0.9;
/// The camera stays upright, so a feature turns by less than this many degrees.
const MOST_TURN: f32 = 25.0;

/// One view's features, laid out to be paired with many others.
pub struct Pairer<'a> {
    points: &'a [Keypoint],
    queries: Queries,
}

impl<'a> Pairer<'a> {
    pub fn of(features: &'a Features) -> Self {
        Self { points: features.keypoints(), queries: Queries::new(features.width(), features.descriptors()) }
    }

    /// The places of its own features and of their mates among `descriptors`, whose `angle`s are given. No feature is
    /// in two pairs, and only the first camera's count.
    pub fn pairs(&self, descriptors: &[u8], angle: impl Fn(usize) -> f32) -> Vec<(usize, usize)> {
        let found = self.queries.two_nearest(descriptors).into_iter().zip(self.points).enumerate();
        let mut pairs = Vec::from_iter(found.filter_map(|(own, (neighbours, point))| {
            let mate = neighbours.distinctive(RATIO)?;
            let turned = (angle(mate.index) - point.angle).abs();
            (point.camera == 0 && turned.min(360.0 - turned) <= MOST_TURN).then_some((
                mate.index,
                mate.squared_distance,
                own,
            ))
        }));
        pairs.sort_unstable();
        pairs.dedup_by_key(|pair| pair.0);
        pairs.into_iter().map(|(mate, _, own)| (own, mate)).collect()
    }
}

/// Each pair has the place of the first feature, and then both keypoints.
pub type Pairs = Vec<(usize, Keypoint, Keypoint)>;

pub fn pairs_between(first: &Features, second: &Features) -> Pairs {
    let pairs = Pairer::of(first).pairs(second.descriptors(), |mate| second.keypoints()[mate].angle);
    pairs.into_iter().map(|(own, mate)| (own, first.keypoints()[own], second.keypoints()[mate])).collect()
}
