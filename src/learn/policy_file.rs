//! A policy as a file: a signature, the format's version, the algorithm's name, notes on the policy, its routes, its value
//! function, its bookmark, the length of all that, and a CRC-32. Format 1 has only the first three, the function and the
//! CRC. A file may be hundreds of megabytes, so it is never in memory as a whole.

use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::hybrid::{FormatOne, HybridPolicy};
use super::rlvc::RlvcPolicy;
use super::vapi::VapiPolicy;
use super::{Algorithm, BlankStretch, Policy, ValueFunction};
use crate::core::parameters::Values;
use crate::vision::Fixtures;

const SIGNATURE: &[u8] = b"visuomotor policy\n";
const VERSION: u32 = 2;
/// The CRC-32 of any bytes that are followed by their own.
const RESIDUE: u32 = 0x2144_DF1C;
/// The longest text, or piece of an array, that can be read.
const BUFFER_BYTES: usize = 1 << 18;
/// The length and the CRC.
const TRAILER_BYTES: u64 = 12;

#[derive(Serialize, Deserialize)]
struct Notes {
    /// As JSON, whose values carry their own types.
    settings: String,
    revision: Option<u64>,
    fixtures: Fixtures,
    longest_blank: BlankStretch,
}

impl Default for Notes {
    /// Format 1 does not say how long its blank stretches were. This allows a short one, and a turn on the spot.
    fn default() -> Self {
        let longest_blank = BlankStretch { travelling: 3, turning: 20 };
        Self { settings: "{}".into(), revision: None, fixtures: Fixtures::default(), longest_blank }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PolicyFileError {
    #[error("it is not a policy file")]
    NotAPolicy,
    #[error("it has format version {0}, and this program reads up to version {VERSION}")]
    Version(u32),
    #[error("it is damaged")]
    Damaged,
    #[error("it does not hold a policy for {action_count} actions and descriptors of {descriptor_width} bytes")]
    Unfit { action_count: usize, descriptor_width: usize },
}

/// A file, with the count and the CRC of the bytes that have passed.
struct Summed<F> {
    file: F,
    length: u64,
    crc: crc32fast::Hasher,
}

impl<F> Summed<F> {
    fn new(file: F) -> Self {
        Self { file, length: 0, crc: crc32fast::Hasher::new() }
    }

    fn add(&mut self, bytes: &[u8]) -> usize {
        self.length += bytes.len() as u64;
        self.crc.update(bytes);
        bytes.len()
    }
}

impl<F: Read> Read for Summed<F> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.file.read(bytes).map(|count| self.add(&bytes[..count]))
    }
}

