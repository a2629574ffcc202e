//! A changed file: the lines that its excerpt shows, and the clues in its edits.

use std::collections::HashSet;
use std::ops::Range;

use argus_domain::change::{ChangedFile, Edit, Lines};
use argus_domain::scope;
use argus_domain::settings::ContextDepth;
use argus_source::Side;

use super::clues::{self, Clue};
use crate::file::{File, Rows, is_function};
use crate::graph::Graph;
use crate::words::is_comment;

pub const HUNK_MARGIN: u32 = 3;
/// Where there is no grammar to say what belongs together.
const PLAIN_MARGIN: u32 = 10;
/// Inside a function that is too long to show whole.
pub const WINDOW_MARGIN: u32 = 20;
const SHORT_FILE_LINES: u32 = 120;
const WHOLE_FUNCTION_LINES: u32 = 90;
const WHOLE_TYPE_LINES: u32 = 40;

pub struct Origin {
    pub change: ChangedFile,
    /// After the change, or before it if the change deletes the file.
    pub file: File,
    /// Before the change, if lines were removed from a file that stays.
    pub old: Option<File>,
    pub shown: Rows,
    /// Tests and docs follow the code, so they raise no questions of their own unless nothing else changed.
    is_minor: bool,
    pub clues: Vec<Clue>,
}

impl Origin {
    pub fn read(graph: &Graph, change: &ChangedFile, depth: ContextDepth, is_minor: bool) -> Option<Self> {
        let is_plain = is_minor || depth == ContextDepth::Diff;
        let removed = || change.edits.iter().flat_map(|edit| edit.old.start + 1..=edit.old.end).collect();
        let read = |side, path| {
            let file = File::read(graph, side, path)?;
            let thinned = (side == Side::Base).then(|| file.thinned(removed)).flatten();
            Some(if is_plain { file } else { file.parsed_from(graph, side, thinned) })
        };
        let wants_old = change.removed() > 0 && !is_plain || change.after.is_none();
        let (new, old) = rayon::join(
            || read(Side::Head, &change.path),
            || wants_old.then(|| read(Side::Base, change.old_path())).flatten(),
        );
        let (file, old) = if change.after.is_some() { (new?, old) } else { (old?, None) };
        let mut origin = Self { change: change.clone(), file, old, shown: Rows::new(), is_minor, clues: Vec::new() };
        if change.after.is_some() {
            origin.shown = origin.excerpt(depth);
        }
        if !is_plain && !scope::is_prose(&change.path) {
            origin.clues = clues::find(&origin);
        }
        Some(origin)
    }

    pub fn side(&self, side: Side) -> &File {
        self.old.as_ref().filter(|_| side == Side::Base).unwrap_or(&self.file)
    }

    /// Each edit's new lines. A pure removal stands between two lines.
    pub fn places(&self) -> impl Iterator<Item = Lines> {
        self.change.edits.iter().map(|edit| place(&edit.new))
    }

    /// The numbers of the lines that the edits add to the head, or remove from the base.
    pub fn edited(&self, side: Side) -> impl Iterator<Item = u32> {
        let ranges = self.change.edits.iter().map(move |edit| if side == Side::Head { &edit.new } else { &edit.old });
        ranges.flat_map(|range| range.start + 1..=range.end)
    }

    /// The text of those lines, without comments.
    pub fn edited_code(&self, side: Side) -> impl Iterator<Item = &str> {
        let is_at_hand = side == Side::Head || self.old.is_some() || self.change.after.is_none();
        let lines = self.edited(side).filter(move |_| is_at_hand).map(move |line| self.side(side).line(line));
        lines.filter(|line| !is_comment(line))
    }

    fn excerpt(&self, depth: ContextDepth) -> Rows {
        let file = &self.file;
        let is_brief = depth == ContextDepth::Diff || self.is_minor || scope::is_prose(&file.path);
        if !is_brief && file.length() <= SHORT_FILE_LINES {
            return (1..=file.length()).collect();
        }
        let (mut rows, mut seen) = (Rows::new(), HashSet::new());
        for (edit, place) in self.change.edits.iter().zip(self.places()) {
            rows.extend(hunk(edit, if is_brief || file.facts.is_some() { HUNK_MARGIN } else { PLAIN_MARGIN }));
            if depth == ContextDepth::Diff {
                continue;
            }
            rows.extend(file.headings(place.start));
            if file.window(place, 0).all(|line| is_comment(file.line(line))) {
                continue;
            }
            for line in [place.start, place.end] {
                let Some(around) = file.function_at(line).or(file.enclosing(line).next()) else {
                    continue;
                };
                let most = if is_function(around) { WHOLE_FUNCTION_LINES } else { WHOLE_TYPE_LINES };
                match file.whole(around.lines, most) {
                    Some(whole) if seen.insert(around.lines) => rows.extend(whole),
                    Some(_) => {}
                    None => {
                        let margin = if is_function(around) { WINDOW_MARGIN } else { PLAIN_MARGIN };
                        let window = file.window(Lines::single(line), margin).filter(|row| around.lines.contains(*row));
                        rows.extend(window.chain(file.header(around)));
                    }
                }
            }
        }
        rows
    }
}

/// An edit's new lines, and `margin` more on each side. The file may end sooner.
pub fn hunk(edit: &Edit, margin: u32) -> impl Iterator<Item = u32> + use<> {
    edit.new.start.saturating_sub(margin) + 1..=edit.new.end + margin
}

pub fn place(range: &Range<u32>) -> Lines {
    if range.is_empty() {
        Lines { start: range.start.max(1), end: range.start + 1 }
    } else {
        Lines { start: range.start + 1, end: range.end }
    }
}
