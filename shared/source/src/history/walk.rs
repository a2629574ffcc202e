//! What each commit did to a path. What is learnt for one path is kept for the next.

use std::cmp::Ordering;
use std::collections::HashMap;

use gix::ObjectId;
use gix::bstr::BString;
use gix::objs::tree::EntryRef;
use gix::objs::{CommitRefIter, Find, FindHeader, TreeRefIter};

use crate::diff::renames::pair_up;
use crate::error::Result;
use crate::objects::{HASH, Objects};
use crate::tree::{self, Difference, Node};

/// With more deleted files in a commit, only those with the same name or bytes are tried as a file's origin.
const MAX_ORIGINS: usize = 8;
/// A larger file is followed only through a rename that leaves its bytes alone.
const MAX_LIKENED_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub struct Commit {
    tree: ObjectId,
    pub parent: Option<ObjectId>,
    /// The second parent.
    pub merged: Option<ObjectId>,
}

pub struct Change {
    pub old_path: String,
    /// The old and the new, unless they are the same.
    pub blobs: Option<(Option<ObjectId>, ObjectId)>,
}

/// An entry that the older tree lacks, or has with another id.
struct Changed {
    name: BString,
    old: Option<Node>,
    new: Node,
}

/// `None` stands for missing objects. Pairs are of an old tree and a new one.
#[derive(Default)]
pub struct Walked {
    commits: HashMap<ObjectId, Option<Commit>>,
    folders: HashMap<(ObjectId, ObjectId), Option<Vec<Changed>>>,
    deleted: HashMap<(ObjectId, ObjectId), Vec<Difference>>,
}

pub struct Walk<'a> {
    objects: &'a Objects<'a>,
    walked: &'a mut Walked,
}

impl<'a> Walk<'a> {
    pub fn new(objects: &'a Objects<'a>, walked: &'a mut Walked) -> Self {
        Self { objects, walked }
    }

    pub fn commit(&mut self, id: ObjectId) -> Result<Option<Commit>> {
        if let Some(commit) = self.walked.commits.get(&id) {
            return Ok(*commit);
        }
        let mut commit = None;
        if let Some(object) = self.objects.try_find(&id, &mut Vec::new())? {
            let fields = || CommitRefIter::from_bytes(object.data, HASH);
            let mut parents = fields().parent_ids();
            commit = Some(Commit { tree: fields().tree_id()?, parent: parents.next(), merged: parents.next() });
        }
        self.walked.commits.insert(id, commit);
        Ok(commit)
    }

    /// What became of `path` between `parent` and `commit`. `None` if it is no file, or an object is missing.
    pub fn change(&mut self, parent: Option<ObjectId>, commit: Commit, path: &str) -> Result<Option<Change>> {
        let old_root = match parent {
            Some(parent) => self.commit(parent)?.map(|parent| parent.tree),
            None => Some(HASH.empty_tree()),
        };
        let Some(old_root) = old_root else { return Ok(None) };
        let (mut old, mut new) = (Some(Node::folder(old_root)), Node::folder(commit.tree));
        let mut names = tree::names(path).peekable();
        while let Some(name) = names.next() {
            let Some(entries) = self.changed(old.map_or(HASH.empty_tree(), |old| old.id), new.id)? else {
                return Ok(None);
            };
            let is_folder = names.peek().is_some();
            match entries.iter().find(|entry| entry.name == name && entry.new.is_folder() == is_folder) {
                Some(entry) => (old, new) = (entry.old, entry.new),
                None => return Ok(Some(Change { old_path: path.to_owned(), blobs: None })),
            }
        }
        if !new.is_file() {
            return Ok(None);
        }
        let mut old_path = path.to_owned();
        if old.is_none()
            && let Some(origin) = self.origin((old_root, commit.tree), path, new)?
        {
            (old_path, old) = origin;
        }
        let old = old.map(|old| old.id);
        Ok(Some(Change { old_path, blobs: (old != Some(new.id)).then_some((old, new.id)) }))
    }

    fn changed(&mut self, old: ObjectId, new: ObjectId) -> Result<Option<&[Changed]>> {
        if !self.walked.folders.contains_key(&(old, new)) {
            let (mut old_buffer, mut new_buffer) = (Vec::new(), Vec::new());
            let trees =
                self.objects.try_find(&new, &mut new_buffer)?.zip(self.objects.try_find(&old, &mut old_buffer)?);
            let changed = trees.map(|(new, old)| compare(old.data, new.data)).transpose()?;
            self.walked.folders.insert((old, new), changed);
        }
        Ok(self.walked.folders[&(old, new)].as_deref())
    }

    /// The deleted file that was renamed to `path`, if any.
    fn origin(
        &mut self,
        roots: (ObjectId, ObjectId),
        path: &str,
        file: Node,
    ) -> Result<Option<(String, Option<Node>)>> {
        if roots.0 == HASH.empty_tree() {
            return Ok(None);
        }
        if !self.walked.deleted.contains_key(&roots) {
            let mut deleted = tree::differences(self.objects, roots.0, roots.1)?;
            deleted.retain(|difference| difference.new.is_none());
            self.walked.deleted.insert(roots, deleted);
        }
        let deleted = &self.walked.deleted[&roots];
        let same_bytes = deleted.iter().filter(|other| other.old == Some(file));
        let is_likely =
            |other: &&Difference| deleted.len() <= MAX_ORIGINS || tree::file_name(&other.path) == tree::file_name(path);
        let mut candidates: Vec<_> = same_bytes.take(1).cloned().collect();
        let is_small = |file: Node| matches!(self.objects.try_header(&file.id), Ok(Some(header)) if header.size <= MAX_LIKENED_BYTES);
        if candidates.is_empty() && is_small(file) {
            candidates.extend(
                deleted
                    .iter()
                    .filter(is_likely)
                    .take(MAX_ORIGINS)
                    .filter(|other| other.old.is_some_and(is_small))
                    .cloned(),
            );
        }
        candidates.push(Difference { path: path.to_owned(), old: None, new: Some(file) });
        Ok(pair_up(self.objects, candidates)?.into_iter().find_map(|pair| Some((pair.renamed_from?, pair.old))))
    }
}

fn compare(old: &[u8], new: &[u8]) -> Result<Vec<Changed>> {
    let node = |entry: &EntryRef| Node { kind: entry.mode.kind(), id: entry.oid.to_owned() };
    let mut old = TreeRefIter::from_bytes(old, HASH).map_while(|entry| entry.ok()).peekable();
    let mut changed = Vec::new();
    for entry in TreeRefIter::from_bytes(new, HASH) {
        let entry = entry?;
        while old.next_if(|old| *old < entry).is_some() {}
        let before = old.next_if(|old| old.cmp(&entry) == Ordering::Equal);
        if before.is_none_or(|before| before.oid != entry.oid) {
            changed.push(Changed {
                name: entry.filename.to_owned(),
                old: before.as_ref().map(node),
                new: node(&entry),
            });
        }
    }
    Ok(changed)
}
