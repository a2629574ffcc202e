//! Why a call gave no answer, and what to do about it.

use std::time::Duration;

use argus_http::HttpError;

/// Each `message` is the server's own, shortened and without the key.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("the model's address must start with http:// or https://")]
    BadAddress,
    /// The request never reached a model.
    #[error("cannot reach the model: {0}")]
    Unreachable(HttpError),
    #[error("cannot use {key_name}: {cause}")]
    UnusableKey { key_name: &'static str, cause: String },
    #[error("{server} denied access (HTTP {status}): {message}")]
    Unauthorized { server: String, key_name: &'static str, status: u16, message: String },
    #[error("the account at {server} is out of credit: {message}")]
    OutOfCredit { server: String, key_name: &'static str, message: String },
    #[error("{server} did not find the model `{model}` (HTTP 404): {message}")]
    NotFound { server: String, model: String, message: String },
    /// The server asked for a longer wait than one call has patience for, or kept asking.
    #[error("{server} is rate limiting requests (HTTP {status}): {message}")]
    RateLimited { server: String, status: u16, wait: Duration, message: String },
    #[error("{server} keeps failing (HTTP {status}): {message}")]
    Unavailable { server: String, status: u16, message: String },
    #[error("the prompt is too long for `{model}`: {message}")]
    ContextOverflow { model: String, message: String },
    #[error("{server} rejected the request (HTTP {status}): {message}")]
    Rejected { server: String, status: u16, message: String },
    #[error("{server} did not answer like a model: {message}")]
    Garbled { server: String, message: String },
    /// A cut stream, an error inside a stream or a lost answer. The provider may have billed it.
    #[error("the answer from {server} broke off: {cause}")]
    Interrupted { server: String, cause: String },
}

impl ModelError {
    pub fn hint(&self) -> Option<String> {
        Some(match self {
            Self::BadAddress => "set ARGUS_BASE_URL to a full address, such as http://localhost:11434/v1".to_owned(),
            Self::Unreachable(_) => "check ARGUS_BASE_URL, and that the server is running and reachable".to_owned(),
            Self::UnusableKey { key_name, .. } | Self::Unauthorized { key_name, .. } => {
                format!("set {key_name} to a valid key that may use this model")
            }
            Self::OutOfCredit { key_name, .. } => {
                format!("add credit to the account, or set {key_name} to another's key")
            }
            Self::NotFound { .. } => "check the model id in ARGUS_MODEL, and the path in ARGUS_BASE_URL".to_owned(),
            Self::RateLimited { wait, .. } => {
                format!("try again in {} s, or raise the account's rate limit", wait.as_secs().max(1))
            }
            Self::Unavailable { .. } | Self::Interrupted { .. } => {
                "try again; if it goes on, look at the provider's status or the server's log".to_owned()
            }
            Self::ContextOverflow { .. } => {
                "set ARGUS_MODEL to a model with a larger context window, or lower its maxOutputTokens".to_owned()
            }
            Self::Rejected { message, .. } if message.contains("_tokens") => {
                "lower the model's maxOutputTokens setting".to_owned()
            }
            Self::Rejected { .. } => "check that ARGUS_MODEL and ARGUS_PROVIDER suit this server".to_owned(),
            Self::Garbled { .. } => {
                "check that ARGUS_BASE_URL is the API's address, and that ARGUS_PROVIDER names its protocol".to_owned()
            }
        })
    }

    pub fn may_be_billed(&self) -> bool {
        matches!(self, Self::Interrupted { .. })
    }
}
