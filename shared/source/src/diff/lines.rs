//! The lines that differ between two texts, as `git diff` finds them by default.
//!
//! `git diff -U0` now and then differs from that, because it first cuts off the tail that both texts share.

use std::ops::Range;

use argus_domain::change::Edit;
use gix::bstr::ByteSlice;
use gix::diff::blob::{Algorithm, InternedInput, diff_with_slider_heuristics};

/// At worst, comparing takes time that grows faster than the number of lines: seconds here, but minutes at 32 MiB.
const MAX_COMPARED_LINES: u32 = 250_000;

/// Takes bytes, since a change from one Latin-1 letter to another would vanish from lossy text.
pub fn edits(old: &[u8], new: &[u8]) -> Vec<Edit> {
    if old == new {
        return Vec::new();
    }
    if old.is_empty() || new.is_empty() {
        return replacement(old, new);
    }
    if count(old).max(count(new)) > MAX_COMPARED_LINES {
        return between_shared_ends(old, new, replacement);
    }
    let diff = diff_with_slider_heuristics(Algorithm::Myers, &InternedInput::new(old, new));
    diff.hunks().map(|hunk| Edit { old: hunk.before, new: hunk.after }).collect()
}

/// Every old line goes, and every new line comes.
pub fn replacement(old: &[u8], new: &[u8]) -> Vec<Edit> {
    if old.is_empty() && new.is_empty() { Vec::new() } else { vec![Edit { old: 0..count(old), new: 0..count(new) }] }
}

/// Faster than [`edits`] for a small edit to a long text, but among repeated lines it may choose others than git.
pub fn quick_edits(old: &[u8], new: &[u8]) -> Vec<Edit> {
    between_shared_ends(old, new, edits)
}

/// Compares only what lies from the first line that differs to the last.
fn between_shared_ends(old: &[u8], new: &[u8], compare: fn(&[u8], &[u8]) -> Vec<Edit>) -> Vec<Edit> {
    let shared = |(old, new): (&[u8], &[u8])| (old == new).then_some(old.len());
    let head_bytes = old.lines_with_terminator().zip(new.lines_with_terminator()).map_while(shared).sum();
    let ((head, old), new) = (old.split_at(head_bytes), &new[head_bytes..]);
    let tail = old.lines_with_terminator().rev().zip(new.lines_with_terminator().rev());
    let tail_bytes: usize = tail.map_while(shared).sum();
    let [old, new] = [old, new].map(|rest| &rest[..rest.len() - tail_bytes]);
    let start = count(head);
    let shift = |range: Range<u32>| range.start + start..range.end + start;
    compare(old, new).into_iter().map(|edit| Edit { old: shift(edit.old), new: shift(edit.new) }).collect()
}

fn count(text: &[u8]) -> u32 {
    text.lines_with_terminator().count() as u32
}
