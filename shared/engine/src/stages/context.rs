//! What a model is shown: each file's edits in their context, and the related code for each batch.

use std::collections::BTreeSet;

use argus_domain::change::ChangedFile;
use argus_domain::excerpt;
use argus_domain::finding::Finding;
use argus_domain::scope::Scope;
use argus_graph::Impact;
use argus_graph::broken::{self, Breakage};
use argus_source::{Side, SourceError};

use crate::call::Code;
use crate::records::{Batch, Round};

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
