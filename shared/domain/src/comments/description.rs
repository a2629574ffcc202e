//! Argus's section of a pull request's description. Its last line seals it with a hash, which shows whether a person
//! has written in it.

use std::ops::Range;

use crate::door::{Door, Marker, SafeText};
use crate::report::Report;
use crate::text::{digest, one_line};

const MAX_PARAGRAPHS: usize = 8;
const SEAL: &str = "<!-- argus:end:";
const GAP: &str = "\n\n";

/// `None` if no model said what the change does.
pub fn description_section(door: &Door, report: &Report) -> Option<SafeText> {
    report.walkthrough.first()?;
    let mut body = door.markdown(&Marker::Description);
    body.markup("### Summary by Argus\n");
    for paragraph in report.walkthrough.iter().take(MAX_PARAGRAPHS) {
        body.markup("\n").words(paragraph).markup("\n");
    }
    body.markup("\n<sub>Written by an automated review.</sub>\n\n");
    let body = body.finish();
    Some(body.between("", &seal(body.as_str())))
}

/// `description` with `section` in place of the earlier one, or else at its end. `None` if a person edited the earlier
/// one, which makes it theirs.
pub fn with_own_section(description: &str, section: &SafeText) -> Option<SafeText> {
    let Some(old) = find(description) else {
        let gap = if description.is_empty() { "" } else { GAP };
        return Some(section.between(&format!("{description}{gap}"), ""));
    };
    let (body, last_line) = description[old.clone()].rsplit_once('\n')?;
    (last_line == seal(body)).then(|| section.between(&description[..old.start], &description[old.end..]))
}

/// What people wrote around Argus's section.
pub fn without_own_section(description: &str) -> String {
    let Some(own) = find(description) else {
        return description.to_owned();
    };
    let before = &description[..own.start];
    format!("{}{}", before.strip_suffix(GAP).unwrap_or(before), &description[own.end..])
}

/// From a line that is the marker to the next that is a seal. Untrusted text never starts a line with either.
fn find(description: &str) -> Option<Range<usize>> {
    let marker = Marker::Description.to_string();
    let (mut start, mut offset) = (None, 0);
    for line in description.split_inclusive('\n') {
        let content = line.trim_end();
        match start {
            _ if content == marker => start = Some(offset),
            Some(start) if content.starts_with(SEAL) => return Some(start..offset + content.len()),
            _ => {}
        }
        offset += line.len();
    }
    None
}

/// White space does not count, because a browser rewrites every line ending when someone edits a description.
fn seal(body: &str) -> String {
    format!("{SEAL}{} -->", digest([one_line(body)]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::sample;

    fn written(description: &str, walkthrough: &str) -> Option<String> {
        let report = Report { walkthrough: vec![walkthrough.into()], ..sample(vec![], &[]) };
        let section = description_section(&Door::default(), &report).unwrap();
        with_own_section(description, &section).map(|text| text.as_str().to_owned())
    }

    #[test]
    fn the_authors_text_comes_back_byte_for_byte() {
        let hostile = "`<!-- argus:end:0 -->`\n<!-- argus:end:0 -->\n<!-- argus:description -->";
        for own in ["", "Fixes #1, @team <b>\r\n", "  \n\n", "<!-- argus:description -->\nMine", "<!-- argus:end:0 -->"]
        {
            let once = written(own, hostile).unwrap();
            assert_eq!(without_own_section(&once), own);
            assert_eq!(written(&once, "Second."), written(own, "Second."));
        }
    }

    #[test]
    fn the_section_is_replaced_where_it_stands_after_an_edit_in_a_browser() {
        let edited = (written("Before", "First.").unwrap() + "\nAfter").replace('\n', "\r\n");
        let section = written("", "Second.").unwrap();
        assert_eq!(written(&edited, "Second."), Some(format!("Before\r\n\r\n{section}\r\nAfter")));
    }

    #[test]
    fn a_section_that_a_person_wrote_in_is_left_alone() {
        assert_eq!(written(&written("", "First.").unwrap().replace("First.", "First, and mine."), "Second."), None);
    }
}
