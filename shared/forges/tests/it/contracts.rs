//! Payloads that real hosts sent. These run only when `ARGUS_CONTRACTS` names them.

use std::fs;
use std::path::Path;

use argus_domain::host::HostKind;
use argus_domain::job::Cause;
use argus_forges::webhook;
use argus_http::header::HeaderMap;
use argus_testkit::tools::contract;
use axum::Json;
use serde_json::Value;

use crate::answers::{answering, pull};
use crate::webhook::{SECRET, signed};

fn json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Each file's name and content, by name.
fn samples(folder: &Path) -> Vec<(String, Value)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut samples: Vec<_> =
        paths.map(|path| (path.file_stem().unwrap().display().to_string(), json(&path))).collect();
    samples.sort_by(|a, b| a.0.cmp(&b.0));
    samples
}

async fn assert_reads(kind: HostKind, sample: &Value) {
    let (_server, forge) = answering(kind, Json(sample.clone())).await;
    let read = forge.pull_request(&pull(kind)).await.unwrap();
    assert_eq!(sample["head"]["sha"], read.head.as_str());
    assert_eq!(sample["base"]["repo"]["full_name"], read.name.repo);
    assert_eq!((read.is_open, read.is_draft), (sample["state"] == "open", sample["draft"] == true));
}

#[tokio::test]
async fn github_payloads_are_read() {
    let Some(folder) = contract("github/go-scm") else { return };
    let mut events = Vec::new();
    for (name, payload) in samples(&folder.join("webhooks")) {
        let event = match name.as_str() {
            "check_run" => "check_run",
            "comment" => "issue_comment",
            review if review.starts_with("pr_review") => "pull_request_review",
            _ => "pull_request",
        };
        let body = payload.to_string().into_bytes();
        let headers = signed(HostKind::GitHub, event, SECRET, &body);
        if let Some(event) = webhook::read(HostKind::GitHub, &headers, &body, &SECRET.into()).unwrap() {
            assert_eq!(payload["pull_request"]["head"]["sha"], event.head.unwrap().as_str());
            assert_eq!(event.cause == Cause::Reopened, name == "pr_reopened");
            assert_reads(HostKind::GitHub, &payload["pull_request"]).await;
            events.push(name);
        }
    }
    assert_eq!(events, ["pr_closed", "pr_edited", "pr_opened", "pr_ready_for_review", "pr_reopened", "pr_sync"]);
    assert_reads(HostKind::GitHub, &json(&folder.join("pr.json"))).await;
    assert_reads(HostKind::GitHub, &json(&folder.join("pulls.json"))[0]).await;
}

#[tokio::test]
async fn gitea_payloads_verify_and_are_read() {
    let Some(folder) = contract("gitea/recorded-1.25.5") else { return };
    let mut events = Vec::new();
    for (name, delivery) in samples(&folder.join("webhooks")) {
        let headers = delivery["headers"].as_object().unwrap().iter();
        let headers: HeaderMap =
            headers.map(|(name, value)| (name.parse().unwrap(), value.as_str().unwrap().parse().unwrap())).collect();
        let (body, secret) = (delivery["raw_body"].as_str().unwrap(), delivery["secret"].as_str().unwrap());
        if let Some(event) = webhook::read(HostKind::Gitea, &headers, body.as_bytes(), &secret.into()).unwrap() {
            assert!(event.head.is_some() && event.cause == Cause::Changed, "{name}");
            events.push(name);
        }
    }
    assert_eq!(events, ["00_pr_create_fork", "12_push", "13_pr_mark_draft", "15_pr_close"]);
    for name in ["pr_get", "pr_create_fork", "pr_mark_draft", "pr_close"] {
        assert_reads(HostKind::Gitea, &json(&folder.join(format!("api/{name}.json")))["response"]["body"]).await;
    }
}
