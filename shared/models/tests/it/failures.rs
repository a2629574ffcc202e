use std::sync::Mutex;
use std::time::Duration;

use argus_models::ModelError;
use argus_testkit::model::Reply;
use argus_testkit::server::free_port;

use crate::*;

#[tokio::test]
async fn what_cost_nothing_is_tried_again() {
    for (kind, statuses) in [(ANTHROPIC, vec![429, 529, 500, 408]), (COMPATIBLE, vec![409, 502, 503])] {
        let tries = statuses.len() + 1;
        let statuses = Mutex::new(statuses);
        let (server, model) = start(kind, move |asked| match statuses.lock().unwrap().pop() {
            Some(status) => Reply::status(status, "Busy").retry_after(0),
            None => answer(asked),
        })
        .await;
        complete(&model, &request(&["Review this."])).await.unwrap();
        assert_eq!(server.asked().len(), tries);
    }
}

#[tokio::test]
async fn a_long_wait_is_left_to_the_caller() {
    for status in [429, 503] {
        let (result, tries) = outcome(ANTHROPIC, Reply::status(status, "Slow down").retry_after(600)).await;
        assert!(matches!(result, Err(ModelError::RateLimited { wait, .. }) if wait == Duration::from_secs(600)));
        assert_eq!(tries, 1);
    }
}

#[tokio::test]
async fn an_error_names_its_cause_and_the_next_step() {
    let json = |status, body| Reply::raw(status, "application/json", body);
    let page = |status| Reply::raw(status, "text/html", "<!doctype html><title>Sign in</title>");
    let cases = [
        (
            Reply::status(429, "Slow down").retry_after(0),
            5,
            "is rate limiting requests (HTTP 429): Slow down",
            "try again",
        ),
        (page(502).retry_after(0), 5, "keeps failing (HTTP 502): it sent an HTML page", "try again"),
        (
            Reply::status(401, &format!("Bad key {KEY}")),
            1,
            "denied access (HTTP 401): Bad key [key]",
            "COMPATIBLE_API_KEY",
        ),
        (Reply::status(402, "Pay up"), 1, "is out of credit: Pay up", "add credit"),
        (
            json(429, r#"{"error":{"message":"Spent","code":"insufficient_quota"}}"#),
            1,
            "out of credit: Spent",
            "credit",
        ),
        (json(404, r#"{"error":"no such\nmodel"}"#), 1, "(HTTP 404): no such model", "ARGUS_MODEL"),
        (Reply::status(400, "prompt is too long, with tools"), 1, "the prompt is too long for", "context window"),
        (Reply::status(400, "max_tokens: 1000 > 512"), 1, "rejected the request (HTTP 400)", "maxOutputTokens"),
        (json(400, r#"{"error":{"message":"Failed","metadata":{"raw":"why"}}}"#), 1, "Failed: why", "ARGUS_PROVIDER"),
        (Reply::status(400, &"漢".repeat(9000)), 1, "漢…", "ARGUS_PROVIDER"),
        (page(200), 1, "did not answer like a model: it sent an HTML page", "ARGUS_BASE_URL"),
        (json(200, "[1, 2"), 1, "did not answer like a model: [1, 2", "ARGUS_BASE_URL"),
        (json(200, "{}"), 1, "did not answer like a model: {}", "ARGUS_BASE_URL"),
        (json(200, ""), 1, "it sent an empty body", "ARGUS_BASE_URL"),
    ];
    for kind in [ANTHROPIC, COMPATIBLE] {
        for (reply, expected_tries, cause, step) in cases.clone() {
            let (result, tries) = outcome(kind, reply).await;
            let error = result.unwrap_err();
            assert!(error.to_string().contains(cause) && error.to_string().len() < 500, "{error}");
            assert!(error.hint().unwrap().contains(step), "{error}: {:?}", error.hint());
            assert_eq!((tries, error.may_be_billed()), (expected_tries, false), "{error}");
        }
    }
}

#[tokio::test]
async fn what_may_be_billed_is_not_asked_again() {
    let events = |body: &str| Reply::raw(200, "text/event-stream", body);
    let cases = [
        (Reply::cut_stream(), "the stream ended before the answer did"),
        (Reply::error_event(), "Overloaded"),
        (Reply::raw(200, "application/json", r#"{"error":{"message":"Upstream died"}}"#), "Upstream died"),
        (events("data: {\"choi"), "an event is not valid JSON"),
        (events("data: [DONE]\n\n"), "the stream ended before the answer did"),
        (events(&format!("data: {}", "x".repeat(6 << 20))), "an answer of more than"),
    ];
    for kind in [ANTHROPIC, COMPATIBLE] {
        for (reply, cause) in cases.clone() {
            let (result, tries) = outcome(kind, reply).await;
            let error = result.unwrap_err();
            assert!(error.may_be_billed() && error.to_string().contains(cause), "{error}");
            assert_eq!(tries, 1);
        }
    }
}

#[tokio::test]
async fn a_dead_port_points_at_the_address() {
    let model = model_at(COMPATIBLE, &format!("http://127.0.0.1:{}/v1", free_port()));
    let error = complete(&model, &request(&["Review this."])).await.unwrap_err();
    assert!(error.to_string().starts_with("cannot reach the model: cannot connect to http://127.0.0.1:"), "{error}");
    assert!(error.hint().unwrap().contains("ARGUS_BASE_URL") && !error.may_be_billed());
}

#[test]
fn an_address_without_a_scheme_is_refused() {
    let model = Model::new(&choice(COMPATIBLE, "localhost:11434/v1"), Arc::new(FixedSecret(None)));
    assert!(matches!(model, Err(ModelError::BadAddress)));
}
