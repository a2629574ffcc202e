//! `--format json`. Scripts rely on these names.

use argus_domain::finding::Finding;
use argus_domain::gate::Outcome;
use argus_domain::ledger::Entry;
use argus_domain::report::{Problem, Report};
use argus_domain::usage::MicroUsd;
use serde_json::{Value, json};

pub fn render(report: &Report) -> Value {
    let usage = report.usage;
    json!({
        "outcome": Outcome::of(report),
        "problems": report.problems.iter().map(Problem::to_string).collect::<Vec<_>>(),
        "summary": report.walkthrough.join("\n"),
        "head": report.head,
        "model": report.model,
        "findings": report.findings.iter().map(entry).collect::<Vec<_>>(),
        "unsure": report.unsure.iter().map(finding).collect::<Vec<_>>(),
        "dropped": report.dropped,
        "files": report.files,
        "blast_radius": report.blast_radius,
        "notes": report.notes,
        "usage": {
            "calls": usage.calls,
            "input_tokens": usage.tokens.input,
            "cached_input_tokens": usage.tokens.cache_read,
            "output_tokens": usage.tokens.output,
            "cost_usd": usage.known_cost().map(MicroUsd::dollars),
        },
    })
}

fn entry(entry: &Entry) -> Value {
    let mut value = finding(&entry.finding);
    value["id"] = entry.id.to_string().into();
    value["state"] = json!(entry.state);
    value
}

fn finding(finding: &Finding) -> Value {
    json!({
        "path": finding.path,
        "start_line": finding.lines.start,
        "end_line": finding.lines.end,
        "severity": finding.severity,
        "category": finding.category,
        "title": finding.title,
        "failure": finding.failure,
        "code": finding.code,
        "suggestion": finding.suggestion,
        "confidence": finding.confidence,
    })
}
