//! Puts a message together from its events.

use std::collections::BTreeMap;

use argus_domain::usage::Tokens;
use serde_json::{Map, Value};

use crate::conversation::{Ending, Response, ToolCall, Turn};
use crate::stream::{Assembler, Progress, append, text_of};

#[derive(Default)]
pub struct Answer {
    blocks: BTreeMap<u64, Map<String, Value>>,
    usage: BTreeMap<String, u64>,
    stop_reason: Option<String>,
}

impl Answer {
    /// Counts are running totals, and a later event leaves out those that have not changed.
    fn note_usage(&mut self, usage: &Value) {
        let counts = usage.as_object().into_iter().flatten();
        self.usage.extend(counts.filter_map(|(name, count)| Some((name.clone(), count.as_u64()?))));
    }

    fn start_block(&mut self, index: u64, block: &Value) {
        self.blocks.insert(index, block.as_object().cloned().unwrap_or_default());
    }

    fn tokens(&self) -> Tokens {
        let count = |name: &str| self.usage.get(name).copied().unwrap_or_default();
        let (cache_read, cache_write) = (count("cache_read_input_tokens"), count("cache_creation_input_tokens"));
        let input = count("input_tokens").saturating_add(cache_read).saturating_add(cache_write);
        Tokens { input, cache_read, cache_write, output: count("output_tokens") }
    }
}

impl Assembler for Answer {
    fn take_event(&mut self, event: &Value) -> Progress {
        let index = event["index"].as_u64().unwrap_or_default();
        match text_of(&event["type"]) {
            "message_start" => self.note_usage(&event["message"]["usage"]),
            "content_block_start" => self.start_block(index, &event["content_block"]),
            "content_block_delta" => {
                if let Some(block) = self.blocks.get_mut(&index) {
                    for field in ["text", "thinking", "signature", "partial_json"] {
                        append(block, field, &event["delta"][field]);
                    }
                }
            }
            "message_delta" => {
                self.note_usage(&event["usage"]);
                if let Some(reason) = event["delta"]["stop_reason"].as_str() {
                    self.stop_reason = Some(reason.to_owned());
                }
            }
            "message_stop" => return Progress::Ended,
            _ => {}
        }
        Progress::More
    }

    fn take_whole(&mut self, message: &Value) -> bool {
        let Some(blocks) = message["content"].as_array() else {
            return false;
        };
        for (index, block) in (0..).zip(blocks) {
            self.start_block(index, block);
        }
        self.note_usage(&message["usage"]);
        self.stop_reason = message["stop_reason"].as_str().map(str::to_owned);
        true
    }

    fn knows_ending(&self) -> bool {
        self.stop_reason.is_some()
    }

    fn finish(self) -> Response {
        let tokens = Some(self.tokens());
        let ending = match self.stop_reason.as_deref() {
            Some("max_tokens" | "model_context_window_exceeded") => Ending::Length,
            Some("refusal") => Ending::Refused,
            Some("schema_enforcement_failed" | "pause_turn") => Ending::Malformed,
            _ => Ending::Done,
        };
        let mut turn = Turn::default();
        let mut blocks = Vec::new();
        for mut block in self.blocks.into_values() {
            let streamed_input = block.remove("partial_json").unwrap_or_default();
            let block = Value::Object(block);
            match text_of(&block["type"]) {
                "text" => turn.text.push_str(text_of(&block["text"])),
                "tool_use" => turn.tool_calls.push(ToolCall {
                    id: text_of(&block["id"]).to_owned(),
                    name: text_of(&block["name"]).to_owned(),
                    arguments: match text_of(&streamed_input) {
                        "" => block.get("input").map(Value::to_string).unwrap_or_default(),
                        streamed => streamed.to_owned(),
                    },
                }),
                _ => {}
            }
            blocks.push(block);
        }
        turn.verbatim = Value::Array(blocks);
        Response { turn, ending, tokens, reported_cost: None }
    }
}
