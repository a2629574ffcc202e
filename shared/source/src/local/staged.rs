//! Turns the index into a tree, as `git write-tree` would.

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::index::entry::{Flags, Stage};
use gix::index::{Entry, State, extension};
use gix::objs::tree::EntryKind;
use gix::objs::{Tree, tree};

use crate::error::{Result, SourceError};
use crate::objects::{HASH, Store};

pub fn tree(store: &mut Store, index: &State) -> Result<ObjectId> {
    if let Some(entry) = index.entries().iter().find(|entry| entry.stage() != Stage::Unconflicted) {
        return Err(SourceError::Conflict(entry.path(index).to_string()));
    }
    folder(store, index, index.entries(), 0, index.tree())
}

/// `entries` are all those in one folder, whose path takes the first `prefix` bytes of theirs.
fn folder(
    store: &mut Store,
    index: &State,
    mut entries: &[Entry],
    prefix: usize,
    cached: Option<&extension::Tree>,
) -> Result<ObjectId> {
    // Git remembers the tree of each folder in which nothing was staged.
    if let Some(cached) = cached.filter(|cached| cached.num_entries == Some(entries.len() as u32)) {
        return Ok(cached.id);
    }
    let mut tree = Tree::empty();
    while let Some(first) = entries.first() {
        let path = first.path(index);
        let Some((name, rest)) = path[prefix..].split_once_str("/") else {
            if let Some(mode) = first.mode.to_tree_entry_mode().filter(|_| !first.flags.contains(Flags::INTENT_TO_ADD))
            {
                tree.entries.push(tree::Entry { mode, filename: path[prefix..].into(), oid: first.id });
            }
            entries = &entries[1..];
            continue;
        };
        let inner_prefix = &path[..path.len() - rest.len()];
        let (inside, after) =
            entries.split_at(entries.partition_point(|entry| entry.path(index).starts_with(inner_prefix)));
        let oid = if rest.is_empty() {
            // A sparse index holds a whole folder as one entry.
            first.id
        } else {
            let cached = cached.and_then(|cached| child(cached, name));
            folder(store, index, inside, inner_prefix.len(), cached)?
        };
        if oid != HASH.empty_tree() {
            tree.entries.push(tree::Entry { mode: EntryKind::Tree.into(), filename: name.into(), oid });
        }
        entries = after;
    }
    store.add_tree(&tree)
}

fn child<'a>(cached: &'a extension::Tree, name: &[u8]) -> Option<&'a extension::Tree> {
    let position = cached.children.binary_search_by(|child| child.name.as_slice().cmp(name)).ok()?;
    Some(&cached.children[position])
}
