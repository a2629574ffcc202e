//! How a request to a code host can fail.

use std::time::Duration;

use argus_domain::host::HostKind;
use argus_http::{HttpError, SecretUnavailable};

use crate::Access;

#[derive(Clone, Debug, thiserror::Error)]
pub enum HostError {
    /// Nothing was stored.
    #[error("{host} is limiting requests for another {} s", wait.as_secs())]
    RateLimited { host: HostKind, wait: Duration },
    /// A 5xx, a network fault or a secret store that is down. A write may or may not have been stored.
    #[error("{host} is unavailable: {cause}")]
    Unavailable { host: HostKind, cause: String },
    /// Carries none of the host's words, because some versions of Gitea quote the token in them.
    #[error("{host} needs a valid token to {access}")]
    Unauthorized { host: HostKind, access: Access },
    #[error("{host} does not let the token {access}: {message}")]
    Forbidden { host: HostKind, access: Access, message: String },
    #[error("cannot {access}: {host} has nothing at {path}")]
    NotFound { host: HostKind, access: Access, path: String },
    /// A 422 or another refusal of what was sent. Sending the same again will not help.
    #[error("{host} rejected the request to {access}: {message}")]
    Rejected { host: HostKind, access: Access, message: String },
    /// Such as a sign-in page, or a redirect to one.
    #[error("the answer is not from {host}'s API: {cause}")]
    NotTheApi { host: HostKind, cause: String },
    #[error("cannot {access}: {host} has more than the {limit} that Argus reads")]
    TooLarge { host: HostKind, access: Access, limit: String },
    #[error("the address of {host} must be an http or https URL with no user, password, query or fragment")]
    BadAddress { host: HostKind },
    #[error("{0:?} is not a repository's `owner/name`")]
    BadRepoName(String),
}

impl HostError {
    pub fn hint(&self) -> Option<String> {
        Some(match self {
            Self::RateLimited { .. } | Self::Rejected { .. } | Self::TooLarge { .. } | Self::BadRepoName(_) => {
                return None;
            }
            Self::Unavailable { host, .. } => {
                format!("try again later; if this lasts, check {} and the network", host.address_variable())
            }
            Self::Unauthorized { host, access } => {
                format!("set {} to an unexpired token with {}", host.token_name(), access.permission(*host))
            }
            Self::Forbidden { host, access, .. } => format!("{} needs {}", host.token_name(), access.permission(*host)),
            Self::NotFound { host, access, .. } => format!(
                "check the name and number; a private repository is hidden unless {} can see it and has {}",
                host.token_name(),
                access.permission(*host)
            ),
            Self::NotTheApi { host, .. } => format!(
                "check that {} is the address of {host}'s home page, and that no sign-in proxy covers its API",
                host.address_variable()
            ),
            Self::BadAddress { host } => format!(
                "set {} to the address of {host}'s home page; the token goes in {}",
                host.address_variable(),
                host.token_name()
            ),
        })
    }

    pub(crate) fn from_http(host: HostKind, access: Access, error: HttpError) -> Self {
        let cause = error.to_string();
        match error {
            HttpError::Connect { .. } | HttpError::Interrupted { .. } => Self::Unavailable { host, cause },
            HttpError::Secret(error) => Self::from_secret(host, error),
            HttpError::OtherOrigin { .. } | HttpError::Unusable { .. } => Self::NotTheApi { host, cause },
            HttpError::TooLarge { max_bytes, .. } => {
                Self::TooLarge { host, access, limit: format!("{max_bytes} bytes") }
            }
        }
    }

    pub(crate) fn from_secret(host: HostKind, error: SecretUnavailable) -> Self {
        Self::Unavailable { host, cause: format!("cannot use {}: {error}", host.token_name()) }
    }
}
