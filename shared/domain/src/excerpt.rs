//! A changed file as a model reads it. Every line of code sits behind a gutter, so none can pass for an instruction
//! or for the start of another file.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::ops::Range;

use crate::change::{ChangedFile, Content, Edit};
use crate::text;

/// What a deletion breaks shows in other files, so its first lines are enough to say what is gone.
const DELETED_FILE_LINES: usize = 80;
/// A longer edit is spelt out only the first time that a file has it.
const LONG_EDIT_BYTES: usize = 120;
pub const MAX_CONTEXT_LINE_BYTES: usize = 400;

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

/// The edits, and the new file's lines whose numbers are in `context`, in parts of about `max_bytes`. A changed line
/// is never cut, so it can overfill a part.
pub fn parts(file: &ChangedFile, old: &str, new: &str, context: &BTreeSet<u32>, max_bytes: usize) -> Vec<String> {
    let (old, new): (Vec<&str>, Vec<&str>) = (text::lines(old).collect(), text::lines(new).collect());
    let rows = rows(file, &old, &new, context);
    let mut parts = vec![format!("## {}\n", describe(file))];
    for row in rows.split_inclusive('\n') {
        match parts.last_mut() {
            Some(part) if part.len() + row.len() <= max_bytes || part.matches('\n').count() == 1 => *part += row,
            _ => parts.push(format!("## {}, continued\n{row}", describe(file))),
        }
    }
    parts
}

/// The lines of `context` that lie within `reach` of an edit, and those that stand alone, such as a definition's header.
pub fn narrowed(file: &ChangedFile, context: &BTreeSet<u32>, reach: impl Fn(&Edit) -> u32) -> BTreeSet<u32> {
    let near = |edit: &Edit| {
        context.range((edit.new.start + 1).saturating_sub(reach(edit))..(edit.new.end + 1).saturating_add(reach(edit)))
    };
    let starts_a_run = |line: &&u32| {
        **line > 1
            && !context.contains(&(**line - 1))
            && !context.contains(&(**line + 3))
            && !file.adds_line(**line - 1)
    };
    file.edits.iter().flat_map(near).chain(context.iter().filter(starts_a_run)).copied().collect()
}

fn rows(file: &ChangedFile, old: &[&str], new: &[&str], context: &BTreeSet<u32>) -> String {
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
    let (mut done, mut first_at) = (0, HashMap::new());
    for edit in &file.edits {
        let (start, end) = (edit.new.start as usize, edit.new.end as usize);
        if unchanged(&mut rows, new, done..start, context) < start {
            rows += "...\n";
        }
        let (removed, added) =
            (old.get(edit.old.start as usize..edit.old.end as usize).unwrap_or_default(), &new[start..end]);
        let first = *first_at.entry((removed, added)).or_insert(start);
        if first < start && removed.iter().chain(added).map(|line| line.len()).sum::<usize>() > LONG_EDIT_BYTES {
            let _ = writeln!(rows, "(from line {}: exactly the same edit as at line {})", start + 1, first + 1);
        } else {
            removed.iter().for_each(|line| _ = writeln!(rows, "- {line}"));
            added.iter().zip(start + 1..).for_each(|(line, number)| _ = writeln!(rows, "{number}+ {line}"));
        }
        done = end;
    }
    if unchanged(&mut rows, new, done..new.len(), context) < new.len() {
        rows += &format!("... (to line {})\n", new.len());
    }
    rows
}

/// Writes those of the lines at `indexes` that are in `context`, and returns the index after the last one.
fn unchanged(rows: &mut String, lines: &[&str], indexes: Range<usize>, context: &BTreeSet<u32>) -> usize {
    let mut done = indexes.start;
    for number in context.range(done as u32 + 1..indexes.end as u32 + 1).map(|number| *number as usize) {
        if number > done + 1 {
            *rows += "...\n";
        }
        *rows += &numbered(lines, number - 1..number);
        done = number;
    }
    done
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn edited(edits: Vec<Edit>) -> ChangedFile {
        let text = Some(Content::Text);
        ChangedFile { path: "a.rs".into(), renamed_from: None, before: text, after: text, mode_changed: false, edits }
    }

    #[test]
    fn lines_that_look_like_a_patch_stay_lines() {
        let file = edited(vec![Edit { old: 1..2, new: 1..3 }]);
        let shown = parts(&file, "a\r\n-- x\r\nz", "a\r\n++ y\r\n## b.rs\r\nz", &(1..=4).collect(), 1000);
        assert_eq!(shown, ["## a.rs\n1  a\n- -- x\n2+ ++ y\n3+ ## b.rs\n4  z\n"]);
    }

    #[test]
    fn a_long_file_shows_its_edits_in_context() {
        let text: String = (1..=300).map(|number| format!("line {number}\n")).collect();
        let file = edited(vec![Edit { old: 99..99, new: 99..100 }, Edit { old: 199..200, new: 200..200 }]);
        let shown = parts(&file, &text, &text, &[7, 99, 100, 101].into(), 10_000).concat();
        let first = "## a.rs\n...\n7  line 7\n...\n99  line 99\n100+ line 100\n101  line 101\n";
        assert_eq!(shown, format!("{first}...\n- line 200\n... (to line 300)\n"));
    }

    #[test]
    fn a_long_edit_is_spelt_out_once() {
        let (file, line) =
            (edited(vec![Edit { old: 0..0, new: 0..1 }, Edit { old: 1..1, new: 2..3 }]), "x".repeat(300));
        let shown = parts(&file, "a\n", &format!("{line}\na\n{line}\n"), &BTreeSet::from([2]), 1000);
        assert_eq!(shown, [format!("## a.rs\n1+ {line}\n2  a\n(from line 3: exactly the same edit as at line 1)\n")]);
    }

    #[test]
    fn narrowing_keeps_near_lines_and_headers() {
        let context = [10].into_iter().chain(30..70).collect();
        assert_eq!(
            narrowed(&edited(vec![Edit { old: 0..0, new: 49..50 }]), &context, |_| 1),
            BTreeSet::from([10, 49, 50, 51])
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_added_line_is_in_exactly_one_part(lines in prop::collection::vec("[a漢]{0,40}", 1..50), max in 20usize..400) {
            let file = edited(vec![Edit { old: 0..0, new: 0..lines.len() as u32 }]);
            let shown = parts(&file, "", &(lines.join("\n") + "\n"), &BTreeSet::new(), max).concat();
            let rows: Vec<_> = shown.lines().filter(|row| !row.starts_with("## ")).map(str::to_owned).collect();
            let expected: Vec<_> = lines.iter().zip(1..).map(|(line, number)| format!("{number}+ {line}")).collect();
            prop_assert_eq!(rows, expected);
        }
    }
}
