//! A rosbag2 recording on disk: a folder or one file, in either storage, split or compressed. Each file is known
//! by its first bytes, so no name and no metadata has to be right.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;

use super::{mcap_file, sqlite_file};

/// The largest message read. It holds the largest picture that is accepted.
pub const MAX_MESSAGE_BYTES: usize = 256 << 20;
/// A file compressed as a whole is unpacked on disk, to at most this size.
const MAX_UNPACKED_BYTES: u64 = 64 << 30;
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Topic {
    pub name: String,
    /// Such as `sensor_msgs/msg/Image`.
    pub kind: String,
}

impl Topic {
    /// A type in another encoding than CDR is not the type that its name says.
    pub fn new(name: String, kind: &str, encoding: &str) -> Self {
        Self { name, kind: if encoding == "cdr" { kind.into() } else { format!("{kind} as {encoding:?}") } }
    }
}

pub struct Message<'a> {
    pub topic: &'a Topic,
    /// When the recorder received it, in nanoseconds.
    pub time: i64,
    pub stored: &'a [u8],
}

impl Message<'_> {
    /// Its CDR bytes, which a bag may have compressed message by message.
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        if !self.stored.starts_with(&ZSTD_MAGIC) {
            return Ok(self.stored.into());
        }
        let mut bytes = Vec::new();
        zstd::Decoder::with_buffer(self.stored)?.take(MAX_MESSAGE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() <= MAX_MESSAGE_BYTES, "it unpacks to over {MAX_MESSAGE_BYTES} bytes");
        Ok(bytes.into())
    }
}

/// What a storage tells its reader.
pub enum Entry<'a> {
    Topic(&'a Topic),
    /// A message, and the share of its file that has been read.
    Message(Message<'a>, f64),
}

#[derive(Default)]
pub struct Contents {
    /// With the number of messages on each.
    pub topics: BTreeMap<Topic, u64>,
    /// The parts that could not be read, and why.
    pub damage: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Mcap,
    Sqlite,
    Zstd,
    Ros1,
}

impl Format {
    fn of(path: &Path) -> io::Result<Option<Self>> {
        let mut start = Vec::new();
        if path.metadata()?.is_file() {
            File::open(path)?.take(16).read_to_end(&mut start)?;
        }
        let known: [(&[u8], _); 4] = [
            (mcap::MAGIC, Self::Mcap),
            (b"SQLite format 3\0", Self::Sqlite),
            (&ZSTD_MAGIC, Self::Zstd),
            (b"#ROSBAG", Self::Ros1),
        ];
        Ok(known.into_iter().find(|(magic, _)| start.starts_with(magic)).map(|(_, format)| format))
    }
}

/// Whether `path` is for [`Bag::open`] rather than a table of pictures.
pub fn looks_like_a_bag(path: &Path) -> bool {
    let named_so =
        path.extension().is_some_and(|ending| ["mcap", "db3", "zstd", "yaml"].iter().any(|known| ending == *known));
    path.is_dir() || Format::of(path).is_ok_and(|format| format.is_some() || named_so)
}

pub struct Bag {
    /// Each with its size.
    files: Vec<(PathBuf, u64)>,
    /// Files that the metadata lists, and that are not there or not bags.
    missing: Vec<String>,
}

impl Bag {
    pub fn open(path: &Path) -> Result<Self> {
        let is_metadata = path.file_name().is_some_and(|name| name == "metadata.yaml");
        let path = &if is_metadata { path.with_file_name(".") } else { path.to_owned() };
        let mut paths = vec![path.clone()];
        if path.is_dir() {
            paths = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
            paths.sort();
        }
        let mut files: Vec<(PathBuf, u64)> = Vec::new();
        for file in paths {
            // Playing a compressed bag leaves an unpacked copy beside it.
            let is_copy = files.iter().any(|(earlier, _)| *earlier == file.with_extension(""));
            if !is_copy && Format::of(&file).with_context(|| file.display().to_string())?.is_some() {
                files.push((file.clone(), file.metadata()?.len()));
            }
        }
        ensure!(!files.is_empty() || path.is_dir(), "it is neither an MCAP nor an SQLite bag");
        ensure!(!files.is_empty(), "it holds no MCAP or SQLite file; name each bag's own folder");
        let stem =
            |file: &Path| file.file_name().map(|name| name.to_string_lossy().trim_end_matches(".zstd").to_owned());
        let mut missing = listed_files(path).unwrap_or_default();
        missing.retain(|listed| files.iter().all(|(file, _)| stem(file) != stem(Path::new(listed))));
        Ok(Self { files, missing })
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|(_, size)| size).sum()
    }

    /// Visits every whole message, one at a time and in the same order on every call, with its number in that order.
    pub fn read(&self, progress: &ProgressBar, mut visit: impl FnMut(u64, Message)) -> Result<Contents> {
        let mut contents = Contents::default();
        contents.damage.extend(self.missing.iter().map(|name| format!("{name}, which is missing or not a bag")));
        let mut number = 0;
        for (file, size) in &self.files {
            let (start, first) = (progress.position(), number);
            let outcome = read_file(file, &mut |entry| match entry {
                Entry::Topic(topic) => _ = contents.topics.entry(topic.clone()).or_default(),
                Entry::Message(message, share) => {
                    contents.topics.get_mut(message.topic).into_iter().for_each(|count| *count += 1);
                    progress.set_position(start + (share * *size as f64) as u64);
                    visit(number, message);
                    number += 1;
                }
            });
            progress.set_position(start + size);
            if let Err(error) = outcome {
                let name = file.file_name().unwrap_or_default().display();
                contents.damage.push(format!("{name} after its first {} messages: {error:#}", number - first));
            }
        }
        if number == 0 && !contents.damage.is_empty() {
            bail!("cannot read {}", contents.damage.join(", nor "));
        }
        Ok(contents)
    }
}

