//! From the layout of the whole picture straight to a velocity, by kernel ridge regression on some of the stored
//! layouts and by a forest, which err in different ways. It steers by the shape of the way ahead, so it works where no place is recalled.

use nalgebra::DMatrix;
use ndarray::{Array1, Array2, ArrayView2, Axis, aview1, concatenate, s};
use serde::{Deserialize, Serialize};

use super::super::atlas::quantile;
use super::shown::Shown;
use crate::core::Velocity;
use crate::forest::{Forest, Recipe};
use crate::vision::matching::squared_distance;
use crate::vision::{Extractor, Features, Layout};

/// The most layouts that are kept, and the most steps in each part of the split that are learned from.
const LANDMARKS: usize = 768;
const MOST_STEPS: usize = 8000;
const TURN_TREES: Recipe = Recipe { trees: 48, min_split: 30, seed: 0 };
const RIDGE: f64 = 0.5;
/// Keeps the equations sound where landmarks are equal.
const JITTER: f64 = 1e-3;
/// Mirrored driving teaches the other way round too, so it is used unless it makes the held-out error this much larger.
const MIRROR_COST: f64 = 1.1;
/// A reflex is kept only if its held-out error is under this share of a constant's.
const WORTHWHILE: f64 = 0.95;
/// A familiar layout is at most this many times as far from a landmark as nine in ten held-out ones are.
const REACH: f32 = 1.7;
/// Laps that were recorded twice to the pixel must not leave it no reach at all.
const LEAST_REACH: f32 = 0.1;
/// A view is a fork if the lesser of its expected turns to the left and right is this share of a typical turn.
const FORK: f64 = 0.33;

/// What is predicted: the axes of a velocity, and the size of its turn.
const OUTPUTS: usize = 7;
const TURN: usize = 5;
const TURN_SIZE: usize = 6;
const MIRROR: [f64; OUTPUTS] = [1.0, -1.0, 1.0, -1.0, 1.0, -1.0, 1.0];

fn output(velocity: Velocity, column: usize) -> f64 {
    velocity.axes().get(column).copied().unwrap_or(velocity.angular_z.abs())
}

fn layout_of(features: &Features) -> Option<&[u8]> {
    Some(features.other(Layout::KIND)?.descriptors()).filter(|layout| layout.len() == Layout.width())
}

/// Layouts and velocities, one in each row.
struct Examples(Array2<u8>, Array2<f64>);

