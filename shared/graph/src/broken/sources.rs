//! The modules of both sides, each read at most once, and where imports lead.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use argus_source::{BlobId, Files, Side, SourceError};
use rayon::prelude::*;

use super::dialect::Dialect;
use super::module::Module;
use super::python;
use super::script::Projects;
use crate::graph::Graph;
use crate::resolve::folder;
use crate::syntax::Import;

/// How much code one check may parse, to find uses and again to follow them.
const MAX_PARSED_BYTES: usize = 4 << 20;

#[derive(Clone, PartialEq)]
pub enum Location {
    Files(Vec<String>),
    /// A Python package without `__init__.py`.
    Folder,
    /// The import leads into the repository, and nothing is there.
    Missing,
    Elsewhere,
}

/// By path and content, so that both sides share the files that did not change.
pub type Modules = HashMap<(String, BlobId), Option<Arc<Module>>>;

pub struct Sources<'a> {
    graph: &'a Graph,
    /// Of the base and of the head.
    sides: [(Arc<Files>, Projects); 2],
    texts: RefCell<HashMap<BlobId, Option<Rc<str>>>>,
    modules: RefCell<Modules>,
    bytes_left: Cell<usize>,
}

impl<'a> Sources<'a> {
    pub fn new(graph: &'a Graph, modules: Modules) -> Result<Self, SourceError> {
        let side = |side| graph.snapshot().files(side).map(|files| (files, Projects::default()));
        let (sides, bytes_left) = ([side(Side::Base)?, side(Side::Head)?], MAX_PARSED_BYTES.into());
        Ok(Self { graph, sides, texts: RefCell::default(), modules: modules.into(), bytes_left })
    }

    pub fn into_modules(self) -> Modules {
        self.modules.into_inner()
    }

    pub fn files(&self, side: Side) -> &Files {
        &self.sides[usize::from(side == Side::Head)].0
    }

    pub fn text(&self, side: Side, path: &str) -> Option<Rc<str>> {
        let blob = self.files(side).get(path)?;
        let load = || self.graph.snapshot().blob_text(blob).ok().flatten().map(Into::into);
        self.texts.borrow_mut().entry(blob).or_insert_with(load).clone()
    }

    /// `None` if it cannot be parsed, or too much was parsed already.
    pub fn module(&self, side: Side, path: &str) -> Option<Arc<Module>> {
        let key = (path.to_owned(), self.files(side).get(path)?);
        let read = || {
            let text = self.text(side, path)?;
            self.bytes_left.set(self.bytes_left.get().checked_sub(text.len())?);
            Dialect::of(path)?.read(path, &text).map(Arc::new)
        };
        self.modules.borrow_mut().entry(key).or_insert_with(read).clone()
    }

    /// Parses the first of `wanted` in parallel, up to a limit of their own. Returns how many that covers.
    pub fn prepare(&self, wanted: &[(Side, &str)]) -> usize {
        let (mut unread, mut bytes, mut covered) = (Vec::new(), 0, 0);
        for &(side, path) in wanted {
            let key = self.files(side).get(path).map(|blob| (path.to_owned(), blob));
            if let Some(key) = key.filter(|key| !self.modules.borrow().contains_key(key)) {
                let text = self.text(side, path).map(|text| text.to_string());
                // The parser refuses a giant file at once, so that should not use up the limit.
                bytes += text.as_ref().map_or(0, |text| text.len().min(MAX_PARSED_BYTES / 4));
                if bytes > MAX_PARSED_BYTES {
                    break;
                }
                unread.push((key, text));
            }
            covered += 1;
        }
        let read = |(key, text): ((String, BlobId), Option<String>)| {
            let module = Dialect::of(&key.0).zip(text).and_then(|(dialect, text)| dialect.read(&key.0, &text));
            (key, module.map(Arc::new))
        };
        let modules: Vec<_> = unread.into_par_iter().map(read).collect();
        self.modules.borrow_mut().extend(modules);
        covered
    }

    pub fn locate(&self, side: Side, from: &Module, module: &str) -> Location {
        let (files, projects) = &self.sides[usize::from(side == Side::Head)];
        match from.dialect {
            Dialect::Python => python::locate(files, &from.path, module),
            Dialect::TypeScript | Dialect::JavaScript => {
                projects.locate(self.graph.snapshot(), files, &from.path, module)
            }
            Dialect::Go => {
                let import = Import { module: module.to_owned(), name: None, alias: None, line: 0, is_reexport: false };
                let found = self.graph.resolve(side, &from.path, &import);
                found.first().map_or(Location::Missing, |path| Location::Files(self.go_package(side, path)))
            }
        }
    }

    /// The Go files beside `path`, and itself.
    pub fn go_package(&self, side: Side, path: &str) -> Vec<String> {
        let beside = self.files(side).in_folder(folder(path)).map(|(path, _)| path);
        beside.filter(|path| path.ends_with(".go")).map(str::to_owned).collect()
    }
}

/// From the file's own folder up to the root.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder(path)), |inner| (!inner.is_empty()).then(|| folder(inner)))
}
