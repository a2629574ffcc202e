//! Carries the findings of earlier rounds into this one.

use argus_domain::change::{ChangedFile, Lines};
use argus_domain::finding::Finding;
use argus_domain::ledger::{Ledger, State};
use argus_domain::report::FileStatus;
use argus_domain::{quote, text};
use argus_source::{Side, SourceError};

use crate::call::Code;
use crate::records::{Batch, Coverage, CoveredFile, Round};

/// Moves each open finding to its place in this head, and hands it to a verifier; it stays open unless that refutes it.
/// A fixed finding whose code the change adds again is judged too.
pub fn carry(
    code: &Code,
    round: &Round,
    ledger: &Ledger,
    coverage: &mut Coverage,
    batches: &mut Vec<Batch>,
) -> Result<(), SourceError> {
    let is_unread = |file: &CoveredFile| file.report.status == FileStatus::NotReviewed;
    let changes_no_code =
        round.is_read_by_model() && coverage.files.iter().all(|file| file.change.edits.is_empty() && !is_unread(file));
    for entry in &ledger.entries {
        let is_open = entry.state == State::Open;
        if entry.finding.category.is_model_free() {
            // If this round's checks find it too, it is open again at once.
            let was_checked =
                coverage.files.iter().all(|file| file.change.path != entry.finding.path || file.change.has_text());
            coverage.fixed.extend((is_open && was_checked).then_some(entry.id));
            continue;
        }
        if entry.held_on == coverage.basis {
            coverage.upheld.push(entry.id);
            continue;
        }
        let (finding, is_still_there) = relocate(code, &entry.finding, &coverage.files)?;
        let changed = coverage.files.iter().find(|file| file.change.path == finding.path);
        let is_back = is_still_there
            && changed
                .is_some_and(|file| (finding.lines.start..=finding.lines.end).any(|line| file.change.adds_line(line)));
        if !is_open && !is_back {
            continue;
        }
        // With no code changed, the pull request can have caused nothing.
        if changes_no_code
            || (batches.iter().all(|batch| batch.files.is_empty())
                && !is_still_there
                && changed.is_none()
                && !coverage.files.iter().any(is_unread)
                && round.is_read_by_model())
        {
            coverage.fixed.push(entry.id);
            continue;
        }
        if round.is_read_by_model() {
            if batches.is_empty() {
                batches.push(Batch::default());
            }
            let batch = changed.and_then(|file| file.batches.first()).map_or(0, |batch| batch.0 as usize - 1);
            batches[batch].earlier.push((entry.id, finding.clone()));
        }
        coverage.moved.push((entry.id, finding));
    }
    Ok(())
}

/// The finding at its present place, and whether its code was found: in its own file, or added to another.
fn relocate(code: &Code, finding: &Finding, files: &[CoveredFile]) -> Result<(Finding, bool), SourceError> {
    let mut moved = Finding { suggestion: None, ..finding.clone() };
    let changes = || files.iter().map(|file| &file.change);
    if let Some(renamed) = changes().find(|file| file.renamed_from.as_ref() == Some(&finding.path)) {
        moved.path = renamed.path.clone();
    }
    let own = code.text(Side::Head, &moved.path)?.map(|(text, _)| text).unwrap_or_default();
    let mut place =
        quote::locate(&finding.code, &own, finding.lines.start).map(|found| (moved.path.clone(), found, own.clone()));
    for file in changes().filter(|file| file.added() > 0) {
        if place.is_none()
            && let Some((text, _)) = code.text(Side::Head, &file.path)?
        {
            place = find_added(&finding.code, file, &text).map(|found| (file.path.clone(), found, text));
        }
    }
    let Some((path, found, text)) = place.filter(|_| !finding.on_removed_code) else {
        moved.lines = Lines::single(finding.lines.start.min(text::lines(&own).count().max(1) as u32));
        return Ok((moved, false));
    };
    let is_same = found.is_certain && quote::code_at(&text, found.lines) == finding.code;
    (moved.path, moved.lines, moved.suggestion) = (path, found.lines, finding.suggestion.clone().filter(|_| is_same));
    Ok((moved, true))
}

fn find_added(quote: &str, file: &ChangedFile, text: &str) -> Option<quote::Found> {
    let found = quote::locate(quote, text, file.edits.first()?.new.start + 1)?;
    (found.lines.start..=found.lines.end).any(|line| file.adds_line(line)).then_some(found)
}
