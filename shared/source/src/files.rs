//! The regular files of one side, and passes over their text.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError};

use argus_domain::change::Content;
use gix::ObjectId;
use gix::objs::tree::EntryKind;
use rayon::prelude::*;

use crate::error::Result;
use crate::objects::{HASH, Objects};
use crate::snapshot::{Side, Snapshot};
use crate::tree::{self, Node};

/// A run of blobs shares a buffer and a cache of deltas. Short runs keep every thread busy to the end.
const MAX_RUN: usize = 256;
const RUNS_PER_THREAD: usize = 4;

/// Names a file's bytes, whatever its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlobId(pub(crate) ObjectId);

/// In path order, without links and submodules.
pub struct Files(Vec<(String, BlobId)>);

impl Files {
    fn under(objects: &Objects, root: ObjectId) -> Result<Self> {
        let added = tree::differences(objects, HASH.empty_tree(), root)?.into_iter();
        Ok(Self(
            added.filter_map(|file| Some((file.path, BlobId(file.new.filter(|node| node.is_file())?.id)))).collect(),
        ))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, BlobId)> {
        self.0.iter().map(|(path, blob)| (path.as_str(), *blob))
    }

    pub fn get(&self, path: &str) -> Option<BlobId> {
        self.0.binary_search_by(|(other, _)| other.as_str().cmp(path)).ok().map(|position| self.0[position].1)
    }

    /// The files directly in `folder`, with their whole paths. `""` is the root.
    pub fn in_folder<'a>(&'a self, folder: &str) -> impl Iterator<Item = (&'a str, BlobId)> + use<'a> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{}/", folder.trim_end_matches('/')) };
        let from = &self.0[self.0.partition_point(|(path, _)| *path < prefix)..];
        let under = &from[..from.partition_point(|(path, _)| path.starts_with(&prefix))];
        under
            .iter()
            .map(|(path, blob)| (path.as_str(), *blob))
            .filter(move |(path, _)| !path[prefix.len()..].contains('/'))
    }
}

impl Snapshot {
    /// Listed once for each side.
    pub fn files(&self, side: Side) -> Result<Arc<Files>> {
        let root = self.root(side);
        let mut lists = self.memory.files.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(files) = lists.get(&root) {
            return Ok(files.clone());
        }
        let files = Arc::new(Files::under(&self.store.objects(), root)?);
        lists.insert(root, files.clone());
        Ok(files)
    }

    /// `None` if the file is binary, too large or missing.
    pub fn blob_text(&self, id: BlobId) -> Result<Option<String>> {
        let (content, bytes) = self.store.objects().load(Node { kind: EntryKind::Blob, id: id.0 })?;
        Ok(matches!(content, Content::Text | Content::LossyText).then(|| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// What `look` finds in each blob, or `None` for one that is missing or over `max_bytes`. Binary ones look empty.
    pub(crate) fn scan<T: Clone + Send>(
        &self,
        blobs: &[BlobId],
        max_bytes: u64,
        look: impl Fn(&[u8]) -> T + Sync,
    ) -> Result<Vec<Option<T>>> {
        // Git packs files in about the order of their paths, so sorting by place in the pack gains nothing.
        let (mut distinct, mut positions) = (Vec::new(), HashMap::with_capacity(blobs.len()));
        for blob in blobs {
            positions.entry(blob).or_insert_with(|| {
                distinct.push(blob);
                distinct.len() - 1
            });
        }
        let scan_run = |run: &[&BlobId]| {
            let (objects, mut buffer) = (self.store.objects(), Vec::new());
            run.iter().map(|blob| Ok(objects.text(blob.0, max_bytes, &mut buffer)?.map(&look))).collect()
        };
        let run = (distinct.len() / (rayon::current_num_threads() * RUNS_PER_THREAD)).clamp(1, MAX_RUN);
        let runs: Vec<Vec<_>> = distinct.par_chunks(run).map(scan_run).collect::<Result<_>>()?;
        Ok(blobs.iter().map(|blob| runs[positions[blob] / run][positions[blob] % run].clone()).collect())
    }
}
