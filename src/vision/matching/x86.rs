//! The tile product for AVX-512 with VNNI, and for AVX2.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::scan::{Columns, LANES, Packed, Products, ROWS, Reduction, search};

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

/// AVX2's product of bytes saturates, so even and odd columns are widened and multiplied as 16-bit numbers. Sixteen
/// queries go at a time, so that their sums stay in twelve registers.
#[target_feature(enable = "avx2")]
pub fn search_avx2<R: Reduction>(queries: &Packed<LANES>, references: &[u8]) -> Vec<R::Answer> {
    let mut widened: Vec<[[i32; ROWS]; 2]> = Vec::new();
    search::<R>(queries, references, 0, |lanes, rows| {
        widened.resize(rows.len(), Default::default());
        for ([even, odd], rows) in widened.iter_mut().zip(rows) {
            for (row, bytes) in rows.iter().map(|bytes| i32::from_le_bytes(*bytes)).enumerate() {
                (even[row], odd[row]) = (bytes & 0x00FF_00FF, bytes >> 8 & 0x00FF_00FF);
            }
        }
        let mut products = [[_mm256_setzero_si256(); LANES / 8]; ROWS];
        for first in (0..LANES / 8).step_by(2) {
            let mut sums = [[_mm256_setzero_si256(); 2]; ROWS];
            for (lanes, [even, odd]) in lanes.iter().zip(&widened) {
                // SAFETY: both types are 256 bytes of plain integers.
                let lanes = unsafe { transmute::<Columns<LANES>, [__m256i; LANES / 8]>(*lanes) };
                let mut add = |lanes: [__m256i; 2], rows: &[i32; ROWS]| {
                    for (sums, &row) in sums.iter_mut().zip(rows) {
                        for (sum, lane) in sums.iter_mut().zip(lanes) {
                            *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(lane, _mm256_set1_epi32(row)));
                        }
                    }
                };
                let [left, right, low] = [lanes[first], lanes[first + 1], _mm256_set1_epi16(0xFF)];
                add([_mm256_and_si256(left, low), _mm256_and_si256(right, low)], even);
                add([_mm256_srli_epi16::<8>(left), _mm256_srli_epi16::<8>(right)], odd);
            }
            products
                .iter_mut()
                .zip(sums)
                .for_each(|(products, sums)| products[first..first + 2].copy_from_slice(&sums));
        }
        // SAFETY: both types are `ROWS` times 256 bytes of plain integers.
        unsafe { transmute::<[[__m256i; LANES / 8]; ROWS], Products>(products) }
    })
}
