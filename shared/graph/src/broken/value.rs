//! What an expression turns out to be.

use std::sync::Arc;

use super::dialect::Dialect;
use super::module::{Expression, Module, ScopeId};
use super::signature::Signature;

/// Names a definition on both sides of a change, even if it moves between the files of one module.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub family: Dialect,
    pub home: String,
    /// Qualified. Empty for the module itself.
    pub name: String,
}

impl Key {
    pub fn new(dialect: Dialect, path: &str, name: &str) -> Self {
        Self { family: dialect.family(), home: dialect.home(path).to_owned(), name: name.to_owned() }
    }
}

#[derive(Clone)]
pub struct Members {
    pub module: Arc<Module>,
    pub scope: ScopeId,
}

impl PartialEq for Members {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.module, &other.module) && self.scope == other.scope
    }
}

#[derive(Clone, Default)]
pub enum Value {
    /// It may be anything.
    #[default]
    Unknown,
    /// `is_declared`: the name is there, but stands for one that is not, as an import may.
    Absent {
        is_sure: bool,
        is_declared: bool,
    },
    Package {
        importer: Arc<Module>,
        import: Arc<str>,
        files: Vec<String>,
    },
    Type(Members),
    /// Unless it is exact, it may be of a type that derives from this one.
    Instance {
        of: Members,
        is_exact: bool,
    },
    Function {
        module: Arc<Module>,
        signature: Arc<Signature>,
        result: Arc<Expression>,
        wants_receiver: bool,
    },
}

#[derive(Clone, Default)]
pub struct Found {
    pub value: Value,
    /// The definition, then the exports and imports through which it was reached.
    pub trail: Vec<Key>,
}

impl Found {
    pub fn absent(is_sure: bool) -> Self {
        Value::Absent { is_sure, is_declared: false }.into()
    }

    /// Whether the search for the name should go on elsewhere.
    pub fn is_absent(&self) -> bool {
        matches!(self.value, Value::Absent { is_declared: false, .. })
    }

    pub fn declared(mut self) -> Self {
        if let Value::Absent { is_declared, .. } = &mut self.value {
            *is_declared = true;
        }
        self
    }

    pub fn or_else(self, look_further: impl FnOnce() -> Self) -> Self {
        let Value::Absent { is_sure, is_declared: false } = self.value else { return self };
        let further = look_further();
        if further.is_absent() && !is_sure { self } else { further }
    }
}

impl From<Value> for Found {
    fn from(value: Value) -> Self {
        Self { value, trail: Vec::new() }
    }
}
