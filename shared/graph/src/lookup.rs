//! Answers to a model's questions about names and files: masked, bounded, and full enough to need no second turn.

use std::cmp::Reverse;

use argus_domain::change::Lines;
use argus_domain::excerpt::quoted;
use argus_domain::secret::Masker;
use argus_domain::{scope, text};
use argus_source::{Mention, Side, SourceError};
use rayon::prelude::*;

use crate::file::{File, Rows};
use crate::graph::Graph;
use crate::syntax::{Definition, Kind, Language};
use crate::words::{defined, positions, words};

const MAX_FILES_READ: usize = 400;
const MAX_FILES_PARSED: usize = 30;
const MAX_DEFINITIONS: usize = 5;
const MAX_DEFINITION_LINES: usize = 150;
const MAX_OUTLINE_ROWS: usize = 200;
pub const MAX_HITS: usize = 40;
/// Up to this many hits, each gets lines around it.
const FEW_HITS: usize = 12;
const HIT_MARGIN: u32 = 3;

pub struct Lookup<'a> {
    pub graph: &'a Graph,
    pub masker: &'a Masker,
}

impl Lookup<'_> {
    /// The bodies of what is named `name` or `Type.name`.
    pub fn definition(&self, name: &str) -> Result<String, SourceError> {
        let mut parts: Vec<&str> = words(name).collect();
        let (name, owner) = (parts.pop().unwrap_or_default(), parts.pop());
        let holders = self.holders(name)?;
        let read = |mention: &Mention| File::read(self.graph, Side::Head, &mention.path);
        let mut files: Vec<File> = holders[..holders.len().min(MAX_FILES_READ)].par_iter().filter_map(read).collect();
        let seems_to_define =
            |file: &File| file.lines().any(|(_, line)| line.contains(name) && defined(line) == Some(name));
        let lacks_owner = |file: &File| owner.is_some_and(|owner| positions(&file.text, owner).next().is_none());
        files.sort_by_cached_key(|file| (!seems_to_define(file), lacks_owner(file)));
        let mut is_cut = holders.len() > MAX_FILES_READ || files.get(MAX_FILES_PARSED).is_some_and(seems_to_define);
        files.truncate(MAX_FILES_PARSED);
        let files: Vec<File> = files.into_par_iter().map(|file| file.parsed(self.graph, Side::Head)).collect();

        let mut found: Vec<(&File, &Definition)> = files
            .iter()
            .flat_map(|file| file.definitions().iter().map(move |definition| (file, definition)))
            .filter(|(_, definition)| definition.name == name)
            .collect();
        if found.iter().any(|(_, definition)| owner.is_some() && definition.owner.as_deref() == owner) {
            found.retain(|(_, definition)| definition.owner.as_deref() == owner);
        }
        if found.is_empty() {
            return Ok(format!("No definition was parsed. As text:\n{}", self.references(name)?));
        }
        is_cut |= found.len() > MAX_DEFINITIONS;
        let mut answer = String::new();
        for (file, definition) in found.into_iter().take(MAX_DEFINITIONS) {
            let body = file.window(definition.lines, 0).take(MAX_DEFINITION_LINES);
            let rows: Rows = body.chain(file.headings(definition.name_line)).collect();
            answer += &format!("## {}\n{}", quoted(&file.path), file.print(self.masker, [&rows]).concat());
            if !rows.contains(&definition.lines.end.min(file.length())) {
                answer += &format!("(Cut here; it ends on line {}.)\n", definition.lines.end);
            }
        }
        Ok(answer + if is_cut { "(Cut here; there may be more. Try Type.name, or search.)" } else { "" })
    }

    /// Every line that holds `name` as a whole word, code before tests and docs.
    pub fn references(&self, name: &str) -> Result<String, SourceError> {
        let name = words(name).last().unwrap_or_default();
        let holders = self.holders(name)?;
        let mut places = Vec::new();
        for file in holders.iter().filter_map(|mention| File::read(self.graph, Side::Head, &mention.path)) {
            let hits = file.lines().filter(|(_, line)| positions(line, name).next().is_some());
            places.extend(hits.take(MAX_HITS + 1 - places.len()).map(|(number, _)| (file.path.clone(), number)));
            if places.len() > MAX_HITS {
                let files = text::count(holders.len(), "file");
                return Ok(format!(
                    "{}(Cut here; it is in {files}. Search with a glob.)",
                    self.hits(&places[..MAX_HITS])
                ));
            }
        }
        Ok(self.hits(&places))
    }

    /// These lines, each under the definitions around it. A file's places must come together.
    pub fn hits(&self, places: &[(String, u32)]) -> String {
        if places.is_empty() {
            return "No matches.".to_owned();
        }
        let margin = if places.len() <= FEW_HITS { HIT_MARGIN } else { 0 };
        let show = |places: &[(String, u32)]| {
            let file = File::read(self.graph, Side::Head, &places[0].0)?.parsed(self.graph, Side::Head);
            let around =
                |(_, line): &(String, u32)| file.window(Lines::single(*line), margin).chain(file.headings(*line));
            let rows: Rows = places.iter().flat_map(around).collect();
            Some(format!("## {}\n{}", quoted(&file.path), file.print(self.masker, [&rows]).concat()))
        };
        places.par_chunk_by(|first, second| first.0 == second.0).filter_map(show).collect()
    }

    /// The line that names each definition, or with no grammar each line that is not indented. `None` if `path` is no
    /// text file.
    pub fn outline(&self, path: &str) -> Option<String> {
        let file = File::read(self.graph, Side::Head, path)?.parsed(self.graph, Side::Head);
        let is_crowded = file.definitions().len() > MAX_OUTLINE_ROWS;
        let named = file.definitions().iter().filter(|definition| !is_crowded || definition.kind != Kind::Field);
        let outer = file
            .lines()
            .filter(|(_, line)| file.facts.is_none() && line.starts_with(|first: char| !first.is_whitespace()));
        let all: Rows = named.map(|definition| definition.name_line).chain(outer.map(|(number, _)| number)).collect();
        let rows: Rows = all.iter().copied().take(MAX_OUTLINE_ROWS).collect();
        let note = if rows.len() < all.len() || is_crowded { "Cut short; the" } else { "The" };
        let printed = file.print(self.masker, [&rows]).concat();
        let printed: String = printed.split_inclusive('\n').filter(|row| *row != "...\n").collect();
        Some(format!("{printed}({note} file has {}.)", text::count(file.length() as usize, "line")))
    }

    fn holders(&self, name: &str) -> Result<Vec<Mention>, SourceError> {
        let mut files = self.graph.mentions(&[name.to_owned()])?;
        files.sort_by_cached_key(|file| {
            (scope::is_test_or_doc(&file.path), Language::of(&file.path).is_none(), Reverse(file.path.contains(name)))
        });
        Ok(files)
    }
}
