//! Lays out a request for either protocol: its texts, and where its reusable prefixes end.

use argus_domain::model::ModelChoice;
use serde_json::{Value, json};

use crate::conversation::{Message, Request, Tool, Turn};
use crate::dialect::{CacheMark, Dialect};

const MAX_CACHE_MARKS: usize = 4;

/// Stands in for an empty turn or tool result, which servers refuse.
pub const NOTHING: &str = "(empty)";

pub struct Prompt<'a> {
    pub tools: &'a [Tool],
    pub forbids_tools: bool,
    /// The system text comes first, if there is any.
    pub pieces: Vec<Piece<'a>>,
}

pub struct Piece<'a> {
    pub content: Content<'a>,
    pub mark: Option<CacheMark>,
}

pub enum Content<'a> {
    System(String),
    User(&'a str),
    Assistant(&'a Turn),
    ToolResult { call_id: &'a str, text: &'a str },
}

impl<'a> Prompt<'a> {
    pub fn new(choice: &ModelChoice, dialect: Dialect, request: &'a Request) -> Self {
        let system = system_text(choice, dialect, request);
        let mut contents = Vec::from_iter((!is_blank(&system)).then_some(Content::System(system)));
        for message in &request.messages {
            match message {
                Message::User(parts) => {
                    contents.extend(parts.iter().filter(|part| !is_blank(part)).map(|part| Content::User(part)));
                }
                Message::Assistant(turn) => contents.push(Content::Assistant(turn)),
                Message::ToolResults(results) => contents.extend(results.iter().map(|result| {
                    let text = if is_blank(&result.text) { NOTHING } else { &result.text };
                    Content::ToolResult { call_id: &result.call_id, text }
                })),
            }
        }
        let marked = prefix_ends(&contents);
        let piece =
            |(position, content)| Piece { content, mark: dialect.cache_mark.filter(|_| marked.contains(&position)) };
        let tools = if dialect.tools { request.tools.as_slice() } else { &[] };
        Self {
            tools,
            forbids_tools: !tools.is_empty() && !request.may_use_tools && dialect.tool_choice,
            pieces: contents.into_iter().enumerate().map(piece).collect(),
        }
    }
}

impl Piece<'_> {
    pub fn marked(&self, mut block: Value) -> Value {
        if let Some(mark) = self.mark {
            mark.put_on(&mut block);
        }
        block
    }
}

pub fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

fn system_text(choice: &ModelChoice, dialect: Dialect, request: &Request) -> String {
    let mut text = request.system.clone();
    if !dialect.tools && !request.tools.is_empty() {
        text.push_str("\n\nNo tools are available in this conversation. Answer from what you are shown.");
    }
    // Servers other than the vendors' may ignore the parameter without a word, or never show it to the model.
    if !dialect.schema || !choice.is_at_vendor() {
        text.push_str("\n\nYour final answer must be one JSON object with every property of this schema:\n");
        text.push_str(&abridged(&request.answer_schema).to_string());
    }
    text
}

/// A strict schema without the keywords that make it strict, which take a third of its tokens.
fn abridged(schema: &Value) -> Value {
    let Some(keywords) = schema.as_object() else {
        return schema.clone();
    };
    let is_strictness = |(name, value): &(&String, &Value)| {
        matches!((name.as_str(), value), ("required", Value::Array(_)) | ("additionalProperties", Value::Bool(_)))
    };
    keywords
        .iter()
        .filter(|keyword| !is_strictness(keyword))
        .map(|(name, value)| (name.clone(), abridged(value)))
        .collect()
}

/// The positions after which another request may go its own way.
fn prefix_ends(contents: &[Content]) -> Vec<usize> {
    let is_turn = |content: &Content| matches!(content, Content::Assistant(_));
    let opening_end = contents.iter().position(is_turn).unwrap_or(contents.len());
    let by_worth = [
        // The next turn of this conversation.
        contents.len().checked_sub(1),
        // Siblings, which share the first part.
        contents.iter().position(|content| matches!(content, Content::User(_))),
        // A verifier, which shares all parts but the last.
        opening_end.checked_sub(2),
        // Where the last request ended. A mark looks back only 20 blocks, and a turn of many tool calls adds more.
        contents.iter().rposition(is_turn).and_then(|turn| turn.checked_sub(1)),
        // Anything with the same tools and system text.
        Some(0),
    ];
    let mut ends = Vec::new();
    for position in by_worth.into_iter().flatten() {
        if ends.len() < MAX_CACHE_MARKS && !ends.contains(&position) {
            ends.push(position);
        }
    }
    ends
}
