//! What a model is shown: each file's edits in their context, and the related code for each batch.

use std::collections::BTreeSet;

use argus_domain::change::ChangedFile;
use argus_domain::excerpt;
use argus_domain::finding::Finding;
use argus_domain::scope::Scope;
use argus_domain::triage::{Attention, Sorted};
use argus_graph::Impact;
use argus_graph::broken::{self, Breakage};
use argus_source::{Side, SourceError};

use crate::call::Code;
use crate::records::{Batch, Round};

/// So many edits to a test or a page are mechanical, and explain one another.
const MANY_EDITS: usize = 12;
const SKIM_REACH: u32 = 2;
const LEAST_REACH: u32 = 4;

/// The round's one pass over the repository, and the callers that `all` certainly break. `read` are not skipped.
pub fn gather(
    code: &Code,
    round: &Round,
    scope: &Scope,
    all: &[ChangedFile],
    read: &[ChangedFile],
) -> Result<(Impact, Vec<Finding>), SourceError> {
    let suspects = broken::suspects(&code.graph, all);
    let mut impact = match round.is_read_by_model() {
        true => Impact::of(&code.graph, read, scope, round.settings.files.context_depth, &suspects.names())?,
        false => Impact::default(),
    };
    let Breakage { mut certain, doubtful } = suspects.check(&code.graph)?;
    for doubt in doubtful {
        impact.doubt(&code.graph, scope, &doubt.changed_path, &doubt.why, &doubt.places);
    }
    for text in certain.iter_mut().flat_map(|it| [&mut it.code, &mut it.title, &mut it.failure]) {
        *text = code.masker.mask(text).into_owned();
    }
    Ok((impact, certain))
}

/// The unchanged lines to show. A change to many files is mostly small edits that follow from a few large ones, and
/// those do not need their whole function around them.
pub fn lines(impact: &Impact, file: &ChangedFile, sorted: &Sorted, is_wide: bool) -> BTreeSet<u32> {
    let lines = impact.shown_lines(file);
    match sorted.attention {
        Attention::Formatting | Attention::Skim if file.edits.len() > MANY_EDITS => BTreeSet::new(),
        Attention::Formatting | Attention::Skim => excerpt::narrowed(file, &lines, |_| SKIM_REACH),
        _ if is_wide && !sorted.is_risky => {
            excerpt::narrowed(file, &lines, |edit| LEAST_REACH + 2 * (edit.old.len() + edit.new.len()) as u32)
        }
        _ => lines,
    }
}

/// The edits and the lines in `context`, in parts of about `max_bytes`.
pub fn excerpt(
    code: &Code,
    file: &ChangedFile,
    context: &BTreeSet<u32>,
    max_bytes: usize,
) -> Result<Vec<String>, SourceError> {
    let text = |side, path| Ok::<_, SourceError>(code.text(side, path)?.map(|(text, _)| text).unwrap_or_default());
    let old = if file.removed() > 0 { text(Side::Base, file.old_path())? } else { String::new() };
    Ok(excerpt::parts(file, &old, &text(Side::Head, &file.path)?, context, max_bytes))
}

/// The related code for a batch that holds its excerpts and nothing else yet.
pub fn pack(code: &Code, round: &Round, impact: &Impact, batch: &Batch) -> String {
    let paths: Vec<&str> = batch.files.iter().map(|file| file.path.as_str()).collect();
    let max_bytes = impact.allowance(&paths, batch.text.len()).min(round.settings.files.max_context_chars);
    impact.pack(&paths, max_bytes, &code.masker)
}
