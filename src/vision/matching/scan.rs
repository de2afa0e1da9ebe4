//! The search around the kernels: packing, tiling, and keeping each query's best.
//! Each query has a vector lane to itself, so nothing is ever summed or compared across lanes.

use std::array::from_fn;

use super::neighbours::{Neighbour, Neighbours};

/// Queries in a tile.
pub const LANES: usize = 64;
/// References in a tile. With AVX-512 a tile fills 24 of the 32 registers.
pub const ROWS: usize = 6;
/// References are packed this many at a time, to stay in cache while every query passes over them.
const BLOCK: usize = 100 * ROWS;

/// A few columns of each of `N` descriptors.
pub type Columns<const N: usize> = [[u8; 4]; N];
pub type Products = [[i32; LANES]; ROWS];

/// Descriptors in groups of `N`, with each group's columns interleaved a few at a time, and padded with zeros.
pub struct Packed<const N: usize> {
    width: usize,
    /// Four bytes hold two 16-bit columns, and not four.
    is_widened: bool,
    columns: Vec<Columns<N>>,
    /// For each descriptor, before the offset.
    sums: Vec<i32>,
    squared_norms: Vec<i32>,
}

impl<const N: usize> Packed<N> {
    /// `offset` is taken from each byte, wrapping round.
    #[inline(always)]
    pub fn new(width: usize, descriptors: &[u8], offset: u8, is_widened: bool) -> Self {
        let rows = descriptors.chunks_exact(width);
        let mut widened = vec![[0; 2]; if is_widened { width } else { 0 }];
        let quads = (width << u8::from(is_widened)).div_ceil(4);
        let mut columns = vec![[[0; 4]; N]; rows.len().div_ceil(N) * quads];
        let (mut sums, mut squared_norms) = (Vec::with_capacity(rows.len()), Vec::with_capacity(rows.len()));
        for (index, row) in rows.enumerate() {
            // A plain loop, which is inlined and so vectorised with the caller's instructions.
            let (mut sum, mut squared_norm) = (0, 0);
            for &byte in row {
                sum += i32::from(byte);
                squared_norm += i32::from(byte) * i32::from(byte);
            }
            sums.push(sum);
            squared_norms.push(squared_norm);
            widened.iter_mut().zip(row).for_each(|(wide, &byte)| *wide = u16::from(byte).to_le_bytes());
            let (whole, rest) = if is_widened { widened.as_flattened() } else { row }.as_chunks::<4>();
            let last = (!rest.is_empty()).then(|| from_fn(|column| rest.get(column).copied().unwrap_or(0)));
            for (packed, quad) in columns[index / N * quads..].iter_mut().zip(whole.iter().copied().chain(last)) {
                packed[index % N] = quad.map(|byte| byte.wrapping_sub(offset));
            }
        }
        Self { width, is_widened, columns, sums, squared_norms }
    }

    fn groups(&self) -> impl Iterator<Item = &[Columns<N>]> {
        self.columns.chunks_exact((self.width << u8::from(self.is_widened)).div_ceil(4))
    }
}

/// What is kept for each of `LANES` queries. A score is a squared distance less a constant of the query.
pub trait Reduction: Clone {
    type Answer;
    const EMPTY: Self;

    fn offer(&mut self, reference: u32, scores: &[i32; LANES]);
    fn answer(&self, lane: usize, constant: i32) -> Self::Answer;
}

#[derive(Clone)]
pub struct Nearest([i32; LANES]);

impl Reduction for Nearest {
    type Answer = u32;
    const EMPTY: Self = Self([i32::MAX; LANES]);

    #[inline(always)]
    fn offer(&mut self, _: u32, scores: &[i32; LANES]) {
        for (best, &score) in self.0.iter_mut().zip(scores) {
            *best = score.min(*best);
        }
    }

    fn answer(&self, lane: usize, constant: i32) -> u32 {
        if self.0[lane] == i32::MAX { u32::MAX } else { (self.0[lane] + constant) as u32 }
    }
}

#[derive(Clone)]
pub struct TwoNearest {
    scores: [[i32; LANES]; 2],
    references: [[u32; LANES]; 2],
}

impl Reduction for TwoNearest {
    type Answer = Neighbours;
    const EMPTY: Self = Self { scores: [[i32::MAX; LANES]; 2], references: [[0; LANES]; 2] };

    #[inline(always)]
    fn offer(&mut self, reference: u32, scores: &[i32; LANES]) {
        let ([best, second], [best_at, second_at]) = (&mut self.scores, &mut self.references);
        // After the first few hundred references, hardly any improves on a query's second.
        if !scores.iter().zip(&*second).fold(false, |any, (score, second)| any | (score < second)) {
            return;
        }
        for (lane, &score) in scores.iter().enumerate() {
            let (displaced, displaced_at) =
                if score < best[lane] { (best[lane], best_at[lane]) } else { (score, reference) };
            second_at[lane] = if score < second[lane] { displaced_at } else { second_at[lane] };
            second[lane] = second[lane].min(displaced);
            best_at[lane] = if score < best[lane] { reference } else { best_at[lane] };
            best[lane] = best[lane].min(score);
        }
    }

    fn answer(&self, lane: usize, constant: i32) -> Neighbours {
        let [nearest, second] = from_fn(|rank| {
            let (score, index) = (self.scores[rank][lane], self.references[rank][lane] as usize);
            (score != i32::MAX).then(|| Neighbour { index, squared_distance: (score + constant) as u32 })
        });
        Neighbours { nearest, second }
    }
}

/// `products` gives q·(r − `offset`) for a tile. This is inlined so that it compiles to its caller's instructions.
#[inline(always)]
pub fn search<R: Reduction>(
    queries: &Packed<LANES>,
    references: &[u8],
    offset: u8,
    products: impl Fn(&[Columns<LANES>], &[Columns<ROWS>]) -> Products,
) -> Vec<R::Answer> {
    let mut kept = vec![R::EMPTY; queries.sums.len().div_ceil(LANES)];
    for (block, descriptors) in references.chunks(BLOCK * queries.width).enumerate() {
        let packed = Packed::<ROWS>::new(queries.width, descriptors, offset, queries.is_widened);
        for (lanes, kept) in queries.groups().zip(&mut kept) {
            let mut reference = (block * BLOCK) as u32;
            for (rows, squared_norms) in packed.groups().zip(packed.squared_norms.chunks(ROWS)) {
                for (scores, squared_norm) in products(lanes, rows).iter_mut().zip(squared_norms) {
                    for score in scores.iter_mut() {
                        *score = squared_norm - 2 * *score;
                    }
                    kept.offer(reference, scores);
                    reference += 1;
                }
            }
        }
    }
    let constants =
        queries.squared_norms.iter().zip(&queries.sums).map(|(norm, sum)| norm - 2 * i32::from(offset) * sum);
    constants.enumerate().map(|(query, constant)| kept[query / LANES].answer(query % LANES, constant)).collect()
}

/// The twin of the vector kernels.
pub fn plain_products(lanes: &[Columns<LANES>], rows: &[Columns<ROWS>]) -> Products {
    let mut products = [[0; LANES]; ROWS];
    for (lanes, rows) in lanes.iter().zip(rows) {
        for (products, row) in products.iter_mut().zip(rows) {
            for (product, lane) in products.iter_mut().zip(lanes) {
                *product += lane.iter().zip(row).map(|(&q, &r)| i32::from(q) * i32::from(r)).sum::<i32>();
            }
        }
    }
    products
}
