//! The earlier commits that touched some lines.
//!
//! The work is bounded by counts, and for each call alone, so an answer depends neither on time nor on other calls.

mod subject;
mod walk;

use std::ops::Range;
use std::sync::PoisonError;

use argus_domain::change::{Edit, Lines, Sha};
use gix::ObjectId;
use gix::objs::FindExt;

pub(crate) use self::walk::Walked;
use self::walk::{Commit, Walk};
use crate::diff::lines::quick_edits;
use crate::error::Result;
use crate::objects::{Objects, to_sha};
use crate::snapshot::Snapshot;

const MAX_COMMITS: usize = 100;
const MAX_DIFFS: usize = 16;
/// Of all the versions of a file that one call compares.
const MAX_COMPARED_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PastChange {
    pub commit: Sha,
    /// As `YYYY-MM-DD`.
    pub date: String,
    pub subject: String,
    /// A guess from the subject.
    pub is_fix: bool,
}

impl Snapshot {
    /// Up to `most` commits before the change that touched `lines` of the base side, newest first. With no `lines`,
    /// those that touched the file.
    ///
    /// Looks at 100 commits at most, and stops where the history at hand does.
    pub fn history(&self, path: &str, lines: &[Lines], most: usize) -> Result<Vec<PastChange>> {
        let objects = self.store.objects();
        let mut walked = self.memory.walked.lock().unwrap_or_else(PoisonError::into_inner);
        let mut tracer = Tracer {
            objects: &objects,
            walk: Walk::new(&objects, &mut walked),
            diffs_left: MAX_DIFFS,
            bytes_left: MAX_COMPARED_BYTES,
        };
        let ranges = lines.iter().map(|lines| lines.start.saturating_sub(1)..lines.end).collect();
        let mut trail = self.base_commit.map(|commit| Trail {
            commit,
            path: path.to_owned(),
            ranges: (!lines.is_empty()).then_some(ranges),
        });
        let mut found = Vec::new();
        for _ in 0..MAX_COMMITS {
            let Some(current) = trail.filter(|_| found.len() < most) else { break };
            let step = tracer.step(&current)?;
            if step.is_touched {
                found.push(describe(&objects, current.commit)?);
            }
            trail = step.earlier;
        }
        Ok(found)
    }
}

/// Where the followed lines are in one commit.
struct Trail {
    commit: ObjectId,
    path: String,
    /// Indexes from 0. `None` for the whole file.
    ranges: Option<Vec<Range<u32>>>,
}

/// What one commit did to the lines. The default is that this cannot be told.
#[derive(Default)]
struct Step {
    is_touched: bool,
    /// `None` where the trail ends.
    earlier: Option<Trail>,
}

struct Tracer<'a> {
    objects: &'a Objects<'a>,
    walk: Walk<'a>,
    diffs_left: usize,
    bytes_left: u64,
}

impl Tracer<'_> {
    fn step(&mut self, trail: &Trail) -> Result<Step> {
        let Some(commit) = self.walk.commit(trail.commit)? else {
            return Ok(Step::default());
        };
        let step = self.step_to(commit.parent, commit, trail)?;
        // A merge that says nothing of itself leaves the word to the commits that it brought in.
        if step.is_touched && commit.merged.is_some() && subject::is_bare_merge(&message(self.objects, trail.commit)?) {
            let aside = self.step_to(commit.merged, commit, trail)?;
            if !aside.is_touched && aside.earlier.is_some() {
                return Ok(aside);
            }
        }
        Ok(step)
    }

    fn step_to(&mut self, parent: Option<ObjectId>, commit: Commit, trail: &Trail) -> Result<Step> {
        let Some(change) = self.walk.change(parent, commit, &trail.path)? else {
            return Ok(Step::default());
        };
        let (is_touched, ranges) = match (change.blobs, &trail.ranges) {
            (None, ranges) => (false, ranges.clone()),
            (Some((None, _)), _) => return Ok(Step { is_touched: true, earlier: None }),
            (Some(_), None) => (true, None),
            (Some((Some(old), new)), Some(ranges)) => {
                let Some(edits) = self.diff(old, new)? else {
                    return Ok(Step::default());
                };
                let earlier = ranges.iter().map(|range| before(range, &edits)).filter(|range| !range.is_empty());
                (ranges.iter().any(|range| touches(range, &edits)), Some(earlier.collect()))
            }
        };
        let goes_on = ranges.as_ref().is_none_or(|ranges| !ranges.is_empty());
        Ok(Step {
            is_touched,
            earlier: parent.filter(|_| goes_on).map(|commit| Trail { commit, path: change.old_path, ranges }),
        })
    }

    /// `None` if a side is missing, or the allowance is spent.
    fn diff(&mut self, old: ObjectId, new: ObjectId) -> Result<Option<Vec<Edit>>> {
        if self.diffs_left == 0 {
            return Ok(None);
        }
        let (mut old_buffer, mut new_buffer) = (Vec::new(), Vec::new());
        let new = self.objects.text(new, self.bytes_left / 2, &mut new_buffer)?;
        let old = self.objects.text(old, self.bytes_left / 2, &mut old_buffer)?;
        Ok(old.zip(new).map(|(old, new)| {
            self.diffs_left -= 1;
            self.bytes_left -= (old.len() + new.len()) as u64;
            quick_edits(old, new)
        }))
    }
}

/// Whether an edit wrote one of the lines, or removed some from between them.
fn touches(range: &Range<u32>, edits: &[Edit]) -> bool {
    edits.get(edits.partition_point(|edit| edit.new.end <= range.start)).is_some_and(|edit| edit.new.start < range.end)
}

/// Where the lines were before `edits`. An end that lies in an edit takes in all that the edit replaced.
fn before(range: &Range<u32>, edits: &[Edit]) -> Range<u32> {
    let old_lines = |line: u32| match edits[..edits.partition_point(|edit| edit.new.start <= line)].last() {
        None => line..line + 1,
        Some(edit) if line < edit.new.end => edit.old.clone(),
        Some(edit) => {
            let line = (line - edit.new.end).saturating_add(edit.old.end);
            line..line.saturating_add(1)
        }
    };
    old_lines(range.start).start..old_lines(range.end.saturating_sub(1)).end
}

fn message(objects: &Objects, commit: ObjectId) -> Result<String> {
    Ok(objects.find_commit(&commit, &mut Vec::new())?.message.to_string())
}

fn describe(objects: &Objects, commit: ObjectId) -> Result<PastChange> {
    let time = objects.find_commit_iter(&commit, &mut Vec::new())?.committer()?.time().unwrap_or_default();
    let subject = subject::of(&message(objects, commit)?);
    Ok(PastChange {
        commit: to_sha(commit),
        date: time.format_or_unix(gix::date::time::format::SHORT),
        is_fix: subject::is_fix(&subject),
        subject,
    })
}
