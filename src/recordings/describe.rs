//! The second pass over a recording: describes the frames of some views, a few at a time.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::Result;
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::skipped::Skipped;
use super::source::Source;
use crate::vision::{FeatureSettings, Features, Frame, Percept, Picture, RawImage};

/// A batch is described once it has this many views, or this many bytes.
const BATCH_VIEWS: usize = 64;
const BATCH_BYTES: usize = 32 << 20;

/// By camera. An error is text, since several views may share a frame.
type Frames = BTreeMap<usize, Result<Frame, String>>;

pub struct Described<T> {
    pub view: usize,
    pub found: T,
    /// Each picture's width and height before it was resized.
    pub sizes: Vec<(u32, u32)>,
}

pub struct Wanted<'a> {
    /// The number of each camera's frame.
    pub frames: &'a [u64],
    /// The view whose local features may serve for it, if they are described together.
    pub lead: usize,
}

/// Each percept is first prepared, on any thread. A view that cannot be read is counted, and not visited.
pub fn describe<T: Send>(
    source: &mut dyn Source,
    wanted: &BTreeMap<usize, Wanted>,
    features: &FeatureSettings,
    prepare: &(dyn Fn(Percept) -> Result<T> + Sync),
    progress: &ProgressBar,
    skipped: &mut Skipped,
    visit: &mut dyn FnMut(Described<T>) -> Result<()>,
) -> Result<()> {
    let mut uses: HashMap<u64, Vec<(usize, usize)>> = HashMap::new();
    for (&view, Wanted { frames, .. }) in wanted {
        frames.iter().enumerate().for_each(|(camera, &number)| uses.entry(number).or_default().push((view, camera)));
    }
    let mut flush = |batch: &mut Vec<(usize, Frames)>| {
        let stretches = batch.par_chunk_by_mut(|a, b| wanted[&a.0].lead == wanted[&b.0].lead);
        let all: Vec<_> = stretches.flat_map_iter(|stretch| described(stretch, features, prepare)).collect();
        batch.clear();
        all.into_iter().try_for_each(|described| match described {
            Ok(described) => visit(described),
            Err(error) => {
                skipped.count("frames that cannot be read".into(), Some(error));
                Ok(())
            }
        })
    };
    let (mut partial, mut batch, mut bytes) = (HashMap::<usize, Frames>::new(), Vec::new(), 0);
    let numbers: BTreeSet<u64> = uses.keys().copied().collect();
    source.read_frames(&numbers, progress, &mut |number, frame| {
        let frame = frame.map_err(|error| format!("{error:#}"));
        if let Ok(Frame::Raw(RawImage { data, .. }) | Frame::Compressed { data, .. }) = &frame {
            bytes += data.len();
        }
        for &(view, camera) in &uses[&number] {
            let frames = partial.entry(view).or_default();
            frames.insert(camera, frame.clone());
            if frames.len() == wanted[&view].frames.len() {
                batch.extend(partial.remove_entry(&view));
            }
        }
        if batch.len() < BATCH_VIEWS && bytes < BATCH_BYTES {
            return Ok(());
        }
        bytes = 0;
        flush(&mut batch)
    })?;
    flush(&mut batch)
}

/// The first of a `stretch` that can be read lends its local features to the others.
fn described<T>(
    stretch: &mut [(usize, Frames)],
    features: &FeatureSettings,
    prepare: impl Fn(Percept) -> Result<T>,
) -> impl Iterator<Item = Result<Described<T>>> {
    let mut first: Option<Arc<Features>> = None;
    stretch.iter_mut().map(move |(view, frames)| {
        let picture = |frame: Result<Frame, String>| Ok(frame.map_err(anyhow::Error::msg)?.decode_whole()?);
        let pictures: Vec<Picture> = std::mem::take(frames).into_values().map(picture).collect::<Result<_>>()?;
        let sizes = pictures.iter().map(Picture::dimensions).collect();
        let percept = features.perceive_after(first.as_deref(), pictures)?;
        first.get_or_insert_with(|| Arc::clone(&percept.features));
        Ok(Described { view: *view, sizes, found: prepare(percept)? })
    })
}
