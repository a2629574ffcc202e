//! Empties the bodies of functions that do not matter. Parsing is most of a round's own time, and most of a large file
//! has nothing to do with the change.

use argus_domain::change::Lines;
use argus_domain::text;

use crate::words::{defined, indentation};

const MAX_SIGNATURE_LINES: usize = 40;

/// `text` with the same definitions on the same lines. It goes by indentation, and leaves alone what looks unusual.
pub fn thinned(text: &str, matters: impl Fn(Lines) -> bool) -> String {
    let lines: Vec<&str> = text::lines(text).map(str::trim_end).collect();
    let (mut thinned, mut next) = (String::new(), 0);
    while next < lines.len() {
        let (start, end) = body(&lines, next).unwrap_or((next + 1, next + 1));
        // A constructor declares fields.
        let is_kept = start == end
            || matches!(defined(lines[next]), Some("__init__" | "constructor"))
            || matters(Lines { start: next as u32 + 1, end: end as u32 });
        lines[next..if is_kept { end } else { start }].iter().for_each(|line| thinned.extend([line, "\n"]));
        if !is_kept {
            thinned += &"\n".repeat(end - start - 1);
            if lines[start - 1].ends_with(':') {
                thinned.extend([&lines[next][..indentation(lines[next])], " pass"]);
            }
            thinned += "\n";
        }
        next = end;
    }
    thinned
}

/// The indexes of the body of a function whose signature starts at `first`.
fn body(lines: &[&str], first: usize) -> Option<(usize, usize)> {
    let (header, depth) = (lines[first], indentation(lines[first]));
    let is_type =
        |word| ["class", "struct", "object", "record", "impl", "enum", "trait", "const", "var"].contains(&word);
    if !header.contains('(') || header.split([' ', '\t', '<']).any(is_type) || defined(header).is_none() {
        return None;
    }
    let signature =
        lines[first..].iter().take(MAX_SIGNATURE_LINES).position(|line| line.ends_with(['{', ':', ';', '}']))?;
    let start = first + signature + 1;
    let opener = lines[start - 1];
    let is_outside = |line: &&str| !line.is_empty() && indentation(line) <= depth;
    if lines[first + 1..start]
        .iter()
        .any(|line| line.is_empty() || is_outside(line) && !line.trim().starts_with([')', '{']))
    {
        return None;
    }
    let after = lines[start..].iter().position(is_outside).map_or(lines.len(), |offset| start + offset);
    let end = start + lines[start..after].iter().rposition(|line| !line.is_empty())? + 1;
    let is_closed = match opener.ends_with('{') {
        true => lines.get(after).is_some_and(|line| line.trim().starts_with('}')),
        false => opener.ends_with(':') && header.contains("def "),
    };
    // A string that runs over several lines need not be indented.
    let is_paired =
        |quote: &str| lines[start..end].iter().map(|line| line.matches(quote).count()).sum::<usize>() % 2 == 0;
    Some((start, if is_closed && ["\"\"\"", "'''", "`"].into_iter().all(is_paired) { end } else { start }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::{Language, facts};

    #[test]
    fn definitions_keep_their_lines_and_only_bodies_that_matter_keep_their_references() {
        let python = "class A(B):\n    def f(\n        self,\n    ):\n        lost()\n\n        lost()\n\n    def g(self):\n        kept()\n";
        let rust = "impl A {\n    pub fn f(\n        &self,\n    ) {\n        lost();\n    }\n\n\n    fn g() {\n        kept();\n    }\n}\n";
        let go = "package a\nfunc (a A) f() {\n\tlost()\n}\nfunc h() {\n\tx := `\n}`\n}\nfunc g() {\n\tkept()\n}\n";
        for (path, text) in [("a.py", python), ("a.rs", rust), ("a.go", go)] {
            let parse = |text: &str| facts(Language::of(path).unwrap(), text).unwrap();
            let (whole, thin) = (parse(text), parse(&thinned(text, |lines| lines.contains(10))));
            assert_eq!((thin.has_errors, &thin.definitions), (false, &whole.definitions), "{path}");
            let has = |name: &str| thin.references.iter().any(|reference| reference.name == name);
            assert_eq!((has("kept"), has("lost")), (true, false), "{path}");
        }
    }
}
