//! Exact nearest-neighbour search among descriptors, by Euclidean distance on their bytes.
//! A squared distance is |q|² + |r|² − 2 q·r, so the work is a product of integer matrices, done in tiles.

mod neighbours;
#[cfg(target_arch = "aarch64")]
mod neon;
mod scan;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use neighbours::{Neighbour, Neighbours};
use scan::{LANES, Nearest, Packed, Reduction, TwoNearest};

use super::Features;
use crate::core::simd::Level;

/// The widest descriptor whose squared distances the kernels can hold.
pub const MAX_WIDTH: usize = 4096;

/// For each of `queries`, its two nearest among `references`, which have the same width.
pub fn two_nearest(queries: &Features, references: &Features) -> Vec<Neighbours> {
    assert_eq!(queries.width(), references.width(), "only features of one kind can be matched");
    Queries::new(queries.width(), queries.descriptors()).two_nearest(references.descriptors())
}

/// The descriptor of `features` nearest to a single query.
pub fn nearest(query: &[u8], features: &Features) -> Option<Neighbour> {
    let all = features.rows().enumerate();
    all.map(|(index, row)| Neighbour { index, squared_distance: squared_distance(query, row) })
        .min_by_key(|neighbour| neighbour.squared_distance)
}

#[inline(always)]
pub fn squared_distance(a: &[u8], b: &[u8]) -> u32 {
    a.iter().zip(b).map(|(&a, &b)| u32::from(a.abs_diff(b)).pow(2)).sum()
}

/// Descriptors laid out once for many searches.
pub struct Queries {
    level: Level,
    packed: Packed<LANES>,
}

impl Queries {
    /// `descriptors` holds rows of `width` bytes, as do the references of every search.
    pub fn new(width: usize, descriptors: &[u8]) -> Self {
        Self::at_level(Level::detect(), width, descriptors)
    }

    fn at_level(level: Level, width: usize, descriptors: &[u8]) -> Self {
        assert!(level.is_supported() && (1..=MAX_WIDTH).contains(&width));
        #[cfg(target_arch = "x86_64")]
        let level = if level == Level::Avx512 && !is_x86_feature_detected!("avx512vnni") { Level::Avx2 } else { level };
        Self { level, packed: Packed::new(width, descriptors, 0, level == Level::Avx2) }
    }

    /// Each query's squared distance to its nearest reference, or `u32::MAX` if there is none.
    pub fn nearest_distances(&self, references: &[u8]) -> Vec<u32> {
        self.search::<Nearest>(references)
    }

    pub fn two_nearest(&self, references: &[u8]) -> Vec<Neighbours> {
        self.search::<TwoNearest>(references)
    }

    fn search<R: Reduction>(&self, references: &[u8]) -> Vec<R::Answer> {
        match self.level {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => {
                // SAFETY: the level and VNNI were checked on construction.
                unsafe { x86::search_vnni::<R>(&self.packed, references) }
            }
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => {
                // SAFETY: the level was checked on construction.
                unsafe { x86::search_avx2::<R>(&self.packed, references) }
            }
            #[cfg(target_arch = "aarch64")]
            Level::Neon => {
                // SAFETY: the level was checked on construction.
                unsafe { neon::search::<R>(&self.packed, references) }
            }
            _ => scan::search::<R>(&self.packed, references, 0, scan::plain_products),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn by_sorting(query: &[u8], references: &[u8]) -> Neighbours {
        let rows = references.chunks_exact(query.len()).enumerate();
        let mut all: Vec<_> =
            rows.map(|(index, row)| Neighbour { index, squared_distance: squared_distance(query, row) }).collect();
        all.sort_by_key(|neighbour| neighbour.squared_distance);
        Neighbours { nearest: all.first().copied(), second: all.get(1).copied() }
    }

    #[test]
    fn every_level_agrees_with_sorting_all_the_distances() {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        for case in 0..120 {
            let width = [1, 3, 8, 128, 144, 363][case % 6];
            let counts = [rng.random_range(0..150), [0, 1, 2, 7, 50, 211, 700][case % 7]];
            // Bytes at the two extremes give ties, and the largest sums.
            let extreme = rng.random_bool(0.4);
            let [queries, references] = counts.map(|count| -> Vec<u8> {
                (0..count * width).map(|_| if extreme { 255 * rng.random_range(0..2) } else { rng.random() }).collect()
            });
            let expected: Vec<_> = queries.chunks_exact(width).map(|query| by_sorting(query, &references)).collect();
            let distances: Vec<_> =
                expected.iter().map(|found| found.nearest.map_or(u32::MAX, |near| near.squared_distance)).collect();
            for level in Level::supported() {
                let packed = Queries::at_level(level, width, &queries);
                assert_eq!(packed.two_nearest(&references), expected, "{level}, case {case}");
                assert_eq!(packed.nearest_distances(&references), distances, "{level}, case {case}");
            }
        }
    }

    #[test]
    fn the_widest_and_furthest_descriptors_do_not_overflow() {
        for level in Level::supported() {
            for (query, reference) in [(0, 255), (255, 0)] {
                let found = Queries::at_level(level, MAX_WIDTH, &[query; MAX_WIDTH]);
                assert_eq!(found.nearest_distances(&[reference; MAX_WIDTH]), [255 * 255 * MAX_WIDTH as u32]);
            }
        }
    }

    #[test]
    fn a_match_is_distinctive_only_well_ahead_of_the_next() {
        let found = two_nearest(&Features::from_rows(1, vec![12, 55]), &Features::from_rows(1, vec![100, 10]));
        assert_eq!(found[0].distinctive(0.8), Some(Neighbour { index: 1, squared_distance: 4 }));
        assert_eq!(found[1].distinctive(0.8), None);
    }
}
