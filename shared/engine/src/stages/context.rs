//! What a model is shown: each file's edits in their context, and the related code for each batch.

use argus_domain::change::ChangedFile;
use argus_domain::excerpt;
use argus_domain::scope::Scope;
use argus_graph::Impact;
use argus_source::{Side, SourceError};

use crate::call::Code;
use crate::records::{Batch, Round};

/// The round's one pass over the repository. `files` are those that are not skipped.
pub fn gather(code: &Code, round: &Round, scope: &Scope, files: &[ChangedFile]) -> Result<Impact, SourceError> {
    if !round.is_read_by_model() {
        return Ok(Impact::default());
    }
    Impact::of(&code.graph, files, scope, round.settings.files.context_depth, &[])
}

/// In parts of about `max_bytes`.
pub fn excerpt(code: &Code, impact: &Impact, file: &ChangedFile, max_bytes: usize) -> Result<Vec<String>, SourceError> {
    let text = |side, path| Ok::<_, SourceError>(code.text(side, path)?.map(|(text, _)| text).unwrap_or_default());
    let old = if file.removed() > 0 { text(Side::Base, file.old_path())? } else { String::new() };
    Ok(excerpt::parts(file, &old, &text(Side::Head, &file.path)?, &impact.shown_lines(file), max_bytes))
}

/// The related code for a batch that holds its excerpts and nothing else yet.
pub fn pack(code: &Code, round: &Round, impact: &Impact, batch: &Batch) -> String {
    let paths: Vec<&str> = batch.files.iter().map(|file| file.path.as_str()).collect();
    let max_bytes = impact.allowance(&paths, batch.text.len()).min(round.settings.files.max_context_chars);
    impact.pack(&paths, max_bytes, &code.masker)
}
