//! Puts a completion together from its chunks.

use std::collections::HashMap;

use argus_domain::usage::{MicroUsd, Tokens};
use serde_json::{Map, Value, json};

use crate::conversation::{Ending, Response, ToolCall, Turn};
use crate::stream::{Assembler, Progress, append, text_of};

#[derive(Default)]
pub struct Answer {
    text: String,
    refusal: String,
    /// Each call with its `extra_content`, where Google keeps a signature that it wants back.
    calls: Vec<(ToolCall, Value)>,
    /// For each index that chunks use, the position of the call that they are adding to.
    open_calls: HashMap<Option<u64>, usize>,
    /// Fields of the message that go back as they came.
    replayed: Map<String, Value>,
    reasoning_details: Vec<Map<String, Value>>,
    finish_reason: Option<String>,
    usage: Value,
}

impl Answer {
    fn take_delta(&mut self, delta: &Value) {
        self.text.push_str(text_of(&delta["content"]));
        self.refusal.push_str(text_of(&delta["refusal"]));
        append(&mut self.replayed, "reasoning_content", &delta["reasoning_content"]);
        for fragment in delta["reasoning_details"].as_array().into_iter().flatten().filter_map(Value::as_object) {
            self.take_reasoning(fragment);
        }
        for fragment in delta["tool_calls"].as_array().into_iter().flatten() {
            self.take_call(fragment);
        }
    }

    /// OpenRouter streams a reasoning block in fragments, and its signature holds only for the whole.
    fn take_reasoning(&mut self, fragment: &Map<String, Value>) {
        let continues = |block: &&mut Map<String, Value>| {
            let is_same = ["type", "index"].iter().all(|field| block.get(*field) == fragment.get(*field));
            let is_sealed = ["data", "signature"].iter().any(|field| !block.get(*field).map_or("", text_of).is_empty());
            is_same && !is_sealed
        };
        let Some(block) = self.reasoning_details.last_mut().filter(continues) else {
            return self.reasoning_details.push(fragment.clone());
        };
        for (field, value) in fragment.iter().filter(|(_, value)| !value.is_null()) {
            match field.as_str() {
                "text" | "summary" => append(block, field, value),
                _ => drop(block.insert(field.clone(), value.clone())),
            }
        }
    }

    fn take_call(&mut self, fragment: &Value) {
        let index = fragment["index"].as_u64();
        let (id, name) = (text_of(&fragment["id"]), text_of(&fragment["function"]["name"]));
        // Some servers leave the index out, and some give every call the same one.
        let continues = |position: &usize| match id {
            _ if name.is_empty() => true,
            "" => index.is_some(),
            id => id == self.calls[*position].0.id,
        };
        let position = self.open_calls.get(&index).copied().filter(continues).unwrap_or_else(|| {
            self.calls.push((ToolCall { id: id.to_owned(), ..ToolCall::default() }, Value::Null));
            self.calls.len() - 1
        });
        self.open_calls.insert(index, position);
        let (call, extra_content) = &mut self.calls[position];
        if !name.is_empty() {
            call.name = name.to_owned();
        }
        match &fragment["function"]["arguments"] {
            object @ Value::Object(_) => call.arguments = object.to_string(),
            text => call.arguments.push_str(text_of(text)),
        }
        if fragment["extra_content"].is_object() {
            *extra_content = fragment["extra_content"].clone();
        }
    }
}

impl Assembler for Answer {
    fn take_event(&mut self, chunk: &Value) -> Progress {
        let choice = &chunk["choices"][0];
        self.take_delta(choice.get("delta").unwrap_or(&choice["message"]));
        if chunk["usage"].is_object() {
            self.usage = chunk["usage"].clone();
        }
        match text_of(&choice["finish_reason"]) {
            "" => {}
            "error" => return Progress::Failed,
            reason => self.finish_reason = Some(reason.to_owned()),
        }
        Progress::More
    }

    fn take_whole(&mut self, completion: &Value) -> bool {
        completion["choices"][0]["message"].is_object() && self.take_event(completion) != Progress::Failed
    }

    fn knows_ending(&self) -> bool {
        self.finish_reason.is_some()
    }

    fn finish(mut self) -> Response {
        let ending = match self.finish_reason.as_deref() {
            _ if !self.refusal.is_empty() => Ending::Refused,
            Some("content_filter") => Ending::Refused,
            Some("length" | "model_length") => Ending::Length,
            _ => Ending::Done,
        };
        if !self.reasoning_details.is_empty() {
            self.replayed.insert("reasoning_details".to_owned(), json!(self.reasoning_details));
        }
        let (tool_calls, extras): (Vec<_>, Vec<_>) = self.calls.into_iter().unzip();
        let verbatim = json!({"message": self.replayed, "calls": extras});
        let turn = Turn { text: self.text + &self.refusal, tool_calls, verbatim };
        Response { turn, ending, tokens: tokens(&self.usage), reported_cost: cost(&self.usage) }
    }
}

fn tokens(usage: &Value) -> Option<Tokens> {
    let count = |value: &Value| value.as_u64().unwrap_or_default();
    let input = usage["prompt_tokens"].as_u64()?;
    Some(Tokens {
        input,
        cache_read: count(&usage["prompt_tokens_details"]["cached_tokens"]),
        cache_write: count(&usage["prompt_tokens_details"]["cache_write_tokens"]),
        // Some servers count reasoning only in the total.
        output: count(&usage["completion_tokens"]).max(count(&usage["total_tokens"]).saturating_sub(input)),
    })
}

fn cost(usage: &Value) -> Option<MicroUsd> {
    // With the operator's own provider key, OpenRouter's cost is only its fee.
    let upstream = usage["cost_details"]["upstream_inference_cost"].as_f64().filter(|_| usage["is_byok"] == true);
    Some(MicroUsd::from_dollars(usage["cost"].as_f64()? + upstream.unwrap_or_default()))
}
