//! A changed file: the lines that its excerpt shows, and the questions that its edits raise.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use argus_domain::change::{ChangedFile, Edit, Lines};
use argus_domain::scope;
use argus_domain::settings::ContextDepth;
use argus_source::Side;

use crate::file::{File, Rows, is_function, is_value};
use crate::graph::Graph;
use crate::syntax::{Definition, Kind, Reference, Usage};
use crate::words::{is_comment, is_compound, keys, words};

pub const HUNK_MARGIN: u32 = 3;
/// Where there is no grammar to say what belongs together.
const PLAIN_MARGIN: u32 = 10;
/// Inside a function that is too long to show whole.
pub const WINDOW_MARGIN: u32 = 20;
const SHORT_FILE_LINES: u32 = 120;
const WHOLE_FUNCTION_LINES: u32 = 90;
const WHOLE_TYPE_LINES: u32 = 40;
const MAX_CLUES: usize = 120;

pub struct Origin {
    pub change: ChangedFile,
    /// After the change, or before it if the change deletes the file.
    pub file: File,
    /// Before the change, if lines were removed from a file that stays.
    pub old: Option<File>,
    pub shown: Rows,
    /// Tests and docs follow the code, so they raise no questions of their own unless nothing else changed.
    pub is_minor: bool,
    pub clues: Vec<Clue>,
}

pub struct Clue {
    pub name: String,
    /// How much an answer is worth. 1 is the definition of a function that an added line calls.
    pub weight: f32,
    pub question: Question,
}

pub enum Question {
    /// What does this name mean?
    Meaning(Reference, Side),
    /// Who uses or mirrors this changed definition?
    Users(Definition, Side),
    /// Who else reads, writes or calls this?
    Sharers(Reference, Side),
    /// Where else is this string or word?
    Text,
    /// Where is this neighbour of a new definition listed? The new one may belong there too.
    Listing(Definition),
}

