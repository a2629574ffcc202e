//! Leads that no name gives: the rest of a long changed function, copies of the changed code, and what a lead's own
//! line calls.

use std::collections::{BTreeMap, HashMap, HashSet};

use argus_domain::change::Lines;
use argus_source::Side;

use super::binding::binding;
use super::leads::{Extent, Lead, is_test, present, unit};
use super::origin::{Origin, WINDOW_MARGIN};
use crate::file::{File, is_function, length};
use crate::syntax::Usage;
use crate::words::{is_comment, words};

const STEP_LINES: u32 = 20;
const STEPS: u32 = 7;
const EXITS: [&str; 6] = ["return", "continue", "break", "throw", "raise", "goto"];
/// Shorter lines are the same by chance.
const TELLING_LINE_BYTES: usize = 20;
const TWIN_MARGIN: u32 = 6;
const MAX_TWINS: usize = 4;
/// A function this short does its work elsewhere.
const WRAPPER_LINES: u32 = 12;
const MIN_FOLLOWED_SCORE: f32 = 0.25;

/// What an edit skips, or is skipped by, can be far from it in a long function.
pub fn rest_of_function(index: usize, origin: &Origin) -> Vec<Lead> {
    let file = &origin.file;
    let mut leads = Vec::new();
    for (edit, place) in origin.change.edits.iter().zip(origin.places()).take(100) {
        let Some(function) = file.function_at(place.start).filter(|_| origin.change.after.is_some()) else {
            continue;
        };
        let exits = |file: &File, lines: &std::ops::Range<u32>| {
            let code = (lines.start + 1..=lines.end).map(|line| file.line(line)).filter(|line| !is_comment(line));
            code.flat_map(words).filter(|word| EXITS.contains(word)).count()
        };
        let adds_exit = exits(file, &edit.new) > exits(origin.side(Side::Base), &edit.old);
        for step in 0..STEPS {
            let (near, far) = (WINDOW_MARGIN + step * STEP_LINES + 1, WINDOW_MARGIN + (step + 1) * STEP_LINES);
            let above = Lines {
                start: place.start.saturating_sub(far).max(function.name_line),
                end: place.start.saturating_sub(near),
            };
            let below = Lines { start: place.end + near, end: (place.end + far).min(function.lines.end) };
            let below_score =
                if adds_exit { 0.7 / (1.0 + 0.1 * step as f32) } else { 0.35 / (1.0 + 0.6 * step as f32) };
            for (lines, score) in [(above, 0.35 / (1.0 + 0.6 * step as f32)), (below, below_score)] {
                if lines.start <= lines.end {
                    let why = format!("more of `{}`", function.name);
                    leads.push(Lead { file: index, line: lines.start, score, why, extent: Extent::Exactly(lines) });
                }
            }
        }
    }
    leads
}

/// Where each line that is long enough to tell stands, among the files at hand.
pub struct Twins<'a>(HashMap<&'a str, Vec<(usize, u32)>>);

