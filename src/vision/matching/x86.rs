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

/// AVX2's product of bytes saturates, so even and odd columns are widened and multiplied as 16-bit numbers.
#[target_feature(enable = "avx2")]
pub fn search_avx2<R: Reduction>(queries: &Packed<LANES>, references: &[u8]) -> Vec<R::Answer> {
    let widened = |bytes| [_mm256_and_si256(bytes, _mm256_set1_epi16(0xFF)), _mm256_srli_epi16::<8>(bytes)];
    search::<R>(queries, references, 0, |lanes, rows| {
        let mut sums = [[_mm256_setzero_si256(); LANES / 8]; ROWS];
        for (row, sums) in sums.iter_mut().enumerate() {
            for (lanes, rows) in lanes.iter().zip(rows) {
                // SAFETY: both types are 256 bytes of plain integers.
                let lanes = unsafe { transmute::<Columns<LANES>, [__m256i; LANES / 8]>(*lanes) };
                let [row_even, row_odd] = widened(_mm256_set1_epi32(i32::from_le_bytes(rows[row])));
                for (sum, lane) in sums.iter_mut().zip(lanes) {
                    let [even, odd] = widened(lane);
                    let product = _mm256_add_epi32(_mm256_madd_epi16(even, row_even), _mm256_madd_epi16(odd, row_odd));
                    *sum = _mm256_add_epi32(*sum, product);
                }
            }
        }
        // SAFETY: both types are `ROWS` times 256 bytes of plain integers.
        unsafe { transmute::<[[__m256i; LANES / 8]; ROWS], Products>(sums) }
    })
}
