//! One file as scopes, declarations and uses, in terms that all the checked languages share.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::dialect::Dialect;
use super::signature::{Arguments, Signature};

pub type ScopeId = usize;
pub const FILE: ScopeId = 0;
/// What other files see, in a language with explicit exports.
pub const EXPORTS: ScopeId = 1;

/// What a piece of code stands for, as far as that can be told without running it.
#[derive(Clone, Default, PartialEq)]
pub enum Expression {
    #[default]
    Unknown,
    Name(ScopeId, Arc<str>),
    Member(Arc<Expression>, Arc<str>),
    /// A module, as an import names it.
    Import(Arc<str>),
    /// What CommonJS's `require` gives for an import.
    Required(Arc<Expression>),
    /// The result of calling.
    Call(Arc<Expression>),
    /// A value of a type.
    Instance(Arc<Expression>),
    /// With what it returns.
    Function(Arc<Signature>, Arc<Expression>),
    /// A class, struct, interface or enum whose members are this scope.
    Type(ScopeId),
}

impl Expression {
    pub fn member(self, name: &str) -> Self {
        Self::Member(self.into(), name.into())
    }

    pub fn call(self) -> Self {
        Self::Call(self.into())
    }

    pub fn instance(self) -> Self {
        Self::Instance(self.into())
    }

    pub fn last_name(&self) -> Option<&str> {
        match self {
            Self::Name(_, name) | Self::Member(_, name) => Some(name),
            _ => None,
        }
    }

    pub fn is_imported(&self) -> bool {
        match self {
            Self::Member(object, _) => object.is_imported(),
            _ => matches!(self, Self::Import(_) | Self::Required(_)),
        }
    }

    /// The scope of a type, or of an object that is written out in place.
    pub fn members(&self) -> Option<ScopeId> {
        match self {
            Self::Type(scope) => Some(*scope),
            Self::Instance(of) => of.members(),
            _ => None,
        }
    }
}

pub struct Declaration {
    pub line: u32,
    pub value: Expression,
}

#[derive(Default)]
pub struct Scope {
    pub parent: Option<ScopeId>,
    pub names: BTreeMap<Arc<str>, Declaration>,
    /// Where else its names come from: base types, and imports of everything.
    pub bases: Vec<Declaration>,
    /// It may hold names that are not written out.
    pub is_open: bool,
    /// What identifies the scope on both sides of a change. Local scopes have nothing.
    pub label: Option<Arc<str>>,
}

/// What it means for a use if its name is not declared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// An error, whatever happens at run time.
    Static,
    /// An error, unless other code supplies the name at run time.
    Dynamic,
    /// Only an undefined value.
    Lenient,
}

pub struct Use {
    pub line: u32,
    pub target: Expression,
    pub need: Need,
    pub arguments: Option<Arguments>,
}

pub struct Module {
    pub path: String,
    pub dialect: Dialect,
    pub scopes: Vec<Scope>,
    /// Without those that expect to fail, such as an import in a `try`.
    pub uses: Vec<Use>,
    /// Names that the code sets on other objects or tests for, so that a declaration does not tell all.
    pub dynamic_names: HashSet<Arc<str>>,
    /// Go's package clause.
    pub package: String,
    /// CommonJS: its default export is what `require` gives.
    pub replaces_exports: bool,
    pub has_errors: bool,
}

impl Module {
    /// The declarations that are not local, each with the label of its scope.
    pub fn declarations(&self) -> impl Iterator<Item = (&str, &str, &Declaration)> {
        let labelled = self.scopes.iter().filter_map(|scope| Some((scope.label.as_deref()?, scope)));
        labelled.flat_map(|(label, scope)| scope.names.iter().map(move |(name, declared)| (label, &**name, declared)))
    }

    pub fn labelled(&self, label: &str) -> Option<ScopeId> {
        self.scopes.iter().position(|scope| scope.label.as_deref() == Some(label))
    }
}

/// A declaration's name within its file or package.
pub fn qualified(label: &str, name: &str) -> String {
    if label.is_empty() { name.to_owned() } else { format!("{label}.{name}") }
}
