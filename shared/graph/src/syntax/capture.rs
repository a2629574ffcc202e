//! What a query can say about a node. Where patterns give one node two roles, the outermost wins, then the first.

use super::{Kind, Usage};

#[derive(Clone, Copy, PartialEq)]
pub enum Capture {
    /// The node's text is a name. With no other role, it is read.
    Identifier,
    /// The node stands for the pattern's root and takes over its role, as `b` does for `a.b` and for `(b, c)`.
    Head,
    /// What the head is a member of.
    Qualifier,
    /// The current object.
    Itself,
    /// Nothing in the node is a reference or a definition.
    Skip,
    Use(Usage),
    /// A use that no local can hide, such as a keyword argument.
    Member(Usage),
    /// The member is a plain name too, as in `{ a }`.
    Shorthand,

    /// The node defines its `@name`. Inside a type, a function becomes a method and a constant a field.
    Definition(Kind),
    /// The node defines its `@name` as a constant or, inside a scope, as a local.
    Variable,
    Name,
    /// What this method assigns to its own object is a field.
    Constructor,
    /// The node adds members to its `@owner`.
    Extension,
    /// The type that the enclosing definition or extension belongs to.
    Owner,
    Supertype,
    /// A definition that ends this node starts where this node starts.
    Wrapper,
    /// A comment or attribute, which belongs to a definition just below it.
    Attached,

    /// Holds locals, which count from where they are bound or, if hoisted, from the start.
    Scope {
        is_hoisted: bool,
    },
    /// Variables in here are definitions, whatever scope lies around.
    Namespace,
    Local,
    /// A local, unless it is qualified or starts with a capital: then it is compared with.
    Pattern,
    /// The pattern's local or variable counts only after this node.
    Value,
    /// The scope has no local of this name.
    Global,

    ImportModule,
    /// A path whose last part is the imported name.
    ImportPath,
    /// With the separator after it, comes before every path inside the pattern's root.
    ImportPrefix,
    ImportName,
    ImportAlias,
    ImportAll,
    ImportDefault,
    /// Imports inside the node are exported again.
    Reexport,

    /// Only for a predicate to look at.
    Word,
}

impl Capture {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "identifier" => Self::Identifier,
            "head" => Self::Head,
            "qualifier" => Self::Qualifier,
            "self" => Self::Itself,
            "skip" => Self::Skip,
            "call" => Self::Use(Usage::Call),
            "type" => Self::Use(Usage::Type),
            "write" => Self::Use(Usage::Write),
            "member.call" => Self::Member(Usage::Call),
            "member.read" => Self::Member(Usage::Read),
            "member.write" => Self::Member(Usage::Write),
            "shorthand" => Self::Shorthand,
            "definition.function" => Self::Definition(Kind::Function),
            "definition.method" => Self::Definition(Kind::Method),
            "definition.type" => Self::Definition(Kind::Type),
            "definition.interface" => Self::Definition(Kind::Interface),
            "definition.module" => Self::Definition(Kind::Module),
            "definition.field" => Self::Definition(Kind::Field),
            "definition.constant" => Self::Definition(Kind::Constant),
            "definition.variable" => Self::Variable,
            "name" => Self::Name,
            "constructor" => Self::Constructor,
            "extension" => Self::Extension,
            "owner" => Self::Owner,
            "supertype" => Self::Supertype,
            "wrapper" => Self::Wrapper,
            "attached" => Self::Attached,
            "scope" => Self::Scope { is_hoisted: false },
            "scope.hoisted" => Self::Scope { is_hoisted: true },
            "namespace" => Self::Namespace,
            "local" => Self::Local,
            "pattern" => Self::Pattern,
            "value" => Self::Value,
            "global" => Self::Global,
            "import.module" => Self::ImportModule,
            "import.path" => Self::ImportPath,
            "import.prefix" => Self::ImportPrefix,
            "import.name" => Self::ImportName,
            "import.alias" => Self::ImportAlias,
            "import.all" => Self::ImportAll,
            "import.default" => Self::ImportDefault,
            "reexport" => Self::Reexport,
            "word" => Self::Word,
            _ => return None,
        })
    }
}
