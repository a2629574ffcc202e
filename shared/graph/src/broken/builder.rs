//! Makes a `Module`, as a language's reader walks a syntax tree.

use std::collections::HashSet;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use tree_sitter::Node;

use super::dialect::Dialect;
use super::module::{Declaration, EXPORTS, Expression, FILE, Module, Need, Scope, ScopeId, Use, qualified};
use super::signature::{Arguments, Signature};

/// Keeps the walk within the stack. Deeper code counts as a syntax error.
const MAX_DEPTH: usize = 150;

pub struct Builder<'a> {
    pub text: &'a str,
    pub module: Module,
    /// The code being read expects that it may fail.
    pub is_guarded: bool,
    /// Variables whose first value says nothing, wherever they are declared.
    pub reassigned: HashSet<Arc<str>>,
    depth: usize,
}

impl<'a> Builder<'a> {
    pub fn new(path: &str, dialect: Dialect, text: &'a str, has_errors: bool) -> Self {
        let labelled = |label: &str| Scope { label: Some(label.into()), ..Scope::default() };
        let module = Module {
            path: path.to_owned(),
            dialect,
            scopes: vec![labelled(""), labelled("export")],
            uses: Vec::new(),
            dynamic_names: HashSet::new(),
            package: String::new(),
            replaces_exports: false,
            has_errors,
        };
        Self { text, module, is_guarded: false, reassigned: HashSet::new(), depth: 0 }
    }

    pub fn source(&self, node: Node<'_>) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    /// Empty if the node has no such field.
    pub fn field_source(&self, node: Node<'_>, field: &str) -> &'a str {
        node.child_by_field_name(field).map_or("", |child| self.source(child))
    }

    /// Every recursive step of a reader goes through here.
    pub fn nested<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth == MAX_DEPTH {
            self.module.has_errors = true;
            return T::default();
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub fn guarding<T>(&mut self, is_guarded: bool, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.is_guarded;
        self.is_guarded |= is_guarded;
        let result = read(self);
        self.is_guarded = outer;
        result
    }

    pub fn scope(&mut self, parent: Option<ScopeId>) -> ScopeId {
        self.module.scopes.push(Scope { parent, ..Scope::default() });
        self.module.scopes.len() - 1
    }

    pub fn open(&mut self, scope: ScopeId) {
        self.module.scopes[scope].is_open = true;
    }

    pub fn declares(&self, scope: ScopeId, name: &str) -> bool {
        self.module.scopes[scope].names.contains_key(name)
    }

    /// A name that is declared twice in different ways exists, and no more is known of it.
    pub fn declare(&mut self, scope: ScopeId, name: &str, at: Node<'_>, value: Expression) {
        match self.module.scopes[scope].names.entry(name.into()) {
            Entry::Vacant(entry) => _ = entry.insert(Declaration { line: line(at), value }),
            Entry::Occupied(entry) if entry.get().value == value => {}
            Entry::Occupied(entry) => entry.into_mut().value = Expression::Unknown,
        }
    }

    /// Declares the name that `node` spells.
    pub fn bind(&mut self, scope: ScopeId, node: Node<'_>, value: Expression) {
        self.declare(scope, self.source(node), node, value);
    }

    pub fn inherit(&mut self, scope: ScopeId, at: Node<'_>, value: Expression) {
        self.module.scopes[scope].bases.push(Declaration { line: line(at), value });
    }

    /// A class with no constructor and no base takes no arguments.
    pub fn default_constructor(&mut self, class: ScopeId, at: Node<'_>) {
        let name = self.module.dialect.constructor();
        if self.module.scopes[class].bases.is_empty() && !self.declares(class, name) {
            self.declare(class, name, at, Expression::Function(Signature::default().into(), Arc::default()));
        }
    }

    pub fn use_of(&mut self, at: Node<'_>, target: Expression, need: Need) -> Expression {
        if !self.is_guarded {
            self.module.uses.push(Use { line: line(at), target: target.clone(), need, arguments: None });
        }
        target
    }

    pub fn call(&mut self, callee: Node<'_>, target: Expression, need: Need, arguments: Arguments) -> Expression {
        if !self.is_guarded && target.last_name().is_some() {
            let line = callee.end_position().row as u32 + 1;
            self.module.uses.push(Use { line, target: target.clone(), need, arguments: Some(arguments) });
        }
        target.call()
    }

    pub fn finish(mut self) -> Module {
        let scopes = &mut self.module.scopes;
        let mut unvisited = vec![EXPORTS, FILE];
        while let Some(outer) = unvisited.pop() {
            let label = scopes[outer].label.clone().unwrap_or_default();
            let members = |(name, declared): (&Arc<str>, &Declaration)| Some((name.clone(), declared.value.members()?));
            for (name, inner) in scopes[outer].names.iter().filter_map(members).collect::<Vec<_>>() {
                if scopes[inner].label.is_none() {
                    scopes[inner].label = Some(qualified(&label, &name).into());
                    unvisited.push(inner);
                }
            }
        }
        for (id, scope) in scopes.iter_mut().enumerate() {
            scope.is_open |= self.module.has_errors;
            if id == FILE || scope.parent.is_some() {
                let reassigned = scope.names.iter_mut().filter(|(name, _)| self.reassigned.contains(*name));
                reassigned.for_each(|(_, declared)| declared.value = Expression::Unknown);
            }
        }
        self.module
    }
}

fn line(node: Node<'_>) -> u32 {
    node.start_position().row as u32 + 1
}

/// The named children, without comments.
pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    if node.named_child_count() == 0 {
        return Vec::new();
    }
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

pub fn fields<'tree>(node: Node<'tree>, field: &str) -> Vec<Node<'tree>> {
    node.children_by_field_name(field, &mut node.walk()).filter(Node::is_named).collect()
}

/// The children of a field, such as a function's parameters.
pub fn items<'tree>(node: Node<'tree>, field: &str) -> Vec<Node<'tree>> {
    node.child_by_field_name(field).map(children).unwrap_or_default()
}

pub fn has_child(node: Node<'_>, kind: &str) -> bool {
    node.children(&mut node.walk()).any(|child| child.kind() == kind)
}

pub fn unquoted(literal: &str) -> &str {
    literal.trim_matches(['"', '\'', '`'])
}

pub fn is_listed(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