impl Origin {
    pub fn read(graph: &Graph, change: &ChangedFile, depth: ContextDepth, is_minor: bool) -> Option<Self> {
        let is_plain = is_minor || depth == ContextDepth::Diff;
        let read = |side, path| {
            File::read(graph, side, path).map(|file| if is_plain { file } else { file.parsed(graph, side) })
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
            origin.clues = origin.find_clues();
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

    fn find_clues(&self) -> Vec<Clue> {
        let mut clues = Clues::default();
        let [added, removed] =
            [Side::Head, Side::Base].map(|side| self.edited_code(side).flat_map(words).collect::<HashSet<_>>());
        for (side, opposite) in [(Side::Head, &removed), (Side::Base, &added)] {
            if side == Side::Base && removed.is_empty() || side == Side::Head && self.change.after.is_none() {
                continue;
            }
            let weigh = |name: &str| match (opposite.contains(name), side) {
                (true, _) => 0.7,
                // Nothing in the excerpt says what the old code got from this.
                (false, Side::Base) if self.change.after.is_some() => 1.2,
                (false, Side::Base) => 0.2,
                (false, _) if self.change.before.is_none() => 0.7,
                (false, _) => 1.0,
            };
            let (file, edited): (_, Rows) = (self.side(side), self.edited(side).collect());
            for reference in file.facts.iter().flat_map(|facts| &facts.references) {
                if edited.contains(&reference.line) {
                    clues.used(reference, side, weigh(&reference.name));
                } else if side == Side::Head && self.shown.contains(&reference.line) {
                    clues.used(reference, side, self.weight_of_unchanged(reference.line));
                }
            }
            for line in self.edited_code(side) {
                keys(line).for_each(|key| clues.add(key, 0.7 * weigh(key), Question::Text));
                let names = words(line).filter(|word| file.facts.is_none() && is_compound(word));
                names.for_each(|name| clues.add(name, 0.6 * weigh(name), Question::Text));
            }
            self.changed_definitions(side, &edited, &mut clues);
        }
        let mut clues: Vec<Clue> = clues.0.into_values().collect();
        clues.sort_by(|one, other| other.weight.total_cmp(&one.weight));
        clues.truncate(MAX_CLUES + (self.change.added() + self.change.removed()).min(MAX_CLUES * 2));
        clues
    }

    /// The lines near an edit, in its function, make its inputs and take its results.
    fn weight_of_unchanged(&self, line: u32) -> f32 {
        let next = self.change.edits.partition_point(|edit| edit.new.end < line);
        let near = self.change.edits[next.saturating_sub(1)..].iter().take(2).map(|edit| place(&edit.new));
        let function = self.file.function_at(line).map(|function| function.lines);
        let distances = near
            .filter(|place| function.is_some_and(|lines| lines.overlaps(*place)))
            .map(|place| place.start.abs_diff(line).min(place.end.abs_diff(line)));
        distances.min().map_or(0.0, |distance| 0.55 / (1.0 + distance as f32 / 30.0))
    }

    fn changed_definitions(&self, side: Side, edited: &Rows, clues: &mut Clues) {
        let file = self.side(side);
        let mut seen = HashSet::new();
        for &line in edited.iter().filter(|line| !file.line(**line).is_empty() && !is_comment(file.line(**line))) {
            let is_outer = |around: &&Definition| around.parent.is_none_or(|up| !is_function(&file.definitions()[up]));
            let Some(definition) = file.enclosing(line).find(is_outer).filter(|found| seen.insert(found.lines)) else {
                continue;
            };
            let is_new = side == Side::Head && file.window(definition.lines, 0).all(|line| edited.contains(&line));
            let weight = match definition.kind {
                Kind::Module => continue,
                _ if is_new => 0.6,
                Kind::Type | Kind::Interface => 0.4,
                _ if file.header(definition).any(|line| edited.contains(&line)) => 1.2,
                _ => 0.8,
            };
            clues.add(&definition.name, weight, Question::Users(definition.clone(), side));
            if is_new {
                let is_peer = |other: &&Definition| {
                    (other.parent, other.kind) == (definition.parent, definition.kind)
                        && !edited.contains(&other.name_line)
                };
                let (above, below) = file
                    .definitions()
                    .split_at(file.definitions().partition_point(|other| other.name_line < definition.name_line));
                let peers = above
                    .iter()
                    .rev()
                    .take(200)
                    .filter(is_peer)
                    .take(2)
                    .chain(below.iter().take(200).filter(is_peer).take(1));
                let weight = if is_value(definition) { 0.4 } else { 0.7 };
                peers.for_each(|peer| clues.add(&peer.name, weight, Question::Listing(peer.clone())));
            }
        }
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

/// The weightiest clue of each kind for each name.
#[derive(Default)]
struct Clues(BTreeMap<(String, &'static str, Option<String>), Clue>);

impl Clues {
    fn used(&mut self, reference: &Reference, side: Side, weight: f32) {
        let (meaning, sharers) = match reference.usage {
            Usage::Call => (1.0, 0.3),
            Usage::Type => (0.5, 0.0),
            Usage::Read => (0.6, 0.8),
            Usage::Write => (0.5, 1.0),
        };
        self.add(&reference.name, weight * meaning, Question::Meaning(reference.clone(), side));
        self.add(&reference.name, weight * sharers, Question::Sharers(reference.clone(), side));
    }

    fn add(&mut self, name: &str, weight: f32, question: Question) {
        let (kind, detail) = match &question {
            Question::Meaning(reference, _) => ("meaning", reference.qualifier.clone()),
            Question::Users(definition, _) => ("users", definition.owner.clone()),
            Question::Sharers(..) => ("sharers", None),
            Question::Text => ("text", None),
            Question::Listing(_) => ("listing", None),
        };
        let key = (name.to_owned(), kind, detail);
        if (3..=100).contains(&name.len()) && weight > self.0.get(&key).map_or(0.1, |known| known.weight) {
            self.0.insert(key, Clue { name: name.to_owned(), weight, question });
        }
    }
}
