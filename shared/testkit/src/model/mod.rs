//! A model server that answers from a script, over both protocols.
//!
//! It rejects what the real services reject, counts four bytes as a token, and keeps a prefix cache.

mod asked;
mod cache;
mod reply;
mod rules;
mod wire;

use std::sync::{Arc, Mutex};

use axum::extract::{DefaultBodyLimit, State};
use axum::http::HeaderMap;
use axum::response::Response;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::Value;

pub use asked::{Asked, Protocol};
pub use reply::{Gate, Reply};

use self::cache::Cache;
use crate::server::Server;

const MAX_REQUEST_BYTES: usize = 32 << 20;

type Script = Arc<dyn Fn(&Asked) -> Reply + Send + Sync>;
type Shared = Arc<Mutex<Model>>;

/// Dropping it fails the test if a request broke a real service's rules, even if the client then got round that.
pub struct ScriptedModel {
    server: Server,
    model: Shared,
}

struct Model {
    script: Script,
    asked: Vec<Asked>,
    /// Sets of fields that the server refuses when all of them are in a request.
    lacks: Vec<Vec<&'static str>>,
    violations: Vec<String>,
    cache: Cache,
}

impl ScriptedModel {
    pub async fn start(script: impl Fn(&Asked) -> Reply + Send + Sync + 'static) -> Self {
        let model = Arc::new(Mutex::new(Model {
            script: Arc::new(script),
            asked: Vec::new(),
            lacks: Vec::new(),
            violations: Vec::new(),
            cache: Cache::default(),
        }));
        let route = |protocol| {
            post(move |State(model): State<Shared>, headers: HeaderMap, Json(body): Json<Value>| {
                answer(model, protocol, headers, body)
            })
        };
        let router = Router::new()
            .route("/v1/chat/completions", route(Protocol::OpenAi))
            .route("/v1/messages", route(Protocol::Anthropic))
            .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
            .with_state(model.clone());
        Self { server: Server::start(router).await, model }
    }

    /// The base address, which ends in `/v1`.
    pub fn url(&self) -> String {
        format!("{}v1", self.server.url)
    }

    /// Every request so far, refused and held ones included, in the order they arrived.
    pub fn asked(&self) -> Vec<Asked> {
        self.model.lock().unwrap().asked.clone()
    }

    pub fn set_script(&self, script: impl Fn(&Asked) -> Reply + Send + Sync + 'static) {
        self.model.lock().unwrap().script = Arc::new(script);
    }

    pub fn refuse_tools(&self) {
        self.refuse(&["tools"]);
    }

    pub fn refuse_schemas(&self) {
        self.refuse(&["response_format"]);
        self.refuse(&["output_config"]);
    }

    /// Answers 400, naming `fields`, to a request that has them all, at any depth.
    pub fn refuse(&self, fields: &[&'static str]) {
        self.model.lock().unwrap().lacks.push(fields.to_vec());
    }

    /// Why requests broke the rules, for a test that breaks them on purpose.
    pub fn take_violations(&self) -> Vec<String> {
        std::mem::take(&mut self.model.lock().unwrap().violations)
    }
}

impl Drop for ScriptedModel {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let violations = self.take_violations();
            assert!(violations.is_empty(), "a real model service would have rejected: {violations:#?}");
        }
    }
}

impl Model {
    fn admit(&mut self, asked: &Asked, headers: &HeaderMap) -> Result<Script, String> {
        self.asked.push(asked.clone());
        rules::check(asked, headers).inspect_err(|violation| self.violations.push(violation.clone()))?;
        let is_sent = |field: &&str| rules::count_field(&asked.body, field) > 0;
        match self.lacks.iter().find(|fields| fields.iter().all(is_sent)) {
            Some(fields) => Err(format!("This server does not support {}", fields.join(" with "))),
            None => Ok(self.script.clone()),
        }
    }
}

async fn answer(model: Shared, protocol: Protocol, headers: HeaderMap, body: Value) -> Response {
    let asked = Asked::new(protocol, &headers, body);
    let (admitted, usage, number) = {
        let mut model = model.lock().unwrap();
        (model.admit(&asked, &headers), model.cache.read(&asked), model.asked.len())
    };
    let reply = admitted.map_or_else(|reason| Reply::status(400, &reason), |script| script(&asked));
    if let Some(gate) = &reply.gate {
        gate.opened().await;
    }
    // As with the real services, an entry is readable only once its answer has started.
    if matches!(reply.content, reply::Content::Turn { .. }) {
        model.lock().unwrap().cache.write(&asked);
    }
    wire::respond(&asked, &reply, usage, number)
}
