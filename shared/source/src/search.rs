//! Searches the head for text and for paths.

use argus_domain::change::Content;
use argus_domain::text::cut;
use gix::bstr::ByteSlice;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use rayon::prelude::*;
use regex::bytes::{Regex, RegexBuilder};
use strsim::normalized_damerau_levenshtein as likeness;

use crate::error::{Result, SourceError};
use crate::objects::Objects;
use crate::snapshot::Snapshot;
use crate::tree::{self, Node};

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
        let files: Vec<_> =
            tree::files(&self.store.objects(), self.head)?.filter(|(path, _)| globs.is_match(path)).collect();
        let mut places = Vec::new();
        for files in files.chunks(FILES_AT_ONCE) {
            let wanted = max_hits.saturating_add(1) - places.len();
            let search =
                |objects: &mut Objects, (_, file): &(String, Node)| matching_lines(objects, *file, &regex, wanted);
            let lines: Vec<_> = files.par_iter().map_init(|| self.store.objects(), search).collect::<Result<_>>()?;
            let hits = files
                .iter()
                .zip(lines)
                .flat_map(|((path, _), lines)| lines.into_iter().map(|line| (path.clone(), line)));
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
        for (path, _) in tree::files(&self.store.objects(), self.head)? {
            let candidate = comparable(&path);
            let name_likeness = likeness(file_name(&wanted), file_name(&candidate));
            if name_likeness >= MIN_NAME_LIKENESS {
                scored.push((name_likeness + likeness(&wanted, &candidate), path));
            }
        }
        scored.sort_by(|one, other| other.0.total_cmp(&one.0));
        Ok(scored.into_iter().take(MAX_SIMILAR).map(|(_, path)| path).collect())
    }
}

fn comparable(path: &str) -> String {
    cut(path.trim_end_matches('/'), COMPARED_BYTES).to_lowercase()
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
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

fn matching_lines(objects: &Objects, file: Node, regex: &Regex, most: usize) -> Result<Vec<u32>> {
    let (content, bytes) = objects.load(file)?;
    // One pass over the whole file rules most files out.
    if content == Content::Link || !regex.is_match(&bytes) {
        return Ok(Vec::new());
    }
    Ok((1..).zip(bytes.lines()).filter(|(_, line)| regex.is_match(line)).map(|(number, _)| number).take(most).collect())
}
