//! Finds the files that mention any of many names, in one pass and with no index.

use std::collections::BTreeMap;

use aho_corasick::AhoCorasick;

use crate::error::{Result, SourceError};
use crate::files::BlobId;
use crate::snapshot::{Side, Snapshot};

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
        let finder = AhoCorasick::new(names).map_err(|error| SourceError::BadPattern(error.to_string()))?;
        let files = self.files(Side::Head)?;
        let (paths, blobs): (Vec<_>, Vec<_>) = files.iter().filter(|(path, _)| wanted(path)).unzip();
        let found = self.scan(&blobs, MAX_SCANNED_BYTES, |text| count(&finder, text))?;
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

fn count(finder: &AhoCorasick, text: &[u8]) -> Vec<(usize, u32)> {
    let is_word =
        |position: usize| text.get(position).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let mut counts = BTreeMap::new();
    for found in finder.find_overlapping_iter(text) {
        if !found.is_empty() && !is_word(found.start().wrapping_sub(1)) && !is_word(found.end()) {
            *counts.entry(found.pattern().as_usize()).or_default() += 1;
        }
    }
    counts.into_iter().collect()
}
