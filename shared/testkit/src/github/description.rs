//! Checks requests against GitHub's OpenAPI description.

use std::collections::HashMap;
use std::fs;
use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::request::Call;
use crate::tools::installed;

type Unparsed = HashMap<String, Box<RawValue>>;

/// The file has 13 MB, so each part stays text until a request needs it.
#[derive(Deserialize)]
pub struct Description {
    paths: HashMap<String, Unparsed>,
    components: HashMap<String, Unparsed>,
}

impl Description {
    /// `None` if it is not installed.
    pub fn shared() -> Option<&'static Self> {
        static DESCRIPTION: OnceLock<Description> = OnceLock::new();
        let path = installed("github-openapi.json")?;
        Some(DESCRIPTION.get_or_init(|| serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap()))
    }

    pub fn check(&self, call: &Call) -> Result<(), String> {
        let fits = self.paths.keys().filter_map(|template| Some((template, bind(template, &call.segments)?)));
        let literals = |template: &str| template.split('/').filter(|part| !part.starts_with('{')).count();
        let best = fits.max_by_key(|(template, _)| (literals(template), template.matches('/').count(), *template));
        let (template, in_path) = best.ok_or("no such path")?;
        let operation = self.paths[template].get(&call.method.to_lowercase()).ok_or("no such method")?;
        let operation: Value = serde_json::from_str(operation.get()).unwrap();

        let parameters = self.resolve(&operation["parameters"]);
        let parameters = parameters.as_array().map_or(&[][..], Vec::as_slice);
        for (place, given) in [("path", &in_path), ("query", &call.query)] {
            let declared = || parameters.iter().filter(|parameter| parameter["in"] == place);
            for (name, text) in given {
                let parameter = declared().find(|parameter| parameter["name"] == *name);
                let parameter = parameter.ok_or_else(|| format!("no {place} parameter `{name}`"))?;
                if place == "path" && text.contains('/') && parameter["x-multi-segment"] != true {
                    return Err("no such path".into());
                }
                let typed = serde_json::from_str(text).ok().filter(|_| parameter["schema"]["type"] != "string");
                validate(&parameter["schema"], &typed.unwrap_or_else(|| json!(text)), name)?;
            }
            let is_absent = |parameter: &&Value| !given.iter().any(|(name, _)| parameter["name"] == *name);
            if let Some(missing) = declared().filter(is_absent).find(|parameter| parameter["required"] == true) {
                return Err(format!("{} is required", missing["name"]));
            }
        }

        let body = self.resolve(&operation["requestBody"]);
        match (&call.body, body.is_null()) {
            (None, _) if body["required"] == true => Err("a body is required".into()),
            (None, _) => Ok(()),
            (Some(_), true) => Err("takes no body".into()),
            (Some(sent), false) => validate(&body["content"]["application/json"]["schema"], sent, "body"),
        }
    }

    /// Inlines references, and turns OpenAPI 3.0 into JSON Schema.
    fn resolve(&self, value: &Value) -> Value {
        if let Some(target) = value["$ref"].as_str() {
            let (kind, name) = target.trim_start_matches("#/components/").split_once('/').unwrap();
            return self.resolve(&serde_json::from_str(self.components[kind][name].get()).unwrap());
        }
        let mut resolved: Value = match value {
            Value::Array(items) => items.iter().map(|item| self.resolve(item)).collect(),
            Value::Object(fields) => fields.iter().map(|(name, field)| (name, self.resolve(field))).collect(),
            other => other.clone(),
        };
        // GitHub ignores an unknown field, which is how a misspelt one would go unnoticed.
        if value["type"] == "object" && value["properties"].is_object() && value["additionalProperties"].is_null() {
            resolved["additionalProperties"] = false.into();
        }
        if value["nullable"] == true && value["type"].is_string() {
            resolved["type"] = json!([value["type"], "null"]);
        }
        resolved
    }
}

/// The path's parameters, if it fits `template`. A parameter at the end takes all that is left.
fn bind(template: &str, segments: &[String]) -> Option<Vec<(String, String)>> {
    let parts: Vec<&str> = template.split('/').skip(1).collect();
    let mut bound = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        let segment = segments.get(index)?;
        let given = if index + 1 == parts.len() { segments[index..].join("/") } else { segment.clone() };
        match part.strip_prefix('{') {
            Some(name) => bound.push((name.trim_end_matches('}').to_owned(), given)),
            None if *part == given => {}
            None => return None,
        }
    }
    Some(bound)
}

fn validate(schema: &Value, value: &Value, name: &str) -> Result<(), String> {
    let validator = jsonschema::options().with_draft(jsonschema::Draft::Draft7).build(schema).unwrap();
    validator.validate(value).map_err(|error| format!("{name}{}: {error}", error.instance_path()))
}
