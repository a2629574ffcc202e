//! Removed names in the languages whose uses are not bound here. They are matched by name, so they stay doubts.

use std::collections::BTreeSet;

use argus_domain::change::ChangedFile;
use argus_source::{Side, SourceError};
use rayon::prelude::*;

use super::dialect::Dialect;
use super::{Doubt, MAX_DOUBTFUL_PLACES, report};
use crate::graph::Graph;
use crate::syntax::{Facts, Kind, Language};

const MAX_CHANGED_FILES: usize = 100;
const MAX_NAMES: usize = 50;
/// A name in more files than this is too common for its mere use to mean anything.
const MAX_FILES_OF_ONE_NAME: usize = 12;
const SHORTEST_NAME: usize = 5;

pub struct Removed {
    path: String,
    family: &'static str,
    pub name: String,
}

pub fn removed(graph: &Graph, files: &[ChangedFile]) -> Vec<Removed> {
    let is_unbound =
        |file: &&ChangedFile| Language::of(file.old_path()).is_some() && Dialect::of(file.old_path()).is_none();
    let files: Vec<_> =
        files.iter().filter(|file| file.removed() > 0).filter(is_unbound).take(MAX_CHANGED_FILES).collect();
    let mut removed: Vec<_> =
        files.into_par_iter().flat_map(|file| removed_from(graph, file).unwrap_or_default()).collect();
    removed.truncate(MAX_NAMES);
    removed
}

fn removed_from(graph: &Graph, file: &ChangedFile) -> Option<Vec<Removed>> {
    let (old, family) = (graph.facts(Side::Base, file.old_path())?, Language::of(file.old_path())?.family());
    let is_edited = |line: u32| {
        let next = file.edits.partition_point(|edit| edit.old.end < line);
        file.edits.get(next).is_some_and(|edit| edit.old.start < line)
    };
    let edited = old.definitions.iter().filter(|it| it.kind != Kind::Module && is_edited(it.name_line));
    let mut names: BTreeSet<&str> =
        edited.map(|it| it.name.as_str()).filter(|name| name.len() >= SHORTEST_NAME).collect();
    if !names.is_empty() && file.after.is_some() {
        graph.facts(Side::Head, &file.path)?.definitions.iter().for_each(|kept| _ = names.remove(kept.name.as_str()));
    }
    Some(names.into_iter().map(|name| Removed { path: file.path.clone(), family, name: name.to_owned() }).collect())
}

/// `None` if nothing uses the name, or it is still defined somewhere, or imported where it stood.
pub fn doubt(graph: &Graph, removed: Removed) -> Result<Option<Doubt>, SourceError> {
    let Removed { path, family, name } = removed;
    let mut files = graph.mentions(std::slice::from_ref(&name))?;
    files.retain(|file| Language::of(&file.path).is_some_and(|language| language.family() == family));
    if files.len() > MAX_FILES_OF_ONE_NAME {
        return Ok(None);
    }
    let parsed: Vec<_> =
        files.par_iter().filter_map(|file| Some((&file.path, graph.facts(Side::Head, &file.path)?))).collect();
    let imports =
        |facts: &Facts| facts.imports.iter().any(|it| it.name.as_ref() == Some(&name) || it.module.ends_with(&name));
    let is_supplied = |(user, facts): &(&String, std::sync::Arc<Facts>)| {
        facts.definitions.iter().any(|definition| definition.name == name) || **user == path && imports(facts)
    };
    if parsed.iter().any(is_supplied) {
        return Ok(None);
    }
    let uses = parsed.iter().flat_map(|(user, facts)| {
        facts
            .references
            .iter()
            .filter(|reference| reference.name == name)
            .map(|reference| ((*user).clone(), reference.line))
    });
    let places: Vec<_> = uses.take(MAX_DOUBTFUL_PLACES).collect();
    let why = report::may_still_be_used(&name);
    Ok((!places.is_empty()).then_some(Doubt { changed_path: path, name, why, places }))
}
