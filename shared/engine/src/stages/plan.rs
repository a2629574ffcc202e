//! Accounts for every changed file, scans it for secrets, and packs those worth reading into batches.

use std::cmp::Reverse;

use argus_domain::change::ChangedFile;
use argus_domain::finding::Finding;
use argus_domain::report::{FileReport, FileStatus};
use argus_domain::scope::{self, Route, Scope};
use argus_domain::secret;
use argus_source::FileDiff;

use super::context;
use crate::call::Code;
use crate::error::StepError;
use crate::records::{Batch, BatchId, Coverage, CoveredFile, Mode, Round};

/// About 12,000 tokens: small enough to be read closely and in parallel, large enough to keep related files together.
const BATCH_BYTES: usize = 48_000;
const MAX_BYTES_OF_ONE_FILE: usize = 1 << 20;
/// A file that this many others depend on is read before its equals in risk.
const WIDE_BLAST_RADIUS: usize = 5;
/// More would tell the author nothing new, and the gate has failed long before.
const MAX_SECRET_FINDINGS: usize = 100;

struct Examined {
    change: ChangedFile,
    secrets: Vec<Finding>,
    route: Route,
}

enum Fate {
    Read(Vec<String>),
    Skipped(&'static str),
    NotReviewed(&'static str),
}

/// The batches come riskiest first.
pub fn plan(code: &Code, round: &Round) -> Result<(Coverage, Vec<Batch>), StepError> {
    let scope = Scope::new(&round.settings.files)?;
    let mut examined = code.snapshot.map_changes(|FileDiff { file, old, new, mark }| Examined {
        route: scope.route(&file, old, new, mark),
        secrets: secret::scan(&file, new),
        change: file,
    })?;
    let readable: Vec<ChangedFile> =
        examined.iter().filter(|file| file.route == Route::Read).map(|file| file.change.clone()).collect();
    let impact = context::gather(code, round, &scope, &readable)?;
    // Stable and coarse, so that the files of one folder mostly stay together.
    examined.sort_by_cached_key(|Examined { change, .. }| {
        Reverse((scope::risk(&change.path), impact.blast_radius(&[&change.path]).files() >= WIDE_BLAST_RADIUS))
    });

    let (mut coverage, mut batches) = (Coverage::default(), Vec::new());
    let mut files_left = round.settings.review.max_files;
    for Examined { change, secrets, route } in examined {
        let fate = match route {
            Route::Skip(reason) => Fate::Skipped(reason),
            Route::Unreadable(reason) => Fate::NotReviewed(reason),
            Route::Read if round.mode != Mode::Review => Fate::Skipped("model-free checks only"),
            Route::Read if round.model.is_none() => Fate::NotReviewed("no model is configured"),
            Route::Read if files_left == 0 => Fate::NotReviewed("over review.maxFiles"),
            Route::Read => unless_too_large(context::excerpt(code, &impact, &change, BATCH_BYTES)?),
        };
        let (status, reason, in_batches) = match fate {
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
    for batch in &mut batches {
        let related = context::pack(code, round, &impact, batch);
        batch.text += &related;
    }
    coverage.blast_radius = impact.blast_radius(&readable.iter().map(|file| file.path.as_str()).collect::<Vec<_>>());
    coverage.notes = code.graph.notes().iter().map(|note| code.masker.mask(note).into_owned()).collect();
    coverage.files.sort_by(|first, second| first.change.path.cmp(&second.change.path));
    coverage.found.sort_by_key(|finding| Reverse(finding.severity));
    coverage.found.truncate(MAX_SECRET_FINDINGS);
    Ok((coverage, batches))
}

fn unless_too_large(parts: Vec<String>) -> Fate {
    if parts.iter().any(|part| part.len() > 2 * BATCH_BYTES) {
        Fate::NotReviewed("a changed line is over 96 KB")
    } else if parts.iter().map(String::len).sum::<usize>() > MAX_BYTES_OF_ONE_FILE {
        Fate::NotReviewed("its diff is over 1 MiB")
    } else {
        Fate::Read(parts)
    }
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
