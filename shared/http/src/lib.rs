//! The one HTTP client. A [`Client`] talks to a single origin, so its credential can go nowhere else.
//!
//! It trusts the system's certificate store and follows the usual proxy variables.

mod client;
mod credential;
mod retry;

pub use client::{Client, HttpError, read_body};
pub use credential::{Credential, FixedSecret, Freshness, Scheme, SecretSource, SecretUnavailable};
pub use reqwest::{self, Method, RequestBuilder, Response, StatusCode, header};
pub use retry::{Retries, backoff, requested_wait};
pub use secrecy::{ExposeSecret, SecretString};
