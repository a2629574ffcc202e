//! Sends requests to one origin.

use std::time::Duration;

use reqwest::header::{HeaderName, HeaderValue, LOCATION};
use reqwest::{Method, Request, RequestBuilder, Response, StatusCode, redirect};
use url::{Origin, Url};

use crate::credential::{Credential, Freshness, SecretUnavailable};
use crate::retry::{Retries, backoff};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 5;

#[derive(Debug, thiserror::Error)]
pub enum HttpError {
    /// Nothing was sent.
    #[error("cannot connect to {origin}: {cause}")]
    Connect { origin: String, cause: String },
    /// The server may have acted on the request.
    #[error("{origin} did not finish its answer: {cause}")]
    Interrupted { origin: String, cause: String },
    #[error("refused to follow {origin} to {other}, because its credential may not go there")]
    OtherOrigin { origin: String, other: String },
    #[error("{origin} sent an answer of more than {max_bytes} bytes")]
    TooLarge { origin: String, max_bytes: usize },
    #[error("cannot make a request to {origin}: {cause}")]
    Unusable { origin: String, cause: String },
    #[error(transparent)]
    Secret(#[from] SecretUnavailable),
}

impl HttpError {
    /// Sorts a failure of `reqwest`, leaving out the URL, which could hold a secret.
    pub fn from_transport(origin: &Origin, error: &reqwest::Error) -> Self {
        let origin = origin.ascii_serialization();
        let first: &dyn std::error::Error = error;
        let cause = match std::iter::successors(first.source(), |cause| cause.source()).last() {
            _ if error.is_timeout() => "timed out".to_owned(),
            Some(root) => root.to_string(),
            None => "the connection failed".to_owned(),
        };
        if error.is_connect() {
            Self::Connect { origin, cause }
        } else if error.is_builder() {
            Self::Unusable { origin, cause }
        } else {
            Self::Interrupted { origin, cause }
        }
    }
}

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    origin: Origin,
    credential: Credential,
}

impl Client {
    /// A client for `address`'s origin, which gives up on a server that sends nothing for `silence`.
    pub fn new(address: &Url, credential: Credential, silence: Duration) -> Result<Self, HttpError> {
        let origin = address.origin();
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("argus/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(silence);
        if address.scheme() == "http" {
            // Reading the trust store takes milliseconds that a plain origin has no use for.
            builder = builder.tls_certs_only([]);
        }
        let http = builder.build().map_err(|error| HttpError::from_transport(&origin, &error))?;
        Ok(Self { http, origin, credential })
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// Starts a request for [`Client::send`].
    pub fn request(&self, method: Method, url: Url) -> RequestBuilder {
        self.http.request(method, url)
    }

    /// Sends with the credential, and returns the last answer whatever its status.
    pub async fn send(&self, request: RequestBuilder, retries: Retries) -> Result<Response, HttpError> {
        let request = request.build().map_err(|error| HttpError::from_transport(&self.origin, &error))?;
        self.require_own(request.url())?;
        let mut patience = retries.patience;
        let mut attempt = 1;
        loop {
            let outcome = self.send_once(&request).await;
            let pause = match &outcome {
                Ok(response) => retries.pause_after(response, attempt),
                Err(HttpError::Connect { .. }) => Some(backoff(attempt)),
                Err(HttpError::Interrupted { .. }) if retries.repeatable => Some(backoff(attempt)),
                Err(_) => None,
            };
            let Some(pause) = pause.filter(|pause| attempt < retries.attempts && *pause <= patience) else {
                return outcome;
            };
            tracing::debug!(origin = self.origin.ascii_serialization(), attempt, ?pause, "Trying a request again");
            tokio::time::sleep(pause).await;
            patience -= pause;
            attempt += 1;
        }
    }

    /// A 401 earns one more try, if the secret has changed since it was cached.
    async fn send_once(&self, request: &Request) -> Result<Response, HttpError> {
        let cached = self.credential.header(Freshness::Cached).await?;
        let response = self.execute(request, cached.clone()).await?;
        if response.status() != StatusCode::UNAUTHORIZED {
            return Ok(response);
        }
        match self.credential.header(Freshness::Reread).await? {
            fresh if fresh == cached => Ok(response),
            fresh => self.execute(request, fresh).await,
        }
    }

    /// Follows redirects within the origin, except those that would turn a write into a read that looks like success.
    async fn execute(
        &self,
        request: &Request,
        header: Option<(HeaderName, HeaderValue)>,
    ) -> Result<Response, HttpError> {
        let mut url = request.url().clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut hop = request.try_clone().expect("request bodies are bytes, not streams");
            *hop.url_mut() = url;
            hop.headers_mut().extend(header.clone());
            let response =
                self.http.execute(hop).await.map_err(|error| HttpError::from_transport(&self.origin, &error))?;
            let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            let Some(target) = location.and_then(|location| response.url().join(location.to_str().ok()?).ok()) else {
                return Ok(response);
            };
            self.require_own(&target)?;
            if !request.method().is_safe() && !matches!(response.status().as_u16(), 307 | 308) {
                return Ok(response);
            }
            url = target;
        }
        Err(HttpError::Unusable { origin: self.origin.ascii_serialization(), cause: "too many redirects".to_owned() })
    }

    fn require_own(&self, url: &Url) -> Result<(), HttpError> {
        if url.origin() == self.origin {
            return Ok(());
        }
        let (origin, other) = (self.origin.ascii_serialization(), url.origin().ascii_serialization());
        Err(HttpError::OtherOrigin { origin, other })
    }
}

/// Reads a whole answer, but no more than `max_bytes` of it.
pub async fn read_body(mut response: Response, max_bytes: usize) -> Result<Vec<u8>, HttpError> {
    let origin = response.url().origin();
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| HttpError::from_transport(&origin, &error))? {
        if body.len() + chunk.len() > max_bytes {
            return Err(HttpError::TooLarge { origin: origin.ascii_serialization(), max_bytes });
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
