//! Turns the matches of import patterns into imports.

use std::collections::HashSet;

use super::Import;
use super::capture::Capture;
use super::matcher::Matcher;
use super::nodes::{Id, MOST_NAME_BYTES, Nodes};

const SEPARATORS: [char; 3] = [':', '.', '\\'];

/// The `a::` of `use a::{b, c}`.
#[derive(Clone, Copy)]
pub struct Prefix(u32);

pub struct Imports<'a> {
    nodes: &'a Nodes<'a>,
    list: Vec<Import>,
    /// `None` for one that is too long.
    prefixes: Vec<Option<String>>,
    used_nodes: HashSet<Id>,
}

impl<'a> Imports<'a> {
    pub fn new(nodes: &'a Nodes<'a>) -> Self {
        Self { nodes, list: Vec::new(), prefixes: Vec::new(), used_nodes: HashSet::new() }
    }

    pub fn add_prefix(&mut self, outer: Option<Prefix>, id: Id) -> Prefix {
        let next = self.nodes.list[id].end();
        let separator = (next < self.nodes.list.len()).then(|| self.nodes.unquoted(next)).flatten();
        self.prefixes.push(self.path(outer, id).zip(separator).map(|(path, separator)| path + separator));
        Prefix(self.prefixes.len() as u32 - 1)
    }

    pub fn add(&mut self, found: &Matcher, (capture, id): (Capture, Id), prefix: Option<Prefix>, is_reexport: bool) {
        let Some(path) = self.path(prefix, id) else { return };
        let text = |capture| self.nodes.name(found.captured(capture)?);
        let (module, last) = match path.rsplit_once(SEPARATORS).filter(|_| capture == Capture::ImportPath) {
            Some((module, last)) => (module.trim_end_matches(SEPARATORS), Some(last)),
            None => (path.as_str(), None),
        };
        let name = text(Capture::ImportName)
            .or(found.captured(Capture::ImportAll).map(|_| "*"))
            .or(found.captured(Capture::ImportDefault).map(|_| "default"));
        let alias = text(Capture::ImportAlias);
        // A pattern for the bare path is a fallback, for when no earlier one had more to say.
        if !self.used_nodes.insert(id) && name.or(alias).is_none() {
            return;
        }
        let name = name.or(last);
        self.list.push(Import {
            module: module.to_owned(),
            name: name.map(str::to_owned),
            alias: alias.filter(|&alias| Some(alias) != name).map(str::to_owned),
            line: self.nodes.list[found.captured(Capture::ImportName).unwrap_or(id)].lines.start,
            is_reexport,
        });
    }

    pub fn finish(mut self) -> Vec<Import> {
        self.list.sort_by_key(|import| import.line);
        self.list
    }

    fn path(&self, prefix: Option<Prefix>, id: Id) -> Option<String> {
        let own = self.nodes.unquoted(id)?;
        let Some(Prefix(index)) = prefix else { return Some(own.to_owned()) };
        let prefix = self.prefixes[index as usize].as_deref()?;
        match own {
            "self" | "*" | "_" => Some(prefix.trim_end_matches(SEPARATORS).to_owned()),
            _ => Some([prefix, own].concat()).filter(|path| path.len() <= MOST_NAME_BYTES),
        }
    }
}
