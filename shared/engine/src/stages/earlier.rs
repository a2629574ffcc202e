//! Carries the findings of earlier rounds into this one.

use argus_domain::change::{ChangedFile, Lines};
use argus_domain::finding::{Category, Finding};
use argus_domain::ledger::{Ledger, State};
use argus_domain::report::FileStatus;
use argus_domain::{quote, text};
use argus_source::{Side, SourceError};

use crate::call::Code;
use crate::records::{Batch, Coverage, CoveredFile, Round};

/// A changed file that is read, and its new text.
type Written<'a> = (&'a ChangedFile, String);

/// Moves each open finding to its place in this head, and hands it to a verifier; it stays open unless that refutes it.
/// A fixed finding whose code the change adds again is judged too.
pub fn carry(
    code: &Code,
    round: &Round,
    ledger: &Ledger,
    coverage: &mut Coverage,
    batches: &mut Vec<Batch>,
) -> Result<(), SourceError> {
    let Coverage { files, basis, fixed, upheld, moved, .. } = coverage;
    let is_all_skipped = round.is_read_by_model() && files.iter().all(|file| file.report.status == FileStatus::Skipped);
    let mut written = Vec::new();
    for file in
        files.iter().filter(|file| !ledger.entries.is_empty() && !file.batches.is_empty() && file.change.added() > 0)
    {
        written.extend(code.text(Side::Head, &file.change.path)?.map(|(text, _)| (&file.change, text)));
    }
    for entry in &ledger.entries {
        let is_open = entry.state == State::Open;
        if entry.finding.category.is_model_free() && (!is_open || was_checked(code, round, &entry.finding, files)) {
            // If this round's checks find it too, it is open again at once.
            fixed.extend(is_open.then_some(entry.id));
            continue;
        }
        if entry.held_on == *basis {
            upheld.push(entry.id);
            continue;
        }
        let (finding, is_still_there) = relocate(code, &entry.finding, files, &written)?;
        let changed = files.iter().find(|file| file.change.path == finding.path);
        let is_back = is_still_there && changed.is_some_and(|file| adds_any(&file.change, finding.lines));
        if !is_open && !is_back {
            continue;
        }
        // With nothing left to read, the change can have caused it only by an edit to its own, skipped file.
        if is_all_skipped && changed.is_none_or(|file| file.change.edits.is_empty()) {
            fixed.push(entry.id);
            continue;
        }
        if round.is_read_by_model() && finding.category != Category::Secret {
            if batches.is_empty() {
                batches.push(Batch::default());
            }
            let batch = changed.and_then(|file| file.batches.first()).map_or(0, |batch| batch.0 as usize - 1);
            batches[batch].earlier.push((entry.id, finding.clone()));
        }
        moved.push((entry.id, finding));
    }
    Ok(())
}

/// Whether this round's model-free checks would have found it again if it still held.
fn was_checked(code: &Code, round: &Round, finding: &Finding, files: &[CoveredFile]) -> bool {
    if finding.category == Category::Secret {
        return files.iter().all(|file| file.change.path != finding.path || file.change.has_text());
    }
    let is_readable = |path: &String| match code.graph.facts(Side::Head, path) {
        Some(facts) => !facts.has_errors,
        None => matches!(code.text(Side::Head, path), Ok(None)),
    };
    round.settings.analyzers.enabled
        && finding.support.evidence.iter().map(|(path, _)| path).chain([&finding.path]).all(is_readable)
}

/// The finding at its present place, and whether its code was found: in its own file, or added to another.
fn relocate(
    code: &Code,
    finding: &Finding,
    files: &[CoveredFile],
    written: &[Written],
) -> Result<(Finding, bool), SourceError> {
    let renamed = files.iter().find(|file| file.change.renamed_from.as_ref() == Some(&finding.path));
    let path = renamed.map_or(&finding.path, |file| &file.change.path);
    let own = code.text(Side::Head, path)?.map(|(text, _)| text).unwrap_or_default();
    let elsewhere = || {
        written.iter().find_map(|(file, text)| {
            let found = quote::locate(&finding.code, text, file.edits.first()?.new.start + 1)?;
            adds_any(file, found.lines).then_some((&file.path, found, text))
        })
    };
    let place =
        quote::locate(&finding.code, &own, finding.lines.start).map(|found| (path, found, &own)).or_else(elsewhere);
    let Some((path, found, text)) = place.filter(|_| !finding.on_removed_code) else {
        let lines = Lines::single(finding.lines.start.min(text::lines(&own).count().max(1) as u32));
        return Ok((Finding { path: path.clone(), lines, suggestion: None, ..finding.clone() }, false));
    };
    let is_same = found.is_certain && quote::code_at(text, found.lines) == finding.code;
    let suggestion = finding.suggestion.clone().filter(|_| is_same);
    Ok((Finding { path: path.clone(), lines: found.lines, suggestion, ..finding.clone() }, true))
}

fn adds_any(file: &ChangedFile, lines: Lines) -> bool {
    (lines.start..=lines.end).any(|line| file.adds_line(line))
}
