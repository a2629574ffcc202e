//! The table of languages, and parsing within a budget.

use std::cell::Cell;
use std::fmt;
use std::ops::ControlFlow;
use std::sync::OnceLock;

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

use super::query::Query;
use super::{Unparsed, meter};

const MOST_BYTES: usize = 1 << 20;
/// A file is minified if it is longer than this and its lines are on average longer than `MINIFIED_LINE_BYTES`.
const MINIFIED_BYTES: usize = 16 << 10;
const MINIFIED_LINE_BYTES: usize = 500;
/// The parser gets its text in pieces of this size, so that reading the same text again and again is noticed.
const PIECE_BYTES: usize = 256;
/// A file may cost this much, and one more for each byte. The costs below are in rough proportion to their time.
const LEAST_BUDGET: usize = 20_000;
const PIECE_COST: usize = 4;
/// The parser reports after every hundred of its operations, which are far slower while it recovers from an error.
const STEP_COST: usize = 25;
const RECOVERY_COST: usize = 500;
/// What the parser may allocate in all, for each unit of the budget. Real files take up to 80.
const ALLOCATED_BYTES: usize = 256;
/// The stack holds each token of an unfinished construct and each comment in a row. Real files reach about 600.
const MOST_STACK_NODES: usize = 2_000;

struct Entry {
    name: &'static str,
    family: &'static str,
    extensions: &'static [&'static str],
    grammar: fn() -> tree_sitter::Language,
    query: &'static str,
}

macro_rules! entry {
    ($name:literal, $family:literal, $extensions:expr, $grammar:expr, [$($file:literal),+]) => {
        Entry {
            name: $name,
            family: $family,
            extensions: &$extensions,
            grammar: || {
                meter::install();
                $grammar.into()
            },
            query: concat!($(include_str!(concat!("../../queries/", $file, ".scm"))),+),
        }
    };
}

#[rustfmt::skip]
const TABLE: &[Entry] = &[
    entry!("python", "python", ["py", "pyi"], tree_sitter_python::LANGUAGE, ["python"]),
    entry!("go", "go", ["go"], tree_sitter_go::LANGUAGE, ["go"]),
    entry!("javascript", "javascript", ["js", "jsx", "mjs", "cjs"], tree_sitter_javascript::LANGUAGE, ["ecmascript", "javascript", "jsx"]),
    entry!("typescript", "javascript", ["ts", "mts", "cts"], tree_sitter_typescript::LANGUAGE_TYPESCRIPT, ["ecmascript", "typescript"]),
    entry!("tsx", "javascript", ["tsx"], tree_sitter_typescript::LANGUAGE_TSX, ["ecmascript", "typescript", "jsx"]),
    entry!("java", "java", ["java"], tree_sitter_java::LANGUAGE, ["java"]),
    entry!("kotlin", "java", ["kt", "kts"], tree_sitter_kotlin_ng::LANGUAGE, ["kotlin"]),
    entry!("scala", "java", ["scala", "sc"], tree_sitter_scala::LANGUAGE, ["scala"]),
    entry!("rust", "rust", ["rs"], tree_sitter_rust::LANGUAGE, ["rust"]),
    entry!("ruby", "ruby", ["rb", "rake"], tree_sitter_ruby::LANGUAGE, ["ruby"]),
    entry!("php", "php", ["php"], tree_sitter_php::LANGUAGE_PHP, ["php"]),
    entry!("csharp", "csharp", ["cs"], tree_sitter_c_sharp::LANGUAGE, ["csharp"]),
    entry!("c", "c", ["c"], tree_sitter_c::LANGUAGE, ["c"]),
    // A `.h` file can be either, and the C++ grammar reads nearly all C.
    entry!("cpp", "c", ["cpp", "cc", "cxx", "h", "hpp", "hh", "hxx"], tree_sitter_cpp::LANGUAGE, ["cpp", "c"]),
    entry!("swift", "swift", ["swift"], tree_sitter_swift::LANGUAGE, ["swift"]),
    entry!("bash", "bash", ["sh", "bash"], tree_sitter_bash::LANGUAGE, ["bash"]),
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Language(usize);

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        let (_, extension) = path.rsplit_once('.')?;
        TABLE.iter().position(|entry| entry.extensions.contains(&extension)).map(Self)
    }

    pub fn name(self) -> &'static str {
        TABLE[self.0].name
    }

    /// Languages of one family can call one another.
    pub fn family(self) -> &'static str {
        TABLE[self.0].family
    }

    /// The limits count steps and allocations and not time, so that a file gets the same answer on every machine.
    ///
    /// Tree-sitter's last step cannot be interrupted, and if the file ends inside unfinished, ambiguous constructs,
    /// it takes time and memory in the square of the stack's size. So the stack is kept small all along: by the time
    /// the parser is known to be near the end, it is too late to stop it.
    pub fn parse(self, text: &str) -> Result<Tree, Unparsed> {
        let bytes = text.as_bytes();
        let is_minified = || bytes.len() > MINIFIED_BYTES && bytes.len() > MINIFIED_LINE_BYTES * text.lines().count();
        if bytes.len() > MOST_BYTES || is_minified() {
            return Err(Unparsed::TooLarge);
        }
        let grammar = (TABLE[self.0].grammar)();
        let budget = Cell::new(LEAST_BUDGET + bytes.len());
        let most_allocated = meter::allocated() + ALLOCATED_BYTES * budget.get();
        let spend = |cost| budget.replace(budget.get().saturating_sub(cost)) > cost;
        // The search for one token can read the text many times over, and only the end of the text stops it.
        let mut read = |start: usize, _| match spend(PIECE_COST) {
            true => bytes.get(start..bytes.len().min(start + PIECE_BYTES)).unwrap_or_default(),
            false => &[],
        };
        let mut progress = |state: &ParseState| {
            let fits = meter::stack_nodes() <= MOST_STACK_NODES && meter::allocated() <= most_allocated;
            match fits && spend(if state.has_error() { RECOVERY_COST } else { STEP_COST }) {
                true => ControlFlow::Continue(()),
                false => ControlFlow::Break(()),
            }
        };

        let mut parser = Parser::new();
        parser.set_language(&grammar).expect("the grammars fit this version of tree-sitter");
        let options = ParseOptions::new().progress_callback(&mut progress);
        let tree = parser.parse_with_options(&mut read, None, Some(options));
        tree.filter(|_| budget.get() > 0).ok_or(Unparsed::TooSlow)
    }

    pub(super) fn query(self) -> &'static Query {
        static QUERIES: [OnceLock<Query>; TABLE.len()] = [const { OnceLock::new() }; TABLE.len()];
        let entry = &TABLE[self.0];
        QUERIES[self.0].get_or_init(|| Query::new(&(entry.grammar)(), entry.query))
    }
}

impl fmt::Debug for Language {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Tree-sitter's own compiler knows which patterns can never match.
    #[test]
    fn every_query_fits_its_grammar() {
        let check = |entry: &Entry| tree_sitter::Query::new(&(entry.grammar)(), entry.query).err();
        let problems = TABLE.iter().filter_map(|entry| Some(format!("{}: {}\n", entry.name, check(entry)?)));
        let problems: String = problems.collect();
        assert!(problems.is_empty(), "{problems}");
    }
}
