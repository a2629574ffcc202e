//! Accounts for every changed file, scans it for secrets, and packs those worth reading into batches.

use std::cmp::Reverse;

use argus_domain::change::ChangedFile;
use argus_domain::finding::Finding;
use argus_domain::report::{FileReport, FileStatus};
use argus_domain::scope::{self, Route, Scope};
use argus_domain::{excerpt, secret};
use argus_source::FileDiff;

use crate::call::Code;
use crate::error::StepError;
use crate::records::{Batch, BatchId, Coverage, CoveredFile, Mode, Round};

/// About 12,000 tokens: small enough to be read closely and in parallel, large enough to keep related files together.
const BATCH_BYTES: usize = 48_000;
const MAX_BYTES_OF_ONE_FILE: usize = 1 << 20;
/// More would tell the author nothing new, and the gate has failed long before.
const MAX_SECRET_FINDINGS: usize = 100;

struct Examined {
    change: ChangedFile,
    secrets: Vec<Finding>,
    fate: Fate,
}

enum Fate {
    Read(Vec<String>),
    Skipped(&'static str),
    NotReviewed(&'static str),
}

/// The batches come riskiest first.
pub fn plan(code: &Code, round: &Round) -> Result<(Coverage, Vec<Batch>), StepError> {
    let scope = Scope::new(&round.settings.files)?;
    let mut examined = code.snapshot.map_changes(|diff| examine(diff, &scope, code, round))?;
    // Stable, so that the files of one folder stay together.
    examined.sort_by_key(|file| Reverse(scope::risk(&file.change.path)));

    let (mut coverage, mut batches) = (Coverage::default(), Vec::new());
    let mut files_left = round.settings.review.max_files;
    for Examined { change, secrets, fate } in examined {
        let (status, reason, in_batches) = match fate {
            Fate::Read(_) if files_left == 0 => (FileStatus::NotReviewed, Some("over review.maxFiles"), Vec::new()),
            Fate::Read(parts) => {
                files_left -= 1;
                (FileStatus::Reviewed, None, parts.iter().map(|part| pack(&mut batches, &change, part)).collect())
            }
            Fate::Skipped(reason) => (FileStatus::Skipped, Some(reason), Vec::new()),
            Fate::NotReviewed(reason) => (FileStatus::NotReviewed, Some(reason), Vec::new()),
        };
        let report = FileReport { path: change.path.clone(), status, reason: reason.map(str::to_owned) };
        coverage.files.push(CoveredFile { change, report, batches: in_batches });
        coverage.found.extend(secrets);
    }
    coverage.files.sort_by(|first, second| first.change.path.cmp(&second.change.path));
    coverage.found.sort_by_key(|finding| Reverse(finding.severity));
    coverage.found.truncate(MAX_SECRET_FINDINGS);
    Ok((coverage, batches))
}

fn examine(diff: FileDiff<'_>, scope: &Scope, code: &Code, round: &Round) -> Examined {
    let FileDiff { file, old, new, mark } = diff;
    let fate = match scope.route(&file, old, new, mark) {
        Route::Skip(reason) => Fate::Skipped(reason),
        Route::Unreadable(reason) => Fate::NotReviewed(reason),
        Route::Read if round.mode != Mode::Review => Fate::Skipped("model-free checks only"),
        Route::Read if round.model.is_none() => Fate::NotReviewed("no model is configured"),
        Route::Read => match excerpt::parts(&file, &code.masker.mask(old), &code.masker.mask(new), BATCH_BYTES) {
            parts if parts.iter().any(|part| part.len() > 2 * BATCH_BYTES) => {
                Fate::NotReviewed("a changed line is over 96 KB")
            }
            parts if parts.iter().map(String::len).sum::<usize>() > MAX_BYTES_OF_ONE_FILE => {
                Fate::NotReviewed("its diff is over 1 MiB")
            }
            parts => Fate::Read(parts),
        },
    };
    Examined { secrets: secret::scan(&file, new), change: file, fate }
}

fn pack(batches: &mut Vec<Batch>, change: &ChangedFile, part: &str) -> BatchId {
    if batches.last().is_none_or(|batch| batch.text.len() + part.len() > BATCH_BYTES) {
        batches.push(Batch::default());
    }
    let index = batches.len() - 1;
    batches[index].text += &format!("{part}\n");
    batches[index].files.push(change.clone());
    BatchId(index as u32 + 1)
}