impl Examples {
    /// As they were driven, and in a mirror.
    fn of(steps: &[Shown]) -> [Self; 2] {
        let sample = steps.iter().step_by(steps.len().div_ceil(MOST_STEPS).max(1));
        let (plain, velocities): (Vec<_>, Vec<_>) =
            sample.filter_map(|step| Some((layout_of(&step.features())?.to_vec(), step.motion.velocity))).unzip();
        let mirrored = plain.iter().map(|layout| Layout::mirrored(layout)).collect();
        [(plain, [1.0; OUTPUTS]), (mirrored, MIRROR)].map(|(layouts, signs): (Vec<Vec<u8>>, _)| {
            let layouts =
                Array2::from_shape_fn((velocities.len(), Layout.width()), |(row, column)| layouts[row][column]);
            Self(
                layouts,
                Array2::from_shape_fn((velocities.len(), OUTPUTS), |(row, at)| signs[at] * output(velocities[row], at)),
            )
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reflex {
    /// A layout in each row.
    landmarks: Vec<u8>,
    /// The mean squared distance between two stored layouts, which is the kernel's width.
    spread: f32,
    /// The velocity where no landmark is near, and what each adds to it.
    mean: [f64; OUTPUTS],
    weights: Vec<[f64; OUTPUTS]>,
    /// The greatest squared distance of a familiar layout from its nearest landmark, as a share of `spread`.
    reach: f32,
    typical_turn: f64,
    turns: Forest,
}

pub struct Response {
    pub velocity: Velocity,
    /// People went both left and right from views like this, and the velocity is of the likelier side.
    pub is_fork: bool,
    pub is_familiar: bool,
}

/// Of a least-squares fit: the kernel's products with itself, and with the velocities.
type Sums = (Array2<f64>, Array2<f64>);

impl Reflex {
    /// One that has not seen the `held` steps, and one that has seen all. `None` if layouts say nothing of the steering.
    pub fn learn([rest, held, between]: &[Vec<Shown>; 3]) -> Option<[Self; 2]> {
        let ([plain, mirrored], [test, mirrored_test]) = (Examples::of(rest), Examples::of(held));
        let both = concatenate![Axis(0), plain.0, mirrored.0];
        let stride = both.nrows().div_ceil(LANDMARKS).max(1);
        let landmarks = both.slice(s![..;stride, ..]);
        let spread = 2.0 * landmarks.mapv(f32::from).var_axis(Axis(0), 0.0).sum();
        let mean = concatenate![Axis(0), plain.1, mirrored.1].mean_axis(Axis(0)).filter(|_| spread > 1.0)?;
        let kernel = |layouts: ArrayView2<u8>| kernel(layouts, landmarks, spread);
        let sums = |Examples(layouts, velocities): &Examples| -> Sums {
            let likeness = kernel(layouts.view());
            (likeness.t().dot(&likeness), likeness.t().dot(&(velocities - &mean)))
        };
        let prior = RIDGE * kernel(landmarks) + JITTER * Array2::<f64>::eye(landmarks.nrows());
        let prior: Sums = (prior, Array2::zeros((landmarks.nrows(), OUTPUTS)));
        let with = |(a, b): &Sums, examples: &Examples| {
            let (c, d) = sums(examples);
            (c + a, d + b)
        };
        let test_likeness = kernel(test.0.view());
        let error = |weights: &Array2<f64>| (test_likeness.dot(weights) + &mean - &test.1).column(TURN).pow2().sum();

        let alone = with(&prior, &plain);
        let doubled = with(&alone, &mirrored);
        let (alone_weights, doubled_weights) = (solve(&alone)?, solve(&doubled)?);
        let mirrors = error(&doubled_weights) <= MIRROR_COST.powi(2) * error(&alone_weights);
        let (so_far, tested) = if mirrors { (doubled, doubled_weights) } else { (alone, alone_weights) };
        let by_constant = (&test.1.column(TURN) - plain.1.column(TURN).mean()?).pow2().sum();
        if error(&tested) >= WORTHWHILE.powi(2) * by_constant {
            return None;
        }
        let nearest = test_likeness.map_axis(Axis(1), |row| -row.fold(0.0, |most, &each| each.max(most)).ln() as f32);
        let reach = (REACH.powi(2) * quantile(nearest.into_iter(), 0.9)).clamp(LEAST_REACH, 1.0);
        let sizes = plain.1.column(TURN_SIZE);
        let typical_turn = sizes.pow2().sum() / sizes.sum().max(f64::MIN_POSITIVE);
        let [margin, mirrored_margin] = Examples::of(between);
        let sides = |plain, mirrored| [Some(plain), Some(mirrored).filter(|_| mirrors)].into_iter().flatten();
        let more = || sides(&test, &mirrored_test).chain(sides(&margin, &mirrored_margin));
        let all = solve(&more().fold(so_far, |sums, examples| with(&sums, examples)))?;
        let (tested_turns, all_turns) =
            (turns(sides(&plain, &mirrored)), turns(sides(&plain, &mirrored).chain(more())));
        Some([(tested, tested_turns), (all, all_turns)].map(|(weights, turns)| Self {
            turns,
            landmarks: landmarks.iter().copied().collect(),
            spread,
            reach,
            typical_turn,
            mean: std::array::from_fn(|axis| mean[axis]),
            weights: weights.rows().into_iter().map(|row| std::array::from_fn(|axis| row[axis])).collect(),
        }))
    }

    pub fn is_valid(&self) -> bool {
        let mut numbers = self.weights.iter().flatten().chain(&self.mean);
        self.spread > 0.0 && self.turns.is_valid(Layout.width()) && numbers.all(|&number| (number as f32).is_finite())
    }

    pub fn respond(&self, features: &Features) -> Option<Response> {
        let (layout, mut axes, mut nearest) = (layout_of(features)?, self.mean, f32::INFINITY);
        for (landmark, weights) in self.landmarks.chunks(layout.len()).zip(&self.weights) {
            let distance = squared_distance(layout, landmark) as f32 / self.spread;
            axes.iter_mut().zip(weights).for_each(|(axis, weight)| *axis += weight * f64::from((-distance).exp()));
            nearest = nearest.min(distance);
        }
        axes[TURN] = axes[TURN].midpoint(self.turns.predict(aview1(layout).insert_axis(Axis(0)))[0]);
        let is_fork = (axes[TURN_SIZE] - axes[TURN].abs()) / 2.0 > FORK * self.typical_turn;
        if is_fork {
            axes[TURN] = axes[TURN_SIZE].copysign(axes[TURN]);
        }
        let velocity = Velocity::from_axes(std::array::from_fn(|axis| axes[axis]));
        Some(Response { velocity, is_fork, is_familiar: nearest < self.reach })
    }
}

fn turns<'a>(examples: impl Iterator<Item = &'a Examples>) -> Forest {
    let rows =
        examples.flat_map(|Examples(layouts, velocities)| layouts.rows().into_iter().zip(velocities.column(TURN)));
    Forest::grow(
        &Vec::from_iter(rows.filter_map(|(layout, &turn)| Some((layout.to_slice()?, turn as f32)))),
        TURN_TREES,
    )
}

/// How like each landmark each layout is, from 0 to 1.
fn kernel(layouts: ArrayView2<u8>, landmarks: ArrayView2<u8>, spread: f32) -> Array2<f64> {
    // Centred, since single floats would lose the differences between long vectors.
    let centre = landmarks.mapv(f32::from).mean_axis(Axis(0)).unwrap_or_else(|| Array1::zeros(layouts.ncols()));
    let [layouts, landmarks] = [layouts.mapv(f32::from), landmarks.mapv(f32::from)].map(|rows| rows - &centre);
    let [own, other] = [&layouts, &landmarks].map(|rows| rows.pow2().sum_axis(Axis(1)));
    let distances = -2.0 * layouts.dot(&landmarks.t()) + own.insert_axis(Axis(1)) + other;
    distances.mapv(|distance| f64::from((-distance / spread).exp()))
}

fn solve((products, targets): &Sums) -> Option<Array2<f64>> {
    let matrix = |table: &Array2<f64>| DMatrix::from_row_iterator(table.nrows(), table.ncols(), table.iter().copied());
    let weights = matrix(products).cholesky()?.solve(&matrix(targets));
    Some(Array2::from_shape_fn(targets.dim(), |at| weights[at]))
}
