//! Reads what a server says when it gives no answer.

use argus_domain::text::{one_line, shorten};
use serde_json::Value;

const MAX_MESSAGE_BYTES: usize = 400;

pub struct Refusal {
    /// Fit to show: one short line without the key.
    pub message: String,
    /// The message with the error's code and parameter, in lower case.
    wording: String,
}

impl Refusal {
    pub fn read(body: &str, key: Option<&str>) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        // Google wraps the error in a list.
        let json = json.get(0).unwrap_or(&json);
        let error = json.get("error").unwrap_or(json);
        let stated = [error, &error["message"], &error["detail"]].into_iter().find_map(Value::as_str);
        // OpenRouter's own message says only that the provider behind it failed.
        let mut message = match (stated, error["metadata"]["raw"].as_str()) {
            (Some(stated), Some(upstream)) => format!("{stated}: {upstream}"),
            (Some(stated), None) => stated.to_owned(),
            _ if body.trim_start().starts_with('<') => "it sent an HTML page".to_owned(),
            _ if body.trim().is_empty() => "it sent an empty body".to_owned(),
            _ => body.to_owned(),
        };
        if let Some(key) = key.filter(|key| !key.is_empty()) {
            message = message.replace(key, "[key]");
        }
        let message = shorten(&one_line(&message.replace(char::is_control, " ")), MAX_MESSAGE_BYTES);
        let wording = format!("{message} {} {} {}", error["type"], error["code"], error["param"]).to_lowercase();
        Self { message, wording }
    }

    pub fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.wording.contains(phrase))
    }

    pub fn is_out_of_credit(&self) -> bool {
        self.mentions(&["insufficient_quota", "credit balance"])
    }

    pub fn is_context_overflow(&self) -> bool {
        self.mentions(&[
            "context_length",
            "context length",
            "context size",
            "context window",
            "context limit",
            "prompt is too long",
            "input is too long",
            "input token count",
            // OpenAI's 429 for a prompt that is larger than a whole minute's allowance.
            "request too large",
        ])
    }
}
