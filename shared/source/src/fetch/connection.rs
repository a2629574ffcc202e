//! Blocking requests to one repository's smart HTTP endpoints, within one budget of bytes and time.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::time::Duration;

use argus_http::header::{CONTENT_TYPE, HeaderValue};
use argus_http::{
    Client, Credential, FixedSecret, HttpError, Method, RequestBuilder, Response, Retries, Scheme, requested_wait,
};
use tokio::runtime::{self, Runtime};
use tokio::time::{Instant, timeout_at};
use url::Url;

use crate::error::{Result, SourceError};

/// Servers send a keep-alive every few seconds while they prepare a pack.
const MAX_SILENCE: Duration = Duration::from_secs(60);
const MAX_DURATION: Duration = Duration::from_secs(600);
/// The server may close an idle connection while a pack is being indexed. Longer waits are the caller's.
const RETRIES: Retries = Retries { attempts: 2, patience: Duration::from_secs(1), repeatable: true };

pub struct Connection {
    client: Client,
    /// The repository's address, ending in `/`.
    address: Url,
    runtime: Runtime,
    deadline: Instant,
    bytes_left: u64,
}

impl Connection {
    pub fn new(address: &str, authorization: Option<&HeaderValue>, max_bytes: u64) -> Result<Self> {
        let is_plain = |url: &Url| matches!(url.scheme(), "http" | "https") && !url.authority().contains('@');
        // The address is left out of the message, in case it holds a password.
        let address =
            Url::parse(&format!("{}/", address.trim_end_matches('/'))).ok().filter(is_plain).ok_or_else(|| {
                SourceError::Unfetchable("its address must be an http(s) URL with no user name or password".into())
            })?;
        let secret = authorization.map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned().into());
        let credential = Credential { scheme: Scheme::Header("authorization"), source: Arc::new(FixedSecret(secret)) };
        Ok(Self {
            client: Client::new(&address, credential, MAX_SILENCE)?,
            address,
            runtime: runtime::Builder::new_current_thread().enable_all().build()?,
            deadline: Instant::now() + MAX_DURATION,
            bytes_left: max_bytes,
        })
    }

    /// Asks what the server can do.
    pub fn advertisement<T>(&mut self, read: impl FnOnce(&mut Body) -> Result<T>) -> Result<T> {
        let response = self.send(self.request(Method::GET, "info/refs?service=git-upload-pack"))?;
        // A renamed repository redirects, which a POST would not survive.
        self.address = response.url().join("..").expect("an http(s) URL has a path");
        self.receive(response, read)
    }

    pub fn command<T>(&mut self, body: Vec<u8>, read: impl FnOnce(&mut Body) -> Result<T>) -> Result<T> {
        let request = self.request(Method::POST, "git-upload-pack");
        let response = self.send(request.header(CONTENT_TYPE, "application/x-git-upload-pack-request").body(body))?;
        self.receive(response, read)
    }

    fn request(&self, method: Method, endpoint: &str) -> RequestBuilder {
        let url = self.address.join(endpoint).expect("an http(s) URL has a path");
        self.client.request(method, url).header("git-protocol", "version=2")
    }

    fn send(&self, request: RequestBuilder) -> Result<Response> {
        let response = self.wait(self.client.send(request, RETRIES))??;
        let answered = format!("{} answered {}", self.address, response.status());
        let is_git = |kind: &HeaderValue| kind.as_bytes().starts_with(b"application/x-git-upload-pack-");
        match response.status().as_u16() {
            200 if response.headers().get(CONTENT_TYPE).is_some_and(is_git) => Ok(response),
            200 => Err(SourceError::Unfetchable(format!("{} is not a git repository", self.address))),
            403 if requested_wait(response.headers()).is_some() => Err(SourceError::Unreachable(answered)),
            401 | 403 => Err(SourceError::Unauthorized),
            408 | 429 | 500.. => Err(SourceError::Unreachable(answered)),
            _ => Err(SourceError::Unfetchable(answered)),
        }
    }

    fn receive<T>(&mut self, response: Response, read: impl FnOnce(&mut Body) -> Result<T>) -> Result<T> {
        let mut body = Body { connection: self, response, chunk: Cursor::default(), failure: None };
        let outcome = read(&mut body);
        let value = body.failure.take().map_or(outcome, Err)?;
        // Only an answer that was read to its end leaves the connection fit for the next request.
        while body.advance()? {}
        Ok(value)
    }

    fn wait<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let outcome = self.runtime.block_on(async { timeout_at(self.deadline, work).await });
        outcome.map_err(|_| SourceError::Unreachable("it took over ten minutes".into()))
    }
}

/// An answer, as it arrives.
pub struct Body<'a> {
    connection: &'a mut Connection,
    response: Response,
    chunk: Cursor<Vec<u8>>,
    /// Kept here, because the readers above this one would blur it.
    failure: Option<SourceError>,
}

impl Body<'_> {
    /// Waits for the next chunk; `false` at the end.
    fn advance(&mut self) -> Result<bool> {
        let connection = &mut *self.connection;
        let chunk = connection.wait(self.response.chunk())?;
        let Some(chunk) = chunk.map_err(|error| HttpError::from_transport(connection.client.origin(), &error))? else {
            return Ok(false);
        };
        let bytes_left = connection.bytes_left.checked_sub(chunk.len() as u64);
        connection.bytes_left = bytes_left.ok_or(SourceError::TooLarge("fetching it takes over 2 GiB"))?;
        self.chunk = Cursor::new(chunk.into());
        Ok(true)
    }
}

impl Read for Body<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.position() == self.chunk.get_ref().len() as u64 {
            self.failure = Some(match self.advance() {
                Ok(true) => continue,
                // Every answer marks its own end, so no reader asks for more than a whole one has.
                Ok(false) => SourceError::Unreachable("the server's answer ended early".into()),
                Err(error) => error,
            });
            return Err(io::ErrorKind::ConnectionAborted.into());
        }
        self.chunk.read(buffer)
    }
}

impl From<HttpError> for SourceError {
    fn from(error: HttpError) -> Self {
        match error {
            HttpError::Connect { .. } | HttpError::Interrupted { .. } => Self::Unreachable(error.to_string()),
            _ => Self::Unfetchable(error.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use argus_testkit::server::Server;

    use super::*;

    #[test]
    fn the_byte_limit_spans_requests() {
        let answer = async || ([(CONTENT_TYPE, "application/x-git-upload-pack-result")], [0; 600]);
        let runtime = Runtime::new().unwrap();
        let server = runtime.block_on(Server::start(axum::Router::new().fallback(answer)));
        let mut connection = Connection::new(server.url.as_str(), None, 1000).unwrap();
        let mut download = || connection.command(Vec::new(), |body| Ok(body.read_exact(&mut [0; 600])?));
        download().unwrap();
        assert!(matches!(download(), Err(SourceError::TooLarge(_))));
    }
}
