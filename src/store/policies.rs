//! The policy files of a run folder: the current one, and earlier ones to go back to.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::RunError;
use super::error::{Problem, within};

const CURRENT_FILE: &str = "policy.bin";
const PARTIAL_FILE: &str = "policy.partial";
const KEPT_FOLDER: &str = "policies";
const MOST_KEPT: usize = 12;
const MAX_POLICY_BYTES: u64 = 2 << 30;

/// Only the holder of the folder's [`RunWriter`](super::RunWriter) may save.
#[derive(Clone, Debug)]
pub struct Policies {
    folder: PathBuf,
}

#[derive(Clone, Debug, PartialEq)]
pub struct KeptPolicy {
    pub number: u64,
    pub algorithm: String,
    /// How many interactions it was learned from.
    pub interactions: u64,
}

impl KeptPolicy {
    fn file_name(&self) -> String {
        format!("{:04}-{}-{}.bin", self.number, self.algorithm, self.interactions)
    }

    fn from_file_name(name: &str) -> Option<Self> {
        let mut parts = name.strip_suffix(".bin")?.splitn(3, '-');
        let (number, algorithm, interactions) = (parts.next()?, parts.next()?, parts.next()?);
        let number = number.parse::<u32>().ok()?.into();
        Some(Self { number, algorithm: algorithm.into(), interactions: interactions.parse().ok()? })
    }
}

impl Policies {
    pub(super) fn of(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    pub fn current_path(&self) -> PathBuf {
        self.folder.join(CURRENT_FILE)
    }

    pub fn has_current(&self) -> bool {
        self.current_path().exists()
    }

    /// The earlier policies, oldest first.
    pub fn kept(&self) -> Vec<KeptPolicy> {
        let entries = fs::read_dir(self.folder.join(KEPT_FOLDER)).into_iter().flatten().flatten();
        let mut kept: Vec<_> =
            entries.filter_map(|file| KeptPolicy::from_file_name(file.file_name().to_str()?)).collect();
        kept.sort_by_key(|policy| policy.number);
        kept
    }

    /// The current policy's file, or that of the kept policy `number`.
    pub fn open(&self, number: Option<u64>) -> Result<File, RunError> {
        within(&self.folder, || {
            let path = match number {
                None if self.has_current() => self.current_path(),
                None => return Err(Problem::Refused("it has no policy; `visuomotor train` makes one".into())),
                Some(number) => {
                    let found = self.kept().into_iter().find(|policy| policy.number == number);
                    let missing = format!("it has no policy {number}; `visuomotor inspect` lists those that it keeps");
                    self.kept_path(&found.ok_or(Problem::Refused(missing))?)
                }
            };
            if path.metadata()?.len() > MAX_POLICY_BYTES {
                return Err(Problem::Refused(format!("{} is over {MAX_POLICY_BYTES} bytes", path.display())));
            }
            Ok(File::open(path)?)
        })
    }

    /// All of that file.
    pub fn read(&self, number: Option<u64>) -> Result<Vec<u8>, RunError> {
        let (mut file, mut bytes) = (self.open(number)?, Vec::new());
        within(&self.folder, || Ok(file.read_to_end(&mut bytes).map(|_| bytes)?))
    }

    /// Replaces the current policy with what `fill` writes. A reader gets the old one or the new one, whole.
    pub fn set_current(&self, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), RunError> {
        within(&self.folder, || Ok(self.write(&self.current_path(), fill)?))
    }

    /// Adds a policy to the earlier ones, in place of the oldest if there are too many.
    pub fn keep(
        &self,
        algorithm: &str,
        interactions: u64,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<(), RunError> {
        within(&self.folder, || {
            let kept = self.kept();
            let number = kept.last().map_or(1, |latest| latest.number + 1);
            fs::create_dir_all(self.folder.join(KEPT_FOLDER))?;
            self.write(&self.kept_path(&KeptPolicy { number, algorithm: algorithm.into(), interactions }), fill)?;
            kept.iter().rev().skip(MOST_KEPT - 1).try_for_each(|old| Ok(fs::remove_file(self.kept_path(old))?))
        })
    }

    fn kept_path(&self, policy: &KeptPolicy) -> PathBuf {
        self.folder.join(KEPT_FOLDER).join(policy.file_name())
    }

    /// One fixed name for the partial file, so that kills do not pile them up.
    fn write(&self, path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
        let partial = self.folder.join(PARTIAL_FILE);
        let mut file = File::create(&partial)?;
        fill(&mut file)
            .and_then(|()| file.sync_all())
            .and_then(|()| fs::rename(&partial, path))
            .inspect_err(|_| drop(fs::remove_file(&partial)))
    }
}
