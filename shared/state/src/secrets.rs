//! The contract of a source of secrets.

use async_trait::async_trait;
use secrecy::SecretString;

use crate::error::StateError;

#[async_trait]
pub trait Secrets: Send + Sync {
    /// The secret called `name`, but only if it was stored with `origin`, such as `https://github.com`.
    /// Webhook secrets have no origin. `reread` says that the last value was refused, and may have been rotated.
    async fn get(&self, name: &str, origin: Option<&str>, reread: bool) -> Result<Option<SecretString>, StateError>;
}

/// What back ends file a secret under, so that a request for another origin cannot find it.
#[derive(PartialEq, Eq, Hash)]
pub struct SecretName {
    name: String,
    origin: Option<String>,
}

impl SecretName {
    pub fn new(name: &str, origin: Option<&str>) -> Self {
        Self { name: name.to_owned(), origin: origin.map(str::to_owned) }
    }
}

/// Drops the white space that editors and `echo` add. An empty secret is none, so it can never sign a webhook.
pub fn tidy_secret(stored: &str) -> Option<SecretString> {
    Some(stored.trim()).filter(|secret| !secret.is_empty()).map(SecretString::from)
}
