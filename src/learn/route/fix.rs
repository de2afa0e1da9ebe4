//! Where a view was taken from, given its matches with landmarks. Matches count only if they agree on one pose.

use nalgebra::{Matrix2, Matrix2x4, Matrix3, Matrix4, Vector2, Vector3, Vector4};

use super::lens::Ray;
use super::map::{Landmark, Pose};
use super::parallax::{MOST_NOD, USUAL_NEARNESS, densest};
use crate::core::{direction, wrapped};

/// Fewer features than this may agree by chance.
pub const FEWEST_AGREEING: usize = 5;
/// So may more, somewhere in a wide search. Beyond this many standard deviations from the prior, a pose needs more.
const EXPECTED_DEVIATIONS: f32 = 2.0;
/// The search for a first guess tries this many places, out to this many standard deviations.
const TRIED_PLACES: usize = 40;
const TRIED_REACH: f32 = 2.5;
/// The best few of those are refined.
const GUESSES: usize = 4;
/// A match agrees if it is out by less than this many standard deviations.
const TOLERANCE: f32 = 2.5;
/// Errors in the lens and in the landmarks are shared, so more matches than this add no certainty.
const INDEPENDENT_MATCHES: f32 = 8.0;
/// The share by which a landmark's nearness may be out, however well it was measured.
const RANGING_ERROR: f32 = 0.1;
/// A prior that is within this many metres needs no search, if so many features, and this share of those that have a
/// match, then agree with it.
const TRACKING: (f32, usize, f32) = (0.12, 40, 0.5);
const REFINEMENTS: i32 = 5;

/// An x, a y and a heading, and how much further down than usual the camera looks.
type Stance = Vector4<f32>;

/// A pose, with the covariance of its x, y and heading.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub pose: Pose,
    pub spread: Matrix3<f32>,
}

impl Estimate {
    /// With these standard deviations.
    pub fn near(pose: Pose, metres: f32, radians: f32) -> Self {
        Self { pose, spread: Matrix3::from_diagonal(&Vector3::new(metres, metres, radians).map(|each| each * each)) }
    }

    /// The standard deviation of its place, along the axis where that is largest or a little more.
    pub fn metres(&self) -> f32 {
        (self.spread.m11 + self.spread.m22).sqrt()
    }

    /// The square of how many standard deviations away another pose lies.
    pub fn squared_deviations(&self, other: &Pose) -> f32 {
        let offset = self.offset(other);
        self.spread.try_inverse().map_or(f32::MAX, |known| offset.dot(&(known * offset)))
    }

    /// How far another pose lies from it.
    fn offset(&self, other: &Pose) -> Vector3<f32> {
        (other.translation.vector - self.pose.translation.vector).push(self.pose.rotation.angle_to(&other.rotation))
    }
}

/// A feature of the view, and the landmark that it may be.
pub struct Match {
    pub feature: usize,
    seen: Ray,
    landmark: Landmark,
    /// Where the landmark was seen from, and its direction from there.
    origin: Vector2<f32>,
    direction: Vector2<f32>,
}

impl Match {
    pub fn new(feature: usize, seen: Ray, landmark: Landmark, station: &Pose) -> Self {
        Self {
            feature,
            seen,
            landmark,
            origin: station.translation.vector,
            direction: station * landmark.ray.vector().xy(),
        }
    }

    /// Whether it lies about as high in both views, as it must from anywhere near the station.
    pub fn is_level(&self) -> bool {
        (self.seen.slope - self.landmark.ray.slope).abs() < MOST_NOD + 0.3 * self.seen.slope.abs()
    }

    /// From a place to the landmark, in units of its distance from its station.
    fn line_from(&self, place: Vector2<f32>) -> Vector2<f32> {
        self.direction - self.landmark.nearness * (place - self.origin)
    }

    /// The heading and the nod that it gives for a place.
    fn vote(&self, place: Vector2<f32>) -> (f32, f32) {
        let line = self.line_from(place);
        (direction(line.x, line.y) - self.seen.bearing, self.seen.slope - self.landmark.ray.slope / line.norm())
    }

    /// How far it lies from where a stance expects it, the derivative of that expectation, and the inverse of its
    /// covariance. The place may be out by `slack`.
    fn misfit(&self, stance: &Stance, noise: f32, slack: f32) -> Option<(Vector2<f32>, Matrix2x4<f32>, Matrix2<f32>)> {
        let (place, Landmark { ray, nearness, doubt, .. }) = (stance.xy(), self.landmark);
        let ((heading, nod), line) = (self.vote(place), self.line_from(place));
        let (error, slope) =
            (Vector2::new(wrapped(stance.z - heading) as f32, nod - stance.w), ray.slope / line.norm());
        let by_line = Matrix2::new(-line.y, line.x, -slope * line.x, -slope * line.y) / line.norm_squared();
        let by_place = -nearness * by_line;
        let by_nearness = by_line * (self.origin - place) * doubt.hypot(RANGING_ERROR * nearness);
        let spread = Matrix2::identity() * noise.powi(2)
            + by_nearness * by_nearness.transpose()
            + by_place * by_place.transpose() * slack.powi(2);
        let slopes = Matrix2x4::from_columns(&[
            by_place.column(0).into(),
            by_place.column(1).into(),
            -Vector2::x(),
            Vector2::y(),
        ]);
        // From over twice as near or as far, a feature would not be recognised.
        spread.try_inverse().filter(|_| (0.4..2.5).contains(&line.norm())).map(|weight| (error, slopes, weight))
    }
}

