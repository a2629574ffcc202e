//! Reads a query file.
//!
//! Tree-sitter's own compiler analyses the whole grammar first, which takes 4 ms for Python and 170 ms for Swift.
//! So we read a part of its notation ourselves: `(kind field: child !field)`, `(_)`, `"token"`, `[choices]`,
//! `@capture`, `(#any-of? @word "text" ...)` and the anchor `.`, which between two children allows no token either.
//! The files are compiled in and each is tested, so a mistake in one is a panic.

use std::iter::{Peekable, from_fn};
use std::num::NonZeroU16;

use super::capture::Capture;

pub struct Query {
    /// By the kind of their root.
    patterns: Vec<Vec<Pattern>>,
}

#[derive(Clone, Default)]
pub struct Pattern {
    /// `None` for any named node.
    pub kind: Option<u16>,
    pub children: Vec<Child>,
    pub absent_fields: Vec<NonZeroU16>,
    /// No named child may follow the last of `children`.
    pub is_closed: bool,
    /// If there are any, the text of `@word` must be one of them.
    pub words: Vec<&'static str>,
    pub captures: Vec<Capture>,
}

#[derive(Clone)]
pub struct Child {
    pub field: Option<NonZeroU16>,
    pub is_anchored: bool,
    pub choices: Vec<Pattern>,
}

impl Query {
    pub fn new(grammar: &tree_sitter::Language, source: &'static str) -> Self {
        let mut reader = Reader { grammar, tokens: tokens(source).peekable() };
        let mut patterns = vec![Vec::new(); grammar.node_kind_count()];
        while reader.tokens.peek().is_some() {
            for pattern in reader.choices() {
                patterns[usize::from(pattern.kind.expect("a root names its kind"))].push(pattern);
            }
        }
        Self { patterns }
    }

    pub fn rooted_at(&self, kind: u16) -> &[Pattern] {
        self.patterns.get(usize::from(kind)).map_or(&[], Vec::as_slice)
    }
}

fn tokens(source: &'static str) -> impl Iterator<Item = &'static str> {
    source.lines().filter(|line| !line.trim_start().starts_with(';')).flat_map(|mut rest| {
        from_fn(move || {
            rest = rest.trim_start();
            let length = match rest.chars().next()? {
                '(' | ')' | '[' | ']' if !rest.starts_with("(#") => 1,
                '"' => rest[1..].find('"').expect("a string ends") + 2,
                _ => rest.find([' ', ')', ']']).unwrap_or(rest.len()),
            };
            let token;
            (token, rest) = rest.split_at(length);
            Some(token)
        })
    })
}

struct Reader<'a, Tokens: Iterator> {
    grammar: &'a tree_sitter::Language,
    tokens: Peekable<Tokens>,
}

impl<Tokens: Iterator<Item = &'static str>> Reader<'_, Tokens> {
    fn choices(&mut self) -> Vec<Pattern> {
        let mut choices = match self.next() {
            "[" => from_fn(|| (!self.take("]")).then(|| self.choices())).flatten().collect(),
            "(" if matches!(self.tokens.peek(), Some(&"(" | &"[")) => {
                let (choices, words) = (self.choices(), self.rest_of_node(None).words);
                choices.into_iter().map(|choice| Pattern { words: words.clone(), ..choice }).collect()
            }
            "(" => {
                let kind = Some(self.next()).filter(|&kind| kind != "_").map(|kind| self.kind(kind, true));
                vec![self.rest_of_node(kind)]
            }
            token => vec![Pattern { kind: Some(self.kind(token.trim_matches('"'), false)), ..Pattern::default() }],
        };
        while let Some(token) = self.tokens.next_if(|token| token.starts_with('@')) {
            let capture = Capture::named(&token[1..]).unwrap_or_else(|| panic!("{token} is no capture"));
            choices.iter_mut().for_each(|choice| choice.captures.push(capture));
        }
        choices
    }

    /// Reads up to and including the closing bracket.
    fn rest_of_node(&mut self, kind: Option<u16>) -> Pattern {
        let mut pattern = Pattern { kind, ..Pattern::default() };
        loop {
            let is_anchored = self.take(".");
            if self.take(")") {
                return Pattern { is_closed: is_anchored, ..pattern };
            }
            if let Some(token) = self.tokens.next_if(|token| token.starts_with('!')) {
                pattern.absent_fields.push(self.field(&token[1..]));
            } else if self.take("(#any-of?") {
                assert_eq!(self.next(), "@word");
                pattern.words = from_fn(|| (!self.take(")")).then(|| self.next().trim_matches('"'))).collect();
            } else {
                let field = self.tokens.next_if(|token| token.ends_with(':'));
                let field = field.map(|token| self.field(token.trim_end_matches(':')));
                pattern.children.push(Child { field, is_anchored, choices: self.choices() });
            }
        }
    }

    fn kind(&self, name: &str, is_named: bool) -> u16 {
        let kind = self.grammar.id_for_node_kind(name, is_named);
        assert!(kind != 0 && self.grammar.node_kind_is_visible(kind), "{name} is no kind of node");
        kind
    }

    fn field(&self, name: &str) -> NonZeroU16 {
        self.grammar.field_id_for_name(name).unwrap_or_else(|| panic!("{name} is no field"))
    }

    fn next(&mut self) -> &'static str {
        self.tokens.next().expect("a pattern ends")
    }

    fn take(&mut self, token: &'static str) -> bool {
        self.tokens.next_if_eq(&token).is_some()
    }
}
