//! The second pass over a recording: describes the frames of some views, a few at a time.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::skipped::Skipped;
use super::source::Source;
use crate::vision::{Frame, Picture, RawImage};

/// A batch is described once it has this many views, or this many bytes.
const BATCH_VIEWS: usize = 32;
const BATCH_BYTES: usize = 32 << 20;

/// By camera. An error is text, since several views may share a frame.
type Frames = BTreeMap<usize, Result<Frame, String>>;

pub struct Described<T> {
    pub view: usize,
    pub found: T,
    /// Each picture's width and height before it was resized.
    pub sizes: Vec<(u32, u32)>,
}

/// `wanted` has each view with the numbers of its frames. One that cannot be read is counted, and not visited.
pub fn describe<T: Send>(
    source: &mut dyn Source,
    wanted: &BTreeMap<usize, &[u64]>,
    perceive: &(dyn Fn(Vec<Picture>) -> Result<T> + Sync),
    progress: &ProgressBar,
    skipped: &mut Skipped,
    visit: &mut dyn FnMut(Described<T>) -> Result<()>,
) -> Result<()> {
    let mut uses: HashMap<u64, Vec<(usize, usize)>> = HashMap::new();
    for (&view, numbers) in wanted {
        numbers.iter().enumerate().for_each(|(camera, &number)| uses.entry(number).or_default().push((view, camera)));
    }
    let mut flush = |batch: &mut Vec<(usize, Frames)>| {
        let all: Vec<_> = batch.par_drain(..).map(|(view, frames)| described(view, frames, perceive)).collect();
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
            if frames.len() == wanted[&view].len() {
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

fn described<T>(view: usize, frames: Frames, perceive: impl Fn(Vec<Picture>) -> Result<T>) -> Result<Described<T>> {
    let picture = |frame: Result<Frame, String>| Ok(frame.map_err(anyhow::Error::msg)?.decode_whole()?);
    let pictures: Vec<Picture> = frames.into_values().map(picture).collect::<Result<_>>()?;
    Ok(Described { view, sizes: pictures.iter().map(Picture::dimensions).collect(), found: perceive(pictures)? })
}
