//! Finds the files that mention any of many names, in one pass and with no index.

use crate::error::Result;
use crate::files::BlobId;
use crate::snapshot::{Side, Snapshot};
use crate::words::Words;

/// Larger files are data or build output.
const MAX_SCANNED_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mentions {
    /// In path order.
    pub files: Vec<Mention>,
    /// How many wanted files were missing, or over 1 MiB.
    pub unsearched: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    pub path: String,
    pub blob: BlobId,
    /// Indexes into the names asked for, in order, each with how often it occurs.
    pub names: Vec<(usize, u32)>,
}

impl Snapshot {
    /// The head's text files, of those whose path is `wanted`, in which any of `names` is a whole word.
    pub fn mentions(&self, names: &[String], wanted: impl Fn(&str) -> bool + Sync) -> Result<Mentions> {
        let mut mentions = Mentions::default();
        if names.is_empty() {
            return Ok(mentions);
        }
        let words = Words::new(names);
        let files = self.files(Side::Head)?;
        let (paths, blobs): (Vec<_>, Vec<_>) = files.iter().filter(|(path, _)| wanted(path)).unzip();
        let found = self.scan(&blobs, MAX_SCANNED_BYTES, |text| words.count(text))?;
        for ((path, blob), names) in paths.into_iter().zip(blobs).zip(found) {
            match names {
                None => mentions.unsearched += 1,
                Some(names) if names.is_empty() => {}
                Some(names) => mentions.files.push(Mention { path: path.to_owned(), blob, names }),
            }
        }
        Ok(mentions)
    }
}
