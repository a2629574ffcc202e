//! The lines that differ between two texts, as `git diff` finds them by default.

use argus_domain::change::Edit;
use gix::bstr::ByteSlice;
use gix::diff::blob::{Algorithm, InternedInput, diff_with_slider_heuristics};

/// Takes bytes, since a change from one Latin-1 letter to another would vanish from lossy text.
pub fn edits(old: &[u8], new: &[u8]) -> Vec<Edit> {
    if old == new {
        return Vec::new();
    }
    if old.is_empty() || new.is_empty() {
        return replacement(old, new);
    }
    let diff = diff_with_slider_heuristics(Algorithm::Myers, &InternedInput::new(old, new));
    diff.hunks().map(|hunk| Edit { old: hunk.before, new: hunk.after }).collect()
}

/// Every old line goes, and every new line comes.
pub fn replacement(old: &[u8], new: &[u8]) -> Vec<Edit> {
    let all = |text: &[u8]| 0..text.lines_with_terminator().count() as u32;
    if old.is_empty() && new.is_empty() { Vec::new() } else { vec![Edit { old: all(old), new: all(new) }] }
}
