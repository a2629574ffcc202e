//! The unchanged lines of a changed function that bear on its edits.

use std::collections::{BTreeMap, HashSet};

use argus_domain::change::Lines;
use argus_source::Side;

use super::origin::{Origin, WINDOW_MARGIN};
use crate::words::{assigned, is_comment, words};

/// The weight of a line that a variable ties to an edit. It is shared out when the variable is on many lines.
const TIED_WEIGHT: f32 = 0.9;
const FEW_LINES: f32 = 3.0;
const NEAR_WEIGHT: f32 = 0.4;
const MAX_EDITS: usize = 200;
const REACH_LINES: u32 = 150;

/// Each with a weight: those that assign what an edit uses, those that use what it assigns, and those near it.
pub fn tied_lines(origin: &Origin) -> BTreeMap<u32, f32> {
    let file = &origin.file;
    let mut weights: BTreeMap<u32, f32> = BTreeMap::new();
    let mut raise = |line: u32, weight: f32| {
        if !origin.change.adds_line(line) {
            weights.entry(line).and_modify(|known| *known = known.max(weight)).or_insert(weight);
        }
    };
    for (edit, place) in origin.change.edits.iter().zip(origin.places()).take(MAX_EDITS) {
        let Some(function) = file.function_at(place.start) else {
            continue;
        };
        let old = (edit.old.start + 1..=edit.old.end).map(|line| origin.side(Side::Base).line(line));
        let new = (edit.new.start + 1..=edit.new.end).map(|line| file.line(line));
        let code: Vec<&str> = old.chain(new).filter(|line| !is_comment(line)).collect();
        let used: HashSet<&str> = code.iter().flat_map(|line| words(line)).collect();
        let set: HashSet<&str> = code.iter().flat_map(|line| assigned(line)).collect();

        let body = Lines { start: function.name_line, end: function.lines.end };
        let mut by_variable: BTreeMap<&str, HashSet<u32>> = BTreeMap::new();
        for number in
            file.window(place, REACH_LINES).filter(|line| body.contains(*line) && !is_comment(file.line(*line)))
        {
            let line = file.line(number);
            let inputs = assigned(line).filter(|name| number < place.start && used.contains(name));
            let results = words(line).filter(|name| number > place.end && set.contains(name));
            inputs.chain(results).for_each(|name| _ = by_variable.entry(name).or_default().insert(number));
            let distance = place.start.abs_diff(number).min(place.end.abs_diff(number));
            if distance <= WINDOW_MARGIN {
                raise(number, NEAR_WEIGHT / (1.0 + distance as f32 / WINDOW_MARGIN as f32));
            }
        }
        for lines in by_variable.values() {
            let weight = TIED_WEIGHT / (lines.len() as f32 / FEW_LINES).max(1.0).sqrt();
            lines.iter().for_each(|line| raise(*line, weight));
        }
    }
    weights
}
