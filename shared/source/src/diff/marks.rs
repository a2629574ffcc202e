//! Which changed files `.gitattributes` marks as not written by hand.

use std::collections::{HashSet, VecDeque};
use std::path::Path;

use argus_domain::scope::Mark;
use gix::ObjectId;
use gix::attrs::search::{MetadataCollection, Outcome};
use gix::attrs::{Search, StateRef};
use gix::glob::pattern::Case;
use gix::objs::tree::EntryKind;

use super::renames::Pair;
use crate::error::Result;
use crate::objects::Objects;
use crate::snapshot::Snapshot;
use crate::tree;

const FILE_NAME: &str = ".gitattributes";

const ATTRIBUTES: [(&str, Mark); 2] = [("linguist-generated", Mark::Generated), ("linguist-vendored", Mark::Vendored)];

/// One for each pair. A mark must hold for the old path before the change and for the new path on the trusted side, so
/// that a change can neither mark a file nor move one under a mark.
pub fn marks(objects: &Objects, snapshot: &Snapshot, pairs: &[Pair]) -> Result<Vec<Option<Mark>>> {
    let mut base = Attributes::above(objects, snapshot.base, pairs.iter().map(Pair::old_path))?;
    let mut trusted = Attributes::above(objects, snapshot.trusted, pairs.iter().map(|pair| pair.path.as_str()))?;
    let mark = |pair: &Pair| {
        let holds = |(name, _): &(&str, Mark)| base.is_set(pair.old_path(), name) && trusted.is_set(&pair.path, name);
        ATTRIBUTES.into_iter().find(holds).map(|(_, mark)| mark)
    };
    Ok(pairs.iter().map(mark).collect())
}

struct Attributes {
    patterns: Search,
    outcome: Outcome,
}

impl Attributes {
    /// Reads the attribute files that bear on `paths`, and opens no other folder.
    fn above<'a>(objects: &Objects, root: ObjectId, paths: impl Iterator<Item = &'a str>) -> Result<Self> {
        let folders: HashSet<&str> =
            paths.flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..=end])).collect();
        let (mut patterns, mut names) = (Search::default(), MetadataCollection::default());
        // Outer folders come first, because later patterns win.
        let mut pending = VecDeque::from([("", root)]);
        while let Some((folder, tree)) = pending.pop_front() {
            for (name, node) in tree::listing(objects, tree)?.unwrap_or_default() {
                if node.is_folder() {
                    pending.extend(folders.get(format!("{folder}{name}").as_str()).map(|folder| (*folder, node.id)));
                } else if name == FILE_NAME && node.kind != EntryKind::Link {
                    let (source, allow_macros) = (Path::new(folder).join(FILE_NAME), folder.is_empty());
                    let (_, bytes) = objects.load(node)?;
                    patterns.add_patterns_buffer(&bytes, source, Some(Path::new("")), &mut names, allow_macros)?;
                }
            }
        }
        let mut outcome = Outcome::default();
        outcome.initialize_with_selection(&names, ATTRIBUTES.map(|(name, _)| name));
        Ok(Self { patterns, outcome })
    }

    fn is_set(&mut self, path: &str, name: &str) -> bool {
        self.outcome.reset();
        self.patterns.pattern_matching_relative_path(path.into(), Case::Sensitive, Some(false), &mut self.outcome);
        self.outcome.iter_selected().map(|found| found.assignment).any(|assignment| {
            let is_true = assignment.state == StateRef::Set || assignment.state.as_bstr() == Some("true".into());
            is_true && assignment.name.as_str() == name
        })
    }
}
