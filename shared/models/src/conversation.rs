//! What is asked of a model and what it answers, whatever the protocol.

use std::collections::HashSet;

use argus_domain::usage::{MicroUsd, Tokens};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Serialize)]
pub struct Request {
    pub system: String,
    pub tools: Vec<Tool>,
    pub answer_schema: Value,
    pub messages: Vec<Message>,
    /// When false the tools are still sent, so that the prefix stays the same, but the model is told to call none.
    /// Anthropic does not read messages from its cache across a change of this.
    pub may_use_tools: bool,
    pub max_output_tokens: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

#[derive(Clone, Debug, Serialize)]
pub enum Message {
    /// Parts, the stable ones first. Another request can read the cache if its first message shares the first part,
    /// or all parts but the last.
    User(Vec<String>),
    Assistant(Turn),
    ToolResults(Vec<ToolResult>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub text: String,
    pub tool_calls: Vec<ToolCall>,
    /// What the provider wants back unchanged, such as signed reasoning. Only its protocol knows the shape.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub verbatim: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// As the model wrote them, so possibly not JSON.
    pub arguments: String,
}

impl ToolCall {
    /// The arguments, if they are a JSON object. Servers refuse a transcript that holds anything else.
    pub(crate) fn argument_object(&self) -> Option<Value> {
        serde_json::from_str(&self.arguments).ok().filter(Value::is_object)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct ToolResult {
    pub call_id: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Response {
    /// It holds tool calls only if the ending is [`Ending::Done`].
    pub turn: Turn,
    pub ending: Ending,
    /// `None` if the server reported none.
    pub tokens: Option<Tokens>,
    pub reported_cost: Option<MicroUsd>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// With an answer or with tool calls.
    Done,
    /// Cut off at the output limit or at the end of the context window.
    Length,
    Refused,
    /// The provider says that the turn is unusable.
    Malformed,
}

impl Response {
    /// Makes the turn safe to act on, and to send back as the message after `request`'s last.
    pub(crate) fn tidied(mut self, request: &Request) -> Self {
        if self.ending != Ending::Done {
            // Half a tool call must not run, and half a reasoning block has no signature.
            self.turn = Turn { text: self.turn.text, ..Turn::default() };
        }
        let mut ids = HashSet::new();
        for (position, call) in self.turn.tool_calls.iter_mut().enumerate() {
            if call.id.is_empty() || !ids.insert(call.id.clone()) {
                call.id = format!("argus_{}_{position}", request.messages.len());
            }
            if call.arguments.trim().is_empty() {
                call.arguments = "{}".to_owned();
            }
        }
        // A server that does not count sends zeros, and no prompt is free.
        self.tokens = self.tokens.filter(|tokens| tokens.input > 0);
        self
    }
}
