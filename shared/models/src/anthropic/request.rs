//! Writes the body of `POST /v1/messages`.

use argus_domain::model::ModelChoice;
use serde_json::{Value, json};

use crate::conversation::{Request, ToolCall, Turn};
use crate::dialect::Dialect;
use crate::prompt::{Content, NOTHING, Prompt, is_blank, text_block};

pub fn body(choice: &ModelChoice, dialect: Dialect, request: &Request) -> Value {
    let prompt = Prompt::new(choice, dialect, request);
    let mut body = json!({"model": choice.model, "max_tokens": request.max_output_tokens, "stream": true});
    if !prompt.tools.is_empty() {
        let tools = prompt.tools.iter();
        body["tools"] = tools
            .map(|tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters}))
            .collect();
    }
    if prompt.forbids_tools {
        body["tool_choice"] = json!({"type": "none"});
    }
    if dialect.schema {
        body["output_config"] = json!({"format": {"type": "json_schema", "schema": request.answer_schema}});
    }

    let mut messages: Vec<(&str, Vec<Value>)> = Vec::new();
    for piece in &prompt.pieces {
        let (role, blocks) = match &piece.content {
            Content::System(text) => {
                body["system"] = json!([piece.marked(text_block(text))]);
                continue;
            }
            Content::User(text) => ("user", vec![piece.marked(text_block(text))]),
            Content::Assistant(turn) => ("assistant", replay(turn)),
            Content::ToolResult { call_id, text } => {
                ("user", vec![piece.marked(json!({"type": "tool_result", "tool_use_id": call_id, "content": text}))])
            }
        };
        match messages.last_mut() {
            Some((last_role, content)) if *last_role == role => content.extend(blocks),
            _ => messages.push((role, blocks)),
        }
    }
    body["messages"] = messages.into_iter().map(|(role, content)| json!({"role": role, "content": content})).collect();
    body
}

/// The turn's blocks in the order they came, since a reasoning block is signed in its place.
fn replay(turn: &Turn) -> Vec<Value> {
    let mut calls = turn.tool_calls.iter().map(tool_use);
    let mut blocks: Vec<Value> = match turn.verbatim.as_array() {
        Some(blocks) => blocks
            .iter()
            .filter_map(|block| if block["type"] == "tool_use" { calls.next() } else { Some(block.clone()) })
            .collect(),
        None => vec![text_block(&turn.text)],
    };
    blocks.extend(calls);
    blocks.retain(|block| block["type"] != "text" || !is_blank(block["text"].as_str().unwrap_or_default()));
    if !blocks.iter().any(|block| block["type"] == "text" || block["type"] == "tool_use") {
        blocks.push(text_block(NOTHING));
    }
    blocks
}

fn tool_use(call: &ToolCall) -> Value {
    let input = call.argument_object().unwrap_or_else(|| json!({}));
    json!({"type": "tool_use", "id": call.id, "name": call.name, "input": input})
}
