//! Small text helpers that every crate must agree on.

use sha2::{Digest, Sha256};

/// Splits on LF only, as git does, and drops each line's CR. A form feed or a lone CR ends no line.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive('\n').map(|line| {
        let line = line.strip_suffix('\n').unwrap_or(line);
        line.strip_suffix('\r').unwrap_or(line)
    })
}

/// The longest start of `text` that fits in `max_bytes` without splitting a character.
pub fn cut(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

/// `text` if it fits in `max_bytes`, else its start and an ellipsis that together fit.
pub fn shorten(text: &str, max_bytes: usize) -> String {
    const ELLIPSIS: &str = "…";
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    format!("{}{ELLIPSIS}", cut(text, max_bytes.saturating_sub(ELLIPSIS.len())).trim_end())
}

/// `text` with each run of white space, line breaks included, as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `text` without the characters that steer a terminal or reorder what a reader sees. Tabs and LFs stay.
pub fn printable(text: &str) -> String {
    let steers = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace("\r\n", "\n").replace(|c| steers(c) && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

/// "1 file" or "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A 128-bit hash in hex that keeps the borders between `parts`.
pub fn digest<Part: AsRef<[u8]>>(parts: impl IntoIterator<Item = Part>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_be_bytes());
        hasher.update(part);
    }
    hex::encode(&hasher.finalize()[..16])
}

/// An error and its causes on one line.
pub fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    let mut message = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        let cause = cause.to_string();
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    message
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_lf_ends_a_line() {
        let found: Vec<_> = lines("a\x0cb\r\nc\rd\u{2028}e\n\nlast").collect();
        assert_eq!(found, ["a\x0cb", "c\rd\u{2028}e", "", "last"]);
    }

    #[test]
    fn digest_keeps_borders() {
        assert_ne!(digest(["ab", "c"]), digest(["a", "bc"]));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn shortening_fits_and_never_splits_a_character(text in "[a漢😀 ]{0,30}", max in 3usize..60) {
            let short = shorten(&text, max);
            prop_assert!(short.len() <= max);
            prop_assert!(text.starts_with(short.trim_end_matches('…')));
        }
    }
}
