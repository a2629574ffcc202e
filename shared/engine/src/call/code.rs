//! A snapshot whose files come out masked.

use argus_domain::change::Content;
use argus_domain::secret::Masker;
use argus_graph::{Cache, Graph, Lookup};
use argus_source::{Entry, Side, Snapshot, SourceError};

pub(crate) struct Code {
    pub snapshot: Snapshot,
    pub graph: Graph,
    pub masker: Masker,
}

impl Code {
    pub fn new(snapshot: Snapshot, parsed: &Cache, masker: Masker) -> Self {
        Self { graph: Graph::new(snapshot.clone(), parsed.clone()), snapshot, masker }
    }

    pub fn lookup(&self) -> Lookup<'_> {
        Lookup { graph: &self.graph, masker: &self.masker }
    }

    pub fn read(&self, side: Side, path: &str) -> Result<Entry, SourceError> {
        Ok(match self.snapshot.read(side, path)? {
            Entry::File { text, content } => Entry::File { text: self.masker.mask(&text).into_owned(), content },
            other => other,
        })
    }

    /// A file's text and kind; `None` if `path` is no file.
    pub fn text(&self, side: Side, path: &str) -> Result<Option<(String, Content)>, SourceError> {
        Ok(match self.read(side, path)? {
            Entry::File { text, content } => Some((text, content)),
            _ => None,
        })
    }
}
