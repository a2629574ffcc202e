//! A syntax tree as a flat list, so that parents and siblings cost nothing to reach and no walk needs recursion.

use std::iter::successors;
use std::num::NonZeroU16;
use std::ops::Range;

use argus_domain::change::Lines;
use tree_sitter::Tree;

/// Longer text is no name, and copying it for each of its members would be costly.
pub const MOST_NAME_BYTES: usize = 256;

/// A node's place in the list. Its descendants come straight after it.
pub type Id = usize;

pub struct Node {
    pub kind: u16,
    pub field: Option<NonZeroU16>,
    pub is_named: bool,
    pub lines: Lines,
    bytes: Range<u32>,
    parent: Option<u32>,
    previous: Option<u32>,
    end: u32,
}

impl Node {
    pub fn parent(&self) -> Option<Id> {
        self.parent.map(|id| id as Id)
    }

    /// The nearest named sibling before this node.
    pub fn previous(&self) -> Option<Id> {
        self.previous.map(|id| id as Id)
    }

    /// The first node after this one's descendants.
    pub fn end(&self) -> Id {
        self.end as Id
    }
}

pub struct Nodes<'text> {
    pub list: Vec<Node>,
    text: &'text str,
}

impl<'text> Nodes<'text> {
    pub fn new(tree: Tree, text: &'text str) -> Self {
        let mut list: Vec<Node> = Vec::with_capacity(tree.root_node().descendant_count());
        let mut cursor = tree.walk();
        let (mut parent, mut previous) = (None, None);
        loop {
            let node = cursor.node();
            let (start, end) = (node.start_position(), node.end_position());
            // A node that takes in its newline does not reach into the next line.
            let last_row = end.row - usize::from(end.column == 0 && end.row > start.row);
            let mut id = list.len() as u32;
            list.push(Node {
                kind: node.kind_id(),
                field: cursor.field_id(),
                is_named: node.is_named(),
                lines: Lines { start: start.row as u32 + 1, end: last_row as u32 + 1 },
                bytes: node.start_byte() as u32..node.end_byte() as u32,
                parent,
                previous,
                end: id + 1,
            });
            if cursor.goto_first_child() {
                (parent, previous) = (Some(id), None);
                continue;
            }
            while !cursor.goto_next_sibling() {
                let Some(finished) = parent else { return Self { list, text } };
                cursor.goto_parent();
                id = finished;
                list[id as Id].end = list.len() as u32;
                parent = list[id as Id].parent;
            }
            previous = if list[id as Id].is_named { Some(id) } else { list[id as Id].previous };
        }
    }

    /// The children of `parent`, starting at `first`.
    pub fn children_from(&self, parent: Id, first: Id) -> impl Iterator<Item = Id> {
        let inside = move |id: Id| (id < self.list[parent].end()).then_some(id);
        successors(inside(first), move |&id| inside(self.list[id].end()))
    }

    pub fn text(&self, id: Id) -> &'text str {
        let bytes = &self.list[id].bytes;
        self.text.get(bytes.start as usize..bytes.end as usize).unwrap_or_default()
    }

    /// A node's text without its quotes, if it is short enough to be a name.
    pub fn unquoted(&self, id: Id) -> Option<&'text str> {
        let text = Some(self.text(id)).filter(|text| text.len() <= MOST_NAME_BYTES)?;
        match text.as_bytes() {
            [b'"' | b'\'' | b'`' | b'<', .., b'"' | b'\'' | b'`' | b'>'] => Some(&text[1..text.len() - 1]),
            _ => Some(text),
        }
    }

    /// The same without a sigil, since Ruby's `@a`, `:a` and `a` are one name.
    pub fn name(&self, id: Id) -> Option<&'text str> {
        Some(self.unquoted(id)?.trim_start_matches(['@', ':'])).filter(|name| !name.is_empty())
    }
}
