//! A changed file as a model reads it. Every line of code sits behind a gutter, so none can pass for an instruction
//! or for the start of another file.

use std::fmt::Write;
use std::ops::Range;

use crate::change::{ChangedFile, Content};
use crate::text;

const CONTEXT_LINES: usize = 20;
/// A file up to this long is shown whole.
const SHORT_FILE_LINES: usize = 120;
/// What a deletion breaks shows in other files, so its first lines are enough to say what is gone.
const DELETED_FILE_LINES: usize = 80;
const MAX_CONTEXT_LINE_BYTES: usize = 400;

/// A path on one line, whatever it holds.
pub fn quoted(path: &str) -> String {
    if path.contains(char::is_control) { format!("{path:?}") } else { path.to_owned() }
}

/// The path, and what happened to it unless it was only edited.
pub fn describe(file: &ChangedFile) -> String {
    let notes = [
        file.before.is_none().then(|| "new".to_owned()),
        file.after.is_none().then(|| "deleted".to_owned()),
        file.renamed_from.as_deref().map(|old| format!("renamed from {}", quoted(old))),
        file.mode_changed.then(|| "mode changed".to_owned()),
        (file.after == Some(Content::Link)).then(|| "symbolic link".to_owned()),
    ];
    match notes.into_iter().flatten().collect::<Vec<_>>().join(", ") {
        notes if notes.is_empty() => quoted(&file.path),
        notes => format!("{} ({notes})", quoted(&file.path)),
    }
}

/// Unchanged lines, by their indexes, behind their numbers.
pub fn numbered(lines: &[&str], indexes: Range<usize>) -> String {
    indexes.fold(String::new(), |mut rows, index| {
        let _ = writeln!(rows, "{}  {}", index + 1, text::shorten(lines[index], MAX_CONTEXT_LINE_BYTES));
        rows
    })
}

/// The edits in their context, in parts of about `max_bytes`. A changed line is never cut, so it can overfill a part.
pub fn parts(file: &ChangedFile, old: &str, new: &str, max_bytes: usize) -> Vec<String> {
    let (old, new): (Vec<&str>, Vec<&str>) = (text::lines(old).collect(), text::lines(new).collect());
    let rows = rows(file, &old, &new);
    let mut parts = vec![format!("## {}\n", describe(file))];
    for row in rows.split_inclusive('\n') {
        match parts.last_mut() {
            Some(part) if part.len() + row.len() <= max_bytes || part.matches('\n').count() == 1 => *part += row,
            _ => parts.push(format!("## {}, continued\n{row}", describe(file))),
        }
    }
    parts
}

fn rows(file: &ChangedFile, old: &[&str], new: &[&str]) -> String {
    let mut rows = String::new();
    if file.after.is_none() {
        old.iter()
            .take(DELETED_FILE_LINES)
            .for_each(|line| rows += &format!("- {}\n", text::shorten(line, MAX_CONTEXT_LINE_BYTES)));
        if old.len() > DELETED_FILE_LINES {
            rows += &format!("(and {} more deleted lines)\n", old.len() - DELETED_FILE_LINES);
        }
        return rows;
    }
    let context = if new.len() <= SHORT_FILE_LINES { new.len() } else { CONTEXT_LINES };
    let mut shown = 0;
    for (index, edit) in file.edits.iter().enumerate() {
        let (start, end) = (edit.new.start as usize, edit.new.end as usize);
        let from = start.saturating_sub(context).max(shown);
        if from > shown {
            rows += "...\n";
        }
        rows += &numbered(new, from..start);
        for line in &old[edit.old.start as usize..edit.old.end as usize] {
            let _ = writeln!(rows, "- {line}");
        }
        for (line, number) in new[start..end].iter().zip(start + 1..) {
            let _ = writeln!(rows, "{number}+ {line}");
        }
        let next_edit = file.edits.get(index + 1).map_or(new.len(), |next| next.new.start as usize);
        shown = next_edit.min(end + context);
        rows += &numbered(new, end..shown);
    }
    if shown < new.len() {
        rows += &format!("... (to line {})\n", new.len());
    }
    rows
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::change::Edit;

    fn edited(edits: Vec<Edit>) -> ChangedFile {
        let text = Some(Content::Text);
        ChangedFile { path: "a.rs".into(), renamed_from: None, before: text, after: text, mode_changed: false, edits }
    }

    #[test]
    fn lines_that_look_like_a_patch_stay_lines() {
        let file = edited(vec![Edit { old: 1..2, new: 1..3 }]);
        let shown = parts(&file, "a\r\n-- x\r\nz", "a\r\n++ y\r\n## b.rs\r\nz", 1000);
        assert_eq!(shown, ["## a.rs\n1  a\n- -- x\n2+ ++ y\n3+ ## b.rs\n4  z\n"]);
    }

    #[test]
    fn a_long_file_shows_its_edits_in_context() {
        let text: String = (1..=300).map(|number| format!("line {number}\n")).collect();
        let shown = parts(&edited(vec![Edit { old: 99..99, new: 99..100 }]), &text, &text, 10_000).concat();
        assert!(shown.starts_with("## a.rs\n...\n80  line 80\n"), "{shown}");
        assert!(shown.ends_with("120  line 120\n... (to line 300)\n"), "{shown}");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_added_line_is_in_exactly_one_part(lines in prop::collection::vec("[a漢]{0,40}", 1..50), max in 20usize..400) {
            let file = edited(vec![Edit { old: 0..0, new: 0..lines.len() as u32 }]);
            let shown = parts(&file, "", &(lines.join("\n") + "\n"), max).concat();
            let rows: Vec<_> = shown.lines().filter(|row| !row.starts_with("## ")).map(str::to_owned).collect();
            let expected: Vec<_> = lines.iter().zip(1..).map(|(line, number)| format!("{number}+ {line}")).collect();
            prop_assert_eq!(rows, expected);
        }
    }
}
