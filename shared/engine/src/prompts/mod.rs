//! What models are told, and the shape in which they answer. A round stores its own copy of the texts.

use argus_domain::finding::{Category, Severity};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Serialize, Deserialize)]
pub struct Prompts {
    pub system: String,
    pub review: String,
    pub verify: String,
}

impl Prompts {
    pub fn built_in() -> Self {
        Self {
            system: include_str!("system.md").to_owned(),
            review: include_str!("review.md").to_owned(),
            verify: include_str!("verify.md").to_owned(),
        }
    }
}

/// Marks untrusted text as data: no line of it can pass for one of ours.
pub fn quoted(text: &str) -> String {
    text.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).map(|line| format!("> {line}\n")).collect()
}

/// An object in the strict form that providers accept: every property required, and no others.
pub fn object(properties: Value) -> Value {
    let required: Vec<&String> = properties.as_object().into_iter().flat_map(|fields| fields.keys()).collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

/// One schema for every stage, because changing it would lose the provider's cache.
pub fn answer_schema() -> Value {
    let text = json!({ "type": "string" });
    let severity = json!({ "type": "string", "enum": Severity::ALL[..3] });
    let finding = object(json!({
        "path": text,
        "line": { "type": "integer" },
        "quote": text,
        "title": text,
        "failure": text,
        "category": { "type": "string", "enum": Category::FOR_MODELS },
        "severity": severity,
        "fix": { "type": ["string", "null"] },
    }));
    let verdict = object(json!({
        "id": text,
        "reason": text,
        "path": text,
        "quote": text,
        "verdict": { "type": "string", "enum": ["unsure", "confirmed", "refuted"] },
        "severity": severity,
        "confidence": { "type": "number" },
        "fix_is_right": { "type": "boolean" },
    }));
    object(json!({
        "summary": text,
        "findings": { "type": "array", "items": finding },
        "verdicts": { "type": "array", "items": verdict },
    }))
}
