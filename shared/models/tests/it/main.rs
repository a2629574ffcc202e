//! Models against a scripted server, a real `llama-server` and the vendors' API descriptions.

mod adapting;
mod caching;
mod contracts;
mod conversations;
mod extract;
mod failures;
mod llama;
mod prices;
mod streams;

use std::sync::Arc;

use argus_domain::model::{ModelChoice, Provider};
use argus_http::FixedSecret;
use argus_models::{Message, Model, ModelError, Request, Response, Tool, ToolResult, Turn};
use argus_testkit::model::{Asked, Reply, ScriptedModel};
use serde_json::{Value, json};

const KEY: &str = "made-up-key";

/// A provider and a model id.
type Kind = (Provider, &'static str);
const ANTHROPIC: Kind = (Provider::Anthropic, "claude-sonnet-5-5");
const OPENAI: Kind = (Provider::OpenAi, "gpt-5.6-terra");
const OPENROUTER: Kind = (Provider::OpenRouter, "anthropic/claude-sonnet-5.5");
const COMPATIBLE: Kind = (Provider::OpenAiCompatible, "local");
const KINDS: [Kind; 4] = [ANTHROPIC, OPENAI, OPENROUTER, COMPATIBLE];

fn choice((provider, model): Kind, url: &str) -> ModelChoice {
    ModelChoice {
        provider,
        model: model.to_owned(),
        base_url: url.parse().unwrap(),
        input_price_per_m_tok: None,
        output_price_per_m_tok: None,
        max_output_tokens: 1000,
    }
}

fn model_at(kind: Kind, url: &str) -> Model {
    Model::new(&choice(kind, url), Arc::new(FixedSecret(Some(KEY.into())))).unwrap()
}

async fn start(kind: Kind, script: impl Fn(&Asked) -> Reply + Send + Sync + 'static) -> (ScriptedModel, Model) {
    let server = ScriptedModel::start(script).await;
    let model = model_at(kind, &server.url());
    (server, model)
}

fn object_with(name: &str, kind: &str) -> Value {
    json!({"type": "object", "properties": {name: {"type": kind}}, "required": [name], "additionalProperties": false})
}

fn request(parts: &[&str]) -> Request {
    let read =
        Tool { name: "read".into(), description: "Reads a file.".into(), parameters: object_with("path", "string") };
    Request {
        system: "You review code.".into(),
        tools: vec![read],
        answer_schema: object_with("is_safe", "boolean"),
        messages: vec![Message::User(parts.iter().map(ToString::to_string).collect())],
        may_use_tools: true,
        max_output_tokens: 1000,
    }
}

fn answer(_: &Asked) -> Reply {
    Reply::json(json!({"is_safe": true}))
}

async fn complete(model: &Model, request: &Request) -> Result<Response, ModelError> {
    model.complete(request, &|| {}).await
}

/// What one call makes of `reply`, and how many requests it took.
async fn outcome(kind: Kind, reply: Reply) -> (Result<Response, ModelError>, usize) {
    let (server, model) = start(kind, move |_| reply.clone()).await;
    (complete(&model, &request(&["Review this."])).await, server.asked().len())
}

/// Appends `turn`, by way of JSON as a journal would, and `result` for each of its calls.
fn carry_on(request: &mut Request, turn: &Turn, result: &str) {
    let turn: Turn = serde_json::from_str(&serde_json::to_string(turn).unwrap()).unwrap();
    let results = turn.tool_calls.iter().map(|call| ToolResult { call_id: call.id.clone(), text: result.into() });
    let results = Message::ToolResults(results.collect());
    request.messages.extend([Message::Assistant(turn), results]);
}
