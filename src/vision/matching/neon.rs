//! The tile product for NEON, without the dot-product extension that a Raspberry Pi 4 lacks.

use std::arch::aarch64::*;

use super::scan::{self, LANES, Packed, ROWS, Reduction};

#[target_feature(enable = "neon")]
pub fn search<R: Reduction>(queries: &Packed<LANES>, references: &[u8]) -> Vec<R::Answer> {
    scan::search::<R>(queries, references, 0, |lanes, rows| {
        let mut products = [[0; LANES]; ROWS];
        for first in (0..LANES).step_by(4) {
            // Two partial sums for each of four queries.
            let mut sums = [[vdupq_n_u32(0); 2]; ROWS];
            for (lanes, rows) in lanes.iter().zip(rows) {
                // SAFETY: four queries of four bytes are the 16 bytes read.
                let four = unsafe { vld1q_u8(lanes[first..first + 4].as_ptr().cast()) };
                for ([low, high], row) in sums.iter_mut().zip(rows) {
                    let row = vreinterpretq_u8_u32(vdupq_n_u32(u32::from_le_bytes(*row)));
                    *low = vpadalq_u16(*low, vmull_u8(vget_low_u8(four), vget_low_u8(row)));
                    *high = vpadalq_u16(*high, vmull_high_u8(four, row));
                }
            }
            for (products, [low, high]) in products.iter_mut().zip(sums) {
                let whole = vreinterpretq_s32_u32(vpaddq_u32(low, high));
                // SAFETY: the slice holds the four numbers written.
                unsafe { vst1q_s32(products[first..first + 4].as_mut_ptr(), whole) };
            }
        }
        products
    })
}
