//! Which working files git would pass through a filter before it stores them.

use std::collections::HashSet;

use argus_domain::change::Content;
use gix::Repository;
use gix::attrs::search::Outcome;
use gix::bstr::{BStr, BString};
use gix::index::entry::{Stat, stat};
use gix::index::fs::Metadata;
use gix::index::{Entry, State};
use gix::worktree::Stack;
use gix::worktree::stack::state::attributes::Source;

use crate::error::Result;
use crate::objects::Objects;

pub struct Filters {
    /// Git ignores a filter that its settings do not define.
    defined: HashSet<BString>,
    attributes: Stack,
    outcome: Outcome,
    stat_options: stat::Options,
}

impl Filters {
    pub fn new(repository: &Repository, index: &State) -> Result<Self> {
        let config = repository.config_snapshot();
        let sections = config.sections_by_name("filter").into_iter().flatten();
        let attributes = repository.attributes_only(index, Source::WorktreeThenIdMapping)?.detach();
        Ok(Self {
            defined: sections.filter_map(|section| Some(section.header().subsection_name()?.to_owned())).collect(),
            outcome: attributes.selected_attribute_matches(["filter"]),
            attributes,
            stat_options: stat::Options { use_nsec: true, ..repository.stat_options()? },
        })
    }

    /// What stands for the file's text, if it has a filter.
    pub fn of(&mut self, path: &BStr, objects: &Objects) -> Result<Option<Content>> {
        self.attributes.at_entry(path, None, objects)?.matching_attributes(&mut self.outcome);
        let driver =
            self.outcome.iter_selected().find_map(|found| found.assignment.state.as_bstr().map(BStr::to_owned));
        Ok(driver.filter(|name| self.defined.contains(name)).map(|name| Content::Filtered { by_lfs: name == "lfs" }))
    }

    /// For a file written in the same second as the index, `gix` compares bytes, and a filtered file's always differ.
    /// Finer times settle it.
    pub fn is_unchanged(&self, entry: &Entry, file: &Metadata, index: &State) -> bool {
        Stat::from_fs(file).is_ok_and(|stat| {
            stat.matches(&entry.stat, self.stat_options) && !stat.is_racy(index.timestamp(), self.stat_options)
        })
    }
}
