//! Finds the code that a model quoted. Models miscount lines, so the quote decides and the number only breaks ties.

use crate::change::Lines;
use crate::text;

/// Alone, a shorter line such as `return;` says nothing about where a quote belongs.
const TELLING_BYTES: usize = 12;
/// A shorter piece of a line would be found in any file.
const SHORTEST_PART: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Found {
    pub lines: Lines,
    /// The quote is these whole lines, and no other match is about as near to the hint. Only then may a fix replace them.
    pub is_certain: bool,
}

/// Looks for `quote` in `file`, ignoring indentation, blank lines and line endings.
pub fn locate(quote: &str, file: &str, hint: u32) -> Option<Found> {
    let file: Vec<(u32, String)> =
        (1..).zip(text::lines(file).map(text::one_line)).filter(|(_, line)| !line.is_empty()).collect();
    let as_given = normalised(text::lines(quote));
    let bare = normalised(text::lines(quote).map(without_gutter));
    let runs = |quote: &[String], same: fn(&str, &str) -> bool| -> Vec<Lines> {
        if quote.is_empty() {
            return Vec::new();
        }
        let matching =
            file.windows(quote.len()).filter(|run| run.iter().zip(quote).all(|((_, line), quoted)| same(line, quoted)));
        matching.map(|run| Lines { start: run[0].0, end: run[run.len() - 1].0 }).collect()
    };
    let whole = |quote: &[String]| nearest(runs(quote, |line, quoted| line == quoted), hint);
    let partial = |quote: &[String]| {
        let is_telling = quote.iter().map(String::len).sum::<usize>() >= SHORTEST_PART;
        nearest(runs(quote, |line, quoted| line.replace(' ', "").contains(&quoted.replace(' ', ""))), hint)
            .filter(|_| is_telling)
    };
    let by_longest_line = || {
        let mut telling: Vec<&String> = bare.iter().filter(|line| line.len() >= TELLING_BYTES).collect();
        telling.sort_by_key(|line| std::cmp::Reverse(line.len()));
        telling.into_iter().find_map(|line| partial(std::slice::from_ref(line)))
    };
    whole(&as_given).or_else(|| whole(&bare)).or_else(|| {
        let loose = partial(&bare).or_else(by_longest_line)?;
        Some(Found { is_certain: false, ..loose })
    })
}

/// The text of `lines`, without the last line break.
pub fn code_at(file: &str, lines: Lines) -> String {
    text::lines(file).skip(lines.indexes().start).take(lines.indexes().len()).collect::<Vec<_>>().join("\n")
}

fn normalised<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    lines.map(text::one_line).filter(|line| !line.is_empty()).collect()
}

/// Models often copy the line number and the mark along with the code.
pub(crate) fn without_gutter(line: &str) -> &str {
    let rest = line.trim_start().trim_start_matches(|character: char| character.is_ascii_digit());
    rest.strip_prefix(['+', '-', ' ']).unwrap_or(if rest.is_empty() { rest } else { line })
}

fn nearest(mut matches: Vec<Lines>, hint: u32) -> Option<Found> {
    let distance = |lines: &Lines| if lines.contains(hint) { 0 } else { lines.start.abs_diff(hint) };
    matches.sort_by_key(distance);
    let best = *matches.first()?;
    let is_certain = matches.get(1).is_none_or(|second| distance(&best) <= 3 && distance(second) > 3 * distance(&best));
    Some(Found { lines: best, is_certain })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn check(quote: &str, file: &str, hint: u32) -> Option<(u32, u32, bool)> {
        locate(quote, file, hint).map(|found| (found.lines.start, found.lines.end, found.is_certain))
    }

    #[test]
    fn the_nearest_of_equal_lines_wins_and_an_unclear_one_is_uncertain() {
        let file: String =
            (1..=100).map(|line| if line == 10 || line == 90 { "pay();\n" } else { "rest();\n" }).collect();
        assert_eq!(check("pay();", &file, 89), Some((90, 90, true)));
        assert_eq!(check("pay();", &file, 10), Some((10, 10, true)));
        assert_eq!(check("pay();", &file, 55), Some((90, 90, false)));
    }

    #[test]
    fn endings_indentation_and_gutters_do_not_matter() {
        let file = "a\x0c\r\n\tif x {\r\n\r\n\t\tpay();\r\n";
        assert_eq!(check("if x {\n  pay();", file, 1), Some((2, 4, true)));
        assert_eq!(check("2  if x {\n3\n4+ pay();", file, 1), Some((2, 4, true)));
    }

    #[test]
    fn a_loose_quote_places_a_finding_but_is_uncertain() {
        let file = "start();\nlet total = price * count;\nend();\n";
        assert_eq!(check("price * count", file, 9), Some((2, 2, false)));
        assert_eq!(check("let total=price*count;", file, 9), Some((2, 2, false)));
        assert_eq!(check("e", file, 2), None);
        assert_eq!(check("invented();\n...\nlet total = price * count;", file, 9), Some((2, 2, false)));
        assert_eq!(check("invented();\nend();", file, 3), None);
        assert_eq!(check(" \n", file, 1), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_true_quote_with_a_true_hint_is_found(lines in prop::collection::vec("[ab1+-]{1,3}", 1..30), at: prop::sample::Index) {
            let line = at.index(lines.len()) as u32 + 1;
            let file = lines.join("\n");
            prop_assert_eq!(check(&code_at(&file, Lines::single(line)), &file, line), Some((line, line, true)));
        }
    }
}
