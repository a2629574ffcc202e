//! What one file defines, uses and imports, read from its syntax alone.
//!
//! A language is an entry in `language.rs` and a file in `queries/`. `capture.rs` lists what a query can say.

mod capture;
mod collect;
mod imports;
mod language;
mod marks;
mod matcher;
#[expect(unsafe_code, reason = "tree-sitter has no safe way to tell the size of its stack")]
mod meter;
mod nodes;
mod query;

use argus_domain::change::Lines;

pub use language::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unparsed {
    #[error("it is too large to parse, or minified")]
    TooLarge,
    #[error("it takes too long to parse")]
    TooSlow,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    /// In source order, parents first.
    pub definitions: Vec<Definition>,
    /// In source order. Uses of locals and parameters are left out, and so are the names in imports.
    pub references: Vec<Reference>,
    pub imports: Vec<Import>,
    /// Part of the file did not parse, so facts may be missing.
    pub has_errors: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub name: String,
    pub kind: Kind,
    /// With its decorators, attributes and doc comment.
    pub lines: Lines,
    pub name_line: u32,
    pub parent: Option<usize>,
    /// The type of a method or field, even where that type is declared elsewhere.
    pub owner: Option<String>,
    /// What a type extends or implements. For a method of `impl Trait for T`, the trait.
    pub supertypes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Also a macro, and a test block, which is named by its title.
    Function,
    Method,
    Type,
    Interface,
    Module,
    /// Any value that belongs to a type, such as an enum's member.
    Field,
    /// Any value that belongs to a module.
    Constant,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub name: String,
    pub line: u32,
    pub usage: Usage,
    /// The `a` of `a.b`: "self" for the current object, and "?" for anything but a plain name.
    pub qualifier: Option<String>,
    /// The innermost enclosing definition.
    pub within: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    /// Also `new`, a macro and a JSX element.
    Call,
    Type,
    Read,
    /// Also a keyword argument and a key in a literal.
    Write,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    /// As written, without quotes.
    pub module: String,
    /// The imported name, "*" or "default". `None` for a whole module.
    pub name: Option<String>,
    /// The local name, if it differs.
    pub alias: Option<String>,
    pub line: u32,
    pub is_reexport: bool,
}

pub fn facts(language: Language, text: &str) -> Result<Facts, Unparsed> {
    let tree = language.parse(text)?;
    let has_errors = tree.root_node().has_error();
    let nodes = nodes::Nodes::new(tree, text);
    let marked = marks::mark(language.query(), &nodes)?;
    Ok(Facts { has_errors, ..collect::collect(&nodes, marked) })
}
