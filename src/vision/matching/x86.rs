//! The tile product for AVX-512 with VNNI, and for AVX2.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::scan::{Columns, LANES, Packed, Products, ROWS, Reduction, search};

/// Vectors of queries, and references, that AVX2 multiplies together.
const PART: (usize, usize) = (4, 2);

/// VNNI multiplies unsigned bytes by signed ones, so the references are centred on zero.
#[target_feature(enable = "avx512f,avx512bw,avx512vl,avx512vnni")]
pub fn search_vnni<R: Reduction>(queries: &Packed<LANES>, references: &[u8]) -> Vec<R::Answer> {
    search::<R>(queries, references, 128, |lanes, rows| {
        let mut sums = [[_mm512_setzero_si512(); LANES / 16]; ROWS];
        for (lanes, rows) in lanes.iter().zip(rows) {
            // SAFETY: both types are 256 bytes of plain integers.
            let lanes = unsafe { transmute::<Columns<LANES>, [__m512i; LANES / 16]>(*lanes) };
            for (sums, row) in sums.iter_mut().zip(rows) {
                let row = _mm512_set1_epi32(i32::from_le_bytes(*row));
                for (sum, lane) in sums.iter_mut().zip(lanes) {
                    *sum = _mm512_dpbusd_epi32(*sum, lane, row);
                }
            }
        }
        // SAFETY: both types are `ROWS` times 256 bytes of plain integers.
        unsafe { transmute::<[[__m512i; LANES / 16]; ROWS], Products>(sums) }
    })
}

/// AVX2's product of bytes saturates, so the descriptors must have been widened.
#[target_feature(enable = "avx2")]
pub fn search_avx2<R: Reduction>(queries: &Packed<LANES>, references: &[u8]) -> Vec<R::Answer> {
    search::<R>(queries, references, 0, |lanes, rows| {
        let mut products = [[_mm256_setzero_si256(); LANES / 8]; ROWS];
        // A part of the tile at a time, so that its sums stay in the 16 registers.
        for first_lane in (0..LANES / 8).step_by(PART.0) {
            for first_row in (0..ROWS).step_by(PART.1) {
                let mut sums = [[_mm256_setzero_si256(); PART.0]; PART.1];
                for (lanes, rows) in lanes.iter().zip(rows) {
                    for (sums, row) in sums.iter_mut().zip(&rows[first_row..]) {
                        let row = _mm256_set1_epi32(i32::from_le_bytes(*row));
                        for (sum, lane) in sums.iter_mut().zip(&lanes.as_chunks::<8>().0[first_lane..]) {
                            *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(bytemuck::cast(*lane), row));
                        }
                    }
                }
                for (products, sums) in products[first_row..].iter_mut().zip(sums) {
                    products[first_lane..][..PART.0].copy_from_slice(&sums);
                }
            }
        }
        // SAFETY: both types are `ROWS` times 256 bytes of plain integers.
        unsafe { transmute::<[[__m256i; LANES / 8]; ROWS], Products>(products) }
    })
}
