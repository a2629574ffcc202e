//! Text as weighted terms, so that two ways to say one thing come out alike.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

/// Words that any finding may hold.
const FILLER: &str = "the and but then else for from into onto with without are was were been being its this that \
    these those there here which who what when where while will would can could may might should must does did has \
    have had not any all each every both also only just than too very now still because since instead rather such via \
    per etc they them their you use cause lead result make potential potentially likely possible possibly issue bug \
    problem code line file function method call";

/// Each row names one kind of problem. Findings that name only different kinds are less alike.
const KINDS: [&str; 13] = [
    "null nil none undefined nullable nonetype npe dereference",
    "race concurrent concurrently concurrency atomic simultaneous simultaneously toctou unsynchronized",
    "deadlock hang",
    "injection inject xss ssrf unescaped unsanitized traversal",
    "leak unclosed",
    "bounds",
    "overflow underflow",
    "twice duplicate double",
    "authorization unauthorized unauthenticated permission privilege",
    "inverted inversion reversed negated opposite backwards swapped",
    "stale outdated",
    "slow quadratic inefficient",
    "await unawaited",
];

/// Each row is one thing that can be said of a problem of any kind.
const REMARKS: [&str; 5] = [
    "crash panic throw raise exception fail error",
    "missing lack omit omitted absent forgot",
    "wrong incorrect mismatch",
    "override overwrite shadow",
    "ignore swallow discard",
];

const ENDINGS: [&str; 13] = ["ations", "ation", "ingly", "ings", "ing", "ies", "ied", "ed", "es", "ly", "s", "e", "y"];
const MIN_LETTERS: usize = 3;
/// Cutting a word short stands in for the endings of other languages.
const MAX_LETTERS: usize = 6;

const NAME_WEIGHT: f64 = 1.5;
/// Lower, or one long name would outweigh all that is said about it.
const PART_WEIGHT: f64 = 0.6;
/// Two bugs on one line share that line's words, which tell where a problem is and not what it is.
const QUOTED_WEIGHT: f64 = 0.5;
const OTHER_KIND_WEIGHT: f64 = 0.75;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Term {
    Kind(usize),
    Remark(usize),
    Word(String),
    /// An identifier of several parts, in any case style.
    Name(String),
}

/// By stem. Filler has no term.
static KNOWN: LazyLock<HashMap<&str, Option<Term>>> = LazyLock::new(|| {
    let filler = [(FILLER, None)].into_iter();
    let kinds = KINDS.into_iter().enumerate().map(|(row, words)| (words, Some(Term::Kind(row))));
    let remarks = REMARKS.into_iter().enumerate().map(|(row, words)| (words, Some(Term::Remark(row))));
    let rows = filler.chain(kinds).chain(remarks);
    rows.flat_map(|(words, term)| words.split(' ').map(move |word| (stem(word), term.clone()))).collect()
});

#[derive(Clone)]
pub struct Wording(BTreeMap<Term, f64>);

impl Wording {
    pub fn of(text: &str) -> Self {
        let mut seen: BTreeMap<Term, (f64, f64)> = BTreeMap::new();
        let mut add = |term, weight: f64| {
            let (times, heaviest) = seen.entry(term).or_default();
            (*times, *heaviest) = (*times + 1.0, heaviest.max(weight));
        };
        for token in text.split(|c: char| is_unspaced(c) || !(c.is_alphanumeric() || c == '_')) {
            let parts = parts(token);
            if parts.len() > 1 {
                add(Term::Name(parts.concat()), NAME_WEIGHT);
            }
            for term in parts.iter().filter_map(|part| term(part)) {
                let is_part = parts.len() > 1 && matches!(term, Term::Word(_));
                add(term, if is_part { PART_WEIGHT } else { 1.0 });
            }
        }
        for (first, second) in text.chars().zip(text.chars().skip(1)) {
            if is_unspaced(first) && is_unspaced(second) {
                add(Term::Word(String::from_iter([first, second])), 1.0);
            }
        }
        Self(seen.into_iter().map(|(term, (times, weight))| (term, weight * times.sqrt())).collect())
    }

