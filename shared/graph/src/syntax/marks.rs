//! Runs a query over a file, from the root down, and notes on each node what was said about it.

use super::capture::Capture;
use super::imports::{Imports, Prefix};
use super::matcher::Matcher;
use super::nodes::{Id, Nodes};
use super::query::Query;
use super::{Import, Kind, Unparsed, Usage};

/// Node ids are kept in 32 bits here, since there is a mark for every token of a file.
#[derive(Clone, Copy)]
pub enum Role {
    Use(Usage),
    Define {
        kind: Kind,
        node: u32,
    },
    /// A constant that `node` defines or, with no node or inside a scope, a local that counts from `from` on.
    Bind {
        node: Option<u32>,
        from: u32,
    },
    Global,
}

#[derive(Clone, Copy, Default)]
pub struct Mark {
    pub role: Option<Role>,
    pub member: Option<Usage>,
    pub qualifier: Option<u32>,
    /// The innermost scope around the node.
    pub scope: Option<u32>,
    /// Where a definition at this node would start: at the comments and attributes before it.
    pub lead: u32,
    pub is_identifier: bool,
    pub is_itself: bool,
    pub is_skipped: bool,
    pub is_shorthand: bool,
    pub is_extension: bool,
    pub is_owner: bool,
    pub is_supertype: bool,
    pub is_wrapper: bool,
    pub is_hoisted: bool,
    pub is_pattern: bool,
    pub is_constructor: bool,
    /// The role was given to a node that this one stands for.
    pub is_inherited: bool,
    head_of: Option<u32>,
    prefix: Option<Prefix>,
    is_attached: bool,
    is_scope: bool,
    is_namespace: bool,
    is_reexport: bool,
}

pub struct Marked {
    pub marks: Vec<Mark>,
    pub imports: Vec<Import>,
}

pub fn mark(query: &Query, nodes: &Nodes) -> Result<Marked, Unparsed> {
    let marks = vec![Mark::default(); nodes.list.len()];
    let mut marker = Marker { nodes, marks, imports: Imports::new(nodes) };
    let mut matcher = Matcher::new(nodes);
    for (id, node) in nodes.list.iter().enumerate() {
        marker.inherit(id);
        for pattern in query.rooted_at(node.kind) {
            matcher.node(pattern, id, &mut |found| marker.apply(id, found));
        }
    }
    if matcher.is_exhausted() {
        return Err(Unparsed::TooSlow);
    }
    Ok(Marked { marks: marker.marks, imports: marker.imports.finish() })
}

struct Marker<'a> {
    nodes: &'a Nodes<'a>,
    marks: Vec<Mark>,
    imports: Imports<'a>,
}

impl Marker<'_> {
    fn inherit(&mut self, id: Id) {
        let lead = self.lead(id);
        let (before, [mark, ..]) = self.marks.split_at_mut(id) else { return };
        mark.lead = lead;
        if let Some(parent) = self.nodes.list[id].parent() {
            let outer = &before[parent];
            mark.scope = if outer.is_scope { Some(parent as u32) } else { outer.scope }.filter(|_| !outer.is_namespace);
            mark.prefix = outer.prefix;
            mark.is_skipped |= outer.is_skipped;
            mark.is_reexport |= outer.is_reexport;
        }
        if let Some(whole) = mark.head_of.and_then(|whole| before.get(whole as Id)) {
            mark.is_inherited = mark.role.is_none();
            mark.role = mark.role.or(whole.role);
            mark.qualifier = mark.qualifier.or(whole.qualifier);
            mark.is_pattern |= whole.is_pattern;
            mark.is_owner |= whole.is_owner;
            mark.is_supertype |= whole.is_supertype;
        }
    }

    fn lead(&self, id: Id) -> u32 {
        let list = &self.nodes.list;
        // The comment above a block's first statement can lie outside the block.
        if let Some(parent) =
            list[id].parent().filter(|&parent| parent + 1 == id && self.marks[parent].lead < parent as u32)
        {
            return self.marks[parent].lead;
        }
        let trails_code = |comment: Id| {
            let before = list[comment].previous().filter(|&before| !self.marks[before].is_attached);
            before.is_some_and(|before| list[before].lines.end == list[comment].lines.start)
        };
        let attached = list[id].previous().filter(|&previous| {
            self.marks[previous].is_attached
                && list[previous].lines.end + 1 >= list[id].lines.start
                && !trails_code(previous)
        });
        attached.map_or(id as u32, |previous| self.marks[previous].lead)
    }

    fn apply(&mut self, root: Id, found: &Matcher) {
        let nodes = self.nodes;
        let counts_from = |id| found.captured(Capture::Value).map_or(id, |value| nodes.list[value].end()) as u32;
        let name = || found.captured(Capture::Name).expect("a definition has a name");
        for &(capture, id) in &found.captures {
            let mark = &mut self.marks[id];
            match capture {
                Capture::Identifier => mark.is_identifier = true,
                Capture::Head => mark.head_of = Some(root as u32),
                Capture::Qualifier => {
                    self.marks[found.captured(Capture::Head).unwrap_or(root)].qualifier = Some(id as u32);
                }
                Capture::Itself => mark.is_itself = true,
                Capture::Skip => mark.is_skipped = true,
                Capture::Use(usage) => self.give(id, Role::Use(usage)),
                Capture::Member(usage) => mark.member = mark.member.or(Some(usage)),
                Capture::Shorthand => mark.is_shorthand = true,
                Capture::Definition(kind) => self.give(name(), Role::Define { kind, node: id as u32 }),
                Capture::Variable => self.give(name(), Role::Bind { node: Some(id as u32), from: counts_from(name()) }),
                Capture::Constructor => mark.is_constructor = true,
                Capture::Extension => mark.is_extension = true,
                Capture::Owner => mark.is_owner = true,
                Capture::Supertype => mark.is_supertype = true,
                Capture::Wrapper => mark.is_wrapper = true,
                Capture::Attached => mark.is_attached = true,
                Capture::Scope { is_hoisted } => (mark.is_scope, mark.is_hoisted) = (true, is_hoisted),
                Capture::Namespace => mark.is_namespace = true,
                Capture::Local | Capture::Pattern => {
                    mark.is_pattern |= capture == Capture::Pattern;
                    self.give(id, Role::Bind { node: None, from: counts_from(id) });
                }
                Capture::Global => self.give(id, Role::Global),
                Capture::Reexport => mark.is_reexport = true,
                Capture::ImportPrefix => {
                    self.marks[root].prefix = Some(self.imports.add_prefix(self.marks[root].prefix, id));
                }
                Capture::ImportModule | Capture::ImportPath => {
                    let Mark { prefix, is_reexport, .. } = self.marks[root];
                    self.imports.add(found, (capture, id), prefix, is_reexport);
                }
                // These are read with the capture that they complete.
                Capture::Name | Capture::Value | Capture::Word => {}
                Capture::ImportName | Capture::ImportAlias | Capture::ImportAll | Capture::ImportDefault => {}
            }
        }
    }

    fn give(&mut self, id: Id, role: Role) {
        self.marks[id].role.get_or_insert(role);
    }
}
