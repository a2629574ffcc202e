//! Writes the body of `POST /chat/completions`.

use argus_domain::model::{ModelChoice, Provider};
use argus_domain::text::digest;
use serde_json::{Value, json};

use crate::conversation::{Request, ToolCall, Turn};
use crate::dialect::Dialect;
use crate::prompt::{Content, NOTHING, Piece, Prompt, is_blank, text_block};

pub fn body(choice: &ModelChoice, dialect: Dialect, request: &Request) -> Value {
    let prompt = Prompt::new(choice, dialect, request);
    let mut body = json!({"model": choice.model, dialect.limit_name: request.max_output_tokens, "stream": true});
    if dialect.stream_options {
        body["stream_options"] = json!({"include_usage": true});
    }
    if dialect.reasoning_off {
        body["reasoning_effort"] = json!("none");
    }
    if dialect.cache_key {
        body["prompt_cache_key"] = json!(routing_key(&prompt));
    }
    if choice.provider == Provider::OpenRouter {
        // By default a provider may train on the code, and may ignore the schema.
        body["provider"] = json!({"data_collection": "deny", "require_parameters": true});
        body["session_id"] = json!(routing_key(&prompt));
    }
    if !prompt.tools.is_empty() {
        body["tools"] = prompt.tools.iter().map(|tool| json!({"type": "function", "function": tool})).collect();
    }
    if prompt.forbids_tools {
        body["tool_choice"] = json!("none");
    }
    if dialect.schema {
        let format = json!({"name": "answer", "strict": true, "schema": request.answer_schema});
        body["response_format"] = json!({"type": "json_schema", "json_schema": format});
    }
    let are_parts =
        |one: &Piece, next: &Piece| matches!((&one.content, &next.content), (Content::User(_), Content::User(_)));
    body["messages"] = prompt.pieces.chunk_by(are_parts).map(|pieces| message(pieces, dialect)).collect();
    body
}

/// The same for requests that share a prefix, so that they reach the machine that has it cached.
fn routing_key(prompt: &Prompt) -> String {
    digest(prompt.pieces.iter().take(2).map(text))
}

fn text<'a>(piece: &'a Piece) -> &'a str {
    match &piece.content {
        Content::System(text) => text,
        Content::User(text) | Content::ToolResult { text, .. } => text,
        Content::Assistant(turn) => &turn.text,
    }
}

fn message(pieces: &[Piece], dialect: Dialect) -> Value {
    let mut message = match &pieces[0].content {
        Content::System(_) => json!({"role": "system"}),
        Content::User(_) => json!({"role": "user"}),
        Content::ToolResult { call_id, .. } => json!({"role": "tool", "tool_call_id": call_id}),
        Content::Assistant(turn) => return replay(turn),
    };
    // Only marks need blocks. Every server takes a string, and one that caches by itself matches any prefix of it.
    message["content"] = match dialect.cache_mark {
        Some(_) => pieces.iter().map(|piece| piece.marked(text_block(text(piece)))).collect(),
        None => pieces.iter().map(text).collect::<Vec<_>>().join("\n\n").into(),
    };
    message
}

fn replay(turn: &Turn) -> Value {
    let content = match is_blank(&turn.text) {
        false => Some(turn.text.as_str()),
        true => turn.tool_calls.is_empty().then_some(NOTHING),
    };
    let mut message = json!({"role": "assistant", "content": content});
    for (field, value) in turn.verbatim["message"].as_object().into_iter().flatten() {
        message[field] = value.clone();
    }
    if !turn.tool_calls.is_empty() {
        let calls = turn.tool_calls.iter().enumerate();
        message["tool_calls"] =
            calls.map(|(position, call)| tool_call(call, &turn.verbatim["calls"][position])).collect();
    }
    message
}

fn tool_call(call: &ToolCall, extra_content: &Value) -> Value {
    let arguments = if call.argument_object().is_some() { &call.arguments } else { "{}" };
    let mut entry = json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}});
    if !extra_content.is_null() {
        entry["extra_content"] = extra_content.clone();
    }
    entry
}
