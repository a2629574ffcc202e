//! The model's tools. They only read, and a mistake in using one is an ordinary answer.

use argus_domain::change::{Content, Lines};
use argus_domain::excerpt::{numbered, quoted};
use argus_domain::text;
use argus_graph::MAX_HITS;
use argus_models::{Tool, ToolCall, ToolResult};
use argus_source::{Entry, PastChange, Side, SourceError};
use serde::Deserialize;
use serde_json::json;

use super::code::Code;
use crate::prompts::object;

const MAX_LINES: usize = 300;
const MAX_COMMITS: usize = 8;
const MAX_SUBJECT_BYTES: usize = 160;
const MAX_NAMES: usize = 200;
const MAX_TURN_BYTES: usize = 16_000;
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
            "Up to 300 lines of a file; before the change if old.",
            json!({ "path": text, "start": number, "end": number, "old": { "type": "boolean" } }),
        ),
        tool(
            "search",
            "Up to 40 lines that match a regex. Empty glob: all files.",
            json!({ "pattern": text, "glob": text }),
        ),
        tool("list", "A folder; empty is the root.", json!({ "path": text })),
        tool("definition", "Up to 5 bodies of name or Type.name.", json!({ "name": text })),
        tool("references", "Up to 40 uses, by name only.", json!({ "name": text })),
        tool("outline", "A file's definitions.", json!({ "path": text })),
        tool(
            "history",
            "Up to 8 recent commits to these old lines; 0 is all.",
            json!({ "path": text, "start": number, "end": number }),
        ),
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
    name: Option<String>,
}

/// Short results come whole, and the long ones share what is left of the turn's room.
pub(super) fn run(code: &Code, calls: &[ToolCall]) -> Vec<ToolResult> {
    let answer = |(call, index): (&ToolCall, usize)| {
        let text = match index < MAX_CALLS_IN_A_TURN {
            true => run_one(code, call).unwrap_or_else(|error| format!("Error: {error}")),
            false => format!("Not run: a turn may have {MAX_CALLS_IN_A_TURN} calls."),
        };
        ToolResult { call_id: call.id.clone(), text }
    };
    let mut results: Vec<ToolResult> = calls.iter().zip(0..).map(answer).collect();
    let mut by_length: Vec<&mut String> =
        results.iter_mut().take(MAX_CALLS_IN_A_TURN).map(|result| &mut result.text).collect();
    by_length.sort_by_key(|text| text.len());
    let mut room = MAX_TURN_BYTES;
    for (left, text) in (1..=by_length.len()).rev().zip(by_length) {
        let share = text::cut(text, room / left);
        room -= share.len();
        if share.len() < text.len() {
            *text =
                format!("{}\n(Cut here; ask for less at a time.)", &share[..share.rfind('\n').unwrap_or(share.len())]);
        }
    }
    results
}

fn run_one(code: &Code, call: &ToolCall) -> Result<String, SourceError> {
    let arguments: Arguments = match serde_json::from_str(&call.arguments) {
        Ok(arguments) => arguments,
        Err(error) => return Ok(format!("Error: the arguments do not fit the tool: {error}")),
    };
    let path = arguments.path.as_deref().unwrap_or_default();
    let path = if path == "." { "" } else { path.trim_start_matches("./").trim_matches('/') };
    let (pattern, name) =
        (arguments.pattern.as_deref().unwrap_or_default(), arguments.name.as_deref().unwrap_or_default());
    match call.name.as_str() {
        "read" => read(code, path, &arguments),
        "search" if pattern.is_empty() => Ok("Error: search needs a pattern.".to_owned()),
        "search" => search(code, pattern, arguments.glob.as_deref().filter(|glob| !glob.is_empty())),
        "list" => list(code, path),
        "definition" | "references" if !name.contains(char::is_alphanumeric) => Ok("Error: give a name.".to_owned()),
        "definition" => code.lookup().definition(name),
        "references" => code.lookup().references(name),
        "outline" => code.lookup().outline(path).map_or_else(|| read(code, path, &arguments), Ok),
        "history" => history(code, path, &arguments),
        _ => Ok("Error: there is no such tool.".to_owned()),
    }
}

fn read(code: &Code, path: &str, arguments: &Arguments) -> Result<String, SourceError> {
    let side = if arguments.old == Some(true) { Side::Base } else { Side::Head };
    let text = match code.read(side, path)? {
        Entry::File { text, content: Content::Text | Content::LossyText } => text,
        Entry::File { text, content: Content::Link } => return Ok(format!("A symbolic link to {}", quoted(&text))),
        Entry::File { .. } => return Ok("Not readable as text.".to_owned()),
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
    let note = if hits.more { "(Cut here; there are more matches. Narrow the pattern or the glob.)" } else { "" };
    Ok(code.lookup().hits(&hits.places) + note)
}

fn history(code: &Code, path: &str, arguments: &Arguments) -> Result<String, SourceError> {
    let number = |line: Option<usize>| line.and_then(|line| u32::try_from(line).ok()).filter(|line| *line > 0);
    let lines =
        number(arguments.start).map(|start| Lines { start, end: number(arguments.end).unwrap_or(start).max(start) });
    let commits = code.snapshot.history(path, lines.as_slice(), MAX_COMMITS)?;
    let row = |commit: &PastChange| {
        let subject = text::shorten(&text::one_line(&code.masker.mask(&commit.subject)), MAX_SUBJECT_BYTES);
        format!("> {} {} {subject}\n", commit.commit.short(), commit.date)
    };
    Ok(commits.iter().map(row).collect::<String>() + "(Only recent history is at hand; there may be more.)")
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