    /// With less weight on what only repeats `code`.
    pub fn beside(mut self, code: &Self) -> Self {
        for (_, weight) in self.0.iter_mut().filter(|(term, _)| term.is_subject() && code.0.contains_key(term)) {
            *weight *= QUOTED_WEIGHT;
        }
        self
    }

    /// Without general words such as "null" and "crash".
    pub fn subject(mut self) -> Self {
        self.0.retain(|term, _| term.is_subject());
        self
    }

    pub fn terms(&self) -> usize {
        self.0.len()
    }

    /// Whether this names something in `code` that none of `others` has.
    pub fn singles_out(&self, code: &Self, others: [&Self; 2]) -> bool {
        let mut named = self.0.keys().filter(|term| term.is_subject() && code.0.contains_key(term));
        named.any(|term| others.iter().all(|other| !other.0.contains_key(term)))
    }

    /// From 0 to 1: the cosine of the two, lowered if they name different kinds of problem.
    pub fn similarity(&self, other: &Self) -> f64 {
        let shared: f64 = self.0.iter().filter_map(|(term, weight)| Some(weight * other.0.get(term)?)).sum();
        if shared == 0.0 {
            return 0.0;
        }
        let both_name_kinds = self.kinds().next().is_some() && other.kinds().next().is_some();
        let is_other_kind = both_name_kinds && !self.kinds().any(|kind| other.0.contains_key(kind));
        shared / (self.length() * other.length()) * if is_other_kind { OTHER_KIND_WEIGHT } else { 1.0 }
    }

    fn kinds(&self) -> impl Iterator<Item = &Term> {
        self.0.keys().take_while(|term| matches!(term, Term::Kind(_)))
    }

    fn length(&self) -> f64 {
        self.0.values().map(|weight| weight * weight).sum::<f64>().sqrt()
    }
}

impl Term {
    fn is_subject(&self) -> bool {
        matches!(self, Self::Word(_) | Self::Name(_))
    }
}

/// Chinese and Japanese put no spaces between words, so pairs of characters stand in for them.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// `parseHTTPReply_v2` is `parse`, `http`, `reply` and `v2`.
fn parts(token: &str) -> Vec<String> {
    let mut parts = Vec::new();
    for piece in token.split('_').filter(|piece| !piece.is_empty()) {
        let letters: Vec<char> = piece.chars().collect();
        let starts_part = |at: &usize| {
            let opens_word = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
            letters[*at].is_uppercase() && (!letters[at - 1].is_uppercase() || opens_word)
        };
        let mut start = 0;
        for end in (1..letters.len()).filter(starts_part).chain([letters.len()]) {
            parts.push(String::from_iter(&letters[start..end]).to_lowercase());
            start = end;
        }
    }
    parts
}

fn term(word: &str) -> Option<Term> {
    if word.chars().count() < MIN_LETTERS || !word.contains(char::is_alphabetic) {
        return None;
    }
    let stem = stem(word);
    KNOWN.get(stem).cloned().unwrap_or_else(|| Some(Term::Word(stem.chars().take(MAX_LETTERS).collect())))
}

fn stem(word: &str) -> &str {
    let mut stems = ENDINGS.iter().filter_map(|ending| word.strip_suffix(ending));
    stems.find(|stem| stem.len() >= MIN_LETTERS).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn percent(first: &str, second: &str) -> f64 {
        (100.0 * Wording::of(first).similarity(&Wording::of(second))).round()
    }

    #[test]
    fn case_styles_endings_and_synonyms_make_no_difference() {
        assert_eq!(percent("parseHTTPReply panics on nil", "`parse_http_reply` will throw for None"), 100.0);
        assert_eq!(percent("Charges twice", "Double charging"), 100.0);
        assert_eq!(percent("This could be a problem", "This could be a problem"), 0.0);
    }

    #[test]
    fn text_without_spaces_is_compared_too() {
        assert!(percent("退款会被执行两次", "重试时退款被执行两次") > 50.0);
        assert_eq!(percent("退款会被执行两次", "购物车为空时崩溃"), 0.0);
    }
}
