//! The lines that differ between two texts, as `git diff` finds them by default.
//!
//! `git diff -U0` now and then differs from that, because it first cuts off the tail that both texts share.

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
        return vec![first_to_last_difference(old, new)];
    }
    let diff = diff_with_slider_heuristics(Algorithm::Myers, &InternedInput::new(old, new));
    diff.hunks().map(|hunk| Edit { old: hunk.before, new: hunk.after }).collect()
}

/// Every old line goes, and every new line comes.
pub fn replacement(old: &[u8], new: &[u8]) -> Vec<Edit> {
    if old.is_empty() && new.is_empty() { Vec::new() } else { vec![Edit { old: 0..count(old), new: 0..count(new) }] }
}

fn first_to_last_difference(old: &[u8], new: &[u8]) -> Edit {
    let (old_count, new_count) = (count(old), count(new));
    let (old, new) = (old.lines_with_terminator(), new.lines_with_terminator());
    let start = old.clone().zip(new.clone()).take_while(|(old, new)| old == new).count() as u32;
    let tail = old.rev().zip(new.rev()).take_while(|(old, new)| old == new).count() as u32;
    let tail = tail.min(old_count.min(new_count) - start);
    Edit { old: start..old_count - tail, new: start..new_count - tail }
}

fn count(text: &[u8]) -> u32 {
    text.lines_with_terminator().count() as u32
}
