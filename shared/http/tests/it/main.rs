//! The client against servers on loopback.

mod credentials;
mod retries;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use argus_http::{Client, Credential, FixedSecret, HttpError, Method, Response, Retries, Scheme, header};
use argus_testkit::server::Server;
use axum::Router;
use axum::body::Body;
use axum::http::request::Parts;
use url::Url;

const READ: Retries = Retries { attempts: 3, patience: Duration::from_secs(5), repeatable: true };
const WRITE: Retries = Retries { repeatable: false, ..READ };

/// Gives its answers in turn, then the last one for ever.
struct Origin {
    server: Server,
    seen: Arc<Mutex<Vec<(Parts, String)>>>,
}

impl Origin {
    async fn start(answers: &[(u16, &[(&str, &str)])]) -> Self {
        let owned = |(status, headers): &(u16, &[(&str, &str)])| (*status, header_map(headers));
        let answers: Vec<_> = answers.iter().map(owned).collect();
        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = seen.clone();
        let router = Router::new().fallback(async move |request: Parts, body: String| {
            let mut log = log.lock().unwrap();
            let (status, headers) = answers[log.len().min(answers.len() - 1)].clone();
            log.push((request, body));
            (argus_http::StatusCode::from_u16(status).unwrap(), headers, Body::from("0123456789"))
        });
        Self { server: Server::start(router).await, seen }
    }

    async fn send(&self, method: Method, retries: Retries) -> Result<Response, HttpError> {
        let client = client(&self.server.url, fixed(Scheme::Header("x-api-key"), "made-up"));
        client.send(client.request(method, self.server.url.clone()).body("payload"), retries).await
    }

    fn requests(&self) -> usize {
        self.seen.lock().unwrap().len()
    }

    fn sent(&self, name: &str) -> Vec<String> {
        let seen = self.seen.lock().unwrap();
        seen.iter().filter_map(|(request, _)| Some(request.headers.get(name)?.to_str().unwrap().to_owned())).collect()
    }
}

fn header_map(headers: &[(&str, &str)]) -> header::HeaderMap {
    headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
}

fn fixed(scheme: Scheme, secret: &str) -> Credential {
    Credential { scheme, source: Arc::new(FixedSecret(Some(secret.into()))) }
}

fn client(address: &Url, credential: Credential) -> Client {
    Client::new(address, credential, Duration::from_secs(30)).unwrap()
}
