//! Finds every way in which a pattern fits a node. It recurses only as deep as the pattern is long.

use super::capture::Capture;
use super::nodes::{Id, Nodes};
use super::query::Pattern;

/// Real code needs far fewer. A node with thousands of children can need the square of their number.
const STEPS_PER_NODE: usize = 200;

pub struct Matcher<'a> {
    nodes: &'a Nodes<'a>,
    steps_left: usize,
    /// What the current match has captured.
    pub captures: Vec<(Capture, Id)>,
}

impl<'a> Matcher<'a> {
    pub fn new(nodes: &'a Nodes<'a>) -> Self {
        Self { nodes, steps_left: 100_000 + STEPS_PER_NODE * nodes.list.len(), captures: Vec::new() }
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps_left == 0
    }

    pub fn captured(&self, wanted: Capture) -> Option<Id> {
        self.captures.iter().find(|(capture, _)| *capture == wanted).map(|&(_, id)| id)
    }

    /// Calls `found` once for each match.
    pub fn node(&mut self, pattern: &Pattern, id: Id, found: &mut dyn FnMut(&mut Self)) {
        let nodes = self.nodes;
        let node = &nodes.list[id];
        if !pattern.kind.map_or(node.is_named, |kind| kind == node.kind) {
            return;
        }
        let has_field = |field| nodes.children_from(id, id + 1).any(|child| nodes.list[child].field == Some(field));
        if pattern.absent_fields.iter().copied().any(has_field) {
            return;
        }
        let before = self.captures.len();
        self.captures.extend(pattern.captures.iter().map(|&capture| (capture, id)));
        self.children(pattern, 0, id, id + 1, found);
        self.captures.truncate(before);
    }

    /// Matches the pattern's children from `position` on against the children of `parent` from `first` on.
    fn children(
        &mut self,
        pattern: &Pattern,
        position: usize,
        parent: Id,
        first: Id,
        found: &mut dyn FnMut(&mut Self),
    ) {
        let nodes = self.nodes;
        let mut rest = nodes.children_from(parent, first);
        let Some(child) = pattern.children.get(position) else {
            let has_word = || self.captured(Capture::Word).is_some_and(|id| pattern.words.contains(&nodes.text(id)));
            let has_extra_child = pattern.is_closed && rest.any(|id| nodes.list[id].is_named);
            if !has_extra_child && (pattern.words.is_empty() || has_word()) {
                found(self);
            }
            return;
        };
        for id in rest {
            if self.is_exhausted() {
                return;
            }
            self.steps_left -= 1;
            let node = &nodes.list[id];
            if child.field.is_none() || child.field == node.field {
                for choice in &child.choices {
                    self.node(choice, id, &mut |this| this.children(pattern, position + 1, parent, node.end(), found));
                }
            }
            if child.is_anchored && (position > 0 || node.is_named) {
                return;
            }
        }
    }
}
