//! Merge bases and commit messages, in a history that may be cut short.

use std::collections::HashSet;

use gix::ObjectId;
use gix::objs::{FindExt, FindHeader};
use gix::revwalk::Graph;
use gix::traverse::commit::Simple;
use gix::traverse::commit::simple::{CommitTimeOrder, Sorting};

use crate::error::{Result, SourceError};
use crate::objects::Objects;

const MAX_MESSAGES: usize = 50;

pub fn tree_of(objects: &Objects, commit: ObjectId) -> Result<ObjectId> {
    Ok(objects.find_commit(&commit, &mut Vec::new())?.tree())
}

/// The merge base that git would find in the whole history. With `shallow`, some of that history may be absent.
pub fn merge_base(objects: &Objects, head: ObjectId, target: ObjectId, shallow: bool) -> Result<ObjectId> {
    let bases = gix::revision::plumbing::merge_base(head, &[target], &mut Graph::new(objects, None))?;
    let base = bases.map(|bases| *bases.first());
    if shallow {
        let (ours, theirs) = (Ancestry::of(objects, head)?, Ancestry::of(objects, target)?);
        let base_time = base.map(|base| time_of(objects, base)).transpose()?;
        // A better base can lie only behind a cut that just one side reaches. Behind one of the target's that is older
        // than this base, all is older still. The head's dates are the author's to choose, so they prove nothing.
        let doubtful = ours.cuts.iter().any(|(cut, _)| !theirs.commits.contains(cut))
            || theirs.cuts.iter().any(|(cut, time)| !ours.commits.contains(cut) && Some(*time) >= base_time);
        if doubtful {
            return Err(SourceError::NoMergeBase { shallow: true });
        }
    }
    base.ok_or(SourceError::NoMergeBase { shallow: false })
}

/// The commits behind `tip` of which a parent is not at hand.
pub fn boundary(objects: &Objects, tip: ObjectId) -> Result<impl Iterator<Item = ObjectId>> {
    Ok(Ancestry::of(objects, tip)?.cuts.into_iter().map(|(commit, _)| commit))
}

fn time_of(objects: &Objects, commit: ObjectId) -> Result<i64> {
    Ok(objects.find_commit_iter(&commit, &mut Vec::new())?.committer()?.seconds())
}

/// The commits at hand that one commit leads to.
struct Ancestry {
    commits: HashSet<ObjectId>,
    /// Those that lack a parent, with their times.
    cuts: Vec<(ObjectId, i64)>,
}

impl Ancestry {
    fn of(objects: &Objects, tip: ObjectId) -> Result<Self> {
        let mut ancestry = Self { commits: HashSet::from([tip]), cuts: Vec::new() };
        let mut pending = vec![tip];
        while let Some(commit) = pending.pop() {
            for parent in objects.find_commit_iter(&commit, &mut Vec::new())?.parent_ids() {
                if objects.try_header(&parent)?.is_none() {
                    ancestry.cuts.push((commit, time_of(objects, commit)?));
                } else if ancestry.commits.insert(parent) {
                    pending.push(parent);
                }
            }
        }
        Ok(ancestry)
    }
}

/// The messages of the last commits that `head` has and `target` lacks, oldest first.
pub fn messages(objects: &Objects, head: ObjectId, target: ObjectId) -> Result<Vec<String>> {
    let at_hand = |id: &gix::oid| !matches!(objects.try_header(id), Ok(None));
    let newest_first = Sorting::ByCommitTime(CommitTimeOrder::NewestFirst);
    let mut messages = Vec::new();
    for commit in Simple::filtered([head], objects, at_hand).sorting(newest_first)?.hide([target])?.take(MAX_MESSAGES) {
        let message = objects.find_commit(&commit?.id, &mut Vec::new())?.message.to_string();
        messages.push(message.trim().to_owned());
    }
    messages.reverse();
    Ok(messages)
}
