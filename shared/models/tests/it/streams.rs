//! Answers as less orderly servers send them.

use argus_domain::usage::{MicroUsd, Tokens};
use argus_models::Ending;
use argus_testkit::model::Reply;
use serde_json::json;

use crate::*;

/// With comments, CRLF, no `[DONE]` and no line break at the end.
fn rough_stream(events: &[Value]) -> Reply {
    let events: Vec<_> = events.iter().map(|event| format!(": waiting\r\n\r\ndata:{event}")).collect();
    Reply::raw(200, "text/event-stream; charset=utf-8", &events.join("\r\n\r\n"))
}

fn whole(document: Value) -> Reply {
    Reply::raw(200, "application/json", &document.to_string())
}

fn chunk(delta: Value) -> Value {
    json!({"choices": [{"delta": delta}]})
}

#[tokio::test]
async fn tool_calls_are_told_apart_and_given_ids() {
    let call = |index: Option<u8>, id: Option<&str>, name: Option<&str>, arguments: Value| {
        chunk(json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]}))
    };
    let (read, one, two) = (Some("read"), json!("{\"n\":1}"), json!("{\"n\":2}"));
    let streams = [
        vec![call(None, None, read, one.clone()), call(None, None, read, json!({"n": 2}))],
        vec![call(Some(0), Some("a"), read, one.clone()), call(Some(0), Some("b"), read, two.clone())],
        vec![call(Some(0), Some("a"), read, one), call(Some(1), Some("a"), read, two.clone())],
        vec![
            call(Some(0), None, read, json!("{\"n\"")),
            call(Some(1), None, read, two),
            call(Some(0), None, read, json!(":1")),
            call(Some(0), Some(""), None, json!("}")),
        ],
    ];
    for mut events in streams {
        events.push(json!({"choices": [{"delta": {}, "finish_reason": "stop"}]}));
        let (_server, model) = start(COMPATIBLE, move |_| rough_stream(&events)).await;
        let mut request = request(&["Review this."]);
        let response = complete(&model, &request).await.unwrap();
        let calls: Vec<_> = response.turn.tool_calls.iter().map(|call| call.name.clone() + &call.arguments).collect();
        assert_eq!(calls, ["read{\"n\":1}", "read{\"n\":2}"]);
        assert_eq!((response.ending, response.tokens), (Ending::Done, None));

        carry_on(&mut request, &response.turn, "text");
        complete(&model, &request).await.unwrap();
    }
}

#[tokio::test]
async fn a_plain_completion_is_read_and_its_extras_are_replayed() {
    let call = json!({"id": "a", "type": "function", "function": {"name": "read", "arguments": "{ }"},
        "extra_content": {"google": {"thought_signature": "signed"}}});
    let details =
        json!([{"type": "reasoning.encrypted", "data": "one"}, {"type": "reasoning.encrypted", "data": "two"}]);
    let message = json!({"role": "assistant", "content": "Looking.", "reasoning_content": "Hmm.",
        "reasoning_details": details, "tool_calls": [call]});
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 130, "cost": 0.0125,
        "prompt_tokens_details": {"cached_tokens": 60}});
    let completion = json!({"choices": [{"message": message, "finish_reason": "tool_calls"}], "usage": usage});
    for (kind, cost) in [(OPENROUTER, Some(MicroUsd(12_500))), (COMPATIBLE, None)] {
        let reply = whole(completion.clone());
        let (server, model) = start(kind, move |_| reply.clone()).await;
        let mut request = request(&["Review this."]);
        let response = complete(&model, &request).await.unwrap();
        assert_eq!(response.tokens, Some(Tokens { input: 100, cache_read: 60, cache_write: 0, output: 30 }));
        assert_eq!(response.reported_cost, cost);

        carry_on(&mut request, &response.turn, "text");
        complete(&model, &request).await.unwrap();
        assert_eq!(server.asked()[1].body["messages"][2], message);
    }
}

#[tokio::test]
async fn a_plain_message_is_read_and_a_malformed_one_runs_no_tools() {
    let content = json!([{"type": "text", "text": "Looking."},
        {"type": "tool_use", "id": "a", "name": "read", "input": {"path": "a.rs"}}]);
    let usage = json!({"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300, "output_tokens": 7});
    for (reason, ending, calls) in [("tool_use", Ending::Done, 1), ("schema_enforcement_failed", Ending::Malformed, 0)]
    {
        let message = json!({"content": content, "stop_reason": reason, "usage": usage});
        let response = outcome(ANTHROPIC, whole(message)).await.0.unwrap();
        assert_eq!((response.turn.text.as_str(), response.ending), ("Looking.", ending));
        assert_eq!(response.turn.tool_calls.len(), calls);
        assert_eq!(response.tokens, Some(Tokens { input: 321, cache_read: 20, cache_write: 300, output: 7 }));
    }
}

#[tokio::test]
async fn absent_usage_is_not_taken_for_zero() {
    for kind in [ANTHROPIC, COMPATIBLE] {
        assert_eq!(outcome(kind, Reply::text("Fine.").without_usage()).await.0.unwrap().tokens, None);
    }
}

#[tokio::test]
async fn a_stream_that_finishes_in_error_is_no_answer() {
    let events = [chunk(json!({"content": "{}"})), json!({"choices": [{"delta": {}, "finish_reason": "error"}]})];
    assert!(outcome(OPENROUTER, rough_stream(&events)).await.0.unwrap_err().may_be_billed());
}
