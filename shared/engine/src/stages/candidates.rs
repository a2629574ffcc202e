//! Ties each of a reviewer's claims to real code, and checks its fix.

use argus_domain::change::{ChangedFile, Content, Lines};
use argus_domain::finding::{Dropped, Finding};
use argus_domain::settings::ReviewSettings;
use argus_domain::{fix, ledger, quote, text};
use argus_source::{Side, SourceError};

use super::answer::Claim;
use crate::call::Code;

const MAX_TITLE_BYTES: usize = 200;
const MAX_FAILURE_BYTES: usize = 2_000;
const MAX_CODE_BYTES: usize = 4_000;

struct Place {
    path: String,
    lines: Lines,
    code: String,
    on_removed_code: bool,
    /// The file's text, if a fix may be written into it at `lines`.
    fixable: Option<String>,
}

/// The candidates that are worth verifying, and the rest with their reasons.
pub fn anchor(
    code: &Code,
    files: &[ChangedFile],
    claims: Vec<Claim>,
    settings: &ReviewSettings,
) -> Result<(Vec<Finding>, Vec<Dropped>), SourceError> {
    let tidy = |text: &str, max_bytes| text::shorten(code.masker.mask(text).trim(), max_bytes);
    let (mut candidates, mut dropped) = (Vec::new(), Vec::new());
    for claim in claims {
        let title = text::one_line(&tidy(&claim.title, MAX_TITLE_BYTES));
        let mut drop = |reason: &str| {
            dropped.push(Dropped {
                path: tidy(&claim.path, MAX_TITLE_BYTES),
                title: title.clone(),
                reason: reason.to_owned(),
            });
        };
        if claim.severity < settings.floor() {
            drop("below review.minSeverity");
            continue;
        }
        let Some(place) = find(code, files, &claim)? else {
            drop("the quoted code is not in the file");
            continue;
        };
        let proposed = claim.fix.as_deref().filter(|_| settings.suggestions).map(|fix| code.masker.mask(fix));
        candidates.push(Finding {
            suggestion: proposed
                .zip(place.fixable)
                .and_then(|(proposed, file)| fix::fit(&proposed, &file, place.lines)),
            path: place.path,
            lines: place.lines,
            code: text::shorten(&place.code, MAX_CODE_BYTES),
            on_removed_code: place.on_removed_code,
            severity: claim.severity,
            category: claim.category,
            title,
            failure: tidy(&claim.failure, MAX_FAILURE_BYTES),
            confidence: 0.0,
            support: Default::default(),
        });
    }
    Ok((ledger::distinct(candidates, &mut dropped), dropped))
}

/// Looks in the file that the claim names, then in those of the batch that it may have meant.
fn find(code: &Code, files: &[ChangedFile], claim: &Claim) -> Result<Option<Place>, SourceError> {
    let named = claim.path.trim().trim_start_matches("./").trim_start_matches('/');
    let changed =
        files.iter().find(|file| file.path == named).or_else(|| files.iter().find(|file| file.old_path() == named));
    if let Some(place) = find_in(code, changed.map_or(named, |file| &file.path), changed, claim)? {
        return Ok(Some(place));
    }
    for file in files {
        if let Some(place) = find_in(code, &file.path, Some(file), claim)? {
            return Ok(Some(place));
        }
    }
    Ok(None)
}

fn find_in(
    code: &Code,
    path: &str,
    changed: Option<&ChangedFile>,
    claim: &Claim,
) -> Result<Option<Place>, SourceError> {
    let (new, content) = code.text(Side::Head, path)?.unwrap_or((String::new(), Content::Missing));
    let in_new = quote::locate(&claim.quote, &new, claim.line);
    if !in_new.is_some_and(|found| found.is_certain)
        && let Some(file) = changed
        && let Some((old, _)) = code.text(Side::Base, file.old_path())?
        && let Some(found) =
            quote::locate(&claim.quote, &old, claim.line).filter(|found| found.is_certain || in_new.is_none())
        && let Some(edit) =
            file.edits.iter().find(|edit| edit.old.start < found.lines.end && found.lines.start <= edit.old.end)
    {
        let line = (edit.new.start + 1).min(text::lines(&new).count().max(1) as u32);
        let code = quote::code_at(&old, found.lines);
        return Ok(Some(Place {
            path: path.to_owned(),
            lines: Lines::single(line),
            code,
            on_removed_code: true,
            fixable: None,
        }));
    }
    Ok(in_new.map(|found| Place {
        path: path.to_owned(),
        lines: found.lines,
        code: quote::code_at(&new, found.lines),
        on_removed_code: false,
        fixable: (found.is_certain && content == Content::Text).then_some(new),
    }))
}
