//! Turns a model's replacement code into a suggestion that is safe to commit.

use crate::change::Lines;
use crate::quote::without_gutter;
use crate::secret::MASK;
use crate::text;

const MAX_BYTES: usize = 8_000;

/// `proposed` as a replacement for `lines` of `file`, in the file's indentation and line endings. `quote` is how the
/// model copied those lines. `None` if the fix changes nothing, or if committing it could do damage.
pub fn fit(proposed: &str, quote: &str, file: &str, lines: Lines) -> Option<String> {
    let all: Vec<&str> = text::lines(file).collect();
    let original = all.get(lines.indexes())?;
    let proposed = unwrapped(proposed, original)?;
    // A model that copied the indentation faithfully means any that it changed.
    let copied = text::lines(quote).find(|line| !line.trim().is_empty()).map(indent);
    let is_faithful = copied == Some(indent(original.first()?)) && !indent(proposed.first()?).is_empty();
    let fitted = reindent(&proposed, original, &all, is_faithful)?;
    let holds_mask = original.iter().chain(&proposed).any(|line| line.contains(MASK));
    let is_crlf = file
        .split_inclusive('\n')
        .nth(lines.indexes().start.saturating_sub(1))
        .is_some_and(|line| line.ends_with("\r\n"));
    let suggestion = fitted.join(if is_crlf { "\r\n" } else { "\n" });
    let is_sound = fitted != original && !holds_mask && open_brackets(&proposed) == open_brackets(original);
    (is_sound && !suggestion.is_empty() && suggestion.len() <= MAX_BYTES).then_some(suggestion)
}

/// The fix's lines without a fence around them. `None` if they carry the prompt's gutter.
fn unwrapped<'a>(proposed: &'a str, original: &[&str]) -> Option<Vec<&'a str>> {
    let mut lines: Vec<&str> = text::lines(proposed.trim_end()).skip_while(|line| line.trim().is_empty()).collect();
    let is_fence = |line: &&str| line.trim_start().starts_with("```");
    if lines.len() >= 2 && is_fence(&lines[0]) && is_fence(&lines[lines.len() - 1]) && !original.iter().any(is_fence) {
        lines = lines[1..lines.len() - 1].to_vec();
    }
    let has_gutter = |line: &&str| !line.starts_with([' ', '\t']) && without_gutter(line) != *line;
    (!lines.iter().any(has_gutter) || original.iter().any(has_gutter)).then_some(lines)
}

/// Moves the block to where the original starts, and redraws its inner levels with tabs if the file uses them.
fn reindent(proposed: &[&str], original: &[&str], file: &[&str], is_faithful: bool) -> Option<Vec<String>> {
    let (from, to) = (indent(proposed.first()?), indent(original.first()?));
    let uses = |lines: &[&str], blank: char| lines.iter().filter(|line| line.starts_with(blank)).count();
    let file_has_tabs = uses(file, '\t') > uses(file, ' ');
    let needs_tabs = file_has_tabs && uses(proposed, '\t') == 0 && uses(original, ' ') == 0;
    if !file_has_tabs && uses(proposed, '\t') > 0 && uses(original, '\t') == 0 {
        return None;
    }
    if (from == to || is_faithful) && !(needs_tabs && uses(proposed, ' ') > 0) {
        return Some(proposed.iter().map(|line| (*line).to_owned()).collect());
    }
    // Between spaces at two depths, a slip cannot be told from a fix that moves code out of a block.
    if !from.is_empty() && !needs_tabs {
        return None;
    }
    let depths: Option<Vec<&str>> = proposed
        .iter()
        .map(|line| if line.trim().is_empty() { Some("") } else { indent(line).strip_prefix(from) })
        .collect();
    let depths = depths?;
    // Only the first line may have lost its indentation, and then the depth of the others is anyone's guess.
    let least_inner =
        proposed.iter().skip(1).filter(|line| !line.trim().is_empty()).map(|line| indent(line).len()).min();
    if from.is_empty() && !needs_tabs && least_inner.is_some_and(|least| least >= to.len()) {
        return None;
    }
    let step = depths.iter().map(|depth| depth.len()).filter(|width| *width > 0).min().unwrap_or(1);
    let redraw = |(line, depth): (&&str, &str)| match line.trim_start() {
        "" => Some(String::new()),
        code if !needs_tabs => Some(format!("{to}{depth}{code}")),
        code => depth.len().is_multiple_of(step).then(|| format!("{to}{}{code}", "\t".repeat(depth.len() / step))),
    };
    proposed.iter().zip(depths).map(redraw).collect()
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// A fix that leaves other brackets open than the original did was meant for other lines.
fn open_brackets(lines: &[&str]) -> [isize; 3] {
    let count = |bracket: char| lines.iter().map(|line| line.matches(bracket).count() as isize).sum::<isize>();
    [('(', ')'), ('[', ']'), ('{', '}')].map(|(open, close)| count(open) - count(close))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(proposed: &str, file: &str, start: u32, end: u32) -> Option<String> {
        fit(proposed, "quoted", file, Lines { start, end })
    }

    #[test]
    fn spaces_become_tabs_in_a_tab_file() {
        let file = "func f() {\n\tif a {\n\t\tb()\n\t}\n}\n";
        let expected = Some("\tif !a {\n\t\tb()\n\t}".to_owned());
        assert_eq!(check("    if !a {\n        b()\n    }\n", file, 2, 4), expected);
        assert_eq!(check("if !a {\n  b()\n}", file, 2, 4), expected);
    }

    #[test]
    fn a_block_moves_to_the_original_depth() {
        let file = "def f():\n    if a:\n        b()\n";
        assert_eq!(check("c()\nd()", file, 3, 3).unwrap(), "        c()\n        d()");
        assert_eq!(check("if not a:\n        b()", file, 2, 3), None);
    }

    #[test]
    fn a_deliberate_dedent_is_never_undone() {
        let (file, line) = ("def f():\n    for x in y:\n        return t\n", Lines::single(3));
        assert_eq!(fit("    return t", "        return t", file, line).unwrap(), "    return t");
        assert_eq!(fit("    return t / n", "return t", file, line), None);
    }

    #[test]
    fn a_fence_or_a_gutter_is_not_code() {
        assert_eq!(check("```python\npay(3)\n```", "pay(2)\n", 1, 1).unwrap(), "pay(3)");
        assert_eq!(check("1+ pay(3)", "pay(2)\n", 1, 1), None);
    }

    #[test]
    fn a_crlf_file_keeps_its_endings() {
        assert_eq!(check("x\ny", "a\r\nb\r\n", 2, 2).unwrap(), "x\r\ny");
    }

    #[test]
    fn useless_or_harmful_fixes_are_dropped() {
        let file = "if a {\n  key = \"[MASKED]\"\n}\n";
        assert_eq!(check("if a {", file, 1, 1), None);
        assert_eq!(check("if b {\n}", file, 1, 1), None);
        assert_eq!(check("  token = \"[MASKED]\"", file, 2, 2), None);
        assert_eq!(check("", file, 1, 1), None);
        assert_eq!(check("x", file, 9, 9), None);
    }
}
