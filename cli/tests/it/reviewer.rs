//! A scripted model that knows a few bugs, and reports each only if its prompt shows the code.

use argus_testkit::model::{Asked, Reply};
use serde_json::{Value, json};

pub fn bug(path: &str, line: u32, quote: &str, title: &str) -> Value {
    json!({
        "path": path, "line": line, "quote": quote, "title": title, "failure": format!("{title}, for any order."),
        "category": "logic", "severity": "major", "fix": null,
    })
}

pub fn with(mut value: Value, field: &str, content: impl Into<Value>) -> Value {
    value[field] = content.into();
    value
}

pub fn findings(findings: &[Value]) -> Reply {
    Reply::json(json!({ "summary": "Changes refunds.", "findings": findings, "verdicts": [] }))
}

pub fn verdict(id: &str, verdict: &str) -> Value {
    json!({ "id": id, "verdict": verdict, "reason": "Checked.", "path": "", "quote": "", "score": 9, "fix_is_right": true })
}

pub fn verdicts(verdicts: &[Value]) -> Reply {
    Reply::json(json!({ "summary": "", "findings": [], "verdicts": verdicts }))
}

pub fn is_verifying(asked: &Asked) -> bool {
    asked.text().contains("# Claim C1")
}

/// Confirms each claim, except an earlier one whose code is no longer shown.
pub fn judge(asked: &Asked) -> Reply {
    let text = asked.text();
    let mut claims = text.split("# Claim ");
    let code = claims.next().unwrap();
    let judge = |claim: &str| {
        let id = claim.split([':', ',']).next().unwrap();
        let quote = claim.split_once("ode:\n> ").unwrap().1.lines().next().unwrap();
        if claim.contains(", earlier") && !shows(code, quote) {
            let first_line = code.lines().find_map(|line| line.strip_prefix("1  ").or(line.strip_prefix("1+ ")));
            let first_path = code.lines().find_map(|line| line.strip_prefix("## ")?.split(" (").next());
            return with(with(verdict(id, "refuted"), "quote", first_line.unwrap()), "path", first_path.unwrap());
        }
        verdict(id, "confirmed")
    };
    verdicts(&claims.map(judge).collect::<Vec<_>>())
}

/// Whether `quote` starts on a line that the new code has.
fn shows(prompt: &str, quote: &str) -> bool {
    let first = quote.lines().next().unwrap().trim();
    prompt.lines().any(|line| line.starts_with(|c: char| c.is_ascii_digit()) && line.contains(first))
}

pub fn knowing(bugs: &[Value]) -> impl Fn(&Asked) -> Reply + Clone + Send + Sync + 'static {
    let bugs = bugs.to_vec();
    move |asked| {
        if is_verifying(asked) {
            return judge(asked);
        }
        let text = asked.text();
        findings(&bugs.iter().filter(|bug| shows(&text, bug["quote"].as_str().unwrap())).cloned().collect::<Vec<_>>())
    }
}

/// Reports these whatever it is shown, and confirms them.
pub fn insisting(bugs: &[Value]) -> impl Fn(&Asked) -> Reply + Send + Sync + 'static {
    let bugs = bugs.to_vec();
    move |asked| if is_verifying(asked) { judge(asked) } else { findings(&bugs) }
}