impl<'a> Twins<'a> {
    pub fn new(files: &[&'a File], origins: &'a [Origin]) -> Self {
        let mut places: HashMap<&str, Vec<(usize, u32)>> =
            origins.iter().flat_map(telling_lines).map(|(line, _)| (line, Vec::new())).collect();
        for (index, file) in present(files, origins) {
            for (number, line) in file.lines() {
                places.get_mut(line.trim()).into_iter().for_each(|places| places.push((index, number)));
            }
        }
        Self(places)
    }

    /// Code that has the lines around an edit, or still has those that it removed, may need the same edit.
    pub fn of(&self, index: usize, origin: &Origin, files: &[&File]) -> Vec<Lead> {
        let mut units: BTreeMap<(usize, u32), Vec<(u32, f32)>> = BTreeMap::new();
        for (line, weight) in telling_lines(origin) {
            let is_elsewhere = |(file, line): &&(usize, u32)| *file != index || !origin.shown.contains(line);
            let places = Some(&self.0[line]).filter(|places| places.len() <= 3 * MAX_TWINS);
            let places: Vec<_> = places.into_iter().flatten().filter(is_elsewhere).collect();
            for &&(file, line) in places.iter().filter(|(file, line)| !is_test(files[*file], *line)) {
                let share = weight / (places.len() as f32).sqrt();
                units.entry((file, unit(files[file], line))).or_default().push((line, share));
            }
        }
        let lead = |((file, _), lines): ((usize, u32), Vec<(u32, f32)>)| {
            let (start, end) = (lines.iter().map(|line| line.0).min()?, lines.iter().map(|line| line.0).max()?);
            let score = (lines.iter().map(|line| line.1).sum::<f32>() - 0.15).min(1.0);
            let extent =
                Extent::Exactly(Lines { start: start.saturating_sub(3).max(1), end: (end + 3).min(start + 40) });
            (score > 0.0).then(|| Lead {
                file,
                line: start,
                score,
                why: "resembles the changed code".to_owned(),
                extent,
            })
        };
        let mut leads: Vec<Lead> = units.into_iter().filter_map(lead).collect();
        leads.sort_by(|one, other| other.score.total_cmp(&one.score));
        leads.truncate(MAX_TWINS);
        leads
    }
}

fn telling_lines(origin: &Origin) -> BTreeMap<&str, f32> {
    if origin.clues.is_empty() || origin.change.before.is_none() || origin.change.after.is_none() {
        return BTreeMap::new();
    }
    let file = &origin.file;
    let around = origin.places().flat_map(|place| file.window(place, TWIN_MARGIN));
    let around = around.filter(|line| !origin.change.adds_line(*line) && file.function_at(*line).is_some());
    let added: HashSet<&str> = origin.edited_code(Side::Head).map(str::trim).collect();
    let removed = origin.edited_code(Side::Base).map(str::trim).filter(|line| !added.contains(line));
    let lines = around.map(|line| (file.line(line).trim(), 0.2)).chain(removed.map(|line| (line, 0.4)));
    lines.filter(|(line, _)| line.len() >= TELLING_LINE_BYTES && !is_comment(line)).collect()
}

/// The lines of a lead whose calls matter as much as the lead: where a value is made, or all of a wrapper.
pub fn followed(lead: &Lead, file: &File) -> Option<Lines> {
    let function = file.function_at(lead.line).filter(|_| lead.score >= MIN_FOLLOWED_SCORE)?;
    let body = Lines { start: function.name_line, end: function.lines.end };
    match lead.extent {
        Extent::Definition => Some(body).filter(|body| length(*body) <= WRAPPER_LINES),
        Extent::Use => references(file, Lines::single(lead.line))
            .iter()
            .any(|found| found.usage == Usage::Write)
            .then_some(Lines::single(lead.line)),
        Extent::Exactly(_) => None,
    }
}

pub fn references(file: &File, lines: Lines) -> &[crate::syntax::Reference] {
    let all = file.facts.as_ref().map_or(&[][..], |facts| &facts.references);
    let from = &all[all.partition_point(|reference| reference.line < lines.start)..];
    &from[..from.partition_point(|reference| reference.line <= lines.end).min(40)]
}

/// The functions that those lines call, in their own file or one that it imports.
pub fn second_hop(lead: &Lead, files: &[&File]) -> Vec<Lead> {
    let from = files[lead.file];
    let calls = followed(lead, from).map_or(&[][..], |lines| references(from, lines));
    let mut leads = Vec::new();
    for call in calls.iter().filter(|reference| reference.usage == Usage::Call) {
        for (index, file) in
            files.iter().enumerate().filter(|(index, file)| *index == lead.file || from.imports_file(&file.path))
        {
            let mut named = file.definitions().iter().filter(|found| found.name == call.name && is_function(found));
            if let Some(definition) = named.find(|definition| binding(from, call, file, definition) >= 0.9) {
                let (line, why) = (definition.name_line, format!("defines `{}`", call.name));
                leads.push(Lead { file: index, line, score: lead.score * 0.6, why, extent: Extent::Definition });
            }
        }
    }
    let rivals = (leads.len() as f32).sqrt();
    leads.iter_mut().for_each(|lead| lead.score /= rivals);
    leads
}
