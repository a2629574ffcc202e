//! Pairs deleted files with added ones, by git's default rules.

use std::convert::Infallible;
use std::ops::ControlFlow;

use gix::diff::rewrites::Tracker;
use gix::diff::rewrites::tracker::{Change, ChangeKind, Context};
use gix::diff::{Rewrites, blob};
use gix::glob::pattern::Case;
use gix::objs::tree::EntryMode;
use gix::worktree::{Stack, stack};

use crate::error::Result;
use crate::objects::{HASH, Objects};
use crate::tree::{Difference, Node};

/// Git's defaults: half of a file must remain, and likeness is not measured between more than 1000 by 1000 files.
const BY_LIKENESS: Rewrites = Rewrites { copies: None, percentage: Some(0.5), limit: 1000, track_empty: true };
const EXACT: Rewrites = Rewrites { percentage: None, ..BY_LIKENESS };

/// The two sides of one changed file.
pub struct Pair {
    pub path: String,
    pub renamed_from: Option<String>,
    pub old: Option<Node>,
    pub new: Option<Node>,
}

impl Pair {
    pub fn old_path(&self) -> &str {
        self.renamed_from.as_deref().unwrap_or(&self.path)
    }
}

/// In path order.
pub fn pair_up(objects: &Objects, differences: Vec<Difference>) -> Result<Vec<Pair>> {
    let unpaired = |Difference { path, old, new }| Pair { path, renamed_from: None, old, new };
    let mut pairs: Vec<_> = differences.into_iter().map(unpaired).collect();
    join_renames(objects, &mut pairs, EXACT)?;
    join_renames(objects, &mut pairs, BY_LIKENESS)?;
    Ok(pairs)
}

/// A file that is only on one side.
#[derive(Clone)]
struct Candidate {
    position: usize,
    file: Node,
    kind: ChangeKind,
}

impl Change for Candidate {
    fn id(&self) -> Option<&gix::oid> {
        Some(&self.file.id)
    }

    fn kind(&self) -> ChangeKind {
        self.kind
    }

    fn entry_mode(&self) -> EntryMode {
        self.file.kind.into()
    }
}

fn join_renames(objects: &Objects, pairs: &mut Vec<Pair>, rules: Rewrites) -> Result<()> {
    if pairs.iter().all(|pair| pair.old.is_some()) || pairs.iter().all(|pair| pair.new.is_some()) {
        return Ok(());
    }
    let mut tracker = Tracker::new(rules);
    for (position, pair) in pairs.iter().enumerate() {
        let (file, kind) = match (pair.old, pair.new) {
            (Some(old), None) => (old, ChangeKind::Deletion),
            (None, Some(new)) => (new, ChangeKind::Addition),
            _ => continue,
        };
        // Measuring likeness loads the file.
        if rules == EXACT || objects.obstacle(file)?.is_none() {
            tracker.try_push_change(Candidate { position, file, kind }, pair.path.as_str().into());
        }
    }
    tracker.emit(
        |added, deleted| {
            if let Some(deleted) = deleted {
                let (from, to) = (deleted.change.position, added.change.position);
                pairs[to].old = pairs[from].old.take();
                pairs[to].renamed_from = Some(pairs[from].path.clone());
            }
            ControlFlow::Continue(())
        },
        &mut plain_reader(),
        objects,
        |_| Ok::<_, Infallible>(()),
        Context::default(),
    )?;
    pairs.retain(|pair| pair.old.or(pair.new).is_some());
    Ok(())
}

/// Reads blobs as they are stored: with no attributes, filters or drivers.
fn plain_reader() -> blob::Platform {
    let filter = gix::filter::plumbing::Pipeline::new(Default::default(), HASH, Default::default());
    let pipeline = blob::Pipeline::new(Default::default(), filter, Vec::new(), Default::default());
    let attributes = stack::State::AttributesStack(Default::default());
    let attributes = Stack::new("", attributes, Case::Sensitive, Vec::new(), Vec::new());
    blob::Platform::new(Default::default(), pipeline, blob::pipeline::Mode::ToGit, attributes)
}