fn listed_files(folder: &Path) -> Option<Vec<String>> {
    let path = Some(folder.join("metadata.yaml")).filter(|path| path.is_file())?;
    let metadata: serde_yaml::Value = serde_yaml::from_reader(File::open(path).ok()?.take(4 << 20)).ok()?;
    serde_yaml::from_value(metadata.get("rosbag2_bagfile_information")?.get("relative_file_paths")?.clone()).ok()
}

fn read_file(path: &Path, visit: &mut dyn FnMut(Entry)) -> Result<()> {
    if Format::of(path)? != Some(Format::Zstd) {
        return read_unpacked(path, visit);
    }
    let mut unpacked = tempfile::NamedTempFile::new().context("cannot make a file to unpack it into")?;
    let copied = io::copy(&mut zstd::Decoder::new(File::open(path)?)?.take(MAX_UNPACKED_BYTES + 1), &mut unpacked);
    ensure!(
        copied.as_ref().map_or(true, |&bytes| bytes <= MAX_UNPACKED_BYTES),
        "it unpacks to over {MAX_UNPACKED_BYTES} bytes"
    );
    // What came out before a failure is still read.
    let outcome = read_unpacked(unpacked.path(), visit);
    match copied {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => bail!("it is cut off"),
        copied => {
            copied.with_context(|| format!("cannot unpack it into {}", std::env::temp_dir().display())).and(outcome)
        }
    }
}

fn read_unpacked(path: &Path, visit: &mut dyn FnMut(Entry)) -> Result<()> {
    match Format::of(path)? {
        Some(Format::Mcap) => mcap_file::read(path, visit),
        Some(Format::Sqlite) => sqlite_file::read(path, visit),
        Some(Format::Ros1) => bail!("it is a ROS 1 bag; `rosbags-convert` makes a ROS 2 bag of it"),
        _ => bail!("it is neither MCAP nor SQLite"),
    }
}
