//! Searches the head for text and for paths.

use argus_domain::text::cut;
use gix::bstr::ByteSlice;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use regex::bytes::{Regex, RegexBuilder};
use strsim::normalized_damerau_levenshtein as likeness;

use crate::error::{Result, SourceError};
use crate::objects::MAX_FILE_BYTES;
use crate::snapshot::{Side, Snapshot};
use crate::tree::file_name;

/// How many files are searched before looking at whether there are hits enough.
const FILES_AT_ONCE: usize = 512;
const MAX_SIMILAR: usize = 5;
const MIN_NAME_LIKENESS: f64 = 0.6;
/// Comparing two paths takes the product of their lengths.
const COMPARED_BYTES: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hits {
    /// Paths, and lines counted from 1.
    pub places: Vec<(String, u32)>,
    /// Whether hits were left out.
    pub more: bool,
}

impl Snapshot {
    /// The lines of text files that match the regular expression `pattern`, in path order.
    ///
    /// A `glob` with no `/` matches names at any depth, and one that matches a folder matches all that is under it.
    pub fn search(&self, pattern: &str, glob: Option<&str>, max_hits: usize) -> Result<Hits> {
        let regex = RegexBuilder::new(pattern).multi_line(true).crlf(true).build().map_err(bad_pattern)?;
        let globs = compile_glob(glob.unwrap_or_default()).map_err(bad_pattern)?;
        let files = self.files(Side::Head)?;
        let (paths, blobs): (Vec<_>, Vec<_>) = files.iter().filter(|(path, _)| globs.is_match(path)).unzip();
        let mut places = Vec::new();
        for (paths, blobs) in paths.chunks(FILES_AT_ONCE).zip(blobs.chunks(FILES_AT_ONCE)) {
            let wanted = max_hits.saturating_add(1) - places.len();
            let lines = self.scan(blobs, MAX_FILE_BYTES, |text| matching_lines(text, &regex, wanted))?;
            let hits = paths
                .iter()
                .zip(lines)
                .flat_map(|(path, lines)| lines.into_iter().flatten().map(|line| (path.to_string(), line)));
            places.extend(hits.take(wanted));
            if places.len() > max_hits {
                places.pop();
                return Ok(Hits { places, more: true });
            }
        }
        Ok(Hits { places, more: false })
    }

    /// Up to five files of the head that `path` may have been meant for, the likeliest first.
    pub fn similar_paths(&self, path: &str) -> Result<Vec<String>> {
        let wanted = comparable(path);
        let mut scored = Vec::new();
        let files = self.files(Side::Head)?;
        for (path, _) in files.iter() {
            let candidate = comparable(path);
            let name_likeness = likeness(file_name(&wanted), file_name(&candidate));
            if name_likeness >= MIN_NAME_LIKENESS {
                scored.push((name_likeness + likeness(&wanted, &candidate), path));
            }
        }
        scored.sort_by(|one, other| other.0.total_cmp(&one.0));
        Ok(scored.into_iter().take(MAX_SIMILAR).map(|(_, path)| path.to_owned()).collect())
    }
}

fn comparable(path: &str) -> String {
    cut(path.trim_end_matches('/'), COMPARED_BYTES).to_lowercase()
}

fn bad_pattern(error: impl ToString) -> SourceError {
    SourceError::BadPattern(error.to_string())
}

fn compile_glob(glob: &str) -> Result<GlobSet, globset::Error> {
    let glob = glob.trim_end_matches('/');
    let glob = match glob {
        "" | "." => "**".to_owned(),
        _ if glob.contains('/') => glob.trim_start_matches("./").trim_start_matches('/').to_owned(),
        _ => format!("**/{glob}"),
    };
    let compile = |glob: &str| GlobBuilder::new(glob).literal_separator(true).build();
    GlobSetBuilder::new().add(compile(&glob)?).add(compile(&format!("{glob}/**"))?).build()
}

fn matching_lines(text: &[u8], regex: &Regex, most: usize) -> Vec<u32> {
    // One pass over the whole file rules most files out.
    if !regex.is_match(text) {
        return Vec::new();
    }
    (1..).zip(text.lines()).filter(|(_, line)| regex.is_match(line)).map(|(number, _)| number).take(most).collect()
}
