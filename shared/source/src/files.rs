//! The regular files of one side, and passes over their text.

use std::sync::Arc;

use gix::ObjectId;
use gix::objs::tree::EntryKind;
use rayon::prelude::*;

use crate::error::Result;
use crate::objects::{HASH, Objects};
use crate::snapshot::{Side, Snapshot};
use crate::tree::{self, Node};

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
        let mut lists = self.memory.files.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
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
        Ok(matches!(content, argus_domain::change::Content::Text | argus_domain::change::Content::LossyText)
            .then(|| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// What `look` finds in each blob, or `None` for one that is missing or over `max_bytes`. Binary ones look empty.
    pub(crate) fn scan<T: Send>(
        &self,
        blobs: &[BlobId],
        max_bytes: u64,
        look: impl Fn(&[u8]) -> T + Sync,
    ) -> Result<Vec<Option<T>>> {
        let scan = |(objects, buffer): &mut (Objects, Vec<u8>), blob: &BlobId| {
            Ok(objects.text(blob.0, max_bytes, buffer)?.map(&look))
        };
        blobs.par_iter().map_init(|| (self.store.objects(), Vec::new()), scan).collect()
    }
}
