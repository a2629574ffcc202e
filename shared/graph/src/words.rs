//! What can be told from a line of code with no grammar.

const DEFINING_WORDS: [&str; 19] = [
    "class",
    "const",
    "def",
    "define",
    "enum",
    "fn",
    "fun",
    "func",
    "function",
    "interface",
    "let",
    "module",
    "object",
    "static",
    "struct",
    "trait",
    "type",
    "val",
    "var",
];
const CALLING_WORDS: [&str; 7] = ["await", "if", "new", "return", "throw", "while", "yield"];

fn is_word_part(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_word_part(character)).filter(|word| !word.is_empty())
}

/// Where `word` stands by itself in `text`.
pub fn positions<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_whole =
        |at: &usize| !text[..*at].ends_with(is_word_part) && !text[at + word.len()..].starts_with(is_word_part);
    text.match_indices(word).map(|(at, _)| at).filter(is_whole)
}

/// The quoted strings that could name something: a setting, an event, a header, an attribute. None has a digit, which
/// keeps passwords out of searches.
pub fn keys(line: &str) -> impl Iterator<Item = &str> {
    let is_key = |text: &&str| text.chars().all(|part| part.is_ascii_alphabetic() || "_-.:$".contains(part));
    let quoted = line.split(['"', '\'', '`']).skip(1).step_by(2).filter(is_key);
    quoted.map(|key| key.trim_matches(|part| !is_word_part(part))).filter(|key| (4..=60).contains(&key.len()))
}

/// Made of several words, so that two uses seldom mean different things.
pub fn is_compound(name: &str) -> bool {
    let has_hump = name.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    has_hump || name.trim_matches('_').contains(['_', '-', '.'])
}

pub fn is_comment(line: &str) -> bool {
    let line = line.trim();
    ["//", "/*", "* ", "*/", "# "].iter().any(|start| line.starts_with(start)) || line == "*" || line == "#"
}

pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// A guess, for choosing which files to parse and for files with no grammar.
pub fn seems_to_define(text: &str, name: &str) -> bool {
    positions(text, name).take(200).any(|at| {
        let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
        let (before, after) = (text[start..at].trim(), text[at + name.len()..].lines().next().unwrap_or("").trim());
        let previous = words(before).last().unwrap_or_default();
        let is_plain = !before.contains(['=', '(', '.']) && !CALLING_WORDS.contains(&previous);
        let opens_body = after.ends_with(['{', '(', ',']) || !before.is_empty();
        let is_function = after.starts_with(['(', '<']) && (before.starts_with("func ") || is_plain && opens_body);
        let is_value = is_plain && (after.starts_with("= ") || after.starts_with(": ") || after == ";");
        !is_comment(before)
            && (DEFINING_WORDS.contains(&previous) && before.ends_with(previous) || is_function || is_value)
    })
}