pub struct Fix {
    pub estimate: Estimate,
    /// The view's features that agree with it.
    pub agreeing: Vec<usize>,
}

/// The pose near `prior` that most matches agree on, weighed against that prior, unless chance could have
/// given it. `noise` is the lens's.
pub fn fix(prior: &Estimate, matches: &[Match], noise: f32) -> Option<Fix> {
    let slack = TRIED_REACH * prior.metres() / (TRIED_PLACES as f32).sqrt();
    let best_of = |places: usize| {
        let guesses = first_guesses(prior, matches, noise, slack, places)?;
        let fixes = guesses.into_iter().take(GUESSES).filter_map(|guess| refined(prior, guess, matches, noise, slack));
        fixes.max_by(|a, b| a.merit(prior).total_cmp(&b.merit(prior)))
    };
    let mut matched = Vec::from_iter(matches.iter().map(|found| found.feature));
    matched.sort_unstable();
    matched.dedup();
    let enough = TRACKING.1.max((TRACKING.2 * matched.len() as f32) as usize);
    let tracked = (prior.metres() <= TRACKING.0 && matched.len() >= enough).then(|| best_of(1)).flatten();
    tracked
        .filter(|fix| fix.agreeing.len() >= enough)
        .or_else(|| best_of(TRIED_PLACES))
        .filter(|fix| fix.is_beyond_chance(prior))
}

impl Fix {
    fn is_beyond_chance(&self, prior: &Estimate) -> bool {
        self.agreeing.len() >= FEWEST_AGREEING
            && self.merit(prior) >= FEWEST_AGREEING as f32 - EXPECTED_DEVIATIONS.powi(2) / 2.0
    }

    fn merit(&self, prior: &Estimate) -> f32 {
        self.agreeing.len() as f32 - prior.squared_deviations(&self.estimate.pose) / 2.0
    }
}

fn refined(prior: &Estimate, mut stance: Stance, matches: &[Match], noise: f32, slack: f32) -> Option<Fix> {
    let mut known = prior.spread.try_inverse()?.fixed_resize::<4, 4>(0.0);
    known.m44 = (MOST_NOD / 2.0).powi(-2);
    let pose = |stance: &Stance| Pose::new(stance.xy(), stance.z);
    let mut fix = None;
    for round in 0..REFINEMENTS {
        let (noise, slack) = (noise * (1.0 + 0.5_f32.powi(round)), slack * 0.4_f32.powi(round));
        let (mut information, mut pull, mut agreeing) = (Matrix4::zeros(), Vector4::zeros(), Vec::new());
        for (found, (error, slopes, weight)) in
            matches.iter().filter_map(|found| Some((found, found.misfit(&stance, noise, slack)?)))
        {
            let misfit = error.dot(&(weight * error)) / TOLERANCE.powi(2);
            if misfit < 1.0 {
                let weighed = slopes.transpose() * weight * (1.0 - misfit);
                (information, pull) = (information + weighed * slopes, pull + weighed * error);
                agreeing.push(found.feature);
            }
        }
        let share = (INDEPENDENT_MATCHES / agreeing.len() as f32).min(1.0);
        let spread = (known + share * information).try_inverse()?;
        stance += spread * (share * pull - known * prior.offset(&pose(&stance)).push(stance.w));
        agreeing.sort_unstable();
        agreeing.dedup();
        fix = Some(Fix { estimate: Estimate { pose: pose(&stance), spread: spread.fixed_resize(0.0) }, agreeing });
    }
    fix.filter(|fix| fix.estimate.spread.iter().chain(&stance).all(|number| number.is_finite()))
}

/// At each of so many places, from the prior's own outwards, the matches vote for a heading and a nod, and the largest votes come first.
fn first_guesses(prior: &Estimate, matches: &[Match], noise: f32, slack: f32, places: usize) -> Option<Vec<Stance>> {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    let (shape, heading) = (prior.spread.fixed_view::<2, 2>(0, 0).cholesky()?.l(), prior.pose.rotation.angle());
    let width = 2.0 * TOLERANCE * noise + slack * USUAL_NEARNESS;
    let poll = |at: usize| {
        let out = TRIED_REACH * (at as f32 / TRIED_PLACES as f32).sqrt();
        let place =
            prior.pose.translation.vector + shape * (Pose::rotation(at as f32 * GOLDEN_ANGLE) * Vector2::x() * out);
        let votes =
            matches.iter().map(|found| found.vote(place)).map(|(way, nod)| (wrapped(way - heading) as f32, nod));
        let is_possible = |(turn, nod): &(f32, f32)| {
            turn.abs() < width + 4.0 * prior.spread.m33.sqrt() && nod.abs() < width + MOST_NOD
        };
        let mut votes = Vec::from_iter(votes.filter(is_possible));
        let crowd = densest(&mut votes, |(turn, _)| *turn, width);
        let turn = crowd.get(crowd.len() / 2)?.0;
        let crowd = densest(crowd, |(_, nod)| *nod, width);
        Some((crowd.len() as f32 - out * out / 2.0, place.push(heading + turn).push(crowd.get(crowd.len() / 2)?.1)))
    };
    let mut polls = Vec::from_iter((0..places).filter_map(poll));
    polls.sort_by(|a, b| b.0.total_cmp(&a.0));
    Some(polls.into_iter().map(|(_, stance)| stance).collect())
}
