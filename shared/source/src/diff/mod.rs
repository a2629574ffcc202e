//! What a change did to each file.

pub mod lines;
mod marks;
pub mod renames;

use argus_domain::change::{ChangedFile, Content};
use rayon::prelude::*;

use self::renames::Pair;
use crate::error::Result;
use crate::objects::Objects;
use crate::snapshot::Snapshot;
use crate::tree::{self, Node};
use argus_domain::scope::Mark;

/// With fewer files, starting threads costs more than it saves.
const MIN_PARALLEL_FILES: usize = 24;

pub struct FileDiff<'a> {
    pub file: ChangedFile,
    /// Empty for a side that is neither text nor a link.
    pub old: &'a str,
    pub new: &'a str,
    pub mark: Option<Mark>,
}

impl Snapshot {
    /// Visits every changed file, and returns the results in path order. A file's text is in memory only for its visit.
    pub fn map_changes<T: Send>(&self, visit: impl Fn(FileDiff<'_>) -> T + Sync) -> Result<Vec<T>> {
        let mut objects = self.store.objects();
        let pairs = renames::pair_up(&objects, tree::differences(&objects, self.base, self.head)?)?;
        let marks = marks::marks(&objects, self, &pairs)?;
        let diff = |objects: &mut Objects, (pair, mark)| diff_file(objects, pair, mark, &visit);
        if pairs.len() < MIN_PARALLEL_FILES {
            pairs.into_iter().zip(marks).map(|file| diff(&mut objects, file)).collect()
        } else {
            pairs.into_par_iter().zip(marks).map_init(|| self.store.objects(), diff).collect()
        }
    }
}

fn diff_file<T>(objects: &Objects, pair: Pair, mark: Option<Mark>, visit: impl Fn(FileDiff<'_>) -> T) -> Result<T> {
    let load = |file: Option<Node>| file.map(|file| objects.load(file)).transpose().map(Option::unzip);
    let ((before, old), (after, new)) = (load(pair.old)?, load(pair.new)?);
    let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
    // A link and a file have no line in common, whatever their text.
    let same_type = (before == Some(Content::Link)) == (after == Some(Content::Link));
    let file = ChangedFile {
        path: pair.path,
        renamed_from: pair.renamed_from,
        before,
        after,
        mode_changed: pair.old.zip(pair.new).is_some_and(|(old, new)| old.kind != new.kind),
        edits: if same_type { lines::edits(&old, &new) } else { lines::replacement(&old, &new) },
    };
    Ok(visit(FileDiff { file, old: &String::from_utf8_lossy(&old), new: &String::from_utf8_lossy(&new), mark }))
}
