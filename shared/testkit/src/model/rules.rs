//! What the real services answer with a 400.

use argus_domain::text::digest;
use axum::http::HeaderMap;
use serde_json::Value;

use super::asked::{Asked, Protocol, joined, list};

const MAX_CACHE_MARKS: usize = 4;

pub fn check(asked: &Asked, headers: &HeaderMap) -> Result<(), String> {
    let body = &asked.body;
    require(body["model"].is_string(), "the model is missing")?;
    require(!list(&body["messages"]).is_empty(), "at least one message is required")?;
    require(body.get("tools").is_none_or(|tools| !list(tools).is_empty()), "an empty list of functions")?;
    require(body.get("tool_choice").is_none() || body.get("tools").is_some(), "a choice among no functions")?;
    require(count_field(body, "cache_control") <= MAX_CACHE_MARKS, "more than 4 cache marks")?;
    check_schema(&body["response_format"]["json_schema"]["schema"])?;
    check_schema(&body["output_config"]["format"]["schema"])?;
    check_calls_are_answered(asked)?;
    match asked.protocol {
        Protocol::Anthropic => check_anthropic(asked, headers),
        Protocol::OpenAi => check_openai(body),
    }
}

/// Ties reasoning to the prompt that it followed.
pub fn signature(prompt: &str, thinking: &str) -> String {
    digest([prompt, thinking])
}

pub fn count_field(value: &Value, name: &str) -> usize {
    match value {
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| usize::from(key == name) + count_field(value, name)).sum()
        }
        other => list(other).iter().map(|item| count_field(item, name)).sum(),
    }
}

fn require(holds: bool, violation: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(violation.to_owned()) }
}

fn check_schema(schema: &Value) -> Result<(), String> {
    for bound in ["minimum", "maximum", "minLength", "maxLength"] {
        require(schema.get(bound).is_none(), "the answer's schema has a bound")?;
    }
    let properties = || schema["properties"].as_object().into_iter().flatten();
    if schema["type"] == "object" {
        require(schema["additionalProperties"] == false, "the answer's schema allows more properties")?;
        let is_required = |name: &String| list(&schema["required"]).iter().any(|required| required == name);
        require(properties().all(|(name, _)| is_required(name)), "the answer's schema has an optional property")?;
    }
    let named = properties().chain(schema["$defs"].as_object().into_iter().flatten()).map(|(_, inner)| inner);
    named.chain(schema.get("items")).chain(list(&schema["anyOf"])).try_for_each(check_schema)
}

/// Each call is followed at once by its result, and each result follows its call.
fn check_calls_are_answered(asked: &Asked) -> Result<(), String> {
    let (mut open, mut seen) = (Vec::new(), Vec::new());
    for message in list(&asked.body["messages"]) {
        let blocks = list(&message["content"]);
        let results = blocks.iter().take_while(|block| block["type"] == "tool_result").count();
        require(blocks[results..].iter().all(|block| block["type"] != "tool_result"), "a result comes after text")?;
        for id in blocks[..results].iter().map(|block| &block["tool_use_id"]).chain(message.get("tool_call_id")) {
            open.remove(open.iter().position(|open| *open == id).ok_or("a result has no call")?);
        }
        require(open.is_empty() || message["role"] == "tool", "a call has no result")?;
        for call in blocks.iter().filter(|block| block["type"] == "tool_use").chain(list(&message["tool_calls"])) {
            let id = &call["id"];
            require(
                id.as_str().is_some_and(|id| !id.is_empty()) && !seen.contains(&id),
                "a call has no id of its own",
            )?;
            seen.push(id);
            open.push(id);
        }
    }
    require(open.is_empty(), "a call has no result")
}

fn check_anthropic(asked: &Asked, headers: &HeaderMap) -> Result<(), String> {
    let (body, messages) = (&asked.body, list(&asked.body["messages"]));
    require(headers.contains_key("anthropic-version"), "the version header is missing")?;
    require(body["max_tokens"].as_u64() > Some(0), "the output limit is missing")?;
    require(["temperature", "top_p", "top_k"].iter().all(|name| body.get(name).is_none()), "sampling is fixed")?;
    require(!matches!(body["tool_choice"]["type"].as_str(), Some("any" | "tool")), "a call cannot be forced")?;
    require(messages.last().is_some_and(|last| last["role"] == "user"), "the answer cannot be prefilled")?;
    require(messages.iter().all(|message| message["content"] != Value::Array(Vec::new())), "a message is empty")?;
    let blocks = asked.blocks();
    for (position, block) in blocks.iter().enumerate() {
        require(block.role == "tool" || !block.text.trim().is_empty(), "a text block is blank")?;
        require(block.json["type"] != "tool_use" || block.json["input"].is_object(), "a call's input is no object")?;
        if let Some(thinking) = block.json["thinking"].as_str() {
            let expected = signature(&joined(&blocks[..position]), thinking);
            require(block.json["signature"] == expected, "a thinking block or the prompt before it has changed")?;
        }
    }
    Ok(())
}

fn check_openai(body: &Value) -> Result<(), String> {
    require(body.get("stream_options").is_none() || body["stream"] == true, "options for no stream")?;
    for message in list(&body["messages"]) {
        let has_content = !message["content"].is_null() && (message["content"] != "" || message["role"] == "tool");
        require(has_content || !list(&message["tool_calls"]).is_empty(), "a message is empty")?;
        for call in list(&message["tool_calls"]) {
            let arguments = serde_json::from_str::<Value>(call["function"]["arguments"].as_str().unwrap_or_default());
            require(arguments.is_ok(), "a call's arguments are not JSON")?;
        }
    }
    Ok(())
}
