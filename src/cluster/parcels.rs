//! What a learner and its workers send each other.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::forest::{Recipe, Tree};
use crate::vision::Features;

/// The descriptors of some consecutive frames. It never changes, and is named by its hash.
#[derive(Serialize, Deserialize)]
pub struct Shard {
    width: usize,
    frames: Vec<Vec<u8>>,
}

impl Shard {
    pub fn of(frames: &[Arc<Features>]) -> Self {
        let width = frames.first().map_or(1, |frame| frame.width());
        Self { width, frames: frames.iter().map(|frame| frame.descriptors().to_vec()).collect() }
    }

    pub fn into_frames(self) -> Vec<Arc<Features>> {
        self.frames.into_iter().map(|rows| Arc::new(Features::from_rows(self.width, rows))).collect()
    }
}

/// One forest's job, with its frames given as shards. It too is named by its hash.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub shards: Vec<Name>,
    /// One bit for each frame: whether it has a target.
    labelled: Vec<u8>,
    targets: Vec<f32>,
    pub recipe: Recipe,
}

impl Order {
    pub fn new(shards: Vec<Name>, targets: &[Option<f32>], recipe: Recipe) -> Self {
        let bits = |eight: &[Option<f32>]| eight.iter().rfold(0, |bits, target| bits << 1 | u8::from(target.is_some()));
        Self {
            shards,
            labelled: targets.chunks(8).map(bits).collect(),
            targets: targets.iter().flatten().copied().collect(),
            recipe,
        }
    }

    pub fn targets(&self) -> Vec<Option<f32>> {
        let mut targets = self.targets.iter().copied();
        let labelled = self.labelled.iter().flat_map(|bits| (0..8).map(move |bit| bits >> bit & 1 == 1));
        labelled.map(|labelled| if labelled { targets.next() } else { None }).collect()
    }
}

/// One tree to grow: a message of the work queue, in JSON so that any version can read `version`.
#[derive(Serialize, Deserialize)]
pub struct Task {
    pub version: String,
    pub bucket: String,
    pub order: Name,
    pub tree: usize,
    /// The answer's name starts with this.
    pub number: u64,
}

/// A worker's answer to a task: the tree, or why it could not be grown.
pub type Answer = Result<Tree, String>;

/// A parcel's BLAKE3 hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Name([u8; 32]);

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&blake3::Hash::from(self.0).to_hex())
    }
}

pub fn pack(parcel: &impl Serialize) -> Result<(Name, Vec<u8>)> {
    let bytes = postcard::to_stdvec(parcel)?;
    Ok((Name(blake3::hash(&bytes).into()), bytes))
}

/// `name` must end with the hash of `bytes`.
pub fn unpack<T: DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<T> {
    ensure!(name.ends_with(blake3::hash(bytes).to_hex().as_str()), "object {name} is damaged");
    postcard::from_bytes(bytes).with_context(|| format!("object {name} is damaged"))
}

/// The release, and a digest of one small tree, which differs between builds that would grow different trees.
pub fn version() -> &'static str {
    static VERSION: OnceLock<String> = OnceLock::new();
    VERSION.get_or_init(|| {
        let mut bytes = [0; 128 * 64];
        blake3::Hasher::new().finalize_xof().fill(&mut bytes);
        let rows = bytes.chunks_exact(128).map(|row| (row, f32::from(row[0]) + f32::from(row[77])));
        let digest =
            pack(&Tree::grow(rows, Recipe { trees: 1, min_split: 3, seed: 1 }, 0)).map(|(name, _)| name.to_string());
        format!("{}+{:.8}", env!("CARGO_PKG_VERSION"), digest.unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_order_keeps_its_targets_and_any_damage_is_detected() {
        let targets: Vec<_> = (0..16).map(|frame| (frame % 3 == 1).then_some(frame as f32)).collect();
        let (name, bytes) =
            pack(&Order::new(Vec::new(), &targets, Recipe { trees: 2, min_split: 5, seed: 9 })).unwrap();
        assert_eq!(unpack::<Order>(&name.to_string(), &bytes).unwrap().targets(), targets);
        for place in 0..bytes.len() {
            let mut damaged = bytes.clone();
            damaged[place] ^= 1;
            assert!(unpack::<Order>(&name.to_string(), &damaged).is_err());
        }
    }
}
