//! Carries the open findings of earlier rounds into this one.

use argus_domain::change::Lines;
use argus_domain::finding::Finding;
use argus_domain::ledger::Ledger;
use argus_domain::report::FileStatus;
use argus_domain::{quote, text};
use argus_source::{Side, SourceError};

use crate::call::Code;
use crate::records::{Batch, BatchId, Coverage, CoveredFile, Round};

/// Moves each open finding to its place in this head. Code can tell that it is fixed only when it has left the change
/// altogether; any other goes to a batch's verifier, and stays open unless that refutes it.
pub fn carry(
    code: &Code,
    round: &Round,
    ledger: &Ledger,
    coverage: &mut Coverage,
    batches: &mut [Batch],
) -> Result<(), SourceError> {
    let has_nothing_to_read = round.is_read_by_model() && batches.is_empty();
    for entry in ledger.open() {
        if entry.finding.category.is_model_free() {
            // If this round's scan finds it too, it is open again at once.
            let is_unread =
                file(coverage, &entry.finding.path).is_some_and(|file| file.report.status == FileStatus::NotReviewed);
            coverage.fixed.extend((!is_unread).then_some(entry.id));
            continue;
        }
        if entry.held_on == coverage.basis {
            continue;
        }
        let (finding, is_still_there) = relocate(code, &entry.finding, &coverage.files)?;
        let changed = file(coverage, &finding.path);
        if changed.is_none() && (!is_still_there || has_nothing_to_read) {
            coverage.fixed.push(entry.id);
            continue;
        }
        let batch = changed.and_then(|file| file.batches.first()).unwrap_or(&BatchId::FIRST);
        if let Some(batch) = batches.get_mut(batch.0 as usize - 1) {
            batch.earlier.push((entry.id, finding.clone()));
        }
        coverage.moved.push((entry.id, finding));
    }
    Ok(())
}

fn file<'a>(coverage: &'a Coverage, path: &str) -> Option<&'a CoveredFile> {
    coverage.files.iter().find(|file| file.change.path == path)
}

/// The finding at its present place, and whether its code was found.
fn relocate(code: &Code, finding: &Finding, files: &[CoveredFile]) -> Result<(Finding, bool), SourceError> {
    let mut moved = Finding { suggestion: None, ..finding.clone() };
    let own = code.text(Side::Head, &finding.path)?;
    // A file that is gone may have been renamed between two pushes.
    let successors = files
        .iter()
        .map(|file| &file.change)
        .filter(|file| own.is_none() && (file.before.is_none() || file.renamed_from.is_some()));
    for path in
        [&finding.path].into_iter().chain(successors.map(|file| &file.path)).filter(|_| !finding.on_removed_code)
    {
        if let Some((text, _)) = code.text(Side::Head, path)?
            && let Some(found) = quote::locate(&finding.code, &text, finding.lines.start)
        {
            let is_same = found.is_certain && quote::code_at(&text, found.lines) == finding.code;
            (moved.path, moved.lines) = (path.clone(), found.lines);
            moved.suggestion = finding.suggestion.clone().filter(|_| is_same);
            return Ok((moved, true));
        }
    }
    if let Some(renamed) = files.iter().find(|file| file.change.renamed_from.as_ref() == Some(&finding.path)) {
        moved.path = renamed.change.path.clone();
    }
    let last_line = own.map_or(1, |(text, _)| text::lines(&text).count().max(1) as u32);
    moved.lines = Lines::single(finding.lines.start.min(last_line));
    Ok((moved, false))
}
