//! What can go wrong with stored state.

use std::path::Path;

use argus_domain::text::causes;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StateError {
    /// A condition failed, and nothing was written.
    #[error("a record changed while it was being worked on")]
    Conflict,
    #[error("{what} has format {found}, but this Argus reads only up to {supported}")]
    NewerFormat { what: String, found: u32, supported: u32 },
    /// Trying again may help. A write may or may not have happened.
    #[error("{0}")]
    Unavailable(String),
    /// The request is past a limit, so trying again cannot help.
    #[error("{0}")]
    Refused(String),
    #[error("{what} is damaged: {cause}")]
    Damaged { what: String, cause: String },
    #[error("another Argus server is using {folder}")]
    InUse { folder: String },
    #[error("gave up on a job: {reason}")]
    DeadLetter { reason: String },
}

impl StateError {
    /// `action` completes "cannot ...".
    pub fn cannot(action: &str, cause: &(dyn std::error::Error + 'static)) -> Self {
        Self::Unavailable(format!("cannot {action}: {}", causes(cause)))
    }

    pub fn damaged(what: impl ToString, cause: impl ToString) -> Self {
        Self::Damaged { what: what.to_string(), cause: cause.to_string() }
    }

    pub fn at_path(path: &Path, cause: &(dyn std::error::Error + 'static)) -> Self {
        Self::cannot(&format!("use {}", path.display()), cause)
    }

    pub fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Conflict => "try again",
            Self::NewerFormat { .. } => "upgrade Argus, or set ARGUS_DATA_DIR to another folder",
            Self::Unavailable(_) => "check that it can be reached, that Argus may use it and that it has room",
            Self::Damaged { .. } => "restore it from a backup, or set ARGUS_DATA_DIR to another folder",
            Self::InUse { .. } => "stop that server, or set ARGUS_DATA_DIR to another folder",
            Self::Refused(_) | Self::DeadLetter { .. } => return None,
        };
        Some(hint.to_owned())
    }
}

/// Refuses `text` unless its length in bytes is in `allowed`.
pub(crate) fn check_length(what: &str, text: &str, allowed: std::ops::RangeInclusive<usize>) -> Result<(), StateError> {
    if allowed.contains(&text.len()) {
        return Ok(());
    }
    let (least, most) = allowed.into_inner();
    Err(StateError::Refused(format!("{what} must have {least} to {most} bytes, not {}", text.len())))
}
