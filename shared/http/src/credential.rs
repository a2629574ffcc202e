//! Where a secret comes from, and how a request carries it.

use std::sync::Arc;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};
use secrecy::{ExposeSecret, SecretString};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    Cached,
    /// The server refused the last value, which may have been rotated since.
    Reread,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SecretUnavailable(pub String);

#[async_trait]
pub trait SecretSource: Send + Sync {
    /// `None` when no secret is set; requests then go without one.
    async fn read(&self, freshness: Freshness) -> Result<Option<SecretString>, SecretUnavailable>;
}

/// A secret that never changes, or none.
pub struct FixedSecret(pub Option<SecretString>);

#[async_trait]
impl SecretSource for FixedSecret {
    async fn read(&self, _: Freshness) -> Result<Option<SecretString>, SecretUnavailable> {
        Ok(self.0.clone())
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Scheme {
    Bearer,
    Basic {
        user: &'static str,
    },
    /// The bare secret, in the header with this lower-case name.
    Header(&'static str),
}

#[derive(Clone)]
pub struct Credential {
    pub scheme: Scheme,
    pub source: Arc<dyn SecretSource>,
}

impl Credential {
    /// The header to send, marked sensitive so that it never prints.
    pub async fn header(&self, freshness: Freshness) -> Result<Option<(HeaderName, HeaderValue)>, SecretUnavailable> {
        let Some(secret) = self.source.read(freshness).await? else {
            return Ok(None);
        };
        let secret = secret.expose_secret();
        let (name, value) = match self.scheme {
            Scheme::Bearer => (AUTHORIZATION, format!("Bearer {secret}")),
            Scheme::Basic { user } => {
                (AUTHORIZATION, format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{secret}"))))
            }
            Scheme::Header(name) => (HeaderName::from_static(name), secret.to_owned()),
        };
        let mut value = HeaderValue::try_from(value)
            .map_err(|_| SecretUnavailable("the token or key holds a line break or a control character".into()))?;
        value.set_sensitive(true);
        Ok(Some((name, value)))
    }
}
