//! Writes a reply in each protocol's events.

use std::convert::Infallible;

use argus_domain::usage::Tokens;
use axum::body::Body;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER};
use axum::response::Response;
use serde_json::{Value, json};

use super::asked::{Asked, Protocol};
use super::cache::BYTES_PER_TOKEN;
use super::reply::{Content, Reply, Stop};
use super::rules::signature;

/// Smaller than an event, so that lines and characters are split between chunks.
const CHUNK_BYTES: usize = 61;

struct Turn<'a> {
    text: &'a str,
    /// Id, name and arguments.
    calls: Vec<(String, &'a str, &'a str)>,
    /// With its signature.
    thinking: Option<(&'a str, String)>,
    stop: Stop,
    tokens: Option<Tokens>,
}

pub fn respond(asked: &Asked, reply: &Reply, input: Tokens, number: usize) -> Response {
    let (status, content_type, body) = match &reply.content {
        Content::Raw { status, content_type, body } => (*status, content_type.as_str(), Body::from(body.clone())),
        Content::Error { status, message } => (*status, "application/json", Body::from(error(message).to_string())),
        Content::Turn { text, calls } => {
            let bytes = text.len() + calls.iter().map(|(name, arguments)| name.len() + arguments.len()).sum::<usize>();
            let output = (bytes + reply.thinking.as_ref().map_or(0, String::len)) / BYTES_PER_TOKEN;
            let calls = calls.iter().enumerate();
            let turn = Turn {
                text,
                calls: calls.map(|(at, (name, input))| (format!("call_{number}_{at}"), &**name, &**input)).collect(),
                thinking: reply.thinking.as_deref().map(|thinking| (thinking, signature(&asked.text(), thinking))),
                stop: reply.stop,
                tokens: reply.has_usage.then_some(Tokens { output: output as u64, ..input }),
            };
            (200, "text/event-stream", stream(asked, &turn))
        }
    };
    let mut response = Response::builder().status(status).header(CONTENT_TYPE, content_type);
    if let Some(seconds) = reply.retry_after {
        response = response.header(RETRY_AFTER, seconds);
    }
    response.body(body).unwrap()
}

fn stream(asked: &Asked, turn: &Turn) -> Body {
    let (mut events, ending) = match asked.protocol {
        Protocol::Anthropic => anthropic_events(turn),
        Protocol::OpenAi => openai_events(turn, asked.body["stream_options"]["include_usage"] == true),
    };
    match turn.stop {
        Stop::Cut => {}
        Stop::ErrorEvent => events.push(error("Overloaded")),
        _ => events.extend(ending),
    }
    let written = |event: &Value| match (event.as_str(), event["type"].as_str()) {
        (Some(word), _) => format!("data: {word}\n\n"),
        (_, Some(name)) if asked.protocol == Protocol::Anthropic => format!("event: {name}\ndata: {event}\n\n"),
        _ => format!("data: {event}\n\n"),
    };
    let text: String = events.iter().map(written).collect();
    let chunks: Vec<_> = text.as_bytes().chunks(CHUNK_BYTES).map(|chunk| Ok::<_, Infallible>(chunk.to_vec())).collect();
    Body::from_stream(futures::stream::iter(chunks))
}

fn error(message: &str) -> Value {
    json!({"type": "error", "error": {"type": "api_error", "message": message}})
}

/// `text` in three pieces or so.
fn fragments(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.chars().collect();
    characters.chunks(characters.len() / 3 + 1).map(String::from_iter).collect()
}

/// The events that carry the content, and those that end the answer.
fn anthropic_events(turn: &Turn) -> (Vec<Value>, Vec<Value>) {
    let deltas = |kind: &str, field: &str, text: &str| -> Vec<Value> {
        fragments(text).iter().map(|fragment| json!({"type": kind, field: fragment})).collect()
    };
    let mut blocks = Vec::new();
    if let Some((thinking, signature)) = &turn.thinking {
        let mut deltas = deltas("thinking_delta", "thinking", thinking);
        deltas.push(json!({"type": "signature_delta", "signature": signature}));
        blocks.push((json!({"type": "thinking", "thinking": "", "signature": ""}), deltas));
    }
    if turn.calls.is_empty() {
        blocks.push((json!({"type": "text", "text": ""}), deltas("text_delta", "text", turn.text)));
    }
    for (id, name, arguments) in &turn.calls {
        let block = json!({"type": "tool_use", "id": id, "name": name, "input": {}});
        blocks.push((block, deltas("input_json_delta", "partial_json", arguments)));
    }

    let usage = turn.tokens.map(|Tokens { input, cache_read, cache_write, .. }| {
        json!({"input_tokens": input - cache_read - cache_write, "cache_read_input_tokens": cache_read,
            "cache_creation_input_tokens": cache_write, "output_tokens": 1})
    });
    let mut events = vec![
        json!({"type": "message_start", "message": {"role": "assistant", "content": [], "usage": usage}}),
        json!({"type": "ping"}),
    ];
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events
            .extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let reason = stop_reason(turn, ["end_turn", "tool_use", "max_tokens", "refusal"]);
    let usage = turn.tokens.map(|tokens| json!({"output_tokens": tokens.output}));
    let stop = json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage});
    (events, vec![stop, json!({"type": "message_stop"})])
}

fn openai_events(turn: &Turn, includes_usage: bool) -> (Vec<Value>, Vec<Value>) {
    let mut deltas = vec![json!({"role": "assistant", "content": ""})];
    if let Some((thinking, signature)) = &turn.thinking {
        let detail = |field: &str, text: &str| json!({"reasoning_details": [{"type": "reasoning.text", "index": 0, field: text}]});
        deltas.extend(fragments(thinking).iter().map(|fragment| detail("text", fragment)));
        deltas.push(detail("signature", signature));
    }
    deltas.extend(fragments(turn.text).iter().map(|fragment| json!({"content": fragment})));
    for (index, (id, name, arguments)) in turn.calls.iter().enumerate() {
        deltas
            .push(json!({"tool_calls": [{"index": index, "id": id, "type": "function", "function": {"name": name}}]}));
        let more = |fragment| json!({"tool_calls": [{"index": index, "function": {"arguments": fragment}}]});
        deltas.extend(fragments(arguments).into_iter().map(more));
    }

    let chunk = |delta: Value, reason: Option<&str>| json!({"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]});
    let reason = stop_reason(turn, ["stop", "tool_calls", "length", "content_filter"]);
    let mut ending = vec![chunk(json!({}), Some(reason))];
    if let Some(tokens) = turn.tokens.filter(|_| includes_usage) {
        let details = json!({"cached_tokens": tokens.cache_read, "cache_write_tokens": tokens.cache_write});
        let usage = json!({"prompt_tokens": tokens.input, "completion_tokens": tokens.output,
            "total_tokens": tokens.total(), "prompt_tokens_details": details});
        ending.push(json!({"choices": [], "usage": usage}));
    }
    ending.push(json!("[DONE]"));
    (deltas.into_iter().map(|delta| chunk(delta, None)).collect(), ending)
}

fn stop_reason(turn: &Turn, [answered, called, length, refusal]: [&'static str; 4]) -> &'static str {
    match turn.stop {
        Stop::Length => length,
        Stop::Refusal => refusal,
        _ if turn.calls.is_empty() => answered,
        _ => called,
    }
}