impl<F: Write> Write for Summed<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map(|count| self.add(&bytes[..count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

pub fn write_policy(policy: &Policy, file: impl Write) -> io::Result<()> {
    let Policy { function, fixtures, longest_blank, routes, needs_routes, settings, revision, bookmark } = policy;
    let settings = serde_json::json!(settings).to_string();
    let notes = Notes { settings, revision: *revision, fixtures: fixtures.clone(), longest_blank: *longest_blank };
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, Summed::new(file));
    out.write_all(&[SIGNATURE, &VERSION.to_le_bytes()].concat())?;
    let written = postcard::to_io(&(function.algorithm().name(), notes, routes, needs_routes), &mut out)
        .and_then(|out| function.write(out).and_then(|()| postcard::to_io(bookmark, out)))
        .map(drop);
    // Postcard hides what went wrong, and the disk will say so again.
    let mut out = out.into_inner()?;
    out.write_all(&out.length.to_le_bytes())?;
    written.map_err(io::Error::other)?;
    out.file.write_all(&out.crc.finalize().to_le_bytes())
}

/// Reads values in turn.
struct Reader<F> {
    file: BufReader<Summed<F>>,
    buffer: Vec<u8>,
    version: u32,
}

impl<F: Read> Reader<F> {
    fn open(file: F) -> Result<Self, PolicyFileError> {
        let (mut file, mut signature) =
            (BufReader::with_capacity(BUFFER_BYTES, Summed::new(file)), [0; SIGNATURE.len()]);
        file.read_exact(&mut signature).ok().filter(|()| signature == SIGNATURE).ok_or(PolicyFileError::NotAPolicy)?;
        let mut reader = Self { file, buffer: vec![0; BUFFER_BYTES], version: 0 };
        match reader.next().map(u32::from_le_bytes).ok_or(PolicyFileError::Damaged)? {
            version @ 1..=VERSION => Ok(Self { version, ..reader }),
            version => Err(PolicyFileError::Version(version)),
        }
    }

    fn next<T: DeserializeOwned>(&mut self) -> Option<T> {
        Some(postcard::from_io((&mut self.file, &mut self.buffer[..])).ok()?.0)
    }

    /// What format 1 lacks is taken to be the default.
    fn added<T: DeserializeOwned + Default>(&mut self) -> Option<T> {
        if self.version == 1 { Some(T::default()) } else { self.next() }
    }

    fn head(&mut self) -> Option<(PolicyHead, Notes)> {
        let (algorithm, notes): (_, Notes) = (self.next::<String>()?.parse().ok()?, self.added()?);
        Some((
            PolicyHead { algorithm, settings: serde_json::from_str(&notes.settings).ok()?, revision: notes.revision },
            notes,
        ))
    }

    fn policy(mut self) -> Option<Policy> {
        let (PolicyHead { algorithm, settings, revision }, Notes { fixtures, longest_blank, .. }) = self.head()?;
        let (routes, needs_routes) = self.added()?;
        let function: Arc<dyn ValueFunction> = match algorithm {
            Algorithm::Rlvc => Arc::new(self.next::<RlvcPolicy>()?),
            Algorithm::Vapi => Arc::new(self.next::<VapiPolicy>()?),
            Algorithm::Hybrid if self.version == 1 => Arc::new(HybridPolicy::from(self.next::<FormatOne>()?)),
            Algorithm::Hybrid => Arc::new(self.next::<HybridPolicy>()?),
        };
        let (bookmark, _length, _crc): (_, [u8; 8], [u8; 4]) = (self.added()?, self.added()?, self.next()?);
        let is_whole = self.next::<u8>().is_none() && self.file.into_inner().crc.finalize() == RESIDUE;
        is_whole.then_some(Policy {
            function,
            fixtures,
            longest_blank,
            routes,
            needs_routes,
            settings,
            revision,
            bookmark,
        })
    }
}

/// Whatever the bytes, a policy that this returns gives a finite value for each action.
pub fn read_policy(file: impl Read, action_count: usize, descriptor_width: usize) -> Result<Policy, PolicyFileError> {
    let policy = Reader::open(file)?.policy().ok_or(PolicyFileError::Damaged)?;
    let has_sound_routes = policy.routes.as_ref().is_none_or(|routes| routes.is_valid(descriptor_width));
    if !has_sound_routes || !policy.function.is_valid(action_count, descriptor_width) {
        return Err(PolicyFileError::Unfit { action_count, descriptor_width });
    }
    Ok(policy)
}

/// What a file says of its policy, which costs the same however large that is.
pub struct PolicyHead {
    pub algorithm: Algorithm,
    pub settings: Values,
    pub revision: Option<u64>,
}

impl PolicyHead {
    /// `None` in format 1, or if the file is not as long as it was written. Its CRC is not checked.
    pub fn read(mut file: impl Read + Seek) -> Option<Self> {
        let (head, _) = Reader::open(&mut file).ok().filter(|reader| reader.version > 1)?.head()?;
        let (end, mut length) = (file.seek(SeekFrom::End(-(TRAILER_BYTES as i64))).ok()?, [0; 8]);
        file.read_exact(&mut length).ok()?;
        (u64::from_le_bytes(length) == end).then_some(head)
    }
}
