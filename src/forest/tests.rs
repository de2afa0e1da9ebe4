use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::tree::Node;
use super::*;
use crate::core::simd::Level;
use crate::vision::Features;

fn random_rows(count: usize, width: usize, top: u8, seed: u64) -> Vec<u8> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    (0..count * width).map(|_| rng.random_range(0..=top)).collect()
}

fn grow(level: Level, rows: &[u8], width: usize, targets: &[f32], recipe: Recipe) -> Forest {
    let labelled = rows.chunks(width).zip(targets.iter().copied());
    (0..recipe.trees).map(|index| Tree::grow_at(level, labelled.clone(), recipe, index)).collect()
}

fn predict(forest: &Forest, rows: &[u8], width: usize) -> Vec<f64> {
    forest.predict(Features::from_rows(width, rows.to_vec()).matrix()).to_vec()
}

/// As it would be read from a file.
fn with_root(root: Node) -> postcard::Result<Tree> {
    postcard::from_bytes(&postcard::to_stdvec(&vec![root, Node::leaf(0.0), Node::leaf(1.0)])?)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn every_kernel_grows_the_same_valid_trees(
        targets in prop::collection::vec(prop_oneof![20 => -100f32..100.0, 1 => prop::num::f32::ANY], 0..1600),
        width in 1usize..200,
        top in prop::sample::select(vec![0u8, 1, 9, 255]),
        min_split in 0usize..9,
        seed: u64,
    ) {
        let rows = random_rows(targets.len(), width, top, seed);
        let recipe = Recipe { trees: 2, min_split, seed };
        let plain = grow(Level::Plain, &rows, width, &targets, recipe);
        prop_assert!(plain.is_valid(width));
        for level in Level::supported() {
            prop_assert_eq!(&grow(level, &rows, width, &targets, recipe), &plain);
        }
    }

    #[test]
    fn a_fully_grown_tree_returns_the_target_of_each_of_its_rows(
        targets in prop::collection::vec(-100f32..100.0, 1..600),
        width in 8usize..200,
        seed: u64,
    ) {
        let rows = random_rows(targets.len(), width, 255, seed);
        let forest = grow(Level::detect(), &rows, width, &targets, Recipe { trees: 1, min_split: 2, seed });
        prop_assert_eq!(predict(&forest, &rows, width), targets.into_iter().map(f64::from).collect::<Vec<_>>());
    }

    #[test]
    fn the_one_column_that_explains_the_targets_is_tested_first(width in 1usize..200, column: usize, seed: u64) {
        let rows = random_rows(600, width, 1, seed);
        let targets: Vec<f32> = rows.chunks(width).map(|row| row[column % width].into()).collect();
        let forest = grow(Level::detect(), &rows, width, &targets, Recipe { trees: 1, min_split: 2, seed });
        prop_assert_eq!(forest.trees(), [with_root(Node::test(column % width, 1, 1)).unwrap()]);
    }
}

#[test]
fn a_forest_predicts_rows_that_it_has_not_seen() {
    let truth = |row: &[u8]| f32::from(row[3]) - f32::from(row[70]);
    let (rows, unseen) = (random_rows(3000, 72, 255, 1), random_rows(500, 72, 255, 2));
    let targets: Vec<f32> = rows.chunks(72).map(truth).collect();
    let forest = grow(Level::detect(), &rows, 72, &targets, Recipe { trees: 10, min_split: 5, seed: 0 });
    let predictions = predict(&forest, &unseen, 72);
    let errors = unseen.chunks(72).zip(predictions).map(|(row, predicted)| (predicted - f64::from(truth(row))).abs());
    // Predicting the mean would err by 85.
    assert!(errors.sum::<f64>() / 500.0 < 8.0);
}

#[test]
fn a_row_reaches_the_same_leaf_alone_or_among_thousands() {
    let rows = random_rows(5003, 8, 255, 0);
    let targets: Vec<f32> = (0..5003u16).map(f32::from).collect();
    let forest = grow(Level::detect(), &rows, 8, &targets, Recipe { trees: 1, min_split: 2, seed: 0 });
    let alone: Vec<f64> = rows.chunks(8).flat_map(|row| predict(&forest, row, 8)).collect();
    assert_eq!(alone, targets.into_iter().map(f64::from).collect::<Vec<_>>());
    assert_eq!(predict(&forest, &rows, 8), alone);
}

#[test]
fn one_odd_row_among_thousands_is_still_found() {
    let rows = random_rows(5000, 8, 255, 0);
    for odd in 0..10 {
        let targets: Vec<f32> = (0..5000).map(|row| f32::from(row == odd)).collect();
        let forest = grow(Level::detect(), &rows, 8, &targets, Recipe { trees: 1, min_split: 2, seed: 0 });
        assert_eq!(predict(&forest, &rows[..80], 8), targets[..10].iter().copied().map(f64::from).collect::<Vec<_>>());
    }
}

#[test]
fn threads_do_not_change_a_forest_and_its_trees_differ() {
    let frames: Vec<_> = (0..40).map(|seed| Arc::new(Features::from_rows(16, random_rows(9, 16, 255, seed)))).collect();
    let targets = (0..40).map(|frame| (frame % 4 > 0).then_some(frame as f32)).collect();
    let jobs = [Job { frames: &frames, targets, recipe: Recipe { trees: 4, min_split: 3, seed: 7 } }];
    let on = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| Threads.grow(&jobs).unwrap())
    };
    let forests = on(1);
    assert_eq!(forests, on(3));
    assert_ne!(forests[0].trees()[0], forests[0].trees()[1]);
}

#[test]
fn a_tree_that_could_loop_or_read_past_its_row_is_invalid() {
    let sound = with_root(Node::test(3, 9, 1)).unwrap();
    assert!(sound.is_valid(4) && !sound.is_valid(3));
    assert_eq!(postcard::from_bytes(&postcard::to_stdvec(&sound).unwrap()), Ok(sound));
    for root in [Node::test(3, 9, 0), Node::test(3, 9, 2), Node::leaf(f32::NAN)] {
        assert!(with_root(root).is_err(), "{root:?}");
    }
    assert!(Tree::try_from(Vec::new()).is_err());
}
