//! A request, as the model would read it.

use axum::http::HeaderMap;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    OpenAi,
    Anthropic,
}

#[derive(Clone, Debug)]
pub struct Asked {
    pub protocol: Protocol,
    pub body: Value,
    pub key: Option<String>,
}

/// One stretch of the prompt, at whose end a cache entry can lie.
pub(super) struct Block<'a> {
    /// A role, `tool` for a tool's result, or the name of a parameter.
    pub role: &'a str,
    pub text: String,
    pub json: &'a Value,
}

impl Asked {
    pub(super) fn new(protocol: Protocol, headers: &HeaderMap, body: Value) -> Self {
        let header = |name: &str| headers.get(name)?.to_str().ok();
        let key = match protocol {
            Protocol::OpenAi => header("authorization").and_then(|value| value.strip_prefix("Bearer ")),
            Protocol::Anthropic => header("x-api-key"),
        };
        Self { protocol, body, key: key.map(str::to_owned) }
    }

    /// Everything that the model reads, in the order that a prefix cache sees it.
    pub fn text(&self) -> String {
        joined(&self.blocks())
    }

    /// All parts of the last message from the user, tool results aside.
    pub fn last_user_text(&self) -> String {
        let blocks = self.blocks();
        let last = blocks.chunk_by(|one, next| one.role == next.role).rfind(|message| message[0].role == "user");
        last.unwrap_or_default().iter().map(|block| block.text.as_str()).collect::<Vec<_>>().join("\n\n")
    }

    /// The result of every tool call in the conversation, oldest first.
    pub fn tool_results(&self) -> Vec<String> {
        self.blocks().into_iter().filter(|block| block.role == "tool").map(|block| block.text).collect()
    }

    /// Whether tools are offered and not forbidden.
    pub fn may_use_tools(&self) -> bool {
        let choice = &self.body["tool_choice"];
        self.body["tools"].is_array() && choice != "none" && choice["type"] != "none"
    }

    pub(super) fn blocks(&self) -> Vec<Block<'_>> {
        let mut blocks = Vec::new();
        for role in ["tools", "response_format", "output_config"] {
            blocks.extend(self.body.get(role).map(|json| Block { role, text: json.to_string(), json }));
        }
        blocks.extend(content_blocks("system", &self.body["system"]));
        for message in list(&self.body["messages"]) {
            let role = message["role"].as_str().unwrap_or_default();
            blocks.extend(content_blocks(role, &message["content"]));
            blocks.extend(list(&message["tool_calls"]).iter().map(|json| Block { role, text: json.to_string(), json }));
        }
        blocks
    }
}

fn content_blocks<'a>(role: &'a str, content: &'a Value) -> Vec<Block<'a>> {
    let block = |json: &'a Value| match json.as_str().or(json["text"].as_str()) {
        Some(text) => Block { role, text: text.to_owned(), json },
        None if json["type"] == "tool_result" => {
            let text = content_blocks(role, &json["content"]).into_iter().map(|block| block.text).collect();
            Block { role: "tool", text, json }
        }
        None => Block { role, text: json.to_string(), json },
    };
    if content.is_string() { vec![block(content)] } else { list(content).iter().map(block).collect() }
}

impl Block<'_> {
    pub fn rendered(&self) -> String {
        format!("[{}]\n{}\n", self.role, self.text)
    }
}

pub(super) fn joined(blocks: &[Block]) -> String {
    blocks.iter().map(Block::rendered).collect()
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
