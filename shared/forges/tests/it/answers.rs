//! Answers that come from something in front of a host, or that no host should give.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use argus_domain::change::Sha;
use argus_domain::host::{HostKind, PullName};
use argus_forges::{Forge, HostError, connect};
use argus_http::{FixedSecret, Freshness, Method, StatusCode};
use argus_testkit::server::Server;
use axum::Router;
use axum::handler::Handler;
use axum::response::{Html, IntoResponse, Redirect};

use crate::support::{forge_at, safe};

pub fn pull(host: HostKind) -> PullName {
    PullName { host, repo: "acme/shop".into(), number: 1 }
}

pub async fn answering<T: 'static>(kind: HostKind, handler: impl Handler<T, ()>) -> (Server, Arc<dyn Forge>) {
    let server = Server::start(Router::new().fallback(handler)).await;
    let forge = forge_at(kind, &server.url, "made-up");
    (server, forge)
}

#[tokio::test]
async fn a_sign_in_page_is_a_clear_error_whatever_its_status() {
    for status in [StatusCode::OK, StatusCode::FORBIDDEN, StatusCode::NOT_FOUND] {
        let (_server, forge) = answering(HostKind::Gitea, (status, Html("<html>Sign in</html>"))).await;
        let error = forge.is_protected(&pull(HostKind::Gitea), "main").await.unwrap_err();
        assert!(error.to_string().ends_with("a web page or other text in place of JSON"), "{error}");
        assert!(error.hint().unwrap().contains("GITEA_URL"));
    }
}

#[tokio::test]
async fn a_redirect_to_another_origin_is_not_followed() {
    let (other, _) = answering(HostKind::GitHub, "{}").await;
    let (_server, forge) = answering(HostKind::GitHub, Redirect::temporary(other.url.as_str())).await;
    let error = forge.is_protected(&pull(HostKind::GitHub), "main").await.unwrap_err();
    assert!(matches!(error, HostError::NotTheApi { .. }), "{error}");
}

#[tokio::test]
async fn a_write_that_a_redirect_turns_into_a_read_is_no_success() {
    let moved = |method: Method| async move {
        if method == Method::POST { Redirect::to("/moved").into_response() } else { "[]".into_response() }
    };
    let (_server, forge) = answering(HostKind::Gitea, moved).await;
    let head = Sha::try_from("a".repeat(40)).unwrap();
    assert!(forge.post_review(&pull(HostKind::Gitea), &head, &safe("Review"), &[]).await.is_err());
}

#[tokio::test]
async fn a_read_is_tried_again_after_a_server_error() {
    let tries = Arc::new(AtomicUsize::new(0));
    let flaky = move || async move {
        let status = if tries.fetch_add(1, Ordering::Relaxed) == 0 { StatusCode::BAD_GATEWAY } else { StatusCode::OK };
        (status, r#"{"name": "main", "protected": true}"#)
    };
    let (_server, forge) = answering(HostKind::GitHub, flaky).await;
    assert!(forge.is_protected(&pull(HostKind::GitHub), "main").await.unwrap());
}

#[tokio::test]
async fn a_rate_limit_that_names_no_time_asks_for_a_minute() {
    let refusal = (StatusCode::FORBIDDEN, r#"{"message": "You have exceeded a secondary rate limit."}"#);
    let (_server, forge) = answering(HostKind::GitHub, refusal).await;
    let error = forge.pull_request(&pull(HostKind::GitHub)).await.unwrap_err();
    assert!(matches!(error, HostError::RateLimited { wait, .. } if wait == Duration::from_secs(60)), "{error}");
}

#[tokio::test]
async fn a_list_without_end_is_refused() {
    let (_server, forge) = answering(HostKind::GitHub, ([("link", "</more>; rel=\"next\"")], "[]")).await;
    let error = forge.own_comments(&pull(HostKind::GitHub)).await.unwrap_err();
    assert_eq!(error.to_string(), "cannot read comments: GitHub has more than the 100 pages that Argus reads");
}

#[tokio::test]
async fn a_repository_name_cannot_change_a_path() {
    let (_server, forge) = answering(HostKind::GitHub, "{}").await;
    let pull = PullName { repo: "../user".into(), ..pull(HostKind::GitHub) };
    assert!(matches!(forge.pull_request(&pull).await, Err(HostError::BadRepoName(_))));
    assert!(matches!(forge.git_remote(&pull, Freshness::Cached).await, Err(HostError::BadRepoName(_))));
}

#[test]
fn an_address_that_could_hold_a_secret_is_refused_and_not_quoted() {
    for address in
        ["https://hidden@git.example", "https://:hidden@git.example", "https://git.example/?hidden", "ftp://hidden"]
    {
        let error = connect(HostKind::Gitea, &address.parse().unwrap(), Arc::new(FixedSecret(None))).err().unwrap();
        assert!(matches!(error, HostError::BadAddress { .. }) && !format!("{error} {error:?}").contains("hidden"));
    }
}
