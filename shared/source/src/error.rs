//! Why a change could not be read, and what to do about it.

use std::io;
use std::path::PathBuf;

use argus_domain::change::Sha;
use argus_domain::text::causes;

#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error("`{}` is not inside a git repository", .0.display())]
    NotARepository(PathBuf),
    #[error("the repository is bare, so it has no uncommitted changes")]
    Bare,
    #[error("`{name}` names no commit")]
    UnknownRevision { name: String, similar: Option<String> },
    #[error("`{0}` has an unresolved merge conflict")]
    Conflict(String),
    /// `shallow` if more history might hold one.
    #[error("found no merge base of the change and its target{}", if *shallow { " in the history at hand" } else { "" })]
    NoMergeBase { shallow: bool },
    #[error("{0}")]
    BadPattern(String),
    /// The pull request's ref is absent, or at another commit than the one asked for.
    #[error("the pull request's ref {}", found.as_ref().map_or("is absent".into(), |sha| format!("is at {} now", sha.short())))]
    HeadMoved { found: Option<Sha> },
    #[error("the git server refused access to the repository")]
    Unauthorized,
    /// Worth another try.
    #[error("cannot fetch the repository: {0}")]
    Unreachable(String),
    /// The address, or the server's answer, is one that no retry will mend.
    #[error("cannot fetch the repository: {0}")]
    Unfetchable(String),
    /// Names the limit.
    #[error("the change is too large to read: {0}")]
    TooLarge(&'static str),
    #[error("cannot read the repository: {0}")]
    Unreadable(String),
}

impl SourceError {
    pub fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::NotARepository(_) => "run this inside a git checkout",
            Self::Bare => "compare two commits with `--base`, or run this inside a checkout",
            Self::UnknownRevision { similar: Some(similar), .. } => return Some(format!("did you mean `{similar}`?")),
            Self::UnknownRevision { .. } => "name a branch, tag or commit that exists; `git branch --all` lists some",
            Self::Conflict(_) => "resolve it, then `git add` the file",
            Self::NoMergeBase { shallow: true } => {
                "in a shallow clone, run `git fetch --unshallow`; else rebase the change onto its target"
            }
            Self::NoMergeBase { shallow: false } => "choose a target that shares history with the change",
            Self::HeadMoved { .. } => "run again to review the newest commit",
            Self::Unauthorized => {
                "check that the token is set, has not expired, and may read the repository's contents"
            }
            Self::Unreachable(_) => "check the host's address and the network, then try again",
            Self::Unfetchable(_) => "check the repository's address, and that the token may see it",
            Self::TooLarge(_) => "split the change, or keep build output and data out of it with `.gitignore`",
            Self::Unreadable(_) => "`git fsck` shows damage; SHA-256 and reftable repositories are not supported",
            Self::BadPattern(_) => return None,
        };
        Some(hint.to_owned())
    }

    /// Whether the user asked for something that cannot be done, rather than something going wrong.
    pub fn is_usage(&self) -> bool {
        matches!(
            self,
            Self::NotARepository(_)
                | Self::Bare
                | Self::UnknownRevision { .. }
                | Self::Conflict(_)
                | Self::BadPattern(_)
                | Self::Unauthorized
                | Self::Unfetchable(_)
        )
    }
}

impl From<gix::Error> for SourceError {
    fn from(error: gix::Error) -> Self {
        Self::Unreadable(causes(&error))
    }
}

impl From<io::Error> for SourceError {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(causes(&error))
    }
}

pub(crate) type Result<T, E = SourceError> = std::result::Result<T, E>;
