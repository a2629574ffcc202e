//! Which optional features a request uses, and how to do without one that a server refuses.

use argus_domain::model::{ModelChoice, Provider};
use serde_json::{Value, json};

use crate::conversation::Request;
use crate::refusal::Refusal;

const SCHEMA_WORDS: &[&str] = &[
    "response_format",
    "response format",
    "json_schema",
    "json schema",
    "json mode",
    "output_config",
    "output format",
    "structured output",
    "grammar",
    "mime type",
    // OpenRouter does not say which parameter no provider has, and this is the likeliest.
    "requested parameters",
];
const TOOL_WORDS: &[&str] = &["tools", "tool use", "tool choice", "tool_choice", "tool calling", "function calling"];
const UNKNOWN_WORDS: &[&str] = &["support", "unknown", "unrecognized", "unexpected", "permitted", "allowed"];

/// How the end of a reusable prefix is marked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CacheMark {
    Anthropic,
    OpenAi,
}

impl CacheMark {
    pub fn put_on(self, block: &mut Value) {
        match self {
            Self::Anthropic => block["cache_control"] = json!({"type": "ephemeral"}),
            Self::OpenAi => block["prompt_cache_breakpoint"] = json!({"mode": "explicit"}),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dialect {
    pub tools: bool,
    pub tool_choice: bool,
    pub schema: bool,
    pub stream_options: bool,
    pub cache_mark: Option<CacheMark>,
    pub cache_key: bool,
    /// Newer OpenAI models take tools over the chat protocol only with their reasoning turned off.
    pub reasoning_off: bool,
    pub limit_name: &'static str,
    limit_renamed: bool,
}

impl Dialect {
    /// What to try first.
    pub fn expected(choice: &ModelChoice) -> Self {
        let is_openai = choice.provider == Provider::OpenAi;
        let cache_mark = match choice.provider {
            Provider::Anthropic => Some(CacheMark::Anthropic),
            Provider::OpenRouter if choice.model.contains("anthropic/") => Some(CacheMark::Anthropic),
            Provider::OpenAi if gpt_version(&choice.model) >= Some(5.6) => Some(CacheMark::OpenAi),
            _ => None,
        };
        Self {
            tools: true,
            tool_choice: true,
            schema: true,
            stream_options: true,
            cache_mark,
            cache_key: is_openai,
            reasoning_off: false,
            limit_name: if is_openai { "max_completion_tokens" } else { "max_tokens" },
            limit_renamed: false,
        }
    }

    /// The same without the feature that `refusal` names. No step can be undone, so adapting comes to an end.
    pub fn adapted(mut self, refusal: &Refusal, request: &Request) -> Option<Self> {
        let sent_tools = self.tools && !request.tools.is_empty();
        let sent_cache_hints = self.cache_mark.is_some() || self.cache_key;
        if self.stream_options && refusal.mentions(&["stream_options", "include_usage"]) {
            self.stream_options = false;
        } else if sent_cache_hints && refusal.mentions(&["cache_control", "prompt_cache"]) {
            (self.cache_mark, self.cache_key) = (None, false);
        } else if !self.limit_renamed && refusal.mentions(&[self.limit_name]) && refusal.mentions(UNKNOWN_WORDS) {
            self.limit_name = if self.limit_name == "max_tokens" { "max_completion_tokens" } else { "max_tokens" };
            self.limit_renamed = true;
        } else if sent_tools && !self.reasoning_off && refusal.mentions(&["reasoning_effort"]) {
            self.reasoning_off = true;
        } else if self.schema && refusal.mentions(SCHEMA_WORDS) {
            // If the two are refused only together, the schema gives way: the prompt can stand in for it.
            self.schema = false;
        } else if sent_tools && self.tool_choice && !request.may_use_tools && refusal.mentions(&["tool_choice"]) {
            self.tool_choice = false;
        } else if sent_tools && refusal.mentions(TOOL_WORDS) {
            (self.tools, self.reasoning_off) = (false, false);
        } else {
            return None;
        }
        Some(self)
    }
}

fn gpt_version(model: &str) -> Option<f64> {
    model.strip_prefix("gpt-")?.split('-').next()?.parse().ok()
}
