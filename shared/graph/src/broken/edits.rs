//! Tells from indentation alone that a change stays inside functions, so that nothing need be parsed.

use std::ops::Range;

use argus_domain::change::{ChangedFile, Edit};
use argus_domain::text;

use super::dialect::Dialect;

pub fn may_alter_declarations(file: &ChangedFile, dialect: Dialect, old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|text| outer_lines(dialect, text));
    let within = |lines: &[Option<usize>], range: &Range<u32>| {
        lines.iter().skip(range.start as usize).take(range.len()).find_map(|indentation| *indentation)
    };
    // Lines that are only added at the margin are new definitions or imports.
    let alters =
        |edit: &Edit| within(&old, &edit.old).is_some() || within(&new, &edit.new).is_some_and(|depth| depth > 0);
    file.edits.iter().any(alters)
}

/// The indentation of each line that may declare something for other code.
fn outer_lines(dialect: Dialect, text: &str) -> Vec<Option<usize>> {
    let (mut header, mut body): (Option<usize>, Option<usize>) = (None, None);
    let classify = |line: &str| {
        let (code, indentation) = (line.trim(), line.len() - line.trim_start().len());
        if code.is_empty() || code.starts_with(if dialect == Dialect::Python { "#" } else { "//" }) {
            return None;
        }
        body = body.filter(|outer| indentation > *outer);
        if body.is_some() {
            let sets_field = (code.starts_with("self.") || code.starts_with("this.")) && code.contains(" = ");
            return (sets_field && dialect != Dialect::TypeScript).then_some(indentation);
        }
        if dialect != Dialect::Python {
            body = opens_body(code).then_some(indentation);
        } else {
            header = header.or((code.starts_with("def ") || code.starts_with("async def ")).then_some(indentation));
            header = header.filter(|_| !code.starts_with("class "));
            body = header.take_if(|_| code.ends_with(':'));
        }
        Some(indentation)
    };
    text::lines(text).map(classify).collect()
}

fn opens_body(code: &str) -> bool {
    let closes_parameters = code.contains(')') && code.matches('(').count() <= code.matches(')').count();
    code.ends_with("=> {") || code.ends_with('{') && closes_parameters && !code.contains("class ")
}
