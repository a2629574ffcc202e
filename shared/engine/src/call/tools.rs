//! The model's tools. They only read, and a mistake in using one is an ordinary answer.

use argus_domain::change::Content;
use argus_domain::excerpt::{numbered, quoted};
use argus_domain::text;
use argus_models::{Tool, ToolCall, ToolResult};
use argus_source::{Entry, Side, SourceError};
use serde::Deserialize;
use serde_json::json;

use super::code::Code;
use crate::prompts::object;

const MAX_LINES: usize = 300;
const MAX_HITS: usize = 40;
const MAX_HIT_BYTES: usize = 200;
const MAX_NAMES: usize = 200;
const MAX_RESULT_BYTES: usize = 16_000;
const MAX_TURN_BYTES: usize = 48_000;
const MAX_CALLS_IN_A_TURN: usize = 16;

pub(super) fn definitions() -> Vec<Tool> {
    let (text, number) = (json!({ "type": "string" }), json!({ "type": "integer" }));
    let tool = |name: &str, description: &str, properties| Tool {
        name: name.to_owned(),
        description: description.to_owned(),
        parameters: object(properties),
    };
    vec![
        tool(
            "read",
            "Lines start to end of a file, as it is after the change, or before it if old is true.",
            json!({ "path": text, "start": number, "end": number, "old": { "type": "boolean" } }),
        ),
        tool(
            "search",
            "Lines in the repository that match a regex. glob narrows the paths; empty is all.",
            json!({ "pattern": text, "glob": text }),
        ),
        tool("list", "The names in a folder; empty is the root.", json!({ "path": text })),
    ]
}

/// Servers without strict tools leave arguments out, so each is optional.
#[derive(Deserialize)]
struct Arguments {
    path: Option<String>,
    start: Option<usize>,
    end: Option<usize>,
    old: Option<bool>,
    pattern: Option<String>,
    glob: Option<String>,
}

pub(super) fn run(code: &Code, calls: &[ToolCall]) -> Vec<ToolResult> {
    let mut spent = 0;
    let answer = |(index, call): (usize, &ToolCall)| {
        let text = if index >= MAX_CALLS_IN_A_TURN || spent >= MAX_TURN_BYTES {
            "Not run: this turn has had its share of output. Ask again if you still need it.".to_owned()
        } else {
            cut(run_one(code, call).unwrap_or_else(|error| format!("Error: {error}")))
        };
        spent += text.len();
        ToolResult { call_id: call.id.clone(), text }
    };
    calls.iter().enumerate().map(answer).collect()
}

fn run_one(code: &Code, call: &ToolCall) -> Result<String, SourceError> {
    let arguments: Arguments = match serde_json::from_str(&call.arguments) {
        Ok(arguments) => arguments,
        Err(error) => return Ok(format!("Error: the arguments do not fit the tool: {error}")),
    };
    let path = arguments.path.as_deref().unwrap_or_default();
    let path = if path == "." { "" } else { path.trim_start_matches("./").trim_matches('/') };
    match (call.name.as_str(), arguments.pattern.as_deref()) {
        ("read", _) => read(code, path, &arguments),
        ("search", None | Some("")) => Ok("Error: search needs a pattern.".to_owned()),
        ("search", Some(pattern)) => search(code, pattern, arguments.glob.as_deref().filter(|glob| !glob.is_empty())),
        ("list", _) => list(code, path),
        _ => Ok("Error: the tools are read, search and list.".to_owned()),
    }
}

fn read(code: &Code, path: &str, arguments: &Arguments) -> Result<String, SourceError> {
    let side = if arguments.old == Some(true) { Side::Base } else { Side::Head };
    let text = match code.read(side, path)? {
        Entry::File { text, content: Content::Text | Content::LossyText } => text,
        Entry::File { text, content: Content::Link } => return Ok(format!("A symbolic link to {}", quoted(&text))),
        Entry::File { content, .. } => return Ok(format!("Not readable as text: {content:?}.")),
        Entry::Folder => return list(code, path),
        Entry::Absent => return absent(code, path),
    };
    let lines: Vec<&str> = text::lines(&text).collect();
    let start = arguments.start.unwrap_or(1).saturating_sub(1).min(lines.len());
    let wanted = arguments.end.filter(|end| *end > start).unwrap_or(usize::MAX).min(lines.len());
    let end = wanted.min(start + MAX_LINES);
    let note = if end < wanted { "Cut here; the" } else { "The" };
    Ok(format!("{}({note} file has {}.)", numbered(&lines, start..end), text::count(lines.len(), "line")))
}

fn search(code: &Code, pattern: &str, glob: Option<&str>) -> Result<String, SourceError> {
    let hits = code.snapshot.search(pattern, glob, MAX_HITS)?;
    let mut found = String::new();
    for places in hits.places.chunk_by(|first, second| first.0 == second.0) {
        // The whole file is masked first, since one line of a private key does not look like one.
        let (text, _) = code.text(Side::Head, &places[0].0)?.unwrap_or((String::new(), Content::Text));
        let lines: Vec<&str> = text::lines(&text).collect();
        found += &format!("## {}\n", quoted(&places[0].0));
        for (_, number) in places {
            let line = lines.get(*number as usize - 1).unwrap_or(&"");
            found += &format!("{number}  {}\n", text::shorten(line.trim(), MAX_HIT_BYTES));
        }
    }
    Ok(match hits.more {
        true => found + "(Cut here; there are more matches. Narrow the pattern or the glob.)",
        false if found.is_empty() => "No matches.".to_owned(),
        false => found,
    })
}

fn list(code: &Code, path: &str) -> Result<String, SourceError> {
    let Some(names) = code.snapshot.list(path)? else {
        return absent(code, path);
    };
    let shown: String = names.iter().take(MAX_NAMES).map(|name| format!("- {}\n", quoted(name))).collect();
    Ok(match names.len() {
        0 => "The folder is empty.".to_owned(),
        all if all > MAX_NAMES => format!("{shown}(Cut here; the folder has {all} entries.)"),
        _ => shown,
    })
}

fn absent(code: &Code, path: &str) -> Result<String, SourceError> {
    let near: Vec<String> = code.snapshot.similar_paths(path)?.iter().map(|path| quoted(path)).collect();
    let advice =
        if near.is_empty() { "Try list or search.".to_owned() } else { format!("Similar: {}", near.join(", ")) };
    Ok(format!("No such path. {advice}"))
}

fn cut(result: String) -> String {
    if result.len() <= MAX_RESULT_BYTES {
        return result;
    }
    format!("{}\n(Cut here; ask for less at a time.)", text::cut(&result, MAX_RESULT_BYTES))
}
