//! What models are told, and the shape in which they answer. Prompts are the Markdown files in `prompts/`; a round
//! stores its own copy, with any overrides.

use std::collections::BTreeMap;

use argus_domain::contract::Class;
use argus_domain::finding::{Category, Severity};
use argus_domain::lens::Lens;
use argus_domain::settings::SettingsError;
use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/prompts");

pub const SPECIALISTS: &str = "specialists/";
pub const BUG_HUNTER: &str = "bug-hunter";
pub const CROSS_FILE: &str = "cross-file";
pub const SECOND_LOOK: &str = "second-look";

/// Texts by name: the path in the folder, without `.md`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Prompts(pub BTreeMap<String, String>);

impl Prompts {
    pub fn built_in() -> Self {
        let files = BUILT_IN.files().chain(BUILT_IN.dirs().flat_map(Dir::files));
        let named = files.filter_map(|file| {
            Some((file.path().to_str()?.strip_suffix(".md")?.to_owned(), file.contents_utf8()?.to_owned()))
        });
        Self(named.collect())
    }

    /// Lays `overrides` over these. A name that replaces nothing and is no specialist is a mistake.
    pub fn with(mut self, overrides: &BTreeMap<String, String>) -> Result<Self, SettingsError> {
        for (name, text) in overrides {
            if !self.0.contains_key(name) && !name.starts_with(SPECIALISTS) {
                return Err(SettingsError(format!(
                    "{name}.md replaces no prompt; a new specialist goes in {SPECIALISTS}"
                )));
            }
            if text.trim().is_empty() {
                return Err(SettingsError(format!("the prompt {name}.md is empty")));
            }
            self.0.insert(name.clone(), text.clone());
        }
        self.specialists()?;
        Ok(self)
    }

    pub(crate) fn text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// In the order of their names.
    pub fn specialists(&self) -> Result<Vec<Lens>, SettingsError> {
        self.0.iter().filter_map(|(name, file)| Some(Lens::parse(name.strip_prefix(SPECIALISTS)?, file))).collect()
    }

    pub(crate) fn lens(&self, name: &str) -> Result<Lens, SettingsError> {
        match self.0.get(&format!("{SPECIALISTS}{name}")) {
            Some(file) => Lens::parse(name, file),
            None => Lens::parse(name, self.text(name)).map(Lens::with_tools),
        }
    }
}

/// Marks untrusted text as data: no line of it can pass for one of ours.
pub fn quoted(text: &str) -> String {
    text.trim_end().replace("\r\n", "\n").split(['\n', '\r']).map(|line| format!("> {line}\n")).collect()
}

/// An object in the strict form that providers accept: every property required, and no others.
pub fn object(properties: Value) -> Value {
    let required: Vec<&String> = properties.as_object().into_iter().flat_map(|fields| fields.keys()).collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

/// One schema for every stage, because changing it would lose the provider's cache.
pub fn answer_schema() -> Value {
    let text = json!({ "type": "string" });
    let list = |items: &Value| json!({ "type": "array", "items": items });
    let severity = json!({ "type": "string", "enum": Severity::ALL[..3] });
    let classes: Vec<&str> = ["none"].into_iter().chain(Class::FOR_MODELS.map(Class::name)).collect();
    let finding = object(json!({
        "path": text,
        "line": { "type": "integer" },
        "quote": text,
        "title": text,
        "failure": text,
        "evidence": list(&text),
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
        "score": { "type": "integer" },
        "failure": text,
        "same_as": text,
        "fix_is_right": { "type": "boolean" },
    }));
    object(json!({
        "findings": list(&finding),
        "verdicts": list(&verdict),
        "summary": text,
        "class": { "type": "string", "enum": classes },
        "files": list(&object(json!({ "path": text, "note": text }))),
        "flow": list(&text),
    }))
}
