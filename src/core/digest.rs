//! A short digest, for telling things apart within one run.

/// It is the same on every machine and in every version, so it may be saved.
pub fn short_digest(hasher: &blake3::Hasher) -> u64 {
    let mut first = [0; size_of::<u64>()];
    hasher.finalize_xof().fill(&mut first);
    u64::from_le_bytes(first)
}
