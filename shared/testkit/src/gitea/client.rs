//! Talks to Gitea as its users do.

use std::time::{Duration, Instant};

use reqwest::header::{COOKIE, SET_COOKIE};
use reqwest::{Method, RequestBuilder, Response};
use serde_json::Value;
use url::form_urlencoded::Serializer;

use super::process::PASSWORD;
use crate::host::{MAINTAINER, REPO};

pub struct Client {
    http: reqwest::Client,
    address: String,
}

impl Client {
    pub fn new(address: &str) -> Self {
        Self { http: crate::host::http_client(), address: address.to_owned() }
    }

    /// `None` if Gitea does not answer, or refuses.
    pub async fn try_get(&self, path: &str) -> Option<Value> {
        let response = self.request(MAINTAINER, Method::GET, path).send().await.ok()?;
        response.error_for_status().ok()?.json().await.ok()
    }

    pub async fn get(&self, path: &str) -> Value {
        self.send(MAINTAINER, Method::GET, path, Value::Null).await
    }

    /// Every page. The administrator sees everything, so only the last page is short.
    pub async fn list(&self, path: &str) -> Vec<Value> {
        const PAGE: usize = 50;
        let mut items = Vec::new();
        for page in 1.. {
            let found = self.get(&format!("{path}?limit={PAGE}&page={page}")).await;
            items.extend_from_slice(found.as_array().unwrap());
            if items.len() < page * PAGE {
                break;
            }
        }
        items
    }

    pub async fn send(&self, user: &str, method: Method, path: &str, body: Value) -> Value {
        let request = self.request(user, method, path);
        let response = if body.is_null() { request } else { request.json(&body) }.send().await.unwrap();
        let (status, text) = (response.status(), response.text().await.unwrap());
        assert!(status.is_success(), "Gitea answered {status} at {path}: {text}");
        if text.is_empty() { Value::Null } else { serde_json::from_str(&text).unwrap() }
    }

    /// Presses "Replay" on the hook's last `pull_request` delivery. Only the web pages have that button.
    pub async fn replay(&self, hook: u64) {
        let form = |path: &str, pairs: &[(&str, &str)]| {
            let body = Serializer::new(String::new()).extend_pairs(pairs).finish();
            let request = self.http.post(format!("{}/{path}", self.address));
            request.header("content-type", "application/x-www-form-urlencoded").body(body)
        };
        let signed_in = form("user/login", &[("user_name", MAINTAINER), ("password", PASSWORD)]).send().await.unwrap();
        let session = format!("i_like_gitea={}", cookie(&signed_in, "i_like_gitea"));
        let settings = format!("{REPO}/settings/hooks/{hook}");
        let (token, delivery) = eventually("a delivery to replay", || async {
            let page =
                self.http.get(format!("{}/{settings}", self.address)).header(COOKIE, &session).send().await.unwrap();
            let token = cookie(&page, "_csrf");
            let page = page.text().await.unwrap();
            // The newest comes first. Each has its button above the headers that it was sent with.
            let mut deliveries = page.split("/replay/").skip(1);
            let last = deliveries.find(|delivery| delivery.contains("X-Gitea-Event:</strong> pull_request\n"))?;
            Some((token, last.split('"').next()?.to_owned()))
        })
        .await;
        let replay = form(&format!("{settings}/replay/{delivery}"), &[("_csrf", &token)]);
        let response = replay.header(COOKIE, format!("{session}; _csrf={token}")).send().await.unwrap();
        assert!(cookie(&response, "gitea_flash").starts_with("success"), "Gitea did not replay: {response:?}");
    }

    fn request(&self, user: &str, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}/api/v1/{path}", self.address)).basic_auth(user, Some(PASSWORD))
    }
}

fn cookie(response: &Response, name: &str) -> String {
    let cookies = response.headers().get_all(SET_COOKIE).iter();
    let mut pairs = cookies.filter_map(|cookie| cookie.to_str().ok()?.split(';').next()?.split_once('='));
    let (_, value) = pairs.rfind(|(key, _)| *key == name).unwrap_or_else(|| panic!("no {name} cookie in {response:?}"));
    value.to_owned()
}

/// Polls for something that Gitea does in the background.
pub async fn eventually<T, F: Future<Output = Option<T>>>(what: &str, mut look: impl FnMut() -> F) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look().await {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}
