//! The languages whose uses can be bound with certainty, and where their rules differ.

use super::builder::{Builder, is_listed};
use super::module::{EXPORTS, FILE, Module, ScopeId};
use super::{go, python, script};
use crate::resolve::{file_name, folder};
use crate::syntax::Language;

/// Code in these is a test's input, and need not work.
const FIXTURE_FOLDERS: &str = "testdata test_data test-data fixture fixtures __fixtures__ samples snapshots \
                               __snapshots__";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dialect {
    Python,
    TypeScript,
    JavaScript,
    Go,
}

impl Dialect {
    pub fn of(path: &str) -> Option<Self> {
        match Language::of(path)?.name() {
            "python" => Some(Self::Python),
            "typescript" | "tsx" => Some(Self::TypeScript),
            "javascript" => Some(Self::JavaScript),
            "go" => Some(Self::Go),
            _ => None,
        }
    }

    pub fn is_script(self) -> bool {
        matches!(self, Self::TypeScript | Self::JavaScript)
    }

    /// The same for those that can import one another.
    pub fn family(self) -> Self {
        if self.is_script() { Self::TypeScript } else { self }
    }

    pub fn read(self, path: &str, text: &str) -> Option<Module> {
        let tree = Language::of(path)?.parse(text).ok()?;
        let mut builder = Builder::new(path, self, text, tree.root_node().has_error());
        match self {
            Self::Python => python::read(&mut builder, tree.root_node()),
            Self::TypeScript | Self::JavaScript => script::read(&mut builder, tree.root_node()),
            Self::Go => go::read(&mut builder, tree.root_node()),
        }
        Some(builder.finish())
    }

    /// What the files that stand for one module have in common.
    pub fn home(self, path: &str) -> &str {
        let bare = path.rsplit_once('.').map_or(path, |(bare, _)| bare.trim_end_matches(".d"));
        match (self, file_name(bare)) {
            (Self::Go, _) | (Self::Python, "__init__") | (Self::TypeScript | Self::JavaScript, "index") => folder(path),
            _ => bare,
        }
    }

    pub fn public_scope(self) -> ScopeId {
        if self.is_script() { EXPORTS } else { FILE }
    }

    pub fn constructor(self) -> &'static str {
        if self == Self::Python { "__init__" } else { "constructor" }
    }

    /// Whether the name works without a declaration, as a member of anything or else on its own.
    pub fn is_built_in(self, name: &str, is_member: bool) -> bool {
        match self {
            Self::Python => python::is_built_in(name, is_member),
            Self::TypeScript | Self::JavaScript => script::is_built_in(name, is_member),
            Self::Go => !is_member && is_listed(name, go::BUILT_IN),
        }
    }

    /// Whether a file spells the name or could pass it on. If not, it need not be parsed to rule the name out.
    pub fn may_offer(self, text: &str, name: &str) -> bool {
        let signs: &[&str] = match self {
            Self::Python => &["import *", "__getattr__", "globals(", "locals(", "vars(", "exec(", "sys.modules"],
            Self::TypeScript | Self::JavaScript => &["export *", "export type *", "export =", "exports"],
            Self::Go => &[],
        };
        name.split('.').all(|part| text.contains(part))
            || signs.iter().any(|sign| text.contains(sign))
            || self.is_script() && !text.contains("export")
    }

    pub fn is_fixture(self, path: &str) -> bool {
        let is_unbuilt = |part: &str| self == Self::Go && part.starts_with(['_', '.']);
        path.split('/').any(|part| is_listed(part, FIXTURE_FOLDERS) || is_unbuilt(part))
    }
}
